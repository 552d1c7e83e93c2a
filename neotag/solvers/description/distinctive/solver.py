"""The steps that solve `Distinctive`, and what may be claimed for their answer."""

import math
from dataclasses import replace

import numpy as np

from neotag.labels import counted
from neotag.models.description.candidates import Candidates, EachCluster, RuleSelection, rules_of
from neotag.models.description.constraints.rule_limit import RuleLimit
from neotag.models.description.distinctive import UNDERSTOOD, Conditions, Errors, has_usual_goals
from neotag.models.description.pairs import Pairs
from neotag.models.description.specification import Specification
from neotag.notes import Detail
from neotag.results import SolverChoice, Status, StopReason
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.description.base import CUT_SHORT, Answer, Guidance
from neotag.solvers.description.covering import exceeds
from neotag.solvers.description.distinctive import proof
from neotag.solvers.description.distinctive.joint import JointSearch
from neotag.solvers.description.distinctive.matches import Matches
from neotag.solvers.description.distinctive.pool import Choices, Pool
from neotag.solvers.description.distinctive.proposing import Proposer
from neotag.solvers.description.distinctive.vocabulary import Vocabulary
from neotag.solvers.description.driver import solve_model
from neotag.solvers.description.search.compiling import abandoned_on_stop
from neotag.solvers.milp.base import MilpSolver

# Errors that differ by less are equal: the difference is rounding.
_CLOSE = 1e-9
# A bound below this share of the errors rules out next to nothing, and is not reported.
_TELLING_BOUND = 0.1
_WHY_INFEASIBLE = (
    "The required tags, and those tied to them, do not fit into the rules allowed, or need one rule for two "
    "clusters. More rules or conditions may help."
)


def prepared(
    spec: Specification, settings: Settings, guidance: Guidance, for_model: bool
) -> tuple[Specification, list[Pool]]:
    """The specification with its candidates, and their pools. They are fewer if a model must hold them."""
    run = settings.run
    with run.stage("candidates"), run.share(run.policy.candidates_share):
        proposer = Proposer(spec, Matches(spec.problem.incidence), settings, guidance.effort)
        if (candidates := spec.get(Candidates)) is None:
            max_entries = run.policy.rule_model_entries if for_model else math.inf
            prunes = spec.is_made_of(UNDERSTOOD) and has_usual_goals(spec)
            candidates = proposer.candidates(max_entries, prunes)
        for pool, rules in zip(proposer.pools, candidates.rules, strict=True):
            pool.extend(rules)
    return spec.having(candidates), proposer.pools


def search(spec: Specification, settings: Settings, guidance: Guidance) -> Answer:
    state = _State(*prepared(spec, settings, guidance, for_model=False), settings, guidance)
    state.search()
    return state.answer()


def solve(
    spec: Specification, milp: MilpSolver | None, settings: Settings, guidance: Guidance
) -> tuple[Answer, SolverChoice]:
    """With the given MILP solver. Without one, by search, and by a MILP solver if that may bring a proof."""
    run = settings.run
    policy = run.policy
    needs_model = milp is not None or not has_usual_goals(spec)
    state = _State(*prepared(spec, settings, guidance, needs_model), settings, guidance)
    with run.share(policy.rule_search_share if needs_model or state.is_small else 1):
        state.search(branches=not needs_model)
    if milp is not None:
        state.solve_model(milp, settings.node_limit)
        return state.answer(), SolverChoice(milp.name, "asked for")
    if needs_model or state.model_may_help:
        entries = state.candidates.entries
        chosen, _ = registry.choose_milp(max(entries, policy.easy_nonzeros), policy)
        nodes = None
        if run.time_limit is None and not needs_model and state.best is not None:
            nodes = policy.first_try_work // max(entries, 1)  # no clock would end it
        if state.solve_model(chosen, settings.node_limit or nodes) or needs_model:
            return state.answer(), SolverChoice(chosen.name, "the search alone had no proof")
    why = "a MILP solver is slower on rules, whose relaxation is weak"
    return state.answer(), SolverChoice("search", why)


