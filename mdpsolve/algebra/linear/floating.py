"""Approximate solutions of x = b + C x in floats. They are guesses: nothing here decides a result."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, cast

import numpy as np

from mdpsolve.algebra.linear.blocks import triangular_form
from mdpsolve.algebra.linear.relays import Bypass
from mdpsolve.algebra.linear.system import System, Vector
from mdpsolve.algebra.sparse import Array, Sparse, marking

Inverse = Callable[[Array], Array]

# Below this size a dense factorisation takes less time than a sparse one spends setting up.
# OpenBLAS starts threads beyond about this size, or 100 in NumPy, or for several columns. If the cores are busy,
# each such call waits for tens of milliseconds.
_DENSE_SIZE, _NUMPY_SIZE = 140, 96
# Sparse factors that fill more than this share of the square are slower to apply than dense ones.
_DENSE_FILL = 0.2
# Up to this size, a block that looks as if it would fill in is not even tried as a sparse one.
_LARGEST_DENSE = 3000
_FEWEST_UNRELATED = 150
_LONGEST_ORDERED_ROW = 2000


class IllConditionedError(ArithmeticError):
    """Floats cannot say anything useful about this system."""


def factor(coupling: Sparse, *, reorder: bool = True, reused: bool = False) -> Inverse:
    """The map from b to x. `reused` says that it will be applied hundreds of times."""
    size = coupling.height
    if size <= _DENSE_SIZE:
        return _dense_inverse(_dense(coupling))
    if reorder and size <= _LARGEST_DENSE and _spreads_fast(coupling):
        return _thinned_inverse(coupling)
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import splu

    matrix = coupling.subtracted_from(np.ones(size))
    # Rows read as columns give the transpose, which is what SuperLU takes without a conversion.
    transpose = csc_array((matrix.entry, matrix.column, matrix.start), shape=(size, size))
    try:
        factors = splu(
            transpose,
            permc_spec=_ordering(coupling) if reorder else "NATURAL",
            diag_pivot_thresh=0,
            relax=1,
            panel_size=2,
        )
    except RuntimeError as singular:
        raise IllConditionedError from singular
    if reused and factors.nnz > _DENSE_FILL * size * size:
        return _thinned_inverse(coupling)
    return lambda constant: np.asarray(factors.solve(constant, trans="T"))


def _ordering(coupling: Sparse) -> str:
    """The pivots stay on the diagonal, for which minimum degree fills in least. Its time is square in a long row."""
    return "COLAMD" if coupling.lengths.max() > _LONGEST_ORDERED_ROW else "MMD_AT_PLUS_A"


def _spreads_fast(coupling: Sparse) -> bool:
    """Whether a few steps lead to most unknowns, and not through a hub. Then sparse factors fill in."""
    size = coupling.height
    if len(coupling.column) < 3 * size or np.bincount(coupling.column).max() > size / 8:
        return False
    reached = marking(np.array([size // 2]), size).astype(np.float64)
    for _ in range(size.bit_length() - 2):
        reached += coupling.dot(reached)
    return bool(np.count_nonzero(reached) > 0.8 * size)


def _dense(coupling: Sparse) -> Array:
    matrix = np.eye(coupling.height, order="F")
    matrix[coupling.row, coupling.column] -= coupling.entry
    return matrix


def _unrelated(coupling: Sparse) -> Array:
    """Marks many unknowns, of which none is in the equation of another or in its own."""
    links = (coupling.compiled + coupling.compiled.T).tocsr()
    free = links.diagonal() == 0
    for unknown in np.argsort(np.diff(links.indptr)).tolist():
        if free[unknown]:
            free[links.indices[links.indptr[unknown] : links.indptr[unknown + 1]]] = False
    return np.asarray(free)


def _thinned_inverse(coupling: Sparse) -> Inverse:
    """Unrelated unknowns are substituted away first. In a random graph, that halves the dense factors."""
    free = _unrelated(coupling)
    if free.all():
        return np.copy  # as at gamma = 0. LAPACK would print a complaint about the empty matrix that is left.
    if np.count_nonzero(free) < _FEWEST_UNRELATED:
        return _dense_inverse(_dense(coupling))
    gone, core = np.flatnonzero(free), np.flatnonzero(~free)
    outward, inward = coupling.compiled[core][:, gone], coupling.compiled[gone][:, core]
    through = coupling.compiled[core][:, core] + outward @ inward
    core_inverse = _dense_inverse(np.eye(len(core), order="F") - through.toarray(order="F"))

    def inverse(constant: Array) -> Array:
        solution = constant.copy()
        solution[core] = found = core_inverse(constant[core] + outward @ constant[gone])
        solution[gone] += inward @ found
        return solution

    return inverse


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401 (only the libraries that are loaded by now are found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def on_one_thread() -> AbstractContextManager[object]:
    """For dense floats. If another program holds a core, threads that wait for it make them three times slower."""
    return cast(AbstractContextManager[object], _thread_pools().limit(limits=1, user_api="blas"))


def _dense_inverse(matrix: Array) -> Inverse:
    from scipy.linalg.lapack import dgetrf, dgetrs

    with on_one_thread() if len(matrix) > _DENSE_SIZE else nullcontext():
        factors, pivots, zero_pivot = dgetrf(matrix, overwrite_a=True)
    if zero_pivot:
        raise IllConditionedError

    def inverse(constant: Array) -> Array:
        if constant.ndim > 1:
            return np.column_stack([inverse(column) for column in constant.T])
        return np.asarray(dgetrs(factors, pivots, constant)[0])

    return inverse


def amplification(solution_for_ones: Array) -> float:
    """The norm of the inverse, which is non-negative and so has its row sums in the solution for b = 1."""
    norm = float(solution_for_ones.max())
    if not (solution_for_ones.min() > 0.5 and norm < 2.0**46):
        raise IllConditionedError
    return norm


def approximate(system: System) -> Array:
    """For a diagonal of ones. Block by block, since one factorisation of a nearly acyclic matrix would fill in."""
    if system.size > _DENSE_SIZE and (bypass := Bypass.of(system)):
        return bypass.restored(Vector(approximate(bypass.shortened(system)))).scaled
    coupling, constants = system.coupling, np.column_stack([system.constant, np.ones(system.size)])
    if system.size <= _NUMPY_SIZE:
        try:
            solution = np.linalg.solve(_dense(coupling), constants)
        except np.linalg.LinAlgError as singular:
            raise IllConditionedError from singular
    elif system.size <= _DENSE_SIZE:
        solution = factor(coupling)(constants)
    else:
        order, segments = triangular_form(coupling)
        ordered, known, constants = coupling.permuted(order), np.zeros_like(constants), constants[order]
        for segment in segments:
            block, earlier = ordered.split(segment.span)
            inverse = factor(block, reorder=segment.large)
            known[segment.span] = inverse(constants[segment.span] + earlier.dot(known))
        solution = np.empty_like(known)
        solution[order] = known
    amplification(solution[:, 1])
    return solution[:, 0]
