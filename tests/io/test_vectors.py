import numpy as np
import pandas as pd
import pytest
import scipy.io.arff
from scipy import sparse

from neotag import read_vectors
from neotag.inputs.vectors import read_weights
from tests.io.files import noted, refusal, write

VALUES = [[0.5, 2], [1.5, 4], [3.25, 1]]
ROWS, NAMES = ("0", "1", "2"), ("a", "b", "c")


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("0.5,2\n1.5,4\n3.25,1\n", ROWS),
        ("0,5;2\n1,5;4\n3,25;1\n", ROWS),
        ("# x y\n5e-1 2\n1.5 4\n3.25 1\n", ROWS),
        ("Two measurements of mine\n0.5,2\n1.5,4\n3.25,1\n", ROWS),
        ("x1,x2\n0.5,2\n1.5,4\n3.25,1\n", ROWS),
        ("a,0.5,2\nb,1.5,4\nc,3.25,1\n", NAMES),
        ("species name,x,y\na,0.5,2\nb,1.5,4\nc,3.25,1\n", NAMES),
        ("name,2019,2020\na,0.5,2\nb,1.5,4\nc,3.25,1\n", NAMES),
        ("x,y,who\n0.5,2,a\n1.5,4,b\n3.25,1,c\n", NAMES),
        (",x,y\n0,0.5,2\n1,1.5,4\n2,3.25,1\n", ROWS),
        (",0,1\n0,0.5,2\n1,1.5,4\n2,3.25,1\n", ROWS),
        (",name,x,y\n0,a,0.5,2\n1,b,1.5,4\n2,c,3.25,1\n", NAMES),
        ('"x" "y"\n"1" 0.5 2\n"2" 1.5 4\n"3" 3.25 1\n', ("1", "2", "3")),
        ("x\ty\na\t0.5\t2\nb\t1.5\t4\nc\t3.25\t1\n", NAMES),
        ("patient_id,x,y\n40,0.5,2\n7,1.5,4\n12,3.25,1\n", ("40", "7", "12")),
        ("x,ID,y\n0.5,40,2\n1.5,7,4\n3.25,12,1\n", ("40", "7", "12")),
        ("RI,Na\n0.5,2\n1.5,4\n3.25,1\n", ROWS),
        ("No,x,y\n4,0.5,2\n2,1.5,4\n3,3.25,1\n", ("4", "2", "3")),
        ("1,0.5,2\n2,1.5,4\n3,3.25,1\n", ("1", "2", "3")),
        ("007,0.5,2\n003,1.5,4\n100,3.25,1\n", ("007", "003", "100")),
    ],
)
def test_tables(tmp_path, text, ids):
    vectors = read_vectors(write(tmp_path, "points.csv", text))
    assert (vectors.ids, vectors.values.tolist()) == (ids, VALUES)


@pytest.mark.parametrize("shape", [(12, 2), (4, 3), (12, 8)])
@pytest.mark.parametrize("index", [False, True])
def test_frames_with_default_column_names(tmp_path, shape, index):
    values = np.random.default_rng(0).normal(size=shape)
    pd.DataFrame(values).to_csv(path := tmp_path / "points.csv", index=index)
    assert np.array_equal(read_vectors(path).values, values)


def test_whole_numbers_stay_features_unless_they_are_clearly_ids(tmp_path):
    path = write(tmp_path, "points.csv", "0,0\n1,1\n2,2\n3,9\n")
    assert read_vectors(path).values.shape == (4, 2)
    path = write(tmp_path, "points.csv", "year,gdp\n2001,0.5\n2002,1.5\n2003,2.5\n")
    assert noted(read_vectors(path), "--id-column year")
    assert read_vectors(path, id_column="YEAR").ids == ("2001", "2002", "2003")
    path = write(tmp_path, "points.csv", "1,0.5\n2,1.5\n3,2.5\n")
    assert noted(read_vectors(path), "--id-column none")
    assert read_vectors(path, id_column="none").values.shape == (3, 2)


def test_classes_are_not_features(tmp_path):
    text = "x,y,{}\n0.5,2,{}\n1.5,4,{}\n3.25,1,{}\n"
    vectors = read_vectors(write(tmp_path, "points.csv", text.format("class", 1, 0, 1)))
    assert (vectors.values.tolist(), vectors.truth) == (VALUES, {"0": ("1",), "1": ("0", "2")})
    path = write(tmp_path, "points.csv", text.format("colour", "red", "blue", "red"))
    assert "'colour' holds text" in refusal(read_vectors, path)
    assert read_vectors(path, ignore_columns=["colour"]).values.tolist() == VALUES
    assert read_vectors(path, truth_column="colour").truth == {"blue": ("1",), "red": ("0", "2")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,2\n3,\n5,6\n", "row 3, column 'y' is missing"),
        ("x,y\n1,2\n3\n5,6\n", "row 3, column 'y' is missing"),
        ("x,y\n1,2\n-inf,4\n", "row 3, column 'x' is infinite"),
        ("x,y\n1,2\n1e999,4\n", "row 3, column 'x' is infinite"),
        ("x,y\n#DIV/0!,2\n3,4\n5,6\n", "row 2, column 'x' is '#DIV/0!'"),
        ("x,y\n1,2\n1_0,4\n5,6\n", "row 3, column 'x' is '1_0'"),
        ("NA,2.5\n3,4\n5,6\n", "row 1, column 1 is missing"),
        (",2.5\n3,4\n5,6\n", "row 1, column 1 is missing"),
        ("2.5,\n3,4\n5,6\n", "row 1, column 2 is missing"),
        ("x\n1,5\n2,5\n", "--delimiter ';'"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "names 2 columns, but the rows below have 4"),
        ("id,x\na,1\nb,2\na,3\n", "Row 4 repeats the id 'a' of row 2"),
        ("x,y\n5 kg,1\n6 kg,1\n300 g,2\n", "'300 g', but the others are in 'kg'"),
    ],
)
def test_faults_name_their_row_and_column(tmp_path, text, cause):
    assert cause in refusal(read_vectors, write(tmp_path, "points.csv", text))


