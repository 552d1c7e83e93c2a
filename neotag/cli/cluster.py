"""``neotag cluster`` and ``neotag relax``."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from neotag.cli.formulation_options import keywords
from neotag.cli.inputs import DataInput, FileOptions, InputData
from neotag.cli.options import RunOptions, option, with_option_groups
from neotag.cli.output import finish, print_line, print_outcome, print_table, progress_display
from neotag.errors import InputError
from neotag.labels import counted

if TYPE_CHECKING:
    from neotag.problems import ClusteringProblem
    from neotag.results import Cover, Relaxation


def _amount(flag: str, text: str) -> Any:
    try:
        if text.strip().lower() == "auto":
            return "auto"
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise InputError(f"{flag} takes a number such as 0.1, or 'auto'; not {text!r}.") from None


@dataclass
class ProblemOptions:
    """What to make of the data."""

    k: Annotated[int | None, option("Clusters", "How many clusters; required.", "-k", metavar="K")] = None
    overlap: Annotated[
        str, option("Clusters", "Assignments beyond one an item, as a share of the items.", metavar="A|auto")
    ] = "0"
    outliers: Annotated[
        str, option("Clusters", "The share of items that may be in no cluster.", metavar="B|auto")
    ] = "0"
    standardize: Annotated[
        bool, option("Clusters", "Scale each column of the vectors to unit variance.", "--standardize")
    ] = False
    kernel: Annotated[str, option("Clusters", "For vectors: linear or rbf.", metavar="NAME")] = "linear"
    gamma: Annotated[float | None, option("Clusters", "The RBF kernel is exp(-gamma d^2).")] = None

    def problem(self, read: InputData) -> "ClusteringProblem":
        from neotag.problems import ClusteringProblem

        if self.k is None:
            raise InputError("Give the number of clusters with -k.")
        common = (read.data, self.k, _amount("--overlap", self.overlap), _amount("--outliers", self.outliers))
        if read.kind == "vectors":
            kernel: Any = self.kernel.lower()
            return ClusteringProblem.from_vectors(
                *common, weights=read.weights, standardize=self.standardize, kernel=kernel, gamma=self.gamma
            )
        if self.standardize or self.kernel != "linear" or self.gamma is not None:
            raise InputError("--standardize, --kernel and --gamma apply only to --vectors.")
        if read.kind == "graph":
            return ClusteringProblem.from_graph(*common)
        return ClusteringProblem.from_kernel(*common, weights=read.weights)


@dataclass
class MethodOptions:
    """How to relax; `cluster` and `relax` share these."""

    method: Annotated[
        str,
        option(
            "Method",
            "auto, sdp, lowrank or alm. To cluster, also iterative, sampled, two-level, louvain or spectral.",
            metavar="NAME",
        ),
    ] = "auto"
    model: Annotated[str, option("Method", "The relaxation: tight or published.", metavar="NAME")] = "tight"
    bound: Annotated[
        bool | None, option("Method", "Certify a lower bound, at any size.", "--bound/--no-bound")
    ] = None
    restarts: Annotated[int | None, option("Method", "How many starts to try.", metavar="N")] = None
    rank: Annotated[
        int | None, option("Method", "Columns of the low-rank factor; by default k.", metavar="R")
    ] = None
    warm_start: Annotated[
        Path | None, option("Method", "A saved result, or a file of clusters, to start from.", metavar="FILE")
    ] = None
    tolerance: Annotated[float | None, option("Method", "The accuracy of the relaxation.")] = None
    max_iterations: Annotated[
        int | None, option("Method", "The most steps of the relaxation.", metavar="N")
    ] = None
    sdp_solver: Annotated[
        str | None, option("Method", "scs, clarabel, or another that CVXPY knows.", metavar="NAME")
    ] = None
    sdp_option: Annotated[
        list[str] | None, option("Method", "Passed on to the SDP solver.", metavar="NAME=VALUE")
    ] = None

    def arguments(self, files: FileOptions) -> dict[str, Any]:
        """Keywords for `neotag.cluster` and `neotag.relax`."""
        plain = ("bound", "restarts", "rank", "tolerance", "max_iterations")
        return {name: getattr(self, name) for name in plain} | {
            "method": self.method.lower(),
            "model": self.model.lower(),
            "warm_start": self.warm_start and _read_start(self.warm_start, files),
            "solver": self.sdp_solver,
            "solver_options": keywords("--sdp-option", self.sdp_option),
        }


def _read_start(path: Path, files: FileOptions) -> Any:
    from neotag.io.result_files import load
    from neotag.results import Relaxation

    with contextlib.suppress(InputError):  # if it is no result, the reader of clusters says what is wrong
        if isinstance(saved := load(path), Relaxation):
            return saved
    return files.read_clusters(path)


@dataclass
class CoverOptions:
    """What happens after the relaxation."""

    allow_duplicates: Annotated[
        bool, option("Method", "Let clusters be near-copies of each other.", "--allow-duplicates")
    ] = False
    refine: Annotated[
        bool | None,
        option(
            "Method", "Local search; on, except for iterative, louvain and spectral.", "--refine/--no-refine"
        ),
    ] = None


@dataclass
class SdpSolverAliases:
    """Where there is no description solver, the plain flags name the SDP's."""

    solver: Annotated[str | None, option("Method", "The same as --sdp-solver.", metavar="NAME")] = None
    solver_option: Annotated[
        list[str] | None, option("Method", "The same as --sdp-option.", metavar="NAME=VALUE")
    ] = None

    def apply(self, method: MethodOptions) -> MethodOptions:
        options = [*(method.sdp_option or ()), *(self.solver_option or ())]
        return replace(method, sdp_solver=self.solver or method.sdp_solver, sdp_option=options)


