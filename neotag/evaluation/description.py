"""The figures of a description, from the problem itself and with no solver."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np
from scipy import sparse

from neotag.errors import VerificationError
from neotag.evaluation.prediction import matches, scored
from neotag.labels import Label
from neotag.models.description import statistics
from neotag.models.description.pairs import Pairs
from neotag.problems import DescriptionProblem
from neotag.results import TagScore
from neotag.results.columns import only_values_of
from neotag.results.rules import Condition, Rule

_MOST_DENSE_SHARES = 1_000_000


def reject(faults: Sequence[str]) -> None:
    """Raise `VerificationError` if there is any fault."""
    if faults:
        more = f"; and {len(faults) - 3:,} more" if len(faults) > 3 else ""
        raise VerificationError(f"The description is not valid: {'; '.join(faults[:3]).rstrip('.')}{more}.")


def single_tag_rules(problem: DescriptionProblem, selection: Pairs) -> list[tuple[Rule, ...]]:
    tags = (selection.tags_of(cluster).tolist() for cluster in range(len(problem.cluster_names)))
    return [tuple(Rule((problem.tags[tag],)) for tag in of) for of in tags]


def report(
    problem: DescriptionProblem, selection: Pairs | None, rules: Sequence[Sequence[Rule]] | None = None
) -> dict[str, Any]:
    """The fields of a `Description` that follow from an answer.

    Without `rules`, each tag of the selection is a rule, and those that match most members come first.
    """
    names = problem.cluster_names
    fields: dict[str, Any] = {"sizes": dict(zip(names, map(len, problem.members), strict=True))}
    if selection is None:
        return fields
    incidence = problem.scored_incidence
    scores, tag_coverage = _tag_figures(problem, selection, incidence)
    fields["unclustered"] = incidence.shape[0] - len(problem.items)
    fields["members"] = {
        name: tuple(map(problem.items.__getitem__, members.tolist()))
        for name, members in zip(names, problem.members, strict=True)
    }
    if rules is None:
        rules = [[Rule((score.tag,)) for score in of] for of in scores]
    forgotten = {}
    descriptor_scores = {}
    matched_by_each = matches(rules, problem.tags, incidence)
    for name, members, matched in zip(names, problem.members, matched_by_each, strict=True):
        forgotten[name] = tuple(problem.items[at] for at in members[~matched[members]].tolist())
        descriptor_scores[name] = scored(matched, members)
    if isinstance(problem.tags[0], Condition):
        fields["conditions"] = {str(tag): cast(Condition, tag).to_dict() for tag in tag_coverage}
        if problem.columns is not None:
            used = {condition["column"] for condition in fields["conditions"].values()}
            fields["columns"] = only_values_of(problem.columns, used)
    return fields | {
        "descriptors": {name: tuple(map(_as_tag, of)) for name, of in zip(names, rules, strict=True)},
        "rules": dict(zip(names, map(tuple, rules), strict=True)),
        "forgotten": forgotten,
        "descriptor_scores": descriptor_scores,
        "scores": tuple(score for of in scores for score in of),
        "tag_coverage": tag_coverage,
    }


def _as_tag(rule: Rule) -> Label:
    return rule.all[0] if len(rule.all) == 1 and not rule.none else str(rule)


def _tag_figures(
    problem: DescriptionProblem, selection: Pairs, scored_incidence: sparse.csr_array
) -> tuple[list[list[TagScore]], Mapping[Label, tuple[float, ...]]]:
    """The scores of each cluster's tags, the widest first; and each tag's coverage in every cluster."""
    names = problem.cluster_names
    sizes = statistics.cluster_sizes(problem)
    held, counts = statistics.held_pairs(problem)
    within = np.append(counts, 0)[held.position(selection.clusters, selection.tags)]
    coverage = within / sizes[selection.clusters]
    lift = statistics.lift(problem, selection, within)
    holders = statistics.tag_counts(scored_incidence.indices, len(problem.tags))
    precision = within / np.maximum(holders, 1)[selection.tags]
    figures = np.column_stack((coverage, precision, lift)).tolist()
    scores = [TagScore(names[c], problem.tags[j], *of) for (c, j), of in zip(selection, figures, strict=True)]
    ranked = [
        sorted(scores[start:end], key=lambda score: (-score.coverage, str(score.tag)))
        for start, end in pairwise(selection.starts)
    ]
    shares = sparse.csr_array((counts / sizes[held.clusters], (held.tags, held.clusters)), held.shape[::-1])
    position = {problem.tags[j]: j for j in selection.tags.tolist()}
    rows = _Rows(shares, {score.tag: position[score.tag] for of in ranked for score in of})
    return ranked, rows if len(rows) * len(names) > _MOST_DENSE_SHARES else dict(rows)


class _Rows(Mapping[Label, tuple[float, ...]]):
    """Named rows of a sparse matrix, each spelt out when it is asked for. Together they may not fit."""

    def __init__(self, matrix: sparse.csr_array, position: Mapping[Label, int]) -> None:
        self._matrix, self._position = matrix, position

    def __getitem__(self, name: Label) -> tuple[float, ...]:
        matrix = self._matrix
        at = self._position[name]
        entries = slice(*matrix.indptr[at : at + 2])
        row = [0.0] * matrix.shape[1]  # the zeros are one object
        for column, value in zip(
            matrix.indices[entries].tolist(), matrix.data[entries].tolist(), strict=True
        ):
            row[column] = value
        return tuple(row)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._position)

    def __len__(self) -> int:
        return len(self._position)
