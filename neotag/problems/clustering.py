"""Data to be clustered: a problem, in which nothing is open, and a request, in which something is."""

import math
from abc import ABCMeta
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, cast

import numpy as np
from scipy import sparse

from neotag.context import Context
from neotag.errors import InputError, named
from neotag.labels import Label, counted, positions, preview
from neotag.options import Amount, Count
from neotag.problems import clustering_inputs as inputs
from neotag.problems.clustering_data import prepared_graph, prepared_kernel, prepared_vectors, with_rbf_kernel
from neotag.problems.clustering_inputs import MAX_ASSIGNMENT_CELLS as MAX_ASSIGNMENT_CELLS
from neotag.problems.clustering_inputs import Asked
from neotag.problems.encoding import Scaling, rescaled
from neotag.problems.fingerprint import fingerprint
from neotag.problems.graph import as_graph
from neotag.problems.objectives import (
    Kind,
    Network,
    Objective,
    Points,
    find_objective,
    objective_record,
    waits_for_call,
)
from neotag.problems.vectors import as_vectors, few_points_notes
from neotag.results.choices import KEvidence
from neotag.results.placement import Space

_IN_WORDS = {"graph": "a graph", "vectors": "vectors", "kernel": "a kernel"}


@dataclass(frozen=True, eq=False, repr=False)
class ClusteringProblem(metaclass=ABCMeta):
    """Data, an objective, k and the amounts. Build one with `from_graph`, `from_vectors` or `from_kernel`.

    A cover has exactly ``n + round(overlap * n)`` assignments, leaves at most ``floor(outliers * n)``
    items out, and has no empty cluster. With an "auto" among their arguments, those three give a *request*.
    Every function takes it in place of a problem, and chooses what is open when it is solved.

    Attributes
    ----------
    data : the adjacency matrix, the vectors or the kernel matrix, according to `kind`. It is what the
        `objective` made of the data that was `given`, so the kind of ``communities`` is "vectors".
    ids : the n items. `input_ids` also has the isolated nodes, which are set aside.
    weights : each item's weight; in the normalised cut, its degree.
    preparation : how `data` was made from the input; results record it among their parameters.
    constraints : what a cover must also meet, such as `neotag.MustLink` and `neotag.Size`.
    k_evidence : why k was chosen, if it was.
    free_k : whether the objective decides the number of clusters. Then `k` is the most there can be, n.
    start : each item's likely cluster, if the objective knows it.
    space : for vectors, how the rows that were given became `data`.
    """

    kind: Kind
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
    free_k: bool = False
    start: np.ndarray | None = None
    made_from: "ClusteringProblem | None" = None
    space: Space | None = None

    def __post_init__(self) -> None:
        if not self.free_k:
            object.__setattr__(self, "k", inputs.checked_count(self.k, self.n))
        self.asked.check(self.n, self.objective)
        if self.assignments < self.k and not self.free_k:
            raise InputError(
                f"overlap {self.overlap:g} leaves {counted(self.assignments, 'assignment')}, "
                f"too few to fill {self.k} clusters."
            )
        object.__setattr__(self, "constraints", _checked_constraints(self.constraints, self))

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
    ) -> "ClusteringProblem":
        """Cluster a NetworkX graph or an adjacency matrix.

        Parameters
        ----------
        weight : the edge attribute to use; None ignores weights.
        objective : "ncut", the papers' normalised cut; "communities", which suits large and sparse graphs
            better; "smoothed", the tags averaged along the edges; "modularity"; "correlation", for negative
            weights too; or a `neotag.Objective` or `neotag.ClusteringFormulation` of your own.
        tags : the nodes' tags, in any form that `DescriptionProblem.from_tags` takes, to shape the clusters.

        Examples
        --------
        >>> import networkx as nx
        >>> ClusteringProblem.from_graph(nx.karate_club_graph(), k=2, overlap=0.1).assignments
        37
        """
        objective = find_objective(objective)
        if tags is not None and not objective.uses_tags:
            cure = named("objective", "communities")
            raise InputError(f"The objective {objective.name} makes no use of tags; {cure} does.")
        graph = as_graph(graph, weight, signed=objective.signed)
        given = cls(**prepared_graph(graph, tags, objective.signed)._asdict(), k=1)
        return _posed(given, Asked.of(k, overlap, outliers, given.n), objective, constraints)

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
        scaling: Scaling | None = None,
        kernel: Literal["linear", "rbf"] = "linear",
        gamma: float | None = None,
        objective: Any = None,
        constraints: Iterable[Any] = (),
    ) -> "ClusteringProblem":
        """Cluster dense or sparse rows; by default, minimise their squared distances to the cluster means.

        Parameters
        ----------
        weights : a positive weight for each row, or ``{id: weight}``.
        standardize : scale each column to unit variance first.
        scaling : take the rows as a table, which may have categories and gaps. Its numbers get unit variance
            ("standard"), that after logarithms and limits where needed ("robust"), or stay ("none").
        kernel, gamma : "rbf" clusters with ``exp(-gamma |x - y|^2)``, held as an n x n matrix.
            By default gamma is 1 over the summed variance of the columns.
        objective : "neighbours", for curved groups and embeddings; or one of your own.
        """
        if kernel not in ("linear", "rbf"):
            raise InputError(f"kernel must be 'linear' or 'rbf', not {kernel!r}.")
        if kernel == "linear" and gamma is not None:
            raise InputError("gamma only applies to the 'rbf' kernel.")
        vectors = as_vectors(vectors) if scaling is None else rescaled(vectors, scaling)
        prepared = prepared_vectors(vectors, weights, ids, standardize, scaling)
        asked = Asked.of(k, overlap, outliers, len(prepared.ids))
        prepared = prepared._replace(notes=prepared.notes + few_points_notes(prepared.data, asked.k or 1))
        if kernel == "rbf":
            prepared = with_rbf_kernel(prepared, gamma)
        given = cls(**prepared._asdict(), k=1)
        return _posed(given, asked, objective, constraints)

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
        objective: Any = None,
        constraints: Iterable[Any] = (),
    ) -> "ClusteringProblem":
        """Cluster with a precomputed symmetric n x n kernel, dense or sparse."""
        given = cls(**prepared_kernel(kernel, weights, ids)._asdict(), k=1)
        return _posed(given, Asked.of(k, overlap, outliers, given.n), objective, constraints)

    def with_constraints(self, constraints: Any) -> Self:
        """The same problem under these constraints, in place of those that it has."""
        return replace(self, constraints=constraints)

    def with_parameters(
        self, *, k: Count | None = None, overlap: Amount | None = None, outliers: Amount | None = None
    ) -> "ClusteringProblem":
        """The same data with another k, overlap or outliers."""
        asked = self.asked.but(k, overlap, outliers, self.n)
        if asked.k == self.asked.k and asked.overlap is not None and asked.outliers is not None:
            return replace(self, overlap=asked.overlap, outliers=asked.outliers)
        return ClusteringRequest.of(self).with_parameters(k=k, overlap=overlap, outliers=outliers)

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

    @property
    def asked(self) -> Asked:
        return Asked(None if self.free_k else self.k, self.overlap, self.outliers)

    @property
    def given(self) -> "ClusteringProblem":
        """A problem whose `data` is as it was given, and not what an objective made of that."""
        return self.made_from or self

    @property
    def graph(self) -> sparse.csr_array | None:
        """The adjacency matrix among `ids`, whatever the objective. None if no graph was given."""
        return sparse.csr_array(self.given.data) if self.source == "graph" else None

    @property
    def source(self) -> str:
        """What was given: a "graph", "vectors" or a "kernel"."""
        return self.given.kind

    @property
    def n(self) -> int:
        return len(self.ids)

    @property
    def needs_estimate(self) -> bool:
        """Whether k or an amount is open, as it can be only in a request."""
        return False

    @property
    def min_covered(self) -> int:
        """How many items must be in some cluster."""
        return _min_covered(self.n, self.outliers)

    @property
    def assignments(self) -> int:
        """The exact number of (item, cluster) pairs in a cover."""
        return _assignments(self.n, self.overlap, self.outliers)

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
        return _input_hash(self.given, self.objective)

    def __repr__(self) -> str:
        return _in_brief(self.given, self.asked)


