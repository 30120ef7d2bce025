"""The exact solution of a sparse system: block by block, each by the method that suits it."""

from contextlib import suppress
from operator import attrgetter

import numpy as np
from gmpy2 import lcm, mpq, mpz

from mdpsolve.algebra.blocks import triangular_form
from mdpsolve.algebra.elimination import FillInError, substitute
from mdpsolve.algebra.floating import IllConditionedError
from mdpsolve.algebra.lifting import Division, Residues, lift
from mdpsolve.algebra.sparse import objects
from mdpsolve.algebra.system import System, Vector

# Chains and trees are eliminated with a few updates per unknown. Beyond this, the block is filling in.
_UPDATES_PER_UNKNOWN = 12
_LARGEST_DENSE_INVERSE = 3000
# Sharing the denominators of many unrelated blocks would make every number as long as all of them together.
_MOST_SHARED_DENOMINATORS = 8


def solve_exactly(system: System, *, symbolic: bool = False) -> Vector:
    """Solve a system whose matrix holds integers or, if `symbolic`, rational functions."""
    system = system.without_self_terms()
    order, segments = triangular_form(system.coupling)
    system = system.permuted(order)
    scaled, denominator, shared = np.zeros(system.size, dtype=object), mpz(1), 0
    for segment in segments:
        span = segment.span
        block, earlier = system.coupling.split(span)
        part = System(system.diagonal[span], block, system.constant[span] * denominator + earlier.dot(scaled))
        if symbolic or not segment.large:
            scaled[span] = substitute(part, segment.block_start)
            continue
        found = _solve_coupled(part)
        if shared < _MOST_SHARED_DENOMINATORS:
            shared += 1
            scaled[: span.start] *= found.denominator
            scaled[span] = found.scaled
            denominator *= found.denominator
        else:
            scaled[span] = found.scaled * mpq(1, found.denominator)
    solution = np.empty_like(scaled)
    solution[order] = scaled
    return Vector(solution, denominator)


def _solve_coupled(system: System) -> Vector:
    """One strongly connected block. Each method is slower than the last, and asks less of the floats."""
    unit = lcm(*set(map(attrgetter("denominator"), system.constant)))
    whole = System(system.diagonal, system.coupling, objects(map(mpz, system.constant * unit)))
    with suppress(IllConditionedError):
        found = lift(Division(whole))
        return Vector(found.scaled, found.denominator * unit)
    most_updates = _UPDATES_PER_UNKNOWN * system.size if system.size <= _LARGEST_DENSE_INVERSE else float("inf")
    with suppress(FillInError):
        return Vector(substitute(system, np.array([0, system.size]), most_updates))
    found = lift(Residues(whole))
    return Vector(found.scaled, found.denominator * unit)
