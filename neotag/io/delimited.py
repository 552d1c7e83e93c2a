"""Splitting delimited text into rows of cells, with Arrow's CSV parser."""

import re
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from neotag.errors import InputError, named
from neotag.io.delimiters import ATTRIBUTES, COMMENT_START
from neotag.io.layout import WHITESPACE
from neotag.io.rows import COMMENT, DATA, MARKED, Record, Rows, to_numpy
from neotag.io.source import Source, read_line

# Blocks start small, for those who need only the first rows, and stay small enough for the cache.
FIRST_BLOCK = 1 << 15
LARGEST_BLOCK = 1 << 20
MAX_QUOTED_CHARACTERS = 131_072
_ROW_END = "\n\0\n"
_HIDDEN_RETURN = "r\0"
_MARK = re.compile(rf"\n[ \t]*(?:(?P<comment>{COMMENT_START})|(?!#N/A|#DIV/0!|#[A-Z]+[!?])[#%])")
_TRAILING_COMMENT = re.compile(r'(?<=\S) +[#%]( [^"\r\n]*)?(?=[\r\n])')


def split_file(source: Source, delimiter: str) -> Iterator[Rows]:
    """The rows that are not empty, a block at a time, with no space around any cell."""
    if source.size <= LARGEST_BLOCK:
        yield from _blocks(source, delimiter)
        return
    # Arrow works without Python's lock, so the next block is split while the caller uses this one.
    with closing(_blocks(source, delimiter)) as blocks, ThreadPoolExecutor(1) as thread:
        rows = next(blocks, None)
        while rows is not None:
            coming = thread.submit(copy_context().run, lambda: next(blocks, None))
            yield rows
            rows = coming.result()


def _blocks(source: Source, delimiter: str) -> Generator[Rows, None, None]:
    size = FIRST_BLOCK
    line = 1
    with source.characters() as stream:
        while text := stream.read(size):
            parts = [text, read_line(stream)]
            # A block must not end inside a quoted cell.
            quotes = sum(part.count('"') for part in parts if '"' in part)
            extra = 0
            while quotes % 2 and extra < MAX_QUOTED_CHARACTERS and (more := read_line(stream)):
                parts.append(more)
                quotes = quotes + more.count('"')
                extra = extra + len(more)
            rows, line = _split("".join(parts), delimiter, line)
            if rows := rows.where(rows.filled_from(0)):
                yield rows
            size = min(4 * size, LARGEST_BLOCK)


def data_records(source: Source, delimiter: str) -> list[Record]:
    """The whole file without its comments, for formats whose lines are no table."""
    records = [row for rows in split_file(source, delimiter) for row in rows.records() if row.mark != COMMENT]
    if not records:
        raise InputError("The file is empty, or has only comments.")
    return records


def _split(text: str, delimiter: str, first_line: int) -> tuple[Rows, int]:
    """The rows of whole lines of text, and the number of the next line."""
    last_line_end = "" if text[-1] in "\r\n" else "\n"
    text = f"\n{text}{last_line_end}"
    if "\0" in text:
        row = _line_at(text, text.index("\0"), first_line)
        raise InputError(
            f"Row {row} has a NUL character; if the file is UTF-16, say so with {named('encoding')}."
        )
    if delimiter == WHITESPACE:
        text = _tidy_spaces(text)
    if quoted := '"' in text:
        text = _tidy_quotes(text, delimiter, first_line)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Arrow wants rows of one length, and titles and lists have any. So it gets one cell a line, and a NUL
    # where each row ends. That also makes a table of 25,000 columns as quick as one of two.
    one_a_line = '""\n' + text[1:].replace("\n", _ROW_END).replace(delimiter, "\n")
    cells = _tokenise(one_a_line.encode(), delimiter, quoted)
    stops = np.flatnonzero(to_numpy(pc.starts_with(cells, "\0")))
    starts = np.append(1, stops[:-1] + 1)
    ends_above = np.arange(len(stops) + 1)
    if quoted:  # inside quotes, the replacements are undone
        ends_above[1:] += np.cumsum(to_numpy(pc.count_substring(cells, _ROW_END)))[stops]
        for old, new in ((_ROW_END, "\r"), ("\n", delimiter), ("\r", "\n"), (_HIDDEN_RETURN, "\r")):
            cells = pc.replace_substring(cells, old, new)
    if quoted or not text.isascii() or any(space in one_a_line for space in " \t\f\v"):
        cells = pc.utf8_trim_whitespace(cells)
    lines = ends_above[:-1]
    marks = _marks(text, ends_above[-1])[lines]
    return Rows(cells, starts, stops, first_line + lines, marks), first_line + int(ends_above[-1])


def _tokenise(content: bytes, delimiter: str, quoted: bool) -> Any:
    table = csv.read_csv(
        pa.py_buffer(content),
        csv.ReadOptions(column_names=["cell"], block_size=len(content) + 1, use_threads=False),
        csv.ParseOptions(
            delimiter=delimiter if delimiter.isascii() else "\x1f",  # one that no longer occurs
            newlines_in_values=quoted,
            ignore_empty_lines=delimiter == WHITESPACE,
        ),
        csv.ConvertOptions(column_types={"cell": pa.string()}, check_utf8=False),
    )
    return table["cell"].chunk(0)


def _tidy_spaces(text: str) -> str:
    """Between spaces, a line may end in a comment, or in NetworkX's dict of attributes, which is one cell."""
    text = text.replace("\t", " ")
    if "}" in text:
        text = ATTRIBUTES.sub(lambda found: ' "' + found[1].replace('"', '""') + '"', text)
    return _TRAILING_COMMENT.sub("", text) if "#" in text or "%" in text else text


def _tidy_quotes(text: str, delimiter: str, first_line: int) -> str:
    """Arrow would miss a quote after a space, obey one in a comment, and pass over a stray one in silence."""
    edge = rf"[{re.escape(delimiter)}\r\n]"
    # Most files only put plain cells in quotes, which one match shows far sooner than a look at each.
    if re.fullmatch(rf'(?:[^"]*+(?<={edge})"[^"\r\n]*+"(?={edge}))*+[^"]*+', text):
        return text
    comment = rf"(?<=[\r\n])(?P<comment>[ \t]*+(?:{COMMENT_START})[^\r\n]*)"
    padding = "" if delimiter == WHITESPACE else " *+"

    def tidy(found: re.Match[str]) -> str:
        if found["comment"]:
            return found[0].replace('"', "")
        if found["cell"]:
            return found[0][0] + found["cell"].replace("\r", _HIDDEN_RETURN)
        row = _line_at(text, found.end(), first_line)
        raise InputError(f'Row {row} has a stray or unclosed quote; inside a cell, write " as "".')

    cell = rf'{padding}(?:(?P<cell>"(?:[^"]++|"")*+"){padding}(?={edge})|")'
    return re.sub(rf"{edge}(?:{comment}|{cell})", tidy, text)


def _line_at(text: str, position: int, first_line: int) -> int:
    return first_line + len(re.findall(r"\r\n?|\n", text[1:position]))


def _marks(text: str, lines: int) -> np.ndarray:
    marks = np.full(lines, DATA, np.int8)
    line = 0
    position = 0
    for found in _MARK.finditer(text) if any(sign in text for sign in "#%`") else ():
        line = line + text.count("\n", position, found.start())
        position = found.start()
        marks[line] = COMMENT if found["comment"] else MARKED
    return marks
