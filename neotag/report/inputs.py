"""Finding, in what the caller passed, the part that a plot draws."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from neotag.errors import InputError
from neotag.labels import Label, counted, preview, spell
from neotag.problems.clusters import as_clusters, check_shared
from neotag.results import Cover, Description, Explanation, Result, SolverChoice, Status


def cover_of(result: Any) -> Cover:
    found = result.clustering if isinstance(result, Explanation) else result
    if not isinstance(found, Cover):
        raise InputError(f"This plot draws the result of cluster or explain, not {kind_of(result)}.")
    if not found.clusters:
        raise InputError(f"There are no clusters to draw: the cover's status is {found.status}.")
    return found


class Drawing(NamedTuple):
    """Clusters to draw, with a name for each, their descriptors, and how many members cannot be drawn."""

    cover: Cover
    names: list[str]
    descriptors: Mapping[Label, tuple[Label, ...]]
    absent: int = 0


def drawing_of(result: Any, ids: Sequence[Label], shown: Sequence[Label]) -> Drawing:
    """From a result, or from clusters that were found elsewhere. Of the data's `ids`, only `shown` appear."""
    if isinstance(result, Result) and not isinstance(result, Description):
        cover = cover_of(result)
        return Drawing(cover, list(cover.named_clusters()), getattr(result, "descriptors", {}))
    descriptors: dict[Label, tuple[Label, ...]] = {}
    if isinstance(result, Description):
        if not description_of(result).members:
            raise InputError("This description was saved without its clusters' members; describe them again.")
        result, descriptors = result.members, {str(name): of for name, of in result.descriptors.items()}
    given, item = as_clusters(result, ids), dict(zip(spell(shown), shown, strict=True))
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
    return Drawing(
        cover, [name for name in drawn if drawn[name]], descriptors, len(listed.keys() - item.keys())
    )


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


def membership_of(cover: Cover) -> sparse.csr_array:
    """Items x clusters, of zeros and ones. Sparse, since k may be as large as n."""
    row = {item: at for at, item in enumerate(cover.items)}
    rows = np.array([row[item] for members in cover.clusters for item in members], dtype=np.int64)
    columns = np.repeat(np.arange(len(cover.clusters)), [len(members) for members in cover.clusters])
    shape = (len(cover.items), len(cover.clusters))
    return sparse.csr_array((np.ones(len(rows), dtype=np.int64), (rows, columns)), shape=shape)
