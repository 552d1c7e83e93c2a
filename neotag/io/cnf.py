"""DIMACS CNF, made from the rows of the Pyomo instance, so that the model keeps one definition."""

import math
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from pyomo.repn.plugins.standard_form import LinearStandardFormCompiler
from scipy import sparse

from neotag.errors import InputError

_MOST_PAIRWISE = 6
_LARGEST_COEFFICIENT = 100


class _Clauses:
    def __init__(self, variables: int) -> None:
        self.variables = variables
        self.clauses: list[list[int]] = []

    def at_most(self, limit: int, literals: list[int]) -> None:
        if limit >= len(literals):
            return
        if limit < 0:
            self.clauses.append([])
        elif limit in (0, len(literals) - 1) or (limit == 1 and len(literals) <= _MOST_PAIRWISE):
            self.clauses += [[-literal for literal in group] for group in combinations(literals, limit + 1)]
        else:
            self._count(limit, literals)

    def _count(self, limit: int, literals: list[int]) -> None:
        """The sequential counter of Sinz (2005): ``seen[j]`` holds when over j literals so far are true."""
        before: list[int] = []
        for literal in literals:
            seen = list(range(self.variables + 1, self.variables + 1 + min(limit, len(before) + 1)))
            self.variables += len(seen)
            self.clauses.append([-literal, seen[0]])
            for j, earlier in enumerate(before):
                self.clauses.append([-earlier, seen[j]])
                self.clauses.append([-literal, -earlier, *seen[j + 1 : j + 2]])
            before = seen


def write_cnf(instance: Any, named: Mapping[str, Any], path: Path) -> list[str]:
    """Write the file, and return the names of variables 1, 2, ...; any further ones are counters."""
    form = LinearStandardFormCompiler().write(instance)
    kept = [at for at, variable in enumerate(form.columns) if variable.bounds != (0, 0)]
    columns = [form.columns[at] for at in kept]
    matrix = sparse.csr_array(form.A)[:, kept]
    if form.c.toarray()[:, kept].any():
        raise InputError(
            "A CNF file has no objective, so it is for the formulation feasibility; use .lp or .mps."
        )
    whole = (matrix.data % 1 == 0) & (np.abs(matrix.data) <= _LARGEST_COEFFICIENT)
    if not whole.all() or not all(each.is_integer() and each.bounds == (0, 1) for each in columns):
        raise InputError(
            "A CNF file takes only binary variables with small whole coefficients; use .lp or .mps."
        )
    formula = _Clauses(len(columns))
    for row, limit in enumerate(form.rhs):  # each is sum a x <= limit
        part = slice(matrix.indptr[row], matrix.indptr[row + 1])
        weights = matrix.data[part].astype(np.int64)
        literals = np.repeat((matrix.indices[part] + 1) * np.sign(weights), np.abs(weights))
        formula.at_most(math.floor(limit - weights[weights < 0].sum() + 1e-9), literals.tolist())
    with path.open("w", encoding="ascii") as stream:
        stream.write(f"p cnf {formula.variables} {len(formula.clauses)}\n")
        stream.writelines(" ".join(map(str, [*clause, "0\n"])) for clause in formula.clauses)
    names = {id(component): name for name, component in named.items()}
    return [names[id(variable)] for variable in columns]
