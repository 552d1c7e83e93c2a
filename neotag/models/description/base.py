"""What a formulation is a list of: constraints and goals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from neotag.models.description.components import Model
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope
from neotag.problems import DescriptionProblem


class Part:
    """A constraint or a goal. The class declares inequalities; an object holds one problem's data.

    Attributes
    ----------
    keywords : the formulation's keywords that it reads, each with a function ``check(name, value)``.
    """

    keywords: ClassVar[Mapping[str, Callable[[str, Any], Any]]] = {}

    @classmethod
    def of(cls, problem: DescriptionProblem, **keywords: Any) -> Self:
        """The object for one problem, from the checked keywords."""
        return cls(**keywords)

    @classmethod
    def rows(cls, model: Model) -> None:
        """Add its components to a Pyomo AbstractModel."""

    def data(self, scope: Scope) -> dict[str, Any]:
        """The values of the sets and parameters that `rows` declares, by name."""
        return {name: vars(self)[name] for name in self.keywords if name in vars(self)}

    def size(self, scope: Scope) -> int:
        """About how many variables and inequalities it adds, if those can far outnumber the problem's."""
        return 0

    def fill(self, instance: Model) -> None:
        """Give its own variables the least values that the values of ``chosen`` allow."""


class Goal(Part):
    """A total to minimise. Its `rows` declares the expression ``total_NAME``."""

    name: ClassVar[str]

    def value(self, problem: DescriptionProblem, selection: Pairs) -> float:
        """The total, from the problem itself and not from a model."""
        raise NotImplementedError


class Clause(NamedTuple):
    """The least part of a constraint that a conflict can name, such as one Apart pair."""

    constraint: "DescriptionConstraint"
    tags: tuple[int, ...] = ()
    cluster: int | None = None
    limit: float | None = None


class DescriptionConstraint(Part):
    """A requirement on a selection: its data, its inequalities, its check and its sentence in a conflict.

    Attributes
    ----------
    sentence : a clause in words, with ``{0}`` and ``{1}`` for its tags, ``{cluster}`` and ``{limit}``.
    is_ceiling : whether a selection that breaks it still does so with more tags.
    """

    sentence: ClassVar[str] = "the constraint {name} holds"
    is_ceiling: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return next(iter(self.keywords), type(self).__name__)

    def faults(self, problem: DescriptionProblem, selection: Pairs) -> Iterator[str]:
        """A sentence for each way in which the selection breaks it, found without a model or a solver."""
        raise NotImplementedError

    def clauses(self, near: Pairs) -> Iterator[Clause]:
        """Its clauses that bear on these pairs. By default it is one clause."""
        limit = getattr(self, self.name, None)
        yield Clause(self, limit=limit if isinstance(limit, int | float) else None)

    def keeping(self, clauses: Sequence[Clause]) -> Self | None:
        """The constraint with its other clauses lifted, or None if nothing is left of it."""
        return self if clauses else None


def tag_name(problem: DescriptionProblem, tag: Any) -> str:
    return repr(str(problem.tags[tag]))


def cluster_name(problem: DescriptionProblem, cluster: Any) -> str:
    return f"cluster {str(problem.cluster_names[cluster])!r}"


def named_pairs(pairs: Pairs, clauses: Sequence[Clause]) -> Pairs:
    """The pairs that clauses of one cluster and one tag name, in the same problem as `pairs`."""
    return pairs[:0].plus([each.cluster for each in clauses], [each.tags[0] for each in clauses])
