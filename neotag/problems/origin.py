"""Where in a file some data came from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Origin:
    """What a reader took from its file.

    Attributes
    ----------
    file : the file's name.
    parts : the columns or attributes that were used, in words.
    first_id : if the file has no ids, the number that its first row was given.
    id_column : the name of the column of ids.
    ignored : the names of the columns that were not used.
    """

    file: str
    parts: str = ""
    first_id: int | None = None
    id_column: str | None = None
    ignored: tuple[str, ...] = ()

    def __str__(self) -> str:
        numbering = "" if self.first_id is None else f"numbered from {self.first_id}"
        details = "; ".join(filter(None, (self.parts, numbering)))
        return f"{self.file} ({details})" if details else self.file
