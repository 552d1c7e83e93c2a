"""``neotag solvers``."""

import json
from typing import Annotated, Any

import typer

from neotag.cli.output import print_line, print_table


def solvers(as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False) -> None:
    """List the solvers and formulations, what each takes, and what is installed."""
    from neotag.models.description import catalog
    from neotag.solvers import registry

    rows: list[dict[str, Any]] = registry.listing()
    formulations = list(catalog.references())
    if as_json:
        print(json.dumps({"format_version": 1, "solvers": rows, "formulations": formulations}))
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
