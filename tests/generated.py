"""Seeded description problems that are too large for brute force, and still quick for a MILP solver."""

import random

import neotag
from neotag.policy import Policy
from tests.brute_force import Case

SEEDS = range(12)
TREATED_AS_HARD = Policy(easy_nonzeros=-1, patience_per_nonzero=500, short_descriptor=0)


def medium_case(seed, name, items=40, tags=36):
    """Three overlapping clusters with common and rare tags, repeated items, and every kind of constraint."""
    rng = random.Random(f"medium {name} {seed}")
    words = [f"t{at}" for at in range(tags)]
    weights = [1 / (2 + at) for at in range(tags)]
    held = {f"i{at}": sorted(set(rng.choices(words, weights, k=rng.randint(3, 7)))) for at in range(items)}
    held |= {f"copy of {item}": held[item] for item in rng.choices(list(held), k=items // 4)}
    names = list(held)
    clusters = {f"C{c}": sorted({*names[c::3], *rng.sample(names, 2)}) for c in range(3)}
    case = Case(held, clusters, name)
    case.options = {
        "min-overlap": {"size_weight": rng.choice((0, 0.4))},
        "cover-or-forget": {"forget": rng.choice((1, "20%"))},
        "bounded": {"max_tags": rng.randint(4, 7), "max_shared": rng.randint(0, 2)},
        "budgeted": {"budget": rng.choice((5, 8.5)), "min_coverage": rng.choice((0, "40%"))},
    }.get(name, {})
    a, b, c, d, e, f, g = rng.sample(case.vocabulary()[:20], 7)
    extras = {
        "together": [(a, b)],
        "implies": [(c, d)],
        "apart": [(a, e), (c, f)],
        "required": {"C0": [g]},
        "max_uses": dict.fromkeys(rng.sample(case.vocabulary(), 8), 2),
        "costs": {tag: rng.choice((0.5, 1, 1.3, 2)) for tag in case.vocabulary()},
    }
    case.options |= {keyword: value for keyword, value in extras.items() if rng.random() < 0.5}
    return case


def contested_problem(items=900, tags=60, clusters=12, seed=0):
    """Clusters that want the same tags, so that the greedy answer is poor and a proof is hard."""
    rng = random.Random(seed)
    weights = [1 / (3 + at) for at in range(tags)]
    held = {item: set(rng.choices(range(tags), weights, k=8)) for item in range(items)}
    return neotag.DescriptionProblem.from_tags(held, {c: range(c, items, clusters) for c in range(clusters)})
