"""The figures that a table shows for one result."""

from typing import Any

from neotag.results import Cover, Description, Explanation, Relaxation, Result
from neotag.results.scores import mean_f1

TRUTH_SCORES = ("f1", "f1_truth", "f1_control", "overlapping_nmi", "omega")
SHAPE = ("largest", "median", "smallest", "modularity")


def description_figures(result: Description) -> dict[str, Any]:
    if not result.descriptors:
        return {}
    forgotten = sum(map(len, result.forgotten.values()))
    found: dict[str, Any] = {
        "tags": sum(map(len, result.descriptors.values())),
        "forgotten": forgotten,
        "coverage": 1 - forgotten / sum(result.sizes.values()),
    }
    if result.descriptor_scores:
        found["descriptor_f1"] = mean_f1(result.descriptor_scores)
    if result.cross_validation:
        found["held_out_f1"] = result.cross_validation.f1
    if result.shuffle_test:
        found["p_value"] = result.shuffle_test.p_value
    return found


def shape_figures(result: Cover) -> dict[str, Any]:
    """What shows at a glance that a cover is one giant and some crumbs."""
    sizes = sorted(map(len, result.clusters))
    found = dict(zip(SHAPE, (sizes[-1], sizes[len(sizes) // 2], sizes[0]), strict=False)) if sizes else {}
    return found | {name: result.metrics[name] for name in SHAPE if name in result.metrics}


def cover_figures(result: Cover) -> dict[str, Any]:
    scores = {
        name: result.metrics[name] for name in ("normalized_cut", *TRUTH_SCORES) if name in result.metrics
    }
    return scores | shape_figures(result) | {"unassigned": len(result.unassigned)}


def figures(result: Result) -> dict[str, Any]:
    own: dict[str, Any] = {}
    parts = (result.clustering, result.description) if isinstance(result, Explanation) else (result,)
    for part in parts:
        if isinstance(part, Cover):
            own |= cover_figures(part)
            if part is not result:
                own["cover_objective"] = part.objective
        elif isinstance(part, Description):
            own |= description_figures(part)
        elif isinstance(part, Relaxation):
            own |= {"violation": part.max_violation}
    return own | {
        "status": result.status.value,
        "stop_reason": result.stop_reason.value,
        "objective": result.objective,
        "bound": result.bound,
        "seconds": result.seconds["total"],
    }
