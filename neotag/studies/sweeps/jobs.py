"""One run of a sweep: what identifies it, and how it is solved."""

import functools
import hashlib
import inspect
import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from neotag import plugins
from neotag.errors import SolverError
from neotag.inputs.datasets import Dataset
from neotag.models.description.catalog import BUILT_IN, make_formulation
from neotag.models.description.formulation import Formulation
from neotag.results import Result
from neotag.solvers import registry
from neotag.studies.tasks import SETTINGS, Task, prepare
from neotag.studies.timing import preload, timed


@dataclass(frozen=True, eq=False)
class Job:
    """One point of the grid, as the study names it. It becomes a row of the table."""

    task: Task
    data: str
    formulation: Formulation | None
    settings: Mapping[str, Any]

    def cells(self) -> dict[str, Any]:
        """Its columns in the table."""
        options = {} if self.formulation is None else self.formulation.parameters()
        # Names that would clash get a prefix: a formulation's own k, and `bound`, which is also a result.
        options = {f"formulation_{n}" if n in self.settings else n: v for n, v in options.items()}
        named = {} if self.formulation is None else {"formulation": self.formulation.reference}
        cells = {"task": self.task, "data": self.data, **self.settings, **named, **options}
        return {"with_bound" if name == "bound" else name: _as_cell(value) for name, value in cells.items()}

    def order(self, digests: Mapping[str, Mapping[str, str]], code: "Code") -> "Order":
        # Spelling a default out does not make a run another one.
        settings = {
            name: value for name, value in self.settings.items() if value != SETTINGS[self.task][name][1]
        }
        chosen = self.formulation
        formulation = None if chosen is None else (chosen.reference, chosen.parameters())
        names = [formulation[0]] if formulation and formulation[0] not in BUILT_IN else []
        names += [settings[key] for key in ("solver", "sdp_solver", "method") if key in settings]
        # An objective other than the default may read the tags too.
        used = digests["explain" if "objective" in settings else self.task]
        if ":" in settings.get("objective", ""):
            names.append(settings["objective"])
        return Order(self.task, settings, formulation, used, code.versions(names))


def _as_cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else value


class Code:
    """Neotag's version and the source of a user's formulations and solvers, which are inputs too."""

    def __init__(self) -> None:
        self._version = metadata.version("neotag")
        self._solvers = registry.references()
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


@functools.cache
def _code_of_this_worker() -> Code:
    return Code()


@dataclass(frozen=True, eq=False)
class Order:
    """What a worker is asked to solve: all that decides a result, so two equal jobs share one order."""

    task: Task
    settings: Mapping[str, Any]
    formulation: tuple[str, Mapping[str, Any]] | None
    data: Mapping[str, str]
    code: Mapping[str, str]

    @functools.cached_property
    def file_name(self) -> str:
        content = [self.task, self.settings, self.formulation, self.data, self.code]
        digest = hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()
        return f"{self.task}-{digest[:24]}.json"

    def solve(self, dataset: Dataset) -> Result:
        here = _code_of_this_worker().versions([name for name in self.code if name != "neotag"])
        if differing := [name for name in self.code if here.get(name) != self.code[name]]:
            raise SolverError(
                f"The worker has another version of {differing[0]} than the sweep started with."
            )
        formulation = None if self.formulation is None else make_formulation(*self.formulation)
        if formulation:
            preload("describe")
        if self.task != "describe":
            preload("cluster", "sdp")
        return timed(prepare(self.task, dataset, self.settings, formulation), repeat_under=0)
