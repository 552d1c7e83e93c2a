"""Keeping only the rules that hold on items which they were not fitted to."""

from collections.abc import Callable
from statistics import median_low

import numpy as np

from neotag.models.description.candidates import Literals
from neotag.solvers.description.distinctive.growth import shorter_forms
from neotag.solvers.description.distinctive.matches import Target, as_positions, as_set, evidence
from neotag.solvers.description.distinctive.pool import Pool

FOLDS = 3
FEWEST_ITEMS = 2 * FOLDS
"""With fewer members, or fewer outsiders, than this, a fold is too small to confirm anything."""

_SURE = 3.84  # the evidence that luck gives a rule once in forty times


def confirmed(
    target: Target, fit: Callable[[Target], tuple[Pool, list[int]]], seed: int
) -> tuple[list[Literals], int]:
    """Fit rules without each fold in turn: those that hold on it, and the most that hold on one fold.

    That number is 0 unless most of the folds confirm a rule, because one fold can be luck.
    """
    generator = np.random.default_rng(seed)
    kept = []
    # Each fold gets an equal share of the members, and of the outsiders.
    order = np.concatenate(
        [generator.permutation(as_positions(side)) for side in (target.members, target.outsiders)]
    )
    for start in range(FOLDS):
        fold = as_set(order[start::FOLDS], len(order))
        fitted, choice = fit(target.within(~fold))
        held_out = Pool(fitted.matches, target.within(fold), fitted.costs)
        held_out.extend(fitted.named(choice))
        kept.append(_holding(held_out))
    most = max(map(len, kept)) if median_low(map(len, kept)) else 0
    return list(dict.fromkeys(rule for rules in kept for rule in rules)), most


def _holding(pool: Pool) -> list[Literals]:
    """The pool's rules without the conditions, and then the rules, that do not help on its items."""
    choice = list(range(len(pool.rules)))
    for place in range(len(choice)):
        while forms := shorter_forms(pool.rules[choice[place]]):
            pool.extend(forms)
            gains = pool.gains(choice[:place] + choice[place + 1 :])
            best = max((pool.position[form] for form in forms), key=lambda at: gains[at])
            if gains[best] < gains[choice[place]]:
                break
            choice[place] = best

    def support(place: int) -> float:
        left = pool.left(choice[:place] + choice[place + 1 :])
        own = left.within(pool.sets[choice[place]])
        return float(evidence(own.sizes, left.sizes)) if own.gain > 0 else 0.0

    while choice and support(weakest := min(range(len(choice)), key=support)) < _SURE:
        del choice[weakest]
    return [pool.rules[at] for at in choice]
