"""The methods that know an objective by its weights on pairs alone."""

import numpy as np

from neotag.control import Run
from neotag.models.clustering.pair_objectives import is_on_pairs, weights_of
from neotag.options import ClusterOptions
from neotag.problems import ClusteringProblem
from neotag.solvers.clustering.formulation_base import FormulationMethod, membership_of_labels
from neotag.solvers.clustering.pairs.search import divide
from neotag.solvers.clustering.task import Draft


class Multilevel(FormulationMethod):
    name = "multilevel"
    takes = "modularity and correlation, without constraints"

    def understands(self, problem: ClusteringProblem) -> bool:
        return is_on_pairs(problem) and not problem.constraints

    def draft(self, problem: ClusteringProblem, options: ClusterOptions, run: Run) -> Draft:
        weights = weights_of(problem)
        with run.stage(self.name):
            labels = divide(weights, problem.asked.k, np.random.default_rng(options.seed), run)
        return Draft(membership_of_labels(labels), objective=-weights.value(labels))
