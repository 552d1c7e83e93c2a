"""What an experiment is given, and what it hands back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from neotag.control import Progress
from neotag.io.table_text import frame_of
from neotag.results import Result, StopReason

AnyResult = TypeVar("AnyResult", bound=Result)

SLIDES = "Hou, Whang, Gleich and Dhillon, KDD 2015 (slides)"
PAPER = "Davidson, Gourru and Ravi, NeurIPS 2018"


@dataclass
class Findings:
    """An experiment's tables as they fill up, so that Ctrl-C loses no finished row.

    Attributes
    ----------
    notes : how to read the tables.
    differences : where the data or the settings are not the paper's.
    missing : the data files that were not found.
    """

    name: str
    title: str
    source: str
    rows: dict[str, list[Mapping[str, Any]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    interrupted: bool = False

    def add(self, table: str, **cells: Any) -> None:
        self.rows.setdefault(table, []).append(cells)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {title: frame_of(rows, rows[0]) for title, rows in self.rows.items()}


@dataclass(frozen=True)
class Bench:
    """The settings of one experiment, with its report."""

    report: Findings
    data: Path | None
    quick: bool
    seed: int
    time_limit: float | None
    progress: Progress

    def files(self, *names: str) -> list[Path] | None:
        """These files of the data folder; or None, and the report says which are missing."""
        found = [self.data / name for name in names if self.data and (self.data / name).is_file()]
        self.report.missing += [name for name in names if not self.data or self.data / name not in found]
        return found if len(found) == len(names) else None

    def seeds(self, count: int) -> Iterable[int]:
        return [(self.seed + at) % 2**32 for at in range(count)]

    def solve(self, solver: Callable[..., AnyResult], /, *problem: Any, **settings: Any) -> AnyResult:
        """Call `cluster`, `relax` or `describe`. Ctrl-C, which they absorb, ends the experiment."""
        result = solver(*problem, **{"seed": self.seed, "time_limit": self.time_limit, **settings})
        if result.stop_reason == StopReason.INTERRUPTED:
            raise KeyboardInterrupt
        cut_short = "Some runs were stopped by the time limit, so another machine may give other figures."
        if result.stop_reason == StopReason.TIME_LIMIT and cut_short not in self.report.notes:
            self.report.notes.append(cut_short)
        return result
