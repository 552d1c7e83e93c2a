"""Labels are never altered. These notes point out the ones that are probably slips."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from neotag.labels import counted, preview


def odd_id_notes(ids: Sequence[str]) -> list[str]:
    """A few words among whole numbers are often a row of units, a total or a missing value."""
    if len(ids) < 20 or sum(map(str.isdigit, ids)) not in range(len(ids) - 3, len(ids)):
        return []
    odd = [label for label in ids if not label.isdigit()]
    return [f"The ids are whole numbers except {preview(odd)}, also read as given."]


def gap_word_notes(labels: Sequence[Any], what: str) -> list[str]:
    """In a list of tags or clusters, ``NA`` may be a name, and "null" a word like any other."""
    gaps = [label for label in labels if label in ("NA", "N/A", "#N/A", "NaN", "<NA>", "NULL")]
    if not gaps:
        return []
    return [f"{preview(gaps)} is read as a {what} like the others; if it means none, leave the cell empty."]


def lookalike_notes(labels: Sequence[Any]) -> list[str]:
    """Labels that differ only in spaces at their ends, or in how Unicode spells the same letters."""
    joined = "".join(labels)
    if joined.isascii() and " " not in joined:
        return []
    seen: dict[str, str] = {}
    for label in labels:
        if (other := seen.setdefault(unicodedata.normalize("NFKC", label).strip(), label)) != label:
            return [f"{other!a} and {label!a} look alike, but are spelt differently and kept apart."]
    return []


def case_notes(tags: Sequence[Any]) -> list[str]:
    spellings: dict[str, list[str]] = {}
    for tag in tags:
        spellings.setdefault(tag.casefold(), []).append(tag)
    alike = [same for same in spellings.values() if same[1:]]
    if not alike:
        return []
    more = f", as do those of {counted(len(alike) - 1, 'more group')}" if alike[1:] else ""
    return [f"The tags {preview(alike[0])} differ only in letter case{more}; they are kept apart."]
