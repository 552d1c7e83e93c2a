"""Whether a table lists edges, and which of its columns hold their ends."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

from neotag.data import column_names
from neotag.data.cells import counts_rows, has_fractions, holds_words, is_binary
from neotag.data.columns import frame_columns
from neotag.data.numerals import is_number
from neotag.data.sheet import ROWS_TO_TRUST_A_PATTERN, Sheet
from neotag.errors import InputError, named
from neotag.results.columns import Role

if TYPE_CHECKING:
    import pandas as pd

# The top of a sorted file is not typical, so the ends are judged on far more rows than other roles.
ROWS_TO_COMPARE = 20_000
_COLUMNS_TO_COMPARE = 8
# The ends of edges draw on one set of nodes. They are taken to if this share of the nodes is at both ends.
_SHARED_NODES = 0.25
# Two columns with fewer values between them are more likely answers on one scale.
_FEWEST_UNNAMED_NODES = 13
# So many nodes have room for any number of edges that is looked at.
_ENOUGH_NODES = 20


def named_ends(sheet: Sheet) -> tuple[int, int] | None:
    """The columns that are named as the ends of edges. R calls any first two columns V1 and V2."""
    if not sheet.header or column_names.are_default_names(list(filter(None, sheet.names))):
        return None
    ends = column_names.find_ends(sheet.names)
    # Far along a row, "i" and "j" are more likely part of an alphabet.
    if ends and min(ends) > 3 and len(sheet.names[ends[0]]) == 1:
        return None
    return ends


def evident_ends(sheet: Sheet, free: Sequence[int]) -> tuple[int, int] | None:
    """The ends of edges in a table that nobody said was a graph, or None if it is a table of items."""
    ends = named_ends(sheet)
    is_narrow = len(sheet.names) <= 3
    if ends is None:
        if len(free) < 2 or not is_narrow or not holds_words(sheet.column(free[0])):
            return None
        first, second = (set(sheet.column(at, ROWS_TO_COMPARE)) for at in free[:2])
        is_one_set = _overlap(first, second) >= _SHARED_NODES and len(first | second) >= _FEWEST_UNNAMED_NODES
        return (free[0], free[1]) if is_one_set and "" not in first | second else None
    if not set(ends) <= set(free):
        return None
    pair = tuple(column_names.plain(sheet.names[at]) for at in ends)
    is_sure = pair in column_names.SURE_ENDS
    if is_sure and ends == (0, 1):
        return ends
    first, second = (set(sheet.column(at, ROWS_TO_COMPARE)) for at in ends)
    if has_fractions(first) or has_fractions(second) or is_binary(first | second):
        return None
    # "head" and "tail", or "v1" and "v2", may as well be two measurements among others.
    shares_nodes = _overlap(first, second) >= _SHARED_NODES
    return ends if (is_sure and shares_nodes) or (is_narrow and (is_sure or shares_nodes)) else None


def as_edge_list(
    frame: "pd.DataFrame", roles: Mapping[str, Role | str] | None = None
) -> "pd.DataFrame | None":
    """The frame with its ends called ``source`` and ``target``, or None if it is a table of items."""
    sheet = frame_columns(frame)
    told = {sheet.find(name): role for name, role in roles.items()} if isinstance(roles, Mapping) else {}
    given = [at for at, role in told.items() if role == Role.END]
    if len(given) not in (0, 2):
        raise InputError(f"An edge has two ends, so {named('roles')} must give two columns the role 'end'.")
    ends = given or evident_ends(sheet, [at for at in range(len(sheet.names)) if at not in told])
    if not ends:
        return None
    others = [at for at, name in enumerate(sheet.names) if at not in ends and told.get(at) != Role.IGNORED]
    names = ["source", "target", *(frame.columns[at] for at in others)]
    return frame.iloc[:, [*ends, *others]].set_axis(names, axis=1)


def end_columns(sheet: Sheet, advice: str) -> tuple[int, int]:
    """The ends of edges in a table that is known to list them. `advice` says how the user can name them."""
    if ends := named_ends(sheet):
        return ends
    weight = sheet.known(column_names.WEIGHT)
    row_id = sheet.known((*column_names.ROW_NUMBER, "id", "edge", "edgeid"))
    left = [at for at in range(len(sheet.names)) if at not in (weight, row_id)]
    if len(left) < 2:
        return 0, 1
    if len(left) == 2:
        return left[0], left[1]
    ends = _plausible_ends(sheet, left[:_COLUMNS_TO_COMPARE], advice)
    if sheet.header:
        sheet.notes.append(f"Read the {sheet.labels(ends)} as the edges; if they are not, {advice}.")
    return ends


def _plausible_ends(sheet: Sheet, candidates: list[int], advice: str) -> tuple[int, int]:
    """The first two columns, unless the cells speak against them."""
    first = candidates[0], candidates[1]
    pairs = _Pairs({at: sheet.column(at, ROWS_TO_COMPARE) for at in candidates}, first)
    likelier = pairs.likelier()
    twins = column_names.find_twins(sheet.names) if sheet.header else None
    follow_row_ids = twins == tuple(candidates[1:3]) and len(pairs.values[first[0]]) == pairs.rows
    if twins and (likelier or follow_row_ids):
        return twins
    are_measured = pairs.overlap(first) == 0 and any(has_fractions(pairs.values[at]) for at in first)
    if likelier is not None or are_measured:
        others = "" if likelier is None else f", as the {sheet.labels(likelier)} do"
        raise InputError(f"The {sheet.labels(first)} do not look like the ends of edges{others}; {advice}.")
    return first


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / len(first | second)


class _Pairs:
    """Compares other pairs of columns with the `chosen` one.

    The ends of edges draw on one set of nodes. A row's id never repeats, and a relation, as in "A binds B",
    has a few values of its own.
    """

    def __init__(self, cells: Mapping[int, Sequence[str]], chosen: tuple[int, int]) -> None:
        self.cells = cells
        self.chosen = chosen
        self.values = {at: set(column) for at, column in cells.items()}
        self.rows = len(cells[chosen[0]])

    def likelier(self) -> tuple[int, int] | None:
        others = (pair for pair in combinations(self.cells, 2) if pair != self.chosen)
        return max(filter(self._is_likelier, others), key=self.overlap, default=None)

    def overlap(self, pair: tuple[int, int]) -> float:
        return _overlap(self.values[pair[0]], self.values[pair[1]])

    def _is_words(self, at: int) -> bool:
        return all(re.search(r"[^\W\d]", cell) and not is_number(cell) for cell in self.values[at])

    def _could_hold_nodes(self, pair: tuple[int, int], nodes: int) -> bool:
        """Columns with gaps or decimals hold none, and nor do those with too few values for so many edges."""
        added = set(pair) - set(self.chosen)
        if any("" in self.values[at] or has_fractions(self.values[at]) for at in added):
            return False
        has_room = nodes**2 >= self.rows or nodes >= _ENOUGH_NODES
        return has_room and self.cells[pair[0]] != self.cells[pair[1]]

    def _is_something_else(self, at: int, nodes: int) -> bool:
        """Whether a column looks like the ids of the rows, or like a relation."""
        distinct = len(self.values[at])
        is_relation = 2 * distinct <= nodes and (self.rows >= ROWS_TO_TRUST_A_PATTERN or self._is_words(at))
        return is_relation or distinct == self.rows > 2

    def _is_likelier(self, pair: tuple[int, int]) -> bool:
        nodes = len(self.values[pair[0]] | self.values[pair[1]])
        if not self._could_hold_nodes(pair, nodes):
            return False
        dropped = set(self.chosen) - set(pair)
        added = set(pair) - set(self.chosen)
        explained = all(self._is_something_else(at, nodes) for at in dropped)
        counting = [at for at in self.chosen if counts_rows(self.cells[at])]
        drops_row_numbers = self.rows > 4 and counting == list(dropped) == [self.chosen[0]]
        shared = self.overlap(pair)
        shared_before = self.overlap(self.chosen)
        if shared >= _SHARED_NODES and round(shared * nodes) > 1:
            # Weights overlap with numbered nodes by chance, but have fewer values.
            fewer, more = sorted(len(self.values[at]) for at in pair)
            balanced = len(added) == 1 and 2 * fewer >= more and self.rows > 4
            if balanced and (drops_row_numbers or shared > 5 * shared_before):
                return True
            return explained and shared > 2 * shared_before
        # The two sides of a two-mode graph share no node either, so there only the variety of names tells.
        if not explained or shared_before > 0 or not all(map(self._is_words, added)):
            return False
        fewest = min(len(self.values[at]) for at in dropped)
        is_varied = all(len(self.values[at]) > 2 * fewest for at in added)
        return drops_row_numbers or (is_varied and all(map(self._is_words, dropped)))
