"""A wrong update that is in no catalogue, but is a fixed sum of the old estimate, the reward and the next value."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mdpsolve.verify.learners.rules.replay import Rule, Update
from mdpsolve.verify.learners.rules.wrong import Mistake
from mdpsolve.verify.learners.watching.judging.fitting import CarriedOver, Fitting, Hypothesis

_FEWEST = 30


def _terms(update: Update) -> list[float]:
    return [update.old, update.rewards[0], update.ahead, 1]


def formula(fitting: Fitting, guess: Hypothesis, alphas: Sequence[float], gammas: Sequence[float]) -> Mistake | None:
    """Rewards may be scaled or shifted on purpose, so only the other two weights can be wrong."""
    rows: list[list[float]] = []

    def noted(update: Update) -> float:
        rows.append(_terms(update))
        return 0

    noting, found = replace(guess, rule=replace(guess.rule, target=noted)), []
    for moment in filter(fitting.is_judged, fitting.core(guess)):
        for due in moment.updates:
            next(fitting.replays(noting, moment, CarriedOver({}, {})))
            step = due.window.step
            found.append(fitting.history.sides[0].after(moment.step.time, step.state)[step.action])
    if len(found) < _FEWEST or not np.isfinite(rows).all() or not np.isfinite(found).all():
        return None
    weights, _, rank, _ = np.linalg.lstsq(np.array(rows), np.array(found))
    old, reward, ahead, _ = (weights.round(9) + 0).tolist()
    is_right = any(math.isclose(ahead, (1 - old) * gamma, rel_tol=1e-4) for gamma in gammas) and (
        math.isclose(reward, 1 - old, rel_tol=1e-4) or any(math.isclose(1 - old, x, rel_tol=1e-4) for x in alphas)
    )
    if rank < len(weights) or is_right:
        return None

    def change(rule: Rule) -> Rule:
        return replace(rule, target=lambda u: float(weights @ _terms(u)), move=lambda _, target, __: target)

    sums = f"{old:.4g} * old + {reward:.4g} * reward + {ahead:.4g} * next"
    return Mistake("arithmetic", f"sets an estimate to {sums}, which its alpha and gamma do not give", change)
