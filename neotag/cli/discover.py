"""``neotag discover``."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from neotag import options
from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, keywords, option_flags
from neotag.cli.formulation_flags import FORMULATION, chosen_formulation
from neotag.cli.inputs import DATA, FILES, TAGS, read_points
from neotag.cli.output import finish, progress_display
from neotag.cli.solving import METHOD, OUTPUT, RUN, SOLVER, TAG_CHOICE
from neotag.errors import InputError, named

_CHOSEN = option_flags("Clusters", options.DiscoverOptions)
_LIMITS = option_flags(
    "Clusters",
    options.ProblemOptions,
    ("must_link", "cannot_link", "min_size", "max_size", "max_memberships"),
)
_INPUT = (DATA, TAGS, TAG_CHOICE, FILES)
_DESCRIBING = (*FORMULATION, SOLVER)


@command(
    *(DATA, TAGS, TAG_CHOICE, _CHOSEN, _LIMITS, METHOD, *_DESCRIBING, FILES, RUN, OUTPUT),
    example="neotag discover --graph edges.csv --tags tags.csv -o result.json",
    common="--graph --tags --table -k --overlap --outliers --truth --time-limit -o",
)
def discover(given: Given) -> int:
    """Find and describe the clusters of a graph or a table, choosing the models from the data."""
    from neotag.api import discovery as api
    from neotag.io.result_files import check_destination
    from neotag.problems.objectives import find_objective

    if given.output is not None:
        check_destination(given.output, has_cover=True, describes=bool(given.tags or given.table))
    for name in filter(given.get, ("kernel_matrix", "weights", "warm_start")):
        raise InputError(f"discover does not take {named(name)}; cluster and explain do.")
    described = bool(given.tags or given.table)
    if not described and given.of(*_DESCRIBING):
        raise InputError("There is nothing to describe the clusters with; give --tags or --table.")
    # Another formulation, once named, takes none of the default's flags.
    if described and given.formulation is None:
        given = given.but(formulation="distinctive", confirm=given.confirm is not False)
    choices = given.of(_CHOSEN)
    if objective_options := choices.pop("objective_options", None):
        if given.objective == "auto":
            raise InputError("Name the objective that --objective-option is for, with --objective.")
        choices["objective"] = find_objective(given.objective, objective_options)
    with progress_display() as progress:
        formulation = chosen_formulation(given) if described else None
        data = read_points(given, with_tags=described)
        found = api.discover(
            data.noted_points,
            data.tags(given.of(TAG_CHOICE)) if described else None,
            **choices,
            formulation=formulation,
            constraints=data.constraints(given.of(_LIMITS)),
            truth=data.truth,
            seed=given.seed,
            time_limit=given.time_left(),
            cluster_options=options.keywords(options.ClusterOptions, given.of(METHOD)),
            describe_options=options.keywords(options.DescribeOptions, given.of(SOLVER)),
            progress=progress,
        )
    others = list(_as_typed(given, _LIMITS, METHOD, *_DESCRIBING, RUN))
    found = replace(found, command=api.command_for(found, list(_as_typed(given, *_INPUT)), others))
    return finish(found, given, data.parts.get("graph"), data.attributes)


def _as_typed(given: Given, *groups: FlagGroup) -> Iterator[str]:
    """The words that set these groups' flags as they are."""
    values = given.of(*groups)
    flags = {each.name: each for group in groups for each in group.flags}  # one may be in two groups
    for flag in map(flags.__getitem__, values):
        value: Any = values[flag.name]
        if flag.is_flag:
            yield (flag.opts if value else flag.secondary_opts)[0]
            continue
        if isinstance(value, dict):
            spelt = json.dumps if flag.callback is keywords else str
            value = [f"{name}={spelt(each)}" for name, each in value.items()]
        # A flag such as --forget can be repeated, but a single value of it is held bare.
        is_repeated = flag.multiple and not isinstance(value, str)
        for each in value if is_repeated else [value]:
            yield from (flag.opts[0], *map(str, each if flag.nargs > 1 else [each]))
