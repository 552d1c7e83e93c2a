"""Each option, once: its type, default, check and help.

The keywords of the Python functions, the command line's flags and the keys of a sweep are all made from
these classes. Nothing heavy may be imported here, or ``--help`` would be slow.
"""

import math
import numbers
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from neotag.control import Progress, Run, check_seed, check_time_limit
from neotag.errors import InputError
from neotag.policy import Policy

Amount: TypeAlias = float | Literal["auto"]
Count: TypeAlias = int | Literal["auto"]


@dataclass(frozen=True)
class Option:
    """How an option is typed and checked. A field without one is for Python callers alone.

    Attributes
    ----------
    kind : what a flag or a study file gives: int, float, bool, str, dict, or Path for a file.
        A list is one of pairs of ids.
    check : takes the name and a value other than None; returns the value to use, or raises `InputError`.
    key : its name as a flag and in a study file, where that is not the keyword.
    auto : whether the word "auto" is allowed beside values of `kind`.
    share : whether ``10%`` is another way to type 0.1.
    any_case : whether a flag or a study may give the name in capitals.
    """

    kind: type
    help: str
    check: Callable[[str, Any], Any] | None = None
    metavar: str | None = None
    key: str | None = None
    auto: bool = False
    share: bool = False
    any_case: bool = False

    def spelt(self, value: Any) -> Any:
        """A typed value as the functions take it. The capitals of ``module:Class`` stay."""
        return value.lower() if self.any_case and isinstance(value, str) and ":" not in value else value

    def checked(self, name: str, value: Any) -> Any:
        value = self.spelt(value)
        return value if value is None or self.check is None else self.check(name, value)


def positive_whole(name: str, value: Any) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
    return int(value)


def _at_least_two(name: str, value: Any) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < 2:
        raise InputError(f"{name} must be a whole number of at least 2, not {value!r}.")
    return int(value)


def _resamples(name: str, value: Any) -> int:
    """One subsample would say nothing about the items that it leaves out."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value == 1 or int(value) < 0:
        raise InputError(f"{name} must be a whole number of at least 2, or 0 for none; not {value!r}.")
    return int(value)


def _fraction(name: str, value: Any) -> float:
    if not (isinstance(value, float) and 0 < value < 1):
        raise InputError(f"{name} must be above 0 and below 1, not {value!r}.")
    return float(value)


def _model_name(_: str, value: Any) -> str:
    if value not in ("tight", "published"):
        raise InputError(f"The model must be 'tight' or 'published', not {value!r}.")
    return str(value)


def _seed(_: str, value: Any) -> int:
    return check_seed(value)


def _time_limit(_: str, value: Any) -> float | None:
    check_time_limit(value)
    return None if math.isinf(value) else float(value)


def declared(group: type) -> dict[str, tuple[Option, Any]]:
    """The options of a class, inherited ones too, each with its default."""
    return {
        each.name: (option, each.default)
        for each in fields(group)
        for option in getattr(each.type, "__metadata__", ())
    }


def keywords(group: type, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the `settings` of a command or a study that belong to a class, under their keywords."""
    keys = {name: option.key or name for name, (option, _) in declared(group).items()}
    return {name: settings[key] for name, key in keys.items() if key in settings}


@dataclass(frozen=True, kw_only=True, eq=False)
class Options:
    """A group of options, checked when it is made."""

    def __post_init__(self) -> None:
        for name, (option, default) in declared(type(self)).items():
            value = getattr(self, name)
            if value is None and default is None:
                continue
            if option.check is not None:
                value = option.check(name, value)
            object.__setattr__(self, name, bool(value) if option.kind is bool else value)

    def recorded(self) -> dict[str, Any]:
        """The values as a result saves them. Of an input, such as a warm start, only whether it was given."""
        kinds = {name: option.kind for name, (option, _) in declared(type(self)).items()}
        return {name: _as_saved(getattr(self, name), kind) for name, kind in kinds.items()}


def _as_saved(value: Any, kind: type) -> Any:
    if kind is Path:
        return value is not None
    if kind is dict:
        return {name: _as_saved(each, object) for name, each in (value or {}).items()}
    plain = value is None or (isinstance(value, int | float) and math.isfinite(value))
    return value if plain else str(getattr(value, "name", value))


