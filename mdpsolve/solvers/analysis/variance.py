"""The exact variance of the return, which says how far off an average of N sampled returns is: sqrt(Var / N).

Var(s) = E[(r + gamma v(s') - v(s))^2] + gamma^2 E[Var(s')] is itself a Bellman equation, for squared surprises.
With a horizon or a behaviour policy, it is the second moment less the square of the mean.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from gmpy2 import mpq

from mdpsolve.algebra.linear.system import Quotient
from mdpsolve.algebra.sparse import Array, groups_of, objects
from mdpsolve.errors import MDPError, listed
from mdpsolve.model.mdp import MDP
from mdpsolve.model.numbers.meaning import NumberLike, add, from_sympy, is_symbolic, multiply
from mdpsolve.model.policies import PolicyLike
from mdpsolve.solvers.criteria.horizon import first_stage, read_horizon
from mdpsolve.solvers.evaluation import evaluate
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.results.answers import Evaluation
from mdpsolve.solvers.results.values import Value, as_sympy


@dataclass(frozen=True, eq=False, repr=False)
class Variance(Evaluation):
    """Its `v` and `q` are variances of the return, not its means."""

    _IF_INFINITE = ""

    behaviour: Array | None = None
    """The probability with which each pair is sampled, if the returns are weighted for importance sampling."""

    @property
    def subscript(self) -> str:
        return r"\mathrm{Var}"


@dataclass(frozen=True)
class _Variances:
    means: Evaluation
    squares: Evaluation
    """Of the return's distance from v(s), times `scale`."""
    scale: Any

    def _unscaled(self, square: Value) -> Value:
        return Quotient(square.above, square.below * self.scale**2) if isinstance(square, Quotient) else square

    def v(self, state: int) -> Value:
        return self._unscaled(self.squares.numbers.v(state))

    def q(self, pair: int) -> Value:
        means = self.means.numbers
        offset = as_sympy(means.q(pair)) - as_sympy(means.v(self.means.table.owner[pair]))
        variance = as_sympy(self._unscaled(self.squares.numbers.q(pair))) - offset**2
        return variance if variance.is_Number or variance.has(sp.oo) else sp.cancel(variance)


def _over_one_denominator(means: Evaluation) -> tuple[Array, Any]:
    """Rational values stay as the solver left them, which spares a long gcd for every outcome."""
    values = list(map(means.numbers.v, range(len(means.v))))
    quotients = [value for value in values if isinstance(value, Quotient)]
    if len(quotients) == len(values):
        return objects(mpq(value.above) for value in quotients), quotients[0].below
    return objects(map(from_sympy, means.v.values())), 1


def _from_moments(question: Question, horizon: int | None) -> Iterator[Variance]:
    """Each stage of a horizon, from the last, or else the one result."""
    from mdpsolve.solvers.analysis.weighted_returns import WeightedReturns  # networkx takes long to import

    returns, (chances, sampled, *_) = WeightedReturns(question), (*question.policies, None)
    stages = enumerate(returns.variances_within(horizon), 1) if horizon else [(None, returns.variances())]
    for left, values in stages:
        yield Variance(question.table, question.discount, left, values, chances, behaviour=sampled)


def return_variance(
    mdp: MDP,
    policy: PolicyLike = None,
    gamma: NumberLike | None = None,
    horizon: int | None = None,
    *,
    behaviour: PolicyLike = None,
) -> Variance:
    """Find the exact variance of the return under a policy.

    An average of N sampled returns is off by about the square root of the variance over N.

    Parameters
    ----------
    mdp : MDP
        The model.
    policy : mapping, array or str, optional
        An action for each state, as `{state: action}`; probabilities, as `{state: {action: p}}`; an array of either
        kind; "uniform"; or "symbolic". A state with one action may be left out. A Markov reward process needs none.
    gamma : number, symbol or str, optional
        The discount, which may be a symbol such as "gamma". The default is the model's own.
    horizon : int, optional
        The return holds at most this many rewards. With a horizon and no gamma anywhere, gamma is 1.
    behaviour : mapping, array or str, optional
        Episodes follow this policy instead, and each return is multiplied by the product, over its steps, of the
        action's chance under `policy` divided by its chance under `behaviour`. This is ordinary importance sampling.

    Returns
    -------
    Evaluation
        Its `v` is the variance from each state, and its `q` the variance after each action, whose own chances are not
        in the product. An infinite variance is `oo`.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> return_variance(ms.load("random_walk")).v["A"]
    5/36
    >>> return_variance(ms.load("random_walk"), horizon=1).v["E"]
    1/4
    """
    if (steps := read_horizon(horizon, None)) or behaviour is not None:
        policies = [policy] if behaviour is None else [policy, behaviour]
        question = Question.of(mdp, gamma, policies, ("final", None), has_horizon=bool(steps))
        if behaviour is not None:
            question.require_rational("importance sampling")
        if steps:
            return first_stage([question], partial(_from_moments, question, steps))
        if not np.array_equal(question.policies[0], question.policies[1]):
            return next(_from_moments(question, None))
    means = evaluate(mdp, policy, gamma).unguarded
    table, discount = means.table, from_sympy(means.gamma)
    if means.infinite:
        raise MDPError(
            f"the value of {listed(list(means.infinite))} is infinite, so it has no variance. Use a gamma below 1."
        )
    v, scale = _over_one_denominator(means)
    source = table.owner[groups_of(table.first_outcome)]
    surprises = (
        add(multiply(reward, scale), multiply(discount, ahead), -here)
        for reward, ahead, here in zip(table.reward, v[table.successor], v[source], strict=True)
    )
    squares = objects(multiply(surprise, surprise) for surprise in surprises)
    derived = replace(
        table,
        reward=squares,
        terminal_value=np.full(len(v), mpq(0), dtype=object),
        expressions=frozenset(filter(is_symbolic, [*table.probability, *squares])),
    )
    totals = evaluate(MDP.wrapping(derived), policy, means.gamma**2)
    # The squares have the same moves, so they need all that the means need, and more if some are infinite.
    edges = totals.edges and replace(totals.edges, ask=partial(return_variance, gamma=1), table=table)
    return Variance(table, means.gamma, None, _Variances(means, totals, scale), means.chances, edges=edges)
