"""The examples of the release's manual, notebooks and docstrings run, and leave the same results behind.

This is the slow part of the promises, so ``make docs`` runs it and ``make test`` does not.
"""

import doctest
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.promises.frozen import RELEASE, differences, recorded
from tests.promises.surface import public_objects
from tests.test_docs import run

PAGES = sorted((RELEASE / "examples").glob("*.md"))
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, tmp_path):
    assert list(differences(left_behind(page, tmp_path), recorded("examples.json")[page.stem])) == []


def test_docstrings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {name.rpartition(".")[2]: found for name, found in reversed(public_objects().items())}
    path = str(RELEASE / "examples" / "docstrings.txt")
    failed, tried = doctest.testfile(path, module_relative=False, globs=names | {"np": np, "pd": pd})
    assert tried
    assert not failed
