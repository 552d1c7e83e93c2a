"""The clustering SDP in SDPA sparse format, written from the CVXPY model's own conic form.

The file minimises ``c'x`` subject to ``sum F_i x_i - F_0`` being positive semidefinite, so an outside
solver prints neotag's objective with its own sign. Block 1 is X; block 2 is diagonal and holds the
linear constraints, each equation as two inequalities.
"""

from pathlib import Path

import numpy as np
from scipy import sparse

from neotag.errors import InputError
from neotag.models.clustering.sdp import build_sdp
from neotag.problems import ClusteringProblem


def write_sdpa(problem: ClusteringProblem, model: str, path: Path) -> None:
    data = build_sdp(problem, model).problem.get_problem_data("SCS")[0]
    equations = data["dims"].zero
    linear = data["dims"].zero + data["dims"].nonneg
    if len(data["b"]) != linear + problem.n * (problem.n + 1) // 2:  # there is a cone besides that of X
        raise InputError("An SDPA file takes only linear matrix_rows, and a constraint has others.")
    # SCS has b - Ax in the cone, so F_0 is -b and F_i is column i of -A.
    matrices = -sparse.hstack([sparse.csr_array(data["b"][:, None]), data["A"]], format="csr")
    inequalities = sparse.vstack([-matrices[:equations], matrices[:linear]], format="coo")
    cone = sparse.coo_array(matrices[linear:])
    # SCS lists the lower triangle by columns, with the entries off the diagonal times sqrt(2).
    rows, columns = (side[cone.row] + 1 for side in np.triu_indices(problem.n))
    values = np.where(rows == columns, cone.data, cone.data / np.sqrt(2))
    at = inequalities.row + 1
    entries = np.vstack(
        [
            np.column_stack([cone.col, np.full(cone.nnz, 1), rows, columns, values]),
            np.column_stack([inequalities.col, np.full(len(at), 2), at, at, inequalities.data]),
        ]
    )
    with open(path, "w", encoding="ascii", newline="\n") as file:
        file.write(
            f"* NEO-K-Means, {model} SDP: n {problem.n}, k {problem.k}, "
            f"overlap {problem.overlap!r}, outliers {problem.outliers!r}\n"
            f"{len(data['c'])}\n2\n{problem.n} {-inequalities.shape[0]}\n"
        )
        np.savetxt(file, data["c"][None], fmt="%.17g")
        entries = entries[entries[:, 4] != 0]
        np.savetxt(file, entries[np.argsort(entries[:, 0], kind="stable")], fmt="%d %d %d %d %.17g")
