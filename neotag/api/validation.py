"""Fitting a formulation again: to part of the items, and to shuffled clusters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neotag.errors import InputError, named
from neotag.evaluation.description import single_tag_rules
from neotag.evaluation.formulations import verified_objectives
from neotag.evaluation.prediction import matches, no_better_notes, scored
from neotag.labels import Label, counted, spell
from neotag.models.description.formulation import Formulation
from neotag.problems import DescriptionProblem
from neotag.results import StopReason
from neotag.results.rules import Rule
from neotag.results.scores import CrossValidation, DescriptorScore, ShuffleTest, mean_f1
from neotag.solvers.base import Settings
from neotag.solvers.description import pipeline
from neotag.solvers.description.base import CUT_SHORT, Guidance
from neotag.solvers.description.local_search import LocalSearch

_SIGNIFICANCE = 0.05


def _fitted(
    formulation: Formulation, problem: DescriptionProblem, solver: Any, settings: Settings, guidance: Guidance
) -> Sequence[Sequence[Rule]] | None:
    """Each cluster's checked rules, if any were found. Notes on this fit are not about the user's problem."""
    notes = list(settings.run.notes)
    spec = formulation.specify(problem)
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
    random = np.random.default_rng(seed)
    ids = spell(problem.items)
    fold: dict[str, int] = {}
    for members in sorted(problem.members, key=len):
        # By id, so that an item which appears in several periods is held out in all of them.
        for position in random.permutation(members).tolist():
            fold.setdefault(ids[position], len(fold) % folds)
    return np.array([fold[item] for item in ids])


def _only(problem: DescriptionProblem, kept: np.ndarray) -> DescriptionProblem:
    """The problem of some of the items, without the clusters that lose all their members."""
    position = np.cumsum(kept) - 1
    members = {
        name: position[before[kept[before]]]
        for name, before in zip(problem.cluster_names, problem.members, strict=True)
        if kept[before].any()
    }
    items = tuple(problem.items[at] for at in np.flatnonzero(kept).tolist())
    incidence = problem.incidence[kept]
    return DescriptionProblem(items, problem.tags, incidence, tuple(members), tuple(members.values()))


def cross_validation(
    formulation: Formulation,
    problem: DescriptionProblem,
    folds: int,
    solver: Any,
    settings: Settings,
    guidance: Guidance,
) -> CrossValidation | None:
    """Hold each fold out in turn, fit the rest as the whole was fitted, and match the held-out items."""
    run = settings.run
    incidence = problem.scored_incidence
    clustered = folds_of(problem, folds, settings.seed)
    # No fit sees the items in no cluster, so they are simply dealt out.
    fold_of = np.append(clustered, np.arange(incidence.shape[0] - len(clustered)) % folds)
    members = dict(zip(problem.cluster_names, problem.members, strict=True))
    matched = {name: np.zeros(len(fold_of), bool) for name in members}
    fold_f1 = []
    for fold in range(folds):
        rest = _only(problem, clustered != fold)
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
        held_out = np.flatnonzero(fold_of == fold)
        found = matches(rules, problem.tags, incidence[held_out])
        for name, matched_here in zip(rest.cluster_names, found, strict=True):
            matched[name][held_out] = matched_here
        inside = {name: np.flatnonzero(np.isin(held_out, members[name])) for name in members}
        in_fold = {name: scored(matched[name][held_out], of) for name, of in inside.items() if len(of)}
        fold_f1.append(mean_f1(in_fold))
    scores = {name: scored(matched[name], members[name]) for name in members}
    for note in poor_descriptor_notes(scores, "On held-out items", run.stop_reason()):
        run.note(note)
    return CrossValidation(scores, tuple(fold_f1))


def poor_descriptor_notes(
    scores: Mapping[Label, DescriptorScore], where: str, stop_reason: StopReason
) -> list[str]:
    """After a search that was cut short, a poor descriptor is no verdict on the data."""
    notes = no_better_notes(scores, where)
    if stop_reason in CUT_SHORT:
        return [f"{note} That may be only because {CUT_SHORT[stop_reason]}." for note in notes]
    return notes


def shuffle_test(
    formulation: Formulation, problem: DescriptionProblem, shuffles: int, solver: Any, settings: Settings
) -> ShuffleTest | None:
    """Give each item the tags of another, fit again, and see how often that does as well as the truth.

    Proofs are slow on random data, so every fit is a short search. The real clusters get one too: with
    more effort than the shuffles they would win for that reason alone.
    """
    run = settings.run
    random = np.random.default_rng(settings.seed)
    values: list[float] = []  # the real clusters' first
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
