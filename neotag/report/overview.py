"""What a reader needs first from a cover or a description: a headline, a row a cluster, and the scores."""

import math
from collections import Counter
from dataclasses import replace
from itertools import chain

from neotag.labels import Label, counted
from neotag.report.listing import DIGITS, Listing, lower_bound, number, printable, share, some_of, upper_bound
from neotag.results import Cover, Description, Explanation, Relaxation, Result, Status, StopReason

_NAMED = 8  # items or clusters in a sentence, which then fits one line
_NONE_SHARED = "no item is shared"
_STOPS = {
    StopReason.TIME_LIMIT: "the time ran out",
    StopReason.INTERRUPTED: "the run was interrupted",
}


def parts_of(result: Result) -> tuple[Cover | None, Description | None]:
    if isinstance(result, Explanation):
        return result.clustering, result.description
    if isinstance(result, Cover):
        return result, None
    return None, result if isinstance(result, Description) else None


def tag_word(description: Description) -> str:
    """What its rules are made of."""
    return "tag" if description.conditions is None else "condition"


def has_rules(description: Description) -> bool:
    """Whether it is more than a list of tags for each cluster."""
    joins_tags = any(len(rule.tags) > 1 for rule in chain.from_iterable(description.rules.values()))
    return joins_tags or "errors" in description.objectives or description.conditions is not None


def item_word(cover: Cover) -> str:
    return "node" if cover.parameters.get("data") == "graph" else "item"


def shared_items(cover: Cover) -> set[Label]:
    counts = Counter(chain.from_iterable(cover.clusters))
    return {item for item, count in counts.items() if count > 1}


def headline(cover: Cover) -> str:
    """How many clusters there are, and how many items are shared or left out."""
    word = item_word(cover)
    shared = len(shared_items(cover))
    left_out = len(cover.unassigned)
    sharing = f"{shared:,} {_is_or_are(shared)} in several clusters" if shared else f"No {word} is shared"
    leaving = f"{left_out:,} {_is_or_are(left_out)} left out" if left_out else "none is left out"
    counts = f"{counted(len(cover.clusters), 'cluster')} of {counted(len(cover.items), word)}"
    return f"{counts}. {sharing}, and {leaving}."


def _is_or_are(count: int) -> str:
    return "is" if count == 1 else "are"


def cluster_table(
    result: Result, *, most_rows: int | None = None, most_rules: int | None = None, examples: bool = False
) -> Listing:
    """Each cluster's size, stability, scores and rules. Typical members stand in for rules, or join them."""
    cover, description = parts_of(result)
    columns: dict[str, list[str]] = {}
    if cover is not None:
        columns |= _cover_columns(cover)
    if description is not None and description.descriptors:
        columns |= _description_columns(description, most_rules)
    else:
        examples = True
    if cover is not None and examples:
        columns["typical members"] = [
            ", ".join(map(printable, members)) for members in cover.examples().values()
        ]
    if result.names and result.warnings:  # which were written before the clusters had these names
        columns = {"cluster": columns["cluster"], "found as": list(map(printable, result.names))} | columns
    return Listing.of(columns, ("cluster", "found as", "rules", "tags", "typical members"), most_rows)


def _cover_columns(cover: Cover) -> dict[str, list[str]]:
    columns = {
        "cluster": list(map(printable, cover.named_clusters())),
        "size": [number(len(members)) for members in cover.clusters],
    }
    if shared := shared_items(cover):
        columns["shared"] = [number(len(shared.intersection(members))) for members in cover.clusters]
    if cover.stability:
        # Rounded down, so that a cluster below the threshold of trust is not shown at it.
        columns["stability"] = [share(math.floor(round(100 * each, 6)) / 100) for each in cover.stability]
    return columns