@dataclass(frozen=True, eq=False, repr=False)
class ClusteringRequest:
    """Data to cluster, with k or an amount open, or with an objective that is still to be built.

    No solver sees one: `neotag.discovery` turns it into a problem first.

    Attributes
    ----------
    given : the data as it came, with its ids and notes. Its own k and amounts mean nothing.
    objective : None for plain NEO-K-Means on the vectors or the kernel.
    """

    given: ClusteringProblem
    asked: Asked
    objective: Objective | None = None
    constraints: tuple[Any, ...] = ()
    k_evidence: KEvidence | None = None

    def __post_init__(self) -> None:
        self.asked.check(self.given.n, self.objective)
        if self.objective is not None and self.given.kind not in self.objective.takes:
            suited = " or ".join(_IN_WORDS[kind] for kind in self.objective.takes)
            raise InputError(
                f"The objective {self.objective.name} is for {suited}, not {_IN_WORDS[self.given.kind]}."
            )
        object.__setattr__(self, "constraints", _checked_constraints(self.constraints, self.given))

    @classmethod
    def of(cls, problem: "ClusteringProblem | ClusteringRequest") -> "ClusteringRequest":
        """The request that asks for this very problem."""
        if isinstance(problem, ClusteringRequest):
            return problem
        of_data = {
            name: each for name, each in problem.preparation.items() if not name.startswith("objective")
        }
        given = replace(
            problem.given, notes=problem.notes, preparation=of_data, constraints=(), objective=None
        )
        return cls(given, problem.asked, problem.objective, problem.constraints, problem.k_evidence)

    @property
    def is_k_open(self) -> bool:
        """Whether k must be chosen from the data, since neither the user nor the objective decides it."""
        return self.asked.k is None and not (self.objective is not None and self.objective.decides_k)

    @property
    def needs_estimate(self) -> bool:
        return self.is_k_open or self.asked.overlap is None or self.asked.outliers is None

    def problem(self, context: Context) -> ClusteringProblem:
        """Build the objective. Nothing may be open any more."""
        given, objective = self.given, self.objective
        k, overlap, outliers = self.asked
        if self.is_k_open or overlap is None or outliers is None:
            raise InputError(
                "This needs numbers for k, overlap and outliers; see neotag.estimate_parameters."
            )
        problem = replace(
            given,
            k=k or given.n,
            free_k=k is None,
            overlap=overlap,
            outliers=outliers,
            objective=objective,
            constraints=self.constraints,
            k_evidence=self.k_evidence,
            preparation={**given.preparation, **objective_record(objective)},
        )
        if objective is None or objective.keeps_data:
            return problem
        data = given.network or Points(given.data, given.weights)
        built = inputs.checked_build(objective, objective.build(data, problem.k, context), given.ids)
        preparation = dict(problem.preparation)
        if objective.seeded:
            preparation["objective_seed"] = context.seed
        if context.run.was_stopped:
            preparation["objective_unfinished"] = True
        return replace(
            problem,
            kind=objective.kind,
            data=built.matrix,
            weights=built.weights,
            start=built.start,
            made_from=given,
            preparation=preparation,
        )

    def with_parameters(
        self, *, k: Count | None = None, overlap: Amount | None = None, outliers: Amount | None = None
    ) -> ClusteringProblem:
        asked = self.asked.but(k, overlap, outliers, self.given.n)
        evidence = self.k_evidence if asked.k == self.asked.k else None
        return _handed_out(replace(self, asked=asked, k_evidence=evidence))

    def with_constraints(self, constraints: Any) -> Self:
        return replace(self, constraints=constraints)

    def __getattr__(self, name: str) -> Any:
        """A problem's attributes, for users' programs. An open k shows as 0, an open amount as NaN."""
        if name == "k":
            return self.asked.k or 0
        if name in ("overlap", "outliers"):
            amount = self.asked._asdict()[name]
            return math.nan if amount is None else amount
        if name == "free_k":
            return self.asked.k is None and not self.is_k_open
        if name == "preparation":
            return {**self.given.preparation, **objective_record(self.objective)}
        if name == "input_hash":
            return _input_hash(self.given, self.objective)
        if name == "min_covered":
            return _min_covered(self.given.n, self.outliers)
        if name == "assignments":
            return _assignments(self.given.n, self.overlap, self.outliers)
        if name in ("kind", "data", "weights", "start"):
            return getattr(self._built, name)
        if name.startswith("_") or name == "given":  # pickle and copy ask before there are any fields
            raise AttributeError(name)
        return getattr(self.given, name)

    @cached_property
    def _built(self) -> ClusteringProblem:
        if self.asked.k is None:
            return self.given
        return replace(self, asked=Asked(self.asked.k, 0.0, 0.0)).problem(Context())

    def __repr__(self) -> str:
        return _in_brief(self.given, self.asked)


