"""What a graph's own communities say: how many there are, and whether they are more than chance."""

from typing import NamedTuple

from scipy import sparse

from neotag.context import Context
from neotag.results.choices import Candidate, KEvidence
from neotag.solvers.clustering.communities.partition import Structure

_SHOWN_RESOLUTIONS = (0.25, 0.5)  # so that the evidence also has some smaller k
_AS_GOOD = 0.99  # of the best modularity; about what two runs of the search differ by
_MARGIN = 0.05  # on random graphs, modularity and its chance level differ by about a third of this


class Strength(NamedTuple):
    """The best modularity, and that of a random graph with the same degrees."""

    modularity: float
    chance: float

    @property
    def lead(self) -> float:
        return self.modularity - self.chance


def own_k(adjacency: sparse.csr_array, context: Context) -> KEvidence:
    structure = context.shared(Structure, adjacency)
    best = structure.natural
    tried = [*map(structure.at, _SHOWN_RESOLUTIONS), *structure.tried, best]
    scores = {each.communities: each.modularity for each in tried}
    candidates = tuple(Candidate(k, scores[k], structure.chance) for k in sorted(scores))
    reason = (
        f"the graph's own division has {best.communities}, with modularity {best.modularity:.2f} "
        f"against {structure.chance:.2f} by chance"
    )
    return KEvidence(best.communities, "modularity", candidates, reason)


def rivals(evidence: KEvidence) -> list[int]:
    """The other k whose modularity is about as high."""
    best = max(each.score for each in evidence.candidates)
    return [
        each.k for each in evidence.candidates if each.k != evidence.k and each.score > _AS_GOOD * best > 0
    ]


def strength(adjacency: sparse.csr_array, context: Context) -> Strength:
    """With the weights or, if those show nothing, with their ranks.

    A few very heavy edges give any graph a high modularity, which hides the groups that it has.
    """
    found = _strength(adjacency, context)
    if found.lead >= _MARGIN or adjacency.data.min() == adjacency.data.max():
        return found
    ranked = _strength(context.shared(_ranked, adjacency), context)
    return ranked if ranked.lead >= _MARGIN else found


def _strength(adjacency: sparse.csr_array, context: Context) -> Strength:
    structure = context.shared(Structure, adjacency)
    return Strength(structure.at(1).modularity, structure.chance)


def _ranked(adjacency: sparse.csr_array, context: Context) -> sparse.csr_array:
    from scipy.stats import rankdata

    return sparse.csr_array((rankdata(adjacency.data), adjacency.indices, adjacency.indptr), adjacency.shape)


def lack_of_communities(adjacency: sparse.csr_array, context: Context) -> tuple[str, ...]:
    """The warning, if the communities may be only noise."""
    found = strength(adjacency, context)
    if found.lead >= _MARGIN or context.run.was_stopped:  # half a search is no verdict on the data
        return ()
    return (
        f"The graph shows no community structure: its best modularity is {found.modularity:.2f}, and a "
        f"random graph with its degrees reaches {found.chance:.2f}. The clusters may be arbitrary.",
    )
