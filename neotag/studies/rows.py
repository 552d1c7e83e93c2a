"""What the two kinds of comparison share: running the rows, and the agreement between them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from neotag.control import Progress
from neotag.errors import InputError, NeotagError, SolverUnavailableError, TooLargeError
from neotag.notes import about
from neotag.results import Result, StopReason


@dataclass
class Row:
    """One way to solve. `solve` fills in `cells` and `results`, whose last is the answer."""

    label: str
    cells: dict[str, Any]
    solve: Callable[["Row", Progress], None]
    results: list[Result] = field(default_factory=list)

    @property
    def interrupted(self) -> bool:
        return any(result.stop_reason == StopReason.INTERRUPTED for result in self.results)

    def skip(self, why: str) -> None:
        self.cells |= {"status": "skipped", "note": why}


def several(given: Any, what: str) -> list[Any]:
    """One value or many, as a list without repeats."""
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not values:
        raise InputError(f"Give at least one {what}.")
    return [value for at, value in enumerate(values) if not (isinstance(value, str) and value in values[:at])]


def prefixed(progress: Progress | None, prefix: str) -> Progress:
    return lambda stage, detail: progress(f"{prefix}: {stage}", detail) if progress else None


def solve_rows(rows: Sequence[Row], progress: Progress | None) -> bool:
    """Solve each row that is not skipped. Returns whether Ctrl-C ended it."""
    interrupted = False
    for row in rows:
        if "status" in row.cells:
            continue
        if interrupted:
            row.skip("Not started before Ctrl-C.")
            continue
        try:
            row.solve(row, prefixed(progress, row.label))
        except (TooLargeError, SolverUnavailableError) as error:
            row.skip(str(error))
        except NeotagError as error:
            row.cells |= {"status": "error", "note": str(error)}
        except MemoryError:
            row.cells |= {"status": "error", "note": "The machine ran out of memory."}
        except KeyboardInterrupt:
            interrupted = True
            row.skip("Stopped by Ctrl-C.")
        interrupted |= row.interrupted
        reasons = [each.stop_reason for each in row.results if each.stop_reason != StopReason.FINISHED]
        if reasons and "note" not in row.cells:
            row.cells["note"] = f"Stopped: {max(reasons, key=list(StopReason).index).replace('_', ' ')}."
    return interrupted


def agreements(
    answered: Sequence[Row], reference: Row | None, measure: Callable[[Any, Any], float]
) -> dict[str, dict[str, float]]:
    """The agreement of each pair. That with `reference` also goes into each row."""
    pairs = {row.label: {other.label: 1.0 for other in answered} for row in answered}
    for one, other in combinations(answered, 2):
        value = measure(one.results[-1], other.results[-1])
        pairs[one.label][other.label] = pairs[other.label][one.label] = value
    if reference is not None:
        for row in answered:
            row.cells["agreement"] = pairs[row.label][reference.label]
    return pairs


def record(rows: Sequence[Row], input_notes: Sequence[str], notes: Sequence[str]) -> dict[str, Any]:
    """The notes and versions for a table's ``attrs``. A note on the input appears once."""
    results = [(row.label, result) for row in rows for result in row.results]
    own = [
        about(label, note) for label, result in results for note in result.notes if note not in input_notes
    ]
    return {
        "kind": "comparison",
        "notes": list(dict.fromkeys([*input_notes, *own, *notes])),
        "versions": dict(results[0][1].versions) if results else {},
    }
