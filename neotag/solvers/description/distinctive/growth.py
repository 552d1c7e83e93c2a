"""Growing one cluster's candidates, where there are too many rules to list.

A beam search proposes the rules that would add most to the rules chosen so far. Among millions of rules some
fit by luck, so a rule is proposed only if it, and each of its conditions, does more than luck would.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neotag.models.description.candidates import Literals
from neotag.solvers.description.distinctive.matches import Matches, Target, evidence
from neotag.solvers.description.distinctive.pool import Pool
from neotag.solvers.description.distinctive.vocabulary import Vocabulary

_BEAM = 8  # the rules that are extended, for each of the hopes below
_HOPES = (1.0, 0.3, 0.1)  # the share of a rule's outsiders that may be left after more conditions
_EXTENSIONS = 3  # the longer forms kept of one rule
_SINGLES = 12  # the rules of one condition that are kept
_SHORTLIST = 30  # the best by gain, which are tested against luck
_CONDITION_EVIDENCE = 0.75  # of what a rule needs


class Effort(NamedTuple):
    """How hard to look for one cluster's rules.

    Attributes
    ----------
    rules : about how many candidates to keep.
    strictness : a tuple for each search, in which outsiders weigh so many times what they do, in turn.
        A strict search starts from narrow rules, which one that takes a broad rule first never gets to.
    replacements : proposals to replace early rules, after one for each place.
    """

    rules: int
    strictness: tuple[tuple[float, ...], ...]
    replacements: int
    shakes: int


THOROUGH = Effort(200, ((1.0,), (4.0, 1.0)), replacements=3, shakes=10)
QUICK = Effort(60, ((1.0,),), replacements=2, shakes=2)


def proposals(matches: Matches, target: Target, words: Vocabulary) -> list[Literals]:
    """The rules that gain most on what is at stake, best first."""
    counts = matches.counts(target)
    weight = target.weight
    luck = words.luck
    gains = counts[0] - weight * counts[1]
    singles = words.best(gains, _SHORTLIST)
    singles = singles[evidence(counts[:, singles], target.sizes) >= luck][:_SINGLES]
    found: dict[Literals, float] = {(literal,): gains[literal] for literal in singles.tolist()}
    tried: set[Literals] = set()

    def extend(rule: Literals) -> dict[Literals, tuple[int, int]]:
        """Note the best rules with one more condition, and return the counts of the promising ones."""
        tried.add(rule)
        part = target.within(matches.of(rule))
        longer = matches.counts(part)
        scores = longer[0] - weight * longer[1]
        better = words.best(np.where(scores > np.maximum(gains, part.gain), scores, 0), _SHORTLIST)
        if len(rule) + 1 < words.max_conditions:
            better = np.union1d(better, words.best(longer[0] - _HOPES[1] * weight * longer[1], _EXTENSIONS))
            better = better[np.argsort(-scores[better], kind="stable")]
        own = longer[:, better]
        needed = np.minimum(evidence(own, part.sizes), evidence(own, counts[:, better]))
        sound = better[(needed >= _CONDITION_EVIDENCE * luck) & (evidence(own, target.sizes) >= luck)]
        extended = {tuple(sorted((*rule, literal))): literal for literal in sound.tolist()}
        found.update({each: scores[extended[each]] for each in list(extended)[:_EXTENSIONS]})
        return {each: tuple(longer[:, literal]) for each, literal in extended.items()}

    hopeful = (words.best(counts[0] - hope * weight * counts[1], _BEAM) for hope in _HOPES)
    beam: list[Literals] = [(literal,) for best in hopeful for literal in best.tolist()]
    for _ in range(words.max_conditions - 1):
        reached = {each: sizes for rule in beam if rule not in tried for each, sizes in extend(rule).items()}
        # A condition that was added last may go better still with another one than the rule it came by.
        for rule in sorted(reached, key=lambda each: weight * reached[each][1] - reached[each][0])[:_BEAM]:
            for shorter in shorter_forms(rule):
                if shorter not in tried:
                    reached |= extend(shorter)
        beam = [
            rule
            for hope in _HOPES
            for rule in sorted(reached, key=lambda e: hope * weight * reached[e][1] - reached[e][0])[:_BEAM]
        ]
    return sorted((rule for rule in found if found[rule] > 0), key=lambda rule: -found[rule])


def shorter_forms(rule: Literals) -> list[Literals]:
    return [rule[:at] + rule[at + 1 :] for at in range(len(rule)) if len(rule) > 1]


def first_choice(pool: Pool, words: Vocabulary, most: int, should_stop: Callable[[], bool]) -> list[int]:
    """A quick choice of single conditions. The best one is a candidate even if it could be luck."""
    counts = pool.matches.counts(pool.target)
    pool.extend((literal,) for literal in words.best(counts[0] - pool.target.weight * counts[1], 2).tolist())
    choice = pool.descend([], 1)
    singles = replace(words, max_conditions=1)
    for size in range(2, most + 1):
        if len(choice) < size - 1 or should_stop():
            break
        pool.extend(proposals(pool.matches, pool.left(choice), singles)[:_EXTENSIONS])
        choice = pool.descend(choice, size)
    return choice


def grow(
    pool: Pool, words: Vocabulary, most: int, effort: Effort, seed: int, should_stop: Callable[[], bool]
) -> list[int]:
    """Add candidates to the pool, and return the best choice found among them."""
    target = pool.target
    choices = [first_choice(pool, words, most, should_stop)]
    steps = most + effort.replacements
    each_time = max(2, effort.rules // (steps * sum(map(len, effort.strictness))))
    for strictness in effort.strictness:
        choice: list[int] = []
        for factor in strictness:
            pool.target = replace(target, weight=factor * target.weight)
            seen = set()
            choice = pool.descend(choice, most) if choice else choice
            for _ in range(steps):
                others = [choice[:at] + choice[at + 1 :] for at in range(len(choice))]
                options = [choice, *others] if len(choice) < most else others
                kept = next((each for each in options if frozenset(each) not in seen), None)
                if kept is None or should_stop():
                    break
                seen.add(frozenset(kept))
                pool.extend(proposals(pool.matches, pool.left(kept), words)[:each_time])
                choice = pool.descend(choice, min(most, len(choice) + 1))
        choices.append(choice)
    pool.target = target
    # With their shorter forms at hand, the chosen rules keep no condition that does nothing.
    pool.extend([each for choice in choices for at in choice for each in shorter_forms(pool.rules[at])])
    generator = np.random.default_rng(seed)
    shaken = (pool.improved(each, most, effort.shakes, generator, should_stop) for each in choices)
    return max(shaken, key=pool.value)
