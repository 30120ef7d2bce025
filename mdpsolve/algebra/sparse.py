"""Sparse matrices, stored by rows, whose entries may be floats or exact numbers of any size."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise, starmap
from typing import Any

import numpy as np
from flint import fmpz_mat
from gmpy2 import mpz
from numpy.typing import NDArray

Array = NDArray[Any]

MACHINE_BITS = 62
"""The longest integers that are kept in 64 bits. Any two of them can then be added or subtracted."""

# A product with huge integers holds one temporary per entry, so it is made this many rows at a time.
_ROWS_AT_ONCE = 2048
# Up to this many entries, NumPy multiplies as quickly as SciPy, which a small model then need not import.
_FEW_ENTRIES = 600
LONG_ROW = 24
"""From this many entries on average, it pays to look at rows one by one, for those that repeat."""
# FLINT multiplies three times as quickly, which repays handing it a matrix this full for numbers this long.
_DENSE_SHARE, _LONG_BITS = 1 / 3, 5000


def objects(values: Any) -> Array:
    """A one-dimensional array of the given Python objects, none of them unpacked or converted."""
    return np.fromiter(values, dtype=object)


def boxed(number: Any) -> Any:
    """A factor for a whole array. NumPy would take a bare polynomial for a list of its coefficients."""
    return objects([number]) if hasattr(number, "coeffs") else number


def bits(integers: Array) -> int:
    """The length of the longest of some integers."""
    return max(int(integers.max(initial=0)), -int(integers.min(initial=0))).bit_length()


def signs(numbers: Array) -> Array:
    sign, nonzero = np.zeros(len(numbers), dtype=np.int8), np.flatnonzero(numbers)
    sign[nonzero] = np.where(numbers[nonzero] > 0, 1, -1)
    return sign


def product(factors: Array, values: Array) -> Array:
    """Entry by entry. Each product of objects makes a new one, so machine factors of 1 are skipped."""
    if factors.dtype == object or values.dtype != object:
        return np.asarray(factors * values)
    result, changed = values.copy(), np.flatnonzero(factors != 1)
    result[changed] *= factors[changed]
    return result


def add_multiples(totals: Array, factors: Array, number: Any) -> Array:
    """Add `factors * number` in place. Machine factors of 0 are skipped, and close ones are looked up in a table."""
    if factors.dtype == object or totals.dtype != object:
        totals += factors * boxed(number)
    elif len(changed := np.flatnonzero(factors)):
        chosen = factors[changed]
        low, high = int(chosen.min()), int(chosen.max())
        if high - low < len(chosen):
            totals[changed] += (np.arange(low, high + 1).astype(object) * number)[chosen - low]
        else:
            totals[changed] += chosen.astype(object) * number
    return totals


def marking(numbers: Array, length: int) -> Array:
    """The mask that is true at these numbers."""
    mask = np.zeros(length, dtype=bool)
    mask[numbers] = True
    return mask


def starts_of(counts: Array) -> Array:
    """Where each of consecutive groups of these sizes starts, and where the last one ends."""
    start = np.zeros(len(counts) + 1, dtype=np.intp)
    np.cumsum(counts, out=start[1:])
    return start


def run_starts(keys: Array) -> Array:
    """Where each run of equal keys starts."""
    differs = np.ones(len(keys), dtype=bool)
    differs[1:] = keys[1:] != keys[:-1]
    return np.flatnonzero(differs)


def spans_of(start: Array) -> Iterator[slice]:
    return starmap(slice, pairwise(start.tolist()))


def alike(keys: Iterable[Hashable]) -> tuple[Array, Array]:
    """The position of the first key of each kind, and the kind of every key."""
    kinds: dict[Hashable, int] = {}
    kind = np.array([kinds.setdefault(key, len(kinds)) for key in keys], dtype=np.intp)
    return np.unique(kind, return_index=True)[1], kind


def groups_of(start: Array) -> Array:
    """The group of each member: the inverse of `starts_of`."""
    return np.repeat(np.arange(len(start) - 1), start[1:] - start[:-1])


def members_of(start: Array, groups: Array) -> tuple[Array, Array]:
    """The members of the chosen groups, and their new starts. Group -1 stands for an empty one."""
    low = start[groups]
    counts = np.where(groups < 0, 0, start[groups + 1] - low)
    new_start = starts_of(counts)
    return np.arange(new_start[-1]) + np.repeat(low - new_start[:-1], counts), new_start


@dataclass(frozen=True, eq=False)
class Sparse:
    """Row i holds `entry[start[i]:start[i + 1]]`, with each column at most once."""

    start: Array
    column: Array
    entry: Array
    width: int

    @classmethod
    def summing(cls, row: Array, column: Array, entry: Array, shape: tuple[int, int]) -> Sparse:
        """The matrix in which entries given for the same place add up."""
        place = row * shape[1] + column
        order = np.argsort(place, kind="stable")
        first = run_starts(place[order])
        start = starts_of(np.bincount(row[order[first]], minlength=shape[0]))
        return cls(start, column[order[first]], np.add.reduceat(entry[order], first), shape[1])

    @property
    def height(self) -> int:
        return len(self.start) - 1

    @cached_property
    def lengths(self) -> Array:
        """The number of entries in each row."""
        return np.asarray(self.start[1:] - self.start[:-1])

    @cached_property
    def row(self) -> Array:
        """The row of each entry."""
        return groups_of(self.start)

    @cached_property
    def compiled(self) -> Any:
        """The SciPy form, for entries that are machine numbers."""
        from scipy.sparse import csr_array

        return csr_array((self.entry, self.column, self.start), shape=(self.height, self.width))

    @property
    def has_long_rows(self) -> bool:
        return len(self.entry) > max(LONG_ROW * self.height, _FEW_ENTRIES)

    @property
    def is_dense(self) -> bool:
        return self.has_long_rows and len(self.entry) > _DENSE_SHARE * self.height * self.width

    @cached_property
    def _repeats(self) -> tuple[Sparse, Array, Array] | None:
        """Where rows hold the very same objects: the distinct rows, one place of each, and the kind of every row."""
        if self.entry.dtype != object or not self.has_long_rows:
            return None
        first, kind = alike((self.column[at].tobytes(), self.entry[at].tobytes()) for at in spans_of(self.start))
        return (self.take(first), first, kind) if len(first) < self.height else None

    def as_dicts(self) -> list[dict[int, Any]]:
        """The entries of each row, by their column."""
        entries = zip(self.column.tolist(), self.entry.tolist(), strict=True)
        return [dict(islice(entries, length)) for length in self.lengths.tolist()]

    def with_entries(self, entry: Array) -> Sparse:
        return Sparse(self.start, self.column, entry, self.width)

    def rounded_over(self, divisors: Array) -> Sparse:
        """Floats, with each row divided by its divisor first, as the integers may be beyond floats."""
        if self._repeats:
            rows, first, kind = self._repeats
            if np.array_equal(divisors[first][kind], divisors):
                return rows.rounded_over(divisors[first]).take(kind)
        return self.with_entries((self.entry / divisors[self.row]).astype(np.float64))

    def take(self, rows: Array | slice) -> Sparse:
        """The chosen rows. Row -1 stands for an empty one."""
        members: Array | slice
        if isinstance(rows, slice):
            low, high, _ = rows.indices(self.height)
            if high - low == self.height:
                return self
            members, start = slice(self.start[low], self.start[high]), self.start[low : high + 1]
            start = start - start[0]
        else:
            members, start = members_of(self.start, rows)
        return Sparse(start, self.column[members], self.entry[members], self.width)

    def subtracted_from(self, diagonal: Array) -> Sparse:
        """A diagonal matrix minus this square one. An entry on its own diagonal stays one of its own."""
        start = self.start + np.arange(self.height + 1)
        is_ours = ~marking(start[:-1], start[-1])
        column, entry = np.empty(start[-1], dtype=np.intp), np.empty(start[-1], dtype=self.entry.dtype)
        column[start[:-1]], entry[start[:-1]] = np.arange(self.height), diagonal
        column[is_ours], entry[is_ours] = self.column, -self.entry
        return Sparse(start, column, entry, self.width)

    def keep(self, kept: Array) -> Sparse:
        """Only the entries that the mask marks."""
        return Sparse(starts_of(kept)[self.start], self.column[kept], self.entry[kept], self.width)

    def permuted(self, order: Array) -> Sparse:
        """A square matrix with rows and columns both put in the given order."""
        position = np.empty_like(order)
        position[order] = np.arange(len(order))
        moved = self.take(order)
        return Sparse(moved.start, position[moved.column], moved.entry, self.width)

    def split(self, span: slice) -> tuple[Sparse, Sparse]:
        """Rows `span` of a block lower triangular matrix: their square block, and what lies left of it."""
        rows = self.take(span)
        inside = rows.column >= span.start
        block = rows.keep(inside)
        return Sparse(block.start, block.column - span.start, block.entry, block.height), rows.keep(~inside)

    def dot(self, vector: Array) -> Array:
        if self.entry.dtype.hasobject or vector.dtype.hasobject:
            return self._dot_of_objects(vector)
        if len(self.entry) > _FEW_ENTRIES or vector.ndim > 1:
            return np.asarray(self.compiled @ vector)
        return self.row_sums(self.entry * vector[self.column])

    def _dot_of_objects(self, vector: Array) -> Array:
        if self._repeats:
            rows, _, kind = self._repeats
            return np.asarray(rows.dot(vector)[kind])
        if self.is_dense and self._suits_flint(vector):
            dense = np.zeros((self.height, self.width), dtype=object)
            dense[self.row, self.column] = objects(map(int, self.entry))
            totals = fmpz_mat(dense.tolist()) * fmpz_mat(self.width, 1, list(map(int, vector)))
            return objects(mpz(int(total)) for total in totals.entries())
        if self.height > _ROWS_AT_ONCE:
            lows = range(0, self.height, _ROWS_AT_ONCE)
            return np.concatenate([self.take(slice(low, low + _ROWS_AT_ONCE)).dot(vector) for low in lows])
        return self.row_sums(product(self.entry, vector[self.column]))

    def row_sums(self, terms: Array) -> Array:
        if len(self._filled) == self.height:
            return np.add.reduceat(terms, self.start[:-1])
        sums = np.zeros(self.height, dtype=terms.dtype)
        sums[self._filled] = np.add.reduceat(terms, self.start[self._filled])
        return sums

    def _suits_flint(self, vector: Array) -> bool:
        return (
            set(map(type, vector)) <= {int, mpz}
            and bits(vector) > _LONG_BITS
            and set(map(type, self.entry.tolist())) <= {int, mpz}
        )

    @cached_property
    def _filled(self) -> Array:
        return np.flatnonzero(self.lengths)
