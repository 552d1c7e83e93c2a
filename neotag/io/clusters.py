"""Files of clusters."""

from typing import Any

from neotag.io.tables import read_rows


def read_clusters(path: Any, **layout: Any) -> dict[Any, tuple[Any, ...]]:
    clusters: dict[str, list[str]] = {}
    for item, name in read_rows(path, ("item", "cluster")):
        clusters.setdefault(name, []).append(item)
    return {name: tuple(items) for name, items in sorted(clusters.items())}
