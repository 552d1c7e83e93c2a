"""What the report says about each kind of result."""

from typing import Any

from neotag.data.attributes import is_graph
from neotag.drawing.colours import membership_of
from neotag.errors import TooLargeError
from neotag.io.paper_tables import rules_frame
from neotag.labels import counted, preview
from neotag.problems import ClusteringProblem
from neotag.report import curves, grids, maps, matrices, segments, trees
from neotag.report.content import Fold, Section, id_folds, picture, settings, table
from neotag.report.evidence import k_evidence
from neotag.report.inputs import cover_of
from neotag.report.listing import Listing, number
from neotag.results import Cover, Description, Explanation, Relaxation, Result
from neotag.results.series import Alternatives, Tradeoff

_SCORES = {"coverage": ".1%", "coverage_bound": ".1%", "precision": ".1%", "lift": ".2f"}
_METRICS = {
    "normalized_cut": "normalised cut",
    "conductance": "mean conductance",
    "modularity": "modularity",
    "overlapping_modularity": "overlapping modularity",
    "largest_share": "share in the largest",
    "disconnected_clusters": "clusters in pieces",
    "nested_clusters": "nested clusters",
    "f1": "F1 against the truth",
    "f1_truth": "F1 by true class",
    "f1_found": "F1 by cluster",
    "f1_control": "F1 by true class of one cluster of everything",
    "overlapping_nmi": "overlapping NMI",
    "omega": "Omega",
    "price": "price of the rules",
    "objective_without_rules": "objective without rules",
    "bound_without_rules": "lower bound without rules",
}


def sections(result: Result, data: Any) -> list[Section]:
    if isinstance(result, Explanation) and result.are_segments:
        return [*_segments(result), *_choices(result), _clusters(result, data)]
    if isinstance(result, Explanation):
        tags = [] if result.description is None else [_tags(result.description)]
        return [
            *_rules(result.description),
            *_choices(result),
            _clusters(result, data),
            *tags,
            *_convergence(result.clustering),
        ]
    if isinstance(result, Cover):
        return [_clusters(result, data), *_convergence(result)]
    if isinstance(result, Description):
        return [*_rules(result, data), _tags(result)]
    if isinstance(result, Relaxation):
        return [_relaxation(result), *_convergence(result)]
    if isinstance(result, Tradeoff):
        return [_tradeoff(result)]
    if isinstance(result, Alternatives):
        return [_tags(point, f"Description {rank}") for rank, point in enumerate(result.points, 1)]
    return [Section("Summary", table=table(result.summary()))]


def record(result: Result) -> Section:
    """What is needed to repeat the run."""
    parts = {"": result}
    if isinstance(result, Explanation):
        parts = {" of the clustering": result.clustering}
        parts |= {} if result.description is None else {" of the description": result.description}
    section = Section("The run")
    for name, part in parts.items():
        facts = {"seed": part.seed, "input hash": part.input_hash, **part.parameters}
        seconds = {stage: f"{spent:.3f}" for stage, spent in part.seconds.items()}
        section.folds += [
            Fold(f"Parameters{name}", settings(facts)),
            Fold(f"Seconds{name}", settings(seconds)),
        ]
    section.folds.append(Fold("Versions", settings(result.versions)))
    return section


def _outcome(result: Result, objective: str = "objective") -> dict[str, str]:
    figures = {"status": str(result.status)}
    if result.objective is not None:
        figures[objective] = number(result.objective)
    if result.bound is not None and result.status != "optimal":
        figures["lower bound"] = number(result.bound)
    return figures


def _solver(result: Result) -> str:
    early = (
        "" if result.stop_reason == "finished" else f" Stopped early: {result.stop_reason.replace('_', ' ')}."
    )
    return f"Solver: {result.solver.name} ({result.solver.reason}).{early}"


def _rules(description: Description | None, data: Any = None) -> list[Section]:
    """What the page leads with: each cluster's rules in words, and how well they pick it out."""
    if description is None or not description.descriptors:
        return []
    text = ["An item matches a cluster if it meets any of its rules."]
    if description.descriptor_scores:
        text[0] += (
            " Precision is the share of the matched items that are members, recall the share of the members"
            " that are matched, and F1 their harmonic mean. F1 (all) is that of matching every item."
        )
        text += [description.verdict, *map(str, description.checks)]
    section = Section("What each cluster is", text=text, table=_rules_table(description))
    _draw_on(section, description, data)
    return [section]


def _segments(found: Explanation) -> list[Section]:
    cover, description = found.clustering, found.description
    if description is None or not cover.clusters:
        return []
    text = ["Each cluster is exactly the items that match its rule.", *segments.findings(cover)]
    section = Section("What each cluster is", text=text, table=segments.rule_table(cover, description))
    if description.tree:
        caption = "Every item, also a new one, follows exactly one path from left to right."
        section.pictures.append(picture(caption, trees.tree, description))
    return [section]


def _rules_table(description: Description) -> Listing:
    frame = rules_frame(description)
    return table(frame, dict.fromkeys(frame.columns[3:], ".2f"))


def _choices(result: Explanation) -> list[Section]:
    lines = [*map(str, result.choices), *[f"The same result: {result.command}"] * bool(result.command)]
    return [Section("What was chosen", text=lines)] if lines else []


