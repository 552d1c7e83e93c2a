"""`sweep`: run what a study lacks, saving each run as it ends."""

import pickle
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from neotag.control import Progress, Run
from neotag.errors import InputError, SolverError
from neotag.inputs.datasets import Dataset, read_dataset
from neotag.io.atomic import check_writable
from neotag.io.result_files import load, save
from neotag.io.source import FilePath
from neotag.io.table_text import frame_of, write_table
from neotag.notes import about
from neotag.options import positive_whole
from neotag.processes.local import run_locally
from neotag.processes.on_dask import LostScheduler, run_on_dask
from neotag.processes.worker import Failure
from neotag.results import Result, StopReason
from neotag.studies.figures import SHAPE, TRUTH_SCORES, figures
from neotag.studies.sweeps.jobs import Code, Job, Order
from neotag.studies.sweeps.sources import digests
from neotag.studies.sweeps.study import Study, load_study
from neotag.studies.tasks import SETTINGS

TABLE_NAME = "runs.csv"
_FIGURES = (
    *("objective", "bound", "violation", "cover_objective", "normalized_cut", "unassigned"),
    *(*SHAPE, "estimated_k", "estimated_overlap", "estimated_outliers"),
    *(*TRUTH_SCORES, "tags", "forgotten", "coverage", "descriptor_f1", "held_out_f1", "p_value"),
)
_RECORD = ("solved_by", "stop_reason", "seconds", "error", "file")
_MAX_NOTES = 10


