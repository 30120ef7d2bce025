"""The shortest way found to say where a test holds, by the signs of polynomials.

Start with the curves that are known to bound the set, and sweep the plane. If their signs do not tell a point inside
from one outside, add a curve that does. Then say the signs of a point inside, and leave out all that lets no point
from outside in. Edges and corners count too, so the condition is exact, and no part of it can be dropped.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

import sympy as sp

from mdpsolve.algebra.symbolic import assembly
from mdpsolve.algebra.symbolic.plane.curves import Curve, Plane
from mdpsolve.algebra.symbolic.plane.points import SignsInPlane
from mdpsolve.algebra.symbolic.plane.sweep import sweep
from mdpsolve.algebra.symbolic.rational_functions import RationalFunction
from mdpsolve.algebra.symbolic.real_roots import Real

Signs = Mapping[Curve, int]
_Term = dict[Curve, frozenset[int]]
"""The signs that each of some curves may have."""

_RELATIONS: dict[tuple[int, ...], Callable[..., sp.Basic]] = {
    (1,): sp.Gt,
    (0, 1): sp.Ge,
    (0,): sp.Eq,
    (-1, 0): sp.Le,
    (-1,): sp.Lt,
}


class Verdict(NamedTuple):
    inside: bool
    signs: Signs
    """For a point inside: wherever the test holds near it, each of these curves has this sign, or is 0."""


class _Probe(NamedTuple):
    point: SignsInPlane
    verdict: Verdict


def against(signs: Signs, point: SignsInPlane) -> Iterator[Curve]:
    """The curves whose sign at the point is neither the given one nor 0."""
    return (curve for curve, sign in signs.items() if point.side_of(curve) not in (0, sign))


def _may_hide_a_point(plane: Plane, curves: Sequence[Curve]) -> Callable[[Real], bool]:
    """Where just two curves cross, or one turns, each point of the line is on the rim of a patch with its signs."""
    slanted = [curve for curve in curves if not curve.is_upright]
    meetings = [*zip(curves), *combinations(slanted, 2), *((curve,) for curve in curves if curve.is_upright)]
    events = [(plane.resultant(*meeting), plane.events(*meeting)) for meeting in meetings]

    def may(x: Real) -> bool:
        there = [polynomial for polynomial, found in events if x in found]
        return x.is_rational or len(there) > 1 or any(not x.sign_of(each.derivative()) for each in there)

    return may


def _probes(
    plane: Plane, test: Callable[[SignsInPlane], Verdict | None], curves: Sequence[Curve], closed: bool
) -> tuple[list[_Probe], list[_Probe]]:
    """A point inside for each way that the curves' signs can be there, and likewise outside."""

    def probe(point: SignsInPlane) -> _Probe | None:
        verdict = test(point)
        point.asked += curves if verdict else ()
        return verdict and _Probe(point, verdict)

    found: dict[tuple[int, ...], _Probe] = {}
    for patch in sweep(plane, probe, _may_hide_a_point(plane, curves) if closed else lambda _: True):
        found.setdefault((patch.answer.verdict.inside, *map(patch.answer.point.side_of, curves)), patch.answer)
    inside = [each for each in found.values() if each.verdict.inside]
    return inside, [each for each in found.values() if not each.verdict.inside]


def _missing(inside: Sequence[_Probe], outside: Sequence[_Probe], curves: Sequence[Curve]) -> Curve | None:
    """A curve that parts two points which the others do not. Of the fewest candidates, it is the simplest."""
    choices = []
    for point, verdict in inside:
        signs = {curve: point.side_of(curve) for curve in curves}
        for other, _ in outside:
            if not any(against(signs, other)):
                parting = list(against(verdict.signs, other))
                if not parting and all(other.side_of(curve) == sign for curve, sign in signs.items()):
                    parting = [curve for curve in point.asked if point.side_of(curve) != other.side_of(curve)]
                choices += [parting] * bool(parting)
    fewest: list[Curve] = min(choices, key=len, default=[])
    return min(fewest, key=lambda curve: curve.complexity, default=None)


