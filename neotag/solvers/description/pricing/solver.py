"""The solver ``pricing``. Importing this module does not import Numba."""

import math
import sys

from neotag.errors import TooLargeError
from neotag.models.description.specification import Specification
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer, DescriptionSolver, Guidance
from neotag.solvers.description.best_so_far import BestSoFar
from neotag.solvers.description.covering import UNDERSTOOD, Covering


class Pricing(DescriptionSolver):
    name = "pricing"
    takes = "the papers' formulations, with any constraints; best for descriptors of up to about five tags"
    understands = UNDERSTOOD
    finds_alternatives = True

    def solve(self, spec: Specification, settings: Settings, guidance: Guidance) -> Answer:
        from neotag.solvers.description.pricing.steps import Pricer

        policy = settings.run.policy
        state = BestSoFar.started(spec, settings, guidance)
        if not state.closed and words_needed(state.covering) > policy.pricing_words:
            raise TooLargeError(
                f"The solver pricing would need over {8 * policy.pricing_words // 10**6:,} MB for this many "
                "members and tags; use auto."
            )
        milp, _ = registry.choose_milp(sys.maxsize, policy)
        with settings.run.share(policy.bound_before_milp_share):
            state.bound()
        Pricer(state, milp).advance(math.inf, policy.longest_listing, node_limit=None)
        return state.answer()


def words_needed(covering: Covering) -> float:
    """For a set of members for each column, and for the options of the deepest walk."""
    columns = covering.columns.lengths
    widest = int(columns.max(initial=0))
    return int(columns @ (covering.sizes // 64 + 1)) + 4 * widest * min(widest, covering.longest_descriptor)