@dataclass(frozen=True, kw_only=True, eq=False)
class ProblemOptions(Options):
    """What a command or a study makes of its data. `ClusteringProblem` checks these against the data."""

    k: Annotated[Count | None, Option(int, "How many clusters.", metavar="K|auto", auto=True)] = None
    overlap: Annotated[
        Amount,
        Option(
            float,
            "Extra memberships: 0.1 gives 100 items 110 in all.",
            metavar="A|auto",
            auto=True,
            share=True,
        ),
    ] = 0.0
    outliers: Annotated[
        Amount,
        Option(
            float, "The share of items that may be in no cluster.", metavar="B|auto", auto=True, share=True
        ),
    ] = 0.0
    objective: Annotated[
        str,
        Option(
            str,
            "For a graph: ncut, communities, smoothed, modularity or correlation. "
            "For vectors: neighbours. Or module:Class.",
            metavar="NAME",
            any_case=True,
        ),
    ] = "ncut"
    resolution: Annotated[
        float | None, Option(float, "For modularity: above 1 gives smaller clusters.", metavar="R")
    ] = None
    objective_options: Annotated[
        Mapping[str, Any] | None, Option(dict, "A parameter of the objective.", metavar="NAME=VALUE")
    ] = None
    use_tags: Annotated[
        bool | None, Option(bool, "Let the tags shape a graph's clusters; on for communities and smoothed.")
    ] = None
    standardize: Annotated[bool, Option(bool, "Scale each column of the vectors to unit variance.")] = False
    scaling: Annotated[
        str | None,
        Option(
            str,
            "Of a table's numbers: standard, robust (with logarithms where skewed) or none.",
            metavar="NAME",
            any_case=True,
        ),
    ] = None
    kernel: Annotated[str, Option(str, "For vectors: linear or rbf.", metavar="NAME", any_case=True)] = (
        "linear"
    )
    gamma: Annotated[float | None, Option(float, "The RBF kernel is exp(-gamma d^2).")] = None
    must_link: Annotated[Any, Option(list, "Two items are in the same clusters.", metavar="A B")] = None
    cannot_link: Annotated[Any, Option(list, "No cluster holds both items.", metavar="A B")] = None
    min_size: Annotated[Any, Option(str, "The fewest members of a cluster.", metavar="N|P%")] = None
    max_size: Annotated[Any, Option(str, "The most members of a cluster.", metavar="N|P%")] = None
    max_memberships: Annotated[
        int | None, Option(int, "The most clusters that an item may join.", positive_whole)
    ] = None


def _chosen(name: str) -> Option:
    return declared(ProblemOptions)[name][0]


@dataclass(frozen=True, kw_only=True, eq=False)
class DiscoverOptions(Options):
    """Those of `ProblemOptions` that `discover` chooses, unless they are given."""

    k: Annotated[Count, _chosen("k")] = "auto"
    overlap: Annotated[Amount, _chosen("overlap")] = "auto"
    outliers: Annotated[Amount, _chosen("outliers")] = "auto"
    objective: Annotated[str, _chosen("objective")] = "auto"
    objective_options: Annotated[Mapping[str, Any] | None, _chosen("objective_options")] = None
    use_tags: Annotated[
        bool | None, Option(bool, "Let the tags shape a graph's clusters. By default they do if that helps.")
    ] = None
    standardize: Annotated[
        bool | None, Option(bool, "Put the columns on one scale. By default a table's are, and vectors' not.")
    ] = None


@dataclass(frozen=True, kw_only=True, eq=False)
class TagOptions(Options):
    """What a command or a study makes of its tags."""

    top_tags: Annotated[int | None, Option(int, "Use only this many of the most frequent tags.")] = None


@dataclass(frozen=True, kw_only=True, eq=False)
class PeriodOptions(Options):
    """For tags that come with a period, such as a month."""

    community: Annotated[
        str | None, Option(str, "With periods: the one cluster to follow over time.", metavar="NAME")
    ] = None


@dataclass(frozen=True, kw_only=True, eq=False)
class RunOptions(Options):
    """What every call that solves takes."""

    seed: Annotated[int, Option(int, "The same input and seed give the same result.", _seed)] = 0
    time_limit: Annotated[
        float | None,
        Option(float, "Return the best answer found in this many seconds.", _time_limit, "SECONDS"),
    ] = None
    progress: Progress | None = None
    policy: Policy | None = field(default=None, repr=False)

    def start(self) -> Run:
        """Start the clock."""
        return Run(self.time_limit, self.progress, self.policy)

    def step_of(self, run: Run, share: float = 1.0) -> AbstractContextManager[Run]:
        """In place of `start`, for one step of a call that has started already."""
        return run.step(self.time_limit, share, self.progress, self.policy)