def _admits(term: _Term, probe: _Probe) -> bool:
    return all(probe.point.side_of(curve) in signs for curve, signs in term.items())


def _widened(probe: _Probe, inside: Sequence[_Probe], outside: Sequence[_Probe], curves: Sequence[Curve]) -> _Term:
    term = {curve: frozenset([probe.point.side_of(curve)]) for curve in curves}
    if any(_admits(term, other) for other in outside):
        raise AssertionError("two points with the same signs got different answers")

    def safest(wider: _Term) -> _Term:
        return term if any(_admits(wider, other) for other in outside) else wider

    for curve in curves[::-1]:
        term = safest({**term, curve: term[curve] | {0}})
    for curve in curves[::-1]:
        term = safest({other: signs for other, signs in term.items() if other is not curve})
    for curve, other in product(list(term), inside):
        if term[curve] == {0}:
            term = safest({**term, curve: term[curve] | {other.point.side_of(curve)}})
    return term


def _relation(plane: Plane, function: RationalFunction, signs: frozenset[int]) -> sp.Basic:
    """If it is linear in a symbol, the terms with that symbol stand alone on the left."""
    field, polynomial = plane.field, (function.above * function.below).primitive()[1]
    linear = [k for k, degree in enumerate(polynomial.degrees()) if degree == 1]
    if linear:
        slopes = {k: polynomial.derivative(k) for k in linear}
        place = min(linear, key=lambda k: (not slopes[k].is_constant(), field.indeterminates[k] != plane.y))
        slope = slopes[place]
        flip = 1 if slope.coeffs()[-1] > 0 else -1
        factor, right = (field.polynomial_to_sympy(part * flip) for part in (slope, -polynomial.subs({place: 0})))
        symbol = field.indeterminates[place]
        sides = (symbol, right / factor) if slope.is_constant() else (symbol * factor, right)
    else:
        flip, sides = 1, (field.polynomial_to_sympy(polynomial), sp.S.Zero)
    return _RELATIONS[tuple(sorted(sign * flip for sign in signs))](*sides, evaluate=False)


def description(
    plane: Plane, test: Callable[[SignsInPlane], Verdict | None], curves: Sequence[Curve], closed: bool = False
) -> sp.Basic:
    """The test gives None where the condition may say what it likes. The last of `curves` are the first to be dropped.

    `closed` promises that the set holds its own rim, wherever that matters, and has no other points that are needed.
    """
    curves = list(dict.fromkeys(curves))
    while missing := _missing(*(found := _probes(plane, test, curves, closed)), curves):
        curves.append(missing)
    inside, outside = found
    terms: list[_Term] = []
    for probe in sorted(inside, key=lambda each: sum(not each.point.side_of(curve) for curve in curves)):
        if not any(_admits(term, probe) for term in terms):
            terms.append(_widened(probe, inside, outside, curves))
    for term in terms[::-1]:
        others = [other for other in terms if other is not term]
        if all(any(_admits(other, probe) for other in others) for probe in inside):
            terms = others
    shared = {curve: signs for curve, signs in terms[0].items() if all(term.get(curve) == signs for term in terms)}
    # On a straight line, the other parts need not speak of both symbols.
    line = next((curve for curve, signs in shared.items() if signs == {0} and curve.degree == 1), None)
    equation = _relation(plane, line.function, shared.pop(line)) if line else sp.true
    setting = {equation.lhs: equation.rhs} if line else {}

    def written(term: _Term) -> sp.Basic:
        if not line:  # SymPy would take longer to look for repeats than the search took, and distinct curves have none
            return assembly.conjunction(_relation(plane, curve.function, signs) for curve, signs in term.items())
        functions = (plane.field.element(curve.function.to_sympy().xreplace(setting)) for curve in term)
        return sp.And(*map(partial(_relation, plane), functions, term.values()))

    rests = ({curve: signs for curve, signs in term.items() if curve not in {*shared, line}} for term in terms)
    parts = equation, written(shared), sp.Or(*map(written, rests))
    return sp.And(*parts) if line else assembly.conjunction(parts)
