"""What a descriptor is made of, and so how an answer goes into a model's variables and comes out of them."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from neotag.errors import InputError
from neotag.labels import Label, spell
from neotag.models.description.candidates import Candidates, RuleSelection, as_rule, rules_of
from neotag.models.description.components import Model, chosen_pairs
from neotag.models.description.constraints import Required
from neotag.models.description.constraints.rule_limit import RuleLimit
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope
from neotag.models.description.specification import Specification
from neotag.models.description.values import Names
from neotag.problems import DescriptionProblem
from neotag.results import Description
from neotag.results.rules import Rule


class Form:
    """The usual form: a descriptor is a list of tags.

    Attributes
    ----------
    weighs_ties : whether the first goal has a least unit, under which a weighted second goal can stay.
    """

    weighs_ties: ClassVar[bool] = True

    def scope(self, spec: Specification) -> Scope:
        """The variables and demands of the whole model."""
        return Scope.full(spec.problem)

    def read(self, spec: Specification, instance: Model) -> Pairs:
        """The selection in a solved instance."""
        clusters = range(len(spec.problem.cluster_names))
        tags = range(len(spec.problem.tags))
        try:
            decoded = spec.own_model.decode(instance) if spec.own_model else chosen_pairs(instance)
            chosen = [(clusters[c], tags[j]) for c, j in decoded]
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"{spec.own_model.reference} needs a variable chosen[cluster, tag], or a decode() that gives "
                f"the positions of (cluster, tag) pairs: {error}."
            ) from error
        return Pairs.of(spec.problem, *zip(*chosen, strict=True))

    def write(self, spec: Specification, instance: Model, selection: Pairs) -> None:
        """Put a selection in the variables."""
        chosen = set(selection)
        for pair, variable in instance.chosen.items():
            variable.set_value(int(pair in chosen), skip_validation=True)

    def restored(self, problem: DescriptionProblem, saved: Description) -> Pairs:
        """The selection of a saved result."""
        return as_selection(problem, saved.descriptors)

    def rules(self, problem: DescriptionProblem, selection: Pairs) -> Sequence[Sequence[Rule]] | None:
        """Each cluster's rules, or None where each tag is a rule by itself."""
        return None

    def holding(self, spec: Specification, selection: Pairs) -> Specification:
        """The specification, with whatever its model needs to have variables for this selection."""
        return spec


class RuleForm(Form):
    """A descriptor is a list of rules. The model has a variable for each of its `Candidates`."""

    weighs_ties = False  # errors have no least unit

    def scope(self, spec: Specification) -> Scope:
        return spec[Candidates].scope(spec[Required].pairs)

    def read(self, spec: Specification, instance: Model) -> Pairs:
        return spec[Candidates].read(instance)

    def write(self, spec: Specification, instance: Model, selection: Pairs) -> None:
        super().write(spec, instance, selection)
        spec[Candidates].write(instance, selection)

    def restored(self, problem: DescriptionProblem, saved: Description) -> Pairs:
        by_name = {str(name): rules for name, rules in saved.rules.items()}
        in_order = (by_name.get(name, ()) for name in spell(problem.cluster_names))
        return RuleSelection.of_named(problem, in_order)

    def rules(self, problem: DescriptionProblem, selection: Pairs) -> list[list[Rule]]:
        return [[as_rule(problem, rule) for rule in rules] for rules in rules_of(selection)]

    def holding(self, spec: Specification, selection: Pairs) -> Specification:
        rules = rules_of(selection)
        most = (spec[RuleLimit].max_rules,) * len(rules)
        return spec.having(Candidates(spec.problem, rules, most, start=rules, entries=0, complete=False))


def form_of(spec: Specification) -> Form:
    return RuleForm() if spec.get(RuleLimit) else Form()


def as_selection(problem: DescriptionProblem, descriptors: Mapping[Label, Sequence[Label]]) -> Pairs:
    clusters = Names(problem.cluster_names, "cluster").find("the description", descriptors)
    tags = Names(problem.tags, "tag").find("the description", (t for of in descriptors.values() for t in of))
    return Pairs.of(problem, np.repeat(clusters, list(map(len, descriptors.values()))), tags)
