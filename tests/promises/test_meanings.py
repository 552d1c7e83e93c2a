"""The release's command lines give the same answers and exit codes. The inputs have one best answer each."""

import shlex
import shutil

import pytest

from tests.promises.frozen import FREE, RELEASE, differences, recorded

ANSWERS = recorded("answers.json")


@pytest.mark.parametrize("command", ANSWERS)
def test_answer(command, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASE / "files", tmp_path / "files"))
    done = cli(*shlex.split(command), "--json")
    assert done.code == ANSWERS[command]["exit"], done.err
    # The hash is of the kernel, and the last bits of its exponentials differ between processors.
    free = FREE | {"input_hash"} if "rbf" in command else FREE
    assert list(differences(done.json if done.out else None, ANSWERS[command]["json"], free=free)) == []
