"""Fitting a formulation again: to part of the items, and to shuffled clusters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neotag.errors import InputError, named
from neotag.evaluation.description import single_tag_rules
from neotag.evaluation.formulations import verified_objectives
from neotag.evaluation.prediction import matches, no_better_notes, scored
from neotag.labels import counted, spell
from neotag.models.description.formulation import Formulation
from neotag.problems import DescriptionProblem
from neotag.results.rules import Rule
from neotag.results.scores import CrossValidation, ShuffleTest, mean_f1
from neotag.solvers.base import Settings
from neotag.solvers.description import pipeline
from neotag.solvers.description.base import Guidance
from neotag.solvers.description.local_search import LocalSearch

_SIGNIFICANCE = 0.05


def _fitted(
    formulation: Formulation, problem: DescriptionProblem, solver: Any, settings: Settings, guidance: Guidance
) -> Sequence[Sequence[Rule]] | None:
    """Each cluster's checked rules, if any were found. Notes on this fit are not about the user's problem."""
    notes, spec = list(settings.run.notes), formulation.specify(problem)
    answer, _ = pipeline.solve(spec, solver, settings, guidance)
    settings.run.notes[:] = notes
    if answer.selection is None:
        return None
    verified_objectives(formulation, spec, answer.selection, answer.instance)
    return answer.rules or single_tag_rules(problem, answer.selection)


def check_folds(problem: DescriptionProblem, folds: int) -> None:
    if folds and folds > len(set(spell(problem.items))):
        raise InputError(f"{named('folds')} is {folds:,}, which is more than there are items.")


def folds_of(problem: DescriptionProblem, folds: int, seed: int) -> np.ndarray:
    """Each item's fold. The members of each cluster are dealt out in turn, the smallest cluster first."""
    random, fold, ids = np.random.default_rng(seed), dict[str, int](), spell(problem.items)
    for members in sorted(problem.members, key=len):
        # By id, so that an item which appears in several periods is held out in all of them.
        for row in random.permutation(members).tolist():
            fold.setdefault(ids[row], len(fold) % folds)
    return np.array([fold[item] for item in ids])


def _only(problem: DescriptionProblem, kept: np.ndarray) -> DescriptionProblem:
    """The problem of some of the items, without the clusters that lose all their members."""
    position, named_members = np.cumsum(kept) - 1, zip(problem.cluster_names, problem.members, strict=True)
    members = {name: position[rows[kept[rows]]] for name, rows in named_members if kept[rows].any()}
    items = tuple(problem.items[row] for row in np.flatnonzero(kept).tolist())
    return DescriptionProblem(
        items, problem.tags, problem.incidence[kept], tuple(members), (*members.values(),)
    )


def cross_validation(
    formulation: Formulation,
    problem: DescriptionProblem,
    folds: int,
    solver: Any,
    settings: Settings,
    guidance: Guidance,
) -> CrossValidation | None:
    """Hold each fold out in turn, fit the rest as the whole was fitted, and match the held-out items."""
    run, fold_of, fold_f1 = settings.run, folds_of(problem, folds, settings.seed), []
    members = dict(zip(problem.cluster_names, problem.members, strict=True))
    matched = {name: np.zeros(0, int) for name in members}
    for fold in range(folds):
        rest, held_out = _only(problem, fold_of != fold), _only(problem, fold_of == fold)
        try:
            with run.share(1 / (folds - fold)), run.stage("cross-validate"):
                rules = None if run.should_stop else _fitted(formulation, rest, solver, settings, guidance)
                if run.interrupted or rules is None:
                    raise InputError(
                        "the run was cut short." if run.should_stop else "no description was found."
                    )
        except InputError as error:
            run.note(f"There are no cross-validated scores: without fold {fold + 1}, {error}")
            return None
        found = matches(rules, problem.tags, held_out.incidence)
        in_fold = dict.fromkeys(members, np.zeros(len(held_out.items), bool))
        in_fold |= dict(zip(rest.cluster_names, found, strict=True))
        rows = np.flatnonzero(fold_of == fold)
        matched = {name: np.append(so_far, rows[in_fold[name]]) for name, so_far in matched.items()}
        present = zip(held_out.cluster_names, held_out.members, strict=True)
        fold_f1.append(mean_f1({name: scored(in_fold[name], of) for name, of in present}))
    everyone = np.arange(len(problem.items))
    scores = {name: scored(np.isin(everyone, matched[name]), members[name]) for name in members}
    for note in no_better_notes(scores, "On held-out items"):
        run.note(note)
    return CrossValidation(scores, tuple(fold_f1))


def shuffle_test(
    formulation: Formulation, problem: DescriptionProblem, shuffles: int, solver: Any, settings: Settings
) -> ShuffleTest | None:
    """Give each item the tags of another, fit again, and see how often that does as well as the truth.

    Proofs are slow on random data, so every fit is a short search. The real clusters get one too: with
    more effort than the shuffles they would win for that reason alone.
    """
    run, random, values = settings.run, np.random.default_rng(settings.seed), list[float]()
    if solver == "auto" and LocalSearch().refusal(formulation.specify(problem)) is None:
        solver = "search"
    while len(values) <= shuffles and not run.should_stop:
        order = random.permutation(len(problem.items)) if values else np.arange(len(problem.items))
        shuffled = replace(problem, incidence=problem.incidence[order])
        with run.stage("shuffle"):
            run.report(f"{len(values)} of {shuffles}")
            try:
                rules = _fitted(
                    formulation, shuffled, solver, settings, Guidance(effort=run.policy.shuffle_effort)
                )
            except InputError:  # a required tag, say, has lost its lift
                rules = None
        if run.should_stop:  # a fit that was cut short is not comparable with the others
            break
        found = matches(rules or [()] * len(problem.members), problem.tags, shuffled.incidence)
        values.append(mean_f1(dict(enumerate(map(scored, found, problem.members)))))
    if len(values) <= shuffles:
        run.note(f"Stopped after {max(len(values) - 1, 0):,} of {counted(shuffles, 'shuffle')}.")
    if len(values) < 2:
        return None
    p_value = sum(value >= values[0] - 1e-12 for value in values) / len(values)
    if p_value > max(_SIGNIFICANCE, 1 / len(values)):
        run.note(f"Shuffled clusters are described as well (p = {p_value:.2g}): this may be chance.")
    return ShuffleTest(values[0], tuple(values[1:]), p_value)
