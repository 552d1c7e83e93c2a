"""`write_report`: one self-contained HTML page for any result."""

import os
from pathlib import Path
from typing import Any

import jinja2

from neotag.errors import InputError
from neotag.io.atomic import check_writable, replacing
from neotag.io.result_files import load
from neotag.report.inputs import kind_of
from neotag.report.listing import printable
from neotag.report.sections import heading, record, sections
from neotag.results import Cover, Description, Explanation, Result


def write_report(
    result: Result | str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    data: Any = None,
    profile: Any = None,
    title: str | None = None,
) -> Path:
    """Write a result's figures, tables and plots as one HTML page, which loads nothing and runs no script.

    Parameters
    ----------
    result : any result, or the .json file it was saved to.
    path : ending in .html.
    data : the `ClusteringProblem`, graph or vectors that were clustered, to draw the clusters on. Those
        of a description may have been found elsewhere.
    profile : a table or tags, for what sets each cluster apart. By default `data`, if its columns have names.
    title : the page's heading; by default what the result holds.
    """
    check_page_path(path)
    if isinstance(result, str | os.PathLike):
        result = load(result)
    if not isinstance(result, Result):
        raise InputError(f"Expected a result or its saved file, not {kind_of(result)}.")
    if data is not None and not isinstance(result, Description):
        clusters_of(result)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("neotag.report", "."),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        title=title or heading(result),
        version=result.versions.get("neotag", ""),
        warnings=result.warnings,
        sections=[*sections(result, data, profile), record(result)],
    )
    with replacing(path) as scratch:
        scratch.write_bytes(page.encode())
    return Path(path)


def check_page_path(path: str | os.PathLike[str]) -> None:
    """Also keeps a slip of the arguments from overwriting the result or the data."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {path}: the name must end in .html.")
    check_writable(path)


def clusters_of(result: Result) -> Cover:
    """The part of a result that can be drawn on data."""
    cover = result.clustering if isinstance(result, Explanation) else result
    if not isinstance(cover, Cover):
        raise InputError(
            f"Only a result of describe, cluster or explain is drawn on data, not a {result.kind}."
        )
    return cover


def _as_text(value: Any) -> Any:
    """Only the template's own macros give HTML; all else is text, with its control characters shown."""
    return value if hasattr(value, "__html__") else printable(value)
