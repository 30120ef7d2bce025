"""The exact check of a candidate v: the sign of q - v for every pair."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mdpsolve import progress
from mdpsolve.algebra.hashing import equal_rows
from mdpsolve.algebra.linear.system import Vector, whole
from mdpsolve.algebra.sparse import Array, bits, product, signs
from mdpsolve.model.columns import distinct_objects
from mdpsolve.model.rows import Discount, Rows

_LEAST_USEFUL_BITS = 20
_BITS_WITHOUT_A_WORD_LIMIT = 128
# With fewer pairs per state than this, nearly all are the policy's own, whose gap of 0 no leading bits can show.
_FEW_PAIRS = 1.25
# With so many pairs to check for each distinct value, finding the repeats takes less time than checking them.
_LEAST_ALIKE = 16


def gap_of(rows: Rows, values: Vector, gamma: Discount, pairs: Array | slice) -> tuple[Array, Array]:
    totals, divisors = rows.backup(values, gamma, pairs)
    return totals - product(divisors, values.scaled[rows.owner[pairs]]), divisors


def gaps(rows: Rows, values: Vector, gamma: Discount, pairs: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Batches of the pairs, each with q - v as numerators and divisors over the values' denominator."""
    for batch in progress.batches("checking actions", len(pairs)):
        yield pairs[batch], *gap_of(rows, values, gamma, pairs[batch])


def gap_signs(rows: Rows, values: Vector, gamma: Discount, allowed: Array) -> Array:
    """The sign of q - v for each allowed pair: from the leading bits of v if they settle it, or else from all."""
    narrow, sign, unsettled = rows.narrowest(gamma), np.zeros(rows.pair_count, dtype=np.int8), allowed
    room = narrow.spare_bits(gamma)
    has_choices = rows.pair_count > _FEW_PAIRS * rows.state_count
    distinct, codes = distinct_objects(values.scaled)  # often, many states have the very same value
    few = Vector(distinct, values.denominator)
    if has_choices or (whole(values.denominator).bit_length() < room and few.is_whole()):
        if narrow is rows.machine and room >= _LEAST_USEFUL_BITS:
            sign, doubtful = _leading_signs(narrow, few, codes, gamma, room)
        else:
            sign, doubtful = _leading_signs(rows, few, codes, gamma, _BITS_WITHOUT_A_WORD_LIMIT)
        unsettled = allowed & doubtful
    if gamma.is_one and rows.machine and len(distinct) < rows.state_count:
        unsettled = unsettled & ~_changing_nothing(rows.machine, codes)
    left = np.flatnonzero(unsettled)
    twin = _twins(rows.machine, left, codes) if rows.machine and len(left) > _LEAST_ALIKE * len(distinct) else left
    for pairs, gap, _ in gaps(narrow, values, gamma, left[twin == left]):
        sign[pairs] = signs(gap)
    sign[left] = sign[twin]
    return sign


def _twins(rows: Rows, pairs: Array, codes: Array) -> Array:
    """For each pair, one that stands for all whose gap is the same sum of the very same values."""
    moves, rest = rows.weights.take(pairs), [rows.scale[pairs], rows.reward[pairs], codes[rows.owner[pairs]]]
    if not (alike := equal_rows(replace(moves, column=codes[moves.column]), rest, len(pairs))):
        return pairs
    example, kind = alike
    return np.asarray(pairs[example[kind]])


def _changing_nothing(rows: Rows, codes: Array) -> Array:
    """Marks the pairs that pay nothing, and surely lead to the value of their own state. At gamma = 1, q is v there."""
    moves = rows.weights
    keeping = moves.row_sums(moves.entry * (codes[moves.column] == codes[rows.source]))
    return np.asarray((keeping == rows.scale) & (rows.reward == 0))


def _leading_signs(rows: Rows, values: Vector, codes: Array, gamma: Discount, length: int) -> tuple[Array, Array]:
    """The signs that so many leading bits of the values give, and which of those are in doubt.

    Each state has the value at its code. Cutting off lowers each value, and the denominator, by less than one unit.
    That moves the numerator of a gap by less than its divisor plus its reward, so a gap of that size or more has the
    right sign.
    """
    scaled, denominator, is_whole = values.scaled, whole(values.denominator), values.is_whole()
    if not is_whole:
        scaled, denominator = scaled * 2**length // 1, denominator << length
    elif rows.scale.dtype != object:
        with suppress(OverflowError):  # most large models have short values, and then one pass over objects is all
            scaled = scaled.astype(rows.scale.dtype)
    cut = max(bits(scaled), denominator.bit_length(), length) - length
    short = Vector((scaled >> cut if cut else scaled).astype(rows.scale.dtype)[codes], int(denominator >> cut))
    gap, divisors = gap_of(rows, short, gamma, slice(None))
    error = 0 if is_whole and not cut else divisors + abs(rows.reward) * int(whole(gamma.below))
    return signs(gap), abs(gap) < error
