"""The base class of every description formulation, built in or not."""

import dataclasses
import inspect
from abc import ABCMeta
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from neotag.errors import InputError
from neotag.labels import Label, spell
from neotag.models.description import blocks as library
from neotag.models.description import ties, values
from neotag.models.description.base import DescriptionConstraint, Part
from neotag.models.description.blocks import Block
from neotag.models.description.components import Model, chosen_pairs
from neotag.models.description.constraints import ALWAYS, ON_REQUEST, FullCover, SharedLimit, UseLimit
from neotag.models.description.goals import Forgotten, Tags
from neotag.models.description.specification import Specification
from neotag.problems import DescriptionProblem


class _TakesLimits(ABCMeta):
    """Lets every formulation take the keywords of `ON_REQUEST`, unless it declares them itself.

    They cannot be fields of the base class: a dataclass puts inherited names first, which would reorder
    the positional arguments of any subclass that has a field such as `max_tags`.
    """

    def declared(cls) -> dict[str, inspect.Parameter]:
        """The parameters of the class's own constructor."""
        _, *parameters = inspect.signature(cls.__init__).parameters.values()  # type: ignore[misc]
        return {each.name: each for each in parameters if each.name != "_limits"}

    @property
    def __signature__(cls) -> inspect.Signature:
        added = {
            name: inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in ON_REQUEST
        }
        own = cls.declared()
        return inspect.Signature(sorted((own | added | own).values(), key=lambda each: each.kind))

    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        limits = dict(keywords.pop("_limits", ()))  # what `dataclasses.replace` carries over
        limits |= {
            name: keywords.pop(name) for name in keywords.keys() & ON_REQUEST if name not in cls.declared()
        }
        made = super().__call__(*arguments, **keywords)
        given = [
            (name, kind.keywords[name]) for name, kind in ON_REQUEST.items() if limits.get(name) is not None
        ]
        checked = {name: check(name, limits[name]) for name, check in given}
        vars(made).update(checked, _limits=tuple(checked.items()))
        return made


