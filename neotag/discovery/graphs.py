"""The candidate models of a graph, and the choice among them by their information."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neotag.context import Context
from neotag.discovery import communities
from neotag.discovery.decision import Decision, about_as_good, at_end_of_range
from neotag.discovery.information import Score, do_tags_follow_edges, score
from neotag.errors import named
from neotag.problems.objectives import Network, Objective
from neotag.results.choices import Candidate, KEvidence
from neotag.solvers.clustering.communities.groups import groups
from neotag.solvers.clustering.communities.objective import Communities
from neotag.solvers.clustering.embeddings.smoothed import USUAL_REACH, Smoothed, smoothed_groups

# From not at all to far, each about 2.5 times the last. A large graph gets only the first few.
_TAG_REACHES = (USUAL_REACH, 0.0, 9.0, 1.5, 0.5, 30.0)
_EDGE_REACHES = (USUAL_REACH, 2.0, 12.0)  # a node's own name must travel before it is like another's
_FEWEST_REACHES = 2
# Budgets of a few seconds each: stored edges times reaches; nodes times k times values of k; and, for the
# eigenvectors that stand in for tags, nodes times k squared, in a graph of at most so many stored edges.
_EDGES_FOR_REACHES = 12_000_000
_CELLS_FOR_KS = 100_000_000
_CELLS_FOR_EIGENVECTORS = 10_000_000
_EDGES_FOR_EIGENVECTORS = 500_000

_PILOT_K = 8  # with k open, the models are compared at no more than this, which is cheap and typical
_LEAST_TOP_K = 16  # tags may show more clusters than the edges do, so k is tried at least this far
_K_RATIO = 1.25  # between one k that is tried and the next; those around the best are then filled in
_PRICE = 2  # a further cluster must bring this many times the information that it would by chance
_AS_GOOD = 0.99  # of the best; about what two starts of k-means differ by
# Communities are clear with a modularity this far above chance, twice the margin for having any. A model
# that keeps less than this share of it has wrecked them.
_CLEAR_LEAD = 0.1
_KEPT_MODULARITY = 0.5
_FOLLOWS_EDGES = 0.75  # halfway from that to all of it; a model that keeps less gets a warning


class Model(NamedTuple):
    """An objective, and what it is given of the graph: with its tags or without."""

    objective: Objective
    network: Network

    @property
    def has_tags(self) -> bool:
        return self.network.tags is not None


class Trial(NamedTuple):
    model: Model
    k: int
    score: Score

    @property
    def lead(self) -> float:
        return self.score.information - _PRICE * self.score.chance


class Winner(NamedTuple):
    model: Model
    reason: str
    warnings: tuple[str, ...] = ()


def decide(
    network: Network, objective: Objective | None, k: int | None, may_drop_tags: bool, context: Context
) -> Decision:
    """Whatever is open of the objective (if None), its reach, k, and the use of the network's tags."""
    own = None
    if k is None:
        own = communities.own_k(network.adjacency, context)
        k = min(max(own.k, 2), _PILOT_K)
    bare = network if network.tags is None else Network(network.adjacency)
    why_tags = ""
    if may_drop_tags and not _are_tags_of_use(network, k, context):
        network = bare
        why_tags = "linked nodes' tags are no more alike than those of any two nodes"
    models = _candidates(network, bare if may_drop_tags else network, objective, None if own else k)
    best, reason, cautions = _best_model(network, models, k, context)

    evidence, warnings = own, about_as_good(communities.rivals(own)) if own else ()
    if own is not None and best.has_tags and isinstance(best.objective, Smoothed):
        evidence, warnings = _k_by_information(best, own.k, context)
    elif own is not None or (objective is None and not best.has_tags):
        warnings = communities.lack_of_communities(network.adjacency, context) or warnings
    why_tags = why_tags or f"the best model is one {'with' if best.has_tags else 'without'} them"
    return Decision(best.objective, reason, evidence, (*cautions, *warnings), best.has_tags, why_tags)


def _has_clear_communities(network: Network, context: Context) -> bool:
    return communities.strength(network.adjacency, context).lead >= _CLEAR_LEAD


def _are_tags_of_use(network: Network, k: int, context: Context) -> bool:
    """Tags that ignore the edges count only if they form groups of their own, and the edges do not."""
    if do_tags_follow_edges(network):
        return True
    if _has_clear_communities(network, context):
        return False
    alone = _trial(network, Model(Smoothed(0.0), network), k, context).score
    return alone.of_tags > alone.chance


def _candidates(network: Network, bare: Network, objective: Objective | None, k: int | None) -> list[Model]:
    """The first is the one to fall back on. `bare` is without the tags, unless those must be used."""
    if isinstance(objective, Communities):
        return [Model(objective, each) for each in dict.fromkeys([bare, network])]
    if isinstance(objective, Smoothed) and objective.reach is None:
        return _smoothed(network)
    if objective is not None:
        return [Model(objective, network)]
    if bare.tags is not None:
        return _smoothed(network)
    models = [Model(Communities(), bare)]
    if network.tags is not None:
        models += _smoothed(network)
    elif k is not None and _are_eigenvectors_affordable(bare, k):  # an open k is that of the communities
        models += _smoothed(bare)
    return models


