"""Tables as text, CSV, Markdown or LaTeX. Whatever a cell says, it stays text."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Container, Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from neotag.errors import InputError
from neotag.io.atomic import check_writable, replacing
from neotag.io.source import FilePath
from neotag.io.spreadsheet_text import protect
from neotag.results.base import FORMAT_VERSION

FORMATS = {".txt": "text", ".csv": "csv", ".md": "markdown", ".tex": "latex"}

_SIX_DECIMALS = re.compile(
    r"relaxed|rounded|refined|(cover_)?objective.*|bound|normalized_cut.*|(published_)?(sdp|lowrank)"
)
_EXPONENT = re.compile(r".*violation|gap_to_sdp|(certified|sdp|lowrank)_gap")
_SCORE = re.compile(
    r".*seconds|agreement.*|stability.*|coverage|(baseline_)?precision|recall|(\w+_)?f1.*|omega|overlapping_nmi|modularity.*"
)
_FOR_A_PAPER = re.compile(r"Stability|Precision|Recall|F1.*")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
# An underscore inside a word is not emphasis, so column names stay readable.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])")
_LAYOUTS = {"text": "simple", "markdown": "pipe", "latex": "latex_booktabs"}


def frame_of(
    rows: Iterable[Mapping[str, Any]], columns: Iterable[str], text: Iterable[str] = ()
) -> pd.DataFrame:
    """A frame in which whole numbers stay whole beside gaps, and a column of gaps counts as numbers."""
    rows = list(rows)
    text = set(text)
    built = {}
    for name in columns:
        values = [row.get(name) for row in rows]
        kinds = {type(value) for value in values if value is not None}
        if name in text:
            built[name] = pd.Series([value or "" for value in values])
        elif None in values and kinds <= {int}:
            built[name] = pd.Series(values, dtype="Int64" if kinds else float)
        else:
            built[name] = pd.Series(values)
    return pd.DataFrame(built)


def _number_format(column: str, values: list[float]) -> Callable[[float], str]:
    """How a column's numbers are rounded for reading."""
    if _EXPONENT.fullmatch(column):
        return lambda value: f"{value:.1e}" if value else "0"
    if _FOR_A_PAPER.fullmatch(column):
        return "{:.2f}".format
    if _SCORE.fullmatch(column):
        return "{:.3f}".format
    counts = column in ("objective", "bound") and all(value.is_integer() for value in values)
    if _SIX_DECIMALS.fullmatch(column) and not counts:
        return lambda value: f"{value:.6f}" if 1e-3 <= abs(value) < 1e9 or value == 0 else f"{value:.3e}"
    digits = next((n for n in range(7) if all(round(v, n) == v and abs(v) < 1e15 for v in values)), None)
    return "{:.6g}".format if digits is None else f"{{:.{digits}f}}".format


def _cells(frame: pd.DataFrame, exact: bool) -> list[list[tuple[str, bool]]]:
    """The header and the rows, each cell with whether it is words."""

    def column(name: str, values: list[Any]) -> list[tuple[str, bool]]:
        rounded = _number_format(name, [v for v in values if isinstance(v, float) and math.isfinite(v)])
        cells = [(name, True)]
        for value in values:
            if pd.api.types.is_scalar(value) and pd.isna(value):
                cells.append(("", False))
            elif isinstance(value, float) and not exact:
                cells.append((rounded(value), False))
            else:
                cells.append((str(value), not isinstance(value, int | float)))
        return cells

    return list(map(list, zip(*(column(str(n), c.tolist()) for n, c in frame.items()), strict=True)))


def format_table(table: pd.DataFrame, format: str = "text") -> str:
    """A table as "text", "csv", "markdown" or "latex" (for the booktabs package).

    CSV keeps every digit; the others round each column to suit it. Names and tags are escaped.

    Examples
    --------
    >>> print(format_table(pd.DataFrame({"tag": ["=1+1"], "relaxed": [-1.5]}), "csv"))
    tag,relaxed
    '=1+1,-1.5
    """
    if format not in FORMATS.values():
        raise InputError(f"The format must be one of {', '.join(FORMATS.values())}; not {format!r}.")
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Expected a DataFrame, not a {type(table).__name__}; a result has .summary().")
    if any(table.index.names):
        table = table.reset_index()
    if table.columns.empty:
        return ""
    cells = _cells(table, exact=format == "csv")
    if format == "csv":
        return _as_csv([[protect(text) if words and text else text for text, words in row] for row in cells])
    header, *rows = ([_escaped(text, format) if words else text for text, words in row] for row in cells)
    return lay_out(header, rows, [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes], format)


def finished_table(cells: pd.DataFrame, format: str, numeric: Container[str]) -> str:
    """Cells that are text already, as "markdown" or "latex". The `numeric` columns are flush right."""
    header = [_escaped(name, format) for name in cells]
    rows = [[_escaped(cell, format) for cell in row] for row in cells.itertuples(index=False)]
    return lay_out(header, rows, [name in numeric for name in cells], format)


def with_caption(table: str, caption: str, format: str) -> str:
    """A table for a paper, as "markdown" or "latex"."""
    if format != "latex":
        return f"{table}\n\n{caption}"
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{caption}}}",
        table,
        r"\end{table}",
    ]
    return "\n".join(lines)


def lay_out(header: list[str], rows: list[list[str]], numeric: list[bool], format: str = "text") -> str:
    """Finished cells in columns, with the numeric ones flush right."""
    sides = ["right" if each else "left" for each in numeric] if rows else None
    text = tabulate(rows, header, _LAYOUTS[format], disable_numparse=True, colalign=sides)
    if format != "latex":
        return text
    # tabulate leaves these: a row that starts with [ or * would be read as part of the line break before
    # it, -- would become a dash, and | another sign.
    return re.sub(r"[\[\]*]|-(?=-)", r"{\g<0>}", text).replace("|", r"\textbar{}")


def _as_csv(rows: list[list[str]]) -> str:
    stream = io.StringIO()
    minimal, quoting = (csv.writer(stream, lineterminator="\n", quoting=q) for q in (0, csv.QUOTE_ALL))
    for row in rows:
        # In some locales a spreadsheet splits a bare cell at these, and would run what follows.
        (quoting if re.search("[;\t\r]", "".join(row)) else minimal).writerow(row)
    return stream.getvalue().removesuffix("\n")


def _escaped(text: str, format: str) -> str:
    text = _CONTROL.sub(" ", text)
    return _MARKDOWN.sub(r"\\\g<0>", text) if format == "markdown" else text


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows for JSON, with null for each gap."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def as_document(table: pd.DataFrame) -> dict[str, Any]:
    """What ``--json`` prints: the rows, and what `attrs` records about them."""
    return {"format_version": FORMAT_VERSION, **table.attrs, "rows": records(table)}


def check_table_path(path: FilePath) -> None:
    if Path(path).suffix.lower() not in (".json", *FORMATS):
        raise InputError(f"Cannot write {path}: the name must end in .csv, .md, .tex, .txt or .json.")
    check_writable(path)


def write_text(text: str, path: FilePath) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8", errors="backslashreplace", newline="")


def write_table(table: pd.DataFrame, path: FilePath) -> None:
    """Save in the format that the suffix names."""
    suffix = Path(path).suffix.lower()
    as_json = suffix == ".json"
    write_text(json.dumps(as_document(table)) if as_json else format_table(table, FORMATS[suffix]), path)
