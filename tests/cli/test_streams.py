"""A stdout that is full, closed or cannot spell a tag costs one sentence, and never the saved file."""

import json
import os
import subprocess
import sys

import pytest

import neotag
from neotag.cli import output
from tests.sweeping import ENVIRONMENT

DESCRIBE = "describe --tags tags.csv --cluster-column cluster --solver search -o out.json"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "tags.csv").write_text("item,tag,cluster\na,日本,A\nb,Жук,B\nc,x,\n", encoding="utf-8")

    def run(arguments, environment=(), **streams):
        return subprocess.run(
            [sys.executable, "-m", "neotag", *arguments.split()],
            cwd=tmp_path,
            env=ENVIRONMENT | dict(environment),
            **{"stderr": subprocess.PIPE, "text": True} | streams,
        )

    return run


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def complaints(done):
    """Stderr without the progress lines and the notes on the input."""
    return [line for line in done.stderr.splitlines() if not line.startswith(("[", "Warning: ", "Read "))]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_stdout(run):
    with open("/dev/full", "w") as full:
        done = run("cluster --help", stdout=full)
    assert (done.returncode, done.stderr) == (1, "Error: Cannot print the result: No space left on device.\n")


def test_a_closed_stdout(run):
    done = run("--version", preexec_fn=lambda: os.close(1))
    assert (done.returncode, done.stderr) == (
        1,
        "Error: Cannot print the result: standard output is closed.\n",
    )


@pytest.mark.long
def test_a_closed_pipe_for_both_streams_keeps_the_file(run, closed_pipe, tmp_path):
    assert run(DESCRIBE, stdout=closed_pipe, stderr=closed_pipe).returncode == 1
    assert neotag.load(tmp_path / "out.json").descriptors == {"A": ("日本",), "B": ("Жук",)}


@pytest.mark.long
def test_a_closed_pipe_does_not_cut_the_saved_experiments_short(run, closed_pipe, tmp_path):
    done = run("reproduce figure-1 three-clusters --quick -o out.json", stdout=closed_pipe)
    assert complaints(done) == ["Error: Cannot print the result: standard output was closed."]
    assert len(json.loads((tmp_path / "out.json").read_text())["experiments"]) == 2


@pytest.mark.long
def test_letters_that_the_encoding_lacks_are_escaped(run):
    done = run(DESCRIBE, {"PYTHONIOENCODING": "cp1252"}, stdout=subprocess.PIPE)
    assert (done.returncode, complaints(done), done.stderr.count("cp1252")) == (0, [], 1)
    assert "\\u65e5\\u672c" in done.stdout


def test_when_nothing_can_be_written_the_missing_file_is_reported():
    def full_disk(result, path):
        raise neotag.InputError(f"Cannot write {path}")

    printed = []
    with pytest.raises(neotag.InputError, match="Cannot write out"), output.saving(full_disk, None, "out"):
        printed.append("the result")
    assert printed
    with pytest.raises(neotag.InputError, match="Cannot write out"), output.saving(full_disk, None, "out"):
        raise output.StdoutError
