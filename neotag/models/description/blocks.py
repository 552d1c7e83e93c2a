"""What a formulation of your own is made from; see docs/extending.md.

A block is a function that adds components to a Pyomo AbstractModel. Those named here are the `rows` of
neotag's constraints and goals, so a formulation that lists them also gets their data and their checks.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import pyomo.environ as pyo

from neotag.models.description import constraints
from neotag.models.description.base import DescriptionConstraint, Goal
from neotag.models.description.components import Model, choice, covering, descriptor, minimize, total, uses
from neotag.models.description.goals import Forgotten, Overlap, Tags
from neotag.models.description.values import real, whole

__all__ = ["DescriptionConstraint", "Goal", "covering", "descriptor", "real", "total", "uses", "whole"]

Block: TypeAlias = Callable[[Model], None]

cover: Block = constraints.FullCover.rows
cover_or_forget: Block = Forgotten.rows
forget_limit: Block = constraints.ForgetLimit.rows
use_limit: Block = constraints.UseLimit.rows
overlap: Block = Overlap.rows
tag_limit: Block = constraints.TagLimit.rows
shared_limit: Block = constraints.SharedLimit.rows
budget_limit: Block = constraints.Budget.rows

LIBRARY = frozenset(
    (
        Tags,
        Forgotten,
        Overlap,
        constraints.FullCover,
        constraints.ForgetLimit,
        constraints.TagLimit,
        constraints.SharedLimit,
        constraints.Budget,
        *constraints.ALWAYS,
    )
)
"""The parts of the papers' formulations. Under them a tag that matches nothing and is not forced can go."""


def compose(*blocks: Block, goals: Sequence[str] = ()) -> Model:
    """An AbstractModel with `choice`, the given blocks, and the constraints that every formulation takes."""
    model = pyo.AbstractModel(name="neotag")
    for block in dict.fromkeys((choice, *blocks, *(kind.rows for kind in constraints.ALWAYS))):
        block(model)
    if not list(model.component_objects(pyo.Objective)):
        minimize(model, goals)
    return model
