import numpy as np
import pytest

import neotag
from neotag.control import Run
from neotag.jit import entry
from neotag.policy import Policy
from neotag.solvers.description.covering import Covering
from neotag.solvers.description.greedy import greedy
from neotag.solvers.description.search.compiling import abandoned_on_stop
from neotag.solvers.description.search.state import aim, load, new_state
from neotag.solvers.description.search.walk import walk
from tests.backends import full_solve
from tests.brute_force import FORMULATIONS, random_case
from tests.generated import SEEDS, contested_problem, medium_case


@pytest.mark.parametrize("name", FORMULATIONS)
def test_finds_the_optimum_of_brute_force_and_claims_only_what_is_true(name):
    for seed in SEEDS:
        case = random_case(seed, name)
        result = neotag.describe(case.problem(), case.formulation(), solver="search", presolve=seed % 2)
        if (optimum := case.optimum()) is None:
            assert result.status in ("infeasible", "unknown"), case
            continue
        assert tuple(map(float, case.value(result.descriptors))) == pytest.approx(optimum), case
        assert result.bound <= result.objective, case


@pytest.mark.parametrize("name", FORMULATIONS)
def test_matches_the_milp_under_every_kind_of_constraint(name):
    for seed in SEEDS[:3]:
        case = medium_case(seed, name)
        exact = full_solve(case.problem(), case.formulation(), "highs")
        found = neotag.describe(case.problem(), case.formulation(), solver="search")
        assert found.objectives == pytest.approx(exact.objectives), case


@pytest.mark.parametrize("name", FORMULATIONS)
def test_the_walk_keeps_the_rules_and_its_running_totals(name):
    for seed in SEEDS[:4]:
        case = medium_case(seed, name)
        problem = case.problem()
        covering = Covering.of(case.formulation().specify(problem))
        state, fresh = new_state(covering, seed), new_state(covering, seed)
        load(state, covering, greedy(covering, Run()))
        aim(state, np.inf, np.inf, 0.0)
        for temperature in (5.0, 1.0, 0.2):
            walk(state, 100_000, temperature, 0.0, 0.5)
            selection = state.columns["chosen"].copy()
            assert all("uncovered" in fault for fault in covering.spec.faults(covering.columns[selection])), (
                case
            )
            load(fresh, covering, selection)
            assert state.score.tolist() == fresh.score.tolist()
            assert np.triu(state.shared, 1).tolist() == np.triu(fresh.shared, 1).tolist()
            for total in ("picks", "open_demands", "forgotten", "excess", "reuses", "cost"):
                assert state.tally[total] == pytest.approx(fresh.tally[total])


def test_beats_greedy_ends_by_itself_and_repeats_with_its_seed():
    options = {"solver": "search", "policy": Policy(patience_per_nonzero=2_000)}
    problem = contested_problem()
    covering = Covering.of(neotag.MinForget().specify(problem))
    first, again, other = (neotag.describe(problem, seed=seed, **options) for seed in (1, 1, 2))
    assert 0 < first.bound < first.objective < covering.values(greedy(covering, Run()))[0]
    assert (first.status, first.stop_reason) == ("feasible", "stalled")
    assert first.descriptors == again.descriptors != other.descriptors
    assert neotag.describe(problem, seed=1, time_limit=1e4, **options).descriptors == first.descriptors


def test_compiling_is_abandoned_when_the_run_must_stop_and_can_be_taken_up_later(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    double, run = entry(lambda number: 2 * number), Run()
    run.interrupted = True
    with abandoned_on_stop(run):
        double(1)
    assert not double.signatures
    assert double(2) == 4


@pytest.mark.parametrize(
    ("clusters", "formulation", "at_most", "bound"),
    [(5, neotag.CoverOrForget("5%"), 23, 17), (32, neotag.MinForget(), 1900, 1500)],
)
@pytest.mark.long
def test_twitch(data, clusters, formulation, at_most, bound):
    tags, groups = data / "twitch" / "tags.csv", data / "twitch" / f"clusters-{clusters}.csv"
    problem = neotag.DescriptionProblem.from_tags(neotag.read_tags(tags), neotag.read_clusters(groups))
    result = neotag.describe(problem, formulation, solver="search", policy=Policy(patience_per_nonzero=1_000))
    assert bound <= result.bound < result.objective <= at_most
