"""Where in a file some data came from."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Origin:
    """What a reader took from its file.

    Attributes
    ----------
    suffix : that of the file's format.
    parts : the columns or attributes that were used, in words.
    numbered : if the file has no ids, the numbers that its rows were given.
    id_column, cluster_column : the names of the columns with these roles.
    ignored : the names of the columns that were not used.
    """

    path: Path
    suffix: str = ""
    parts: str = ""
    numbered: range | None = None
    id_column: str | None = None
    cluster_column: str | None = None
    ignored: tuple[str, ...] = ()

    def __str__(self) -> str:
        numbering = "" if self.numbered is None else f"numbered from {self.numbered.start}"
        details = "; ".join(filter(None, (self.parts, numbering)))
        return f"{self.path.name} ({details})" if details else self.path.name
