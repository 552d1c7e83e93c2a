"""The clustering methods, as the registry knows them. Each finds a valid cover, still unrefined."""

from typing import ClassVar

import numpy as np

from neotag.solvers import sdp
from neotag.solvers.base import ModelKind, Solver
from neotag.solvers.clustering import alm, communities, shortcuts
from neotag.solvers.clustering.iterative import iterate
from neotag.solvers.clustering.plan import Plan, Relaxed
from neotag.solvers.clustering.rounding import clear_members, completed
from neotag.solvers.clustering.starts import first_guess
from neotag.solvers.lowrank import solver as lowrank

_LOW_RANK_SETTINGS = frozenset({"restarts", "tolerance", "max_iterations"})


class Method(Solver):
    """A way to cluster.

    Attributes
    ----------
    settings : the optional settings that it uses; any other is refused.
    refined : whether its cover is refined by default. The baselines are left as their authors define them.
    """

    kind: ClassVar[ModelKind] = ModelKind.CLUSTERING
    settings: frozenset[str] = frozenset()
    refined = True
    graphs_only = False

    def cover(self, plan: Plan) -> np.ndarray:
        raise NotImplementedError


class RelaxingMethod(Method):
    """A method whose cover comes from rounding a relaxation."""

    def relax(self, plan: Plan) -> Relaxed:
        raise NotImplementedError


class FullSdp(RelaxingMethod):
    name = "sdp"
    settings = frozenset({"tolerance", "max_iterations", "solver", "solver_options"})

    def relax(self, plan: Plan) -> Relaxed:
        return sdp.solve(plan)


class LowRank(RelaxingMethod):
    name, takes = "lowrank", "any clustering problem, in memory linear in its size"
    settings = _LOW_RANK_SETTINGS | {"rank", "warm_start"}

    def relax(self, plan: Plan) -> Relaxed:
        return lowrank.solve(plan)


class Alm(RelaxingMethod):
    name, takes = "alm", "any clustering problem; the published low-rank method"
    settings = LowRank.settings

    def relax(self, plan: Plan) -> Relaxed:
        return alm.solve(plan)


class Solved(RelaxingMethod):
    """A relaxation that has been solved before, to be rounded."""

    def __init__(self, name: str, relaxed: Relaxed) -> None:
        self.name, self._relaxed = name, relaxed

    def relax(self, plan: Plan) -> Relaxed:
        return self._relaxed


class Sampled(Method):
    name, takes = "sampled", "any clustering problem; relaxes a tenth of it"
    settings = _LOW_RANK_SETTINGS

    def cover(self, plan: Plan) -> np.ndarray:
        return shortcuts.sampled(plan)


class TwoLevel(Method):
    name, takes = "two-level", "any clustering problem; suits a large k"
    settings = _LOW_RANK_SETTINGS

    def cover(self, plan: Plan) -> np.ndarray:
        return shortcuts.two_level(plan)


class Iterative(Method):
    name, takes = "iterative", "any clustering problem; no relaxation"
    settings, refined = frozenset({"restarts", "warm_start"}), False

    def cover(self, plan: Plan) -> np.ndarray:
        best, lowest = np.empty(0), np.inf
        for attempt in range(plan.restarts or 1):
            if attempt == 0 and plan.start is not None:
                start = clear_members(plan.model.soft_membership(plan.start[:, : plan.model.k]))
            else:
                start = first_guess(plan, attempt)
            membership, objective = iterate(plan.model, plan.product, start, plan.run)
            if objective < lowest:
                best, lowest = membership, objective
            if plan.run.should_stop:
                break
        return best


class Louvain(Method):
    name, takes = "louvain", "graphs"
    refined, graphs_only = False, True

    def cover(self, plan: Plan) -> np.ndarray:
        return completed(plan, communities.louvain(plan))


class Spectral(Method):
    name, takes = "spectral", "graphs"
    settings, refined, graphs_only = frozenset({"restarts"}), False, True

    def cover(self, plan: Plan) -> np.ndarray:
        return completed(plan, communities.spectral(plan))


METHODS: dict[str, Method] = {
    method.name: method()
    for method in (FullSdp, LowRank, Alm, Iterative, Sampled, TwoLevel, Louvain, Spectral)
}
