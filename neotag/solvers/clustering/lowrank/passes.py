"""One trial step of the low-rank solver, as four passes over the rows of V.

The function descended is the augmented Lagrangian

    d'f - <V, NV>  +  (rho / 2) sum_i w_i dist(f_i + lambda_i / (rho w_i), F)^2
                   +  sum_ic (mu_c w_i / 2) max(0, S_ic - 1 + Lambda_ic / (mu_c w_i))^2

over ``V >= 0, |V|^2 = k``. Weighting each item's penalty by w gives all rows the same curvature.

A pass handles the blocks ``first, first + stride, ...`` and leaves its sums in ``work.partial``;
the ``after_`` function that follows it adds them up. None of them allocates.
"""

import numpy as np

from neotag.jit import entry, inner, vectorised
from neotag.solvers.clustering.lowrank.projection import project_counts
from neotag.solvers.clustering.lowrank.workspace import RECENT_VALUES, Workspace
from neotag.solvers.clustering.threads import BLOCK_ROWS

# Each rejection takes the step to 0.3 of its length, so after this many it is 1e-13 of it.
MAX_REJECTIONS = 25
# Armijo's usual constant.
_SUFFICIENT_DECREASE = 1e-4
_MAX_STEP = 1e3


@inner
def _total(partial: np.ndarray, which: int, column: int) -> float:
    total = 0.0
    for block in range(len(partial)):
        total += partial[block, which, column]
    return total


@vectorised
def propose(work: Workspace, first: int, stride: int) -> None:
    """Step against the gradient and clip at zero."""
    state, roots, step_scale, partial = work.scalars[0], work.roots, work.step_scale, work.partial
    factor, gradient = work.factors[state.current], work.gradients[state.current]
    trial = work.factors[1 - state.current]
    step = 0.0 if state.in_place else state.step
    n, rank = factor.shape
    for block in range(first, len(partial), stride):
        squares, mass = partial[block, 0], partial[block, 1]
        squares[:] = mass[:] = 0.0
        for i in range(block * BLOCK_ROWS, min((block + 1) * BLOCK_ROWS, n)):
            root = roots[i]
            for c in range(rank):
                moved = factor[i, c] - step * step_scale[c] * gradient[i, c]
                trial[i, c] = moved = moved if moved > 0 else 0.0
                squares[c] += moved * moved
                mass[c] += root * moved


@entry
def after_propose(work: Workspace) -> None:
    """Find the factors that put the trial back on the sphere."""
    state, rescale = work.scalars[0], work.rescale
    squares = 0.0
    for c in range(len(rescale)):
        rescale[c] = _total(work.partial, 0, c)
        squares += rescale[c]
    for c in range(len(rescale)):
        rescale[c] = np.sqrt(1 / rescale[c] if state.unit_columns else state.k / squares)
        work.mass[c] = rescale[c] * _total(work.partial, 1, c)


@vectorised
def count(work: Workspace, first: int, stride: int) -> None:
    """Rescale the trial, and find f, each item's soft number of clusters."""
    state, rescale, mass = work.scalars[0], work.rescale, work.mass
    roots, mobility = work.roots, work.mobility
    multipliers, shifted = work.count_multipliers, work.shifted_counts
    trial = work.factors[1 - state.current]
    softness = 1 / state.count_penalty
    n, rank = trial.shape
    for start in range(first * BLOCK_ROWS, n, stride * BLOCK_ROWS):
        for i in range(start, min(start + BLOCK_ROWS, n)):
            total = 0.0
            for c in range(rank):
                trial[i, c] = scaled = trial[i, c] * rescale[c]
                total += scaled * mass[c]
            shifted[i] = (total * roots[i] + multipliers[i] * softness) * mobility[i]


@vectorised
def after_count(work: Workspace) -> None:
    """Project f, which gives the count penalty and its derivative."""
    state, shifted, mobility, pull = work.scalars[0], work.shifted_counts, work.mobility, work.pull
    roots, diagonal, multipliers = work.roots, work.diagonal, work.count_multipliers
    project_counts(shifted, mobility, state.k, state.assignments, state.covered, work.shifts, pull)
    penalty, softness = state.count_penalty, 1 / state.count_penalty
    linear = squares = violation = 0.0
    for i in range(len(pull)):
        counts = shifted[i] - multipliers[i] * softness * mobility[i]
        distance = shifted[i] - pull[i]
        violation = max(violation, abs(counts - pull[i]))
        pull[i] = penalty * distance * roots[i] * roots[i]
        linear += diagonal[i] * counts
        # The constant in the multipliers makes the value an estimate of the constrained optimum.
        squares += pull[i] * distance - multipliers[i] * multipliers[i] * softness * mobility[i]
    state.objective = linear
    state.value = squares / 2
    state.count_violation = violation


