"""Values in lowest terms. The gcds cost more than solving did, so as few are taken as can be."""

from collections.abc import Callable, Collection
from functools import cache
from itertools import repeat
from typing import TypeGuard

import sympy as sp
from gmpy2 import divexact, gcd, lcm, mpq, mpz

from mdpsolve.algebra.linear.system import Quotient, Vector, Whole, whole
from mdpsolve.algebra.sparse import bits, objects
from mdpsolve.algebra.symbolic import assembly
from mdpsolve.model.columns import Coded, distinct_objects, numbered
from mdpsolve.solvers.results.values import Value, as_sympy

_MOST_REMEMBERED = 4096
# From this length, a gcd takes some three times as long as a product and a remainder.
_LONG_BITS = 1000
_AT_ONCE = 32
_BITS_AT_NO_COST, _BITS_PER_STATE = 2**23, 256


def _is_long(value: Value) -> TypeGuard[Quotient]:
    return isinstance(value, Quotient) and value.below.bit_length() > _LONG_BITS and isinstance(value.above, mpz)


def _in_lowest_terms(quotients: Collection[Quotient]) -> dict[Quotient, sp.Rational]:
    """With one long gcd: whatever cancels in one of them also divides the product of all their numerators."""
    modulus, product = lcm(*{quotient.below for quotient in quotients}), mpz(1)
    reduced = {}
    for quotient in quotients:
        if remainder := product * whole(quotient.above) % modulus:
            product = remainder
        else:
            reduced[quotient] = quotient.to_sympy()  # it would hide what the others share
    shared = gcd(product, modulus)
    shorter = cache(lambda below, common: int(divexact(below, common)))  # most come to one of a few denominators
    for above, below in set(quotients).difference(reduced):
        common = gcd(gcd(whole(above), shared), below) * (1 if below > 0 else -1)
        reduced[Quotient(above, below)] = assembly.fraction(int(divexact(whole(above), common)), shorter(below, common))
    return reduced


def _length(number: Whole | mpq) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def all_if_cheap(values: Vector) -> Coded | None:
    """Every value, if that takes about as long as listing the states: they are few, or short, or alike."""
    numbers, [codes] = numbered(Coded(*distinct_objects(values.scaled)))
    distinct, below = objects(numbers), whole(values.denominator)
    longest = max(map(_length, distinct)) if mpq in map(type, distinct) else bits(distinct)
    length = max(longest, below.bit_length(), _BITS_PER_STATE)
    if len(distinct) * length > _BITS_AT_NO_COST + _BITS_PER_STATE * len(codes):
        return None
    quotients = list(map(Quotient, distinct, repeat(below)))
    read = reader(quotients.__getitem__, len(quotients))
    reduced = map(read, range(len(quotients))) if below.bit_length() > _LONG_BITS else map(Quotient.to_sympy, quotients)
    return Coded(objects(reduced), codes)


def reader(value_of: Callable[[int], Value], count: int) -> Callable[[int], sp.Expr]:
    """Gives values by their number, as SymPy. It is quickest if they are read in order."""
    known: dict[Quotient, sp.Rational] = {}  # in large models, many states share a value
    singly = range(0)

    def read(number: int) -> sp.Expr:
        nonlocal singly
        value = value_of(number)
        if not isinstance(value, Quotient):
            return as_sympy(value)
        if (reduced := known.get(value)) is not None:
            return reduced
        if is_long := number not in singly and _is_long(value):
            low = number - number % _AT_ONCE
            found = _in_lowest_terms(set(filter(_is_long, map(value_of, range(low, min(low + _AT_ONCE, count))))))
            # Where much of each denominator cancels, the gcds stay long, and the next ones are likely to.
            if all(10 * each.q.bit_length() < 9 * key.below.bit_length() for key, each in found.items()):
                singly = range(low, low + _AT_ONCE**2)
        else:
            found = {value: value.to_sympy()}
        if is_long or len(known) >= _MOST_REMEMBERED:
            known.clear()
        known.update(found)
        return found[value]

    return read
