"""What a reader needs from segments: each one's rule, their tree, and what the rules cost."""

from neotag.report import overview
from neotag.report.listing import Listing, number, printable, upper_bound
from neotag.results import Cover, Description, Explanation


def rule_table(cover: Cover, description: Description) -> Listing:
    """Without precision and recall, which are 1 by definition."""
    clusters = cover.named_clusters()
    columns = {
        "cluster": list(map(printable, clusters)),
        "size": [number(len(members)) for members in clusters.values()],
        "share": [f"{len(members) / len(cover.items):.1%}" for members in clusters.values()],
    }
    if shared := overview.shared_items(cover):
        columns["shared"] = [number(len(shared.intersection(members))) for members in clusters.values()]
    columns["rule"] = [printable(description.in_words(name)) for name in clusters]
    return Listing.of(columns, ("cluster", "rule"))


def tree_lines(description: Description) -> list[str]:
    """In ASCII, which every terminal can show. Empty for boxes."""
    if not description.tree:
        return []
    lines = [f"all ({sum(description.sizes.values()):,})"]
    is_last: list[bool] = []  # for each depth on the way down, whether the branch is its node's second
    for branch in description.tree:
        is_last[branch.depth :] = [len(is_last) > branch.depth]
        trunks = "".join("    " if last else "|   " for last in is_last[:-1])
        fork = "`-- " if is_last[-1] else "|-- "
        leaf = "" if branch.cluster is None else f": cluster {branch.cluster}"
        lines.append(f"{trunks}{fork}{branch} ({branch.size:,}){leaf}")
    return lines


def findings(cover: Cover) -> list[str]:
    """The price of the rules."""
    assert cover.objective is not None
    if "price" not in cover.metrics:
        return ["Without rules the clusters would cost nothing, so the rules have no price as a ratio."]
    price = cover.metrics["price"]
    lines = [
        f"Price of the rules: {price:.3f}, or {price - 1:.1%} above the best clusters found without rules."
    ]
    if (floor := cover.metrics.get("bound_without_rules", 0)) > 0:
        most = upper_bound(cover.objective / floor)
        lines.append(f"Against the best possible ones it is at most {most}, by the SDP's bound.")
    return lines


def outcome(found: Explanation, digits: int) -> list[str]:
    """What was chosen, and what is proven."""
    cover = found.clustering
    lines = []
    if chosen := [f"{each.name} {each.value}" for each in found.choices]:
        lines.append(f"Chosen: {'; '.join(chosen)}.")
    model = cover.parameters["segments"]["model"]
    return [*lines, f"{model.capitalize()}: {overview.outcome(cover, digits)}."]
