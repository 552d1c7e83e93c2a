"""Immutable results, and their JSON form."""

from collections.abc import Mapping
from typing import Any

from neotag.errors import InputError
from neotag.results.base import FORMAT_VERSION, Result, SolverChoice, Status, StopReason
from neotag.results.clustering import Cover, Relaxation
from neotag.results.conflict import Conflict, Constraint
from neotag.results.description import Description
from neotag.results.explanation import Explanation
from neotag.results.rules import Rule
from neotag.results.saved import DamageError
from neotag.results.scores import CrossValidation, DescriptorScore, ShuffleTest, TagScore
from neotag.results.series import Alternatives, Tradeoff

__all__ = [
    "FORMAT_VERSION",
    "Alternatives",
    "Conflict",
    "Constraint",
    "Cover",
    "CrossValidation",
    "Description",
    "DescriptorScore",
    "Explanation",
    "Relaxation",
    "Result",
    "Rule",
    "ShuffleTest",
    "SolverChoice",
    "Status",
    "StopReason",
    "TagScore",
    "Tradeoff",
    "result_from_dict",
]


def result_from_dict(saved: Mapping[str, Any]) -> Result:
    """The inverse of `Result.to_dict`."""
    kinds = {
        kind.kind: kind for kind in (Cover, Relaxation, Description, Explanation, Tradeoff, Alternatives)
    }
    if not isinstance(saved, Mapping) or "format_version" not in saved:
        raise InputError("This is not a neotag result: it has no format_version.")
    if saved["format_version"] != FORMAT_VERSION:
        raise InputError(
            f"This result has format version {saved['format_version']!r}, "
            f"and this neotag reads version {FORMAT_VERSION}; upgrade neotag."
        )
    try:
        if str(saved.get("kind")) not in kinds:
            raise DamageError(f"should be one of {', '.join(kinds)}", "kind")
        return kinds[saved["kind"]].from_dict(saved)
    except DamageError as error:
        raise InputError(f"This result is damaged: {error}.") from None
