import inspect

import networkx as nx
import numpy as np
import pytest

import neotag
from neotag.options import ProblemOptions

PLUGIN = """
import numpy as np
import neotag

class Stripes(neotag.ClusteringMethod):
    refined = False

    def cover(self, task):
        return (np.arange(task.problem.n) % task.problem.k)[:, None] == np.arange(task.problem.k)
"""


@pytest.fixture
def problem():
    return neotag.ClusteringProblem.from_graph(nx.path_graph(6), k=2)


def test_a_method_from_outside_runs_by_its_reference(problem, tmp_path, monkeypatch):
    (tmp_path / "striped.py").write_text(PLUGIN)
    monkeypatch.chdir(tmp_path)
    cover = neotag.cluster(problem, method="striped:Stripes", bound=False)
    assert cover.clusters == ((0, 2, 4), (1, 3, 5))
    refined = neotag.cluster(problem, method="striped:Stripes", bound=False, refine=True)
    assert refined.clusters == ((0, 1, 2), (3, 4, 5))


def test_a_method_that_leaves_a_cluster_empty_is_named(problem):
    class Idle(neotag.ClusteringMethod):
        def cover(self, task):
            return np.zeros((6, 2))

    with pytest.raises(neotag.InputError, match="Idle must return a 6 x 2 matrix"):
        neotag.cluster(problem, method=Idle)


def test_the_flags_have_the_defaults_of_the_constructor():
    parameters = inspect.signature(neotag.ClusteringProblem.from_vectors).parameters
    for name in ("overlap", "outliers", "standardize", "gamma"):
        assert getattr(ProblemOptions(), name) == parameters[name].default
