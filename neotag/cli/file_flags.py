"""Which of the flags for files each reader gets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neotag.cli.flags import Given
from neotag.data.sheet import SharedName
from neotag.errors import InputError
from neotag.inputs.datasets import READERS
from neotag.io.layout import Layout


@dataclass
class FileFlags:
    """Turns the flags into each reader's keywords. `shared` names apply to the files that have them."""

    given: Given
    paths: Mapping[str, Path]
    several: bool
    shared: dict[str, SharedName] = field(default_factory=dict)

    def source(self, part: str) -> dict[str, Any]:
        """The path and the keywords."""
        path = self.paths[part]
        offered = self._columns_of_any_file(part) | self._flags_of(part)
        own = {key: offered.get(key) for key in READERS[part].keywords}
        own = {key: value for key, value in own.items() if value not in (None, (), {})}
        return own | layout(self.given, path, self.several) | {"path": path}

    def _flags_of(self, part: str) -> dict[str, Any]:
        flag = self.given.get
        if part == "graph":
            return {
                "weight": flag("weight_column"),
                "edge_columns": flag("edge_columns"),
                "two_mode": flag("two_mode"),
            }
        if part == "truth":
            return {"form": flag("clusters_form"), "cluster_column": flag("truth_column")}
        if part in ("vectors", "kernel_matrix"):
            truth_column = None if "truth" in self.paths else flag("truth_column")
            return {"truth_column": truth_column, "label_xml": flag("label_xml")}
        if part == "clusters":
            return {"form": flag("clusters_form"), "cluster_column": self._cluster_column()}
        if part == "tags":
            return {
                "form": flag("tags_form"),
                "tag_column": flag("tag_column"),
                "cluster_column": self._cluster_column(),
                "period_column": flag("period_column"),
                "label_xml": flag("label_xml"),
            }
        if part == "table":
            return {
                "cluster_column": self._cluster_column(),
                "truth_column": self._truth_column(),
                "roles": self._roles(),
            }
        return {}

    def _columns_of_any_file(self, part: str) -> dict[str, Any]:
        if not _has_file_options(self.given, self.paths[part]):
            return {}
        found = {"list_separator": self.given.get("list_separator")}
        if "id_column" in READERS[part].keywords:
            found["id_column"] = self._id_column(part)
        if "ignore_columns" in READERS[part].keywords:
            found["ignore_columns"] = [self._column(name) for name in self.given.ignore_column]
        return found

    def _column(self, name: str | None) -> str | None:
        if name in (None, "none") or not self.several or self.given.only_in:
            return name
        return self._shared(name)

    def _shared(self, name: Any) -> SharedName:
        return self.shared.setdefault(name, SharedName(name))

    def _id_column(self, part: str) -> str | None:
        """Among several files "none" is meant for the vectors, whose ids are the ones in doubt.

        Without vectors it is meant for the tags, unless their header names the ids.
        """
        name = self.given.get("id_column")
        is_for_several = self.several and not self.given.only_in
        if name != "none" or not is_for_several or part not in ("tags", "clusters", "truth"):
            return self._column(name)
        has_vectors = bool(self.paths.keys() & {"vectors", "kernel_matrix", "table"})
        return SharedName("none") if part == "tags" and not has_vectors else None

    def _cluster_column(self) -> str | None:
        """A file of clusters decides. A column of that name among the tags is then just not a tag."""
        name = self.given.get("cluster_column")
        is_in_doubt = name and "clusters" in self.paths and self.paths.keys() & {"tags", "table"}
        return self._shared(name) if is_in_doubt else name

    def _truth_column(self) -> str | None:
        """Beside a file with the truth, a table's column of that name would give it away."""
        name = self.given.get("truth_column")
        return SharedName(name) if name and "truth" in self.paths else name

    def _roles(self) -> dict[str, str]:
        numbers = self.given.get("number") or ()
        categories = self.given.get("category") or ()
        if both := [name for name in numbers if name in categories]:
            raise InputError(f"The column {both[0]!r} is given to both --number and --category.")
        return dict.fromkeys(numbers, "number") | dict.fromkeys(categories, "category")


def layout(given: Given, path: Path, several: bool = True) -> dict[str, Any]:
    """The keywords that every reader takes. Among `several` files, they yield to what a file shows."""
    if not _has_file_options(given, path):
        return {}
    return {name: given.get(name) for name in Layout.__annotations__} | {
        "shared": several and not given.only_in
    }


def _has_file_options(given: Given, path: Path) -> bool:
    for each in given.only_in:
        if not each.exists():
            raise InputError(f"--only-in names {each}, which does not exist.")
    return not given.only_in or path.resolve() in map(Path.resolve, given.only_in)