def _smoothed(network: Network) -> list[Model]:
    reaches = _EDGE_REACHES if network.tags is None else _TAG_REACHES
    affordable = max(_FEWEST_REACHES, _EDGES_FOR_REACHES // network.adjacency.nnz)
    return [Model(Smoothed(reach), network) for reach in reaches[:affordable]]


def _are_eigenvectors_affordable(network: Network, k: int) -> bool:
    cells = network.adjacency.shape[0] * k**2
    return cells <= _CELLS_FOR_EIGENVECTORS and network.adjacency.nnz <= _EDGES_FOR_EIGENVECTORS


def _best_model(network: Network, models: Sequence[Model], k: int, context: Context) -> Winner:
    """The most informative about all of `network` at this k."""
    if len(models) == 1:
        return Winner(models[0], "it follows the graph's communities, and forms no giant")
    trials: list[Trial] = []
    for model in models:
        context.run.report(f"model {len(trials) + 1} of {len(models)}")
        trials.append(_trial(network, model, k, context))
        if context.run.should_stop:
            break
    first = trials[0]
    is_own_division = isinstance(first.model.objective, Communities) and not first.model.has_tags
    guards_communities = is_own_division and _has_clear_communities(network, context)
    if guards_communities:
        least = _KEPT_MODULARITY * first.score.modularity
        trials = [first, *(each for each in trials[1:] if each.score.modularity >= least)]
    best = max(trials, key=lambda each: round(each.score.information, 6))  # the first, if they find the same
    about = "the edges" if network.tags is None else "the edges and the tags"
    reason = f"of {len(models)} models, its clusters say most about {about}"
    warnings = _loss_of_communities(best, first) if guards_communities else ()
    return Winner(best.model, reason, warnings)


def _loss_of_communities(best: Trial, by_edges: Trial) -> tuple[str, ...]:
    """The warning, if the tags lead far away from the graph's own communities."""
    if not best.model.has_tags or best.score.modularity >= _FOLLOWS_EDGES * by_edges.score.modularity:
        return ()
    return (
        "These clusters follow the tags more than the edges, and have a far lower modularity than the "
        f"graph's own communities. For those, use {named('use_tags', False)}.",
    )


def _trial(network: Network, model: Model, k: int, context: Context) -> Trial:
    return Trial(model, k, score(network, _quick_division(model, k, context), k))


def _quick_division(model: Model, k: int, context: Context) -> np.ndarray:
    """Each node's group, by a cheap solve of ``smoothed`` or ``communities``."""
    if isinstance(model.objective, Smoothed):
        return context.shared(smoothed_groups, model.network, model.objective.reach, k)
    labels = groups(model.network, k, context)
    smallest = np.bincount(labels, minlength=k)[:k].argmin()
    return np.where(labels < k, labels, smallest)  # small components must go somewhere


def _k_by_information(model: Model, own_k: int, context: Context) -> tuple[KEvidence, tuple[str, ...]]:
    """The evidence and its warnings. `own_k` is the number of the graph's communities."""
    nodes = model.network.adjacency.shape[0]
    top = max(2, min(max(own_k, _LEAST_TOP_K), nodes // 2))
    trials: dict[int, Trial] = {}

    def try_all(ks: Sequence[int]) -> int:
        for k in ks:
            is_over = context.run.should_stop or nodes * (sum(trials) + k) > _CELLS_FOR_KS
            if k not in trials and not (trials and is_over):
                context.run.report(f"k {k}")
                trials[k] = _trial(model.network, model, k, context)
        return max(trials, key=lambda k: (trials[k].lead, -k))

    rungs = int(np.log(top / 2) / np.log(_K_RATIO)) + 2
    ladder = np.unique(np.geomspace(2, top, rungs).round().astype(int)).tolist()
    k = try_all([own_k, *ladder] if 2 <= own_k <= top else ladder)
    k = try_all([near for near in (k - 1, k + 1, k - 2, k + 2) if 2 <= near <= top])

    best = trials[k].lead
    rivals = [
        other for other in trials if other != k and trials[other].lead >= best - (1 - _AS_GOOD) * abs(best)
    ]
    warnings = about_as_good(rivals)
    if k == max(trials) != own_k:
        warnings += (at_end_of_range(k),)
    candidates = tuple(
        Candidate(each.k, each.score.information, _PRICE * each.score.chance)
        for each in map(trials.__getitem__, sorted(trials))
    )
    reason = f"of 2 to {max(trials)}, it says most about the edges and the tags beyond what chance would"
    return KEvidence(k, "information", candidates, reason), warnings
