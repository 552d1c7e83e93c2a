"""An oracle for tiny description problems. It shares no code with the package: plain sets and fractions."""

import itertools
import math
import random
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction

import neotag

FORMULATIONS = ("feasibility", "basic", "min-overlap", "cover-or-forget", "min-forget", "bounded", "budgeted")
_CLASSES = ("Feasibility", "Basic", "MinOverlap", "CoverOrForget", "MinForget", "Bounded", "Budgeted")


def _exact(number):
    return Fraction(str(number))


def _members(amount, name, size, rounding):
    amount = amount[name] if isinstance(amount, dict) else amount
    return rounding(_exact(amount[:-1]) * size / 100) if isinstance(amount, str) else amount


@dataclass
class Case:
    """``{item: tags}``, ``{cluster: items}``, a formulation's name and its keywords."""

    tags: dict
    clusters: dict
    name: str
    options: dict = field(default_factory=dict)

    def problem(self):
        return neotag.DescriptionProblem.from_tags(self.tags, self.clusters)

    def formulation(self):
        return getattr(neotag, _CLASSES[FORMULATIONS.index(self.name)])(**self.options)

    def vocabulary(self):
        return sorted({tag for items in self.clusters.values() for item in items for tag in self.tags[item]})

    def missed(self, name, chosen):
        return [item for item in self.clusters[name] if not set(chosen) & set(self.tags[item])]

    def lift(self, name, tag):
        def share(items):
            return Fraction(sum(tag in self.tags[item] for item in items), len(items))

        return share(self.clusters[name]) / share(set().union(*self.clusters.values()))

    def fits(self, name, chosen):
        """Whether one cluster may have these tags, whatever the others have."""
        given, size = self.options, len(self.clusters[name])
        may_miss = size if self.name in ("min-forget", "budgeted", "cover-or-forget") else 0
        if "forget" in given:
            may_miss = _members(given["forget"], name, size, math.floor)
        if "min_coverage" in given:
            may_miss = min(may_miss, size - _members(given["min_coverage"], name, size, math.ceil))
        return (
            len(self.missed(name, chosen)) <= may_miss
            and len(chosen) <= given.get("max_tags", math.inf)
            and all((a in chosen) == (b in chosen) for a, b in given.get("together", ()))
            and not any(a in chosen and b in chosen for a, b in given.get("apart", ()))
            and not any(a in chosen and b not in chosen for a, b in given.get("implies", ()))
            and set(given.get("required", {}).get(name, ())) <= chosen
            and not set(given.get("banned", ())) & chosen
            and (
                "min_lift" not in given
                or all(self.lift(name, t) >= _exact(given["min_lift"]) for t in chosen)
            )
        )

    def value(self, descriptors):
        """The objectives of ``{cluster: tags}``, most important first, or None if it is not valid."""
        chosen = {name: frozenset(descriptors[name]) for name in self.clusters}
        if not all(self.fits(name, tags) for name, tags in chosen.items()):
            return None
        return self._joint_value([(tags, len(self.missed(name, tags))) for name, tags in chosen.items()])

    def _joint_value(self, choices):
        given = self.options
        uses = Counter(tag for tags, _ in choices for tag in tags)
        default = math.inf if self.name in ("min-overlap", "bounded") else 1
        limit = given.get("max_uses", default)
        if any(
            count > (limit.get(tag, default) if isinstance(limit, dict) else limit)
            for tag, count in uses.items()
        ):
            return None
        shared = (len(a & b) for (a, _), (b, _) in itertools.combinations(choices, 2))
        if max(shared, default=0) > given.get("max_shared", 0 if self.name == "bounded" else math.inf):
            return None
        costs = given.get("costs", {})
        cost = sum(count * _exact(costs[tag]) if tag in costs else count for tag, count in uses.items())
        missed, overlap = sum(count for _, count in choices), sum(count - 1 for count in uses.values())
        if "budget" in given and cost > _exact(given["budget"]):
            return None
        if self.name == "min-overlap":
            weight = _exact(given.get("size_weight", 0))
            return (overlap + weight * cost,) if weight else (overlap, cost)
        return {"feasibility": (), "budgeted": (missed,), "min-forget": (missed, cost)}.get(
            self.name, (cost,)
        )

    def optimum(self):
        """The best objectives over every description, as floats, or None if none is valid."""
        words = self.vocabulary()
        subsets = [
            frozenset(each) for n in range(len(words) + 1) for each in itertools.combinations(words, n)
        ]
        choices = [
            [(tags, len(self.missed(name, tags))) for tags in subsets if self.fits(name, tags)]
            for name in self.clusters
        ]
        values = (self._joint_value(each) for each in itertools.product(*choices))
        best = min((value for value in values if value is not None), default=None)
        return None if best is None else tuple(map(float, best))


