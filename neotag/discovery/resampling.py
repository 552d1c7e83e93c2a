"""How far to trust a cover: solve its model again on subsamples, and see which clusters come back."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from neotag.context import Context
from neotag.control import Run
from neotag.discovery.subsamples import FOLDS, own_constraints, subsamples
from neotag.errors import NeotagWarning
from neotag.labels import Label, preview
from neotag.options import ClusterOptions
from neotag.problems.clustering import ClusteringProblem, ClusteringRequest
from neotag.results import Cover
from neotag.solvers.clustering.solving import solve

# Hennig (2007) takes a mean Jaccard similarity of 0.75 or more to show a stable cluster.
TRUSTED = 0.75
_DIGITS = 4
# Unasked, `discover` leaves out each fold twice, and only where that takes a few seconds.
_DEFAULT_RESAMPLES = 2 * FOLDS
_SMALL_ITEMS = 2_000
_SMALL_ENTRIES = 250_000


class Agreement(NamedTuple):
    """Of a cover with one refit, or the mean over several. NaN where a refit says nothing.

    Attributes
    ----------
    clusters : each cluster's Jaccard similarity with its best match, on the items of the subsample.
    items : the share of an item's clusters whose best match holds it. For an item in no cluster,
        1 if it is in none again.
    """

    clusters: np.ndarray
    items: np.ndarray


def agreement(membership: sparse.csr_array, kept: np.ndarray, refit: sparse.csr_array) -> Agreement:
    """Both matrices are items x clusters, of 0 and 1. The refit's items are those at the positions `kept`."""
    original = membership[kept]
    sizes = original.sum(axis=0)
    shared = (original.T @ refit).toarray()
    either = sizes[:, None] + refit.sum(axis=0) - shared
    jaccard = shared / either
    best_match = jaccard.argmax(axis=1)

    counts = original.sum(axis=1)
    stayed = original.multiply(refit[:, best_match]).sum(axis=1)
    still_out = refit.sum(axis=1) == 0
    items = np.full(membership.shape[0], np.nan)
    items[kept] = np.where(counts > 0, stayed / np.maximum(counts, 1), still_out)
    return Agreement(np.where(sizes > 0, jaccard.max(axis=1), np.nan), items)


def default_resamples(problem: ClusteringProblem, options: ClusterOptions) -> int | None:
    """How many `discover` takes if it is not told. A method that was named may be a slow one."""
    is_small = problem.n <= _SMALL_ITEMS and problem.given.data.size <= _SMALL_ENTRIES
    is_quick = options.method == "auto" and not own_constraints(problem)
    return _DEFAULT_RESAMPLES if is_small and is_quick and problem.k > 1 else None


def with_stability(cover: Cover, problem: ClusteringProblem, options: ClusterOptions, run: Run) -> Cover:
    """The cover with its `stability` and `stays`, and a note on the clusters that are not to be trusted."""
    assert options.resamples
    with run.stage("resample"):
        agreements = list(_agreements(cover, problem, options, run))
    if len(agreements) < options.resamples:
        cause = "the run was stopped" if run.was_stopped else "the others had no cover under the constraints"
        run.note(f"Only {len(agreements)} of {options.resamples} resamples count, since {cause}.")
    mean = _mean(agreements)
    if mean is not None:
        _note_unstable(mean.clusters, run)
        cover = replace(cover, stability=_rounded(mean.clusters), stays=_rounded(mean.items))
    return replace(
        cover,
        notes=tuple(dict.fromkeys([*cover.notes, *run.notes])),
        stop_reason=run.stop_reason(cover.stop_reason),
        seconds=run.seconds(),
    )


def _agreements(
    cover: Cover, problem: ClusteringProblem, options: ClusterOptions, run: Run
) -> Iterator[Agreement]:
    position_of = {item: at for at, item in enumerate(problem.ids)}
    membership = _sparse_memberships(cover, position_of)
    rng = np.random.default_rng(options.seed)
    for number, request in enumerate(islice(subsamples(problem, rng), options.resamples), 1):
        if run.should_stop:
            return
        run.report(f"{number} of {options.resamples}")
        seed = int(rng.integers(2**32))
        refit = _refit(request, replace(options, seed=seed), run)
        if refit is not None:
            kept = np.array([position_of[item] for item in request.given.ids])
            yield agreement(membership, kept, refit)


def _sparse_memberships(cover: Cover, position_of: Mapping[Label, int]) -> sparse.csr_array:
    items = [position_of[item] for members in cover.clusters for item in members]
    clusters = np.repeat(np.arange(len(cover.clusters)), [len(members) for members in cover.clusters])
    shape = (len(position_of), len(cover.clusters))
    return sparse.csr_array((np.ones(len(items)), (items, clusters)), shape=shape)


def _refit(request: ClusteringRequest, options: ClusterOptions, run: Run) -> sparse.csr_array | None:
    """The memberships of a cover that is found afresh. None if there is none, or if it was cut short."""
    options = replace(options, bound=False, warm_start=None)
    with run.step(progress=_silent, policy=run.policy.for_refits()) as step, warnings.catch_warnings():
        warnings.simplefilter("ignore", NeotagWarning)  # they would be about data that the user never sees
        draft = solve(request.problem(Context(step, options.seed)), options, step).draft
    if draft is None or step.was_stopped:
        return None
    return sparse.csr_array(draft.membership, dtype=float)


def _silent(stage: str, detail: str) -> None:
    """The progress of a refit is not shown."""


def _mean(agreements: Sequence[Agreement]) -> Agreement | None:
    """None unless every item was in some subsample."""
    items = np.array([each.items for each in agreements])
    if not agreements or np.isnan(items).all(axis=0).any():
        return None
    clusters = np.array([each.clusters for each in agreements])
    return Agreement(np.nanmean(clusters, axis=0), np.nanmean(items, axis=0))


def _rounded(values: np.ndarray) -> tuple[float, ...]:
    return tuple(values.round(_DIGITS).tolist())


def _note_unstable(stability: np.ndarray, run: Run) -> None:
    unstable = np.flatnonzero(stability < TRUSTED).tolist()
    if not unstable:
        return
    if len(unstable) == len(stability):
        which = "any of these clusters"
    else:
        which = f"{'cluster' if len(unstable) == 1 else 'clusters'} {preview(unstable, 12)}"
    run.note(f"Do not trust {which}: stability under {TRUSTED} when a fifth of the data is left out.")
