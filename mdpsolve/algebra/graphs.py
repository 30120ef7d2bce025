"""Searches in a directed graph.

SciPy does them on all but small graphs. Importing it takes a hundred times longer than solving a textbook model, so
those get plain versions.
"""

import heapq
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdpsolve.algebra.sparse import Array, Sparse, marking

_MOST_NODES_FOR_A_CLOSURE = 48
_LARGEST_PLAIN_SEARCH = 400


def _pattern(start: Array, column: Array) -> Any:
    """A square matrix, in the types that SciPy's searches work on."""
    from scipy.sparse import csr_array

    size = len(start) - 1
    return csr_array((np.ones(len(column)), column.astype(np.int32), start.astype(np.int32)), shape=(size, size))


def strong_components(matrix: Sparse) -> Array:
    """Number the strongly connected components so that no entry points to a higher number. Columns may repeat."""
    size = matrix.height
    if size <= _MOST_NODES_FOR_A_CLOSURE:
        reach = np.eye(size)
        reach[matrix.row, matrix.column] = 1
        for _ in range(size.bit_length()):
            reach = np.sign(reach @ reach)
        # A component reaches more nodes than any that it leads to. Its first node tells it from others.
        rank = reach.sum(axis=1) * size + (reach * reach.T).argmax(axis=1)
        return np.unique(rank, return_inverse=True)[1]
    from scipy.sparse import csgraph

    pattern = _pattern(matrix.start, matrix.column)
    pattern.sum_duplicates()  # the search assumes that no row repeats a column
    # SciPy numbers them as its depth-first search finishes them, which is such an order.
    return np.asarray(csgraph.connected_components(pattern, connection="strong")[1])


def largest_component(matrix: Sparse) -> int:
    """The number of its nodes."""
    return int(np.bincount(strong_components(matrix)).max(initial=0))


def in_closed_components(component: Array, tails: Array, heads: Array) -> Array:
    """Marks the nodes of the components that none of the edges leaves."""
    left = component[tails]
    return np.asarray(~marking(left[left != component[heads]], len(component))[component])


def breadth_first(matrix: Sparse, usable: Array, origins: Array) -> Array:
    """The nodes that can be reached from the origins by the marked entries, by the number of steps that it takes."""
    root = matrix.height
    # An extra node leads to all origins. The other entries lead back to it, which is quicker than taking them out.
    heads = np.append(np.where(usable, matrix.column, root), origins)
    start = np.append(matrix.start, len(heads))
    if max(len(matrix.column), root) <= _LARGEST_PLAIN_SEARCH:
        first, head, order, seen = start.tolist(), heads.tolist(), [root], {root}
        for node in order:  # the list grows as it is read
            for neighbour in head[first[node] : first[node + 1]]:
                if neighbour not in seen:
                    seen.add(neighbour)
                    order.append(neighbour)
        return np.array(order[1:], dtype=np.intp)
    from scipy.sparse.csgraph import breadth_first_order

    return np.asarray(breadth_first_order(_pattern(start, heads), root, return_predecessors=False)[1:])


@dataclass(frozen=True, eq=False)
class Graph:
    """Edge k leads from node `tails[k]` to node `heads[k]`."""

    tails: Array
    heads: Array
    size: int

    @property
    def _is_small(self) -> bool:
        return max(len(self.tails), self.size) <= _LARGEST_PLAIN_SEARCH

    def _compiled(self, lengths: Array) -> Any:
        from scipy.sparse import csr_array

        return csr_array((lengths, (self.tails, self.heads)), shape=(self.size, self.size))

    def _leaving(self) -> list[list[int]]:
        edges: list[list[int]] = [[] for _ in range(self.size)]
        for edge, tail in enumerate(self.tails.tolist()):
            edges[tail].append(edge)
        return edges

    def distances(self, origins: Array, lengths: Array | None = None) -> Array:
        """Each node's distance from the nearest origin.

        Edges have length 1, unless lengths are given. Then no two may join the same nodes.
        """
        given = np.ones(len(self.tails)) if lengths is None else lengths
        if not self._is_small:
            from scipy.sparse.csgraph import dijkstra

            return np.asarray(
                dijkstra(self._compiled(given), indices=origins, unweighted=lengths is None, min_only=True)
            )
        leaving, heads, length = self._leaving(), self.heads.tolist(), given.tolist()
        distance, queue = [np.inf] * self.size, sorted((0.0, origin) for origin in origins.tolist())
        while queue:
            far, node = heapq.heappop(queue)
            if far < distance[node]:
                distance[node] = far
                for edge in leaving[node]:
                    heapq.heappush(queue, (far + length[edge], heads[edge]))
        return np.array(distance)
