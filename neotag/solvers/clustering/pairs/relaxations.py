"""The two relaxations of an objective on pairs, the way back to a division, and the bound on all of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from neotag.control import Run, StopReason
from neotag.models.clustering.division_model import DivisionModel
from neotag.models.clustering.memory import ADMM_BYTES_AN_ENTRY, fits
from neotag.models.clustering.pair_weights import PairWeights
from neotag.notes import Detail
from neotag.results.clustering import Checkpoint
from neotag.solvers.clustering import sdp
from neotag.solvers.clustering.formulation_base import membership_of_labels
from neotag.solvers.clustering.pairs import admm, conic
from neotag.solvers.clustering.pairs.certificate import proof_level, sign_bound
from neotag.solvers.clustering.pairs.factor import Factor
from neotag.solvers.clustering.pairs.pricing import level_of
from neotag.solvers.clustering.pairs.search import Effort
from neotag.solvers.clustering.pairs.task import PairTask, penalised
from neotag.solvers.clustering.sdp.conic import ConicSolver

# Accurate enough for the SDP to be called optimal.
_SDP_TOLERANCE = 1e-5
_SDP_STEPS = 20_000
# For a bound that comes by default. On six public graphs it settled within 120.
_UNASKED_STEPS = 200
# Non-zeros in a row of V. On six public graphs 32 added less than 0.0001 of modularity to this.
_WIDTH = 8
# With one column for each cluster the value stayed up to 3% below the SDP's; with these, up to 0.4%.
_COLUMNS_A_CLUSTER = 2
_FEWEST_COLUMNS = 16
# Sweeps end when one gains less than this share of the links' weight. V's 32-bit floats allow little more.
_LOW_RANK_TOLERANCE = 1e-7
# As many sweeps as fit in so many visits to a link, within a range.
_SWEEP_WORK = 200_000_000
_SWEEP_RANGE = (20, 1_000)
# The division nearest to X is plain to see, and is improved afterwards.
_ROUNDING_EFFORT = Effort(starts=1, sweeps=0, first_cycles=1, cycles=1)


class LowRankPoint(NamedTuple):
    """V, with a row for each of the model's nodes, and the value of VV'."""

    factor: sparse.csr_array
    value: float
    sweeps: int
    stop_reason: StopReason
    history: tuple[Checkpoint, ...] = ()


def low_rank(task: PairTask, labels: np.ndarray) -> LowRankPoint:
    """A local optimum of the low-rank model, from a division."""
    model, options, run = task.model, task.options, task.run
    if model.k is not None:
        run.note(
            Detail("With a number for k the low-rank model allows only divisions; leave k open for more.")
        )
        return LowRankPoint(_division_factor(labels), model.value(labels), 0, run.stop_reason())
    level = level_of(penalised(model.weights, model.apart))
    start = _spread(labels, _rank(task, int(labels.max()) + 1), task.rng)
    factor, order = Factor.of_division(level, start, _WIDTH), task.rng.permutation(model.n)
    least_rise = (options.tolerance or _LOW_RANK_TOLERANCE) * np.abs(model.weights.links.data).sum()
    most_sweeps = options.max_iterations or int(
        np.clip(_SWEEP_WORK // (1 + len(level.values)), *_SWEEP_RANGE)
    )
    rises: list[float] = []
    reason = StopReason.ITERATION_LIMIT
    while len(rises) < most_sweeps and not run.should_stop:
        rises.append(factor.sweep(level, order, run))
        run.report(f"sweep {len(rises)}")
        if rises[-1] <= least_rise:
            reason = StopReason.FINISHED
            break
    matrix = factor.matrix()
    value = _value_of_factor(model, matrix)
    still_to_rise = sum(rises) - np.cumsum(rises)
    history = tuple(
        Checkpoint(sweep, value - float(rest), 0.0) for sweep, rest in enumerate(still_to_rise, 1)
    )
    if value < model.value(labels) and matrix.shape[1] > labels.max():
        matrix, value = _division_factor(labels), model.value(labels)
    return LowRankPoint(matrix, value, len(rises), run.stop_reason(reason), history)


def _division_factor(labels: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(membership_of_labels(labels), dtype=float)


def _rank(task: PairTask, clusters: int) -> int:
    if task.options.rank is None:
        return min(task.model.n, max(_COLUMNS_A_CLUSTER * clusters, _FEWEST_COLUMNS))
    return min(task.model.n, task.options.rank)


def _spread(labels: np.ndarray, rank: int, rng: np.random.Generator) -> np.ndarray:
    """A column for each node, such that each cluster is spread at random over its share of the columns."""
    count = labels.max() + 1
    if rank <= count:
        return labels % rank
    own_columns = (rank - labels + count - 1) // count
    return labels + count * rng.integers(own_columns)


def _value_of_factor(model: DivisionModel, factor: sparse.csr_array) -> float:
    linked = (model.weights.links @ factor).multiply(factor).sum()
    return float(model.constant + linked - np.square(model.weights.masses @ factor).sum())


def full_sdp(task: PairTask, incumbent: float | None = None) -> admm.SdpPoint:
    """The SDP's optimum; or, beside the value of a division, a point that is only good for a bound."""
    model, options, run = task.model, task.options, task.run
    solver = sdp.solver_for(model.n, options)
    if isinstance(solver, ConicSolver):
        point = conic.solve(model, solver, options, run)
    elif incumbent is None or options.tolerance or options.max_iterations:
        accuracy = admm.Accuracy(options.tolerance or _SDP_TOLERANCE, options.max_iterations or _SDP_STEPS)
        point = admm.solve(model, accuracy, run)
    else:
        point = _bounding_point(
            model, incumbent, run, is_asked=bool(options.bound) or options.method == "sdp"
        )
    return replace(point, bound=min(point.bound, sign_bound(model)))


