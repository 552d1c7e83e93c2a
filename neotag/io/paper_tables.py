"""A description as a table for a paper, in Markdown or LaTeX."""

import re
from collections.abc import Sequence

import pandas as pd

from neotag.io.table_text import format_table, with_caption
from neotag.labels import Label
from neotag.results import Description

_HEADINGS = {
    "cluster": "Cluster",
    "size": "Size",
    "tags": "Rules",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "baseline_f1": "F1 (all)",
    "held_out_f1": "F1 (held out)",
}
# LaTeX does not wrap a cell, so a descriptor goes on in further rows, which fit an article's page.
_LINE_CHARACTERS = 26
_SIGNS = {r"\\ensuremath\{<\}=": r"$\\leq$", " != ": r" $\\neq$ "}


def rules_frame(description: Description) -> pd.DataFrame:
    """A row for each cluster, with its rules in words and their scores, under headings for readers."""
    table = description.summary().drop(columns="forgotten").astype({"cluster": str})
    if "segments" in description.parameters:  # their scores are 1 by definition
        table = table[["cluster", "size", "tags"]]
    return table.assign(tags=list(map(description.in_words, description.descriptors))).rename(
        columns=_HEADINGS
    )


def paper_table(description: Description, format: str, stability: Sequence[float] = ()) -> str:
    """`rules_frame` as "markdown" or "latex", with a caption that explains it."""
    if not description.descriptors:
        return f"There is no description: the status is {description.status}."
    table = rules_frame(description)
    caption = _caption(description)
    if stability:
        table.insert(2, "Stability", stability)
        caption += (
            " Stability is the mean Jaccard similarity of a cluster with its best match after resampling."
        )
    if format == "latex":
        table["Rules"] = [_lines(description, name) for name in description.descriptors]
        table = table.explode("Rules").astype({"Size": "Int64"})
        table.loc[table.index.duplicated(), table.columns != "Rules"] = None
    text = format_table(table, format)
    if format == "latex" and description.conditions:
        for spelt, sign in _SIGNS.items():
            text = re.sub(spelt, sign, text)
    return with_caption(text, caption, format)


def _lines(description: Description, cluster: Label) -> list[str]:
    """The descriptor, broken only before an "or" or an "and". A rule of several conditions starts a line."""
    rules = description.rules[cluster]
    lines = list[str]()
    for at, rule in enumerate(rules):
        first, *others = rule.phrases
        parts = [first, *(f"and {part}" for part in others)]
        if others and len(rules) > 1:
            parts[0] = f"({parts[0]}"
            parts[-1] = f"{parts[-1]})"
        if at > 0:
            parts[0] = f"or {parts[0]}"
        for place, part in enumerate(parts):
            starts_line = not lines or (place == 0 and bool(others))
            if starts_line or len(lines[-1]) + len(part) >= _LINE_CHARACTERS:
                lines.append(part)
            else:
                lines[-1] += f" {part}"
    return lines or [description.in_words(cluster)]


def _caption(description: Description) -> str:
    if "segments" in description.parameters:
        return "Each cluster is exactly the items that match its rule."
    sentences = ["An item matches a cluster if it meets any of its rules."]
    if description.descriptor_scores:
        sentences.append(
            "Scores are on the items that were described; F1 (all) is that of matching every item."
        )
    return " ".join([*sentences, *map(str, description.checks)])
