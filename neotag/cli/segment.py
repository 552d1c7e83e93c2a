"""``neotag segment``."""

from typing import TYPE_CHECKING, Any, NamedTuple

from neotag import options
from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, flag, option_flags
from neotag.cli.inputs import DATA, FILES, TAGS, read_files
from neotag.cli.output import finish, progress_display
from neotag.cli.solving import OUTPUT, RUN, TAG_CHOICE
from neotag.errors import InputError

if TYPE_CHECKING:
    from neotag.data.table import TypedTable
    from neotag.inputs.datasets import Dataset
    from neotag.problems import TagTable, Vectors

_DATA = FlagGroup(
    "Data",
    *(each for each in DATA.flags if each.name in ("table", "vectors", "truth", "truth_column", "label_xml")),
)
_CHOSEN = option_flags("Segments", options.DiscoverOptions, only=["k", "standardize"])
_PROBLEM = option_flags(
    "Segments", options.ProblemOptions, only=["overlap", "outliers", "min_size", "scaling"]
)
_RULES = FlagGroup(
    "Segments",
    flag("--max-conditions N", "The most conditions in one rule. The rules are then boxes.", type=int),
    flag("--ban NAME", "A column, a tag or 'COLUMN = VALUE' that no rule may test.", multiple=True),
)
_BOUND = option_flags("Solver", options.ClusterOptions, only=["bound"])
_SOLVER = option_flags("Solver", options.SolverOptions, only=["solver", "solver_options"])
_EXPORT = FlagGroup("Solver", flag("--export FILE", "Write the model of boxes as .lp or .mps."))


@command(
    *(_DATA, TAGS, TAG_CHOICE, _CHOSEN, _PROBLEM, _RULES, _BOUND, _SOLVER, _EXPORT, FILES, RUN, OUTPUT),
    example="neotag segment --table customers.csv -k 4 -o rules.sql",
    common="--table -k --min-size --max-conditions --overlap --outliers --ban --ignore-column -o",
)
def segment(given: Given) -> int:
    """Find clusters that are exactly the items that match their rules.

    By default the rules form a tree, so every row, also a new one, is in exactly one segment.
    """
    from neotag.api import segments as api
    from neotag.io.result_files import check_destination

    if given.output is not None:
        check_destination(given.output, has_cover=True, describes=True)
    with progress_display() as progress:
        files = read_segment_files(given)
        found = api.segment(
            files.data,
            files.tags,
            table=files.table,
            **given.of(_CHOSEN, _PROBLEM, _BOUND, _SOLVER, _EXPORT),
            max_conditions=given.max_conditions,
            ban=given.ban,
            truth=_truth(files.dataset),
            seed=given.seed,
            time_limit=given.time_left(),
            progress=progress,
        )
    return finish(found, given, attributes=files.dataset.attributes)


class SegmentFiles(NamedTuple):
    """`data` is clustered. The rules test its own columns, unless there are `tags` or another `table`."""

    data: "Vectors | TypedTable"
    tags: "TagTable | None"
    table: "TypedTable | None"
    dataset: "Dataset"


def read_segment_files(given: Given) -> SegmentFiles:
    from neotag.inputs.datasets import WHOLE_TABLE

    named = [name for name in ("vectors", "table", "tags") if given.get(name) is not None]
    if named in ([], ["vectors"], ["tags"], ["vectors", "table", "tags"]):
        raise InputError("Give a --table; or --vectors to cluster, with a --table or --tags for the rules.")
    dataset = read_files(given, "vectors", "table", "tags", "truth", WHOLE_TABLE)
    tags = None if given.tags is None else dataset.tags(given.of(TAG_CHOICE), of_points=False)
    if dataset.table is None:
        return SegmentFiles(dataset.noted_points, tags, None, dataset)
    if given.vectors is None:
        return SegmentFiles(dataset.table.table, tags, None, dataset)
    return SegmentFiles(dataset.noted_points, None, dataset.table.table, dataset)


def _truth(dataset: "Dataset") -> Any:
    return dataset.truth or (None if dataset.table is None else dataset.table.truth)
