"""The exact check of a candidate v: the sign of q - v for every pair."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mdpsolve import progress
from mdpsolve.algebra.sparse import Array, bits
from mdpsolve.algebra.system import Vector
from mdpsolve.model.rows import Rows, fraction_parts

_LEAST_USEFUL_PLACES = 12
_PLACES_WITHOUT_A_WORD_LIMIT = 64


def signs(numbers: Array) -> Array:
    return np.asarray((numbers > 0).astype(np.int8) - (numbers < 0))


def gap_of(rows: Rows, values: Vector, gamma: Any, pairs: Array | slice) -> tuple[Array, Array]:
    totals, divisors = rows.backup(values, gamma, pairs)
    return totals - divisors * values.scaled[rows.owner[pairs]], divisors


def gaps(rows: Rows, values: Vector, gamma: Any, pairs: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Batches of the pairs, each with q - v as numerators and divisors over the values' denominator."""
    for batch in progress.batches("checking actions", len(pairs)):
        yield pairs[batch], *gap_of(rows, values, gamma, pairs[batch])


def gap_signs(rows: Rows, values: Vector, gamma: Any, allowed: Array) -> Array:
    """The sign of q - v for each allowed pair.

    Most pairs are settled by the leading bits of v alone. Cutting v off moves both q and v down by less than one
    unit of the last place, so a gap of a unit or more has the right sign. The rest need the whole numbers.
    """
    short_rows, short_values = _cut_off(rows, values, gamma)
    gap, one_unit = gap_of(short_rows, short_values, gamma, slice(None))
    sign = signs(gap)
    for pairs, exact_gap, _ in gaps(rows, values, gamma, np.flatnonzero(allowed & (abs(gap) < one_unit))):
        unequal = exact_gap != 0
        sign[pairs] = 0
        sign[pairs[unequal]] = signs(exact_gap[unequal])
    return sign


def _cut_off(rows: Rows, values: Vector, gamma: Any) -> tuple[Rows, Vector]:
    """The values rounded down to some binary place: as machine integers, if no step of a backup can overflow."""
    places = _PLACES_WITHOUT_A_WORD_LIMIT
    batches = progress.batches("checking actions", rows.state_count)
    floors = np.concatenate([values.scaled[batch] * 2**places // values.denominator for batch in batches])
    if (machine := rows.machine) is not None:
        # Each of a gap's three terms stays below 2^61.
        largest = max(bits(machine.scale) + max(bits(floors) - places, 0) + 1, bits(machine.reward))
        room = 61 - largest - fraction_parts(gamma)[1].bit_length()
        if room >= _LEAST_USEFUL_PLACES:
            return machine, Vector((floors >> (places - room)).astype(np.int64), 2**room)
    return rows, Vector(floors, 2**places)
