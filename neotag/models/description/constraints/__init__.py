"""The constraints of description formulations, one to a file."""

from neotag.models.description.constraints.apart import Apart
from neotag.models.description.constraints.banned import Banned
from neotag.models.description.constraints.budget import Budget
from neotag.models.description.constraints.forget_limit import ForgetLimit
from neotag.models.description.constraints.full_cover import FullCover
from neotag.models.description.constraints.implies import Implies
from neotag.models.description.constraints.required import Required
from neotag.models.description.constraints.shared_limit import SharedLimit
from neotag.models.description.constraints.tag_limit import TagLimit
from neotag.models.description.constraints.use_limit import UseLimit

__all__ = [
    "ALWAYS",
    "ON_REQUEST",
    "Apart",
    "Banned",
    "Budget",
    "ForgetLimit",
    "FullCover",
    "Implies",
    "Required",
    "SharedLimit",
    "TagLimit",
    "UseLimit",
]

ALWAYS = (UseLimit, Apart, Implies, Required, Banned)
"""Every formulation has these; without data they add no inequalities."""

ON_REQUEST = {next(iter(kind.keywords)): kind for kind in (TagLimit, SharedLimit, Budget)}
"""Any formulation has one of these when it is given its keyword."""
