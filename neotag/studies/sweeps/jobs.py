"""One run of a sweep: what identifies it, and how it is solved."""

import functools
import hashlib
import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from neotag import plugins
from neotag.errors import SolverError
from neotag.models.description.catalog import BUILT_IN, make_formulation
from neotag.models.description.formulation import Formulation
from neotag.results import Result
from neotag.solvers import registry
from neotag.studies.sweeps.datasets import Dataset
from neotag.studies.sweeps.keys import DEFAULTS, DESCRIBING
from neotag.studies.timing import preload, timed

_RENAMED = {"sdp_solver": "solver", "sdp_options": "solver_options"}


@dataclass(frozen=True, eq=False)
class Job:
    """One point of the grid."""

    task: str
    data: str
    formulation: Formulation | None
    settings: Mapping[str, Any]

    def cells(self) -> dict[str, Any]:
        """Its columns in the table."""
        options = {} if self.formulation is None else self.formulation.parameters()
        # A user's formulation may have a keyword such as k; and `bound` is also a result.
        options = {f"formulation_{n}" if n in self.settings else n: v for n, v in options.items()}
        named = {} if self.formulation is None else {"formulation": self.formulation.reference}
        cells = {"task": self.task, "data": self.data, **self.settings, **named, **options}
        return {"with_bound" if name == "bound" else name: _as_cell(value) for name, value in cells.items()}

    def order(self, dataset: Dataset, code: "Code") -> "Order":
        settings = {name: value for name, value in self.settings.items() if value != DEFAULTS.get(name)}
        chosen = self.formulation
        formulation = None if chosen is None else (chosen.reference, chosen.parameters())
        names = [formulation[0]] if formulation and formulation[0] not in BUILT_IN else []
        names += [settings[key] for key in ("solver", "sdp_solver") if key in settings]
        return Order(self.task, settings, formulation, dataset.digest(self.task), code.versions(names))


def _as_cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else value


class Code:
    """Neotag's version and the source of a user's formulations and solvers, which are inputs too."""

    def __init__(self) -> None:
        self._version, self._solvers = metadata.version("neotag"), registry.references()
        self._source = functools.cache(self._read_source)

    def versions(self, names: list[str]) -> dict[str, str]:
        own = (
            name for name in names if name not in registry.BUILT_IN and (":" in name or name in self._solvers)
        )
        return {"neotag": self._version} | {name: self._source(name) for name in own}

    def _read_source(self, name: str) -> str:
        found = plugins.load(self._solvers.get(name, name))
        digest = hashlib.sha256()
        for kind in (found if isinstance(found, type) else type(found)).__mro__:
            file = getattr(inspect.getmodule(kind), "__file__", None)
            if file and kind.__module__.partition(".")[0] not in ("neotag", "abc", "typing"):
                digest.update(Path(file).read_bytes().replace(b"\r\n", b"\n"))
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Order:
    """Everything that decides a run's result, and nothing else."""

    task: str
    settings: Mapping[str, Any]
    formulation: tuple[str, Mapping[str, Any]] | None
    data: Mapping[str, str]
    code: Mapping[str, str]

    @functools.cached_property
    def file_name(self) -> str:
        content = [self.task, self.settings, self.formulation, self.data, self.code]
        digest = hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()
        return f"{self.task}-{digest[:24]}.json"

    def solve(self, dataset: Dataset, code: Code) -> Result:
        here = code.versions([name for name in self.code if name != "neotag"])
        if differing := [name for name in self.code if here.get(name) != self.code[name]]:
            raise SolverError(
                f"The worker has another version of {differing[0]} than the sweep started with."
            )
        return timed(self._call(dataset), repeat_under=0)

    def _call(self, dataset: Dataset) -> Callable[[], Result]:
        import neotag

        rest = dict(self.settings)

        def take(*names: str) -> dict[str, Any]:
            return {name: rest.pop(name) for name in names if name in rest}

        run, describing = take("seed", "time_limit"), take(*DESCRIBING)
        top_tags, community = rest.pop("top_tags", None), rest.pop("community", None)
        formulation = self.formulation and make_formulation(*self.formulation)
        if formulation:
            preload("describe")
        if self.task == "describe":
            tagged = dataset.description_problem(top_tags, community)
            return functools.partial(neotag.describe, tagged, formulation, **describing, **run)
        amounts = (rest.pop("k"), rest.pop("overlap", 0.0), rest.pop("outliers", 0.0))
        problem = dataset.clustering_problem(*amounts, **take("standardize", "kernel", "gamma"))
        preload("cluster", "sdp")
        method = {_RENAMED.get(name, name): value for name, value in rest.items()}
        if self.task == "relax":
            return functools.partial(neotag.relax, problem, **method, **run)
        method["truth"] = dataset.truth
        if self.task == "cluster":
            return functools.partial(neotag.cluster, problem, **method, **run)
        options = {"cluster_options": method, "describe_options": describing}
        return functools.partial(
            neotag.explain, problem, dataset.tags(top_tags), formulation, **options, **run
        )
