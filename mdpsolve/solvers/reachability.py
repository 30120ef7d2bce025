"""Where a model can go, and where it can stay. Only the pattern of its transitions matters here.

Sets of states and of pairs are boolean arrays. An end component is a set of pairs that a policy can
stay in forever while it visits all of them.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, dijkstra

from mdpsolve import progress
from mdpsolve.algebra.blocks import strong_components
from mdpsolve.algebra.sparse import Array, Sparse
from mdpsolve.model.rows import STOP, Rows


def _moves(rows: Rows, pairs: Array) -> tuple[Array, Array, Array]:
    """The entries of the given pairs, with the state that each leaves and the state that it enters."""
    entries = np.flatnonzero(pairs[rows.weights.row])
    return entries, rows.owner[rows.weights.row[entries]], rows.weights.column[entries]


def _graph(tails: Array, heads: Array, size: int, lengths: Array | None = None) -> csr_array:
    return csr_array((np.ones(len(tails)) if lengths is None else lengths, (tails, heads)), shape=(size, size))


def components(rows: Rows, pairs: Array) -> Array:
    """The strongly connected component of each state under the given pairs. Successors never number higher."""
    _, source, successor = _moves(rows, pairs)
    graph = _graph(source, successor, rows.state_count)
    return strong_components(Sparse(graph.indptr, graph.indices, graph.data, rows.state_count))


def nearest_first(rows: Rows, pairs: Array, targets: Array) -> Array:
    """The numbers of the states that can reach a target by the given pairs, by their distance from one."""
    _, source, successor = _moves(rows, pairs)
    root, goals = rows.state_count, np.flatnonzero(targets)
    backwards = _graph(np.append(successor, np.full(len(goals), root)), np.append(source, goals), root + 1)
    return np.asarray(breadth_first_order(backwards, root, return_predecessors=False)[1:])


def reaching(rows: Rows, pairs: Array, targets: Array) -> Array:
    """The states that have a chance of reaching a target by the given pairs."""
    reached = targets.copy()
    if targets.any():
        reached[nearest_first(rows, pairs, targets)] = True
    return reached


def distances(rows: Rows, pairs: Array, origins: Array) -> Array:
    """The fewest steps by the given pairs from any origin to each state; infinite if there is no way."""
    _, source, successor = _moves(rows, pairs)
    graph = _graph(source, successor, rows.state_count)
    return np.asarray(dijkstra(graph, indices=np.flatnonzero(origins), unweighted=True, min_only=True))


def trapped(rows: Rows, policy: Array) -> Array:
    """The states from which a policy can never stop."""
    return ~reaching(rows, rows.pairs_of(policy), policy == STOP)


def head_for(rows: Rows, pairs: Array, targets: Array, effort: Array | None = None) -> Array:
    """A policy that follows the cheapest paths to the targets, given an effort for each entry of the weights.

    It stops at the targets, and where none can be reached.
    """
    policy, states = np.full(rows.state_count, STOP), rows.state_count
    if not targets.any():
        return policy
    entries, _, successor = _moves(rows, pairs)
    usable = np.flatnonzero(pairs)
    # Pairs are nodes too, numbered after the states, so that a path names the action taken.
    backwards = _graph(
        np.append(successor, states + usable),
        np.append(states + rows.weights.row[entries], rows.owner[usable]),
        states + rows.pair_count,
        None if effort is None else np.append(effort[entries], np.ones(len(usable))),
    )
    via = dijkstra(backwards, indices=np.flatnonzero(targets), min_only=True, return_predecessors=True)[1][:states]
    policy[via >= 0] = via[via >= 0] - states
    return policy


def _pruned(rows: Rows, pairs: Array, safe: Array) -> Array:
    """Drop pairs that can enter an unsafe state which has no pairs left, until no such pair remains."""
    remaining = np.bincount(rows.owner[pairs], minlength=rows.state_count) + safe
    doomed = np.flatnonzero(pairs & rows.entering(remaining == 0)).tolist()
    if not doomed:
        return pairs
    # A work list, since along a chain each step dooms just one more pair.
    entries, _, successor = _moves(rows, pairs)
    into = _graph(successor, rows.weights.row[entries], max(rows.state_count, rows.pair_count))
    start, entering = into.indptr.tolist(), into.indices.tolist()
    kept, left, owner = pairs.tolist(), remaining.tolist(), rows.owner.tolist()
    while doomed:
        pair = doomed.pop()
        if kept[pair]:
            kept[pair], state = False, owner[pair]
            left[state] -= 1
            if not left[state]:
                doomed += entering[start[state] : start[state + 1]]
    return np.array(kept)


def end_components(rows: Rows, pairs: Array) -> tuple[Array, Array]:
    """Those of the pairs that lie in an end component, and a number per state that names its maximal one."""
    # Staying put is an end component by itself, and must not keep its state from being pruned.
    moving, nowhere = pairs & ~rows.stays_put, np.zeros(rows.state_count, dtype=bool)
    while moving.any():
        progress.report("finding loops", int(pairs.sum() - moving.sum()))
        component = components(rows, moving)
        crossing = component[rows.owner[rows.weights.row]] != component[rows.weights.column]
        leaving = moving & rows.pairs_with(crossing)
        if not leaving.any():
            return moving | (pairs & rows.stays_put), component
        moving = _pruned(rows, moving & ~leaving, nowhere)
    return pairs & rows.stays_put, np.arange(rows.state_count)


def representatives(component: Array, states: Array) -> Array:
    """The number of one state from each component among the marked ones."""
    return np.asarray(np.flatnonzero(states)[np.unique(component[states], return_index=True)[1]])


def surely_reaching(rows: Rows, targets: Array) -> Array:
    """The states from which some policy reaches a target with probability 1."""
    pairs = ~rows.stays_put
    while True:
        able = reaching(rows, pairs, targets)
        kept = _pruned(rows, pairs & able[rows.owner], targets)
        if np.array_equal(kept, pairs):
            return able
        pairs = kept
