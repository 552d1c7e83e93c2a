"""Finding what separates the columns of a text file."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from neotag.data.numerals import is_number
from neotag.errors import InputError, named
from neotag.io.layout import WHITESPACE

COMMENT_START = r"[#%]++(?!\S)|```\w*+(?!\S)"
# NetworkX ends each line of an edge list with the edge's attributes, as in {'weight': 2}.
ATTRIBUTES = re.compile(r"[ \t](\{('[^\r\n]*)?\}) *(?![^\r\n])")
_DELIMITERS = "\t;,|"
_QUOTED = re.compile(r'"[^"]*"')


def find_delimiter(lines: Sequence[str], is_csv: bool, names_columns: Callable[[list[str]], bool]) -> str:
    """The delimiter that splits most of the first lines into the same number of cells."""
    if lines and (stated := re.fullmatch(r"sep=(.)", lines[0].strip("\r\n"))):
        return stated[1]
    kept = "".join(line for line in lines if not re.match(COMMENT_START, line.strip()))
    texts = [line.strip() for line in _QUOTED.sub(lambda cell: _outline(cell[0]), kept).splitlines()]
    texts = [text for text in texts if text.strip(_DELIMITERS)]
    if not texts:
        return next((mark for mark in _DELIMITERS if mark in kept), WHITESPACE)
    if ATTRIBUTES.search(texts[-1]):
        return WHITESPACE
    present = [mark for mark in _DELIMITERS if any(mark in text for text in texts)]
    for text in texts[:20]:
        if naming := [mark for mark in present if mark in text and names_columns(text.split(mark))]:
            return naming[0]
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
            f"Both {best[0]!r} and {best[1]!r} could separate the columns; see {named('delimiter')}."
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