@dataclass(frozen=True, kw_only=True, eq=False)
class RelaxOptions(RunOptions):
    """How to relax a clustering problem. None leaves a setting to the method."""

    method: Annotated[
        Any,
        Option(
            str, "auto, or a clustering method that `neotag solvers` lists.", metavar="NAME", any_case=True
        ),
    ] = "auto"
    model: Annotated[
        str,
        Option(
            str,
            "The relaxation: tight, whose SDP bounds every cover, or published, as in the paper.",
            _model_name,
            "NAME",
            any_case=True,
        ),
    ] = "tight"
    bound: Annotated[bool | None, Option(bool, "Certify a lower bound, whatever the method.")] = False
    restarts: Annotated[int | None, Option(int, "How many starts to try.", positive_whole, "N")] = None
    rank: Annotated[
        int | None, Option(int, "Columns of the low-rank factor; by default k.", positive_whole, "R")
    ] = None
    warm_start: Annotated[
        Any, Option(Path, "A cover, a relaxation or k clusters to start from.", metavar="FILE")
    ] = None
    tolerance: Annotated[float | None, Option(float, "The accuracy of the relaxation.", _fraction)] = None
    max_iterations: Annotated[
        int | None, Option(int, "The most steps of the relaxation.", positive_whole, "N")
    ] = None
    solver: Annotated[
        Any,
        Option(
            str,
            "The solver of the SDP, or of a formulation's MILP; see `neotag solvers`.",
            metavar="NAME",
            key="sdp_solver",
        ),
    ] = None
    solver_options: Annotated[
        Mapping[str, Any] | None,
        Option(dict, "Passed on to that solver.", metavar="NAME=VALUE", key="sdp_options"),
    ] = None


@dataclass(frozen=True, kw_only=True, eq=False)
class ClusterOptions(RelaxOptions):
    """How to find a cover."""

    bound: Annotated[
        bool | None, Option(bool, "Certify a lower bound. By default only small problems get one.")
    ] = None
    scheduler: Annotated[
        str | None, Option(str, "Solve the blocks of a bound on this Dask scheduler.", metavar="ADDRESS")
    ] = None
    allow_duplicates: Annotated[
        bool,
        Option(bool, "Let clusters be near-copies of each other, with a Jaccard similarity above 0.9."),
    ] = False
    refine: Annotated[
        bool | None,
        Option(bool, "Improve the cover by local search; on, except for iterative, louvain and spectral."),
    ] = None
    resamples: Annotated[
        int | None,
        Option(int, "Refit on this many subsamples, to see which clusters are stable.", _resamples, "N"),
    ] = None
    truth: Any = None


@dataclass(frozen=True, kw_only=True, eq=False)
class SolverOptions(RunOptions):
    """How to solve a description problem."""

    solver: Annotated[
        Any,
        Option(
            str,
            "auto, one that `neotag solvers` lists, another that Pyomo knows, or module:Class.",
            metavar="NAME",
        ),
    ] = "auto"
    solver_options: Annotated[
        Mapping[str, Any] | None, Option(dict, "Passed on to the named solver.", metavar="NAME=VALUE")
    ] = None
    presolve: Annotated[bool, Option(bool, "Shrink the problem first; the optimum stays the same.")] = True


@dataclass(frozen=True, kw_only=True, eq=False)
class DescribeOptions(SolverOptions):
    """How to solve a description problem, and how to test the answer."""

    folds: Annotated[
        int | None,
        Option(int, "Cross-validate: also score on held-out items, in this many folds.", _at_least_two, "N"),
    ] = None
    shuffles: Annotated[
        int | None,
        Option(
            int, "Test against this many shuffles of the clusters; 19 can give p = 0.05.", positive_whole, "N"
        ),
    ] = None


@dataclass(frozen=True, kw_only=True, eq=False)
class TradeoffOptions(SolverOptions):
    """How to draw tags against coverage."""

    budgets: Annotated[
        Any, Option(str, "Numbers of tags, or costs; by default up to twelve of them.", metavar="N,N,...")
    ] = None


@dataclass(frozen=True, kw_only=True, eq=False)
class AlternativesOptions(SolverOptions):
    """How to look for several descriptions."""

    count: Annotated[int, Option(int, "How many descriptions, the best included.", metavar="N")] = 3
