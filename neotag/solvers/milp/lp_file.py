"""Handing an instance to a command-line solver as an LP file, and taking its values back."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pyomo.common.errors import PyomoException
from pyomo.repn.plugins.lp_writer import LPWriter

from neotag.solvers.milp.base import not_linear

_CONSTANT = "ONE_VAR_CONSTANT"


@dataclass(frozen=True)
class LpFile:
    """`variables` is in order of first appearance, which is how GLPK numbers them."""

    variables: dict[str, Any]
    rows: int
    nonzeros: int

    @classmethod
    def write(cls, instance: Any, path: Path) -> Self:
        stream = io.StringIO()
        try:
            written = LPWriter().write(
                instance, stream, allow_quadratic_objective=False, allow_quadratic_constraint=False
            )
        except (ValueError, PyomoException) as error:
            raise not_linear(error) from error
        text = stream.getvalue()
        path.write_text(text, encoding="utf-8")
        terms = re.findall(rf"^[-+\d][^ \n]* (x\d+|{_CONSTANT})$", text, re.MULTILINE)
        rows = re.findall(r"^[cr]_[elu]_", text, re.MULTILINE)
        return cls({name: written.symbol_map.bySymbol[name] for name in terms}, len(rows), len(terms))

    def start(self) -> dict[str, float]:
        """The values that the variables hold now."""
        return {name: 1 if name == _CONSTANT else each.value or 0 for name, each in self.variables.items()}

    def load(self, values: Mapping[str, float]) -> None:
        for name, variable in self.variables.items():
            if name != _CONSTANT:
                variable.set_value(values.get(name, 0.0), skip_validation=True)
