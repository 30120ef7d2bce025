"""All unknowns of a sparse system from a few of them (tearing).

An equation in which one unknown is left gives that one, by a division by a short coefficient. In floats the errors
would grow at every step, but whole numbers have none. In a grid, the states along a few lines give all the others.
"""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from mdpsolve import progress
from mdpsolve.algebra.linear.system import System, Whole
from mdpsolve.algebra.sparse import Array, objects


def _steps(rows: list[dict[int, Whole]]) -> Iterator[tuple[int, int | None]]:
    """Each unknown with the row that then gives it, or with None if it has to be given."""
    users: list[list[int]] = [[] for _ in rows]
    left = [set(row) for row in rows]
    # By how many unknowns they had left at some time. The latest are the nearest to what is known.
    waiting: list[list[int]] = [[] for _ in range(max(map(len, rows)) + 1)]
    for number, row in enumerate(rows):
        waiting[len(row)].append(number)
        for unknown in row:
            users[unknown].append(number)
    while shortest := next(filter(None, islice(waiting, 1, None)), None):
        if unknowns := left[number := shortest.pop()]:
            yield (unknown := min(unknowns)), number if len(unknowns) == 1 else None
            for user in users[unknown]:
                left[user].remove(unknown)
                waiting[len(left[user])].append(user)


def from_a_few(system: System, denominator: Whole, numerators: Callable[[Array], Array]) -> Array:
    """The solution times its denominator, which `numerators` gives for any chosen unknowns. It is not checked."""
    system = system.without_self_terms()
    rows = system.coupling.keep(system.coupling.entry != 0).subtracted_from(system.diagonal).as_dicts()
    steps = list(_steps(rows))
    given = [unknown for unknown, row in steps if row is None]
    known = dict(zip(given, numerators(np.array(given)), strict=True)) if given else {}
    for unknown, row in progress.counted("substituting", steps):
        if row is not None:
            rest, own = system.constant[row] * denominator, rows[row].pop(unknown)
            for other, weight in rows[row].items():
                rest -= weight * known[other]
            known[unknown] = rest // own
    return objects(map(known.__getitem__, range(system.size)))