ClusteringProblem.register(ClusteringRequest)


def _posed(given: ClusteringProblem, asked: Asked, objective: Any, constraints: Any) -> ClusteringProblem:
    found = None if objective is None else find_objective(objective)
    return _handed_out(ClusteringRequest(given, asked, found, constraints))


def _handed_out(request: ClusteringRequest) -> ClusteringProblem:
    """The problem, if making it takes no guess and no search. Else the request, which passes for one."""
    if request.needs_estimate or waits_for_call(request.objective):
        return cast(ClusteringProblem, request)
    return request.problem(Context())


def _min_covered(items: int, outliers: float) -> int:
    # 0.29 * 100 is 28.999... in binary, and means 29.
    return max(1, items - math.floor(outliers * items * (1 + 1e-12)))


def _assignments(items: int, overlap: float, outliers: float) -> int:
    return max(items + round(overlap * items), _min_covered(items, outliers))


def _checked_constraints(given: Any, problem: ClusteringProblem) -> tuple[Any, ...]:
    if given is None:
        return ()
    constraints = tuple(given) if isinstance(given, Iterable) else (given,)
    for constraint in constraints:
        if isinstance(constraint, type) or not hasattr(constraint, "matrix_rows"):
            raise InputError(
                f"{constraint!r} is no constraint on a cover; give, for example, neotag.MustLink(a, b)."
            )
        constraint.data(problem)
    return constraints


def _input_hash(given: ClusteringProblem, objective: Objective | None) -> str:
    """Of the input, since the last digits of what is computed from it differ between processors."""
    if objective is None or objective.keeps_data:
        return fingerprint([given.kind], given.ids, given.isolated, given.data, given.weights)
    if given.network is None:
        return fingerprint([objective.name], given.ids, given.data, given.weights)
    tags = () if given.network.tags is None else given.network.tags
    return fingerprint([objective.name], given.ids, given.isolated, given.network.adjacency, tags)


def _in_brief(given: ClusteringProblem, asked: Asked) -> str:
    values = {name: "auto" if value is None else f"{value:g}" for name, value in asked._asdict().items()}
    settings = ", ".join(f"{name}={value}" for name, value in values.items())
    return f"<ClusteringProblem: {given.kind}, n={given.n}, {settings}>"