def _bounding_point(model: DivisionModel, value: float, run: Run, is_asked: bool) -> admm.SdpPoint:
    steps = run.policy.admm_steps(model.n)
    if not is_asked:
        steps = min(steps, _UNASKED_STEPS)
    accuracy = admm.Accuracy(0.0, steps, value, proof_level(model, value))
    return admm.solve(model, accuracy, run)


def sdp_bound(model: DivisionModel, value: float, run: Run, is_asked: bool = True) -> float:
    """An upper bound on the SDP, and so on all its points, just precise enough to judge one of `value`."""
    bound = sign_bound(model)
    if bound <= proof_level(model, value):
        return bound
    if model.n > run.policy.sdp_on_request_items or not fits(ADMM_BYTES_AN_ENTRY * model.n**2):
        run.note(
            Detail(
                f"{model.n:,} nodes are too many for the SDP, so the bound is a weak one, from signs alone."
            )
        )
        return bound
    return min(bound, _bounding_point(model, value, run, is_asked).bound)


def nearest_division(task: PairTask, matrix: np.ndarray) -> np.ndarray | None:
    """The division nearest to X, which is a matter of correlation clustering on ``X - 1/2``."""
    excess = (matrix + matrix.T - 1) / 2
    np.fill_diagonal(excess, 0)
    return task.divided(PairWeights.of_correlation(sparse.csr_array(excess)), _ROUNDING_EFFORT)


def leanings(task: PairTask, matrix: np.ndarray) -> np.ndarray:
    """A V for which VV' is about X: each node's mean entry in each of the nearest clusters, at length 1."""
    labels = nearest_division(task, matrix)
    members = _division_factor(np.arange(len(matrix)) if labels is None else labels)
    means = np.maximum(matrix, 0) @ members / members.sum(axis=0)
    lengths = np.linalg.norm(means, axis=1, keepdims=True)
    return means / np.where(lengths > 0, lengths, 1)


def rounded_factor(task: PairTask, factor: sparse.csr_array) -> np.ndarray | None:
    """The division that is left when each row of V in turn keeps only its best column."""
    model = task.model
    if model.k is not None:
        return task.divided(model.weights, Effort(starts=0, cycles=0), factor.argmax(axis=1))
    level = level_of(penalised(model.weights, model.apart))
    labels = Factor.of_matrix(level, factor).rounded(level, task.rng.permutation(model.n), task.run)
    return task.divided(model.weights, Effort(starts=0, cycles=0), labels)
