"""``neotag solvers``."""

from typing import Any

from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, flag
from neotag.cli.output import print_json, print_line, print_table


@command(
    FlagGroup("Output", flag("--json", "Print one JSON object.")), example="neotag solvers", common="--json"
)
def solvers(given: Given) -> None:
    """List the solvers and formulations, what each takes, and what is installed."""
    from neotag.models.description import catalog
    from neotag.solvers import registry

    rows: list[dict[str, Any]] = registry.listing()
    formulations = list(catalog.references())
    if given.json:
        print_json({"format_version": 1, "solvers": rows, "formulations": formulations})
        return
    cells = [(row["name"], row["kind"], "yes" if row["available"] else "no", row["takes"]) for row in rows]
    columns = ["solver", "kind", "installed", "takes"]
    print_table(columns, cells, left=columns)
    print_line()
    for row in rows:
        if not row["available"] and row["install_hint"]:
            print_line(f"{row['name']}: {row['install_hint']}")
    print_line(f"For a MILP, auto picks {registry.milp_policy()}.")
    print_line(
        "Any other solver that Pyomo or CVXPY knows can be named too, and so can your own module:Class."
    )
    print_line(f"Formulations: {', '.join(formulations)}.")
