import numpy as np
import pytest

from neotag import read_clusters
from tests.io.files import refusal, write

NAMED = {"x": ("007", "7"), "y": ("7", "8", "9")}
NUMBERED = {"0": ("007", "7"), "1": ("7", "8", "9")}


@pytest.mark.parametrize(
    ("name", "text", "clusters"),
    [
        ("a.csv", "item,cluster\n007,x\n7,x\n7,y\n7,y\n8,y\n9,y\n10,\n", NAMED),
        ("a.csv", "Community,score,Node\nx,1,007\nx,1,7\ny,1,7\ny,1,8\ny,1,9\n", NAMED),
        ("a.csv", "id,page_type\n007,x\n7,x\n7,y\n8,y\n9,y\n", NAMED),
        ("a.csv", "007,x\n7,x\n7,y\n8,y\n9,y\n", NAMED),
        ("a.txt", "007 0\n7 0\n7 1\n8 1\n9 1\n", NUMBERED),
        ("a.csv", "item,clusters\n007,x\n7,x;y\n8,y\n9,y\n", NAMED),
        ("a.csv", "cluster,members\nx,007 7\ny,7 8 9\n", NAMED),
        ("a.csv", "id,x,y\n007,1,0\n7,1,1\n8,0,1\n9,0,1\n", NAMED),
        ("a.cmty.txt", "# Communities\n007\t7\n7\t8\t9\n", NUMBERED),
        ("a.csv", "007,7,\n7,8,9\n", NUMBERED),
        ("a.circles", "x\t007\t7\ny\t7\t8\t9\n", NAMED),
        ("a.txt", "0: 007 7\n1: 7 8 9\n", NUMBERED),
        (
            "a.txt",
            "ann bob cat\ndan eve\nfay gus\n",
            {"0": ("ann", "bob", "cat"), "1": ("dan", "eve"), "2": ("fay", "gus")},
        ),
        ("a.txt", "ann bob cat\ndan eve fay\n", {"0": ("ann", "bob", "cat"), "1": ("dan", "eve", "fay")}),
        ("a.txt", "ann\n1 2 3\n4 5 6\n", {"0": ("1", "2", "3"), "1": ("4", "5", "6")}),
        ("a.txt", "1 2 3\n4 5 6\n7\n", {"0": ("1", "2", "3"), "1": ("4", "5", "6"), "2": ("7",)}),
        ("a.txt", "1\n0\n1\n", {"0": ("1",), "1": ("0", "2")}),
        ("a.csv", "label\nb\na\nb\n", {"a": ("1",), "b": ("0", "2")}),
        ("a.json", '{"x": ["007", 7], "y": [7, 8, 9]}', NAMED),
        ("a.json", '[["007", 7], [7, 8, 9]]', NUMBERED),
        ("a.json", '{"clusters": [["007", 7], [7, 8, 9]]}', NUMBERED),
        ("a.json", '{"007": 1, "7": 0}', {"0": ("7",), "1": ("007",)}),
        (
            "a.json",
            '[{"id": 7, "cluster": ["x", "y"]}, {"id": 8, "cluster": null}]',
            {"x": ("7",), "y": ("7",)},
        ),
    ],
)
def test_forms(tmp_path, name, text, clusters):
    assert read_clusters(write(tmp_path, name, text)) == clusters


@pytest.mark.parametrize(
    ("text", "options", "clusters"),
    [
        ("1 2\n3 4\n", {"form": "lines"}, {"0": ("1", "2"), "1": ("3", "4")}),
        ("1 2\n3 4\n", {"form": "long"}, {"2": ("1",), "4": ("3",)}),
        ("0 5\n0 6\n1 7\n", {"id_column": "2"}, {"0": ("5", "6"), "1": ("7",)}),
        ("x 1 2\ny 3 4\n", {"form": "named-lines"}, {"x": ("1", "2"), "y": ("3", "4")}),
        ("5 1 0.5\n6 1 0.7\n7 2 0.9\n8 2 0.1\n", {"form": "long"}, {"1": ("5", "6"), "2": ("7", "8")}),
    ],
)
def test_ambiguous_forms_are_not_guessed(tmp_path, text, options, clusters):
    path = write(tmp_path, "a.txt", text)
    assert "--clusters-form" in refusal(read_clusters, path)
    assert read_clusters(path, **options) == clusters


def test_a_column_among_several(tmp_path):
    path = write(tmp_path, "a.csv", "id,town,party\na,Rome,red\nb,Oslo,red\n")
    assert "--cluster-column" in refusal(read_clusters, path)
    assert read_clusters(path, cluster_column="party") == {"red": ("a", "b")}


def test_labels_in_a_numpy_file(tmp_path):
    np.save(tmp_path / "labels.npy", [1, 0, 1])
    assert read_clusters(tmp_path / "labels.npy") == {"0": ("1",), "1": ("0", "2")}


@pytest.mark.parametrize("suffix", [".tree", ".ftree"])
def test_the_top_modules_of_an_infomap_tree(tmp_path, suffix):
    lines = ["# path flow name node_id", '1:1:1 0.4 "Ann Lee" 3', '1:2:1 0.3 "bo" 1', '2:1 0.3 "7" 7']
    if suffix == ".ftree":
        lines += ["*Links undirected", "*Links root 0 0 1 2", "1 2 0.05"]
    path = tmp_path / f"modules{suffix}"
    path.write_text("\n".join(lines))
    assert read_clusters(path) == {"1": ("Ann Lee", "bo"), "2": ("7",)}


def test_another_kind_of_tree_is_refused(tmp_path):
    path = tmp_path / "species.tree"
    path.write_text("(cat,(dog,wolf));\n")
    assert "Row 1 is no line of an Infomap tree" in refusal(read_clusters, path)
