"""The candidate models of a table or of vectors, and the choice among them by their silhouettes.

One criterion decides both the model and k: the lead of the silhouette over what the same model finds once
the columns are shuffled.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neotag.blas import one_blas_thread
from neotag.context import Context
from neotag.control import Run
from neotag.discovery.decision import Decision, about_as_good, at_end_of_range
from neotag.discovery.noise_columns import telling_columns, without_tails
from neotag.discovery.sample import Sample, independent, one_cloud, sample_of
from neotag.discovery.silhouettes import divisions
from neotag.problems import ClusteringProblem
from neotag.problems.objectives import Objective
from neotag.results.choices import Candidate, KEvidence
from neotag.solvers.clustering.embeddings.neighbours import Neighbours

_MOST_CLUSTERS = 50  # more can no longer be read, nor be seen in the sample
_ITEMS_A_CLUSTER = 4  # on average; in smaller clusters a silhouette is mostly luck
# Chance is the mean of up to so many shuffles, as far as they fit in so many rows.
_MOST_SHUFFLES = 3
_ROWS_FOR_SHUFFLES = 1000
# A neighbour graph is affordable up to so many items, and so many items times stored numbers: some seconds.
_MOST_LINKED_ITEMS = 100_000
_MOST_LINKING_WORK = 1e11
# It falls apart along a discrete column whose steps are this share of the distance to the neighbours.
_COARSE_GRAIN = 0.5
_SAME_DIVISION = 0.9  # the adjusted Rand index of two divisions that differ in a few items
# On independent columns the lead has a standard deviation of this over the root of the number of rows.
_NOISE_OF_K_MEANS = 0.4
_NOISE_OF_NEIGHBOURS = 0.6
# A lead is real from three of those deviations. Very many rows do not make a tiny lead worth reading, and
# very few are given the benefit of the doubt, so the rows are counted within this range.
_DEVIATIONS = 3
_COUNTED_ROWS = (36, 600)
# One comparison gives luck less room than one at every k, and passes two deviations about once in forty.
_DEVIATIONS_OF_ONE_TEST = 2
_PLAIN_REASON = "each item is a row of numbers"


class Trial(NamedTuple):
    """One model at one k. `model` is None for k-means."""

    model: Neighbours | None
    k: int
    labels: np.ndarray
    silhouette: float
    chance: float

    @property
    def lead(self) -> float:
        return self.silhouette - self.chance

    @property
    def measure(self) -> str:
        """Silhouettes along the graph are much higher than plain ones, and must not be quoted as those."""
        return "silhouette" if self.model is None else "silhouette along the neighbour graph"

    @property
    def noise(self) -> float:
        """The standard deviation of `lead` on data without structure."""
        of_one_row = _NOISE_OF_K_MEANS if self.model is None else _NOISE_OF_NEIGHBOURS
        return of_one_row / math.sqrt(np.clip(len(self.labels), *_COUNTED_ROWS))


class Curve(NamedTuple):
    """One model at each k.

    Attributes
    ----------
    best : the k with the best lead or, if that is within the noise, the smallest that is about as good.
    lack : the warning, if the model finds no more than data without clusters would give.
    """

    trials: list[Trial]
    best: Trial
    lack: str | None


def choose_k(given: ClusteringProblem, context: Context) -> Decision:
    """The number of clusters for k-means on these vectors, as `evidence`, with any `warnings`."""
    with one_blas_thread():
        return decide(given, [None], None, context)


def candidates(given: ClusteringProblem) -> list[Objective | None]:
    is_affordable = given.n <= _MOST_LINKED_ITEMS and given.n * given.data.size <= _MOST_LINKING_WORK
    return [None, Neighbours()] if is_affordable else [None]


def decide(
    given: ClusteringProblem, objectives: Sequence[Objective | None], k: int | None, context: Context
) -> Decision:
    """The best of these objectives, and of all k if that is None. A user's own is judged as k-means."""
    run, rng = context.run, np.random.default_rng(0)
    sample = sample_of(given, rng)
    rows = len(sample.points)
    most = min(_MOST_CLUSTERS, sample.distinct, max(2, rows // _ITEMS_A_CLUSTER), rows - 1)
    if k is not None:
        if len(objectives) == 1 or not 2 <= k <= most:
            return Decision(objectives[0], _PLAIN_REASON)
        return _objective_of(*_contest(sample, objectives, [k], rng, run), objectives)
    if most < 2:
        reason = "there are too few different items for more"
        return Decision(
            objectives[0], _PLAIN_REASON, KEvidence(1, "silhouette", (Candidate(1, 0, 0),), reason)
        )

    return _with_open_k(sample, objectives, range(2, most + 1), rng, run)


def _with_open_k(
    sample: Sample,
    objectives: Sequence[Objective | None],
    ks: Sequence[int],
    rng: np.random.Generator,
    run: Run,
) -> Decision:
    winner, plain = _contest(sample, objectives, ks, rng, run)
    decision = _objective_of(winner, plain, objectives)
    is_telling = telling_columns(sample)
    if not is_telling.any() and winner.lack is None:
        # A few remote rows can give independent columns a high silhouette. Real groups also show in ranks.
        ranked, _ = _contest(without_tails(sample), objectives, ks, rng, run)
        if ranked.lack is not None:
            winner = ranked
            decision = _objective_of(ranked, ranked, objectives)
    elif is_telling.any() and not is_telling.all() and not run.should_stop:
        # Columns of noise blur the groups and cut each into parts, so k is also sought without them.
        clearer, _ = _contest(sample.of_columns(is_telling), objectives, ks, rng, run)
        if clearer.lack is None and (winner.lack is not None or clearer.best.lead > winner.best.lead):
            winner = clearer
            if len(objectives) > 1:  # the model is solved on all columns, and so judged on all
                decision = _objective_of(*_contest(sample, objectives, [winner.best.k], rng, run), objectives)
    warnings = () if run.was_stopped else _warnings(winner, sample)  # half a search is no verdict
    return decision._replace(evidence=_evidence(winner), warnings=warnings)


def _contest(
    sample: Sample,
    objectives: Sequence[Objective | None],
    ks: Sequence[int],
    rng: np.random.Generator,
    run: Run,
) -> tuple[Curve, Curve]:
    """The curve with the best lead, and that of the first objective, which stays unless it is beaten."""
    first, *others = (each if isinstance(each, Neighbours) else None for each in objectives)
    plain = _curve(sample, first, ks, rng, run)
    if not others or run.should_stop or _is_too_coarse(sample):
        return plain, plain
    curves = [_curve(sample, model, ks, rng, run) for model in others]
    better = [curve for curve in curves if _beats(curve, plain)]
    return max(better, key=lambda curve: curve.best.lead, default=plain), plain


def _beats(curve: Curve, plain: Curve) -> bool:
    """Whether it finds clusters where the plain model finds none, or leads it by more than noise."""
    if curve.lack is not None:
        return False
    if plain.lack is not None:
        return True
    noise = math.hypot(curve.best.noise, plain.best.noise)
    return curve.best.lead - plain.best.lead > _DEVIATIONS_OF_ONE_TEST * noise


def _is_too_coarse(sample: Sample) -> bool:
    """Whether an item's neighbours would be most of the items, or just those with its discrete values."""
    from scipy.spatial import KDTree

    rank = Neighbours().count + 1  # a point is its own nearest
    if len(sample.points) <= 2 * rank:
        return True
    grain = sample.steps[sample.is_discrete].max(initial=0)
    if grain == 0:
        return False
    distances = KDTree(sample.points).query(sample.points[:: 1 + len(sample.points) // 100], [rank])[0]
    return bool(grain > _COARSE_GRAIN * np.median(distances))


def _curve(
    sample: Sample, model: Neighbours | None, ks: Sequence[int], rng: np.random.Generator, run: Run
) -> Curve:
    draws = range(np.clip(_ROWS_FOR_SHUFFLES // len(sample.points), 1, _MOST_SHUFFLES))
    by_chance = [divisions(independent(sample, rng), model, ks, run) for _ in draws]
    trials = []
    for k, found, *controls in zip(ks, divisions(sample.points, model, ks, run), *by_chance, strict=True):
        chance = float(np.mean([each.silhouette for each in controls]))
        trials.append(Trial(model, k, found.labels, found.silhouette, chance))
        if run.should_stop:
            break
    best = max(trials, key=lambda trial: trial.lead)
    if best.lead <= _DEVIATIONS * best.noise:
        smallest = next(each for each in trials if each.lead >= best.lead - _DEVIATIONS * best.noise)
        return Curve(trials, smallest, _no_structure(best, "with its columns shuffled it"))
    if run.should_stop or _is_too_coarse(sample):  # a smooth cloud is no likeness of a few discrete values
        return Curve(trials, best, None)
    clouds = [next(divisions(one_cloud(sample, rng), model, [best.k], run)) for _ in draws]
    sliced = best._replace(chance=float(np.mean([each.silhouette for each in clouds])))
    if sliced.lead <= _DEVIATIONS_OF_ONE_TEST * sliced.noise:
        return Curve(trials, best, _no_structure(sliced, "a single cloud with its correlations"))
    return Curve(trials, best, None)


def _objective_of(winner: Curve, plain: Curve, objectives: Sequence[Objective | None]) -> Decision:
    """k-means is the plainer model, and is also taken if it finds the same as the winner."""
    from sklearn.metrics import adjusted_rand_score

    if len(objectives) == 1:
        return Decision(objectives[0], _PLAIN_REASON)
    if winner is plain:
        return Decision(None, "following each item's nearest neighbours finds no clearer clusters")
    best = winner.best
    rival = next((each for each in plain.trials if each.k == best.k), plain.best)
    if adjusted_rand_score(rival.labels, best.labels) >= _SAME_DIVISION:
        return Decision(None, "following each item's nearest neighbours finds the same clusters")
    reason = f"its {best.measure} is {best.lead:.2f} above chance, and that of k-means {rival.lead:.2f}"
    return Decision(best.model, reason)


def _evidence(curve: Curve) -> KEvidence:
    best, most = curve.best, curve.trials[-1].k
    if curve.lack is None:
        verdict = f"of 2 to {most} it stands farthest above chance"
    else:
        verdict = f"no k up to {most} stands out"
    scores = f"its {best.measure} is {best.silhouette:.2f}, against {best.chance:.2f} with shuffled columns"
    tried = tuple(Candidate(each.k, each.silhouette, each.chance) for each in curve.trials)
    return KEvidence(best.k, "silhouette", tried, f"{verdict}: {scores}")


def _warnings(curve: Curve, sample: Sample) -> tuple[str, ...]:
    if curve.lack is not None:
        return (curve.lack,)
    best = curve.best
    rivals = [each.k for each in curve.trials if each is not best and each.lead > best.lead - best.noise]
    warnings = about_as_good(rivals)
    if best is curve.trials[-1] and best.k < sample.distinct:
        warnings += (at_end_of_range(best.k),)
    return warnings


def _no_structure(trial: Trial, control: str) -> str:
    return (
        f"The data shows no cluster structure: its best {trial.measure} is {trial.silhouette:.2f}, and "
        f"{control} reaches {trial.chance:.2f}. The clusters may be arbitrary."
    )
