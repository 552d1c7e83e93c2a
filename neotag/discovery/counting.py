"""``k="auto"``: how many clusters the data has, and whether it has any."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from neotag.blas import one_blas_thread
from neotag.control import Run
from neotag.problems import ClusteringProblem
from neotag.problems.objectives import Context
from neotag.results.choices import Candidate, KEvidence
from neotag.solvers.clustering.communities.partition import Structure

_SHOWN_RESOLUTIONS = (0.25, 0.5)
_SAMPLE, _COMPONENTS, _MOST_CLUSTERS, _ITEMS_A_CLUSTER = 1500, 50, 50, 4
_LLOYD_STEPS = 5
# Data has structure if its score is this far above chance. On noise the two differ by about a third of it.
_MARGIN = 0.05


def choose_k(given: ClusteringProblem, context: Context) -> KEvidence:
    with one_blas_thread():
        if given.network is None:
            return _of_points(given, context.run)
        return _of_graph(context.shared(Structure, given.network.adjacency))


def lack_of_structure(problem: ClusteringProblem, context: Context) -> str | None:
    """A warning if the clusters of this data may be only noise, as far as that has been looked into."""
    if problem.network is not None:
        if not context.has(Structure, problem.network.adjacency):
            return None
        structure = context.shared(Structure, problem.network.adjacency)
        score, chance = structure.at(1).modularity, structure.chance
        finding = "The graph shows no community structure: its best modularity is {:.2f}"
        control = "a random graph with its degrees"
    elif (evidence := problem.k_evidence) is not None:
        best = max(evidence.candidates, key=_lead)
        score, chance, control = best.score, best.chance, "an even cloud of its shape"
        finding = "The data shows no cluster structure: its best silhouette is {:.2f}"
    else:
        return None
    if score >= chance + _MARGIN or context.run.was_stopped:  # half a search is no verdict on the data
        return None
    return f"{finding.format(score)}, and {control} reaches {chance:.2f}. The clusters may be arbitrary."


def _lead(candidate: Candidate) -> float:
    return candidate.score - candidate.chance


def _of_graph(structure: Structure) -> KEvidence:
    best = structure.natural
    tried = [*map(structure.at, _SHOWN_RESOLUTIONS), *structure.tried, best]
    scores = {each.communities: each.modularity for each in tried}
    reason = f"the graph's own division has {best.communities}, with modularity {best.modularity:.2f}"
    candidates = tuple(Candidate(k, scores[k], structure.chance) for k in sorted(scores))
    return KEvidence(
        best.communities, "modularity", candidates, f"{reason} against {structure.chance:.2f} by chance"
    )


def _of_points(problem: ClusteringProblem, run: Run) -> KEvidence:
    """The k whose silhouette stands farthest above that of an even cloud with the same spread."""
    rng = np.random.default_rng(0)
    points = _principal_components(problem, np.sort(rng.permutation(problem.n)[:_SAMPLE]))
    most = min(
        _MOST_CLUSTERS, len(np.unique(points.round(6), axis=0)), max(2, len(points) // _ITEMS_A_CLUSTER)
    )
    if most < 2 or len(points) < 3:
        return KEvidence(
            1, "silhouette", (Candidate(1, 0.0, 0.0),), "there are too few different items for more"
        )
    cloud = rng.uniform(-1, 1, (max(len(points), 200), points.shape[1])) * np.sqrt(3) * points.std(axis=0)
    scores = zip(_silhouettes(points, most), _silhouettes(cloud, most), strict=True)
    candidates = []
    for k, (score, chance) in enumerate(scores, 2):
        candidates.append(Candidate(k, score, chance))
        if run.should_stop:
            most = k
            break
    best = max(candidates, key=_lead)
    reason = f"of 2 to {most}, its silhouette of {best.score:.2f} is farthest above chance, {best.chance:.2f}"
    return KEvidence(best.k, "silhouette", tuple(candidates), reason)


def _principal_components(problem: ClusteringProblem, sample: np.ndarray) -> np.ndarray:
    """Of the sampled items, scaled so that the first has length 1."""
    rows: Any = problem.data[sample]
    if problem.kind == "vectors" and isinstance(rows, np.ndarray):
        axes, lengths, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    else:
        inner = rows @ rows.T if problem.kind == "vectors" else rows[:, sample]
        inner = inner.toarray() if sparse.issparse(inner) else inner
        inner = inner - inner.mean(axis=0)
        values, axes = np.linalg.eigh(inner - inner.mean(axis=1, keepdims=True))
        axes, lengths = axes[:, ::-1], np.sqrt(np.maximum(values[::-1], 0))
    return (axes * lengths / (lengths[0] or 1))[:, :_COMPONENTS]


def _silhouettes(points: np.ndarray, most: int) -> Iterator[float]:
    """For each k from 2 to `most`, of Ward's clusters after a few steps of k-means."""
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import pdist, squareform

    pairs = pdist(points)
    tree, distances = ward(pairs), squareform(pairs)
    for k in range(2, most + 1):
        labels = fcluster(tree, k, "maxclust")
        for _ in range(_LLOYD_STEPS):
            members = labels == np.unique(labels)[:, None]
            means = members @ points / members.sum(axis=1, keepdims=True)
            labels = (points @ means.T - (means**2).sum(axis=1) / 2).argmax(axis=1)
        yield _silhouette(distances, labels)


def _silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    """Rousseeuw's, as one product; scikit-learn's takes a Python step for each item and each k."""
    members = labels[:, None] == np.unique(labels)
    sizes, sums = members.sum(axis=0), distances @ members
    mates = members @ sizes - 1
    own, other = sums[members] / np.maximum(mates, 1), np.where(members, np.inf, sums / sizes).min(axis=1)
    defined = (mates > 0) & (other > 0) & (other < np.inf)
    return float(((other - own)[defined] / np.maximum(own, other)[defined]).sum() / len(labels))
