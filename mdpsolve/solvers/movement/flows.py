"""Chance as it flows forward through a chain, from a start distribution.

The visits d solve d = start + gamma P'd, which is the system of the values, transposed. A terminal is visited once. In
a closed class, the share of time in a state is its share of the visits on a round trip from any one member.
"""

from dataclasses import dataclass, replace

import numpy as np
import sympy as sp

from mdpsolve.algebra.domains import Domain, all_parts
from mdpsolve.algebra.linear.system import System, Vector
from mdpsolve.algebra.sparse import Array, Sparse, boxed, objects
from mdpsolve.model.rows import STOP, UNDISCOUNTED, Discount, Rows
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.results.values import Value
from mdpsolve.solvers.structure.reachability import end_components, sharing_a_component

NO_START = "the model has no start. Pass start= (--start) with a state, or with a probability for each."
# The transpose is only as well conditioned as the rows' scales are alike, so they are brought within this many bits.
_MOST_SPREAD = 8


@dataclass(frozen=True, eq=False)
class Counts:
    """v is a number for each state, and q is the part of it that falls to each pair under a policy."""

    domain: Domain
    finite: Vector
    infinite: Array
    owner: Array
    chances: Array

    def v(self, state: int) -> Value:
        return (
            sp.oo if self.infinite[state] else self.domain.quotient(self.finite.scaled[state], self.finite.denominator)
        )

    def q(self, pair: int) -> Value:
        state, (above, below) = self.owner[pair], self.domain.parts(self.chances[pair])
        if self.infinite[state] and above:
            return sp.oo
        return self.domain.quotient(self.finite.scaled[state] * above, self.finite.denominator * below)


def start_vector(question: Question) -> Vector:
    """The start distribution, which is the question's `also`."""
    table, domain = question.table, question.rows.domain
    aboves, belows = all_parts(domain, question.also)
    given, scaled = domain.quotients(aboves, list(belows)), np.zeros(len(table.states), dtype=object)
    scaled[list(map(table.index.__getitem__, table.start))] = given.scaled
    return replace(given, scaled=scaled)


def closed_classes(chain: Rows, gamma: Discount = UNDISCOUNTED) -> tuple[Array, Array]:
    """Marks the states that are visited without end once they are reached, and numbers their classes."""
    pairs, component = end_components(chain, chain.all_pairs() & gamma.is_one)
    return chain.states_of(pairs), component


def stopping_at(chain: Rows, stops: Array, gamma: Discount = UNDISCOUNTED) -> System:
    return chain.system(np.where(stops, STOP, chain.first_marked(chain.all_pairs())), gamma)


def _visits_until(chain: Rows, stops: Array, start: Vector, gamma: Discount = UNDISCOUNTED) -> Vector:
    """The discounted visits to each state, up to and including the first one to a stop."""
    forward = stopping_at(chain, stops, gamma)
    diagonal, moves, entries = forward.diagonal, forward.coupling, forward.coupling.entry
    if chain.is_rational:
        lengths = np.array([scale.bit_length() for scale in diagonal])
        factor = 1 << objects(np.maximum(lengths.max() - _MOST_SPREAD - lengths, 0).tolist())
        diagonal, entries = diagonal * factor, entries * factor[moves.row]
    system = System(diagonal, Sparse.summing(moves.column, moves.row, entries, (len(diagonal),) * 2), start.scaled)
    found = system.checked(chain.domain.solve(system))
    return Vector(found.scaled * diagonal, found.denominator * start.denominator)


def _nonzero(numbers: Array) -> Array:
    return np.fromiter(map(bool, numbers), dtype=bool, count=len(numbers))


def _sums(numbers: Array, groups: Array, count: int) -> Array:
    sums = np.zeros(count, dtype=object)
    np.add.at(sums, groups, numbers)
    return sums


def visits(chain: Rows, start: Vector, gamma: Discount) -> tuple[Vector, Array]:
    """The discounted visits where they are finite, and the states where they are not."""
    closed, component = closed_classes(chain, gamma)
    found = _visits_until(chain, closed, start, gamma)
    return found, closed & sharing_a_component(component, closed & _nonzero(found.scaled))


def shares_of_time(chain: Rows, start: Vector | None) -> Vector | None:
    """A terminal keeps all the time after it is reached. None if the answer depends on a start that is not given."""
    closed, component = closed_classes(chain)
    lasting = np.flatnonzero(closed | chain.terminal)
    _, first, own_class = np.unique(component[lasting], return_index=True, return_inverse=True)
    homes, chances = lasting[first], Vector(objects([1]))
    if len(homes) > 1:
        if start is None:
            return None
        arrivals = _visits_until(chain, closed, start)
        chances = Vector(_sums(arrivals.scaled[lasting], own_class, len(homes)), arrivals.denominator)
    steps, stops = chain.first_marked(chain.all_pairs())[homes], ~closed
    first_steps = chain.weights.take(steps)
    stops[homes] = True
    setting_out = _sums(first_steps.entry, first_steps.column, chain.state_count) + chain.terminal.astype(int)
    trip = _visits_until(chain, stops, Vector(setting_out))
    trip = trip.in_integers() if chain.is_rational else trip
    on_trip, left = trip.scaled.copy(), steps != STOP
    # A home is left once. It is reached once too, but a formula for that is long if the policy is "symbolic".
    on_trip[homes[left]] = chain.scale[steps[left]] * boxed(trip.denominator)
    factors = chain.domain.quotients(chances.scaled, list(_sums(on_trip[lasting], own_class, len(homes))))
    shares = np.zeros(chain.state_count, dtype=object)
    shares[lasting] = on_trip[lasting] * factors.scaled[own_class]
    return Vector(shares, factors.denominator * chances.denominator)
