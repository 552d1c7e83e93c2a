"""A second row of headings below the first, as survey tools and lab instruments write it."""

from dataclasses import replace

from neotag.data import column_names
from neotag.data.cells import GAPS_AMONG_NUMBERS
from neotag.data.columns import Columns
from neotag.data.numerals import numeral
from neotag.data.sheet import ROWS_TO_TRUST_A_PATTERN
from neotag.labels import preview

# A row of headings shows itself in the first columns as well as in any.
_COLUMNS_TO_LOOK_AT = 50


def without_subheader(table: Columns) -> Columns:
    """The table without such a row. A column with a blank header cell takes its name from there."""
    if not table.header or table.size <= ROWS_TO_TRUST_A_PATTERN or not _starts_with_headings(table):
        return table
    headings = [table.column(at, 1)[0] for at in range(len(table.names))]
    names = list(table.names)
    for at, heading in enumerate(headings):
        if not names[at] and heading not in names:
            names[at] = heading
    note = f"Skipped a second row of headings ({preview(list(filter(None, headings)), 3)})."
    return replace(
        table,
        names=names,
        columns=[column.rows(1) for column in table.columns],
        size=table.size - 1,
        index=None if table.index is None else table.index[1:],
        notes=[*table.notes, note],
    )


def _starts_with_headings(table: Columns) -> bool:
    """The first row has no number. It has no id, or it has words above two columns of numbers."""
    places = range(min(len(table.names), _COLUMNS_TO_LOOK_AT))
    if any(numeral(table.column(at, 1)[0]) for at in places):
        return False
    lacks_id = False
    new_words = 0
    words_above_numbers = 0
    for at in places:
        first, *below = table.column(at)
        if not first and column_names.surely_names_ids(table.names[at]):
            lacks_id |= all(below)
        if first.lower() in GAPS_AMONG_NUMBERS or first in below:
            continue
        new_words += 1
        filled = [cell for cell in below if cell.lower() not in GAPS_AMONG_NUMBERS]
        words_above_numbers += bool(filled) and all(map(numeral, filled))
    has_no_value = all(table.column(at, 1)[0].lower() in GAPS_AMONG_NUMBERS for at in places)
    return (lacks_id and (new_words > 0 or has_no_value)) or words_above_numbers > 1