def _description_columns(description: Description, most_rules: int | None) -> dict[str, list[str]]:
    names = list(description.descriptors)
    columns = {
        "cluster": list(map(printable, names)),
        "size": [number(description.sizes[name]) for name in names],
    }
    if scores := description.descriptor_scores:
        columns["precision"] = [share(scores[name].precision) for name in names]
        columns["recall"] = [share(scores[name].recall) for name in names]
    if (held_out := description.cross_validation) is not None:
        columns["held-out F1"] = [share(held_out.scores[name].f1) for name in names]
    if has_rules(description):
        columns["rules"] = [_rule_lines(description, name, most_rules) for name in names]
    else:
        columns["tags"] = [_tag_list(description, name, most_rules) for name in names]
    return columns


def _rule_lines(description: Description, cluster: Label, most_rules: int | None) -> str:
    rules = description.rules[cluster]
    shown = []
    for rule in rules[:most_rules]:
        needs_brackets = len(rule.tags) > 1 and len(rules) > 1
        shown.append(printable(f"({rule})" if needs_brackets else rule))
    if len(shown) < len(rules):
        shown.append(f"{len(rules) - len(shown):,} more")
    return "\nor ".join(shown) or "(no rule)"


def _tag_list(description: Description, cluster: Label, most_tags: int | None) -> str:
    return some_of(list(map(printable, description.descriptors[cluster])), most_tags) or "(no tag)"


def cover_findings(cover: Cover) -> list[str]:
    """Sentences on the cover as a whole."""
    scores = cover.metrics
    found = []
    if cover.bridges:
        found.append(f"Most strongly shared: {some_of(list(map(printable, cover.bridges)), _NAMED)}.")
    modularity = []
    if "modularity" in scores and not maximises_modularity(cover):
        modularity.append(f"Modularity: {number(scores['modularity'])}.")
    if "modularity_bound" in scores:
        most = upper_bound(scores["modularity_bound"])
        modularity.append(f"No division of this graph has a modularity above {most}.")
    if modularity:
        found.append(" ".join(modularity))
    if "f1" in scores:
        found.append(
            f"Against the truth: F1 {scores['f1']:.3f}, overlapping NMI {scores['overlapping_nmi']:.3f}, "
            f"Omega {scores['omega']:.3f}."
        )
    if cover.bound_origin and cover.objective and cover.gap:
        found.append(
            f"Gap: {number(100 * cover.gap / cover.objective, 3)}%. The bound is {cover.bound_origin}."
        )
    return found


def cover_details(cover: Cover) -> list[str]:
    """The other figures of a cover."""
    scores = cover.metrics
    names = list(map(printable, cover.named_clusters()))
    found = []
    if "normalized_cut" in scores:
        cut = number(scores["normalized_cut"])
        conductance = number(scores["conductance"])
        found.append(f"Normalised cut: {cut}; mean conductance {conductance}.")
    if "overlapping_modularity" in scores and cover.bridges:
        found.append(f"Modularity in its overlapping form: {number(scores['overlapping_modularity'])}.")
    if cover.pieces:
        pieces = zip(names, cover.pieces, strict=True)
        if broken := [f"{name} ({count:,})" for name, count in pieces if count > 1]:
            found.append(f"Clusters in several pieces: {some_of(broken, _NAMED)}.")
    if nested := [f"{names[inner]} in {names[outer]}" for inner, outer in cover.nested]:
        found.append(f"Nested clusters: {some_of(nested, _NAMED)}.")
    if "f1" in scores:
        found.append(
            f"F1 by true class: {scores['f1_truth']:.3f}, where one cluster of everything has "
            f"{scores['f1_control']:.3f}. F1 by cluster: {scores['f1_found']:.3f}."
        )
    return found


def description_findings(description: Description) -> list[str]:
    found = []
    if "forgotten" in description.objectives or not has_rules(description):
        members = sum(description.sizes.values())
        matched = members - sum(map(len, description.forgotten.values()))
        used = counted(sum(map(len, description.descriptors.values())), tag_word(description))
        found.append(f"Matched {matched:,} of {counted(members, 'member')} with {used}.")
    if description.verdict:
        found.append(description.verdict)
    return [*found, *map(str, description.checks)]


