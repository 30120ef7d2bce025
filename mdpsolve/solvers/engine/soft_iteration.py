"""Policy iteration among epsilon-greedy policies: evaluate one, make it greedy for its own q, and repeat."""

from contextlib import suppress

import numpy as np
from gmpy2 import mpq

from mdpsolve.algebra.linear.floating import IllConditionedError, approximate
from mdpsolve.algebra.linear.solve import solve_exactly
from mdpsolve.algebra.sparse import Array, Sparse, starts_of
from mdpsolve.model.rows import STOP, Discount, Rows
from mdpsolve.solvers.analysis.sweeps import Sweeper
from mdpsolve.solvers.engine.guess import Guesser
from mdpsolve.solvers.engine.iteration import Task
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.results.answers import Choices
from mdpsolve.solvers.results.values import Values
from mdpsolve.solvers.structure.reachability import closed_states

_MOST_GUESSES = 50


def _exploring(rows: Rows, greedy: Array, epsilon: mpq) -> Rows:
    """The chain of the epsilon-greedy policy, in the numbers of the rows: floats, or integers."""
    deciding, above, below = ~rows.terminal, int(epsilon.numerator), int(epsilon.denominator)
    first, counts = rows.first_pair[:-1][deciding], np.diff(rows.first_pair)[deciding]
    place = np.repeat(np.arange(len(first)), counts)
    shares = above + (below - above) * (counts[place] * rows.pairs_of(greedy)).astype(object)
    scale = below * counts.astype(object)
    if rows.scale.dtype == np.float64:
        shares, scale = (shares / scale[place]).astype(np.float64), np.ones(len(first))
    else:
        common = np.lcm.reduceat(rows.scale, first)
        shares, scale = shares * (common[place] // rows.scale), scale * common
    row, shape = rows.weights.row, (len(first), rows.state_count)
    weights = Sparse.summing(place[row], rows.weights.column, rows.weights.entry * shares[row], shape)
    reward = np.add.reduceat(rows.reward * shares, first)
    return Rows(starts_of(deciding), weights, scale, reward, rows.stop_value, rows.unit)


def _guess(rows: Rows, gamma: Discount, epsilon: mpq, steps: Array) -> Array:
    greedy = rows.first_marked(rows.all_pairs())
    with suppress(IllConditionedError, OverflowError), np.errstate(all="ignore"):
        floats = rows.in_floats()
        guesser = Guesser(floats, float(gamma), Task(rows.all_pairs(), rows.terminal, greedy))
        for _ in range(_MOST_GUESSES):
            values = approximate(_exploring(floats, greedy, epsilon).system(steps, Discount(float(gamma))))
            before, greedy = greedy, guesser.improve(greedy, values)
            if np.array_equal(greedy, before):
                break
    return greedy


def iterate_softly(question: Question, epsilon: mpq) -> tuple[Values, Choices] | None:
    """None if the policies can stay in a loop that pays. All of them explore, so they have the same loops."""
    rows, gamma = question.rows, question.gamma
    closed = closed_states(rows, rows.all_pairs()) if gamma.is_one else rows.terminal
    if rows.reward[closed[rows.owner]].any() or (question.table.must_end and (closed & ~rows.terminal).any()):
        return None
    steps = np.where(closed | rows.terminal, STOP, starts_of(~rows.terminal)[:-1])
    greedy, sweep = _guess(rows, gamma, epsilon, steps), Sweeper(rows, gamma)
    while True:
        system = _exploring(rows, greedy, epsilon).system(steps, gamma)
        values = system.checked(solve_exactly(system))
        best = sweep(values)[1]
        if best[rows.pairs_of(greedy)].all():
            return question.values(values, values), Choices(rows.first_marked(best), best)
        greedy = rows.first_marked(best & rows.pairs_of(greedy), rows.first_marked(best))
