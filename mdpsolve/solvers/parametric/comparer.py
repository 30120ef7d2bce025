"""The signs of rational functions wherever a model is valid, as far as the ranges of its symbols tell them."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import sympy as sp

from mdpsolve import progress
from mdpsolve.algebra.domains import Polynomials
from mdpsolve.algebra.sparse import Array
from mdpsolve.algebra.symbolic.polynomials import Formula
from mdpsolve.algebra.symbolic.positivity import Range, Sign, known_sign
from mdpsolve.algebra.symbolic.rational_functions import FunctionField, RationalFunction, factored
from mdpsolve.model.numbers.meaning import is_symbolic, to_sympy
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.results.values import Value, Values, as_sympy
from mdpsolve.solvers.structure.loops import describe_loop
from mdpsolve.solvers.structure.vanishing import Positive, Vanishing


class Comparer:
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


def endless_loop(question: Question, chances: Array, harmless: Array | bool = False) -> str | None:
    """Where no probability is 0."""
    moves = Vanishing(question.table, chances)
    return Comparer(question, moves.doubtful).endless_loop(moves, harmless)


def needed_above_zero(question: Question, chances: Array) -> Positive:
    """The probabilities without which the policy may not end, or some loop may not lose."""
    if question.discount != 1:
        return ()
    moves = Vanishing(question.table, chances)
    return moves.fewest(
        lambda positive: moves.reaches(positive, moves.closed) and not Comparer(question, positive).endless_loop(moves)
    )


def _tidy(function: RationalFunction) -> sp.Expr:
    above, below = sp.fraction(function.to_sympy())
    return sp.factor_terms(above) / below
