"""Each release's command lines give the same answers and exit codes, as far as those are promised."""

import shlex
import shutil

import pytest

from tests.promises.frozen import FREE, corrected_scores, differences, each_entry, lost_keys, wrongly_claimed


def chooses_the_model(words):
    """A later release may choose better, so only the keys of the answer are promised."""
    return words[0] == "discover" or "auto" in words


def has_many_answers(words):
    """A later release may answer better, but it must solve the same model. Other inputs have one best."""
    return "communities" in words or "--confirm" in words


def broken_promises(words, new, old):
    if old is None:
        return differences(new, old)
    if chooses_the_model(words):
        return lost_keys(new, old)
    if has_many_answers(words):
        return [*lost_keys(new, old), *differences(new["parameters"], old["parameters"], ".parameters")]
    free = FREE | wrongly_claimed(old) | corrected_scores(new)
    if "rbf" in words:
        # The hash is of the kernel, and the last bits of its exponentials differ between processors.
        free |= {"input_hash"}
    return differences(new, old, free=free)


@pytest.mark.parametrize(("release", "command", "answer"), each_entry("answers.json"))
def test_answer(release, command, answer, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(release / "files", tmp_path / "files"))
    words = shlex.split(command)
    done = cli(*words, "--json")
    assert done.code == answer["exit"], done.err
    broken = list(broken_promises(words, done.json if done.out else None, answer["json"]))
    assert not broken, "\n".join(broken)