def _clusters(result: Cover | Explanation, data: Any) -> Section:
    cover = cover_of(result)
    shared = int((membership_of(cover).sum(axis=1) > 1).sum())
    counts = {"clusters": len(cover.clusters), "items": len(cover.items), "in several": shared}
    figures = _outcome(cover) | {name: number(count) for name, count in counts.items()}
    figures["in none"] = number(len(cover.unassigned))
    figures |= {
        _METRICS.get(name, name): f"{value:.0f}" if name.endswith("_clusters") else f"{value:.4f}"
        for name, value in cover.metrics.items()
    }
    section = Section(
        "Clusters", figures, [_solver(cover)], table=table(result.summary(), {"normalised cut": ".6f"})
    )
    if len(cover.stages) > 1:
        stages = "; ".join(f"{stage} {number(value)}" for stage, value in cover.stages.items())
        section.text.append(f"The objective at each stage: {stages}.")
    _draw_on(section, result, data)
    if shared:
        section.pictures += [
            picture("How much of each cluster is its own.", grids.members, cover),
            picture("The items that each two clusters share.", grids.intersections, cover),
        ]
    if cover.k_evidence is not None:
        section.pictures.append(picture(f"Why k is {cover.k_evidence.k}.", k_evidence, cover))
    groups = [(f"Members of cluster {name}", ids) for name, ids in cover.named_clusters().items()]
    section.folds = id_folds(
        [
            ("In no cluster", cover.unassigned),
            ("Isolated", cover.isolated),
            ("Bridges, the strongest first", cover.bridges),
            *groups,
        ]
    )
    return section


def _draw_on(section: Section, result: Cover | Explanation | Description, data: Any) -> None:
    if data is None:
        return
    if isinstance(data, ClusteringProblem):
        on_graph = data.source == "graph"
    elif isinstance(result, Description):
        on_graph = is_graph(data)
    else:
        on_graph = cover_of(result).parameters.get("data") == "graph"
    caption = (
        "The clusters on the graph. The layout uses the edges alone."
        if on_graph
        else "The clusters on the data."
    )
    try:
        section.pictures.append(picture(caption, maps.graph if on_graph else maps.scatter, result, data))
    except TooLargeError as error:
        section.text.append(f"The graph is not drawn. {error}")


def _tags(description: Description, title: str = "Tags") -> Section:
    goal = next(iter(description.objectives), None)
    figures = _outcome(description, f"objective: {goal}" if goal else "objective")
    formulation = description.parameters.get("formulation", "not recorded")
    section = Section(title, figures, [f"Formulation: {formulation}. {_solver(description)}"])
    if not description.descriptors:
        _add_reasons(section, description)
        return section
    members, forgotten = sum(description.sizes.values()), sum(map(len, description.forgotten.values()))
    figures["tags"] = number(sum(map(len, description.descriptors.values())))
    figures["members covered"] = f"{members - forgotten:,} of {members:,}"
    if title != "Tags":  # one of several, with no section for its rules
        section.table = _rules_table(description)
    if description.tag_coverage:
        caption = "How common each chosen tag is in every cluster. A telling tag is dark only in its frame."
        section.pictures.append(picture(caption, grids.tags, description))
        section.folds.append(
            Fold("Coverage, precision and lift of each tag", table(description.to_frame(), _SCORES))
        )
    if forgotten:
        section.pictures.append(
            picture("How much of each cluster its tags cover.", grids.members, description)
        )
    section.folds += id_folds(
        (f"Forgotten in cluster {name}", ids) for name, ids in description.forgotten.items()
    )
    return section


def _add_reasons(section: Section, description: Description) -> None:
    proven = description.status == "infeasible"
    section.text.append("No description meets the constraints." if proven else "No description was found.")
    if (conflict := description.conflict) is not None:
        section.text.append("These cannot all hold:")
        section.points = [
            f"cluster {str(c)!r} covers {preview(ids, 10)}" for c, ids in conflict.members.items()
        ]
        section.points += map(str, conflict.constraints)
        untagged = conflict.untagged.items()
        section.points += [f"cluster {str(c)!r} may use no tag of {preview(ids, 10)}" for c, ids in untagged]
        section.folds = id_folds((f"Without a usable tag in cluster {c}", ids) for c, ids in untagged)
    if budgets := description.forget_budgets:
        title = f"A description exists if {counted(sum(budgets.values()), 'member')} may be forgotten"
        section.folds.append(Fold(title, settings({f"cluster {c}": most for c, most in budgets.items()})))


def _relaxation(relaxation: Relaxation) -> Section:
    figures = _outcome(relaxation)
    if relaxation.max_violation is not None:
        figures["largest violation"] = f"{relaxation.max_violation:.1e}"
    figures |= {"iterations": number(relaxation.iterations), "items": number(len(relaxation.items))}
    model = relaxation.parameters.get("model", "not recorded")
    section = Section("Relaxation", figures, [f"Model: {model}. {_solver(relaxation)}"])
    if relaxation.objective is not None:
        caption = "The solution matrix. A dark block is a cluster, and a stripe between two is their overlap."
        section.pictures.append(picture(caption, matrices.matrix, relaxation))
    return section


def _convergence(result: Cover | Relaxation) -> list[Section]:
    if len(result.history) < 2:
        return []
    pictures = [
        picture(
            "The objective; while constraints are violated it can be too low.", curves.convergence, result
        )
    ]
    if any(point.violation > 0 for point in result.history):
        pictures.append(
            picture("The largest violation of a constraint.", curves.convergence, result, show="violation")
        )
    return [Section("Convergence", pictures=pictures)]


def _tradeoff(result: Tradeoff) -> Section:
    figures = _outcome(result) | {"budgets": number(len(result))}
    section = Section("Budgets", figures, [_solver(result)], table=table(result.summary(), _SCORES))
    if answered := [point for point in result if point.descriptors]:
        section.pictures.append(picture("What each budget of tags achieves.", curves.tradeoff, result))
    for point in answered:
        budget = number(point.parameters["formulation_options"]["budget"])
        section.folds.append(Fold(f"The tags at a budget of {budget}", _rules_table(point)))
    return section
