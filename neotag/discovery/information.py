"""The criterion for graphs: how much a division says about the edges and the tags."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from neotag.problems.objectives import Network
from neotag.solvers.clustering.communities.groups import weighted_tags
from neotag.solvers.clustering.communities.partition import modularity
from neotag.solvers.clustering.kmeans import indicator
from neotag.solvers.clustering.levels import Level

_SAMPLED_EDGES = 50_000  # enough to show an agreement of a fiftieth of its deviation
_STANDARD_ERRORS = 4  # unrelated tags pass that far less often than once in a thousand graphs


class Score(NamedTuple):
    """Of a division into k groups.

    Attributes
    ----------
    information : in nats, the gain in log-likelihood of a degree-corrected block model for the edges and of
        a multinomial for each group's tags.
    of_tags : the tags' part of that.
    chance : what any k groups get for nothing.
    """

    information: float
    of_tags: float
    chance: float
    modularity: float


def score(network: Network, labels: np.ndarray, k: int) -> Score:
    groups = Level.of(network.adjacency).contracted(labels)
    # Weights count as so many edges, with the mean weight as one. Each edge is stored twice.
    links = (groups.links + sparse.diags_array(groups.loops)) / network.adjacency.data.mean()
    of_edges = mutual_information(links) / 2
    of_tags = 0.0
    # Groups can always be made to spell out one fact about each node, such as its only tag.
    chance = len(labels) * math.log(k)
    if network.tags is not None:
        at_random = np.random.default_rng(0).integers(k, size=len(labels))
        chance += mutual_information(_tag_counts(network.tags, at_random, k))
        of_tags = mutual_information(_tag_counts(network.tags, labels, k))
    return Score(of_edges + of_tags, of_tags, chance, modularity(groups))


def _tag_counts(tags: sparse.csr_array, labels: np.ndarray, k: int) -> sparse.csr_array:
    """Groups x tags: how many members have each tag."""
    # Without `tocsr`, SciPy would transpose the far larger table of tags.
    members = indicator(labels, k).astype(float).T.tocsr()
    return members @ tags


def mutual_information(counts: sparse.sparray) -> float:
    """Between the rows and the columns of a table of counts, times its total."""
    cells = sparse.coo_array(counts)
    by_row, by_column = np.bincount(cells.row, cells.data), np.bincount(cells.col, cells.data)
    expected = by_row[cells.row] * by_column[cells.col] / cells.data.sum()
    return float(special.rel_entr(cells.data, expected).sum())


def do_tags_follow_edges(network: Network) -> bool:
    """Whether linked nodes have more alike tags than any two nodes do, beyond doubt."""
    tags, edges = weighted_tags(network), sparse.triu(network.adjacency, format="coo")
    rng = np.random.default_rng(0)
    drawn = rng.permutation(edges.nnz)[:_SAMPLED_EDGES]
    first, second = edges.row[drawn], edges.col[drawn]
    linked = (tags[first] * tags[second]).sum(axis=1)
    others = rng.permutation(second)
    unlinked = (tags[first] * tags[others]).sum(axis=1)[first != others]
    if not len(unlinked):
        return False
    standard_error = math.sqrt(linked.var() / len(linked) + unlinked.var() / len(unlinked))
    return bool(linked.mean() - unlinked.mean() > _STANDARD_ERRORS * standard_error)
