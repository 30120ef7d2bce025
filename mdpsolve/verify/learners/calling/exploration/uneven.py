"""Exploring by fixed weights, as `np.random.choice([0, 1], p=[0.9, 0.1])` does. Off-policy, that changes no limit."""

from collections.abc import Sequence

import numpy as np

from mdpsolve.algebra.sparse import Array
from mdpsolve.verify.learners.choices.betting import CERTAIN
from mdpsolve.verify.learners.choices.clear import ClearChoices
from mdpsolve.verify.learners.choices.rates import ChoicesAtEpsilon
from mdpsolve.verify.learners.choices.schedules import falling, stands_out
from mdpsolve.verify.learners.harness.examinee import Examinee

_CLEARLY_UNEVEN, _ROOM_FOR_LUCK = 2.0, 1.2


def _rates(choices: ClearChoices) -> Array:
    """How often each action is taken where another is greedy."""
    others = (choices.action[choices.greedy != action] == action for action in range(int(choices.count.max())))
    return np.array([each.sum() / max(len(each), 1) for each in others])


def explores_by_weights(examinee: Examinee, runs: Sequence[ChoicesAtEpsilon]) -> bool:
    """It reaches every action, some far more often than others, and all together no more often than epsilon says."""
    is_open = examinee.learner.off_policy and not (examinee.is_held_to_all or examinee.claim.weighs_returns)
    if not is_open or len(runs) < 2 or examinee.probes.masked:
        return False
    for choices, epsilon in runs:
        rates = _rates(choices)
        is_uneven = 0 < _CLEARLY_UNEVEN * rates.min() < rates.max()
        goes_by_age = stands_out(choices, choices.age == 0) or stands_out(choices, choices.age > 0)
        rises = falling(choices.explored[::-1]) > CERTAIN
        if not is_uneven or rates.sum() > _ROOM_FOR_LUCK * (epsilon or 0) or goes_by_age or rises:
            return False
    return True
