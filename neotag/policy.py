"""The sizes and time shares by which ``auto`` decides how to solve."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Solvers read it as ``run.policy``. A test or a benchmark passes its own as ``policy=``.

    A share is a fraction of the time that is left, and matters only under a time limit.
    """

    # Rows of (most non-zeros, MILP solvers from fastest to slowest). The first solver
    # that is installed runs. benchmarks/registry.py adds a row only if it wins on data held out of the fit.
    milp_ranking: tuple[tuple[float, tuple[str, ...]], ...] = (
        (3_000, ("glpk", "cbc", "highs")),
        (30_000, ("cbc", "highs", "glpk")),
        (math.inf, ("highs", "cbc", "glpk")),
    )

    # Clustering

    # Up to this many items the SDP is quick enough to run by default, and brings a certified bound.
    sdp_items: int = 200
    # SCS, the reference, solves an SDP of up to this many items, and admm any larger one.
    scs_items: int = 100
    # Up to this many items, a bound that is asked for comes from the SDP.
    sdp_on_request_items: int = 4_000
    # Where admm only serves rounding or a bound: its steps times the entries of X, within a range of steps.
    admm_work: float = 5e8
    admm_step_range: tuple[int, int] = (150, 2_000)
    # Above this many items, vectors and kernels get a bound from blocks. A block has so many items for each
    # cluster, within a range, and grows up to `largest_block` while a time limit leaves time.
    block_items: int = 1_000
    block_items_a_cluster: int = 40
    block_size_range: tuple[int, int] = (200, 800)
    largest_block: int = 2_000
    # Without a time limit, the cuts of all blocks get this many steps times entries: two minutes of a core.
    block_work: float = 2e9
    # No more work is spent on blocks once the gap is this share of the objective.
    block_gap: float = 1e-3
    # `multilevel` takes graphs and vectors from so many items, and either from so many items x clusters.
    # Below that, and where items are in more clusters than this on average, low-rank finds better covers.
    multilevel_nodes: int = 2_000
    multilevel_vectors: int = 10_000
    multilevel_cells: int = 250_000
    multilevel_memberships: float = 2.0
    # From so many items x clusters, one step of a dense method may outlast the time limit. The method is
    # then left behind so many seconds after the limit, and `multilevel` gets as many for a cover.
    watched_cells: int = 1_000_000
    grace_seconds: float = 0.4
    # Up to this many nodes, modularity and correlation get a short try at a proof by default.
    pair_proof_nodes: int = 120
    # The method's share; the rest is for refining its cover and for the bound.
    method_share: float = 0.7
    # A constrained search that has no valid cover after this share of its time hurries to one.
    share_before_hurry: float = 0.5
    # For choosing what is open and building the objective; the rest is for solving the problem.
    discovery_share: float = 0.4
    # With resampling, the share of the cover itself; the rest is for the refits.
    resampled_share: float = 0.5
    # In `explain`, the share of clustering; the rest is for describing.
    clustering_share: float = 0.5

    # Description

    # Sizes are non-zeros after presolve, and work is matrix entries read.
    presolve_share: float = 0.3
    # Up to this size a MILP solver usually has its proof before the search has started, so it tries first.
    easy_nonzeros: int = 30_000
    # That try gets this many nodes times non-zeros. What it has not proven by then is hard after all.
    first_try_work: int = 3_000_000
    first_try_share: float = 0.5
    # Above this size the linear relaxation is rounded first, after so many steps, which may settle it all.
    rounding_nonzeros: int = 500
    rounding_steps: tuple[int, ...] = (100, 200, 400)
    # If it leaves more tags than this undecided, far from its bound, each node is slow and very many are
    # needed. The first try then ends at the root, where cuts may still close the gap.
    most_undecided: int = 120
    hard_try_nodes: int = 1
    # The share of the search and the bound together; the rest is for the MILP solver. Within it come a
    # short search, so that there is an answer, then the bound, and then the main search.
    search_share: float = 0.75
    first_search_effort: float = 0.03
    first_search_share: float = 0.6
    first_bound_share: float = 0.4
    main_search_share: float = 0.95
    # The search ends after this much work without a better answer.
    patience_per_nonzero: int = 15_000
    patience_range: tuple[int, int] = (1_000_000, 4_000_000_000)
    # Far from the bound, time that the user grants does more in the search than in the MILP solver.
    extra_search_effort: float = 4
    # Whole descriptors are priced where they have at most so many tags. Where a limit keeps them that short,
    # pricing also comes before the first try from so many non-zeros on.
    short_descriptor: int = 6
    pricing_nonzeros: int = 5_000
    # It gets this work in words of 64 members, these words of memory (800 MB), and this share of the time.
    pricing_work: int = 3_000_000_000
    pricing_words: int = 100_000_000
    pricing_share: float = 0.6
    prices_share: float = 0.7  # of that, for finding the prices
    # The descriptors that go to a MILP solver: at first, at most before the search and for so many nodes,
    # and at most in all.
    first_listing: int = 1_000
    tried_listing: int = 4_000
    listing_nodes: int = 300
    longest_listing: int = 64_000
    # Without a time limit, a hard problem is left to the MILP solver only this near its bound.
    provable_gap: float = 4
    # Up to this gap, as a share of the answer, and this size, it gets tries that are counted in nodes.
    tried_gap: float = 0.1
    tried_nonzeros: int = 150_000
    # The linear relaxation's work, and its fewest and most steps. Past `bound_nonzeros`, more steps on the
    # hardest rows give a better bound than few on all.
    bound_work: int = 3_000_000_000
    bound_steps: tuple[int, int] = (150, 1_500)
    bound_nonzeros: int = 1_500_000
    # A small problem gets this much of it, a tenth of a second or so, even when the time is up.
    untimed_bound_nonzeros: int = 150_000
    untimed_bound_work: int = 30_000_000
    # With a named MILP solver: for the bound before it, and for confirming what presolve proved infeasible.
    bound_before_milp_share: float = 0.15
    confirming_share: float = 0.3
    # For building a Pyomo instance. Handing it over takes as long again, and cannot be interrupted.
    build_share: float = 0.4
    # With more rows than this the model starts with `first_rows` of them, and gains those that its answer
    # violates. `milp_nonzeros` keeps Pyomo's copy and the solver's within a few GB.
    rows_at_once: int = 50_000
    first_rows: int = 5_000
    some_rows_share: float = 0.5
    milp_nonzeros: int = 2_000_000
    # Kept back from the time limit for checking the answer.
    seconds_to_check_a_nonzero: float = 1e-7
    # The effort of a solve that is one of many, as in `tradeoff`, against that of a single one.
    series_effort: float = 0.1
    # For the greedy answer whose cost is the last of the default budgets of `tradeoff`.
    default_budgets_share: float = 0.2
    # Rules (`Distinctive`). Work is in words of 64 items, and an entry is a rule that matches an item.
    candidates_share: float = 0.8
    # Up to this many rules of several conditions, all are candidates. Otherwise some are grown.
    listed_rules: int = 5_000
    candidate_words: int = 30_000_000  # of all clusters together: 240 MB
    # In a large problem, rules are grown on so many members and so many outsiders.
    proposing_items: int = 20_000
    # Branch and bound without a time limit: among all rules, and among grown ones, where a proof says less.
    proof_work: int = 2_000_000_000
    candidate_proof_work: int = 200_000_000
    # All rules of two conditions are counted up to so many tags. For one rule a cluster, the matrix product
    # may take so many multiplications: 100,000 items with half of those tags each.
    paired_tags: int = 5_000
    rule_product_work: int = 2_500_000_000_000
    # For the proof over all of them: with two rules a cluster, and with more, where it seldom ends.
    two_rules_work: int = 20_000_000_000
    more_rules_work: int = 400_000_000
    work_of_a_rule: int = 1_000  # to list and sort it
    # How often the search over all clusters at once may check the constraints.
    joint_checks: int = 3_000
    # The largest model that lists all rules, and the largest that `auto` gives to a MILP solver for a proof.
    rule_model_entries: int = 1_000_000
    small_rule_model_entries: int = 10_000
    rule_search_share: float = 0.4  # where a MILP solver may follow
    # With cross-validation or shuffles: the share of the answer itself, the folds' share of the rest, and
    # the effort for one shuffle.
    validated_share: float = 0.3
    folds_share: float = 0.7
    shuffle_effort: float = 0.01
    # Explaining infeasibility: the nodes of each MILP, and all the work of shrinking a conflict, of which
    # its members get a share and its constraints the rest. Larger parts are tested by their bound alone.
    diagnosis_nodes: int = 200
    forget_budgets_share: float = 0.5
    conflict_work: int = 300_000
    conflict_members_share: float = 0.7
    conflict_test_share: float = 0.2
    conflict_milp_nonzeros: int = 10_000

    def for_refits(self) -> "Policy":
        """For a solve that is one of many and needs no bound, "auto" takes the quickest method."""
        return replace(
            self, sdp_items=0, multilevel_nodes=0, multilevel_vectors=0, multilevel_memberships=math.inf
        )

    def admm_steps(self, n: int) -> int:
        fewest, most = self.admm_step_range
        return min(max(int(self.admm_work / n**2), fewest), most)

    def block_size(self, k: int) -> int:
        smallest, largest = self.block_size_range
        return min(max(self.block_items_a_cluster * k, smallest), largest)
