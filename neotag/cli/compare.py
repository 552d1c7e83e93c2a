"""``neotag compare``."""

import inspect
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neotag.cli.cluster import ProblemOptions
from neotag.cli.formulation_options import FormulationOptions, keywords
from neotag.cli.inputs import ClusterInput, DataInput, FileOptions, TagInput
from neotag.cli.options import option, with_option_groups
from neotag.cli.output import ExitCode, progress_display
from neotag.cli.table_output import TableOutput
from neotag.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from neotag.models.description.formulation import Formulation

# The flags that belong to some formulations only.
_OWN_FLAGS = ("forget", "max_tags", "max_shared", "budget", "min_coverage", "size_weight")


def _list(help: str, *names: str) -> Any:
    return option("What to compare; repeat a flag, or use commas", help, *names, metavar="NAMES")


def _names(words: list[str] | None) -> list[str] | None:
    """Lower case, except for ``module:Class``."""
    names = [name.strip() for word in words or () for name in word.split(",") if name.strip()]
    return [name if ":" in name else name.lower() for name in dict.fromkeys(names)] if words else None


@dataclass
class Methods:
    method: Annotated[
        list[str] | None, _list("By default sdp, alm, lowrank and iterative.", "--method", "--methods")
    ] = None
    model: Annotated[list[str] | None, _list("published (the default up to 200 items) or tight.")] = None
    allow_duplicates: Annotated[
        bool, option("Clusters", "Let clusters be near-copies of each other.", "--allow-duplicates")
    ] = False


@dataclass
class Formulations(FormulationOptions):
    """The flags of ``describe``. Each goes to the formulations that take it."""

    formulation: Annotated[
        list[str] | None,
        _list(
            "By default basic, min-overlap, cover-or-forget and min-forget.",
            "--formulation",
            "--formulations",
        ),
    ] = None  # type: ignore[assignment]
    solver: Annotated[
        list[str] | None,
        _list("By default auto; for one formulation, highs, cbc and glpk too.", "--solver", "--solvers"),
    ] = None

    def make_all(self, files: FileOptions) -> list["Formulation"]:
        from neotag.models.description.catalog import find_formulation
        from neotag.studies.compare_formulations import DEFAULT_FORGET, DEFAULT_FORMULATIONS

        flags = {each.name: getattr(self, each.name) for each in fields(FormulationOptions)}
        names = _names(self.formulation)
        if names is None:
            names = [each.name for each in DEFAULT_FORMULATIONS]
            names += ["bounded"] * (self.max_tags is not None) + ["budgeted"] * (self.budget is not None)
        takes = {name: inspect.signature(find_formulation(name)).parameters for name in names}
        # What fits none is left in, for `make` to refuse.
        taken = {keyword for accepted in takes.values() for keyword in accepted}
        made = []
        for name, accepted in takes.items():
            unfit = taken - set(accepted)
            own: dict[str, Any] = (
                flags | dict.fromkeys(unfit.intersection(_OWN_FLAGS)) | {"formulation": name}
            )
            own["parameter"] = [
                w for w in self.parameter or () if unfit.isdisjoint(keywords("--parameter", [w]))
            ]
            if name == "cover-or-forget" and not self.formulation:
                own["forget"] = self.forget or [DEFAULT_FORGET]
            if name == "budgeted" and "cover-or-forget" in names:
                own["forget"] = None
            made.append(FormulationOptions(**own).make(files))
        return made


def _first_used(*groups: Any) -> str | None:
    """The first of these groups' flags that was given."""
    for group in groups:
        for each in fields(group):
            if getattr(group, each.name) not in (each.default, []):
                return "-k" if each.name == "k" else f"--{each.name.replace('_', '-')}"
    return None


@with_option_groups
def compare(
    methods: Methods,
    formulations: Formulations,
    data: DataInput,
    shape: ProblemOptions,
    tags: TagInput,
    clusters: ClusterInput,
    files: FileOptions,
    table_output: TableOutput,
    seed: Annotated[int, option("Run", "The same input and seed give the same figures.")] = 0,
    time_limit: Annotated[float | None, option("Run", "For each row.", metavar="SECONDS")] = None,
) -> None:
    """Put clustering methods, or description formulations and solvers, side by side."""
    import neotag

    to_cluster, to_describe = _first_used(data, shape, methods), _first_used(tags, clusters, formulations)
    if to_cluster and to_describe:
        raise InputError(
            f"{to_cluster} is for comparing clusterings and {to_describe} for descriptions; choose one."
        )
    if not to_cluster and not to_describe:
        raise InputError("Give --graph or --vectors with -k, or --tags with the clusters.")
    with progress_display() as progress:
        if to_cluster:
            read = data.read(files)
            problem: Any = shape.problem(read)
            arguments = {
                "methods": _names(methods.method),
                "model": _names(methods.model),
                "allow_duplicates": methods.allow_duplicates,
                "truth": read.truth,
            }
        else:
            arguments = {"formulations": formulations.make_all(files), "solvers": _names(formulations.solver)}
            problem = clusters.problem(tags, files)
        table = neotag.compare(problem, **arguments, seed=seed, time_limit=time_limit, progress=progress)
    table_output.deliver(table, _readable(table))
    raise typer.Exit(_exit_code(table))


def _readable(table: "pd.DataFrame") -> str:
    """The table, then the rows' notes, then the agreement of each pair."""
    import pandas as pd

    from neotag.studies.tables import format_table

    shown = table.drop(
        columns=["note", "f1_truth", "f1_control", "overlapping_nmi", "omega"], errors="ignore"
    )
    if "model" in shown:
        shown = shown.dropna(axis=1, how="all")
    parts = [format_table(shown)]
    if (noted := table["note"] != "").any():
        parts.append(format_table(table.loc[noted, [*table.columns[:2], "note"]]))
    if 2 < len(pairs := table.attrs["agreement"]) <= 12:
        rows = [
            [f"{at} {name}", *(f"{v:.3f}" for v in row.values())]
            for at, (name, row) in enumerate(pairs.items(), 1)
        ]
        parts.append(format_table(pd.DataFrame(rows, columns=["agreement", *range(1, len(rows) + 1)])))
    return "\n\n".join(parts)


def _exit_code(table: "pd.DataFrame") -> ExitCode:
    statuses = set(table["status"])
    if table.attrs["interrupted"]:
        return ExitCode.INTERRUPTED
    if table.attrs["agreement"] or statuses & {"optimal", "feasible"}:
        return ExitCode.ANSWER
    if "unknown" in statuses:
        return ExitCode.NO_ANSWER
    return ExitCode.INFEASIBLE if "infeasible" in statuses else ExitCode.BAD_INPUT
