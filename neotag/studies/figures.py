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
    return {
        "tags": sum(map(len, result.descriptors.values())),
        "forgotten": forgotten,
        "coverage": 1 - forgotten / sum(result.sizes.values()),
        **({"descriptor_f1": mean_f1(result.descriptor_scores)} if result.descriptor_scores else {}),
        **({"held_out_f1": result.cross_validation.f1} if result.cross_validation else {}),
        **({"p_value": result.shuffle_test.p_value} if result.shuffle_test else {}),
    }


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
    for part in (result.clustering, result.description) if isinstance(result, Explanation) else (result,):
        if isinstance(part, Cover):
            own |= cover_figures(part) | ({} if part is result else {"cover_objective": part.objective})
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
