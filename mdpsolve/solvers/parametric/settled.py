"""Policy iteration in symbols, for a model whose optimal policy is the same wherever it is valid.

One sample point guides it. An answer stands only if every q <= v is then proved for all points.
"""

from typing import NamedTuple

import numpy as np
import sympy as sp

from mdpsolve.algebra.sparse import Array, objects
from mdpsolve.model.mdp import MDP
from mdpsolve.model.numbers.meaning import exact
from mdpsolve.model.rows import STOP, Rows
from mdpsolve.solvers.api import solve
from mdpsolve.solvers.evaluation import policy_values
from mdpsolve.solvers.parametric.comparer import Comparer, endless_loop, needed_above_zero
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.results.answers import Choices, Solution
from mdpsolve.solvers.results.values import UnboundedValues, Values
from mdpsolve.solvers.structure.edges import Edges
from mdpsolve.solvers.structure.reachability import end_components, head_for
from mdpsolve.solvers.structure.vanishing import Needs


class _Optimum(NamedTuple):
    chances: Array
    values: Values
    tight: Array
    """Marks the pairs with q = v."""


def _chances_of(rows: Rows, policy: Array) -> Array:
    return objects(map(exact, rows.pairs_of(policy)))


def _heading_for(rows: Rows, states: Array) -> Array:
    way = head_for(rows, rows.all_pairs(), states)
    return np.where(way == STOP, rows.first_marked(rows.all_pairs()), way)


def _improved(question: Question, comparer: Comparer, policy: Array) -> _Optimum | None:
    """None unless it ends with finite values, and with every sign proved."""
    rows, seen = question.rows, set()
    while policy.tobytes() not in seen:
        seen.add(policy.tobytes())
        values = policy_values(question, chances := _chances_of(rows, policy))
        if isinstance(values, UnboundedValues):
            return None
        margins = list(comparer.margins(values))
        better = np.array([bool(m.to_sympy().xreplace(comparer.sample()).is_negative) for m in margins], dtype=bool)
        policy = rows.first_marked(better, otherwise=policy)
    if not all(map(comparer.is_never_negative, margins)):
        return None
    return _Optimum(chances, values, np.array([not margin for margin in margins], dtype=bool))


def _solution(question: Question, best: _Optimum) -> Solution:
    """Where every loop loses, any policy of tight actions ends wherever the one that gave the values does."""
    table, choices = question.table, Choices(question.rows.first_marked(best.tight), best.tight)
    edges = Edges(_values_on_an_edge, Needs(needed_above_zero(question, best.chances)), table, None).if_any()
    return Solution(table, question.discount, None, best.values, choices=choices, edges=edges)


def _holds_only_symbols(rows: Rows) -> bool:
    return all(part.is_Symbol for part in rows.domain.indeterminates)


def settled_solution(question: Question) -> Solution | None:
    """None unless the symbols' assumptions settle every comparison."""
    comparer, rows = Comparer(question), question.rows
    assumed = any(symbol != sp.Symbol(symbol.name) and type(symbol) is sp.Symbol for symbol in comparer.symbols)
    if not assumed or not _holds_only_symbols(rows):
        return None
    start = _heading_for(rows, rows.terminal)
    if endless_loop(question, _chances_of(rows, start)) or not (best := _improved(question, comparer, start)):
        return None
    return _solution(question, best)


def _values_on_an_edge(mdp: MDP) -> Solution | None:
    """A loop may be free here. Its policy may then stay in one and fall short, so only the values are to be read."""
    question = Question.of(mdp, 1)
    if (rows := question.rows).is_rational:
        return solve(mdp, 1)
    if not _holds_only_symbols(rows):
        return None
    # Improvement would never find a free loop, so the first policy keeps to those.
    comparer, free = Comparer(question), end_components(rows, ~rows.reward.astype(bool))[0]
    start = rows.first_marked(free, otherwise=_heading_for(rows, rows.terminal | rows.states_of(free)))
    if not (best := _improved(question, comparer, start)):
        return None
    worths = (comparer.function(best.values.v(state)) * question.table.sign for state in range(rows.state_count))
    harmless = np.array(list(map(comparer.is_never_negative, worths)))
    return None if endless_loop(question, best.chances, harmless) else _solution(question, best)
