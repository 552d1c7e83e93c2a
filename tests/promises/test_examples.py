"""The examples of each release's manual, notebooks and docstrings run, and leave the same results behind.

This is the slow part of the promises, so ``make docs`` runs it and ``make test`` does not.
"""

import doctest
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from neotag.results.rules import Condition, Rule
from tests.promises.frozen import RELEASES, differences, each_entry, recorded
from tests.promises.surface import public_objects
from tests.test_docs import run

# These pages rest on choices of `discover`, which may improve. So their results need only be there.
DISCOVERED = {"65ed61e": ("readme", "tutorial", "communities")}
# What the docstrings took from their own modules, beside the public names.
MODULES = {"np": np, "pd": pd, "Condition": Condition, "Rule": Rule}
# Appended to a page: what its variables hold in the end. Only a proven value has to stay as it is.
RECORD = """
```python
import json as _json, pathlib as _pathlib, neotag as _neotag, pandas as _pandas
_left = {}
for _name, _value in list(globals().items()):
    if isinstance(_value, _neotag.Result) and not _name.startswith("_"):
        _left[_name] = {"kind": _value.kind, "status": _value.status, "input_hash": _value.input_hash}
        _left[_name] |= {"objective": _value.objective} if _value.status == "optimal" else {}
    elif isinstance(_value, _pandas.DataFrame) and not _name.startswith("_"):
        _left[_name] = dict.fromkeys(map(str, _value.columns), "column")
_pathlib.Path("left.json").write_text(_json.dumps(_left))
```
"""


def left_behind(page, folder):
    done = run(page.read_text(encoding="utf-8") + RECORD, str(page), folder)
    assert done.returncode == 0, done.stderr[-4000:]
    return json.loads(Path(folder, "left.json").read_text())


@pytest.mark.parametrize(("release", "page", "expected"), each_entry("examples.json"))
def test_page(release, page, expected, tmp_path):
    if page in DISCOVERED.get(release.name, ()):
        expected = {name: {} for name in expected}
    left = left_behind(release / "examples" / f"{page}.md", tmp_path)
    assert list(differences(left, expected)) == []


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_every_page_has_a_record(release):
    assert {page.stem for page in release.glob("examples/*.md")} == set(recorded(release, "examples.json"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_docstrings(release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {name.rpartition(".")[2]: found for name, found in reversed(public_objects().items())}
    path = str(release / "examples" / "docstrings.txt")
    failed, tried = doctest.testfile(path, module_relative=False, globs=names | MODULES)
    assert tried
    assert not failed
