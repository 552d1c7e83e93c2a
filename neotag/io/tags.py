"""Files of tags."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from neotag.io.tables import read_frame
from neotag.problems.tags import TagTable, as_tag_table


def read_tags(path: Any, *, id_column: Any = None, cluster_column: Any = None, **layout: Any) -> TagTable:
    if str(path).endswith(".json"):
        return as_tag_table({i: list(map(str, t)) for i, t in json.loads(Path(path).read_text()).items()})
    frame = read_frame(path)
    if cluster_column is None:
        return as_tag_table(frame.groupby(frame.columns[0], sort=False)[frame.columns[1]].agg(list).to_dict())
    items, names = frame.pop(id_column), frame.pop(cluster_column)
    clusters = {name: tuple(group) for name, group in items.groupby(names)}
    table = as_tag_table(frame.to_numpy() != "0")
    return replace(table, items=tuple(items), tags=tuple(frame.columns), clusters=clusters)
