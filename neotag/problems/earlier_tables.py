"""The conditions of a table as releases before 0.2 made them, so that their results can be verified."""

from dataclasses import replace

from neotag.problems.description import DescriptionProblem
from neotag.results.columns import Role
from neotag.results.rules import Condition


def with_flags_as_numbers(problem: DescriptionProblem) -> DescriptionProblem:
    """With ``x > 0`` and ``x <= 0`` in the place of ``x = 0`` and ``x = 1``."""
    if problem.columns is None:
        return problem
    tags = list(problem.tags)
    position = {str(tag): at for at, tag in enumerate(tags)}
    order = list(range(len(tags)))
    for name, column in problem.columns.items():
        zero = position.get(f"{name} = 0")
        one = position.get(f"{name} = 1")
        if column.role is not Role.FLAG or zero is None or one is None:
            continue
        tags[zero] = Condition(name, ">", 0.0)
        order[zero] = one
        tags[one] = Condition(name, "<=", 0.0)
        order[one] = zero
    unclustered = None if problem.unclustered is None else problem.unclustered[:, order]
    incidence = problem.incidence[:, order].sorted_indices()
    return replace(problem, tags=tuple(tags), incidence=incidence, unclustered=unclustered)
