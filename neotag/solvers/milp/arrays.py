"""A Pyomo instance as plain arrays, which is how the solvers with a Python library take it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neotag.solvers.milp.base import not_linear


@dataclass(frozen=True, eq=False)
class Arrays:
    """Minimise ``offset + cost x``, with ``lower <= x <= upper`` and a comparison of ``A x`` in each row.

    Attributes
    ----------
    integer : which variables are whole numbers.
    indptr, indices, data : the matrix A by rows, as in SciPy's CSR format.
    sense, limit : row i is at most `limit[i]` where `sense[i]` is 1, equal at 0, and at least it at -1.
    start : a valid answer to start from, or None.
    """

    cost: np.ndarray
    offset: float
    lower: np.ndarray
    upper: np.ndarray
    integer: np.ndarray
    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray
    sense: np.ndarray
    limit: np.ndarray
    start: np.ndarray | None

    @property
    def row_lower(self) -> np.ndarray:
        return np.where(self.sense <= 0, self.limit, -np.inf)

    @property
    def row_upper(self) -> np.ndarray:
        return np.where(self.sense >= 0, self.limit, np.inf)

    @property
    def bounded(self) -> bool:
        """Whether the variables' own bounds keep the objective from falling without end."""
        return bool(np.isfinite(np.where(self.cost > 0, self.lower, self.upper)[self.cost != 0]).all())

    def rows(self) -> list[tuple[list[int], list[float]]]:
        """The variables and coefficients of each row."""
        spans = map(slice, self.indptr[:-1], self.indptr[1:])
        return [(self.indices[span].tolist(), self.data[span].tolist()) for span in spans]


def _mixed_form(instance: Any) -> Any:
    """Each inequality with its own sense. Pyomo 6.11 renamed the option, and warns of the old name."""
    from pyomo.repn.plugins import standard_form
    from pyomo.version import version_info

    compiler = standard_form.LinearStandardFormCompiler()
    if version_info < (6, 11):
        return compiler.write(instance, mixed_form=True)
    return compiler.write(instance, format=standard_form.StandardFormFormat.MIXED_STANDARD_FORM)


def compile_instance(instance: Any, warm_start: bool) -> tuple[list[Any], Arrays] | None:
    """The variables in order, and the arrays. None if an inequality without variables does not hold."""
    from pyomo.common.errors import InfeasibleConstraintException, PyomoException
    from scipy import sparse

    try:
        form = _mixed_form(instance)
    except InfeasibleConstraintException:
        return None
    except (ValueError, PyomoException) as error:
        raise not_linear(error) from error
    variables = list(form.columns)
    matrix = sparse.csr_array(form.A)
    bounds = np.array([variable.bounds for variable in variables], dtype=float).reshape(-1, 2)
    return variables, Arrays(
        cost=form.c.toarray().ravel().astype(float),
        offset=float(form.c_offset[0]),
        lower=np.fmax(bounds[:, 0], -np.inf),
        upper=np.fmin(bounds[:, 1], np.inf),
        integer=np.array([not variable.is_continuous() for variable in variables]),
        indptr=matrix.indptr.astype(np.int32),
        indices=matrix.indices.astype(np.int32),
        data=matrix.data.astype(float),
        sense=np.array([row.bound_type for row in form.rows], dtype=int),
        limit=np.array(form.rhs, dtype=float),
        start=np.array([variable.value or 0 for variable in variables], dtype=float) if warm_start else None,
    )
