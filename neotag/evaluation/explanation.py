"""Checking that an explanation says what its two parts do."""

from neotag.errors import VerificationError
from neotag.results import Explanation


def check_headline(explanation: Explanation) -> None:
    description = explanation.description or explanation.clustering
    if (explanation.objective, explanation.bound) != (description.objective, description.bound):
        raise VerificationError("The explanation's objective or bound is not that of its description.")
    if (
        explanation.status == "optimal"
        and not explanation.clustering.status == description.status == "optimal"
    ):
        raise VerificationError("The explanation is called optimal, but its parts are not both optimal.")
