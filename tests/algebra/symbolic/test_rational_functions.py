import math
import random

import pytest
import sympy as sp

from mdpsolve.algebra.symbolic.rational_functions import FunctionField, factored

x, y = sp.symbols("x y")
FACTORS = [x, y, 1 - x, x**2 - 2, 3 * y - x**2, 2 - x * y, x**2 + y**2 - 1, sp.Integer(-6)]


@pytest.mark.parametrize("seed", range(10))
def test_a_product_of_irreducible_polynomials_is_taken_apart_again(seed):
    rng, field = random.Random(seed), FunctionField([x, y])
    for _ in range(10):
        chosen = [field.element(each).above for each in rng.choices(FACTORS, k=rng.randint(1, 4))]
        signs = [1 if each.leading_coefficient() > 0 else -1 for each in chosen]
        sign, factors = factored(math.prod(chosen))
        expected = [str(each * own) for each, own in zip(chosen, signs, strict=True) if not each.is_constant()]
        assert sorted(str(factor) for factor, power in factors for _ in range(power)) == sorted(expected)
        assert sign == math.prod(signs)
