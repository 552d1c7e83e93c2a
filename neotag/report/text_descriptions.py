"""The parts of the printed form that only descriptions have: their scores, series and conflicts."""

from collections.abc import Mapping

from neotag.errors import named, on_command_line
from neotag.labels import Label, counted, preview
from neotag.report import overview
from neotag.report.listing import Listing, lower_bound, number, printable, share
from neotag.results import Alternatives, Conflict, Description, Tradeoff

_SHOWN = 10  # lines of a list, and ids in a line


def score_tables(description: Description) -> list[Listing]:
    """The F1 of each descriptor, and the scores of each of its tags or conditions."""
    tables = []
    if scores := description.descriptor_scores:
        columns = {
            "cluster": list(map(printable, scores)),
            "forgotten": [number(len(description.forgotten[name])) for name in scores],
            "F1": [share(score.f1) for score in scores.values()],
            "F1 of matching all": [share(score.baseline_f1) for score in scores.values()],
        }
        tables.append(Listing.of(columns, ["cluster"]))
    if description.scores:
        tables.append(_tag_scores(description))
    return tables


def _tag_scores(description: Description) -> Listing:
    word = overview.tag_word(description)
    columns = {
        "cluster": [printable(score.cluster) for score in description.scores],
        word: [printable(score.tag) for score in description.scores],
        "coverage": [f"{score.coverage:.1%}" for score in description.scores],
        "precision": [f"{score.precision:.1%}" for score in description.scores],
        "lift": [f"{score.lift:.2f}" for score in description.scores],
    }
    return Listing.of(columns, ["cluster", word])


def tradeoff_table(result: Tradeoff) -> Listing:
    frame = result.to_frame()
    of_rules = "errors" in frame
    used = "tags"
    if of_rules:
        used = "rules"
    elif any(point.conditions is not None for point in result):
        used = "conditions"
    goal = ["errors", "at least"] if of_rules else ["coverage", "at most"]
    rows = []
    for row, point in zip(frame.itertuples(index=False), result, strict=True):
        if point.objective is None:
            cells = ["", "", "", ""]
        elif of_rules:
            cells = [number(row.tags), number(row.forgotten), number(row.errors)]
            cells.append("" if point.bound is None else lower_bound(point.bound))
        else:
            cells = [number(row.tags), number(row.forgotten), f"{row.coverage:.1%}"]
            cells.append("" if point.bound is None else f"{row.coverage_bound:.1%}")
        rows.append([number(row.budget), *cells, row.status])
    columns = ["budget", used, "forgotten", *goal, "status"]
    return Listing(columns, rows, [name == "status" for name in columns])


def alternatives(result: Alternatives) -> list[Listing | list[str]]:
    """The first in full, and each other as its difference from the first."""
    best = result[0]
    rows = []
    for rank, point in enumerate(result, 1):
        goals = {name: value for name, value in overview.values(point).items() if name != "lower bound"}
        head = [str(rank), ", ".join(f"{name} {value}" for name, value in goals.items())]
        for name, tags in point.descriptors.items():
            before = best.descriptors[name] if rank > 1 else ()
            added = [printable(tag) for tag in tags if tag not in before]
            dropped = [printable(tag) for tag in before if tag not in tags]
            if added or dropped or rank == 1:
                rows.append([*head, printable(name), ", ".join(added), ", ".join(dropped)])
                head = ["", ""]
    columns = ["rank", "objective", "cluster", "with", "without"]
    table = Listing(columns, rows, [name != "rank" for name in columns])
    if len(result) == 1:
        return [table]
    return [table, ["Each later description is the first, with and without what is shown."]]


def why_there_is_none(description: Description) -> list[list[str]]:
    """Paragraphs on why a problem has no answer, and on what would work."""
    paragraphs = [[overview.no_answer(description, "description")]]
    if description.conflict is not None:
        paragraphs += _conflict(description.conflict, overview.tag_word(description))
    if description.forget_budgets is not None:
        paragraphs.append(_way_out(description, description.forget_budgets))
    return paragraphs


def _conflict(conflict: Conflict, tag_word: str) -> list[list[str]]:
    paragraphs = []
    if conflict.untagged:
        untagged = conflict.untagged.items()
        members = [f"cluster {str(name)!r}: {preview(ids, _SHOWN)}" for name, ids in untagged]
        paragraphs.append([f"Members with no {tag_word} that their cluster may use:", *_indented(members)])
    if conflict.constraints or not conflict.untagged:
        doubt = "" if conflict.minimal else " (fewer may be enough to conflict)"
        demands = [
            f"the tags of cluster {str(name)!r} match {preview(ids, _SHOWN)}"
            for name, ids in conflict.members.items()
        ]
        constraints = list(map(str, conflict.constraints))
        paragraphs.append([f"These cannot all hold{doubt}:", *_indented(demands), *_indented(constraints)])
    return paragraphs


def _way_out(description: Description, budgets: Mapping[Label, int]) -> list[str]:
    heading = f"A description exists if {counted(sum(budgets.values()), 'member')} may be forgotten:"
    needed = {name: most for name, most in budgets.items() if most}
    formulation = description.parameters.get("formulation")
    if formulation == "bounded" or not on_command_line():
        return [heading, *_indented([f"{most:,} in cluster {str(name)!r}" for name, most in needed.items()])]
    switch = [] if formulation == "budgeted" else [named("formulation", "cover-or-forget")]
    if formulation == "min-overlap" and "max_uses" not in description.parameters["formulation_options"]:
        switch.append(named("max_uses", len(budgets)))
    for_each = [named("forget", f"{name}={most}") for name, most in needed.items()]
    if len(needed) < len(budgets):
        for_each.insert(0, named("forget", 0))
    for_all = named("forget", max(budgets.values()))
    lines = [
        heading,
        "  " + " ".join([*switch, *for_each]),
        "or, with one budget for every cluster:",
        "  " + " ".join([*switch, for_all]),
    ]
    if formulation == "budgeted":
        lines.append(f"Either takes the place of {named('min_coverage')}.")
    return lines


def _indented(lines: list[str]) -> list[str]:
    shown = [f"  {line}" for line in lines[:_SHOWN]]
    if len(lines) > _SHOWN:
        shown.append(f"  and {len(lines) - _SHOWN:,} more, which the saved result lists")
    return shown
