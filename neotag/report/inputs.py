"""Finding, in what the caller passed, the part that a plot draws."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from neotag.errors import InputError
from neotag.labels import Label, counted, preview, spell
from neotag.problems.clusters import as_clusters, check_shared
from neotag.report.overview import parts_of
from neotag.results import Cover, Description, Explanation, Result, SolverChoice, Status


def cover_of(result: Any) -> Cover:
    found = result.clustering if isinstance(result, Explanation) else result
    if not isinstance(found, Cover):
        raise InputError(f"This plot draws the result of cluster or explain, not {kind_of(result)}.")
    if not found.clusters:
        raise InputError(f"There are no clusters to draw: the cover's status is {found.status}.")
    return found


class Drawing(NamedTuple):
    """Clusters to draw, with a name for each, their description, and how many members cannot be drawn."""

    cover: Cover
    names: list[str]
    description: Description | None
    absent: int = 0


def drawing_of(result: Any, ids: Sequence[Label], shown: Sequence[Label]) -> Drawing:
    """From a result, or from clusters that were found elsewhere. Of the data's `ids`, only `shown` appear."""
    if isinstance(result, Result) and not isinstance(result, Description):
        cover = cover_of(result)
        return Drawing(cover, list(cover.named_clusters()), _in_legend(parts_of(result)[1]))
    description = None
    if isinstance(result, Description):
        if not description_of(result).members:
            raise InputError("This description was saved without its clusters' members; describe them again.")
        description = result
        result = description.members
    given = as_clusters(result, ids)
    item = dict(zip(spell(shown), shown, strict=True))
    listed = dict.fromkeys(text for members in given.values() for text in spell(members))
    check_shared(listed, item, "the clusters", "the data")
    drawn = {
        str(name): tuple(item[t] for t in dict.fromkeys(spell(of)) if t in item) for name, of in given.items()
    }
    cover = Cover(
        status=Status.UNKNOWN,
        objective=None,
        solver=SolverChoice("none", "the clusters were given"),
        clusters=tuple(filter(None, drawn.values())),
        items=tuple(shown),
        unassigned=tuple(item[text] for text in item if text not in listed),
    )
    names = [name for name in drawn if drawn[name]]
    return Drawing(cover, names, _in_legend(description), len(listed.keys() - item.keys()))


def _in_legend(description: Description | None) -> Description | None:
    """Clusters that the user has named need no more words there."""
    return None if description is None or description.names else description


def description_of(result: Any) -> Description:
    found = result.description if isinstance(result, Explanation) else result
    if found is None and result is not None:
        raise InputError("There are no tags to draw: these clusters were found without any.")
    if not isinstance(found, Description):
        raise InputError(f"This plot draws the result of describe or explain, not {kind_of(result)}.")
    if not found.descriptors:
        raise InputError(f"There are no tags to draw: the description's status is {found.status}.")
    return found


def kind_of(value: Any) -> str:
    return f"a value of type {type(value).__name__}"


def rows_for(items: Sequence[Label], ids: Sequence[Label], source: str) -> np.ndarray:
    """Where each of the result's `items` is among the `ids` of `source`, matched by spelling."""
    row = {text: at for at, text in enumerate(spell(ids))}
    wanted = spell(items)
    if missing := [text for text in wanted if text not in row]:
        raise InputError(
            f"The result has {counted(len(missing), 'item')} missing from {source}: {preview(missing)}."
        )
    return np.array([row[text] for text in wanted], dtype=np.int64)