@dataclass(frozen=True, kw_only=True, repr=False)
class Formulation(metaclass=_TakesLimits):
    """What makes a description valid, and which is best. Every formulation takes these keywords.

    To write one, subclass it and set `blocks` and `goals`, or override `model`, `data` and `decode`.

    Parameters
    ----------
    max_tags : the most tags in one descriptor.
    max_shared : the most tags that any two descriptors have in common.
    budget : the most tags in all descriptors together, or the most that they may cost.
    max_uses : how many clusters may use a tag: a number, or ``{tag: number}``. By default 1, or no
        limit in `MinOverlap` and `Bounded`. In any mapping here, the key ``"*"`` means every other name.
    together : pairs of tags; a descriptor has both or neither.
    apart : pairs of tags; no descriptor has both.
    implies : pairs (a, b); a descriptor with a also has b.
    costs : ``{tag: cost}``, counted in place of 1 wherever tags are summed.
    required : ``{cluster: tags}`` that its descriptor must have.
    banned : tags that no descriptor may have, or ``{cluster: tags}``.
    min_lift : a cluster may only use tags that are at least this many times as common in it as overall.
    cooccurrence : make the most frequent pairs of tags Together and the rarest Apart. True takes 2% of
        the pairs for each; or give a percentage such as ``"1%"``, or one for each as ``("1%", "5%")``.
    """

    name: ClassVar[str] = ""
    blocks: ClassVar[tuple[Block | type[Part], ...]] = (library.cover, library.use_limit)
    goals: ClassVar[tuple[str, ...]] = ("tags",)

    max_uses: int | Mapping[Label, int] | None = None
    together: Iterable[Sequence[Label]] = ()
    apart: Iterable[Sequence[Label]] = ()
    implies: Iterable[Sequence[Label]] = ()
    costs: Mapping[Label, float] = field(default_factory=dict)
    required: Mapping[Label, Iterable[Label]] = field(default_factory=dict)
    banned: Iterable[Label] | Mapping[Label, Iterable[Label]] = ()
    min_lift: float | None = None
    cooccurrence: bool | str | Sequence[str] = False
    _limits: tuple[tuple[str, Any], ...] = field(default=(), repr=False)
    if TYPE_CHECKING:  # `_TakesLimits` accepts these
        max_tags: int | None = None
        max_shared: int | None = None
        budget: float | None = None

    def model(self) -> Model:
        """The Pyomo AbstractModel."""
        blocks = [each.rows if isinstance(each, type) else each for each in self._listed()]  # type: ignore[attr-defined]
        return library.compose(*blocks, goals=self._goals())

    def data(self, problem: DescriptionProblem) -> dict[str, Any]:
        """Values for the sets and parameters that the library's blocks do not declare, by name."""
        return {}

    def decode(self, instance: Model) -> Iterable[tuple[int, int]]:
        """The chosen (cluster, tag) pairs of a solved instance, as positions in the problem."""
        return chosen_pairs(instance)

    def check(
        self, problem: DescriptionProblem, descriptors: Mapping[Label, Sequence[Label]]
    ) -> Iterable[str]:
        """A sentence for each fault in an answer: a second opinion, beside the check of its constraints."""
        return ()

    @property
    def built_in(self) -> bool:
        """Whether it comes with neotag. That decides how results name it, and nothing about solving."""
        return type(self).__module__.startswith("neotag.")

    @property
    def reference(self) -> str:
        """What results record: the name of a built-in formulation, or ``module:Class``."""
        return self.name if self.built_in else f"{type(self).__module__}:{type(self).__qualname__}"

    def specify(self, problem: DescriptionProblem) -> Specification:
        """The constraints and goals with their data. Unknown names and contradictions are refused."""
        listed = [each for each in self._listed() if isinstance(each, type)]
        parts = [self._part(kind, problem) for kind in dict.fromkeys((*listed, Tags, *ALWAYS))]
        spec = Specification(problem, tuple(parts), self._goals(), self if self._has_own_model() else None)
        if not self.lists(UseLimit):
            spec = spec.having(self._part(UseLimit, problem, unlimited=True))
        if spec.own_model is None and (missing := [goal for goal in spec.goals if goal not in spec.totals]):
            raise InputError(f"No block of the formulation defines its goal {missing[0]!r}.")
        if (shared := spec.get(SharedLimit)) and shared.max_shared and spec[UseLimit].max_uses.max() <= 1:
            spec = spec.having(
                notes=("max_shared changes nothing while each tag has one use; raise max_uses.",)
            )
        if self.cooccurrence:
            spec = ties.with_cooccurrence(spec, self.cooccurrence)
        ties.refuse_contradictions(spec)
        return spec

    def lists(self, kind: type[Part]) -> bool:
        """Whether a constraint or goal is among its `blocks`, or among the limits that it was given."""
        return kind in self._listed()

    def asked_for(self, spec: Specification) -> list[DescriptionConstraint]:
        """The constraints that the caller gave. They hold even if `model` switches them off."""
        kinds = [*ALWAYS, *(ON_REQUEST[name] for name, _ in self._limits)]
        given = spec.having(self._part(UseLimit, spec.problem, unlimited=True))
        return [each for each in given.constraints if type(each) in kinds]

    def parameters(self) -> dict[str, Any]:
        """The keywords that make this formulation again, as JSON. Unused constraints are left out."""
        shared = {each.name for each in dataclasses.fields(Formulation)}
        given = {each.name: getattr(self, each.name) for each in dataclasses.fields(self) if each.init}
        own = {name: value for name, value in given.items() if name not in shared and value is not None}
        own |= dict(given.pop("_limits"))
        used = {n: v for n, v in given.items() if n in shared and (v or (n == "max_uses" and v == 0))}
        for name in used.keys() & {"together", "apart", "implies"}:
            used[name] = [spell(pair) for pair in used[name]]
        for name in used.keys() & {"required", "banned"}:
            tags = used[name]
            used[name] = {c: spell(of) for c, of in tags.items()} if isinstance(tags, dict) else spell(tags)
        return values.as_json(own | used)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{n}={v!r}' for n, v in self.parameters().items())})"

    def __post_init__(self) -> None:
        """Check each field that a constraint or goal reads, and store it in its plain form."""
        for kind in (Tags, *ALWAYS, *(each for each in self._listed() if isinstance(each, type))):
            for name, check in kind.keywords.items():  # type: ignore[attr-defined]
                if name in vars(self):
                    vars(self)[name] = check(name, vars(self)[name])
        if self.cooccurrence:
            vars(self)["cooccurrence"] = ties.cooccurrence_shares(self.cooccurrence)

    def _goals(self) -> tuple[str, ...]:
        return self.goals

    def _part(self, kind: Any, problem: DescriptionProblem, **more: Any) -> Any:
        given = {name: check(name, getattr(self, name, None)) for name, check in kind.keywords.items()}
        return kind.of(problem, **given, **more)

    def _has_own_model(self) -> bool:
        """Whether it has code that can say more than its constraints and goals do."""
        overridden = (
            getattr(type(self), name) is not getattr(Formulation, name)
            for name in ("model", "data", "decode")
        )
        return any(overridden) or not all(isinstance(_kind_of(block), type) for block in self.blocks)

    def _listed(self) -> list[Any]:
        """`blocks`, with each constraint or goal as its class, and then the limits that were given."""
        listed = list(map(_kind_of, self.blocks))
        # Both declare the inequalities for the demands, and the later one counts.
        if FullCover in listed and Forgotten in listed:
            listed.remove(min(FullCover, Forgotten, key=listed.index))
        # With a model of its own, a class may mean something else by an attribute such as `budget`.
        given = (
            dict(self._limits) if self._has_own_model() else {n: getattr(self, n, None) for n in ON_REQUEST}
        )
        return [*listed, *(ON_REQUEST[name] for name, value in given.items() if value is not None)]


def _kind_of(block: Any) -> Any:
    """The constraint or goal whose `rows` a block is; any other block as it is."""
    owner = getattr(block, "__self__", None)
    return owner if isinstance(owner, type) and issubclass(owner, Part) and block == owner.rows else block