def random_case(seed, name, *, clusters=None, most_tags=4):
    """A seeded problem with 2 or 3 clusters that may overlap, and a random mix of constraints.

    The constraints never contradict each other outright, but many of the problems are infeasible.
    """
    rng = random.Random(f"{name} {seed}")
    k = clusters or rng.choice((2, 2, 3))
    words = list("abcdef"[: 6 if k <= 2 else 4])
    items = [f"i{at}" for at in range(rng.randint(k + 1, 9))]
    tags = {
        item: rng.sample(words, rng.randint(min(rng.choice((1, 2)), most_tags), most_tags)) for item in items
    }
    if rng.random() < 0.08:
        tags[items[-1]] = []
    groups = {f"C{c}": items[c::k] for c in range(k)}
    if rng.random() < 0.5:
        groups["C0"] = sorted({*groups["C0"], *rng.sample(items, 2)})
    case = Case(tags, groups, name)
    case.options = _own_options(rng, case) | _constraints(rng, case)
    return case


def _own_options(rng, case):
    each = {name: rng.choice((0, 1, 2, "40%")) for name in case.clusters}
    return {
        "min-overlap": {"size_weight": rng.choice((0, 0, 0.3, 2))},
        "cover-or-forget": {"forget": rng.choice((0, 1, "34%", "50%", each))},
        "bounded": {"max_tags": rng.randint(1, 3), "max_shared": rng.randint(0, 2)},
        "budgeted": {"budget": rng.choice((1, 2, 2.5, 4)), "min_coverage": rng.choice((0, 1, "50%"))},
    }.get(case.name, {})


def _constraints(rng, case):
    words, options = case.vocabulary(), {}
    if len(words) < 4 or rng.random() < 0.2:
        return options
    a, b, c, d = rng.sample(words, 4)
    if rng.random() < 0.5:
        options[rng.choice(("together", "implies"))] = [(a, b)]
    if rng.random() < 0.4:
        options["apart"] = [(rng.choice((a, b)), c)]
    if rng.random() < 0.4:
        options["costs"] = {tag: rng.choice((0.1, 0.25, 0.7, 1, 1.0001, 3)) for tag in words if tag != d}
    if rng.random() < 0.4:
        options["max_uses"] = rng.choice((2, {a: 2, b: 1, c: 0}))
    extra = rng.random()
    if extra < 0.15:
        options["required"] = {"C1": [d]}
    elif extra < 0.3:
        options["banned"] = [rng.choice(words)]
    elif extra < 0.45:
        options["min_lift"] = rng.choice((0.75, 1))
    return options


def assert_agrees(case, result):
    """The result is proven, valid, and as good as the best of all descriptions in every objective."""
    best = case.optimum()
    if best is None:
        assert (result.status, result.objective, result.descriptors) == ("infeasible", None, {}), case
        return
    assert result.status == "optimal", case
    value = case.value(result.descriptors)
    assert value is not None, case
    for reported in (value, result.objectives.values()):
        assert all(math.isclose(a, b, abs_tol=1e-12) for a, b in zip(reported, best, strict=True)), case
    assert result.objective == result.bound, case
    assert math.isclose(result.objective, best[0] if best else 0), case
    for name, chosen in result.descriptors.items():
        assert sorted(result.forgotten[name]) == sorted(case.missed(name, chosen)), case
