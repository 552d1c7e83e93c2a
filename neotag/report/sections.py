"""What the report says about each kind of result. The rules stand once, in its first table."""

from neotag.data.attributes import is_graph
from neotag.errors import TooLargeError
from neotag.labels import counted, preview
from neotag.notes import details_among
from neotag.problems import ClusteringProblem
from neotag.report import curves, grids, maps, matrices, overview, segments, text_descriptions, trees
from neotag.report.content import MOST_ROWS, Fold, Section, id_folds, picture, settings
from neotag.report.evidence import k_evidence
from neotag.report.listing import RELAXED_DIGITS, number
from neotag.report.profiles import profile_sections
from neotag.results import Alternatives, Cover, Description, Explanation, Relaxation, Result, Tradeoff

_METRICS = {
    "normalized_cut": "normalised cut",
    "conductance": "mean conductance",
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
_COLUMNS = {
    "shared": "Shared members are in another cluster too.",
    "stability": "Stability is 1 for a cluster that comes back whole when the data is resampled.",
    "precision": "Precision is the share of the matched items that are members.",
    "recall": "Recall is the share of the members that are matched.",
}
_FEWEST_CHECKPOINTS = 5  # with fewer, a cover's relaxation was done at once, and there is no curve to see
_SHOWN_IDS = 10


def heading(result: Result) -> str:
    """It says "overlapping" only of clusters that share an item."""
    if isinstance(result, Relaxation):
        return f"A relaxation of clustering {counted(len(result.items), 'item')}"
    if isinstance(result, Tradeoff):
        return "What each budget achieves"
    if isinstance(result, Alternatives):
        return "Alternative descriptions"
    cover, description = overview.parts_of(result)
    words = ""
    if description is not None and description.descriptors:
        words = "rules" if overview.has_rules(description) else "tags"
        if cover is None:
            return f"The {words} of {counted(len(description.sizes), 'cluster')}"
    if cover is None:
        return "No description"
    if not cover.clusters:
        return "No clusters"
    noun = "overlapping cluster" if overview.shared_items(cover) else "cluster"
    found = f"{counted(len(cover.clusters), noun)} of {counted(len(cover.items), overview.item_word(cover))}"
    return f"{found}, with their {words}" if words else found


def sections(result: Result, data: object, attributes: object = None) -> list[Section]:
    if isinstance(result, Relaxation):
        return [_relaxation(result), *_convergence(result)]
    if isinstance(result, Tradeoff):
        return [_tradeoff(result)]
    if isinstance(result, Alternatives):
        return [_alternative(point, rank) for rank, point in enumerate(result.points, 1)]
    cover, description = overview.parts_of(result)
    found = [_answer(result, data), *profile_sections(result, data, attributes)]
    if cover is not None and cover.clusters:
        found += [*_overlap(cover), *_choices(result, cover), _members(cover), _clustering(cover)]
    are_segments = isinstance(result, Explanation) and result.are_segments
    if description is not None and not are_segments and (cover is None or cover.clusters):
        found.append(_description(description, "The description"))
    if cover is not None and len(cover.history) >= _FEWEST_CHECKPOINTS:
        found += _convergence(cover)
    return found


def record(result: Result) -> Section:
    """What is needed to repeat the run."""
    parts = {"": result}
    if isinstance(result, Explanation):
        parts = {" of the clustering": result.clustering}
        if result.description is not None:
            parts[" of the description"] = result.description
    section = Section("The run")
    if details := details_among(result.notes):
        section.folds.append(Fold("Notes", text=list(details)))
    for name, part in parts.items():
        facts = {"seed": part.seed, "input hash": part.input_hash, **part.parameters}
        seconds = {stage: f"{spent:.3f}" for stage, spent in part.seconds.items()}
        section.folds += [
            Fold(f"Parameters{name}", settings(facts)),
            Fold(f"Seconds{name}", settings(seconds)),
        ]
    section.folds.append(Fold("Versions", settings(result.versions)))
    return section


def _answer(result: Result, data: object) -> Section:
    """What the page leads with: a row for each cluster, and the picture."""
    cover, description = overview.parts_of(result)
    section = Section("What each cluster is")
    if cover is not None and not cover.clusters:
        section.text.append(overview.no_answer(cover, "cover"))
        section.points = list(cover.conflict)
        return section
    if cover is None and description is not None and not description.descriptors:
        section.text.append(overview.no_answer(description, "description"))
        return section
    if cover is not None:
        section.text.append(overview.headline(cover))
    if isinstance(result, Explanation) and result.are_segments and description is not None:
        _add_segments(section, result.clustering, description)
    else:
        section.table = overview.cluster_table(result, most_rows=MOST_ROWS, examples=True)
        meanings = [_COLUMNS[name] for name in section.table.columns if name in _COLUMNS]
        section.legend = " ".join(meanings)
        if description is not None and description.descriptors:
            section.findings += overview.description_findings(description)
    if cover is not None:
        section.findings += overview.cover_findings(cover)
    _draw_on(section, result, data)
    return section


def _add_segments(section: Section, cover: Cover, description: Description) -> None:
    section.text.append("Each cluster is exactly the items that match its rule.")
    section.table = segments.rule_table(cover, description)
    section.findings += segments.findings(cover)
    if description.tree:
        caption = "Every item, also a new one, follows exactly one path from left to right."
        section.pictures.append(picture(caption, trees.tree, description))


def _draw_on(section: Section, result: Result, data: object) -> None:
    if data is None:
        return
    cover, _ = overview.parts_of(result)
    if isinstance(data, ClusteringProblem):
        on_graph = data.source == "graph"
    elif cover is None:
        on_graph = is_graph(data)
    else:
        on_graph = cover.parameters.get("data") == "graph"
    try:
        if on_graph:
            drawn = picture(
                "The clusters on the graph. The layout uses the edges alone.", maps.graph, result, data
            )
        else:
            drawn = picture("The clusters on the data.", maps.scatter, result, data)
    except TooLargeError as error:
        section.findings.append(f"The graph is not drawn. {error}")
    else:
        section.pictures.append(drawn)


def _overlap(cover: Cover) -> list[Section]:
    if not overview.shared_items(cover):
        return []
    pictures = [
        picture("How much of each cluster is its own.", grids.members, cover),
        picture("The items that each two clusters share.", grids.intersections, cover),
    ]
    return [Section("Overlap", pictures=pictures)]


def _choices(result: Result, cover: Cover) -> list[Section]:
    section = Section("What was chosen")
    if isinstance(result, Explanation):
        section.points = overview.reasons(result)
        if result.command:
            section.command = result.command
    if cover.k_evidence is not None:
        section.pictures.append(picture(f"Why k is {cover.k_evidence.k}.", k_evidence, cover))
    return [section] if section.points or section.pictures else []


def _members(cover: Cover) -> Section:
    groups = [
        *((f"Members of cluster {name}", ids) for name, ids in cover.named_clusters().items()),
        ("In several clusters, the most strongly first", cover.bridges),
        ("In no cluster", cover.unassigned),
        ("Isolated", cover.isolated),
    ]
    return Section("Members", folds=id_folds(groups))


def _outcome(result: Cover | Relaxation | Description) -> dict[str, str]:
    return {"status": overview.status(result), **overview.values(result)}


def _solver(result: Result) -> str:
    return f"Solver: {result.solver.name} ({result.solver.reason})."


def _clustering(cover: Cover) -> Section:
    figures = _outcome(cover)
    for name, value in cover.metrics.items():
        figures.setdefault(_METRICS.get(name, name.replace("_", " ")), number(value))
    section = Section("The clustering", figures, [_solver(cover)])
    if len(cover.stages) > 1 and not cover.parameters.get("maximised"):
        stages = "; ".join(f"{stage} {number(value)}" for stage, value in cover.stages.items())
        section.text.append(f"The objective at each stage: {stages}.")
    return section


def _description(description: Description, title: str) -> Section:
    formulation = description.parameters.get("formulation", "not recorded")
    section = Section(title, _outcome(description), [f"Formulation: {formulation}. {_solver(description)}"])
    if not description.descriptors:
        _add_reasons(section, description)
        return section
    if description.tag_coverage:
        word = overview.tag_word(description)
        caption = (
            f"How common each chosen {word} is in every cluster. A telling one is dark only in its frame."
        )
        section.pictures.append(picture(caption, grids.tags, description))
    if any(description.forgotten.values()):
        section.pictures.append(picture("How much of each cluster is matched.", grids.members, description))
    section.folds = id_folds(
        (f"Not matched in cluster {name}", ids) for name, ids in description.forgotten.items()
    )
    return section


def _alternative(description: Description, rank: int) -> Section:
    section = _description(description, f"Description {rank}")
    if description.descriptors:
        section.table = overview.cluster_table(description, most_rows=MOST_ROWS)
    return section


def _add_reasons(section: Section, description: Description) -> None:
    if (conflict := description.conflict) is not None:
        word = overview.tag_word(description)
        untagged = conflict.untagged.items()
        section.text.append("These cannot all hold:")
        for name, ids in conflict.members.items():
            section.points.append(f"the tags of cluster {str(name)!r} match {preview(ids, _SHOWN_IDS)}")
        section.points += map(str, conflict.constraints)
        for name, ids in untagged:
            section.points.append(f"cluster {str(name)!r} may use no {word} of {preview(ids, _SHOWN_IDS)}")
        section.folds = id_folds(
            (f"Without a usable {word} in cluster {name}", ids) for name, ids in untagged
        )
    if budgets := description.forget_budgets:
        title = f"A description exists if {counted(sum(budgets.values()), 'member')} may be forgotten"
        section.folds.append(
            Fold(title, settings({f"cluster {name}": most for name, most in budgets.items()}))
        )


def _relaxation(relaxation: Relaxation) -> Section:
    figures = {"status": overview.status(relaxation), **overview.values(relaxation, RELAXED_DIGITS)}
    if relaxation.max_violation is not None:
        figures["largest violation"] = f"{relaxation.max_violation:.1e}"
    figures["iterations"] = number(relaxation.iterations)
    model = relaxation.parameters.get("model", "not recorded")
    section = Section("Relaxation", figures, [f"Model: {model}. {_solver(relaxation)}"])
    if relaxation.objective is not None:
        caption = "The solution matrix. A dark block is a cluster, and a stripe between two is their overlap."
        section.pictures.append(picture(caption, matrices.matrix, relaxation))
    return section


def _convergence(result: Cover | Relaxation) -> list[Section]:
    if len(result.history) < 2:
        return []
    caption = "The objective; while constraints are violated it can be too low."
    pictures = [picture(caption, curves.convergence, result)]
    if any(point.violation > 0 for point in result.history):
        caption = "The largest violation of a constraint."
        pictures.append(picture(caption, curves.convergence, result, show="violation"))
    return [Section("Convergence", pictures=pictures)]


def _tradeoff(result: Tradeoff) -> Section:
    figures = {"status": overview.status(result), "budgets": number(len(result))}
    section = Section("Budgets", figures, [_solver(result)], table=text_descriptions.tradeoff_table(result))
    if answered := [point for point in result if point.descriptors]:
        section.pictures.append(picture("What each budget achieves.", curves.tradeoff, result))
    for point in answered:
        budget = number(point.parameters["formulation_options"]["budget"])
        rules = overview.cluster_table(point, most_rows=MOST_ROWS)
        section.folds.append(Fold(f"The description at a budget of {budget}", rules))
    return section
