"""Several symbols at once: the conditions under which a policy is optimal.

With a discount, or where every loop loses, a policy is optimal exactly if no action has q > v under it.
Without a discount, that is claimed only where no probability of 0 can close a loop which the formulas know nothing of.
"""

from collections.abc import Iterable
from typing import cast

import numpy as np
import sympy as sp

from mdpsolve.errors import MDPError
from mdpsolve.model.mdp import MDP, gamma_for, is_average, table_of
from mdpsolve.model.numbers.meaning import NumberLike
from mdpsolve.model.policies import PolicyLike
from mdpsolve.solvers.evaluation import policy_values, series_under
from mdpsolve.solvers.parametric.comparer import Comparer, endless_loop, needed_above_zero
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.results.provided import Provided
from mdpsolve.solvers.results.values import UnboundedValues
from mdpsolve.solvers.structure.vanishing import Positive, Vanishing, all_above_zero


def _all_hold(conditions: Iterable[sp.Basic], positive: Positive) -> sp.Basic:
    return cast(sp.Basic, Provided(sp.And(*conditions), all_above_zero(positive)))


def optimality_conditions(
    mdp: MDP, policy: PolicyLike, gamma: NumberLike | None = None, criterion: str = "total"
) -> sp.Basic:
    """Find the inequalities on a model's symbols under which a policy is optimal.

    Parameters
    ----------
    mdp : MDP
        The model.
    policy : mapping, array or str
        An action for each state, as `{state: action}`; probabilities, as `{state: {action: p}}`; an array of either
        kind; "uniform"; or "symbolic". A state with one action may be left out.
    gamma : number, symbol or str, optional
        The discount, which may be a symbol such as "gamma". The default is the model's own.
    criterion : {"total", "average"}
        The total payment, discounted or not, or the payment per step in the long run. For the average, a policy counts
        as optimal if no action improves on its gain or, with the same gain, on its bias.

    Returns
    -------
    sympy.Basic
        A SymPy condition, which is meant wherever the model is valid and a symbolic gamma is below 1. If a probability
        of 0 could change the answer, it is `Provided(condition, domain)`, which has those two attributes. `subs` gives
        true or false inside that domain, and refuses a point outside it.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> optimality_conditions(ms.load("left_right"), {"top": "right"}, gamma="gamma")
    gamma >= 1/2
    """
    if is_average(criterion, gamma):
        return _long_run_conditions(Question.of(mdp, 1, [policy]))
    question = Question.of(mdp, gamma, [policy], polynomial=gamma_for(table_of(mdp), gamma) != 1)
    [chances] = question.policies
    if loop := endless_loop(question, chances):
        raise MDPError(
            f"at gamma = 1 inequalities decide only if every loop is sure to lose, and {loop} may not. Give its "
            "symbols assumptions such as negative=True, use a gamma below 1, or use solve_parametric for one symbol."
        )
    values = policy_values(question, chances)
    if isinstance(values, UnboundedValues):
        raise MDPError(
            "at gamma = 1 this policy never ends from some state, and loses without bound. Give one that ends."
        )
    comparer = Comparer(question, positive := needed_above_zero(question, chances))
    return _all_hold(map(comparer.not_negative, comparer.margins(values)), positive)


def _long_run_conditions(question: Question) -> sp.Basic:
    """The policy's gain and bias solve the optimality equations, so that Howard's iteration would stop at it."""
    moves = Vanishing(question.table, question.policies[0])
    positive = moves.fewest(moves.keeps_its_classes)
    comparer, rows, series = Comparer(question, positive), question.rows, series_under(question, question.policies[0])
    leads = (series.advantages(level, np.arange(rows.pair_count), rows) for level in (0, 1))
    in_gain, in_bias = (
        [comparer.function(rows.domain.quotient(-x, lead.denominator)) for x in lead.scaled] for lead in leads
    )
    holds = comparer.not_negative
    each = (sp.Or(sp.Not(holds(-g)), sp.And(holds(g), holds(h))) for g, h in zip(in_gain, in_bias, strict=True))
    return _all_hold(each, positive)
