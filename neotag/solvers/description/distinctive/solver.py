"""The steps that solve `Distinctive`, and what may be claimed for their answer."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from neotag.labels import counted
from neotag.models.description.candidates import Candidates, RuleSelection, rules_of
from neotag.models.description.constraints.rule_limit import RuleLimit
from neotag.models.description.distinctive import UNDERSTOOD, Conditions, Errors
from neotag.models.description.pairs import Pairs
from neotag.models.description.specification import Specification
from neotag.results import SolverChoice, Status, StopReason
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.description.base import CUT_SHORT, Answer, Guidance
from neotag.solvers.description.distinctive import proof
from neotag.solvers.description.distinctive.joint import Choices, JointSearch
from neotag.solvers.description.distinctive.matches import Matches
from neotag.solvers.description.distinctive.pool import Pool
from neotag.solvers.description.distinctive.proposing import Proposer
from neotag.solvers.description.distinctive.vocabulary import Vocabulary
from neotag.solvers.description.driver import solve_model
from neotag.solvers.description.search.compiling import abandoned_on_stop

_CLOSE = 1e-9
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
        proposer = Proposer(spec, Matches(spec.problem.incidence), settings)
        if (candidates := spec.get(Candidates)) is None:
            max_entries = run.policy.rule_model_entries if for_model else math.inf
            candidates = proposer.candidates(max_entries, prunes=spec.is_made_of(UNDERSTOOD))
        for pool, rules in zip(proposer.pools, candidates.rules, strict=True):
            pool.extend(rules)
    return spec.having(candidates), proposer.pools


def search(spec: Specification, settings: Settings, guidance: Guidance) -> Answer:
    state = _State(*prepared(spec, settings, guidance, for_model=False), settings, guidance)
    state.search()
    return state.answer()


def solve(
    spec: Specification, milp: Any, settings: Settings, guidance: Guidance
) -> tuple[Answer, SolverChoice]:
    """With the given MILP solver. Without one, by search, and by a MILP solver if that may bring a proof."""
    run = settings.run
    policy = settings.run.policy
    needs_model = milp is not None or spec.own_model is not None
    state = _State(*prepared(spec, settings, guidance, needs_model), settings, guidance)
    with run.share(policy.rule_search_share if needs_model or state.is_small else 1):
        state.search(branches=not needs_model)
    if milp is not None:
        state.solve_model(milp, settings.node_limit)
        return state.answer(), SolverChoice(milp.name, "asked for")
    if needs_model or state.model_may_help:
        milp, _ = registry.choose_milp(max(state.candidates.entries, policy.easy_nonzeros), policy)
        # With no clock to end it, the try is counted in nodes.
        capped = run.time_limit is None and not needs_model and state.best is not None
        nodes = policy.first_try_work // max(state.candidates.entries, 1) if capped else None
        if state.solve_model(milp, settings.node_limit or nodes) or needs_model:
            return state.answer(), SolverChoice(milp.name, "the search alone had no proof")
    return state.answer(), SolverChoice(
        "search", "a MILP solver is slower on rules, whose relaxation is weak"
    )


class _State:
    """The best answer so far, and what is known of it among the candidates.

    Attributes
    ----------
    bound : the fewest errors that the candidates can give.
    proven : whether no choice of candidates beats `best`; without a `best`, that none is valid.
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
        if self.best is None:
            return self.candidates.entries <= self.policy.rule_model_entries
        return self.is_small and (self.coupled or self.candidates.complete)

    def _positions(self, selection: Any) -> Choices:
        return [
            [pool.position[rule] for rule in rules if rule in pool.position]
            for pool, rules in zip(self.pools, selection, strict=True)
        ]

    def search(self, branches: bool = True) -> None:
        """Solve each cluster by itself, which gives a bound; then all together, if that is not valid."""
        if self.spec.own_model is not None:
            return
        choices = self._positions(self.candidates.start)
        costs = self.spec[Conditions].costs
        joint = JointSearch(self.spec, self.pools, self.guidance.excluded or (), self.settings)
        with (
            self.run.stage("bound"),
            self.run.share(1 if joint.valid(choices) else self.policy.first_bound_share),
        ):
            choices, proven = self._branch(choices, self.guidance.effort * branches)
        found: Choices | None = choices
        if not joint.valid(choices):
            hints = [] if (hint := self.guidance.hint) is None else [self._positions(rules_of(hint))]
            with self.run.stage("search"):
                found = joint.best(choices, hints, self.guidance.effort * self.policy.joint_checks)
        self.best = None if found is None else joint.selection(found)
        # Costs break ties too finely for the search to see them all.
        self.coupled = found is not choices or costs.min() < costs.max()
        if proven and found is not None and costs.min() == costs.max():
            self.proven = all(
                pool.errors(own) >= pool.errors(got) - _CLOSE and pool.conditions(own) >= pool.conditions(got)
                for pool, own, got in zip(self.pools, choices, found, strict=True)
            )

    def _branch(self, choices: Choices, effort: float) -> tuple[Choices, bool]:
        """Branch and bound for each cluster: the best choices, and whether all are proven."""
        run = self.run
        policy = self.policy
        choices = list(choices)
        proven = True
        work = effort * (policy.proof_work if self.candidates.complete else policy.candidate_proof_work)
        # Time that the user grants is used, if it can end in a proof for all rules.
        if effort >= 1 and self.candidates.complete and run.time_limit is not None:
            work = math.inf
        for cluster, (pool, most) in enumerate(zip(self.pools, self.candidates.most, strict=True)):
            ceiling: float | None = pool.target.sizes[0]
            with run.share(1 / (len(choices) - cluster)), abandoned_on_stop(run):
                choices[cluster], ceiling = proof.prove(
                    pool, choices[cluster], most, work / len(choices), lambda: run.should_stop
                )
            proven &= ceiling is None
            self.bound += (
                pool.errors(choices[cluster]) if ceiling is None else 1 - ceiling / pool.target.sizes[0]
            )
        return choices, proven

    def solve_model(self, milp: Any, node_limit: int | None) -> bool:
        """Give the best answer to a MILP solver. True if it improved or proved it."""
        settings = replace(self.settings, node_limit=node_limit)
        start = self.best
        answer = solve_model(self.spec, milp, settings, start=start, excluded=self.guidance.excluded or ())
        self.stop_reason = answer.stop_reason
        self.bound = max(self.bound, answer.bound or 0.0)
        self.proven |= answer.status in (Status.OPTIMAL, Status.INFEASIBLE)
        self.best = answer.selection
        self.instance = answer.instance
        return self.proven or rules_of(self.best or Pairs.of(self.spec.problem)) != rules_of(
            start or Pairs.of(self.spec.problem)
        )

    def answer(self) -> Answer:
        problem = self.spec.problem
        complete = self.candidates.complete
        if self.best is None:
            if self.proven and complete:
                return Answer(Status.INFEASIBLE, notes=(_WHY_INFEASIBLE,))
            notes = (f"No choice among {self._pool} meets the constraints; other rules might.",)
            return Answer(Status.UNKNOWN, stop_reason=self.stop_reason, notes=notes * self.proven)
        best = self._in_order(self.best)
        answer = Answer(Status.OPTIMAL, best, self.bound, self.instance, rules=best.named(problem))
        if self.proven and complete:
            every = f"Proven best among all rules of up to {self.spec[RuleLimit].max_conditions} conditions."
            return replace(answer, notes=(every,) * (self.spec[RuleLimit].max_conditions > 1))
        stop_reason = StopReason.FINISHED if self.proven else self.stop_reason
        answer = replace(answer, status=Status.FEASIBLE, stop_reason=stop_reason)
        if complete:
            return replace(answer, bound=max(self.bound, self._bound_for_all_rules()))
        standing = "Proven best among" if self.proven else "Chosen, without a proof, from"
        note = (
            f"{standing} {self._pool}. Other rules may fit these items better; the lower bound holds for all."
        )
        if self.spec[RuleLimit].confirm and not any(self.candidates.rules):
            if self.run.stop_reason() in CUT_SHORT:  # the candidates' own note says so
                return replace(answer, bound=self._bound_for_all_rules())
            note = "No rule was confirmed on items that it was not fitted to."
        return replace(answer, bound=self._bound_for_all_rules(), notes=(note,))

    @property
    def _pool(self) -> str:
        rules = counted(sum(map(len, self.candidates.rules)), "candidate rule")
        if self.spec[RuleLimit].confirm:
            return f"the {rules} that were kept after a test on held-out items"
        return f"the {rules} that a beam search proposed"

    def _bound_for_all_rules(self) -> float:
        limit = self.spec[RuleLimit]
        sizes = np.array([pool.target.sizes[0] for pool in self.pools])
        if self.run.should_stop and self.spec.problem.incidence.nnz > self.policy.untimed_bound_nonzeros:
            return 0.0
        errors = proof.inseparable(self.spec.problem, self.spec[Errors].weights)
        for cluster, pool in enumerate(self.pools) if limit.max_conditions == 1 else ():
            if not self.run.should_stop:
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
