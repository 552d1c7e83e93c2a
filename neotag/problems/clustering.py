"""Data to be clustered, with k and the amounts of overlap and outliers."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from scipy import sparse

from neotag.errors import InputError, TooLargeError, named
from neotag.labels import Label, counted, positions, preview, spell
from neotag.problems.fingerprint import fingerprint
from neotag.problems.graph import as_graph
from neotag.problems.kernels import check_kernel, default_gamma, rbf_kernel, standardized
from neotag.problems.objectives import Network, Objective, find_objective
from neotag.problems.tags import as_tag_table, check_shared_ids
from neotag.problems.vectors import as_vectors, few_points_notes
from neotag.results.choices import KEvidence

Amount: TypeAlias = float | Literal["auto"]
Count: TypeAlias = int | Literal["auto"]

UNCHOSEN = 0  # the k of a problem with k="auto"
MAX_ASSIGNMENT_CELLS = 500_000_000  # of any array, such as the dense methods' items x clusters
MAX_CLUSTERS = math.isqrt(MAX_ASSIGNMENT_CELLS)  # every method counts what each pair of clusters shares
# Squares and sums of squares of anything in this range are ordinary float64 numbers.
MAGNITUDE_RANGE = (1e-60, 1e60)


@dataclass(frozen=True, eq=False, repr=False)
class ClusteringProblem:
    """A NEO-K-Means problem. Build one with `from_graph`, `from_vectors` or `from_kernel`.

    A cover has exactly ``n + round(overlap * n)`` assignments, leaves at most ``floor(outliers * n)``
    items out, and has no empty cluster. An amount given as "auto" is NaN here, and such a k
    is 0. They are estimated when the problem is solved.

    Attributes
    ----------
    data : the adjacency matrix, the vectors or the kernel matrix, according to `kind`. For a graph it is
        what the `objective` made of the `network`, so the kind of ``communities`` is "vectors".
    ids : the n items. `input_ids` also has the isolated nodes, which are set aside.
    weights : each item's weight; in the normalised cut, its degree.
    preparation : how `data` was made from the input; results record it among their parameters.
    constraints : what a cover must also meet, such as `neotag.MustLink` and `neotag.Size`.
    k_evidence : why k was chosen, once it has been.
    """

    kind: Literal["graph", "vectors", "kernel"]
    data: np.ndarray | sparse.csr_array
    weights: np.ndarray
    ids: tuple[Label, ...]
    input_ids: tuple[Label, ...]
    k: int
    overlap: float = 0.0
    outliers: float = 0.0
    notes: tuple[str, ...] = ()
    preparation: Mapping[str, Any] = field(default_factory=dict)
    constraints: tuple[Any, ...] = ()
    network: Network | None = None
    objective: Objective | None = None
    k_evidence: KEvidence | None = None

    def __post_init__(self) -> None:
        self._check_constraints()
        if self.k != UNCHOSEN:
            object.__setattr__(self, "k", check_count(self.k, self.n))
        if self.k > MAX_CLUSTERS:
            raise TooLargeError(f"{self.k:,} clusters is past the limit of {MAX_CLUSTERS:,}.")
        # Written so that NaN, an amount still to be estimated, passes.
        if self.outliers < 0 or self.outliers >= 1:
            raise InputError(f"outliers must be at least 0 and below 1, not {self.outliers:g}.")
        lowest = -1.0 if math.isnan(self.outliers) else 0.0 - self.outliers
        most = (self.k or self.n) - 1
        if self.overlap < lowest or self.overlap > most:
            raise InputError(
                f"overlap must be from {lowest:g} (minus outliers) to {most} (k - 1), not {self.overlap:g}."
            )
        if not self.needs_estimate and self.assignments < self.k:
            raise InputError(
                f"overlap {self.overlap:g} leaves {counted(self.assignments, 'assignment')}, "
                f"too few to fill {self.k} clusters."
            )

    def _check_constraints(self) -> None:
        given = self.constraints
        object.__setattr__(self, "constraints", tuple(given) if isinstance(given, Iterable) else (given,))
        for constraint in self.constraints:
            if isinstance(constraint, type) or not hasattr(constraint, "matrix_rows"):
                raise InputError(
                    f"{constraint!r} is no constraint on a cover; give, for example, neotag.MustLink(a, b)."
                )
            constraint.data(self)

    @classmethod
    def from_graph(
        cls,
        graph: Any,
        k: Count,
        overlap: Amount = 0.0,
        outliers: Amount = 0.0,
        *,
        weight: str | None = "weight",
        objective: Any = "ncut",
        tags: Any = None,
        constraints: Iterable[Any] = (),
    ) -> Self:
        """Cluster a NetworkX graph or an adjacency matrix.

        Parameters
        ----------
        weight : the edge attribute to use; None ignores weights.
        objective : "ncut", the papers' normalised cut; "communities", which suits large and sparse graphs
            better; or a `neotag.Objective` of your own.
        tags : the nodes' tags, in any form that `DescriptionProblem.from_tags` takes, to shape the clusters.

        Examples
        --------
        >>> import networkx as nx
        >>> ClusteringProblem.from_graph(nx.karate_club_graph(), k=2, overlap=0.1).assignments
        37
        """
        graph = as_graph(graph, weight)
        adjacency, ids, notes = graph.adjacency, graph.ids, graph.notes
        degrees = adjacency.sum(axis=1)
        connected = np.flatnonzero(degrees > 0)
        if len(connected) == 0:
            raise InputError("The graph has no edge between two different nodes.")
        _check_magnitude(adjacency.data, "edge weight")
        if len(connected) < len(ids):
            isolated = [ids[at] for at in np.flatnonzero(degrees == 0)]
            notes += (f"Set aside {counted(len(isolated), 'isolated node')}: {preview(isolated)}.",)
            adjacency, ids = adjacency[connected][:, connected], tuple(ids[at] for at in connected)
        objective = find_objective(objective)
        if tags is not None and not objective.uses_tags:
            cure = named("objective", "communities")
            raise InputError(f"The objective {objective.name} makes no use of tags; {cure} does.")
        network = Network(adjacency, None if tags is None else _tags_of(ids, tags))
        preparation = {"weighted": bool((adjacency.data != 1).any()), "objective": objective.name}
        preparation |= {} if tags is None else {"use_tags": True}
        rest = (check_count(k, len(ids)), *_amounts(overlap, outliers), notes, preparation)
        bare = cls("graph", adjacency, degrees[connected], ids, graph.ids, *rest, (), network, objective)
        return bare.with_constraints(constraints)._with_kernel()

    def _with_kernel(self) -> Self:
        """With what the objective makes of the graph. That may depend on k, and so waits for it."""
        network, objective = self.network, self.objective
        if network is None or objective is None or objective.kind == "graph" or self.k == UNCHOSEN:
            return self
        matrix = as_vectors(objective.kernel(network, self.k)).values
        if matrix.shape[0] != self.n:
            raise InputError(
                f"The objective {objective.name} gave {counted(matrix.shape[0], 'row')} for {self.n:,} nodes."
            )
        _check_magnitude(matrix.data if isinstance(matrix, sparse.csr_array) else matrix, "kernel entry")
        matrix = check_kernel(matrix) if objective.kind == "kernel" else matrix
        weights = _weights(objective.weights(network, self.k), self.ids)
        return replace(self, kind=objective.kind, data=matrix, weights=weights)

    @classmethod
    def from_vectors(
        cls,
        vectors: Any,
        k: Count,
        overlap: Amount = 0.0,
        outliers: Amount = 0.0,
        *,
        weights: Any = None,
        ids: Sequence[Label] | None = None,
        standardize: bool = False,
        kernel: Literal["linear", "rbf"] = "linear",
        gamma: float | None = None,
        constraints: Iterable[Any] = (),
    ) -> Self:
        """Minimise the squared distances to the cluster means of dense or sparse rows.

        Parameters
        ----------
        weights : a positive weight for each row, or ``{id: weight}``.
        standardize : scale each column to unit variance first.
        kernel, gamma : "rbf" clusters with ``exp(-gamma |x - y|^2)``, held as an n x n matrix.
            By default gamma is 1 over the summed variance of the columns.
        """
        vectors = as_vectors(vectors)
        names = _ids(ids, vectors.ids)
        values = standardized(vectors.values) if standardize else vectors.values
        _check_magnitude(values.data if isinstance(values, sparse.csr_array) else values, "value")
        if kernel not in ("linear", "rbf"):
            raise InputError(f"kernel must be 'linear' or 'rbf', not {kernel!r}.")
        if kernel == "linear" and gamma is not None:
            raise InputError("gamma only applies to the 'rbf' kernel.")
        k = check_count(k, len(names))
        notes = vectors.notes + few_points_notes(values, k)
        rest = (_weights(weights, names), names, names, k, *_amounts(overlap, outliers), notes)
        preparation = {"weighted": weights is not None, "standardize": bool(standardize), "kernel": kernel}
        if kernel == "linear":
            return cls("vectors", values, *rest, preparation).with_constraints(constraints)
        gamma = default_gamma(values) if gamma is None else gamma
        problem = cls("kernel", rbf_kernel(values, gamma), *rest, preparation | {"gamma": float(gamma)})
        return problem.with_constraints(constraints)

    @classmethod
    def from_kernel(
        cls,
        kernel: Any,
        k: Count,
        overlap: Amount = 0.0,
        outliers: Amount = 0.0,
        *,
        weights: Any = None,
        ids: Sequence[Label] | None = None,
        constraints: Iterable[Any] = (),
    ) -> Self:
        """Cluster with a precomputed symmetric n x n kernel, dense or sparse."""
        rows = as_vectors(kernel)
        names, matrix = _ids(ids, rows.ids), check_kernel(rows.values)
        _check_magnitude(matrix.data if isinstance(matrix, sparse.csr_array) else matrix, "kernel entry")
        k, amounts = check_count(k, len(names)), _amounts(overlap, outliers)
        preparation = {"weighted": weights is not None, "kernel": "precomputed"}
        return cls(
            "kernel", matrix, _weights(weights, names), names, names, k, *amounts, rows.notes, preparation
        ).with_constraints(constraints)

    def with_constraints(self, constraints: Any) -> Self:
        """The same problem under these constraints, in place of those that it has."""
        return replace(self, constraints=() if constraints is None else constraints)

    def position(self, item: Label) -> int | None:
        """Where an item is in `ids`, matched by its spelling. None for a node that is set aside."""
        if str(item) not in self._positions:
            raise InputError(
                f"The item {str(item)!r} is not in the data, whose ids are {preview(self.ids, 3)}."
            )
        return self._positions[str(item)]

    @cached_property
    def _positions(self) -> dict[str, int | None]:
        return {**dict.fromkeys(map(str, self.isolated)), **positions(self.ids, "id")}

    def with_parameters(
        self, *, k: Count | None = None, overlap: Amount | None = None, outliers: Amount | None = None
    ) -> Self:
        """The same data with another k, overlap or outliers."""
        k = self.k if k is None else check_count(k, self.n)
        changed = replace(
            self,
            k=k,
            k_evidence=self.k_evidence if k == self.k else None,
            overlap=self.overlap if overlap is None else _amount("overlap", overlap),
            outliers=self.outliers if outliers is None else _amount("outliers", outliers),
        )
        return changed if k == self.k else changed._with_kernel()

    @property
    def graph(self) -> sparse.csr_array | None:
        """The adjacency matrix among `ids`, whatever the objective. None for other data."""
        if self.network is not None:
            return self.network.adjacency
        return sparse.csr_array(self.data) if self.kind == "graph" else None

    @property
    def source(self) -> str:
        """What was given: a "graph", "vectors" or a "kernel"."""
        return self.kind if self.network is None else "graph"

    @property
    def n(self) -> int:
        return len(self.ids)

    @property
    def needs_estimate(self) -> bool:
        return self.k == UNCHOSEN or math.isnan(self.overlap) or math.isnan(self.outliers)

    @property
    def min_covered(self) -> int:
        """How many items must be in some cluster."""
        # 0.29 * 100 is 28.999... in binary, and means 29.
        return max(1, self.n - math.floor(self.outliers * self.n * (1 + 1e-12)))

    @property
    def assignments(self) -> int:
        """The exact number of (item, cluster) pairs in a cover."""
        return max(self.n + round(self.overlap * self.n), self.min_covered)

    @cached_property
    def is_clustered(self) -> np.ndarray:
        """For each of `input_ids`, whether it is among `ids`."""
        kept = set(self.ids)
        return np.array([item in kept for item in self.input_ids])

    @cached_property
    def isolated(self) -> tuple[Label, ...]:
        if self.n == len(self.input_ids):
            return ()
        return tuple(self.input_ids[at] for at in np.flatnonzero(~self.is_clustered))

    @cached_property
    def input_hash(self) -> str:
        if self.network is None or self.objective is None or self.objective.kind == "graph":
            return fingerprint([self.kind], self.ids, self.isolated, self.data, self.weights)
        # Of the input, since the last digits of what is computed from it differ between processors.
        tags = () if self.network.tags is None else self.network.tags
        return fingerprint([self.objective.name], self.ids, self.isolated, self.network.adjacency, tags)

    def __repr__(self) -> str:
        return (
            f"<ClusteringProblem: {self.source}, n={self.n}, k={self.k or 'auto'}, "
            f"overlap={self.overlap:g}, outliers={self.outliers:g}>"
        ).replace("nan", "auto")


def check_count(k: Count, items: int) -> int:
    if isinstance(k, str) and k == "auto":
        return UNCHOSEN
    if isinstance(k, bool) or not isinstance(k, numbers.Integral) or not 1 <= int(k) <= items:
        raise InputError(f"k must be a whole number from 1 to {items} (the items), or 'auto'; not {k!r}.")
    return int(k)


def _tags_of(ids: tuple[Label, ...], tags: Any) -> sparse.csr_array:
    """Nodes x tags. The tags are sorted by their spelling, so that their order in a file changes nothing."""
    table = as_tag_table(tags)
    check_shared_ids(table, ids)
    node = positions(ids, "id")
    nodes = np.array([node.get(item, -1) for item in spell(table.items)])
    rows = np.flatnonzero(nodes >= 0)
    picks = sparse.csr_array((np.ones(len(rows), bool), (nodes[rows], rows)), (len(ids), len(nodes)))
    held = sparse.csr_array((picks @ table.incidence)[:, np.argsort(spell(table.tags))], dtype=bool)
    if not held.nnz:
        raise InputError("No node with an edge has a tag.")
    held.sort_indices()
    return held


def _amount(name: str, amount: Amount) -> float:
    if isinstance(amount, str) and amount == "auto":
        return math.nan
    if isinstance(amount, bool) or not isinstance(amount, numbers.Real) or not math.isfinite(amount):
        raise InputError(f"{name} must be a finite number or 'auto', not {amount!r}.")
    return float(amount)


def _amounts(overlap: Amount, outliers: Amount) -> tuple[float, float]:
    return _amount("overlap", overlap), _amount("outliers", outliers)


def _ids(given: Sequence[Label] | None, default: tuple[Label, ...]) -> tuple[Label, ...]:
    if given is None:
        return default
    if len(given) != len(default):
        raise InputError(f"There are {counted(len(given), 'id')} for {counted(len(default), 'row')}.")
    ids = tuple(given.tolist() if hasattr(given, "tolist") else given)
    positions(ids, "id")
    return ids


def _weights(given: Any, ids: tuple[Label, ...]) -> np.ndarray:
    if given is None:
        return np.ones(len(ids))
    if isinstance(given, Mapping):
        by_spelling = {str(item): weight for item, weight in given.items()}
        if missing := [item for item in ids if str(item) not in by_spelling]:
            raise InputError(f"There is no weight for {preview(missing)}.")
        given = [by_spelling[str(item)] for item in ids]
    try:
        weights = np.array(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The item weights must be numbers: {error}.") from error
    if weights.shape != (len(ids),):
        raise InputError(f"Expected one weight for each of {len(ids):,} items, not shape {weights.shape}.")
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights > 0)))):
        raise InputError(f"Item {str(ids[bad[0]])!r} has weight {weights[bad[0]]:g}; it must be above zero.")
    _check_magnitude(weights, "item weight")
    return weights


def _check_magnitude(values: np.ndarray, what: str) -> None:
    low, high = MAGNITUDE_RANGE
    largest = max(values.max(initial=0), -values.min(initial=0))
    if largest > high or 0 < largest < low:
        raise InputError(
            f"The largest {what} is {largest:g}; rescale the data to between {low:g} and {high:g}."
        )