class _State:
    """The best answer so far, and what is known of it among the candidates.

    Attributes
    ----------
    bound : the fewest errors that the candidates can give.
    proven : whether no choice of candidates beats `best`; without a `best`, that none is valid.
    coupled : whether the search leaves something undecided that a MILP solver is good at.
    """

    def __init__(
        self, spec: Specification, pools: list[Pool], settings: Settings, guidance: Guidance
    ) -> None:
        self.spec = spec
        self.pools = pools
        self.settings = settings
        self.guidance = guidance
        self.run = settings.run
        self.policy = settings.run.policy
        self.candidates = spec[Candidates]
        self.ideal = self.candidates.ideal
        self.best: Pairs | None = None
        self.instance = None
        self.bound = 0.0
        self.proven = False
        self.coupled = False
        self.stop_reason: StopReason | None = StopReason.STALLED

    @property
    def is_small(self) -> bool:
        return self.candidates.entries <= self.policy.small_rule_model_entries

    @property
    def model_may_help(self) -> bool:
        if self.proven or self.run.should_stop:
            return False
        fits = self.candidates.entries <= self.policy.rule_model_entries
        if self.best is None:
            return fits
        may_prove = self.candidates.complete or self.ideal.errors_with_another_rule > self.bound + _CLOSE
        if may_prove and self.run.time_limit is not None:
            return fits
        return self.is_small and (self.coupled or may_prove)

    def _positions(self, rules: EachCluster) -> Choices:
        return [
            [pool.position[rule] for rule in of if rule in pool.position]
            for pool, of in zip(self.pools, rules, strict=True)
        ]

    def _errors(self, selection: Pairs) -> float:
        return math.fsum(map(Pool.errors, self.pools, self._positions(rules_of(selection))))

    def _is_ideal(self, selection: Pairs) -> bool:
        """Whether it is as good, in both goals, as the best that all rules give with fewer constraints."""
        if self.ideal.conditions is None or self._errors(selection) > self.ideal.errors + _CLOSE:
            return False
        return not exceeds(self.spec[Conditions].value(self.spec.problem, selection), self.ideal.conditions)

    def search(self, branches: bool = True) -> None:
        """Solve each cluster by itself, which gives a bound; then all together, if that is not valid."""
        if not has_usual_goals(self.spec):
            return
        start = self._positions(self.candidates.start)
        joint = JointSearch(self.spec, self.pools, self.guidance.excluded or (), self.settings)
        if joint.valid(start) and self._is_ideal(joint.selection(start)):
            self.best = joint.selection(start)
            self.proven = True
            return
        share = 1 if joint.valid(start) else self.policy.first_bound_share
        with self.run.stage("bound"), self.run.share(share):
            alone, proven = self._branch(start, self.guidance.effort if branches else 0)
        found: Choices | None = alone
        if not joint.valid(alone):
            hints = [start]
            if self.guidance.hint is not None:
                hints.append(self._positions(rules_of(self.guidance.hint)))
            with self.run.stage("search"):
                found = joint.best(alone, hints, self.guidance.effort * self.policy.joint_checks)
        # Unequal costs break ties too finely for the search to see them all.
        costs = self.spec[Conditions].costs
        has_equal_costs = costs.min() == costs.max()
        self.coupled = found is not alone or not has_equal_costs
        if found is None:
            return
        self.best = joint.selection(found)
        no_worse = all(
            pool.errors(own) >= pool.errors(got) - _CLOSE and pool.conditions(own) >= pool.conditions(got)
            for pool, own, got in zip(self.pools, alone, found, strict=True)
        )
        self.proven = (proven and has_equal_costs and no_worse) or self._is_ideal(self.best)

    def _branch(self, choices: Choices, effort: float) -> tuple[Choices, bool]:
        """Branch and bound for each cluster: the best choices, and whether all are proven."""
        run = self.run
        complete = self.candidates.complete
        work = effort * (self.policy.proof_work if complete else self.policy.candidate_proof_work)
        if effort >= 1 and complete and run.time_limit is not None:
            work = math.inf  # time that the user grants is used, as it can end in a proof for all rules
        proofs: list[proof.Proof] = []
        for pool, choice, most in zip(self.pools, choices, self.candidates.most, strict=True):
            found = proof.Proof(choice, least_errors=0.0, is_proven=False, work=0)
            with run.share(1 / (len(choices) - len(proofs))), abandoned_on_stop(run):
                found = proof.prove(pool, choice, most, work / len(choices), lambda: run.should_stop)
            proofs.append(found)
        self.bound = math.fsum(each.least_errors for each in proofs)
        return [each.choice for each in proofs], all(each.is_proven for each in proofs)

    def solve_model(self, milp: MilpSolver, node_limit: int | None) -> bool:
        """Give the best answer to a MILP solver. True if it improved or proved it."""
        settings = replace(self.settings, node_limit=node_limit)
        start = self.best
        answer = solve_model(self.spec, milp, settings, start=start, excluded=self.guidance.excluded or ())
        self.stop_reason = answer.stop_reason
        self.bound = max(self.bound, answer.bound or 0.0)
        self.proven |= answer.status in (Status.OPTIMAL, Status.INFEASIBLE)
        self.best = answer.selection
        self.instance = answer.instance
        if self.proven or self.best is None:
            return self.proven
        return start is None or rules_of(self.best) != rules_of(start)

    def answer(self) -> Answer:
        if self.best is None:
            return self._without_rules()
        best = self._in_order(self.best)
        answer = Answer(Status.OPTIMAL, best, self.bound, self.instance, rules=best.named(self.spec.problem))
        errors = self._errors(best)
        no_other_rule_helps = (
            self.candidates.complete or errors < self.ideal.errors_with_another_rule - _CLOSE
        )
        if (self.proven and no_other_rule_helps) or self._is_ideal(best):
            longest = self.spec[RuleLimit].max_conditions
            note = Detail(f"Proven best among all rules of up to {longest} conditions.")
            return replace(answer, notes=(note,)) if longest > 1 else answer
        bound = self._bound(errors)
        is_settled = self.proven and (self.spec[RuleLimit].confirm or not self.ideal.errors)
        return replace(
            answer,
            status=Status.FEASIBLE,
            bound=bound,
            stop_reason=StopReason.FINISHED if is_settled else self.stop_reason,
            notes=() if self.candidates.complete or bound == errors else self._caveats(),
        )

    def _without_rules(self) -> Answer:
        if not self.proven:
            return Answer(Status.UNKNOWN, stop_reason=self.stop_reason)
        if self.candidates.complete:
            return Answer(Status.INFEASIBLE, notes=(_WHY_INFEASIBLE,))
        note = f"No choice among {self._pool} meets the constraints; other rules might."
        return Answer(Status.UNKNOWN, stop_reason=self.stop_reason, notes=(note,))

    def _caveats(self) -> tuple[str, ...]:
        if self.spec[RuleLimit].confirm and not any(self.candidates.rules):
            if self.run.stop_reason() in CUT_SHORT:  # the candidates' own note says so
                return ()
            return ("No rule was confirmed on items that it was not fitted to.",)
        standing = "the best choice among" if self.proven else "a choice from"
        return (Detail(f"Other rules may fit these items better: this is {standing} {self._pool}."),)

    @property
    def _pool(self) -> str:
        rules = counted(sum(map(len, self.candidates.rules)), "candidate rule")
        if self.spec[RuleLimit].confirm:
            return f"the {rules} that were kept after a test on held-out items"
        return f"the {rules} that a search proposed"

    def _bound(self, errors: float) -> float | None:
        """The bound for all rules, if it says something beside an answer with these errors."""
        with_another_rule = math.inf if self.candidates.complete else self.ideal.errors_with_another_rule
        if not has_usual_goals(self.spec):
            return self.bound if self.candidates.complete else None
        bound = max(min(self.bound, with_another_rule), self.ideal.errors, self._bound_by_counting())
        if bound >= errors - _CLOSE:
            return errors
        return bound if bound >= _TELLING_BOUND * errors else None

    def _bound_by_counting(self) -> float:
        limit = self.spec[RuleLimit]
        sizes = np.array([pool.target.sizes[0] for pool in self.pools])
        if self.run.should_stop and self.spec.problem.incidence.nnz > self.policy.untimed_bound_nonzeros:
            return 0.0
        errors = proof.inseparable(self.spec.problem, self.spec[Errors].weights)
        for cluster, pool in enumerate(self.pools):
            if limit.max_conditions == 1 and not self.run.should_stop:
                usable = Vocabulary.of(self.spec, cluster, None).usable
                ceiling = proof.single_tag_ceiling(pool.matches, pool.target, usable, limit.max_rules)
                errors[cluster] = max(errors[cluster], sizes[cluster] - ceiling)
        return float((errors / sizes).sum())

    def _in_order(self, selection: Pairs) -> RuleSelection:
        """With the rules that match most members first."""
        choices = self._positions(rules_of(selection))
        ordered = (
            sorted(choice, key=lambda at: (-pool.target.within(pool.sets[at]).sizes[0], at))
            for pool, choice in zip(self.pools, choices, strict=True)
        )
        return RuleSelection.of_rules(self.spec.problem, map(Pool.named, self.pools, ordered))
