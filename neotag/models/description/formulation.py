"""The base class of every description formulation, built in or not."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from neotag.errors import InputError
from neotag.labels import Label, spell
from neotag.models.description import blocks as library
from neotag.models.description import values
from neotag.models.description.blocks import Block, Model
from neotag.models.description.constraints import refuse_contradictions, side_rules
from neotag.models.description.rules import Goal, Rules
from neotag.problems import DescriptionProblem

DEFAULT_COOCCURRENCE = "2%"


@dataclass(frozen=True, kw_only=True, repr=False)
class Formulation:
    """What makes a description valid, and which is best. Every formulation takes these keywords.

    To write one, subclass it and set `blocks` and `goals`, or override `model`, `data` and `decode`.

    Parameters
    ----------
    max_uses : how many clusters may use a tag: a number, or ``{tag: number}``. By default 1, or no
        limit in `MinOverlap` and `Bounded`. In any mapping here, the key ``"*"`` means every other name.
    together, apart : pairs of tags; a descriptor has both or neither, or never both.
    implies : pairs (a, b); a descriptor with a also has b.
    costs : ``{tag: cost}``, counted in place of 1 wherever tags are summed.
    required : ``{cluster: tags}`` that its descriptor must have.
    banned : tags that no descriptor may have, or ``{cluster: tags}``.
    min_lift : a cluster may only use tags that are at least this many times as common in it as overall.
    cooccurrence : make the most frequent pairs of tags Together and the rarest Apart. True takes 2% of
        the pairs for each; or give a percentage such as ``"1%"``, or one for each as ``("1%", "5%")``.
    """

    name: ClassVar[str] = ""
    blocks: ClassVar[tuple[Block, ...]] = (library.cover, library.use_limit)
    goals: ClassVar[tuple[Goal, ...]] = ("tags",)

    max_uses: int | Mapping[Label, int] | None = None
    together: Iterable[Sequence[Label]] = ()
    apart: Iterable[Sequence[Label]] = ()
    implies: Iterable[Sequence[Label]] = ()
    costs: Mapping[Label, float] = field(default_factory=dict)
    required: Mapping[Label, Iterable[Label]] = field(default_factory=dict)
    banned: Iterable[Label] | Mapping[Label, Iterable[Label]] = ()
    min_lift: float | None = None
    cooccurrence: bool | str | Sequence[str] = False

    def model(self) -> Model:
        """The Pyomo AbstractModel."""
        return library.compose(*self.blocks, goals=self._goals())

    def data(self, problem: DescriptionProblem) -> dict[str, Any]:
        """Values for the sets and parameters that the library's blocks do not declare, by name."""
        return {}

    def decode(self, instance: Model) -> Iterable[tuple[int, int]]:
        """The chosen (cluster, tag) pairs of a solved instance, as positions in the problem."""
        return [pair for pair, variable in instance.chosen.items() if (variable.value or 0) > 0.5]

    def check(
        self, problem: DescriptionProblem, descriptors: Mapping[Label, Sequence[Label]]
    ) -> Iterable[str]:
        """A sentence for each fault in an answer: a second opinion, beside the check of the model's rows."""
        return ()

    @property
    def built_in(self) -> bool:
        """Whether `rules` says all there is, so that neotag's own algorithms and presolve apply."""
        return type(self).__module__ == f"{__package__}.built_in"

    @property
    def reference(self) -> str:
        """The name of a built-in formulation, or ``module:Class``."""
        return self.name if self.built_in else f"{type(self).__module__}:{type(self).__qualname__}"

    def rules(self, problem: DescriptionProblem) -> Rules:
        """The formulation over one problem, as arrays. Unknown names and contradictions are refused."""
        rules = side_rules(self, problem, 1 if library.use_limit in self.blocks else None)
        rules = replace(rules, goals=self._goals(), max_forgotten=self._max_forgotten(problem, rules))
        if library.overlap in self.blocks:
            rules = replace(rules, size_weight=values.real("size_weight", getattr(self, "size_weight", 0)))
        if library.tag_limit in self.blocks:
            rules = replace(rules, max_tags=values.whole("max_tags", getattr(self, "max_tags", None)))
        if library.shared_limit in self.blocks:
            rules = replace(rules, max_shared=values.whole("max_shared", getattr(self, "max_shared", None)))
            if rules.max_shared == 0:
                rules = replace(rules, max_uses=np.minimum(rules.max_uses, 1))
        if library.budget_limit in self.blocks:
            rules = replace(rules, budget=values.real("budget", getattr(self, "budget", None)))
        refuse_contradictions(problem, rules)
        return rules

    def parameters(self) -> dict[str, Any]:
        """The keywords that make this formulation again, as JSON. Unused constraints are left out."""
        shared = {each.name for each in dataclasses.fields(Formulation)}
        given = {each.name: getattr(self, each.name) for each in dataclasses.fields(self) if each.init}
        own = {name: value for name, value in given.items() if name not in shared and value is not None}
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
        if self.max_uses is not None:
            self._set("max_uses", values.one_or_each("max_uses", self.max_uses, values.whole))
        for name in ("together", "apart", "implies"):
            given = getattr(self, name)
            self._set(name, values.tag_pairs(name, () if given is None else given))
        for name, shape in (("costs", "{tag: cost}"), ("required", "{cluster: tags}")):
            if getattr(self, name) is None:
                self._set(name, {})
            if not values.is_mapping(getattr(self, name)):
                raise InputError(
                    f"{name} must be a mapping, {shape}, not a {type(getattr(self, name)).__name__}."
                )
        self._set(
            "costs", values.one_or_each("The cost", self.costs, lambda w, v: values.real(w, v, positive=True))
        )
        for name in ("required", "banned"):
            given = getattr(self, name)
            self._set(
                name, values.one_or_each(name, () if given is None else given, lambda _, v: values.labels(v))
            )
        if self.min_lift is not None:
            self._set("min_lift", values.real("min_lift", self.min_lift))
        if self.cooccurrence:
            self._set("cooccurrence", _cooccurrence_shares(self.cooccurrence))

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    def _goals(self) -> tuple[Goal, ...]:
        return self.goals

    def _max_forgotten(self, problem: DescriptionProblem, rules: Rules) -> np.ndarray:
        sizes = rules.max_forgotten
        if library.cover in self.blocks:
            return np.zeros_like(sizes)
        if library.forget_limit not in self.blocks:
            return sizes
        clusters, limits = values.Names(problem.cluster_names, "cluster"), sizes
        if (forget := getattr(self, "forget", None)) is not None:
            given = clusters.spread("forget", values.amounts("forget", forget))
            limits = np.minimum(limits, values.member_counts(given, sizes, math.floor))
        if (coverage := getattr(self, "min_coverage", None)) is not None:
            given = clusters.spread("min_coverage", values.amounts("min_coverage", coverage), 0)
            least = values.member_counts(given, sizes, math.ceil)
            for c in np.flatnonzero(least > sizes):
                name = str(problem.cluster_names[c])
                raise InputError(
                    f"min_coverage asks for {least[c]} members of cluster {name!r}, which has {sizes[c]}."
                )
            limits = np.minimum(limits, sizes - least)
        return limits


def _cooccurrence_shares(given: Any) -> tuple[Any, ...]:
    shares = values.labels(DEFAULT_COOCCURRENCE if given is True else given)
    shares = shares * 2 if len(shares) == 1 else shares
    if len(shares) != 2 or sum(values.percentage("cooccurrence", share) for share in shares) > 1:
        raise InputError(
            f"cooccurrence takes a top and a bottom share that sum to at most 100%, not {given!r}."
        )
    return shares