def maximises_modularity(result: Result) -> bool:
    return result.parameters.get("objective") == "modularity"


def values(result: Cover | Relaxation | Description, digits: int = DIGITS) -> dict[str, str]:
    """The objective and its bound, by name. One that is maximised is saved with its sign reversed."""
    if result.objective is None:
        return {}
    # Of an optimal answer the bound would only repeat the value.
    bound = None if result.status == Status.OPTIMAL else result.bound
    if isinstance(result, Cover) and "modularity_bound" in result.metrics:
        bound = None  # that one is shown, and says more
    goals = {"objective": result.objective}
    if isinstance(result, Description) and result.objectives:
        words = {"tags": f"{tag_word(result)}s"}
        goals = {words.get(name, name): value for name, value in result.objectives.items()}
    elif isinstance(result, Cover) and "disagreements" in result.metrics:
        goals = {"disagreements": result.metrics["disagreements"]}
        if bound is not None:
            bound = max(0.0, goals["disagreements"] - (result.objective - bound))
    elif result.parameters.get("maximised"):
        shown = {_maximised_name(result): number(-result.objective, digits)}
        return shown if bound is None else shown | {"upper bound": upper_bound(-bound, digits)}
    first, *others = goals
    shown = {first: number(goals[first], digits)}
    if bound is not None:
        shown[_bound_name(result)] = lower_bound(bound, digits)
    return shown | {name: number(goals[name], digits) for name in others}


def _bound_name(result: Result) -> str:
    if result.parameters.get("objective") == "communities":
        return "lower bound (only for the vectors made from neotag's own division)"
    return "lower bound"


def _maximised_name(result: Result) -> str:
    if not maximises_modularity(result):
        return "maximised objective"
    resolution = result.parameters.get("objective_options", {}).get("resolution", 1)
    return "modularity" if resolution == 1 else f"modularity at resolution {number(resolution)}"


def status(result: Result) -> str:
    """With the reason, if the work ended early."""
    if result.stop_reason == StopReason.FINISHED:
        return str(result.status)
    return f"{result.status} ({_STOPS.get(result.stop_reason, result.stop_reason.replace('_', ' '))})"


def outcome(result: Cover | Relaxation | Description, digits: int = DIGITS) -> str:
    """``feasible; objective -1.867, lower bound -1.903``."""
    figures = ", ".join(f"{name} {value}" for name, value in values(result, digits).items())
    return f"{status(result)}; {figures}" if figures else status(result)


def no_answer(result: Result, what: str) -> str:
    """`what` is "cover" or "description"."""
    if result.status == Status.INFEASIBLE:
        return f"No {what} meets the constraints: the problem is infeasible."
    if result.stop_reason in _STOPS:
        return f"{_STOPS[result.stop_reason].capitalize()} before a {what} was found."
    return f"No {what} was found."


def chosen(result: Cover | Explanation) -> list[str]:
    """What was chosen from the data. The headline has the amounts, as numbers of items."""
    if isinstance(result, Explanation) and result.choices:
        shown = [choice for choice in result.choices if choice.name not in ("overlap", "outliers")]
        return [f"{choice.name} {choice.value}" for choice in shown]
    cover = result.clustering if isinstance(result, Explanation) else result
    return [] if cover.k_evidence is None else [f"k {cover.k_evidence.k}"]


def reasons(result: Explanation) -> list[str]:
    """Each choice with its reason. A negative overlap only makes room for the outliers, and is no choice."""
    lines = []
    for choice in result.choices:
        if choice.name == "overlap" and choice.value.startswith("-"):
            why = choice.reason if choice.reason.startswith(_NONE_SHARED) else _NONE_SHARED
            choice = replace(choice, value="none", reason=why)
        lines.append(str(choice))
    return lines
