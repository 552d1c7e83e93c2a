import numpy as np
import pandas as pd
import pytest

from neotag.problems.conditions import table_tags
from neotag.problems.encoding import table_vectors


def test_numbers_are_scaled_and_categories_are_one_deviation_apart():
    frame = pd.DataFrame({"id": list("abcd"), "grams": [0, 0, 2000, 2000], "sex": ["f", "m", "f", None]})
    vectors = table_vectors(frame)
    a, b, c, d = vectors.values
    assert vectors.ids == table_tags(frame).items == tuple("abcd")
    assert np.linalg.norm(a - b) == pytest.approx(1)
    assert np.linalg.norm(a - c) == pytest.approx(2)
    assert d[1:] == pytest.approx(vectors.values[:3, 1:].mean(axis=0))
    assert "filled the gaps of 1 column with the mean: 'sex'" in vectors.notes[-1]


def test_a_column_that_only_has_gaps_to_show_does_no_harm():
    frame = pd.DataFrame({"x": [1.0, 2, np.inf], "y": [5, np.nan, 5], "class": [0, 1, 2]})
    assert table_vectors(frame, {"class": "ignored"}).values.tolist() == [[-1, 0], [1, 0], [0, 0]]
