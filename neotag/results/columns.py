"""What a result records about the table that it was made from, so that new rows are read the same way."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum


class Role(StrEnum):
    """What a column of a table is. Only numbers, categories and flags shape clusters and rules."""

    ID = "id"
    NUMBER = "number"
    CATEGORY = "category"
    FLAG = "flag"
    DATE = "date"
    TEXT = "text"
    END = "end"
    CLUSTER = "cluster"
    IGNORED = "ignored"


@dataclass(frozen=True)
class SavedColumn:
    """How one column was read.

    Attributes
    ----------
    unit : the sign that its numbers had, such as ``%`` or ``$``.
    values : the categories that were seen, if the result depends on them.
    is_partial : more were seen than `values` lists.
    """

    role: Role
    unit: str = ""
    values: tuple[str, ...] = ()
    is_partial: bool = False

    @property
    def is_tick(self) -> bool:
        """Whether it is a box that is ticked with one word or left blank."""
        return self.role is Role.FLAG and len(self.values) == 1 and not self.is_partial


def only_values_of(columns: Mapping[str, SavedColumn], used: Container[str]) -> dict[str, SavedColumn]:
    """Every role, but no categories of the columns that a result does not use."""
    return {
        name: column if name in used or not column.values else replace(column, values=(), is_partial=True)
        for name, column in columns.items()
    }


@dataclass(frozen=True)
class ColumnEncoding:
    """How one column becomes coordinates: ``value / scale - centre``, and 0 where it has a gap.

    Attributes
    ----------
    categories : each has a coordinate, whose value is 1 in its rows and 0 in the others. Without any, the
        column is one coordinate.
    centres : one for each coordinate.
    log_offset : unless None, the value is first replaced by ``log(value + log_offset)``.
    lowest : with a logarithm, the least value that was seen. A new row's value is raised to it.
    limits : unless None, a value beyond these, after any logarithm, is moved to the nearer one.
    """

    scale: float
    centres: tuple[float, ...]
    categories: tuple[str, ...] = ()
    log_offset: float | None = None
    lowest: float = 0.0
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Encoding:
    """How the rows of a table become points: `columns` are read, and then `encoded` in their order."""

    columns: Mapping[str, SavedColumn] = field(default_factory=dict)
    encoded: Mapping[str, ColumnEncoding] = field(default_factory=dict)
