import random
import re
from itertools import product

import sympy as sp

from mdpsolve.algebra.symbolic import assembly
from tests.support import ROOT

x, y = sp.symbols("x y")


def test_parts_in_sympys_own_order_give_what_its_public_constructors_do():
    assert assembly.add((1 + x + 2 * y).args) == 1 + x + 2 * y
    assert assembly.multiply((3 * x * y).args) == 3 * x * y
    assert assembly.interval(sp.S.Zero, sp.sqrt(2), True, False) == sp.Interval.Ropen(0, sp.sqrt(2))
    assert assembly.uncached_symbol(sp.Symbol, "x") == x
    assert assembly.uncached_symbol(sp.Symbol, "x") is not x


def test_a_polynomial_and_a_ratio_are_the_very_expressions_that_sympy_makes():
    for seed in range(40):
        rng, sides = random.Random(seed), []
        for _ in range(2):
            powers = rng.sample(list(product(range(3), repeat=2)), rng.randint(1, 6))
            terms = {each: rng.choice([-1, 1]) * rng.randint(1, 3 + seed) for each in powers}
            ours = assembly.polynomial((c, assembly.monomial([(x, i), (y, j)])) for (i, j), c in terms.items())
            assert ours == sum(c * x**i * y**j for (i, j), c in terms.items())
            sides.append(ours)
        assert assembly.ratio(*sides) == sides[0] / sides[1]


def test_a_root_has_the_index_that_sympy_gives_it():
    assert [assembly.real_root([1, 0, -3, 1], index) for index in range(3)] == sp.real_roots(x**3 - 3 * x + 1)


def test_a_maximum_keeps_equal_choices_in_order_and_still_evaluates():
    best = assembly.extreme(sp.Max, [y, x, y])
    assert best.args == (y, x, y)
    assert best.subs({x: 2, y: 5}) == 5


def test_no_other_module_uses_a_private_constructor():
    private = re.compile(r"\bsp\.\w+\.(_[a-z]|__x?new__)")
    users = [path.name for path in (ROOT / "mdpsolve").rglob("*.py") if private.search(path.read_text("utf-8"))]
    assert users == ["assembly.py"]


def test_a_fraction_is_the_very_number_that_sympy_makes():
    for above, below in product([-(10**30) - 1, -3, -1, 0, 1, 7], [1, 2, 5]):
        theirs = sp.Rational(above, below)
        ours = assembly.fraction(theirs.p, theirs.q)
        assert (type(ours), hash(ours), ours.is_positive, ours + x) == (
            type(theirs),
            hash(theirs),
            theirs.is_positive,
            theirs + x,
        )


def test_a_conjunction_is_the_very_condition_that_sympy_makes():
    conditions = [x > y, y**2 <= 3 * x + 1, sp.true, sp.Or(x < 0, y > 2), sp.And(x <= 5, y >= -1), x > y, sp.false]
    for seed in range(30):
        chosen = random.Random(seed).sample(conditions, seed % 6)
        ours, theirs = assembly.conjunction(chosen), sp.And(*chosen)
        assert (ours, ours.args, ours.subs({x: 3, y: 2})) == (theirs, theirs.args, theirs.subs({x: 3, y: 2}))
