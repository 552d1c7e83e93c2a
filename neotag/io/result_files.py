"""Saving results, and loading them back."""

import csv
import json
import re
from pathlib import Path
from typing import Any

from neotag.data.values import is_missing
from neotag.errors import InputError
from neotag.io.atomic import check_writable, replacing
from neotag.io.source import FilePath, reading
from neotag.io.spreadsheet_text import protect
from neotag.io.sql import rules_query
from neotag.labels import spell
from neotag.results import Cover, Description, Explanation, Result, result_from_dict

SUFFIXES = (".json", ".csv", ".xlsx")
PAPER_FORMATS = {".md": "markdown", ".tex": "latex"}
RULE_SUFFIXES = (*PAPER_FORMATS, ".sql")
GRAPH_SUFFIXES = (".graphml", ".gexf")
_LABEL_COLUMNS = ("item", "cluster", "tag")
# Unquoted, the first could be read as a comment, and the others could split the cell in some locales.
_NEEDS_QUOTES = re.compile(r"^[#%`]|[;\t|]")


def check_destination(path: FilePath, has_cover: bool = False, describes: bool = False) -> None:
    """Raise `InputError` now if `save` could not write `path` later."""
    check_writable(path)
    *others, last = SUFFIXES + (RULE_SUFFIXES if describes else ()) + (GRAPH_SUFFIXES if has_cover else ())
    if Path(path).suffix.lower() not in (*others, last):
        raise InputError(f"Cannot write {path}: the name must end in {', '.join(others)} or {last}.")


def save(result: Result, path: FilePath, *, graph: Any = None, profile: Any = None) -> None:
    """Write a result. An earlier file at `path` stays whole until the new one is complete.

    Parameters
    ----------
    path : ending in .json for the whole result, which `load` reads back; in .csv for the table of
        ``result.to_frame()``; in .xlsx for that table, a summary and the record of the run; or, for a cover
        or an explanation, in .graphml or .gexf for Gephi and Cytoscape; or, for a description or an
        explanation, in .md or .tex for a table of the rules and their scores, or in .sql for a query that
        applies the rules.
    graph : the graph that was clustered, whose edges and attributes go into a .graphml or .gexf file.
    profile : a table or tags. A .md or .tex file then also has the five strongest features of each cluster.
    """
    if not isinstance(result, Result):
        raise InputError(f"Expected a result to save, not a value of type {type(result).__name__}.")
    description = result.description if isinstance(result, Explanation) else result
    is_for_a_paper = Path(path).suffix.lower() in PAPER_FORMATS
    has_rules = isinstance(description, Description)
    has_profile = is_for_a_paper and profile is not None and isinstance(result, Cover | Explanation)
    check_destination(path, isinstance(result, Cover | Explanation), has_rules or has_profile)
    with replacing(path) as scratch:
        suffix = scratch.suffix.lower()
        if suffix in GRAPH_SUFFIXES and isinstance(result, Cover | Explanation):
            from neotag.io.cover_graphs import write_cover_graph

            write_cover_graph(result, graph, scratch)
        elif is_for_a_paper:
            text = _paper_tables(result, profile, PAPER_FORMATS[suffix])
            scratch.write_bytes(f"{text}\n".encode(errors="backslashreplace"))
        elif suffix == ".sql" and isinstance(description, Description):
            scratch.write_bytes(rules_query(description).encode())
        elif suffix == ".csv":
            _write_csv(result, scratch)
        elif suffix == ".xlsx":
            _write_xlsx(result, scratch)
        else:
            _write_json(result, scratch)


def _paper_tables(result: Result, data: Any, format: str) -> str:
    from neotag.evaluation.profiles import Profile, can_be_profiled
    from neotag.io.paper_tables import paper_table
    from neotag.io.profile_tables import profile_table

    description = result.description if isinstance(result, Explanation) else result
    stability = result.clustering.stability if isinstance(result, Explanation) else ()
    tables = [paper_table(description, format, stability)] if isinstance(description, Description) else []
    if data is not None and (can_be_profiled(result) or not tables):
        tables.append(profile_table(Profile.of(result, data), format))
    return "\n\n".join(tables)


def load(path: FilePath) -> Result:
    """Read a result that `save` or ``-o`` wrote as JSON, or that ``--json`` printed."""
    with reading(path) as source:
        if source.suffix in SUFFIXES[1:] + GRAPH_SUFFIXES + RULE_SUFFIXES:
            raise InputError("Only a result saved as .json can be loaded; a table holds just part of one.")
        return result_from_dict(source.json())


def _write_json(result: Result, path: Path) -> None:
    # One key a line: short enough to read, without a line for each of a million ids.
    with path.open("w", encoding="ascii", newline="") as stream:
        before = "{"
        for key, value in result.to_dict().items():
            stream.write(f'{before}\n  "{key}": ')
            stream.write(json.dumps(value, allow_nan=False))
            before = ","
        stream.write("\n}\n")


def _write_csv(result: Result, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        minimal = csv.writer(stream)
        quoting = csv.writer(stream, quoting=csv.QUOTE_ALL)
        for row in _rows(result.to_frame(), formulas=True):
            is_risky = any(isinstance(cell, str) and _NEEDS_QUOTES.search(cell) for cell in row)
            writer = quoting if is_risky else minimal
            writer.writerow(row)


def _write_xlsx(result: Result, path: Path) -> None:
    from neotag.io.workbooks import write_workbook

    record: list[list[Any]] = [
        ["field", "value"],
        ["kind", result.kind],
        ["objective", result.objective],
        ["bound", result.bound],
        ["seed", result.seed],
        ["input_hash", result.input_hash],
        ["status", str(result.status)],
        ["solver", result.solver.name],
        *([name, json.dumps(value, ensure_ascii=False)[:1000]] for name, value in result.parameters.items()),
        *([f"{name} version", version] for name, version in result.versions.items()),
        *(["note", note] for note in result.notes),
    ]
    tables = {"result": result.to_frame(), "summary": result.summary()}
    write_workbook(
        path, {name: _rows(table, formulas=False) for name, table in tables.items()} | {"run": record}
    )


def _rows(frame: Any, formulas: bool) -> list[list[Any]]:
    """The header and the rows. Labels become text, since a spreadsheet would round a long number."""
    if frame.index.name is not None:
        frame = frame.reset_index()

    def cell(value: Any, name: Any) -> Any:
        if is_missing(value) or (isinstance(value, tuple) and not value):
            return None
        if isinstance(value, tuple) and name not in _LABEL_COLUMNS:
            value = "; ".join(spell(value))
        return protect(str(value), formulas) if isinstance(value, str) or name in _LABEL_COLUMNS else value

    cells = [[cell(value, name) for value in column.tolist()] for name, column in frame.items()]
    return [[protect(name, formulas) for name in spell(frame.columns)], *map(list, zip(*cells, strict=True))]
