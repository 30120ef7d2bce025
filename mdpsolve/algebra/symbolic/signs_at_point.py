"""An order on polynomials: by their sign at a point, or just to its right."""

from typing import Any, Protocol

import numpy as np

from mdpsolve.algebra.linear.system import Scalar, Vector
from mdpsolve.algebra.sparse import Array
from mdpsolve.algebra.symbolic.polynomials import as_polynomial
from mdpsolve.algebra.symbolic.real_roots import Real, signum
from mdpsolve.algebra.symbolic.root_search import next_root
from mdpsolve.algebra.symbolic.sketches import Sketch


class LocalOrder(Protocol):
    """An `Order` that remembers what it was asked.

    Until the next root of any of those polynomials, every answer would be the same, and so would the result of
    whatever algorithm asked.
    """

    asked: list[Any]

    def sign(self, number: Scalar) -> int:
        """A sign that the result does not rest on."""

    def __call__(self, numbers: Vector) -> Array: ...


class SignsAtPoint:
    """A `LocalOrder`. A `side` of 0 is the point itself, and 1 just to its right. None is the point -oo."""

    def __init__(self, point: Real | None, side: int) -> None:
        self.point, self._side = point, side
        self.asked: list[Any] = []

    def sign(self, number: Scalar) -> int:
        polynomial = as_polynomial(number)
        if self.point is None:
            return signum(polynomial.leading_coefficient() * (-1) ** (polynomial.degree() % 2))
        return self.point.sign_of(polynomial, self._side)

    def __call__(self, numbers: Vector) -> Array:
        self.asked += map(as_polynomial, (*numbers.scaled, numbers.denominator))
        return np.array(list(map(self.sign, numbers.scaled)), dtype=np.int8) * self.sign(numbers.denominator)


class SignsAhead(SignsAtPoint):
    """Just to the right of a point, on the way to `limit`, where None is oo. It also takes a `Sketch`."""

    def __init__(self, point: Real | None, limit: Real | None) -> None:
        super().__init__(point, 1)
        self.limit = limit

    def of_sketch(self, sketch: Sketch) -> Array:
        """Only the numbers whose sign the sketch leaves in doubt are worked out."""
        assert self.point
        signs = sketch.evident_signs(self.point)
        self.asked.append(sketch.made_positive(signs))
        doubtful = sketch.exact(np.flatnonzero(signs == 0))
        signs *= self.sign(doubtful.denominator)
        signs[signs == 0] = self(doubtful)
        return signs

    def reach(self) -> Real | None:
        """How far all answers so far hold. That becomes the limit, and what was asked is forgotten."""
        exact, limit = [each for each in self.asked if not isinstance(each, Sketch)], self.limit
        for sketch in (each for each in self.asked if isinstance(each, Sketch)):
            assert self.point
            assert limit
            suspects, limit = sketch.suspects(self.point, limit)
            exact += map(as_polynomial, suspects)
        self.limit, self.asked = next_root(exact, self.point, limit) or limit, []
        return self.limit
