"""Splitting lines of text into cells."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from neotag.errors import InputError
from neotag.io.layout import WHITESPACE
from neotag.io.numerals import is_number

COMMENT = re.compile(r"[#%]+(\s|$)|```\w*$")
_DELIMITERS = "\t;,|"
_SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|[A-Z]+[!?])")
_QUOTED = re.compile(r'"[^"]*"')
_TRAILING_COMMENT = re.compile(r"\s[#%](\s.*)?$")
# NetworkX ends each line of an edge list with the edge's attributes, as in {'weight': 2}.
_ATTRIBUTES = re.compile(r"\s(\{('.*)?\})$")


class Record(NamedTuple):
    """A row that is not empty. `mark` is "comment", or "maybe" for one that starts like ``#word``."""

    number: int
    cells: list[str]
    mark: str = ""


def split_records(lines: Iterable[str], delimiter: str) -> Iterator[Record]:
    """The rows with their line numbers, and with no space around any cell."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        text = line.strip()
        if "\0" in text:
            raise InputError(
                f"Row {number} has a NUL character; if the file is UTF-16, say so with --encoding."
            )
        if not text:
            continue
        mark = _mark(text) if text[0] in "#%`" else ""
        if mark == "comment":
            line = text = text.lstrip("#% \t").replace('"', "")
        if delimiter == WHITESPACE:
            cells = _split_at_spaces(text, number)
        elif '"' in text:
            cells = _split_quoted(line, (more for _, more in numbered), delimiter, number)
        elif " " in text or not text.isprintable() or delimiter == "\t":
            cells = list(map(str.strip, line.split(delimiter)))
        else:
            cells = text.split(delimiter)
        if any(cells):
            yield Record(number, cells, mark)


def _mark(text: str) -> str:
    if COMMENT.match(text):
        return "comment"
    return "" if text[0] == "`" or _SPREADSHEET_ERROR.match(text) else "maybe"


def _split_at_spaces(text: str, number: int) -> list[str]:
    if text.endswith("}") and (attributes := _ATTRIBUTES.search(text)):
        return [*text[: attributes.start()].split(), attributes[1]]
    if '"' in text:
        return _split_quoted(text.replace("\t", " "), (), WHITESPACE, number)
    return (_TRAILING_COMMENT.sub("", text) if "#" in text or "%" in text else text).split()


def _split_quoted(line: str, following: Iterable[str], delimiter: str, number: int) -> list[str]:
    """A quoted cell may go on over the following lines."""
    padded = re.sub(rf'" +(?={re.escape(delimiter)}|\s*$)', '"', line) if delimiter != WHITESPACE else line
    # The csv module refuses a space after a closing quote, so a second try goes without such spaces.
    for lines in (chain([line], following), [padded]):
        try:
            cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
            return list(map(str.strip, cells))
        except csv.Error as error:
            reason = error
    raise InputError(f'Row {number} has a stray or unclosed quote ({reason}); inside a cell, write " as "".')


def find_delimiter(lines: Sequence[str], is_csv: bool, names_columns: Callable[[list[str]], bool]) -> str:
    """The delimiter that splits most of the first lines into the same number of cells."""
    if lines and (stated := re.fullmatch(r"sep=(.)", lines[0].strip("\r\n"))):
        return stated[1]
    kept = "".join(line for line in lines if not COMMENT.match(line.strip()))
    texts = [line.strip() for line in _QUOTED.sub(lambda cell: _outline(cell[0]), kept).splitlines()]
    texts = [text for text in texts if text.strip(_DELIMITERS)]
    if not texts:
        return next((mark for mark in _DELIMITERS if mark in kept), WHITESPACE)
    if _ATTRIBUTES.search(texts[-1]):
        return WHITESPACE
    present = [mark for mark in _DELIMITERS if any(mark in text for text in texts)]
    for text in texts[:20]:
        if named := [mark for mark in present if mark in text and names_columns(text.split(mark))]:
            return named[0]
    common = [mark for mark in present if 2 * sum(mark in text for text in texts) >= len(texts)]
    if not common:
        # Rows of one cell, as in a list of ids, need no delimiter; a title may hold any mark.
        used = [mark for mark in present if mark != "\t" and any(mark in text for text in texts[1:])]
        spaced = 2 * sum(len(text.split()) > 1 for text in texts) > len(texts)
        return used[0] if used and not spaced else WHITESPACE
    if "," in common:
        for other in ("\t", ";", "|", *([] if is_csv else [WHITESPACE])):
            if (other in common or other == WHITESPACE) and _commas_are_decimal(texts, other):
                return other
    scores = {mark: _agreement(text.count(mark) for text in texts) for mark in common}
    best = [mark for mark in common if scores[mark] == max(scores.values())]
    if best[0] == "\t":
        uneven = scores["\t"] < len(texts) == _agreement(len(text.split()) - 1 for text in texts)
        return WHITESPACE if uneven else "\t"
    if len(best) > 1:
        raise InputError(
            f"Both {best[0]!r} and {best[1]!r} could separate the columns; choose with --delimiter."
        )
    if not is_csv and names_columns(texts[0].split()) and best[0] not in texts[0]:
        return WHITESPACE
    return best[0]


def _outline(quoted: str) -> str:
    """A quoted cell without the characters that could be taken for delimiters."""
    return re.sub(r'[\s;,|"]', "", quoted) or "_"


def _agreement(counts: Iterable[int]) -> int:
    return max(Counter(filter(None, counts)).values(), default=0)


def _commas_are_decimal(texts: Sequence[str], delimiter: str) -> bool:
    """Whether, split at `delimiter`, the later rows have commas only inside numbers."""
    rows = [text.split(None if delimiter == WHITESPACE else delimiter) for text in texts[len(texts) // 2 :]]
    cells = ["".join(cell.split()) for row in rows for cell in row if "," in cell]
    if any(", " in cell for row in rows for cell in row):
        return False
    inside = all(
        is_number(cell) and cell.count(",") == 1 and "," not in (cell[0], cell[-1]) for cell in cells
    )
    return inside and all(len(row) > 1 for row in rows)
