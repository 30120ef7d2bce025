"""Judging choices whose epsilon is unknown or changes. It may fall, and at any one time must be alike everywhere."""

import math

import numpy as np

from mdpsolve.algebra.sparse import Array
from mdpsolve.verify.learners.choices.betting import CERTAIN, evidence_of_more, refuted
from mdpsolve.verify.learners.choices.clear import ClearChoices
from mdpsolve.verify.learners.choices.rates import explores_evenly
from mdpsolve.verify.learners.findings import Finding

LIKELY = math.log(20)
"""Enough to hold back a fail, which is all that it is used for."""
INVERTED = "Its exploration is inverted: it is greedy with chance epsilon."
STARTS_AT_ZERO = "It is not greedy where all values are negative, as when a running maximum starts at 0."
_AT_ONE_TIME, _AROUND_A_CHANGE = 24, 1500
_MORE_THAN_A_DECAY_GIVES = 0.6


def outweighs(first: Array, second: Array, share: float = 0.5) -> float:
    """The evidence from choices taken in pairs. Where just one of the two is a hit, the first may have this share."""
    size = min(len(first), len(second))
    return evidence_of_more(first[:size][first[:size] != second[:size]], share)


def falling(explored: Array) -> float:
    """The evidence that exploration falls, whether over the whole run or only at its start."""
    return max(outweighs(explored[: len(explored) // part], explored[::-1]) for part in (2, 8, 64))


def stands_out(choices: ClearChoices, marked: Array) -> bool:
    """Whether the marked choices explore more than others that were made at about the same time."""
    firsts, seconds = [np.zeros(0, dtype=bool)], [np.zeros(0, dtype=bool)]
    explored = choices.explored
    for start in range(0, len(choices), _AT_ONE_TIME):
        hits, marks = explored[start : start + _AT_ONE_TIME], marked[start : start + _AT_ONE_TIME]
        size = min(marks.sum(), (~marks).sum())
        firsts.append(hits[marks][:size])
        seconds.append(hits[~marks][:size])
    return outweighs(np.concatenate(firsts), np.concatenate(seconds), _MORE_THAN_A_DECAY_GIVES) > CERTAIN


def epsilon_of(choices: ClearChoices) -> float:
    """The constant that would explore as often, if it explored among all actions."""
    return float(choices.explored.sum() / max((1 - 1 / choices.count).sum(), 1e-300))


def rounded(epsilon: float) -> str:
    return f"{min(epsilon, 1):.1g}" if epsilon < 0.1 else f"{round(min(epsilon, 1) * 20) / 20:g}"


def exploits(choices: ClearChoices) -> float:
    """The evidence that it takes the greedy action more often than chance would."""
    return evidence_of_more(~choices.explored, 1 / choices.count)


def above_a_half(epsilon: str) -> str:
    return f"It explores with a chance of {epsilon}, which is above 1/2. If that is not meant, its test is inverted."


def fault_in(choices: ClearChoices) -> Finding | None:
    """What no legal schedule could explain."""
    if stands_out(choices, choices.all_negative):
        return Finding("zero", STARTS_AT_ZERO)
    if stands_out(choices, choices.greedy == 0):
        return Finding("zero", 'It is not greedy where action 0 is best, as when that is read as "no action".')
    if stands_out(choices, choices.age == 0) or stands_out(choices, choices.age > 0):
        return Finding(
            "exploration",
            "The first action of its episodes is not chosen as the others are.",
            "One of the two is not epsilon-greedy for the state in which it is taken.",
        )
    if not explores_evenly(choices):
        return Finding("exploration", "It does not explore all actions equally often.")
    if falling(choices.explored[::-1]) > CERTAIN:
        return Finding("exploration", "Its exploration rises over training, as when its test of epsilon is inverted.")
    return None


def warm_up(choices: ClearChoices, epsilon: float) -> int:
    """The number of episodes in which it acts at random, if it then changes at once to this epsilon. Otherwise 0."""
    explored, random, usual = choices.explored, choices.chances(1.0, True), choices.chances(epsilon, True)
    odds = np.log(np.where(explored, random / usual, (1 - random) / (1 - usual))).cumsum()
    if odds.max() < CERTAIN:
        return 0
    change = int(odds.argmax()) + 1
    before, just_before = slice(change), slice(max(change - _AROUND_A_CHANGE, 0), change)
    after = slice(change, change + _AROUND_A_CHANGE)
    parts = (before, random), (just_before, random), (after, usual)
    is_sudden = len(explored[after]) == _AROUND_A_CHANGE and not any(refuted(explored[x], p[x]) for x, p in parts)
    return int(choices.episode[change]) if is_sudden else 0


def fall_described(choices: ClearChoices, start: float) -> list[str]:
    episodes = int(choices.episode.max()) + 1
    end = epsilon_of(choices.where(choices.episode >= 0.9 * episodes - 1))
    remarks = [f"Its epsilon falls, from about {rounded(start)} to about {rounded(end)} in {episodes:,} episodes."]
    if (last := int(choices.episode[choices.explored].max(initial=0)) + 1) < episodes / 4:
        remarks.append(f"That dies too fast to be sure of converging: it never explored after episode {last:,}.")
    return remarks
