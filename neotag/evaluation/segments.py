"""What the rules of segments match, worked out from the data alone, and whether that is their clusters."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neotag.errors import VerificationError
from neotag.evaluation import description as figures
from neotag.evaluation.prediction import matches
from neotag.labels import Label, counted, preview, spell
from neotag.models.description.forms import as_selection
from neotag.problems import DescriptionProblem, TagTable
from neotag.problems.segments import RuleSource, is_banned, tests_on
from neotag.results import Cover, Description, Explanation
from neotag.results.rules import Branch, Condition, Rule


def described(
    source: RuleSource, cover: Cover, rules: Mapping[Label, Rule], tree: Sequence[Branch]
) -> dict[str, Any]:
    """The fields of a `Description` with one rule a cluster. Raises unless each gives exactly its cluster."""
    if rules.keys() != cover.named_clusters().keys():
        raise VerificationError("The rules are not those of the clusters.")
    rules = {name: rules[name] for name in cover.named_clusters()}
    tested = [tag for rule in (*rules.values(), *(branch.test for branch in tree)) for tag in rule.tags]
    tags = tests_on(source, list(dict.fromkeys(tested)))
    membership: dict[Label, np.ndarray] = dict(
        zip(cover.named_clusters(), cover.memberships().T, strict=True)
    )
    figures.reject([*_rule_faults(tags, rules, membership), *_tree_faults(tags, tree, membership)])
    problem = DescriptionProblem.from_tags(tags, cover.named_clusters())
    selection = as_selection(problem, {name: rule.tags for name, rule in rules.items()})
    fields = figures.report(problem, selection, [[rules[name]] for name in problem.cluster_names])
    if "conditions" in fields:  # a tree also has those that its leaves' rules can do without
        fields["conditions"] = {str(tag): tag.to_dict() for tag in tested if isinstance(tag, Condition)}
    return {**fields, "tree": tuple(tree), "input_hash": problem.input_hash}


def verify_rules(source: RuleSource, found: Explanation) -> None:
    """Raise `VerificationError` unless the rules give exactly the clusters, within their limits."""
    cover = found.clustering
    description = found.description
    if not cover.clusters:
        return
    if description is None or any(len(rules) != 1 for rules in description.rules.values()):
        raise VerificationError("Each segment must have exactly one rule.")
    rules = {name: of[0] for name, of in description.rules.items()}
    expected = replace(description, **described(source, cover, rules, description.tree)).to_dict()
    saved = description.to_dict()
    faults = [f"its {name} is not what the data gives" for name in saved if saved[name] != expected[name]]
    figures.reject([*faults, *_limit_faults(cover, description), *_figure_faults(cover, description)])


def _matched(tags: TagTable, rules: Sequence[Rule]) -> Iterator[np.ndarray]:
    return matches([[rule] for rule in rules], tags.tags, tags.incidence)


def _rule_faults(
    tags: TagTable, rules: Mapping[Label, Rule], membership: Mapping[Label, np.ndarray]
) -> Iterator[str]:
    for name, matched in zip(rules, _matched(tags, list(rules.values())), strict=True):
        if wrong := [tags.items[at] for at in np.flatnonzero(matched != membership[name])]:
            items = f"{counted(len(wrong), 'item')}: {preview(wrong)}"
            yield f"cluster {str(name)!r} and its rule differ on {items}"


def _tree_faults(
    tags: TagTable, tree: Sequence[Branch], membership: Mapping[Label, np.ndarray]
) -> Iterator[str]:
    reaching = [np.ones(len(tags.items), dtype=bool)]  # for each depth, the items that come down to it
    for branch, matched in zip(tree, _matched(tags, [branch.test for branch in tree]), strict=True):
        if not 0 <= branch.depth < len(reaching):
            yield f"the branch {branch.test} hangs from nothing"
            return
        members = reaching[branch.depth] & matched
        reaching[branch.depth + 1 :] = [members]
        is_its_cluster = branch.cluster is None or np.array_equal(members, membership[branch.cluster])
        if members.sum() != branch.size or not is_its_cluster:
            yield f"other items reach the branch {branch.test} than the tree says"


def _limit_faults(cover: Cover, description: Description) -> Iterator[str]:
    limits = cover.parameters["segments"]
    if (limits["model"] == "tree") != bool(description.tree):
        yield f"its rules are not those of the model {limits['model']}"
    for name, (rule,) in description.rules.items():
        if len(rule.tags) > (limits["max_conditions"] or math.inf):
            yield f"the rule of cluster {str(name)!r} has more than {limits['max_conditions']} conditions"
        if banned := [tag for tag in rule.tags if is_banned(tag, limits["ban"])]:
            yield f"the rule of cluster {str(name)!r} has {preview(spell(banned))}, which is banned"


def _figure_faults(cover: Cover, description: Description) -> Iterator[str]:
    if (description.objective, description.bound) != (cover.objective, cover.bound):
        yield "its objective or bound is not that of the clusters"
    assert cover.objective is not None
    free = cover.metrics.get("objective_without_rules", math.inf)
    if free > cover.objective or not math.isclose(
        cover.metrics.get("price", 0), price(cover.objective, free) or 0
    ):
        yield "its price is not its objective over the one without rules"


def price(objective: float, without_rules: float) -> float | None:
    """None where only the cover without rules costs nothing, so that there is no ratio."""
    if without_rules > 0:
        return objective / without_rules
    return 1.0 if objective == 0 else None
