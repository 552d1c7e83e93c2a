import csv
import io
import json

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import neotag
from neotag.io.spreadsheet_text import restore
from neotag.io.table_text import frame_of, write_table

AWKWARD = [
    "=1+1",
    "a|b",
    "$x_1$",
    "_a_",
    "<b>#</b>",
    "[1](x)",
    "*",
    "50% & `more`",
    "a\\",
    "日本",
    "007",
    "x;=2",
]


def test_csv_keeps_text_as_text_and_every_digit():
    table = pd.DataFrame({"tag": AWKWARD, "relaxed": -1 / 3})
    header, *rows = csv.reader(io.StringIO(neotag.format_table(table, "csv")))
    assert header == ["tag", "relaxed"]
    assert rows[0][0] == "'=1+1"
    assert [restore(tag) for tag, _ in rows] == AWKWARD
    assert {float(value) for _, value in rows} == {-1 / 3}


def test_markdown_is_read_back_as_plain_text_by_a_real_parser():
    text = neotag.format_table(pd.DataFrame({"gap_to_sdp": AWKWARD}), "markdown")
    cells = [token.children for token in MarkdownIt().enable("table").parse(text) if token.type == "inline"]
    assert {part.type for cell in cells for part in cell} == {"text"}
    assert ["".join(part.content for part in cell) for cell in cells] == ["gap_to_sdp", *AWKWARD]


def test_latex_escapes_text_and_aligns_numbers():
    table = pd.DataFrame({"my_tag": ["[$#%&]", "\\input{x}<~^|--"], "relaxed": [-1.96889349, None]})
    assert [" ".join(line.split()) for line in neotag.format_table(table, "latex").splitlines()] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"my\_tag & relaxed \\",
        r"\midrule",
        r"{[}\$\#\%\&{]} & -1.968893 \\",
        r"\textbackslash{}input\{x\}\ensuremath{<}\textasciitilde{}\^{}\textbar{}{-}- & \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_text_does_not_round_a_small_value_to_zero_or_pass_control_characters():
    table = pd.DataFrame({"tag": ["a\x1b[2J\nb"], "relaxed": [2.5e-9], "violation": [3e-7]})
    assert neotag.format_table(table).splitlines()[-1].split() == ["a", "[2J", "b", "2.500e-09", "3.0e-07"]


def test_a_gap_is_empty_and_leaves_whole_numbers_whole(tmp_path):
    table = frame_of([{"tags": 3}, {"note": "none"}], ["tags", "note"], text=["note"])
    assert neotag.format_table(table, "csv") == "tags,note\n3,\n,none"
    write_table(table, tmp_path / "table.json")
    rows = json.loads((tmp_path / "table.json").read_text())["rows"]
    assert rows == [{"tags": 3, "note": ""}, {"tags": None, "note": "none"}]


def test_an_unknown_format_is_refused():
    with pytest.raises(neotag.InputError, match="markdown"):
        neotag.format_table(pd.DataFrame({"a": [1]}), "html")
