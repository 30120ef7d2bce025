"""A wrong update that is in no catalogue, but is a fixed sum of a few numbers that the learner has at hand.

Our rewards are noise, so no such sum fits every step by chance.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from mdpsolve.verify.learners.rules.replay import Rule, Update
from mdpsolve.verify.learners.rules.wrong import Mistake
from mdpsolve.verify.learners.watching.judging.fitting import CarriedOver, Fitting, Hypothesis, Moment

_FEWEST, _DIGITS, _NO_WEIGHT = 30, 10, 1e-6
_CARRIED = "the estimate of the step before"


class _Sum(NamedTuple):
    weights: dict[str, float]
    shift: float


def _earlier_rewards(update: Update) -> list[float]:
    return [step.reward for step in update.replay.trial.log[update.step.episode][: update.age]]


def _left_behind(update: Update) -> float:
    """The estimate of the step before, which a variable may still hold. A first step has only its own."""
    before = update.replay.trial.log[update.step.episode][max(update.age - 1, 0)]
    return update.replay.own[before.state][before.action]


_USUAL: dict[str, Callable[[Update], float]] = {
    "old": lambda u: u.old,
    "reward": lambda u: u.rewards[0],
    "next": lambda u: u.ahead,
}
# The mean and the sampled value of the next state are left out, as other algorithms mix those in on purpose.
_STRAY: dict[str, Callable[[Update], float]] = {
    "the same action's next value": lambda u: u.replay.own[u.step.next_state][u.step.action],
    "the least next value": lambda u: min(u.replay.row(u.step.next_state)),
    "the number of the best next action": lambda u: int(np.argmax(u.replay.row(u.step.next_state))),
    "the largest value of the old state": lambda u: max(u.replay.row(u.step.state)),
    _CARRIED: _left_behind,
    "the sum of the earlier rewards": lambda u: sum(_earlier_rewards(u)),
}
_TERMS = _USUAL | _STRAY


def _samples(
    fitting: Fitting, guess: Hypothesis, moments: Sequence[Moment]
) -> tuple[list[dict[str, float]], list[float]]:
    """The terms of each update, and the estimate that it gave."""
    rows: list[dict[str, float]] = []

    def noted(update: Update) -> float:
        rows.append({name: term(update) for name, term in _TERMS.items()})
        return 0

    noting, found = replace(guess, rule=replace(guess.rule, target=noted)), []
    for moment in filter(fitting.is_judged, moments):
        for due in moment.updates:
            next(fitting.replays(noting, moment, CarriedOver({}, {})))
            step = due.window.step
            found.append(fitting.history.sides[0].after(moment.step.time, step.state)[step.action])
    return rows, found


def _is_right(weights: dict[str, float], alphas: Sequence[float], gammas: Sequence[float]) -> bool:
    """Rewards may be scaled or shifted on purpose, so only the other two weights can be wrong."""
    size = 1 - weights["old"]
    is_discounted = any(math.isclose(weights["next"], size * gamma, rel_tol=1e-4) for gamma in gammas)
    return is_discounted and any(math.isclose(size, each, rel_tol=1e-4) for each in (weights["reward"], *alphas))


def _mistake(weights: dict[str, float], shift: float) -> Mistake:
    def target(update: Update) -> float:
        return shift + sum(weight * _TERMS[name](update) for name, weight in weights.items())

    def change(rule: Rule) -> Rule:
        return replace(rule, target=target, move=lambda _, target, __: target)

    sums = " + ".join(f"{round(weight, 9) + 0:.4g} * {name}" for name, weight in weights.items())
    why = "which its alpha and gamma do not give" if len(weights) == len(_USUAL) else "which is not its rule"
    return Mistake("arithmetic", f"sets an estimate to {sums}, {why}", change)


def _sums(fitting: Fitting, guess: Hypothesis, moments: Sequence[Moment], counts: Iterable[int]) -> Iterator[_Sum]:
    """Those that give every update, with so many stray terms."""
    rows, found = _samples(fitting, guess, moments)
    if len(found) < _FEWEST or not np.isfinite([[*row.values()] for row in rows]).all() or not np.isfinite(found).all():
        return
    for strays in (some for count in counts for some in combinations(_STRAY, count)):
        names = [*_USUAL, *strays]
        matrix = np.array([[*map(row.__getitem__, names), 1] for row in rows])
        solution, _, rank, _ = np.linalg.lstsq(matrix, np.array(found))
        if rank == len(solution) and np.abs(matrix @ solution - found).max() <= fitting.history.tolerance:
            yield _Sum(dict(zip(names, solution.tolist(), strict=False)), float(solution[-1]))


def measured_gammas(fitting: Fitting, guess: Hypothesis) -> list[float]:
    """For a learner whose gamma is in no variable that we can read, as when a library holds its settings."""
    sums = (each.weights for each in _sums(fitting, guess, fitting.core(guess), [0]))
    found = (round(weights["next"] / (1 - weights["old"]), _DIGITS) for weights in sums if weights["old"] < 1)
    return [gamma for gamma in found if 0 < gamma < 1]


def formulas(
    fitting: Fitting, guess: Hypothesis, alphas: Sequence[float], gammas: Sequence[float], is_claimed: bool
) -> Iterator[tuple[Mistake, Sequence[Moment]]]:
    """The nearest sum, with the moments that it gives. Unless it `is_claimed`, a stray term may be another algorithm's.

    A value that is carried from step to step may be anything at an episode's first.
    """
    every = fitting.core(guess)
    later = [moment for moment in every if not fitting.history.steps[moment.step.time].is_first]
    for moments in (every, later):
        for weights, shift in islice(_sums(fitting, guess, moments, range(3 if is_claimed else 1)), 1):
            is_wrong = len(weights) > len(_USUAL) or not _is_right(weights, alphas, gammas)
            # A coordinate may follow a formula too.
            learns = fitting.history.tables[0].is_well_named or abs(weights["reward"]) > _NO_WEIGHT
            if learns and is_wrong and (moments is every or _CARRIED in weights):
                yield _mistake(weights, shift), moments
