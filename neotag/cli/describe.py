"""``neotag describe``."""

import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from neotag.cli.formulation_options import FormulationOptions, keywords
from neotag.cli.inputs import ClusterInput, FileOptions, TagInput
from neotag.cli.options import RunOptions, option, with_option_groups
from neotag.cli.output import finish, print_line, print_outcome, print_table, progress_display
from neotag.labels import counted, preview

if TYPE_CHECKING:
    from neotag.results import Description

_SHOWN = 10


@dataclass
class SolverOptions:
    """How to solve a description problem."""

    solver: Annotated[
        str,
        option(
            "Solver",
            "auto, highs, cbc, glpk, enumerate, twosat, search, another from `neotag solvers`, "
            "or module:Class.",
            metavar="NAME",
        ),
    ] = "auto"
    solver_option: Annotated[
        list[str] | None, option("Solver", "Passed on to the named solver.", metavar="NAME=VALUE")
    ] = None
    presolve: Annotated[bool, option("Solver", "Shrink the problem first; the optimum stays the same.")] = (
        True
    )

    def arguments(self) -> dict[str, Any]:
        """Keywords for `neotag.describe`."""
        options = keywords("--solver-option", self.solver_option)
        return {"solver": self.solver, "solver_options": options, "presolve": self.presolve}


@with_option_groups
def describe(
    tags: TagInput,
    clusters: ClusterInput,
    model: FormulationOptions,
    solver: SolverOptions,
    files: FileOptions,
    run: RunOptions,
) -> None:
    """Choose a few tags for each of the given clusters."""
    import neotag

    with progress_display() as progress:
        formulation = model.make(files)
        result = neotag.describe(
            clusters.problem(tags, files),
            formulation,
            **solver.arguments(),
            time_limit=run.time_left(),
            seed=run.seed,
            progress=progress,
        )
    finish(result, show_description, run.as_json, run.output)


def show_description(result: "Description") -> None:
    print_outcome(result)
    values = ", ".join(f"{name} {value:,.10g}" for name, value in result.objectives.items())
    unproven = result.bound is not None and result.status != "optimal"
    bound = f" (lower bound {result.bound:,.10g})" if unproven else ""
    print_line(f"Formulation: {result.parameters['formulation']}{': ' if values else ''}{values}{bound}")
    if not result.descriptors:
        infeasible = result.status == "infeasible"
        print_line("No description meets the constraints." if infeasible else "No description was found.")
        show_reasons(result)
        return
    rows = []
    for name, size in result.sizes.items():
        head = [name, f"{size:,}", f"{len(result.forgotten[name]):,}"]
        scores: list[list[Any]] = [
            [score.tag, f"{score.coverage:.1%}", f"{score.precision:.1%}", f"{score.lift:.2f}"]
            for score in result.scores
            if score.cluster == name
        ]
        for at, cells in enumerate(scores or [["(none)", "", "", ""]]):
            rows.append([*([""] * 3 if at else head), *cells])
    print_line()
    columns = ["cluster", "size", "forgotten", "tag", "coverage", "precision", "lift"]
    print_table(columns, rows, left=["cluster", "tag"])
    members, forgotten = sum(result.sizes.values()), sum(map(len, result.forgotten.values()))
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
    print_line(f"  {switch}{' '.join(['--forget 0'] * (len(needed) < len(budgets)) + flags)}")
    print_line(f"or, with one budget for every cluster:\n  {switch}--forget {max(budgets.values())}")
    if formulation == "budgeted":
        print_line("Either takes the place of --min-coverage.")


def _print_list(lines: list[str]) -> None:
    for line in lines[:_SHOWN]:
        print_line(f"  {line}")
    if len(lines) > _SHOWN:
        print_line(f"  and {len(lines) - _SHOWN:,} more (--json lists all)")
