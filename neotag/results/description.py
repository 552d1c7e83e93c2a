"""The result of `neotag.describe`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import TYPE_CHECKING, Any, ClassVar

from neotag import plugins
from neotag.labels import Label
from neotag.results.base import Result
from neotag.results.columns import SavedColumn
from neotag.results.conflict import Conflict
from neotag.results.rules import Branch, Condition, Rule
from neotag.results.saved import ClusterName, Item, Tag
from neotag.results.scores import (
    CrossValidation,
    DescriptorScore,
    ShuffleTest,
    TagScore,
    mean_f1,
    score_frame,
)

if TYPE_CHECKING:
    import pandas as pd

# Reading new items is the work of a higher layer, so it is loaded by name, as the solvers are.
_PREDICTION = "neotag.evaluation.prediction"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Description(Result):
    """A few tags or rules for each cluster. Without an answer, `descriptors` and `forgotten` are empty.

    Attributes
    ----------
    descriptors : the chosen tags of each cluster; a rule that is more than one tag is given as text.
    rules : the same as `Rule` objects. A descriptor matches the items that meet any of its rules.
    conditions : if made from a table, the ``column``, ``operator`` and ``value`` of each tag of the rules.
    columns : if made from a table, the role of each of its columns, by which `predict` reads new rows.
    tree : if `segment` found the rules as a tree, its branches from top to bottom.
    members : the clusters that were described, so that the result can be drawn on its data.
    forgotten : the members of each cluster that its descriptor does not match.
    descriptor_scores : precision, recall and F1 of each whole descriptor, beside matching every item.
    unclustered : how many items in no cluster the scores count as outsiders. The model never sees them.
    cross_validation, shuffle_test : if `describe` was given `folds`, or `shuffles`.
    objectives : the value of each of the formulation's objectives by name, `objective` first.
    sizes : the number of members of each cluster.
    scores : coverage, precision and lift of each chosen tag.
    tag_coverage : for each chosen tag, its coverage in every cluster, in the order of `sizes`.
    conflict : when infeasible, a few members and constraints that cannot hold together.
    forget_budgets : when infeasible, how many members each cluster would have to be let forget for a
        description to exist; None if no such budgets were found.
    """

    kind: ClassVar[str] = "description"

    descriptors: Mapping[ClusterName, tuple[Tag, ...]] = field(default_factory=dict)
    forgotten: Mapping[ClusterName, tuple[Item, ...]] = field(default_factory=dict)
    objectives: Mapping[str, float] = field(default_factory=dict)
    sizes: Mapping[ClusterName, int] = field(default_factory=dict)
    scores: tuple[TagScore, ...] = ()
    tag_coverage: Mapping[Tag, tuple[float, ...]] = field(default_factory=dict)
    conflict: Conflict | None = None
    forget_budgets: Mapping[ClusterName, int] | None = None
    rules: Mapping[ClusterName, tuple[Rule, ...]] = field(default_factory=dict)
    members: Mapping[ClusterName, tuple[Item, ...]] = field(default_factory=dict)
    conditions: Mapping[str, Mapping[str, Any]] | None = None
    columns: Mapping[str, SavedColumn] | None = None
    descriptor_scores: Mapping[ClusterName, DescriptorScore] = field(default_factory=dict)
    cross_validation: CrossValidation | None = None
    shuffle_test: ShuffleTest | None = None
    unclustered: int = 0
    tree: tuple[Branch, ...] = ()

    def __post_init__(self) -> None:
        if not self.rules:  # the first saved results have only tags, and each tag is a rule
            rules = {name: tuple(Rule((tag,)) for tag in tags) for name, tags in self.descriptors.items()}
            object.__setattr__(self, "rules", rules)
        if self.conditions:  # a saved rule has only the text of each condition
            rules = {name: tuple(map(self._with_conditions, of)) for name, of in self.rules.items()}
            object.__setattr__(self, "rules", rules)
            tree = tuple(replace(branch, test=self._with_conditions(branch.test)) for branch in self.tree)
            object.__setattr__(self, "tree", tree)

    def _with_conditions(self, rule: Rule) -> Rule:
        def restored(tag: Label) -> Label:
            parts = (self.conditions or {}).get(str(tag), {})
            return Condition(**parts) if _is_condition(str(tag), parts) else tag

        return Rule(tuple(map(restored, rule.all)), tuple(map(restored, rule.none)))

    def predict(self, new: Any) -> "pd.DataFrame":
        """Which descriptors match each of some items, as a boolean DataFrame of items x clusters.

        An item may match several descriptors, or none.

        Parameters
        ----------
        new : tags, as `DescriptionProblem.from_tags` takes them; or a table, if the rules were made from one.

        Examples
        --------
        >>> import neotag
        >>> tags = {"ann": ["cats"], "cy": ["dogs"]}
        >>> found = neotag.describe(neotag.DescriptionProblem.from_tags(tags, {"A": ["ann"], "B": ["cy"]}))
        >>> found.predict({"eve": ["dogs", "tea"]}).loc["eve"].to_dict()
        {'A': False, 'B': True}
        """
        return plugins.load(f"{_PREDICTION}:predict")(self, new)

    def score(self, new: Any, clusters: Any = None) -> "pd.DataFrame":
        """Precision, recall and F1 of each descriptor on some items, beside those of matching them all.

        An item in no cluster may only lack its label, so it is left out, and a warning gives the precision
        with it. There is one row for each cluster.

        Parameters
        ----------
        new : as for `predict`.
        clusters : their true clusters, in any form that `DescriptionProblem.from_tags` or `from_table` takes.
        """
        return score_frame(plugins.load(f"{_PREDICTION}:score")(self, new, clusters))

    @property
    def verdict(self) -> str:
        """The mean F1 beside that of matching everything, as a sentence; empty without scores."""
        if not (scores := self.descriptor_scores):
            return ""
        baseline = fmean(score.baseline_f1 for score in scores.values())
        return f"Mean F1: {mean_f1(scores):.2f}, where matching all items gives {baseline:.2f}."

    @property
    def checks(self) -> tuple[CrossValidation | ShuffleTest, ...]:
        """The tests that were asked for. `str` gives each as a sentence."""
        return tuple(check for check in (self.cross_validation, self.shuffle_test) if check is not None)

    def in_words(self, cluster: ClusterName) -> str:
        """A cluster's rules as one phrase, such as ``(jazz and not chess) or piano``."""
        rules = self.rules[cluster]
        several = len(rules) > 1
        phrases = [f"({rule})" if several and len(rule.tags) > 1 else str(rule) for rule in rules]
        return " or ".join(phrases) or "(nothing)"

    def to_frame(self) -> "pd.DataFrame":
        """One row for each chosen tag, with its scores."""
        import pandas as pd

        columns = ["cluster", "tag", "coverage", "precision", "lift"]
        return pd.DataFrame([vars(score) for score in self.scores], columns=columns)

    def summary(self) -> "pd.DataFrame":
        """One row for each cluster, with its descriptor's scores. ``baseline_f1`` is that of matching all."""
        import pandas as pd

        # Beside an "and", a comma would read as another one.
        has_and = any(len(rule.tags) > 1 for rules in self.rules.values() for rule in rules)
        rows = [
            (
                name,
                self.sizes[name],
                len(self.forgotten[name]),
                self.in_words(name) if has_and else ", ".join(map(str, self.rules[name])),
            )
            for name in self.descriptors
        ]
        table = pd.DataFrame(rows, columns=["cluster", "size", "forgotten", "tags"])
        for name in ("precision", "recall", "f1", "baseline_f1") if self.descriptor_scores else ():
            table[name] = [getattr(self.descriptor_scores[cluster], name) for cluster in self.descriptors]
        if self.cross_validation is not None:
            table["held_out_f1"] = [self.cross_validation.scores[cluster].f1 for cluster in self.descriptors]
        return table

    def _cluster_names(self) -> list[Label]:
        return list(self.descriptors)

    def _consistency_faults(self) -> Iterator[str]:
        if self.descriptors and not self.descriptors.keys() == self.forgotten.keys() == self.sizes.keys():
            yield "descriptors, forgotten and sizes should name the same clusters"
        if any(size < 0 for size in self.sizes.values()) or (
            self.descriptors and not any(self.sizes.values())
        ):
            yield "sizes should count the members of each cluster"
        if any(score.cluster not in self.descriptors for score in self.scores):
            yield "scores names a cluster without a descriptor"
        if any(len(shares) != len(self.sizes) for shares in self.tag_coverage.values()):
            yield "tag_coverage should have one share for each cluster"
        held_out = self.cross_validation.scores if self.cross_validation else self.rules
        if any(
            of.keys() != self.descriptors.keys()
            for of in (self.rules, self.descriptor_scores or held_out, held_out)
        ):
            yield "rules and their scores should name the same clusters as descriptors"
        if (self.cross_validation and not self.cross_validation.fold_f1) or (
            self.shuffle_test and not self.shuffle_test.shuffled_f1
        ):
            yield "fold_f1 and shuffled_f1 should not be empty"
        if self.tree and {branch.cluster for branch in self.tree} - {None} != self.rules.keys():
            yield "tree should have a leaf for each cluster"
        tags = [str(tag) for rules in self.rules.values() for rule in rules for tag in rule.tags]
        tags += [str(tag) for branch in self.tree for tag in branch.test.tags]
        if self.conditions is not None and not all(
            _is_condition(t, self.conditions.get(t, {})) for t in tags
        ):
            yield "conditions should have the column, operator and value of each tag of the rules"


def _is_condition(text: str, parts: Mapping[str, Any]) -> bool:
    try:
        return Condition(**parts) == text
    except (TypeError, ValueError):
        return False
