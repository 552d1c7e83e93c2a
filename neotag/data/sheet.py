"""The names and the first rows of a table: all that is needed to tell which column is which."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from neotag.data import column_names
from neotag.data.cells import holds_words, is_binary, is_whole, stands_for_number
from neotag.errors import InputError
from neotag.labels import counted, preview

SAMPLE_ROWS = 200
# In fewer rows than this, numbers count upwards or repeat by chance.
ROWS_TO_TRUST_A_PATTERN = 10
# As the name of a column or a separator, this says that there is none.
NONE = "none"


class SharedName(str):
    """A column name given for several files at once. It applies to those that have such a column."""

    found = False


class Sheet(ABC):
    """A file and a DataFrame look the same through this class. Columns go by their position.

    Attributes
    ----------
    names : the header's cells or, without a header, the columns' numbers from 1.
    header : whether the columns have names.
    has_types : it is a DataFrame, whose numbers are more likely counts than ids.
    of_nodes : the columns are the names and the attributes of a graph's nodes.
    notes : the rules that were applied so far.
    """

    names: list[str]
    notes: list[str]
    header: bool = True
    has_types: bool = False
    of_nodes: bool = False

    @abstractmethod
    def column(self, at: int, rows: int = SAMPLE_ROWS) -> list[str]:
        """The first cells of a column, as text."""

    def is_unique(self, at: int) -> bool:
        """Whether every row has a value, and one of its own."""
        cells = self.column(at)
        return all(cells) and len(set(cells)) == len(cells)

    def holds_words(self, at: int) -> bool:
        return holds_words(self.column(at))

    def holds_numbers(self, at: int) -> bool:
        """Whether every cell is a number, a truth value, a cross or a gap."""
        return all(cell in ("", "x", "X") or stands_for_number(cell) for cell in set(self.column(at)))

    def is_binary(self, at: int) -> bool:
        return is_binary(self.column(at))

    def label(self, at: int) -> str:
        """A column as messages name it."""
        return repr(self.names[at]) if self.header and self.names[at] else str(at + 1)

    def labels(self, places: Sequence[int]) -> str:
        """Several columns, as in ``columns 'a' and 'b'``."""
        noun = "attribute" if self.of_nodes else "column"
        first = self.label(places[0])
        last = self.label(places[-1])
        if len(places) == 1:
            return f"{noun} {first}"
        if len(places) > 3:
            return f"{counted(len(places), noun)}, {first} to {last}"
        return f"{noun}s {', '.join(map(self.label, places[:-1]))} and {last}"

    def known(
        self, names: Sequence[str], taken: Iterable[int | None] = (), among: Iterable[int] | None = None
    ) -> int | None:
        """The column with one of the usual names for a role."""
        if among is not None:
            taken = {*taken, *set(range(len(self.names))).difference(among)}
        return column_names.find_column(self.names, names, taken) if self.header else None

    def find(self, name: str | None) -> int | None:
        return find_named(self.names, name, self.header)


def find_named(names: Sequence[str], name: str | None, has_header: bool = True) -> int | None:
    """The column that the user gave by its name, or by its number from 1."""
    if name in (None, NONE):
        return None
    text = str(name).strip()
    matches = [at for at, own in enumerate(names) if own == text]
    if not matches:
        plain = column_names.plain(text)
        matches = [at for at, own in enumerate(names) if column_names.plain(own) == plain]
    if not matches and is_whole(text) and 1 <= int(text) <= len(names):
        matches = [int(text) - 1]
    if len(matches) > 1:
        raise InputError(f"{len(matches)} columns are named {text!r}; give the number of the one to use.")
    if isinstance(name, SharedName):
        name.found |= bool(matches)
    elif not matches:
        there = f"the columns are {preview(names, 8)}" if has_header else "the file has no header"
        raise InputError(f"There is no column {text!r}; {there}.")
    return matches[0] if matches else None
