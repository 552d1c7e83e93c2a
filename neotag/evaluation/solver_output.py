"""The solution files that outside solvers write, read as claims that are still to be checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from neotag.results import Status

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


@dataclass(frozen=True)
class SolverOutput:
    """What a solver wrote. A variable that is missing from `values` is zero."""

    program: str
    status: Status
    objective: float | None = None
    values: dict[str, float] = field(default_factory=dict)


def _claim(
    program: str, status: Status, objective: re.Match[str] | None, values: Sequence[Sequence[str]]
) -> SolverOutput:
    if status in (Status.INFEASIBLE, Status.UNKNOWN):
        return SolverOutput(program, status)
    return SolverOutput(
        program, status, float(objective[1]) if objective else None, {n: float(v) for n, v in values}
    )


def parse_cbc(text: str) -> SolverOutput:
    """The file of ``cbc MODEL solve solution FILE``."""
    heading = text.partition("\n")[0]
    if heading.startswith(("Infeasible", "Integer infeasible")):
        status = Status.INFEASIBLE
    elif heading.startswith("Optimal"):
        status = Status.FEASIBLE if "within gap" in heading else Status.OPTIMAL
    elif heading.startswith("Stopped") and "no integer solution" not in heading:
        status = Status.FEASIBLE
    else:  # what follows is the fractional point of the relaxation
        status = Status.UNKNOWN
    objective = re.search(rf"objective value\s+({_NUMBER})", heading)
    if objective and float(objective[1]) >= 1e50:
        status = Status.UNKNOWN if status is Status.FEASIBLE else status
    values = re.findall(rf"^(?:\*\*)? *\d+ +(\S+) +({_NUMBER}) ", text, re.MULTILINE)
    return _claim("cbc", status, objective, values)


def parse_glpk(text: str, columns: Sequence[str]) -> SolverOutput:
    """The file of ``glpsol -w FILE``, which numbers the variables in the order of `columns`."""
    heading = re.search(rf"^s (?:mip|bas) \d+ (\d+) (\w(?: \w)?) ({_NUMBER})$", text, re.MULTILINE)
    if heading is None or not text.rstrip().endswith("e o f"):
        raise ValueError("it is cut short")
    if int(heading[1]) != len(columns):
        raise ValueError(f"it has {int(heading[1]):,} variables, and the model has {len(columns):,}")
    statuses = {"o": Status.OPTIMAL, "f f": Status.OPTIMAL, "f": Status.FEASIBLE, "n": Status.INFEASIBLE}
    status = statuses.get(heading[2], statuses.get(heading[2][0], Status.UNKNOWN))
    numbered = re.findall(rf"^j (\d+) (?:[a-z] )?({_NUMBER})", text, re.MULTILINE)
    values = [(columns[int(number) - 1], value) for number, value in numbered]
    return _claim("glpk", status, re.match("(.*)", heading[3]), values)


def parse_glpk_report(text: str) -> SolverOutput:
    """The file of ``glpsol -o FILE``."""
    statuses = {
        "INTEGER OPTIMAL": Status.OPTIMAL,
        "OPTIMAL": Status.OPTIMAL,
        "INTEGER NON-OPTIMAL": Status.FEASIBLE,
        "INTEGER EMPTY": Status.INFEASIBLE,
    }
    heading = re.search(r"^Status: +(.*\S)", text, re.MULTILINE)
    status = statuses.get(heading[1] if heading else "", Status.UNKNOWN)
    if status in (Status.OPTIMAL, Status.FEASIBLE) and "End of output" not in text:
        raise ValueError("it is cut short")
    # A long name has a line to itself; a star or a basis status may precede the value.
    row = rf"^ *\d+ (\S+)\s+(?:\* +|[BN][LUFS]? +)?({_NUMBER})"
    values = re.findall(row, text.partition("Column name")[2], re.MULTILINE)
    objective = re.search(rf"^Objective:.*?({_NUMBER}) \(M", text, re.MULTILINE)
    return _claim("glpk", status, objective, values)


def _highs_status(text: str, has_answer: bool) -> Status:
    heading = re.search(r"^Model status:?\s+(.*\S)", text, re.MULTILINE)
    said = heading[1] if heading else ""
    if said == "Infeasible":
        return Status.INFEASIBLE
    if not has_answer:
        return Status.UNKNOWN
    return Status.OPTIMAL if said == "Optimal" else Status.FEASIBLE


def parse_highs(text: str) -> SolverOutput:
    """The file of ``highs --solution_file FILE`` or ``writeSolution``, in its raw or sparse style."""
    primal = text.partition("# Primal solution values")[2].partition("# Dual")[0]
    head, _, columns = primal.partition("# Rows")[0].partition("# Columns")
    values = re.findall(rf"^(\S+) ({_NUMBER})(?: \d+)?$", columns, re.MULTILINE)
    if columns and abs(int(columns.split()[0])) != len(values):
        raise ValueError("it is cut short")
    status = _highs_status(text, head.split()[:1] == ["Feasible"])
    return _claim("highs", status, re.search(rf"Objective ({_NUMBER})", head), values)


def parse_highs_table(text: str) -> SolverOutput:
    """HiGHS's pretty style: index, status, lower, upper, primal, dual, type and name, some of them blank."""
    if "Model status" not in text:
        raise ValueError("it is cut short")
    bound = rf"(?:{_NUMBER}|-?inf)"
    row = rf"^ *\d+ +(?:[A-Z]{{2}} +)?{bound} +{bound} +({_NUMBER}) .* (\S+) *$"
    values = [(name, value) for value, name in re.findall(row, text.partition("\nRows")[0], re.MULTILINE)]
    objective = re.search(rf"^Objective value: +({_NUMBER})", text, re.MULTILINE)
    return _claim("highs", _highs_status(text, bool(values and objective)), objective, values)