@vectorised
def differentiate(work: Workspace, first: int, stride: int) -> None:
    """Turn NV, left in the trial's gradient, into the gradient with s'V held fixed."""
    state, partial, mass, cap_penalty = work.scalars[0], work.partial, work.mass, work.cap_penalty
    roots, mobility, diagonal = work.roots, work.mobility, work.diagonal
    pull, caps = work.pull, work.cap_multipliers
    trial, gradient = work.factors[1 - state.current], work.gradients[1 - state.current]
    n, rank = trial.shape
    to_gradient = -2 * state.inverse_scale
    for block in range(first, len(partial), stride):
        quadratic, through_mass, cap_squares = partial[block, 0], partial[block, 1], partial[block, 2]
        quadratic[:] = through_mass[:] = cap_squares[:] = 0.0
        for i in range(block * BLOCK_ROWS, min((block + 1) * BLOCK_ROWS, n)):
            root, inverse_root = roots[i], roots[i] * mobility[i]
            price = (diagonal[i] + pull[i]) * inverse_root
            if len(caps):
                for c in range(rank):
                    cell = trial[i, c]
                    push = caps[i, c] * inverse_root + cap_penalty[c] * (cell * mass[c] - root)
                    push = push if push > 0 else 0.0
                    quadratic[c] += cell * gradient[i, c]
                    through_mass[c] += (price + push) * cell
                    cap_squares[c] += push * push
                    gradient[i, c] = to_gradient * gradient[i, c] + (price + push) * mass[c]
            else:
                for c in range(rank):
                    quadratic[c] += trial[i, c] * gradient[i, c]
                    through_mass[c] += price * trial[i, c]
                    gradient[i, c] = to_gradient * gradient[i, c] + price * mass[c]


@entry
def after_differentiate(work: Workspace) -> None:
    """Complete the value, and find the part of the gradient that points off the sphere."""
    state, partial, radial = work.scalars[0], work.partial, work.radial
    radial_sum = 0.0
    for c in range(len(radial)):
        quadratic = _total(partial, 0, c) * state.inverse_scale
        work.through_mass[c] = _total(partial, 1, c)
        state.objective -= quadratic
        if len(work.cap_multipliers):
            state.value += _total(partial, 2, c) / (2 * work.cap_penalty[c])
        radial[c] = 2 * (work.through_mass[c] * work.mass[c] - quadratic)
        radial_sum += radial[c]
    state.value += state.objective
    if not state.unit_columns:
        radial[:] = radial_sum / state.k


@vectorised
def complete(work: Workspace, first: int, stride: int) -> None:
    """Finish the gradient, and compare the trial with the current point."""
    state, partial, roots = work.scalars[0], work.partial, work.roots
    through_mass, radial = work.through_mass, work.radial
    factor, old_gradient = work.factors[state.current], work.gradients[state.current]
    trial, gradient = work.factors[1 - state.current], work.gradients[1 - state.current]
    n, rank = trial.shape
    for block in range(first, len(partial), stride):
        sums = partial[block]
        moves, curvature, changes, slope = sums[0], sums[1], sums[2], sums[3]
        sums[:4] = 0.0
        for i in range(block * BLOCK_ROWS, min((block + 1) * BLOCK_ROWS, n)):
            root = roots[i]
            for c in range(rank):
                cell, old = trial[i, c], old_gradient[i, c]
                gradient[i, c] = new = gradient[i, c] + root * through_mass[c] - radial[c] * cell
                move = cell - factor[i, c]
                change = new - old if move != 0 else 0.0  # entries held at zero say nothing of curvature
                moves[c] += move * move
                curvature[c] += move * change
                changes[c] += change * change
                slope[c] += move * old


@entry
def after_complete(work: Workspace) -> None:
    """Accept the trial against the worst recent value, and choose the next Barzilai-Borwein step."""
    state, partial, recent = work.scalars[0], work.partial, work.recent
    state.evaluations += 1
    if state.in_place:
        recent[:] = state.value
        state.in_place = False
        state.current = 1 - state.current
        return
    moves = curvature = changes = slope = residual = 0.0
    for c in range(len(work.step_scale)):
        moved, scale = _total(partial, 0, c), work.step_scale[c]
        moves += moved / scale
        residual += moved / scale**2
        curvature += _total(partial, 1, c)
        changes += _total(partial, 2, c) * scale
        slope += _total(partial, 3, c)
    ceiling = -np.inf
    for value in recent:
        ceiling = max(ceiling, value)
    if not state.value <= ceiling + _SUFFICIENT_DECREASE * slope + 1e-14 * (1 + abs(ceiling)):
        state.rejected += 1
        state.step *= 0.3
        return
    recent[state.accepted % RECENT_VALUES] = state.value
    state.stationarity = np.sqrt(residual / state.k) / state.step
    state.accepted += 1
    state.rejected = 0
    state.current = 1 - state.current
    if curvature > 0:
        long, short = moves / curvature, curvature / changes
        state.step = min(short if short < 0.5 * long else long, _MAX_STEP)
    else:
        state.step = min(2 * state.step, _MAX_STEP)


@entry
def descending(work: Workspace, steps: int, tolerance: float) -> bool:
    """Every trial is accepted or rejected, so this turns false within ``steps * MAX_REJECTIONS`` trials."""
    state = work.scalars[0]
    return state.accepted < steps and state.stationarity > tolerance and state.rejected < MAX_REJECTIONS


@vectorised
def update_multipliers(work: Workspace, first: int, stride: int) -> None:
    """Take the multiplier step at the current point, and measure how far S exceeds 1."""
    state, partial, mass, cap_penalty = work.scalars[0], work.partial, work.mass, work.cap_penalty
    factor, caps = work.factors[state.current], work.cap_multipliers
    roots, mobility = work.roots, work.mobility
    multipliers, pull = work.count_multipliers, work.pull
    n, rank = factor.shape
    for block in range(first, len(partial), stride):
        largest = partial[block, 0]
        largest[:] = 0.0
        for i in range(block * BLOCK_ROWS, min((block + 1) * BLOCK_ROWS, n)):
            multipliers[i] = pull[i]
            if len(caps):
                for c in range(rank):
                    excess = factor[i, c] * mass[c] * roots[i] * mobility[i] - 1
                    caps[i, c] = max(0.0, caps[i, c] + cap_penalty[c] * excess / mobility[i])
                    largest[c] = max(largest[c], excess)
