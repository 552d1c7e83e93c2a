"""Options that several commands share, and the means to share a whole group of them."""

import dataclasses
import functools
import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from neotag.control import check_seed, check_time_limit


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take dataclasses of options: their fields become its flags."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        n: p.annotation for n, p in own.items() if dataclasses.is_dataclass(p.annotation)
    }
    flat: list[inspect.Parameter] = []
    for name, parameter in own.items():
        flat += inspect.signature(groups[name]).parameters.values() if name in groups else [parameter]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        built = {
            name: group(**{key: values.pop(key) for key in inspect.signature(group).parameters})
            for name, group in groups.items()
        }
        command(**built, **values)

    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    vars(run)["__signature__"] = signature
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


def option(panel: str, help: str, *names: str, **settings: Any) -> Any:
    """A flag, listed under the heading `panel` in the help."""
    return typer.Option(*names, help=help, rich_help_panel=panel, **settings)


@dataclass
class RunOptions:
    """What every solving command takes. Making one starts the clock and checks the output path."""

    seed: Annotated[int, option("Run", "The same input and seed give the same result.")] = 0
    time_limit: Annotated[
        float | None, option("Run", "Return the best answer found by then.", metavar="SECONDS")
    ] = None
    output: Annotated[
        Path | None,
        option("Run", "Save the result, as .json, .csv or .xlsx.", "-o", "--output", metavar="FILE"),
    ] = None
    as_json: Annotated[bool, option("Run", "Print one JSON object instead of tables.", "--json")] = False

    def __post_init__(self) -> None:
        self._started = time.perf_counter()
        check_seed(self.seed)
        check_time_limit(self.time_limit)
        if self.output is not None:
            from neotag.io.result_files import check_destination

            check_destination(self.output)

    def time_left(self) -> float | None:
        """The limit, less what reading the input took."""
        if self.time_limit is None:
            return None
        return max(1e-3, self.time_limit - (time.perf_counter() - self._started))