def parse_scip(text: str) -> SolverOutput:
    """The file of SCIP's ``write solution FILE``, or of ``writeBestSol``, which has no status."""
    said = heading[1] if (heading := re.match(r"solution status: *(.*\S)", text)) else ""
    objective = re.search(rf"^objective value: *({_NUMBER})", text, re.MULTILINE)
    if objective is None:
        return SolverOutput("scip", Status.INFEASIBLE if said == "infeasible" else Status.UNKNOWN)
    status = Status.OPTIMAL if said == "optimal solution found" else Status.FEASIBLE
    return _claim("scip", status, objective, _name_value_pairs(text[objective.end() :]))


def parse_plain(text: str) -> SolverOutput:
    """Lines of a name and a value, as in Gurobi's .sol files and MIPLIB's, which start with ``=obj=``."""
    objective = re.search(rf"^(?:# *Objective value *=|=obj=) *({_NUMBER})", text, re.MULTILINE)
    program = "gurobi" if re.match(r"# (Solution for model|Objective value|MIP start)", text) else "outside"
    return _claim(program, Status.FEASIBLE, objective, _name_value_pairs(text))


def _name_value_pairs(text: str) -> list[tuple[str, ...]]:
    pairs = []
    for line in map(str.strip, text.splitlines()):
        if line and not line.startswith(("#", "=obj=")):
            if not (pair := re.fullmatch(rf"(\S+)\s+({_NUMBER})(?:\s+\(obj:.*\))?", line)):
                raise ValueError(f"the line {line[:60]!r} is not a name and a value")
            pairs.append(pair.groups())
    if len({name for name, _ in pairs}) < len(pairs):
        raise ValueError("it gives one variable several values")
    return pairs


def parse_sat(text: str, columns: Sequence[str]) -> SolverOutput:
    """A SAT solver's ``s`` and ``v`` lines. Variable 1 is the first of `columns`."""
    if not re.search(r"^s SATISFIABLE", text, re.MULTILINE):
        refuted = re.search(r"^s UNSATISFIABLE", text, re.MULTILINE)
        return SolverOutput("sat", Status.INFEASIBLE if refuted else Status.UNKNOWN)
    literals = [int(word) for line in re.findall(r"^v (.*)", text, re.MULTILINE) for word in line.split()]
    if literals[-1:] != [0]:
        raise ValueError("it is cut short, or lists no assignment")
    return SolverOutput(
        "sat", Status.FEASIBLE, None, {columns[at - 1]: 1.0 for at in literals if 0 < at <= len(columns)}
    )
