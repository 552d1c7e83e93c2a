"""Telling which program wrote a solution file, and reading it."""

import re
from collections.abc import Sequence
from pathlib import Path

from neotag.errors import InputError, named
from neotag.evaluation import solver_output
from neotag.evaluation.solver_output import SolverOutput


def read_solution(path: Path, columns: Sequence[str] | None) -> SolverOutput:
    """`columns` is the exported model's variables in order, which the formats without names need."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    by_name = {
        r"\AModel status": solver_output.parse_highs,
        r"\AColumns\n": solver_output.parse_highs_table,
        r"\A.* - objective value": solver_output.parse_cbc,
        r"\AProblem:": solver_output.parse_glpk_report,
        r"\A(solution status:|objective value:|no solution available)": solver_output.parse_scip,
        r"\A(\s*(#|=obj=).*\n)*\s*\w+\(\w+\)[ \t]+\S+\s*(\n|\Z)": solver_output.parse_plain,
    }
    by_number = {
        r"^s (mip|bas) ": solver_output.parse_glpk,
        r"^(s (UN)?SATISFIABLE|[cs] UNKNOWN)": solver_output.parse_sat,
    }
    try:
        for signature, parse in by_name.items():
            if re.search(signature, text):
                return parse(text)
        for signature, parse_numbered in by_number.items():
            if re.search(signature, text, re.MULTILINE):
                if columns is None:
                    raise ValueError(
                        f"it only numbers its variables; name the exported file with {named('model')}"
                    )
                return parse_numbered(text, columns)
    except (ValueError, IndexError) as error:
        raise InputError(f"Cannot read the solution {path}: {error}.") from error
    raise InputError(
        f"{path} is neither a neotag result nor a solution file of HiGHS, CBC, GLPK, SCIP or a SAT solver, "
        "nor lines of an exported variable and its value."
    )
