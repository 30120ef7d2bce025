"""Cut the plane into patches on each of which a question has one answer.

The question is any algorithm that decides by the signs of polynomials. Its answer at a point holds as far as none of
those changes sign. So walk up one upright line, from curve to curve. The same stack of patches stands on every line
to the left and right, until a curve that was asked about turns, or meets the floor or the ceiling of its patch.
Resultants give those values of x. The strips that remain on either side are swept in the same way, and only the
patches that have ended are found anew. This is a cylindrical algebraic decomposition, in which each patch looks only
at its own polynomials.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from flint import fmpq

from mdpsolve.algebra.symbolic.plane.curves import Curve, Plane
from mdpsolve.algebra.symbolic.plane.points import Line, SignsInPlane
from mdpsolve.algebra.symbolic.real_roots import Enclosed, Real, between

A = TypeVar("A")
_Strip = tuple[Real | None, Real | None]

# Models are full of round numbers, so a line at an odd one is seldom special. One that is costs only time.
_ODD_SHARE, _ODD_SLACK = fmpq(4729, 10007), fmpq(1, 2000)


class Branch(NamedTuple):
    """One of a curve's heights, counted from below."""

    curve: Curve
    number: int

    def on(self, line: Line) -> Enclosed:
        return line.heights(self.curve)[self.number]


@dataclass(frozen=True, eq=False)
class Patch(Generic[A]):
    """What lies strictly between two values of x and two branches. Where a pair is equal, it is what lies on them."""

    left: Real | None
    right: Real | None
    floor: Branch | None
    ceiling: Branch | None
    answer: A

    @property
    def is_upright(self) -> bool:
        return self.left is not None and self.left is self.right

    @property
    def is_flat(self) -> bool:
        return self.floor is not None and self.floor == self.ceiling

    @property
    def dimension(self) -> int:
        return 2 - self.is_upright - self.is_flat


def _reach(line: Line, floor: Branch | None, ceiling: Branch | None, asked: Sequence[Curve]) -> _Strip:
    """How far a patch goes to the left and to the right of a line."""
    plane, walls = line.plane, [branch.curve for branch in (floor, ceiling) if branch]
    pairs: list[tuple[Curve, ...]] = []
    for curve in dict.fromkeys((*walls, *asked)):
        may_close = len(curve.coefficients) > 2 and floor != ceiling  # otherwise it must come in through a wall
        if curve.is_upright or len(walls) < 2 or curve in walls or may_close:
            pairs.append((curve,))
        pairs += [(curve, wall) for wall in walls if wall is not curve and not curve.is_upright]
    left, right = plane.events_beside(line.x, pairs)
    return (line.x, line.x) if left == line.x else (left, right)


class _Stacks(Generic[A]):
    """Finds the patches on a line. It keeps each one as wide as it is, for the lines that come later."""

    def __init__(self, question: Callable[[SignsInPlane], A | None], edges: bool) -> None:
        self._question, self._edges = question, edges
        self._known: dict[tuple[Branch | None, int], list[Patch[A | None]]] = defaultdict(list)

    def _above(self, line: Line, floor: Branch | None, side: int) -> Patch[A | None]:
        """For a `side` of 0, it is the patch on the branch itself."""
        for patch in reversed(self._known[floor, side]):
            if (patch.left is None or patch.left < line.x) and (patch.right is None or line.x < patch.right):
                return patch
        point = SignsInPlane(line, floor and floor.on(line), side)
        answer, asked, ceiling = self._question(point), list(dict.fromkeys(point.asked)), floor
        if side:
            ceiling = Branch(*found) if (found := line.next_above(asked, point.y)) else None
        if not line.side:
            return Patch(line.x, line.x, floor, ceiling, answer)
        self._known[floor, side].append(Patch(*_reach(line, floor, ceiling, asked), floor, ceiling, answer))
        return self._known[floor, side][-1]

    def on(self, line: Line) -> list[Patch[A | None]]:
        """From below. The edges come last, so that a question has seen both sides of each."""
        stack = [self._above(line, None, 1)]
        while floor := stack[-1].ceiling:
            stack.append(self._above(line, floor, 1))
        return stack + [self._above(line, patch.floor, 0) for patch in stack[1:] if self._edges]


def _answered(patches: Iterable[Patch[A | None]], left: Real | None, right: Real | None) -> Iterator[Patch[A]]:
    return (Patch(left, right, each.floor, each.ceiling, each.answer) for each in patches if each.answer is not None)


def sweep(
    plane: Plane, question: Callable[[SignsInPlane], A | None], upright: Callable[[Real], bool] | None = None
) -> Iterator[Patch[A]]:
    """The patches that have an area. Given `upright`, also their edges, and the upright lines that it picks.

    Those whose answer is None are left out.
    """
    stacks = _Stacks(question, upright is not None)
    strips, cuts = [(plane.left, plane.right)], [plane.left, plane.right]
    while strips:
        low, high = strips.pop()
        line = Line(plane, between(low, high, _ODD_SHARE, _ODD_SLACK), 1)
        stack = stacks.on(line)
        left = max(filter(None, [low, *(patch.left for patch in stack)]), default=None)
        right = min(filter(None, [high, *(patch.right for patch in stack)]), default=None)
        if left is not line.x:
            yield from _answered(stack, left, right)
        strips += [(right, high)] * (right is not high) + [(low, left)] * (left is not low)
        cuts += [left] * (left is not low) + [right] * (right is not high and right is not left)
    for cut in filter(None, cuts):
        if upright and upright(cut):
            yield from _answered((patch for patch in stacks.on(Line(plane, cut)) if patch.is_upright), cut, cut)


def sample(plane: Plane, patch: Patch[A]) -> SignsInPlane:
    """A point well inside a patch. Its coordinates are short decimals, as far as they are free."""
    line = Line(plane, patch.left if patch.left and patch.is_upright else between(patch.left, patch.right))
    floor, ceiling = (branch and branch.on(line) for branch in (patch.floor, patch.ceiling))
    if patch.is_flat:
        return SignsInPlane(line, floor, 0)
    return line.point_at(between(floor, ceiling))
