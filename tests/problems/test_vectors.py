import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from neotag import InputError
from neotag.problems.vectors import as_vectors

VALUES = np.array([[1.0, 0], [0.5, 2]])


@pytest.mark.parametrize(
    ("vectors", "ids"),
    [
        (VALUES, (0, 1)),
        (VALUES.tolist(), (0, 1)),
        (np.asfortranarray(VALUES, dtype=np.float32), (0, 1)),
        (sparse.coo_matrix(VALUES), (0, 1)),
        (pd.DataFrame(VALUES, index=["007", "7"]), ("007", "7")),
        (pd.DataFrame({"who": ["a", "b"], "x": [1, 0.5], "y": [0, 2]}), ("a", "b")),
        (pd.DataFrame({"id": [9007199254740993, 3], "x": [1, 0.5], "y": [0, 2]}), (9007199254740993, 3)),
        ({"a": [1, 0], 5: VALUES[1]}, ("a", 5)),
        ({"a": {"x": 1}, "b": {"y": 2, "x": 0.5}}, ("a", "b")),
    ],
)
def test_forms(vectors, ids):
    converted = as_vectors(vectors)
    assert converted.ids == ids
    assert converted.values.dtype == float
    assert np.array_equal(sparse.csr_array(converted.values).toarray(), VALUES)


def test_a_flat_array_is_one_feature():
    assert as_vectors([1, 2]).values.tolist() == as_vectors(pd.Series([1, 2])).values.tolist() == [[1], [2]]


def test_the_input_is_not_shared():
    frame, matrix = pd.DataFrame(VALUES), sparse.csr_array(VALUES)
    assert not np.shares_memory(as_vectors(VALUES).values, VALUES)
    assert not np.shares_memory(as_vectors(frame).values, frame.to_numpy())
    copied = as_vectors(matrix).values
    assert not any(np.shares_memory(getattr(copied, p), getattr(matrix, p)) for p in ("data", "indices"))


@pytest.mark.parametrize(
    ("vectors", "cause"),
    [
        ([[1, 2], [3, np.inf]], "Row 1, column 1 of the vectors is infinite"),
        (sparse.csr_array([[0, 0], [np.nan, 0]]), "Row 1, column 0 of the vectors is missing"),
        (np.ma.masked_equal(VALUES, 2), "Row 1, column 1 of the vectors is missing"),
        (pd.DataFrame({"x": [1, 2], "y": pd.array([1, None])}, index=["a", "b"]), "Row 'b', column 'y'"),
        (pd.DataFrame({"x": [1, 2], "kind": ["a", "a"]}), "column 'kind' of the vectors is 'a'"),
        (pd.DataFrame(VALUES, index=["a", "a"]), "'a' appears more than once"),
        ([[1, 2], [3]], "differ in length"),
        (np.zeros((2, 2, 2)), "rows and columns"),
        (np.zeros((0, 2)), "no rows"),
        ("points.csv", "read_vectors"),
    ],
)
def test_faults(vectors, cause):
    with pytest.raises(InputError, match=cause):
        as_vectors(vectors)
