import csv
import errno
import json
import os
import subprocess
import sys

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neotag
from neotag import Cover, Description, Explanation, InputError, Relaxation, Status
from neotag.io.atomic import check_writable, replacing
from neotag.io.spreadsheet_text import protect, restore
from neotag.results import SolverChoice, TagScore
from tests.io.files import refusal, write

COMMON = {"status": Status.FEASIBLE, "objective": 0.1 + 0.2, "solver": SolverChoice("any", "a test")}
AWKWARD = st.sampled_from(
    [
        "=1+1",
        "'=1",
        "-5",
        "+a",
        "@a",
        "#a",
        "# a",
        "007",
        "NA",
        " a ",
        "",
        "'",
        "item",
        "a\r\nb",
        "_x0041_",
        "a;b",
    ]
)
LABELS = AWKWARD | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=5)


def cover_of(ids):
    return Cover(
        **COMMON, clusters=(tuple(ids[:2]), tuple(ids[1:-1])), items=tuple(ids), unassigned=(ids[-1],)
    )


def description_of(tags, forgotten=()):
    return Description(
        **COMMON,
        descriptors={"0": tuple(tags), "1": ()},
        forgotten={"0": (), "1": tuple(forgotten)},
        sizes={"0": 2, "1": 2},
        scores=tuple(TagScore("0", tag, 1.0, 0.5, 1 / 3) for tag in tags),
    )


def results_of(ids):
    cover, description = cover_of(ids), description_of(ids[:2], ids[1:2])
    factor = np.arange(2 * len(ids)).reshape(-1, 2) / 7
    relaxation = Relaxation(**COMMON, max_violation=1e-7, iterations=3, factor=factor, items=tuple(ids))
    return cover, Explanation(**COMMON, clustering=cover, description=description), description, relaxation


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


@given(
    st.lists(LABELS, min_size=3, max_size=6, unique=True) | st.lists(st.integers(), min_size=3, unique=True)
)
def test_json_loads_back_equal(folder, ids):
    for result in results_of(ids):
        neotag.save(result, folder / "result.json")
        assert neotag.load(folder / "result.json") == result
    assert neotag.load(folder / "result.json").items == tuple(ids)


@pytest.mark.parametrize("suffix", [".json", ".csv", ".xlsx"])
@given(ids=st.lists(LABELS, min_size=3, max_size=6, unique=True), explained=st.booleans())
def test_a_saved_cover_reads_back_as_clusters(folder, suffix, ids, explained):
    neotag.save(results_of(ids)[explained], path := folder / f"cover{suffix}")
    assert neotag.read_clusters(path) == {"0": tuple(ids[:2]), "1": tuple(ids[1:-1])}


@given(st.text("'=-5 a\t", max_size=5))
def test_protected_text_is_no_formula_and_is_restored(text):
    assert restore(protect(text)) == restore(protect(text, formulas=False)) == text
    assert protect(text)[0] not in "=+@"
    assert protect(text) == protect(text).strip()


def test_a_tag_stays_text_in_a_spreadsheet(tmp_path):
    result = description_of(["=1+1", "@x", "-2+3", "plain", 9007199254740993])
    neotag.save(result, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open() as stream:
        tags = [row["tag"] for row in csv.DictReader(stream)]
    assert tags == ["'=1+1", "'@x", "'-2+3", "plain", "9007199254740993"]
    neotag.save(result, tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert [cell.value for cell in book["result"]["B"]][1:] == [
        "=1+1",
        "@x",
        "-2+3",
        "plain",
        "9007199254740993",
    ]
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)


def test_a_relaxation_as_a_table_keeps_ids_and_every_digit(tmp_path):
    relaxation = results_of(["007", "7", "NA"])[3]
    neotag.save(relaxation, tmp_path / "a.csv")
    vectors = neotag.read_vectors(tmp_path / "a.csv")
    assert vectors.ids == relaxation.items
    assert np.array_equal(vectors.values, relaxation.factor)


def test_what_is_not_a_result_is_refused(tmp_path):
    saved = cover_of("abc").to_dict()
    for content, cause in [
        ("[1]", "not a neotag result"),
        (json.dumps(saved)[:-9], "not valid JSON"),
        (json.dumps(saved | {"format_version": 2}), "upgrade"),
        (json.dumps(saved | {"clusters": 3}), "damaged"),
    ]:
        assert cause in refusal(neotag.load, write(tmp_path, "a.json", content))
    neotag.save(description_of(["a"]), tmp_path / "a.json")
    assert "no clusters" in refusal(neotag.read_clusters, tmp_path / "a.json")
    with pytest.raises(InputError, match=r"must end in \.json, \.csv, \.xlsx"):
        neotag.save(cover_of("abc"), tmp_path / "a.txt")


@pytest.mark.parametrize("name", ["a.json", "a.csv", "a.xlsx"])
def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path, monkeypatch, name):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = write(tmp_path, name, "earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        neotag.save(cover_of("abc"), path)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_a_workbook_that_fills_the_disk_gives_one_sentence(tmp_path):
    script = """
import resource, sys, neotag
from neotag.results import Cover, SolverChoice, Status
for count in (3, 300, 3000):
    ids = tuple(range(count))
    cover = Cover(status=Status.UNKNOWN, objective=0, solver=SolverChoice("", ""), clusters=(), items=ids,
                  unassigned=ids)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
    try:
        neotag.save(cover, sys.argv[1])
    except neotag.InputError as error:
        print(error)
"""
    run = subprocess.run([sys.executable, "-Bc", script, tmp_path / "a.xlsx"], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == (f"Cannot write {tmp_path / 'a.xlsx'}: File too large.\n" * 3, "")


def test_a_crash_leaves_the_earlier_file_whole(tmp_path):
    path = write(tmp_path, "a.json", "earlier")
    script = (
        "import os, sys\nfrom neotag.io.atomic import replacing\n"
        "with replacing(sys.argv[1]) as scratch:\n    scratch.write_text('half')\n    os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert path.read_text() == "earlier"


def test_replacing_keeps_links_and_permissions(tmp_path):
    (target := write(tmp_path, "target.json", "earlier")).chmod(0o640)
    (link := tmp_path / "link.json").symlink_to(target)
    with replacing(link) as scratch:
        scratch.write_text("later")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("later", 0o640)


def test_an_unwritable_path_is_found_without_writing(tmp_path):
    check_writable(tmp_path / "new.json")
    assert not list(tmp_path.iterdir())
    for path, cause in [
        (tmp_path / "absent" / "a.json", "does not exist"),
        (tmp_path, "a folder"),
        (tmp_path / ("a" * 300 + ".json"), "too long"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_writable(path)
