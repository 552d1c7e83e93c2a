"""The tokeniser against Python's csv module, and files that span many blocks."""

import csv
import io
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neotag import read_graph
from neotag.io import delimited
from neotag.io.source import reading
from tests.io.files import edges_of, refusal, write

CELLS = st.text('a7é ,;\t"\r\n', max_size=5)


@pytest.mark.parametrize("delimiter", [",", "\t", "§"])
@given(rows=st.lists(st.lists(CELLS, min_size=1, max_size=4), max_size=8), quoting=st.sampled_from([0, 1]))
def test_rows_of_any_length_come_back_as_written(tmp_path_factory, delimiter, rows, quoting):
    rows = [["first"], *rows]
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(rows)
    path = write(tmp_path_factory.getbasetemp(), "rows.csv", text.getvalue())
    with mock.patch.multiple(delimited, FIRST_BLOCK=3, LARGEST_BLOCK=9), reading(path) as source:
        read = [record.cells for record in delimited.data_records(source, delimiter)]
    stripped = [[cell.strip() for cell in row] for row in rows]
    assert read == [row for row in stripped if any(row)]


def test_rows_are_numbered_as_in_an_editor(tmp_path):
    text = 'source,target,weight\n"a\n# still a",b,1\n\n# a "comment\nb,c,1?\n'
    assert "row 6, column 'weight'" in refusal(read_graph, write(tmp_path, "a.csv", text))
    assert read_graph(write(tmp_path, "a.csv", text.replace("?", ""))).ids == ("a\n# still a", "b", "c")
    assert "Row 2 has a stray" in refusal(read_graph, write(tmp_path, "a.csv", 'from,to\n"Big" Al,b\n'))
    assert read_graph(write(tmp_path, "a.csv", 'from,to\n5" disk,say "x"\n')).ids == ('5" disk', 'say "x"')


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
@pytest.mark.parametrize(
    "row",
    [
        *("5,6,0.1", "007,7,1", "+7,-0,1", "7.0,1e1,1", "NA,null,1", "True,é,1", "0x10,16,1"),
        *("9007199254740993,4294967297,1", "999999999,1,1", "1,2,0.30000000000000004"),
        *("# note", "#1,2,3", "source,target,weight"),
    ],
)
def test_an_odd_row_in_a_later_block_changes_no_other(tmp_path, monkeypatch, delimiter, row):
    monkeypatch.setattr(delimited, "FIRST_BLOCK", 200)
    rows = [f"{n},{n + 101},1.05" for n in range(256)]
    rows.insert(250, row)
    text = "\r\n".join(["\ufeff# a comment", "source,target,weight", *rows, ""]).replace(",", delimiter)
    graph = read_graph(write(tmp_path, "edges.txt", text))
    edges = [each.split(",") for each in rows if each[0] not in "#s"]
    assert graph.ids == tuple(dict.fromkeys(end for edge in edges for end in edge[:2]))
    assert edges_of(graph) == {tuple(sorted(edge[:2])): float(edge[2]) for edge in edges}
