"""What other libraries write, the readers give back."""

import csv
import gzip
import io
import json

import arff
import networkx as nx
import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from neotag import read_clusters, read_graph, read_tags, read_vectors
from neotag.io.workbooks import write_workbook
from tests.io.files import edges_of, write

TRICKY = [
    "007",
    "7",
    "7.0",
    "NA",
    "null",
    "9007199254740993",
    "1e3",
    "True",
    "a,b",
    "a;b",
    'say "x"',
    "a b",
    "-1",
]
WORDS = st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=4)
LABELS = st.sampled_from([*TRICKY, "=1+1", "日本", "a#b", "50%"]) | WORDS
FLOATS = st.floats(-1e30, 1e30)
EDGES = st.dictionaries(
    st.sets(LABELS, min_size=2, max_size=2).map(lambda ends: tuple(sorted(ends))),
    st.floats(1e-9, 1e9),
    min_size=1,
    max_size=6,
)
GROUPS = st.dictionaries(LABELS, st.sets(LABELS, min_size=1, max_size=3), min_size=1, max_size=4)
MATRICES = arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=4), elements=FLOATS)
TABLES = pytest.mark.parametrize("name", ["a.csv", "a.tsv", "semicolons.csv", "a.csv.gz"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trips")


def write_table(folder, name, rows):
    delimiter = {"a.tsv": "\t", "semicolons.csv": ";"}.get(name, ",")
    if delimiter == ";":
        rows = [
            [repr(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row]
            for row in rows
        ]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return write(
        folder, name, gzip.compress(text.getvalue().encode()) if name.endswith("gz") else text.getvalue()
    )


def as_sets(groups):
    return {name: set(members) for name, members in groups.items()}


@TABLES
@given(edges=EDGES)
def test_edge_lists(folder, name, edges):
    rows = [["source", "target", "weight"], *([*ends, weight] for ends, weight in edges.items())]
    assert edges_of(read_graph(write_table(folder, name, rows))) == edges


@pytest.mark.parametrize(("name", "writer"), [("a.gml", nx.write_gml), ("a.graphml", nx.write_graphml)])
@given(edges=EDGES, alone=LABELS)
def test_graph_formats(folder, name, writer, edges, alone):
    graph = nx.Graph((*ends, {"weight": weight}) for ends, weight in edges.items())
    graph.add_node(alone)
    writer(graph, folder / name)
    read = read_graph(folder / name)
    assert (read.ids, edges_of(read)) == (tuple(graph), edges)


@pytest.mark.parametrize(("name", "writer"), [("a.mtx", scipy.io.mmwrite), ("a.npz", sparse.save_npz)])
@given(upper=arrays(float, (4, 4), elements=st.floats(0, 1e9)))
def test_adjacency_matrices(folder, name, writer, upper):
    matrix = np.triu(upper, 1) + np.triu(upper, 1).T
    writer(folder / name, sparse.coo_array(matrix))
    assert np.array_equal(read_graph(folder / name).adjacency.toarray(), matrix)


@TABLES
@given(values=MATRICES, ids=st.lists(LABELS, min_size=4, max_size=4, unique=True))
def test_tables_of_vectors(folder, name, values, ids):
    header = ["id", *(f"x{at}" for at in range(values.shape[1]))]
    rows = [[item, *row] for item, row in zip(ids, values.tolist(), strict=False)]
    read = read_vectors(write_table(folder, name, [header, *rows]), id_column="id")
    assert (list(read.ids), read.values.tolist()) == (ids[: len(values)], values.tolist())


@given(values=MATRICES)
def test_npy_and_arff(folder, values):
    np.save(folder / "a.npy", values)
    assert np.array_equal(read_vectors(folder / "a.npy").values, values)
    header = {"relation": "r", "attributes": [(f"x{at}", "REAL") for at in range(values.shape[1])]}
    for rows in (values.tolist(), [{at: x for at, x in enumerate(row) if x} for row in values.tolist()]):
        read = read_vectors(write(folder, "a.arff", arff.dumps(header | {"data": rows})))
        assert np.array_equal(sparse.csr_array(read.values).toarray(), values)


@TABLES
@given(groups=GROUPS)
def test_tables_of_tags_and_clusters(folder, name, groups):
    pairs = [[key, label] for key, labels in groups.items() for label in sorted(labels)]
    tags = sorted(set().union(*groups.values()))
    wide = [
        ["the id", *tags],
        *([item, *(int(tag in held) for tag in tags)] for item, held in groups.items()),
    ]
    lists = [[item, "|".join(sorted(held))] for item, held in groups.items()]
    for rows, options in (
        ([["item", "tag"], *pairs], {"list_separator": "none"}),
        (wide, {"id_column": "the id", "form": "table"}),
        ([["item", "tags"], *lists], {"list_separator": "|"}),
    ):
        assert as_sets(read_tags(write_table(folder, name, rows), **options).to_dict()) == groups
    assert as_sets(read_clusters(write_table(folder, name, [["cluster", "item"], *pairs]))) == groups


@given(groups=GROUPS)
def test_json_and_lines(folder, groups):
    path = write(folder, "a.json", json.dumps({key: sorted(labels) for key, labels in groups.items()}))
    assert as_sets(read_tags(path).to_dict()) == as_sets(read_clusters(path)) == groups
    path = write_table(folder, "a.tsv", [sorted(members) for members in groups.values()])
    read = read_clusters(path, form="lines", delimiter="tab", header=False)
    assert list(as_sets(read).values()) == list(groups.values())


@settings(max_examples=15)
@given(groups=GROUPS)
def test_workbooks(folder, groups):
    pairs = [[key, label] for key, labels in groups.items() for label in sorted(labels)]
    write_workbook(folder / "a.xlsx", {"tags": [["item", "tag"], *pairs]})
    assert as_sets(read_tags(folder / "a.xlsx").to_dict()) == groups
