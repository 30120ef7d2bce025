"""An answer in two symbols, with the signs on which it rests."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from mdpsolve.algebra.symbolic.plane.curves import Curve
from mdpsolve.algebra.symbolic.plane.description import Signs, against
from mdpsolve.algebra.symbolic.plane.points import SignsInPlane
from mdpsolve.errors import MDPError
from mdpsolve.solvers.parametric.near_point import Limit, Problem, Result


@dataclass(frozen=True, eq=False)
class Proof:
    result: Result
    signs: Signs
    twin: "Proof | None" = None
    """An earlier one with the same formulas, whose policy stands for both."""
    _trials: list[tuple[Signs, bool]] = field(default_factory=list, init=False)
    _refuting: dict[Curve, int] = field(default_factory=dict, init=False)

    @property
    def first(self) -> "Proof":
        return self.twin or self

    @cached_property
    def zeros(self) -> frozenset[Curve]:
        """The curves on which it was solved."""
        return frozenset(curve for curve, sign in self.signs.items() if not sign)

    def is_refuted_at(self, point: SignsInPlane) -> bool:
        """Whether a curve has the wrong sign. Few of its curves bound it, so those that had before are tried first."""
        if curve := next(chain(against(self._refuting, point), against(self.signs, point)), None):
            self._refuting[curve] = self.signs[curve]
        return curve is not None

    def holds_on_rim(self, problem: Problem, point: SignsInPlane) -> bool:
        """By solving at the point. The outcome rests on signs too, so it serves again wherever those are the same."""
        for signs, outcome in self._trials:
            if all(point.side_of(curve) == sign for curve, sign in signs.items()):
                point.asked += signs
                return outcome
        known = len(point.asked)
        try:
            outcome = Limit(problem, point, self.result.choices.policy).fits(self.result)
        except MDPError:
            outcome = False
        self._trials.append(({curve: point.side_of(curve) for curve in point.asked[known:]}, outcome))
        return outcome


def proof_for(problem: Problem, proofs: Iterable[Proof], point: SignsInPlane) -> Proof | None:
    """The first whose answer holds at a valid point."""
    for proof in proofs:
        if not proof.is_refuted_at(point):
            point.asked += proof.signs
            on_its_rim = any(point.side_of(curve) != sign for curve, sign in proof.signs.items())
            if not (on_its_rim and problem.may_jump(point, proof.result)) or proof.first.holds_on_rim(problem, point):
                return proof
    return None
