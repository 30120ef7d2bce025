"""The Bellman equations, term for term as the books write them.

    q(s, a) = sum of p * (r + gamma * v(s'))     over the outcomes of (s, a)
    v_pi(s) = sum of pi(a|s) * q_pi(s, a)        expectation
    v_*(s)  = max of q_*(s, a)                   optimality

Terms keep their order, and a self-loop does not cancel. Only plain numbers are worked out: SymPy reasons wrongly about
`(-1 + 3)/2` or `0*v` as they stand, and would call a true equation false.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import sympy as sp

from mdpsolve import progress
from mdpsolve.algebra.sparse import Array
from mdpsolve.algebra.symbolic import assembly
from mdpsolve.bellman.average import LongRunBoard
from mdpsolve.bellman.blackboard import Blackboard
from mdpsolve.bellman.equation import Equation, Origin
from mdpsolve.display import Displayed
from mdpsolve.errors import require_choice
from mdpsolve.model.labelled import as_dict
from mdpsolve.model.mdp import MDP, gamma_for, is_average, table_of
from mdpsolve.model.numbers.meaning import Number, NumberLike, is_float, to_sympy
from mdpsolve.model.numbers.written import Writing, as_typed
from mdpsolve.model.policies import PolicyLike, read_policy
from mdpsolve.model.substitution import with_shared_symbols
from mdpsolve.model.table import Table
from mdpsolve.model.unknowns import Quantity


class Equations(tuple[sp.Eq, ...], Displayed):
    """A sequence of `sympy.Eq`, one per unknown, in the model's order."""

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return Equations(part) if isinstance(index, slice) else part

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython would print every equation, as it does for any tuple."""
        printer.text(self._repr_mimebundle_()["text/plain"])

    @property
    def unknowns(self) -> list[sp.Symbol]:
        """What to hand to `sympy.solve`: the left sides and, before them, a gain that all states share."""
        symbols = self[0].rhs.free_symbols if self else ()
        return [*(x for x in symbols if isinstance(x, Quantity) and not x.labels), *(each.lhs for each in self)]


def _total(terms: Iterable[sp.Expr]) -> sp.Expr:
    kept = [term for term in terms if term is not sp.S.Zero]
    return sp.Add(*kept) if all(term.is_Rational for term in kept) else assembly.add(kept)


def _times(factor: sp.Expr, value: sp.Expr) -> sp.Expr:
    if factor is sp.S.Zero or value is sp.S.Zero or (factor.is_Rational and value.is_Rational):
        return factor * value
    return value if factor is sp.S.One else assembly.multiply([factor, value])


def _extreme(kind: type[sp.Max], choices: list[sp.Expr]) -> sp.Expr:
    if all(choice.is_Rational for choice in choices):
        return max(choices) if kind is sp.Max else min(choices)
    return choices[0] if len(choices) == 1 else assembly.extreme(kind, choices)


class WrittenBackups:
    """The two halves of a Bellman equation, for a policy's probabilities or, without them, for the optimum."""

    def __init__(self, table: Table, gamma: Number, chances: Array | None = None) -> None:
        self._table, self._gamma, self._chances = table, to_sympy(gamma), chances
        self._number = cache(to_sympy)
        names, subscript = table.names, "*" if chances is None else "pi"
        self.v: Callable[[Hashable], sp.Symbol] = cache(lambda state: names.value(subscript, state))
        self.q: Callable[[int], sp.Symbol] = cache(lambda pair: names.action_value(subscript, pair))

    def action_value(self, pair: int, v: Callable[[Hashable], sp.Expr]) -> sp.Expr:
        progress.report("writing equations", pair, len(self._table.actions))
        return _total(
            _times(self._number(p), _total([self._number(reward), _times(self._gamma, v(next_state))]))
            for next_state, p, reward in self._table.outcomes(pair)
        )

    def state_value(self, state: Hashable, q: Callable[[int], sp.Expr]) -> sp.Expr:
        number = self._table.index[state]
        pairs = self._table.pairs(number)
        if not pairs:
            return to_sympy(self._table.terminal_value[number])
        if self._gamma == 1 and self._table.is_absorbing(number):
            return sp.S.Zero  # the episode has ended, and v = v would say nothing
        if self._chances is None:
            return _extreme(sp.Max if self._table.objective == "max" else sp.Min, list(map(q, pairs)))
        return _total(_times(to_sympy(self._chances[pair]), q(pair)) for pair in pairs if self._chances[pair] != 0)


def bellman_equations(
    mdp: MDP, policy: PolicyLike = None, gamma: NumberLike | None = None, form: str = "v", *, criterion: str = "total"
) -> Equations:
    """Write out the Bellman equations: a policy's expectation equations or, without one, the optimality equations.

    Parameters
    ----------
    mdp : MDP
        The model.
    policy : mapping, array or str, optional
        An action for each state, as `{state: action}`; probabilities, as `{state: {action: p}}`; an array of either
        kind; "uniform"; or "symbolic". A state with one action may be left out. Leave it out for the optimum.
    gamma : number, symbol or str, optional
        The discount, which may be a symbol such as "gamma". The default is the model's own.
    form : {"v", "q"}
        One equation per state, terminals included, or one per state-action pair.
    criterion : {"total", "average"}
        The average has no gamma. Its unknowns are the bias h of each state, and the gain g: one for all states where
        the moves show that to be enough, and otherwise one for each, with an equation of its own.

    Returns
    -------
    Equations
        A sequence of `sympy.Eq`, with nothing multiplied out. `unknowns` lists their left sides.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> equations = bellman_equations(ms.load("student"), "uniform")
    >>> sp.solve(equations, equations.unknowns)[equations.unknowns[0]]
    -17/13
    """
    require_choice("form", form, ("v", "q"))
    table = table_of(mdp)
    chances: Iterable[Number] = [] if policy is None else read_policy(table, policy)
    if is_average(criterion, gamma):
        table, [shared_chances] = with_shared_symbols(table, chances)
        board = blackboard(table, sp.S.One, None, policy, None if policy is None else shared_chances)
        return Equations(LongRunBoard.of(board).equations(form))
    table, ([discount], shared_chances) = with_shared_symbols(table, [gamma_for(table, gamma)], chances)
    backups = WrittenBackups(table, discount, None if policy is None else shared_chances)
    board = blackboard(table, discount, gamma, policy, None if policy is None else shared_chances)
    if form == "v":
        q = partial(backups.action_value, v=backups.v)
        return Equations(
            Equation(backups.v(s), backups.state_value(s, q), Origin(board, form, s)) for s in table.states
        )
    v, pairs = cache(lambda state: backups.state_value(state, backups.q)), range(len(table.actions))
    return Equations(Equation(backups.q(k), backups.action_value(k, v), Origin(board, form, k)) for k in pairs)


def blackboard(table: Table, discount: Number, gamma: object, policy: PolicyLike, chances: Array | None) -> Blackboard:
    """`discount` and `chances` were read from `gamma` and `policy`, which say how they are written."""
    shown = table.writing.shown(discount) if gamma is None else as_typed(discount, gamma)
    return Blackboard(table, shown, chances, "*" if chances is None else "pi", policy_writing=policy_writing(policy))


def policy_writing(policy: PolicyLike) -> Writing:
    """Only rows hold probabilities. In a table of them, those of terminals may be blank."""
    if isinstance(policy, Mapping):
        return Writing.of_given([row for row in map(as_dict, policy.values()) if isinstance(row, Mapping)])
    cells = np.asarray(policy, dtype=object)
    return Writing.of_given([p for p in set(cells.flat) if is_float(p) and 0 < p < 1] if cells.ndim == 2 else ())