@with_option_groups
def cluster(
    data: DataInput,
    shape: ProblemOptions,
    method: MethodOptions,
    aliases: SdpSolverAliases,
    after: CoverOptions,
    files: FileOptions,
    run: RunOptions,
) -> None:
    """Find clusters that may overlap and leave items out."""
    import neotag

    with progress_display() as progress:
        read = data.read(files)
        result = neotag.cluster(
            shape.problem(read),
            **aliases.apply(method).arguments(files),
            **vars(after),
            truth=read.truth,
            seed=run.seed,
            time_limit=run.time_left(),
            progress=progress,
        )
    finish(result, show_cover, run.as_json, run.output)


@with_option_groups
def relax(
    data: DataInput,
    shape: ProblemOptions,
    method: MethodOptions,
    aliases: SdpSolverAliases,
    files: FileOptions,
    run: RunOptions,
) -> None:
    """Solve the SDP or its low-rank model, without rounding."""
    import neotag

    with progress_display() as progress:
        result = neotag.relax(
            shape.problem(data.read(files)),
            **aliases.apply(method).arguments(files),
            seed=run.seed,
            time_limit=run.time_left(),
            progress=progress,
        )
    finish(result, show_relaxation, run.as_json, run.output)


def _value(number: float) -> str:
    return f"{number:.6f}" if 1e-4 <= abs(number) < 1e9 or number == 0 else f"{number:.6e}"


def _print_objective(result: "Cover | Relaxation") -> None:
    bound = (
        "" if result.bound is None else f" (lower bound {_value(result.bound)}, gap {result.gap or 0:.3g})"
    )
    print_line(f"Objective: {'none' if result.objective is None else _value(result.objective)}{bound}")


def show_cover(result: "Cover") -> None:
    print_outcome(result)
    _print_objective(result)
    scores = result.metrics
    if "normalized_cut" in scores:
        print_line(
            f"Normalised cut: {scores['normalized_cut']:.6f}; mean conductance {scores['conductance']:.4f}"
        )
    table = result.summary()
    table[table.columns[3]] = table[table.columns[3]].map(
        "{:.6f}".format if "normalized_cut" in scores else _value
    )
    print_line()
    print_table(list(table.columns), table.itertuples(index=False), left=["cluster", "members"])
    shared = int((result.memberships().sum(axis=1) > 1).sum())
    print_line()
    print_line(
        f"Of {counted(len(result.items), 'item')}, {shared:,} in several clusters "
        f"and {len(result.unassigned):,} in none."
    )
    if "f1" in scores:
        print_line(
            f"Against the truth: F1 {scores['f1']:.3f} (by true class {scores['f1_truth']:.3f}, by cluster "
            f"{scores['f1_found']:.3f}), overlapping NMI {scores['overlapping_nmi']:.3f}, "
            f"Omega {scores['omega']:.3f}."
        )
        print_line(f"Control: one cluster of everything has F1 {scores['f1_control']:.3f} by true class.")


def show_relaxation(result: "Relaxation") -> None:
    print_outcome(result)
    print_line(f"Model: {result.parameters['model']}, after {counted(result.iterations, 'iteration')}")
    _print_objective(result)
    if result.max_violation is not None:
        print_line(f"Largest violation: {result.max_violation:.1e}")
