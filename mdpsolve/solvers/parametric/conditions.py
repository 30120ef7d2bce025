"""Several symbols at once: when a policy is optimal, and the optimum where assumptions settle every comparison.

With a discount, or where every loop loses, a policy is optimal exactly if no action has q > v under it.
Without a discount, that is claimed only where no probability of 0 can close a loop which the formulas know nothing of.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import cast

import numpy as np
import sympy as sp

from mdpsolve import progress
from mdpsolve.algebra.domains import Polynomials
from mdpsolve.algebra.sparse import Array, objects
from mdpsolve.algebra.symbolic.polynomials import Formula
from mdpsolve.algebra.symbolic.positivity import Range, Sign, known_sign
from mdpsolve.algebra.symbolic.rational_functions import FunctionField, RationalFunction, factored
from mdpsolve.errors import MDPError
from mdpsolve.model.mdp import MDP, gamma_for, is_average, table_of
from mdpsolve.model.numbers.meaning import NumberLike, exact, is_symbolic, to_sympy
from mdpsolve.model.policies import PolicyLike
from mdpsolve.model.rows import STOP
from mdpsolve.solvers.api import solve
from mdpsolve.solvers.evaluation import policy_values, series_under
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.results.answers import Choices, Solution
from mdpsolve.solvers.results.provided import Provided
from mdpsolve.solvers.results.values import UnboundedValues, Value, Values, as_sympy
from mdpsolve.solvers.structure.edges import Edges
from mdpsolve.solvers.structure.loops import describe_loop
from mdpsolve.solvers.structure.reachability import end_components, head_for
from mdpsolve.solvers.structure.vanishing import Needs, Positive, Vanishing, all_above_zero


class _Comparer:
    def __init__(self, question: Question, positive: Positive = ()) -> None:
        self._question, self._positive, table = question, positive, question.table
        parts = question.rows.domain.indeterminates
        domain = question.rows.domain
        self._field = domain.fractions if isinstance(domain, Polynomials) else FunctionField(parts)
        self._factor_signs: dict[str, Sign | None] = {}
        self.symbols = sorted({symbol for part in parts for symbol in part.free_symbols}, key=str)
        chances = {
            to_sympy(x) for numbers in (table.probability, *question.policies) for x in numbers if is_symbolic(x)
        }
        self.ranges: dict[sp.Expr, Range] = {}
        for x in self.symbols:
            if x == question.discount or x in chances or 1 - x in chances:
                self.ranges[x] = Range(
                    sp.S.One, not (x.is_positive or x in positive), not (x == question.discount or 1 - x in positive)
                )
            elif x.is_nonnegative or x.is_nonpositive:
                self.ranges[x] = Range(sp.oo if x.is_nonnegative else -sp.oo, x.is_zero is None)

    def function(self, value: Value) -> RationalFunction:
        if isinstance(value, Formula):
            return value.ring.as_function(value.above) / value.ring.as_function(value.below)
        return self._field.element(as_sympy(value))

    def _sign(self, number: RationalFunction | sp.Expr) -> Sign | None:
        polynomial = self._field.element(number)
        if (key := f"{polynomial.above}/{polynomial.below}") not in self._factor_signs:
            self._factor_signs[key] = known_sign(polynomial, self.ranges)
        return self._factor_signs[key]

    def _sign_below(self, factor: RationalFunction) -> Sign | None:
        if (known := self._sign(factor)) or not self._denominators_keep_sign:
            return known
        written = self._written(factor)
        return (
            Sign(int(sp.sign(written.xreplace(self.sample()))), True)
            if written.free_symbols <= self.ranges.keys()
            else None
        )

    def factors(self, function: RationalFunction) -> tuple[int, list[tuple[RationalFunction, int]], bool]:
        """A sign, the factors that it also depends on with their powers, and whether none can be negative."""
        sign, kept, settled = 1, [], True
        for polynomial, may_vanish in ((function.above, True), (function.below, False)):
            content, factors = factored(polynomial)
            sign *= content
            for part, power in factors:
                factor = RationalFunction(self._field, part, part**0)
                known = self._sign(factor) if may_vanish else self._sign_below(factor)
                sign *= known.value**power if known else 1
                if known is None and (power % 2 or may_vanish):
                    kept.append((factor, 2 - power % 2))
                    settled &= power % 2 == 0
                elif known and may_vanish and not known.strict:
                    kept.append((factor * known.value, 1))
        return sign, kept, settled

    @cached_property
    def _denominators_keep_sign(self) -> bool:
        """A denominator that comes from solving is never 0 where the model is valid, so one point gives its sign."""
        table, x = self._question.table, self.ranges
        simple = (chance for chance in table.probability if is_symbolic(chance))
        fills_the_box = all(self._sign(chance) for chance in set(simple))
        no_poles = all(expression.is_polynomial() for expression in table.expressions)
        fixed = not self._question.discount.free_symbols or self._question.discount in x
        return (
            fills_the_box
            and no_poles
            and fixed
            and not any(is_symbolic(p) for chances in self._question.policies for p in chances)
        )

    def sample(self) -> dict[sp.Symbol, sp.Expr]:
        return {x: self.ranges[x].sample() if x in self.ranges else sp.S.One for x in self.symbols}

    def is_never_negative(self, function: RationalFunction) -> bool:
        sign, _, settled = self.factors(function)
        return sign == 0 or (sign > 0 and settled)

    def endless_loop(self, moves: Vanishing, harmless: Array | bool = False) -> str | None:
        """At gamma = 1, a loop that is not sure to lose. With one, q <= v does not prove a policy optimal.

        A loop that pays nothing is `harmless` in a state whose v is as good as 0.
        """
        question = self._question
        table, rows = question.table, question.rows
        if question.discount != 1:
            return None
        looping = moves.looping_pairs(self._positive, rows.all_pairs())
        doubtful = looping.copy()
        for pair in np.flatnonzero(looping).tolist():
            reward = sp.Add(*(to_sympy(p) * to_sympy(r) for _, p, r in table.outcomes(pair))) * table.sign
            sign, kept, settled = self.factors(self.function(reward))
            if sign < 0 and not kept:
                doubtful[pair] = False
            elif sign and not (sign < 0 and settled):
                return describe_loop(table, rows, looping, table.owner[pair])
        absorbing = np.array([table.is_absorbing(state) for state in range(rows.state_count)])
        doubtful = moves.looping_pairs(self._positive, doubtful & ~(absorbing | harmless)[rows.owner])
        return describe_loop(table, rows, doubtful, rows.owner[doubtful.argmax()]) if doubtful.any() else None

    def margins(self, values: Values) -> Iterator[RationalFunction]:
        """By how much v beats the q of each pair."""
        table = self._question.table
        for pair, state in enumerate(progress.counted("comparing actions", table.owner.tolist())):
            yield (self.function(values.v(state)) - self.function(values.q(pair))) * table.sign

    def not_negative(self, margin: RationalFunction) -> sp.Basic:
        """A factor that is only ever 0 on an edge becomes that alternative."""
        sign, factors, settled = self.factors(margin)
        if not sign or (settled and sign > 0):
            return sp.And()
        edges = [factor for factor, _ in factors if self._sign(factor)]
        rest = [(factor, power) for factor, power in factors if factor not in edges]
        return sp.Or(self._solved(sign, rest), *(sp.Eq(*self._sides(factor)) for factor in edges))

    def _written(self, polynomial: RationalFunction) -> sp.Expr:
        return self._field.polynomial_to_sympy(polynomial.above)

    def _sides(self, difference: RationalFunction) -> tuple[sp.Expr, sp.Expr]:
        polynomial = difference.above
        positive = polynomial.context().from_dict({powers: c for powers, c in polynomial.terms() if c > 0})
        return self._field.polynomial_to_sympy(positive), self._field.polynomial_to_sympy(positive - polynomial)

    def _solved(self, sign: int, factors: list[tuple[RationalFunction, int]]) -> sp.Basic:
        """sign * product >= 0, as a bound on one symbol if its coefficient has a known sign."""
        margin = math.prod((factor for factor, power in factors for _ in range(power)), start=self._field.element(sign))
        polynomial, parts = margin.above, self._field.indeterminates
        linear = [(x, k) for k, x in enumerate(parts) if x.is_Symbol and polynomial.degrees()[k] == 1]
        linear.sort(key=lambda each: (each[0] not in self.ranges or self.ranges[each[0]].end != 1, str(each[0])))
        for symbol, place in linear[::-1]:
            slope = RationalFunction(self._field, polynomial.derivative(place), margin.below)
            if (known := self._sign(slope)) and known.strict:
                return (sp.Ge if known.value > 0 else sp.Le)(
                    symbol, _tidy(self._field.element(symbol) - margin / slope)
                )
        if [power for _, power in factors] == [1] and len(polynomial) > 1:
            sides = self._sides(margin)
        else:
            sides = sp.Mul(sign, *(self._written(factor) ** power for factor, power in factors)), sp.S.Zero
        # SymPy takes long to find that it knows nothing about a plain symbol.
        plain = any(
            x.is_Symbol and x.is_extended_real is None and k > 0
            for x, k in zip(parts, polynomial.degrees(), strict=False)
        )
        return sp.Ge(*sides, evaluate=not plain)


def _endless_loop(question: Question, chances: Array, harmless: Array | bool = False) -> str | None:
    """Where no probability is 0."""
    moves = Vanishing(question.table, chances)
    return _Comparer(question, moves.doubtful).endless_loop(moves, harmless)


def _needed_above_zero(question: Question, chances: Array) -> Positive:
    """The probabilities without which the policy may not end, or some loop may not lose."""
    if question.discount != 1:
        return ()
    moves = Vanishing(question.table, chances)
    return moves.fewest(
        lambda positive: moves.reaches(positive, moves.closed) and not _Comparer(question, positive).endless_loop(moves)
    )


def _all_hold(conditions: Iterable[sp.Basic], positive: Positive) -> sp.Basic:
    return cast(sp.Basic, Provided(sp.And(*conditions), all_above_zero(positive)))


def _tidy(function: RationalFunction) -> sp.Expr:
    above, below = sp.fraction(function.to_sympy())
    return sp.factor_terms(above) / below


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
    if loop := _endless_loop(question, chances):
        raise MDPError(
            f"at gamma = 1 inequalities decide only if every loop is sure to lose, and {loop} may not. Give its "
            "symbols assumptions such as negative=True, use a gamma below 1, or use solve_parametric for one symbol."
        )
    values = policy_values(question, chances)
    if isinstance(values, UnboundedValues):
        raise MDPError(
            "at gamma = 1 this policy never ends from some state, and loses without bound. Give one that ends."
        )
    comparer = _Comparer(question, positive := _needed_above_zero(question, chances))
    return _all_hold(map(comparer.not_negative, comparer.margins(values)), positive)


def _long_run_conditions(question: Question) -> sp.Basic:
    """The policy's gain and bias solve the optimality equations, so that Howard's iteration would stop at it."""
    moves = Vanishing(question.table, question.policies[0])
    positive = moves.fewest(moves.keeps_its_classes)
    comparer, rows, series = _Comparer(question, positive), question.rows, series_under(question, question.policies[0])
    leads = (series.advantages(level, np.arange(rows.pair_count), rows) for level in (0, 1))
    in_gain, in_bias = (
        [comparer.function(rows.domain.quotient(-x, lead.denominator)) for x in lead.scaled] for lead in leads
    )
    holds = comparer.not_negative
    each = (sp.Or(sp.Not(holds(-g)), sp.And(holds(g), holds(h))) for g, h in zip(in_gain, in_bias, strict=True))
    return _all_hold(each, positive)


def _solved_on_an_edge(mdp: MDP) -> Solution | None:
    question = Question.of(mdp, 1)
    return solve(mdp, 1) if question.rows.is_rational else settled_solution(question, for_values_alone=True)


def settled_solution(question: Question, *, for_values_alone: bool = False) -> Solution | None:
    """Policy iteration in symbols, guided by one sample point. None unless it ends with every sign proved.

    `for_values_alone` lets a loop be free. A policy of tight actions may then stay in it, and fall short.
    """
    comparer, rows, table = _Comparer(question), question.rows, question.table
    assumed = any(symbol != sp.Symbol(symbol.name) and type(symbol) is sp.Symbol for symbol in comparer.symbols)
    if not (assumed or for_values_alone) or not all(part.is_Symbol for part in rows.domain.indeterminates):
        return None
    # Improvement would never find a free loop, so the first policy keeps to those.
    free = end_components(rows, ~rows.reward.astype(bool) & for_values_alone)[0]
    way_out = head_for(rows, rows.all_pairs(), rows.terminal | rows.states_of(free))
    policy = rows.first_marked(free, otherwise=np.where(way_out == STOP, rows.first_marked(rows.all_pairs()), way_out))
    seen = set()
    if not for_values_alone and _endless_loop(question, objects(map(exact, rows.pairs_of(policy)))):
        return None
    while policy.tobytes() not in seen:
        seen.add(policy.tobytes())
        values = policy_values(question, chances := objects(map(exact, rows.pairs_of(policy))))
        if isinstance(values, UnboundedValues):
            return None
        margins = list(comparer.margins(values))
        better = np.array([bool(m.to_sympy().xreplace(comparer.sample()).is_negative) for m in margins], dtype=bool)
        policy = rows.first_marked(better, otherwise=policy)
    if not all(map(comparer.is_never_negative, margins)):
        return None
    if for_values_alone:
        worths = (comparer.function(values.v(state)) * table.sign for state in range(rows.state_count))
        if _endless_loop(question, chances, np.array(list(map(comparer.is_never_negative, worths)))):
            return None
    tight = np.array([not margin for margin in margins], dtype=bool)
    first = rows.first_marked(tight)
    # Where every loop loses, any policy of tight actions ends wherever the one that gave the values does.
    edges = Edges(_solved_on_an_edge, Needs(_needed_above_zero(question, chances)), table, None).if_any()
    return Solution(table, question.discount, None, values, choices=Choices(first, tight), edges=edges)
