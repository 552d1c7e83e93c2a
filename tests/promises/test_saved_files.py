"""What users saved with the release opens whole. tests/io/test_version_1.py holds the JSON results."""

import csv
import shutil

import openpyxl
import pytest

import neotag
from tests.promises.frozen import RELEASE, differences, recorded

FILES = RELEASE / "files"
KINDS = ("cover", "explanation", "description", "tradeoff", "alternatives", "relaxation")


@pytest.mark.parametrize("suffix", [".json", ".csv", ".xlsx"])
@pytest.mark.parametrize("kind", ["cover", "explanation"])
def test_clusters_are_read_back(kind, suffix):
    clusters = neotag.read_clusters(FILES / f"{kind}{suffix}")
    assert {name: sorted(ids) for name, ids in clusters.items()} == recorded("clusters.json")


def columns(path):
    """Each sheet's columns by their headings."""
    if path.suffix == ".csv":
        sheets = {"result": csv.reader(path.read_text(encoding="utf-8").splitlines())}
    else:
        sheets = {sheet.title: sheet.values for sheet in openpyxl.load_workbook(path)}
    found = {title: {c[0]: list(c[1:]) for c in zip(*rows, strict=True)} for title, rows in sheets.items()}
    if "run" in found:
        found["run"] = dict(zip(*found["run"].values(), strict=True))
    return found


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("kind", KINDS)
def test_tables_keep_their_columns(kind, suffix, tmp_path):
    again = tmp_path / f"again{suffix}"
    neotag.save(neotag.load(FILES / f"{kind}.json"), again)
    assert list(differences(columns(again), columns(FILES / f"{kind}{suffix}"), free=())) == []


def test_the_runs_of_a_sweep_still_give_its_summary(monkeypatch, tmp_path):
    import pandas as pd

    folder = shutil.copytree(FILES / "seeds-runs", tmp_path / "runs")
    monkeypatch.chdir(folder)
    summary = neotag.stability(pd.read_csv("runs.csv")).to_dict("list")
    assert list(differences(summary, pd.read_csv("stability.csv").to_dict("list"))) == []
