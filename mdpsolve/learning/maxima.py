"""The largest of a row of values, found without a branch."""

from collections.abc import Sequence

from mdpsolve.algebra.sparse import Array

Row = Sequence[float] | Array


def greedy(q: Row) -> tuple[float, int, int]:
    """The largest value, the first action that has it, and how many do."""
    largest, first, ties = q[0], 0, 1
    for action in range(1, len(q)):
        value = q[action]
        better = -int(value > largest)  # a mask, as the processor could not predict a branch
        first += (action - first) & better
        ties = (ties & ~better) + (value >= largest)
        largest = value if value > largest else largest
    return largest, first, ties


def maximum(q: Row) -> float:
    return greedy(q)[0]


def argmax(q: Row) -> int:
    return greedy(q)[1]