def test_numpy_files(tmp_path):
    np.save(tmp_path / "a.npy", np.asfortranarray(VALUES, dtype=">f4"))
    sparse.save_npz(tmp_path / "a.npz", sparse.csc_matrix(VALUES))
    assert read_vectors(tmp_path / "a.npy").values.tolist() == VALUES
    assert read_vectors(tmp_path / "a.npy").ids == ROWS
    assert read_vectors(tmp_path / "a.npz").values.toarray().tolist() == VALUES
    np.save(tmp_path / "a.npy", [[1, 2], [np.nan, 4]])
    assert "Row 1, column 0 of the vectors is missing" in refusal(read_vectors, tmp_path / "a.npy")


HEADER = """% made up
@RELATION\t'two moods'
@ATTRIBUTE\tx\tINTEGER
@attribute 'sad one' {0, 1}
@attribute y real % a remark
@attribute glad {1,0}
@data
"""
LABELS = """<labels xmlns="http://mulan.sourceforge.net/labels">
<label name="sad one"><label name="glad"/></label></labels>"""
DENSE = "0.5,1,2,0\n1.5,1,4,1\n\n% between\n3.25,0,1,1\n"
SPARSE = "{0 0.5, 1 1, 2 2, 3 0}\n{0 1.5,1 1,2 4}\n{0 3.25,2 1}\n"


@pytest.mark.parametrize("rows", [DENSE, SPARSE])
def test_mulan_labels_are_the_truth_and_not_features(tmp_path, rows):
    path = write(tmp_path, "moods-train.arff", (HEADER + rows).replace("\n", "\r\n"))
    assert noted(read_vectors(path), "--label-xml")
    elsewhere = read_vectors(path, label_xml=write(tmp_path, "other.xml", LABELS))
    write(tmp_path, "moods.xml", LABELS)
    for vectors in (elsewhere, read_vectors(path)):
        assert sparse.issparse(vectors.values) == (rows is SPARSE)
        assert sparse.csr_array(vectors.values).toarray().tolist() == VALUES
        assert vectors.truth == {"sad one": ("0", "1"), "glad": ("1", "2")}


def test_arff_ids_classes_and_empty_sparse_rows(tmp_path):
    header = "@relation r\n@attribute who string\n@attribute x numeric\n@attribute kind {a,b}\n@data\n"
    vectors = read_vectors(write(tmp_path, "a.arff", header + "007,1,b\n'N A',2,a\n"))
    assert (vectors.ids, vectors.truth) == (("007", "N A"), {"a": ("N A",), "b": ("007",)})
    header = "@relation 'r: -C 1'\n@attribute glad {0,1}\n@attribute x numeric\n@data\n"
    vectors = read_vectors(write(tmp_path, "a.arff", header + "{0 1,1 5}\n{}\n"))
    assert (vectors.values.toarray().tolist(), vectors.truth) == ([[5], [0]], {"glad": ("0",)})
    header = "@relation r\n@attribute id integer\n@attribute x numeric\n@data\n"
    assert read_vectors(write(tmp_path, "a.arff", header + "9007199254740993,1\n007,2\n")).ids == (
        "9007199254740993",
        "007",
    )


@pytest.mark.parametrize(
    ("rows", "labels", "cause"),
    [
        ("1,1,2,0\n1,1,?,0\n", LABELS, "Data row 2, attribute 'y' is missing"),
        ("1,1,2,0\n1,?,2,0\n", LABELS, "Data row 2, attribute 'sad one' is missing"),
        ("1,1,2,0\n1,1,2\n", LABELS, "Data row 2"),
        ("1,1,2,0\n1,5%,2,0\n", LABELS, "Data row 2"),
        ("1,1,2,0\n1,1,x,0\n", LABELS, "Data row 2"),
        ("{9 1}\n", LABELS, "Data row 1"),
        ("", LABELS, "no rows"),
        (DENSE, LABELS.replace("glad", "mad"), "not attributes: 'mad'"),
        (DENSE, '<!DOCTYPE labels [<!ENTITY e "glad">]>' + LABELS, "entities"),
    ],
)
def test_arff_faults(tmp_path, rows, labels, cause):
    write(tmp_path, "a.xml", labels)
    assert cause in refusal(read_vectors, write(tmp_path, "a.arff", HEADER + rows))


def test_weights(tmp_path):
    assert read_weights(write(tmp_path, "w.csv", "Weight;ID\n0,5;007\n2;7\n")) == {"007": 0.5, "7": 2}
    assert read_weights(write(tmp_path, "w.csv", "a,1\nb,2\n")) == {"a": 1, "b": 2}
    assert read_weights(write(tmp_path, "w.csv", "weight\n1\n2.5\n")).tolist() == [1, 2.5]
    assert "row 2" in refusal(read_weights, write(tmp_path, "w.csv", "a,1\nb,-2\n"))


def test_emotions_agrees_with_scipys_reader(data):
    vectors = read_vectors(data / "mulan/emotions.arff")
    reference = np.array(scipy.io.arff.loadarff(data / "mulan/emotions.arff")[0].tolist(), dtype=float)
    assert np.array_equal(vectors.values, reference[:, :72])
    assert list(map(len, vectors.truth.values())) == reference[:, 72:].sum(axis=0).tolist()
