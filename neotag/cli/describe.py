"""``neotag describe``."""

import shlex
from itertools import groupby
from typing import TYPE_CHECKING

from neotag.cli.command import command
from neotag.cli.flags import Given
from neotag.cli.formulation_flags import FORMULATION
from neotag.cli.inputs import CLUSTERS, FILES, TAGS
from neotag.cli.output import print_line, print_outcome, print_table
from neotag.cli.solving import OUTPUT, PERIODS, RUN, SERIES_SOLVER, SOLVER, TAG_CHOICE, solve
from neotag.labels import counted, preview

if TYPE_CHECKING:
    from neotag.results import Description

TAGGED_CLUSTERS = (TAGS, CLUSTERS, TAG_CHOICE, PERIODS)
SERIES_FLAGS = (*TAGGED_CLUSTERS, *FORMULATION, SERIES_SOLVER, FILES, RUN, OUTPUT)
_SHOWN = 10


@command(
    *(*TAGGED_CLUSTERS, *FORMULATION, SOLVER, FILES, RUN, OUTPUT),
    example="neotag describe --tags tags.csv --clusters clusters.json --max-tags 3",
    common="--tags --clusters --formulation --max-tags --folds --time-limit -o",
)
def describe(given: Given) -> int:
    """Choose a few tags for each of the given clusters."""
    return solve("describe", given, show_description)


def show_description(result: "Description") -> None:
    print_outcome(result)
    values = ", ".join(f"{name} {value:,.10g}" for name, value in result.objectives.items())
    unproven = result.bound is not None and result.status != "optimal"
    bound = f" (lower bound {result.bound:,.10g})" if unproven else ""
    print_line(f"Formulation: {result.parameters['formulation']}{': ' if values else ''}{values}{bound}")
    if not result.descriptors:
        print_line(_without_descriptors(result))
        show_reasons(result)
        return
    has_rules = "errors" in result.objectives  # otherwise each rule is one tag, with scores of its own
    if not has_rules:
        _show_tags(result)
    _show_descriptors(result, has_rules)


def _without_descriptors(result: "Description") -> str:
    if result.status == "infeasible":
        return "No description meets the constraints."
    if result.stop_reason == "time_limit":
        return "The time ran out before a description was found."
    if result.stop_reason == "interrupted":
        return "The run was interrupted before a description was found."
    return "No description was found."


def _show_descriptors(result: "Description", with_rules: bool) -> None:
    """The scores of each whole descriptor, with a line for each of its rules."""
    held_out = result.cross_validation
    columns = ["cluster", "size", "precision", "recall", "F1", "F1 (all)"]
    if held_out:
        columns.append("held out")
    rows = []
    for name, score in result.descriptor_scores.items():
        figures = [score.precision, score.recall, score.f1, score.baseline_f1]
        if held_out:
            figures.append(held_out.scores[name].f1)
        cells = [name, f"{score.size:,}", *(f"{figure:.2f}" for figure in figures)]
        if not with_rules:
            rows.append(cells)
            continue
        first, *others = result.rules[name] or [result.in_words(name)]
        blank = [""] * len(cells)
        rows.append([*cells, first])
        rows += [[*blank, f"or {rule}"] for rule in others]
    if with_rules:
        columns.append("rules")
    print_line()
    print_table(columns, rows, left=["cluster", "rules"])
    print_line()
    for sentence in (result.verdict, *result.checks):
        print_line(str(sentence))


def _show_tags(result: "Description") -> None:
    by_cluster = {name: list(scores) for name, scores in groupby(result.scores, lambda score: score.cluster)}
    rows = []
    for name, size in result.sizes.items():
        head = [name, f"{size:,}", f"{len(result.forgotten[name]):,}"]
        if name not in by_cluster:
            rows.append([*head, "(none)", "", "", ""])
        for score in by_cluster.get(name, ()):
            figures = [f"{score.coverage:.1%}", f"{score.precision:.1%}", f"{score.lift:.2f}"]
            rows.append([*head, score.tag, *figures])
            head = ["", "", ""]
    print_line()
    columns = ["cluster", "size", "forgotten", "tag", "coverage", "precision", "lift"]
    print_table(columns, rows, left=["cluster", "tag"])
    members = sum(result.sizes.values())
    forgotten = sum(map(len, result.forgotten.values()))
    used = counted(len(result.scores), "tag")
    print_line(f"\nCovered {members - forgotten:,} of {counted(members, 'member')} with {used}.")


def show_reasons(result: "Description") -> None:
    """Why a problem is infeasible, and what would work."""
    if (conflict := result.conflict) is None:
        return
    if conflict.untagged:
        print_line("\nMembers with no tag that their cluster may use:")
        _print_list([f"cluster {str(c)!r}: {preview(ids, _SHOWN)}" for c, ids in conflict.untagged.items()])
    if conflict.constraints or not conflict.untagged:
        print_line(
            f"\nThese cannot all hold{'' if conflict.minimal else ' (fewer may be enough to conflict)'}:"
        )
        _print_list(
            [f"cluster {str(c)!r} covers {preview(ids, _SHOWN)}" for c, ids in conflict.members.items()]
        )
        _print_list(list(map(str, conflict.constraints)))
    if (budgets := result.forget_budgets) is None:
        return
    print_line(f"\nA description exists if {counted(sum(budgets.values()), 'member')} may be forgotten:")
    needed = {name: most for name, most in budgets.items() if most}
    if (formulation := result.parameters["formulation"]) == "bounded":
        _print_list([f"{most:,} in cluster {str(name)!r}" for name, most in needed.items()])
        return
    switch = "" if formulation == "budgeted" else "--formulation cover-or-forget "
    if formulation == "min-overlap" and "max_uses" not in result.parameters["formulation_options"]:
        switch += f"--max-uses {len(budgets)} "
    flags = [f"--forget {shlex.quote(f'{name}={most}')}" for name, most in needed.items()]
    if len(needed) < len(budgets):
        flags.insert(0, "--forget 0")
    print_line(f"  {switch}{' '.join(flags)}")
    print_line(f"or, with one budget for every cluster:\n  {switch}--forget {max(budgets.values())}")
    if formulation == "budgeted":
        print_line("Either takes the place of --min-coverage.")


def _print_list(lines: list[str]) -> None:
    for line in lines[:_SHOWN]:
        print_line(f"  {line}")
    if len(lines) > _SHOWN:
        print_line(f"  and {len(lines) - _SHOWN:,} more (--json lists all)")
