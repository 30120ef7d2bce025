"""Where a model can go, and where it can stay. Only the pattern of its transitions matters here.

Sets of states and of pairs are boolean arrays. An end component is a set of pairs that a policy can
stay in forever while it visits all of them.
"""

from collections import deque
from collections.abc import Collection, Iterator
from itertools import chain, count, repeat

import numpy as np

from mdpsolve import progress
from mdpsolve.algebra.graphs import Graph, breadth_first, in_closed_components, strong_components
from mdpsolve.algebra.sparse import Array, Sparse, marking, members_of, run_starts
from mdpsolve.model.rows import STOP, Rows

_ROUNDS_WITHOUT_SEARCH = 8
_MANY_SUSPECTS = 40


def _moves(rows: Rows, pairs: Array) -> tuple[Array, Array, Array]:
    """The entries of the given pairs, with the state that each leaves and the state that it enters."""
    entries = np.flatnonzero(pairs[rows.weights.row])
    return entries, rows.source[entries], rows.weights.column[entries]


def components(rows: Rows, pairs: Array) -> Array:
    """The strongly connected component of each state under the given pairs. Successors never number higher."""
    moves = rows.weights if pairs.all() else rows.weights.keep(pairs[rows.weights.row])
    return strong_components(Sparse(moves.start[rows.first_pair], moves.column, moves.entry, rows.state_count))


def sharing_a_component(component: Array, states: Array) -> Array:
    return np.asarray(marking(component[states], len(component))[component])


def closed_states(rows: Rows, pairs: Array) -> Array:
    """The states of the components that none of the pairs leaves."""
    taken = pairs[rows.weights.row]
    return in_closed_components(components(rows, pairs), rows.source[taken], rows.weights.column[taken])


def nearest_first(rows: Rows, pairs: Array, targets: Array) -> Array:
    """The numbers of the states that can reach a target by the given pairs, by their distance from one."""
    return breadth_first(rows.incoming, pairs.take(rows.incoming.entry), np.flatnonzero(targets))


def reaching(rows: Rows, pairs: Array, targets: Array) -> Array:
    """The states that have a chance of reaching a target by the given pairs."""
    reached = targets.copy()
    if targets.any():
        reached[nearest_first(rows, pairs, targets)] = True
    return reached


def distances(rows: Rows, pairs: Array, origins: Array) -> Array:
    """The fewest steps by the given pairs from any origin to each state; infinite if there is no way."""
    _, source, successor = _moves(rows, pairs)
    return Graph(source, successor, rows.state_count).distances(np.flatnonzero(origins))


def trapped(rows: Rows, policy: Array) -> Array:
    """The states from which a policy can never stop."""
    return ~reaching(rows, rows.pairs_of(policy), policy == STOP)


def step_closer(rows: Rows, pairs: Array, targets: Array) -> Array:
    """A policy that has a chance of reaching a target wherever the pairs have one. It stops elsewhere, and at those."""
    order, place = nearest_first(rows, pairs, targets), np.full(rows.state_count, rows.state_count)
    place[order] = np.arange(len(order))
    closer = rows.pairs_with(place[rows.weights.column] < place[rows.source])
    return rows.first_marked(pairs & closer & ~targets[rows.owner])


def head_for(rows: Rows, pairs: Array, targets: Array, effort: Array | None = None) -> Array:
    """A policy that follows the cheapest paths to the targets, given an effort for each entry of the weights.

    Among equally cheap ones it takes the first action. It stops at the targets, and where none can be reached.
    """
    states = rows.state_count
    if not targets.any():
        return np.full(states, STOP)
    entries, _, successor = _moves(rows, pairs)
    usable = np.flatnonzero(pairs)
    # Pairs are nodes too, numbered after the states, so that a path names the action taken.
    backwards = Graph(
        np.append(successor, states + usable),
        np.append(states + rows.weights.row[entries], rows.owner[usable]),
        states + rows.pair_count,
    )
    lengths = None if effort is None else np.append(effort[entries], np.ones(len(usable)))
    distance = backwards.distances(np.flatnonzero(targets), lengths)
    by_pair = distance[states:]
    return rows.first_marked(np.isfinite(by_pair) & (by_pair + 1 == distance[rows.owner]))


