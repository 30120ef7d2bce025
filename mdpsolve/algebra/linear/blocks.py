"""Block triangular form: the order in which the unknowns of a sparse system can be found."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mdpsolve.algebra.graphs import strong_components
from mdpsolve.algebra.sparse import Array, Sparse, starts_of

# Up to this many entries, eliminating a block is quicker than setting up a factorisation for it.
_SMALL_BLOCK_ENTRIES = 120


@dataclass(frozen=True, eq=False)
class Segment:
    """Consecutive unknowns: one large block, or a run of small ones that start at `block_start`."""

    span: slice
    large: bool
    block_start: Array


def triangular_form(coupling: Sparse) -> tuple[Array, list[Segment]]:
    """An order of the unknowns in which each block needs only earlier ones, cut into segments."""
    component = strong_components(coupling)
    start = starts_of(np.bincount(component))
    source = component[coupling.row]
    inner_entries = np.bincount(source[source == component[coupling.column]], minlength=len(start) - 1)
    large = inner_entries > _SMALL_BLOCK_ENTRIES
    large_blocks = np.flatnonzero(large).tolist()
    cuts = sorted({0, len(large), *large_blocks, *(block + 1 for block in large_blocks)})
    segments = [
        Segment(slice(int(start[low]), int(start[high])), bool(large[low]), start[low : high + 1] - start[low])
        for low, high in pairwise(cuts)
    ]
    return np.argsort(component, kind="stable"), segments


def has_a_large_block(coupling: Sparse) -> bool:
    return any(segment.large for segment in triangular_form(coupling)[1])
