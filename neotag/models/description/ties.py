"""Together and Apart pairs from co-occurrence, and chains of Together and Implies that meet an Apart pair."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.sparse import csgraph

from neotag.errors import InputError, TooLargeError, named
from neotag.labels import counted, preview, spell
from neotag.models.description import values
from neotag.models.description.base import tag_name
from neotag.models.description.constraints import Apart, Implies
from neotag.models.description.pairs import link_graph
from neotag.models.description.specification import Specification
from neotag.models.description.statistics import holders
from neotag.problems import DescriptionProblem

DEFAULT_COOCCURRENCE = "2%"
MAX_COOCCURRENCE_TAGS = 5_000


def cooccurrence_shares(given: Any) -> tuple[Any, ...]:
    """The keyword `cooccurrence`, as a top and a bottom percentage."""
    shares = values.labels(DEFAULT_COOCCURRENCE if given is True else given)
    shares = shares * 2 if len(shares) == 1 else shares
    if len(shares) != 2 or sum(values.percentage("cooccurrence", share) for share in shares) > 1:
        raise InputError(
            f"cooccurrence takes a top and a bottom share that sum to at most 100%, not {given!r}."
        )
    return shares


def with_cooccurrence(spec: Specification, shares: Any) -> Specification:
    together, apart = _extreme_pairs(spec.problem, *(values.percentage("cooccurrence", s) for s in shares))
    implies = np.unique(np.vstack([spec[Implies].links, together, together[:, ::-1]]), axis=0)
    chained = _chained(implies, apart, len(spec.problem.tags))
    apart = np.sort(apart[~chained], axis=1)
    note = f"Co-occurrence gave {counted(len(together), 'Together pair')} and "
    note += counted(len(apart), "Apart pair")
    if chained.any():
        note += f"; {chained.sum():,} more Apart pairs were left out, as chains of Together pairs join them"
    apart = np.unique(np.vstack([spec[Apart].links, apart]), axis=0)
    return spec.having(Implies(implies), Apart(apart), notes=(*spec.notes, f"{note}."))


def _extreme_pairs(problem: DescriptionProblem, top: Fraction, bottom: Fraction) -> tuple[np.ndarray, ...]:
    """The shares `top` and `bottom` of all tag pairs, ranked by how many items have both tags.

    Of pairs with equal counts, the one that chance would bring together more often ranks lower.
    """
    frequency = holders(problem)
    spelling = spell(problem.tags)
    held = np.array(sorted(np.flatnonzero(frequency), key=lambda tag: spelling[tag]), dtype=np.int64)
    if len(held) > MAX_COOCCURRENCE_TAGS:
        raise TooLargeError(
            f"Co-occurrence ranks every pair of tags, and {len(held):,} tags are past the limit of "
            f"{MAX_COOCCURRENCE_TAGS:,}; keep the most frequent ones with {named('top_tags')}."
        )
    incidence = problem.incidence[:, held].astype(np.int32)
    first, second = np.triu_indices(len(held), 1)
    counts = (incidence.T @ incidence).toarray()[first, second]
    first = held[first]
    second = held[second]
    ranking = np.lexsort((frequency[first] * frequency[second], -counts))
    most = ranking[: math.floor(top * len(ranking))]
    least = ranking[len(ranking) - math.floor(bottom * len(ranking)) :]
    return tuple(np.column_stack((first[at], second[at])) for at in (most[counts[most] > 0], least))


def _chained(implies: np.ndarray, pairs: np.ndarray, width: int) -> np.ndarray:
    """For each pair, whether choosing one of its tags forces the other."""
    if len(implies) == 0 or len(pairs) == 0:
        return np.zeros(len(pairs), dtype=bool)
    graph = link_graph(implies, width)
    _, group = csgraph.connected_components(graph, connection="strong")
    chained = group[pairs[:, 0]] == group[pairs[:, 1]]
    # Only a one-way implication leads out of a group.
    leaving = group[implies[:, 0]][group[implies[:, 0]] != group[implies[:, 1]]]
    for start in np.intersect1d(leaving, group[pairs]):
        reached = csgraph.breadth_first_order(graph, np.argmax(group == start), return_predecessors=False)
        chained |= ((group[pairs] == start) & np.isin(pairs, reached)[:, ::-1]).any(axis=1)
    return chained


def refuse_contradictions(spec: Specification) -> None:
    """Raise for constraints that clash whatever the items' tags are."""
    problem = spec.problem
    implies = spec[Implies].links
    apart = spec[Apart].links
    for a, b in apart[_chained(implies, apart, len(problem.tags))]:
        graph = link_graph(implies, len(problem.tags))
        distances, previous = csgraph.shortest_path(graph, indices=[a, b], return_predecessors=True)
        side, at = (0, b) if np.isfinite(distances[0, b]) else (1, a)
        between = []
        while (at := previous[side, at]) not in (a, b):
            between.append(problem.tags[at])
        route = f" by way of {preview(between[::-1])}" if between else ""
        raise InputError(
            f"Contradictory constraints: {tag_name(problem, a)} and {tag_name(problem, b)} are Apart, "
            f"yet Together or Implies ties them{route}."
        )
    for fault in spec.broken_ceilings(spec.forced):
        raise InputError(
            f"Contradictory constraints: with the required tags and those tied to them, {fault}."
        )