def sweep(
    study: FilePath | Mapping[str, Any],
    *,
    folder: FilePath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Run a grid of data, parameters, methods, formulations and seeds, and return a row for each run.

    Each finished run is saved at once, under a hash of its data and settings, and is not run again.
    A run that fails has the status "error", and is tried again next time. Ctrl-C ends the sweep and
    leaves the unfinished runs "pending".

    Parameters
    ----------
    study : a TOML file, or a dict of the same shape, which may hold data in place of paths.
    folder : where the runs are kept. For ``study.toml`` it is ``study-runs`` beside it by default.
    workers : how many local processes; by default one a core. They share the cores between them.
    scheduler : the address of a Dask scheduler to use instead.
    seed, time_limit : in place of those at the top of the study. The limit is for each run.
    dry_run : only read the data and the saved runs.

    Examples
    --------
    >>> import tempfile, networkx as nx
    >>> study = {"data": {"club": {"graph": nx.karate_club_graph()}}, "cluster": {"k": [2, 3]}}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sweep(study, folder=folder, dry_run=True)["status"].tolist()
    ['pending', 'pending']
    """
    _check_placement(workers, scheduler)
    given = {"seed": seed, "time_limit": time_limit}
    grid = load_study(study, {name: value for name, value in given.items() if value is not None})
    store = _Store(_prepare(study, folder, dry_run))
    with Run(None, progress) as run:
        with run.stage("read"):
            datasets = _read(grid, run)
        rows, missing = _plan(grid, datasets, store)
        reused = len(store.cells)
        if missing and not dry_run and not run.interrupted:
            with run.stage("sweep"):
                _run_missing(missing, datasets, store, workers, scheduler, run)
    table = store.table(rows)
    unread = [each for each in datasets.values() if isinstance(each, Failure)]
    failures = [*unread, *store.failures]
    table.attrs |= {
        "interrupted": run.interrupted,
        "reused": reused,
        "solved": len(store.cells) - reused - len(store.failures),
        "bad_input": bool(failures) and all(failure.bad_input for failure in failures),
    }
    if not dry_run:
        write_table(table, store.folder / TABLE_NAME)
    return table


def _check_placement(workers: Any, scheduler: Any) -> None:
    if workers is not None:
        positive_whole("workers", workers)
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError(f"The scheduler must be an address such as tcp://HOST:8786, not {scheduler!r}.")
    if workers is not None and scheduler is not None:
        raise InputError("The number of workers is for local processes; a scheduler has its own.")


def _prepare(study: Any, folder: FilePath | None, dry_run: bool) -> Path:
    if folder is None and isinstance(study, Mapping):
        raise InputError("A study that is not a file needs folder=, the place to keep its runs.")
    path = Path(Path(study).with_name(f"{Path(study).stem}-runs") if folder is None else folder).expanduser()
    if not dry_run:
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from error
        check_writable(path / TABLE_NAME)
    return path


def _read(grid: Study, run: Run) -> dict[str, Dataset | Failure]:
    datasets: dict[str, Dataset | Failure] = {}
    for name in dict.fromkeys(job.data for job in grid.jobs):
        if run.interrupted:
            raise KeyboardInterrupt
        run.report(name)
        try:
            datasets[name] = read_dataset(grid.sources[name], grid.base)
        except Exception as error:
            datasets[name] = Failure.of(error)
    return datasets


class _Store:
    """The folder of saved runs, with the table cells of those that this study has."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.cells: dict[str, dict[str, Any]] = {}
        self.failures: list[Failure] = []
        self._notes: dict[str, tuple[str, ...]] = {}

    def recall(self, order: Order) -> bool:
        if order.file_name not in self.cells:
            try:
                self._list(order, load(self.folder / order.file_name))
            except InputError:  # absent or damaged: either way it is still to be run
                return False
        return True

    def keep(self, order: Order, outcome: Result | Failure) -> None:
        if isinstance(outcome, Result) and outcome.stop_reason == StopReason.INTERRUPTED:
            outcome = Failure("The run was interrupted.")
        if isinstance(outcome, Failure):
            self.failures.append(outcome)
            self.cells[order.file_name] = _failed(outcome)
        else:
            save(outcome, self.folder / order.file_name)
            self._list(order, outcome)

    def _list(self, order: Order, result: Result) -> None:
        where = {"solved_by": result.solver.name, "file": str((self.folder / order.file_name).absolute())}
        self.cells[order.file_name] = figures(result) | where
        used = result.parameters.get("clustering", result.parameters)
        for name in ("k", "overlap", "outliers"):
            if order.settings.get(name) == "auto":
                self.cells[order.file_name][f"estimated_{name}"] = used[name]
        self._notes[order.file_name] = result.notes

    def table(self, planned: list[tuple[Job, Order | Failure]]) -> pd.DataFrame:
        rows = []
        notes = Counter[str]()
        used: dict[str, None] = {}
        for job, order in planned:
            if isinstance(order, Failure):
                outcome = _failed(order)
            else:
                outcome = self.cells.get(order.file_name, {"status": "pending"})
                notes.update(about(job.data, note) for note in self._notes.get(order.file_name, ()))
            settings = {
                f"formulation_{name}" if name in ("status", *_FIGURES, *_RECORD) else name: value
                for name, value in job.cells().items()
            }
            used |= dict.fromkeys(settings)
            rows.append(settings | outcome)
        first = [
            "task",
            "data",
            *(name for name in SETTINGS["cluster"] if name not in ("time_limit", "seed")),
        ]
        ordered = [*(name for name in first if name in used), *(n for n in used if n not in (*first, "seed"))]
        found = [name for name in _FIGURES if name in _FIGURES[:2] or any(name in row for row in rows)]
        texts = ("solved_by", "stop_reason", "error", "file")
        table = frame_of(rows, [*ordered, "seed", "status", *found, *_RECORD], text=texts)
        shown = [note for note, _ in notes.most_common(_MAX_NOTES)]
        if len(notes) > _MAX_NOTES:
            shown.append(f"The saved runs have {len(notes) - _MAX_NOTES:,} more notes.")
        table.attrs = {"kind": "sweep", "folder": str(self.folder), "notes": shown}
        return table


def _failed(failure: Failure) -> dict[str, Any]:
    return {"status": "error", "error": failure.message}


def _plan(
    grid: Study, datasets: Mapping[str, Dataset | Failure], store: _Store
) -> tuple[list[tuple[Job, Order | Failure]], list[tuple[Order, str]]]:
    """A row for each distinct point of the grid, and the orders that have no saved result."""
    code = Code()
    missing = {}
    contents = {name: digests(each) for name, each in datasets.items() if isinstance(each, Dataset)}
    rows: dict[tuple[str, str], tuple[Job, Order | Failure]] = {}
    for job in grid.jobs:
        if isinstance(dataset := datasets[job.data], Failure):
            rows[job.data, repr(job.cells())] = (job, dataset)
            continue
        order = job.order(contents[job.data], code)
        rows.setdefault((job.data, order.file_name), (job, order))
        if order.file_name not in missing and not store.recall(order):
            missing[order.file_name] = (order, job.data)
    # One data set after the other, so that a worker holds one at a time and gets each once.
    position = {name: at for at, name in enumerate(datasets)}
    return list(rows.values()), sorted(missing.values(), key=lambda pair: position[pair[1]])


def _run_missing(
    missing: list[tuple[Order, str]],
    datasets: Mapping[str, Dataset | Failure],
    store: _Store,
    workers: int | None,
    scheduler: str | None,
    run: Run,
) -> None:
    pickled = {name: pickle.dumps(datasets[name]) for name in dict.fromkeys(name for _, name in missing)}
    total = len(store.cells) + len(missing)

    def report() -> None:
        failed = f", {len(store.failures):,} failed" if store.failures else ""
        run.report(f"{len(store.cells):,} of {total:,} runs{failed}")

    report()
    if scheduler is None:
        outcomes = run_locally(missing, pickled, workers, run)
    else:
        outcomes = run_on_dask(missing, pickled, scheduler, run)
    with closing(outcomes):
        try:
            for order, outcome in outcomes:
                store.keep(order, outcome)
                report()
        except LostScheduler as error:
            raise SolverError(f"{error}; run the sweep again to resume.") from None
