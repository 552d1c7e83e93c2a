"""Keeping a label the same text through a spreadsheet, and through neotag's own readers."""

import re

_FORMULA = re.compile(r"'*[=+\-@]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def _is_padded(text: str) -> bool:
    core = text.strip("'")
    return not core or core != core.strip()


def protect(text: str, formulas: bool = True) -> str:
    """Put an apostrophe before what would run as a formula, and around what has spaces at an end.

    In .xlsx a cell has a type, so there `formulas` can stay as they are.
    """
    if _is_padded(text):
        return f"'{text}'"
    if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) and (formulas or text[0] == "'"):
        return f"'{text}"
    return text


def restore(text: str) -> str:
    """The inverse of `protect`."""
    if not text.startswith("'"):
        return text
    if _is_padded(text):
        return text[1:-1] if len(text) > 1 and text.endswith("'") else text
    return text[1:] if _FORMULA.match(text) else text
