"""Polynomials that are 0 just where a policy's finite formulas can fail: a further loop closes, or time stops.

Outside the closed classes, a loop that closes is a pole of the expected time to the ends. Inside one, let w_s be the
determinant of I - P without state s. The shares of the steps are proportional to these, and all are 0 just where the
class splits. So the sum of w_s t_s over the durations t is 0 just where it splits or takes no time. Where a state
merely becomes transient, nothing jumps.
"""

from dataclasses import replace

import numpy as np
import sympy as sp

from mdpsolve.algebra.domains import RationalFunctions
from mdpsolve.algebra.sparse import Array, marking
from mdpsolve.algebra.symbolic.zeros import factors_above
from mdpsolve.model.derived import no_payments, paying
from mdpsolve.model.policies import following
from mdpsolve.model.rows import STOP, UNDISCOUNTED, Rows
from mdpsolve.model.table import Table
from mdpsolve.solvers.structure.vanishing import Needs


def _clock(table: Table, chances: Array, durations: Array | None) -> tuple[Rows, RationalFunctions]:
    """The policy's chain, in which each move pays the time that it takes."""
    times = no_payments(table)
    if durations is not None:
        times[: len(durations)] = durations
    clock = following(paying(table, times), chances)
    numbers = RationalFunctions(clock.expressions)
    chain = Rows.of(clock, numbers)
    # A step counts 1, as in the gain, whose denominator has no sum of a "symbolic" policy's chances in its place.
    return replace(chain, reward=chain.scale) if durations is None else chain, numbers


def _poles_of_steps(chain: Rows, numbers: RationalFunctions, ends: Array) -> list[list[sp.Expr]]:
    steps = np.where(ends, STOP, chain.first_marked(chain.all_pairs()))
    times = numbers.shortened(numbers.solve(chain.system(steps, UNDISCOUNTED)))
    return [factors_above(numbers.denominator(time)) for time in times.scaled]


def _zeros_of_class(chain: Rows, numbers: RationalFunctions, members: Array) -> list[sp.Expr]:
    """The sum of w_s t_s is the time of a round trip from any state, times that state's w."""
    steps = chain.first_marked(chain.all_pairs())
    away = np.where(marking(members[1:], chain.state_count), steps, STOP)
    way_back = numbers.solve_over_determinant(chain.system(away, UNDISCOUNTED))
    [trip], _ = chain.backup(way_back, UNDISCOUNTED, steps[members[:1]])
    return factors_above(numbers.element(trip))


def traps_by_state(table: Table, chances: Array, durations: Array | None, needs: Needs) -> list[list[sp.Expr]]:
    """A value rests on those of all the states ahead."""
    assert needs.ends is not None
    counting = _clock(table, chances, None)
    traps = _poles_of_steps(*counting, needs.ends)
    timing = counting if durations is None else _clock(table, chances, durations)
    for members in needs.classes:
        traps[members[0]] = _zeros_of_class(*timing, members)
    return traps