class _Pruning:
    """Drops pairs that can enter a trap from outside. A trap is a set of unsafe states that no kept pair leaves.

    It works from a list, since along a chain each step dooms just one more pair. Memory views give Python's own
    integers without a copy of the whole model.
    """

    def __init__(self, rows: Rows, pairs: Array, safe: Array, largest_trap: int) -> None:
        self._rows, self._largest_trap = rows, largest_trap
        self._kept, self._safe = pairs.copy(), safe

    def after_losses_in(self, weakened: Array) -> Array:
        rows, searching = self._rows, self._largest_trap > 1
        choices = np.bincount(rows.owner[self._kept], minlength=rows.state_count) + self._safe
        starts, by_successor = rows.incoming.start, rows.incoming.entry
        entered = marking(rows.weights.column[self._kept[rows.weights.row]], rows.state_count)
        suspects = deque(np.flatnonzero(entered & ((choices == 0) | (weakened & searching))).tolist())
        if not suspects:
            return self._kept
        start, entering = starts.data, by_successor.data
        kept, left, owner = self._kept.data, choices.data, rows.owner.data
        while suspects:
            if len(suspects) > _MANY_SUSPECTS and not searching:
                suspects = deque(self._drop(by_successor[members_of(starts, np.array(suspects))[0]], choices).tolist())
                continue
            suspect = suspects.pop() if searching else suspects.popleft()
            trap = self._trap_around(suspect) if left[suspect] else (suspect,)
            for member in trap:
                for pair in entering[start[member] : start[member + 1]]:
                    if kept[pair] and (state := owner[pair]) not in trap:
                        kept[pair] = False
                        left[state] -= 1
                        if searching or not left[state]:
                            suspects.append(state)
        return self._kept

    def _drop(self, pairs: Array, choices: Array) -> Array:
        """Many at once, of which some may repeat or be gone already. It gives the states that have no choice left."""
        pairs = np.sort(pairs[self._kept[pairs]])
        pairs = pairs[run_starts(pairs)]
        self._kept[pairs], owners = False, self._rows.owner[pairs]
        np.subtract.at(choices, owners, 1)
        losers = owners[run_starts(owners)]
        return np.asarray(losers[choices[losers] == 0])

    def _trap_around(self, origin: int) -> Collection[int]:
        """All that a state can reach, if that is small and unsafe; or else nothing."""
        rows, reached, unexplored = self._rows, {origin}, [origin]
        first_pair, start, successor = rows.first_pair.data, rows.weights.start.data, rows.weights.column.data
        while unexplored:
            state = unexplored.pop()
            if self._safe[state] or len(reached) > self._largest_trap:
                return ()
            for pair in range(first_pair[state], first_pair[state + 1]):
                if self._kept[pair]:
                    unexplored += (fresh := set(successor[start[pair] : start[pair + 1]]) - reached)
                    reached |= fresh
        return reached


def _trap_sizes() -> Iterator[int]:
    """The largest trap to look for in each round. Only a ladder of loops, which loses one a round, needs many."""
    return chain(repeat(1, _ROUNDS_WITHOUT_SEARCH), count(2))


def end_components(rows: Rows, pairs: Array) -> tuple[Array, Array]:
    """Those of the pairs that lie in an end component, and a number per state that names its maximal one."""
    # Staying put is an end component by itself, and must not keep its state from being pruned.
    moving, nowhere, trap_sizes = pairs & ~rows.stays_put, np.zeros(rows.state_count, dtype=bool), _trap_sizes()
    while moving.any():
        progress.report("finding loops", int(np.count_nonzero(pairs & ~moving)))
        component = components(rows, moving)
        if component.max() == rows.state_count - 1:
            break  # no cycle at all
        leaving = moving & rows.pairs_with(component[rows.source] != component[rows.weights.column])
        if not leaving.any():
            return moving | (pairs & rows.stays_put), component
        # Where no state has a choice, one way out is enough to lose a whole component.
        weakened, choosing = rows.states_of(leaving), np.bincount(rows.owner[moving], minlength=rows.state_count) > 1
        lost = sharing_a_component(component, weakened) & ~sharing_a_component(component, choosing)
        moving = moving & ~leaving & ~lost[rows.owner]
        moving = _Pruning(rows, moving, nowhere, next(trap_sizes)).after_losses_in(weakened)
    return pairs & rows.stays_put, np.arange(rows.state_count)


def surely_reaching(rows: Rows, targets: Array, allowed: Array | bool = True) -> Array:
    """The states from which some policy of allowed pairs reaches a target with probability 1."""
    pairs, trap_sizes = allowed & ~rows.stays_put, _trap_sizes()
    while True:
        able = reaching(rows, pairs, targets)
        if able.all():
            return able
        kept = _Pruning(rows, pairs & able[rows.owner], targets, next(trap_sizes)).after_losses_in(~able)
        if np.array_equal(kept, pairs):
            return able
        pairs = kept
