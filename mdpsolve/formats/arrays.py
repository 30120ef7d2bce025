"""Models as the arrays of pymdptoolbox and QuantEcon. Every layout is turned into one row per state-action pair."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse as sp_sparse

from mdpsolve.algebra.sparse import Array, groups_of, objects
from mdpsolve.errors import MDPError, quoted, require_choice
from mdpsolve.formats.overrides import marked_terminals
from mdpsolve.model.arrays import axis, pair_places
from mdpsolve.model.columns import combined, mapped
from mdpsolve.model.draft import UNSET, Draft
from mdpsolve.model.mdp import MDP, table_of
from mdpsolve.model.numbers import NumberLike, multiply
from mdpsolve.model.table import Table, place_of

_SHAPES = {
    "pymdptoolbox": "P is A×S×S, and R is S, S×A or A×S×S",
    "quantecon": "P is S×A×S, and R is S×A",
    "quantecon_pairs": "P is L×S, and R, s_indices and a_indices have length L",
}
_MOST_DENSE_ENTRIES = 2**28
_MOST_FAULTS = 100


class _Entries(NamedTuple):
    """The entries of P that are not 0, with the reward of each. Rows are pairs."""

    state_count: int
    pair_state: Array
    pair_action: Array
    pair: Array
    successor: Array
    probability: Array
    reward: Array
    pair_reward: Array
    """What a pair without entries pays, which tells if it is meant to be unavailable."""


def _array(given: Any, name: str) -> Any:
    """A dense array, a sparse matrix, or a list of those if any is sparse."""
    if sp_sparse.issparse(given):
        matrix = given.tocoo(copy=True)
        matrix.sum_duplicates()
        return matrix if matrix.ndim == 2 else matrix.toarray()
    if np.ma.is_masked(given):
        raise MDPError(f"{name} has masked entries. Fill them in: 0 in P, and -inf in R for an unavailable action.")
    is_list = isinstance(given, list | tuple) or (
        isinstance(given, np.ndarray) and given.shape and given.dtype == object
    )
    if is_list and any(sp_sparse.issparse(part) or (isinstance(part, np.ndarray) and part.ndim == 2) for part in given):
        parts = [_array(part, name) for part in given]
        if len({_shape(part) for part in parts}) > 1 or len(_shape(parts[0])) != 2:
            raise MDPError(f"the matrices of {name} differ in shape. Give each action an S×S matrix.")
        return parts
    try:
        array = np.asarray(given)
    except ValueError:
        raise MDPError(f"the rows of {name} differ in length. Make them alike.") from None
    return np.array(_as_given(given), dtype=object) if isinstance(given, list | tuple) else array


def _as_given(rows: Any) -> Any:
    """In one array of a common type, a float32 or a long integer beside a double would become another number."""
    if isinstance(rows, list | tuple):
        return list(map(_as_given, rows))
    return _shared(rows.ravel()).reshape(rows.shape) if isinstance(rows, np.ndarray) else rows


def _shape(array: Any) -> tuple[int, ...]:
    return (len(array), *_shape(array[0])) if isinstance(array, list) else tuple(array.shape)


def _dense(array: Any) -> Any:
    return array.toarray() if sp_sparse.issparse(array) else np.asarray(array)


def _nonzero(matrix: Any) -> tuple[Array, Array, Array]:
    if not sp_sparse.issparse(matrix):
        rows, columns = np.nonzero(matrix != 0)
        return rows, columns, matrix[rows, columns]
    kept = matrix.data != 0
    return matrix.row[kept].astype(np.intp), matrix.col[kept], matrix.data[kept]


def _shared(numbers: Array) -> Array:
    """As objects, with equal numbers as one. A float32 stays one, as it stands for a rounder number than a double."""
    if numbers.dtype == object:
        return numbers
    distinct, code = np.unique(numbers, return_inverse=True)
    return objects(distinct if numbers.dtype in (np.float32, np.float16) else distinct.tolist())[code]


def _by_action(P: Any, R: Any) -> _Entries:
    actions, size, _ = _shape(P)
    if len(_shape(R)) < 3:
        R = np.broadcast_to(_dense(R).reshape(size, -1), (size, actions))
    parts = []
    for action, matrix in enumerate(P):
        rows, columns, chances = _nonzero(matrix)
        if len(_shape(R)) == 2:
            paid, idle = R[rows, action], R[:, action]
        else:
            payments = R[action].tocsr() if sp_sparse.issparse(R[action]) else R[action]
            paid, idle = _dense(payments[rows, columns]).ravel()[: len(rows)], payments.diagonal()
        parts.append((rows + action * size, columns, _shared(chances), _shared(paid), _shared(idle)))
    pair_action, pair_state = np.divmod(np.arange(actions * size), size)
    return _Entries(size, pair_state, pair_action, *map(np.concatenate, zip(*parts, strict=True)))


def _by_pair(P: Any, R: Array, pair_state: Array, pair_action: Array) -> _Entries:
    pair, successor, chances = _nonzero(P)
    paid = _shared(R)
    return _Entries(P.shape[1], pair_state, pair_action, pair, successor, _shared(chances), paid[pair], paid)


def _indices(given: Any, name: str, length: int, bound: int) -> Array:
    indices = np.array(_dense(_array(given, name)).tolist())
    if indices.shape != (length,) or indices.dtype.kind not in "iu" or indices.min() < 0 or indices.max() >= bound:
        raise MDPError(f"{name} must hold one integer from 0 to {bound - 1} for each of the {length} rows of P.")
    return np.asarray(indices, dtype=np.intp)


def _entries(P: Any, R: Any, layout: str, s_indices: Any, a_indices: Any) -> _Entries:
    P, R = _array(P, "P"), _array(R, "R")
    p, r = _shape(P), _shape(R)
    if layout != "quantecon_pairs" and (s_indices is not None or a_indices is not None):
        raise MDPError("s_indices and a_indices belong to layout='quantecon_pairs'. Pass that too.")
    if all(p) and len(p) == 3:
        if layout == "pymdptoolbox" and p[1] == p[2] and r in ((p[1],), (p[1], p[0]), p):
            return _by_action(P, R)
        if layout == "quantecon" and p[0] == p[2] and r == p[:2]:
            rows = np.concatenate(list(map(_dense, P))) if isinstance(P, list) else P.reshape(-1, p[2])
            return _by_pair(rows, _dense(R).ravel(), *np.divmod(np.arange(p[0] * p[1]), p[1]))
    elif all(p) and len(p) == 2 and layout == "quantecon_pairs" and r == p[:1]:
        states, actions = _indices(s_indices, "s_indices", p[0], p[1]), _indices(a_indices, "a_indices", p[0], 10**8)
        return _by_pair(P, R, states, actions)
    others = " ".join(f"With layout={name!r}, {shapes}." for name, shapes in _SHAPES.items() if name != layout)
    raise MDPError(f"P has shape {p} and R has shape {r}, but in the layout {layout!r} {_SHAPES[layout]}. {others}")


def _labels(given: Iterable[Hashable] | None, count: int, name: str) -> Array:
    try:
        labels = objects(range(count) if given is None else given)
        if len(set(labels)) == len(labels) == count:
            return labels
    except TypeError:
        pass
    raise MDPError(f"{name} must list {count} different labels, one for each index.")


def _available(entries: _Entries, worst: float) -> Array:
    """The pairs that do not pay the worst infinity on every outcome."""
    count = np.bincount(entries.pair, minlength=len(entries.pair_state))
    barred = np.bincount(entries.pair[entries.reward == worst], minlength=len(count))
    return np.where(count > 0, barred < count, entries.pair_reward != worst)


def from_arrays(
    P: Any,
    R: Any,
    layout: str = "pymdptoolbox",
    *,
    s_indices: Any = None,
    a_indices: Any = None,
    states: Iterable[Hashable] | None = None,
    actions: Iterable[Hashable] | None = None,
    terminals: Iterable[Hashable] = (),
    start: Any = UNSET,
    gamma: NumberLike | None = None,
    objective: str = "max",
    normalize: NumberLike | None = None,
) -> MDP:
    """A model from transition probabilities P and rewards R, dense or sparse.

    | layout | P | R |
    | "pymdptoolbox" | A×S×S, or a list of A matrices | S, S×A or A×S×S |
    | "quantecon" | S×A×S | S×A |
    | "quantecon_pairs" | L×S, with `s_indices` and `a_indices` | L |

    A reward of -inf (a cost of inf) makes an action unavailable. `states` and `actions` name the indices. The rows of
    `terminals` are all 0, or stay put for nothing.

    >>> import mdpsolve as ms
    >>> P = [[[0.75, 0.25], [0, 1]], [[1, 0], [1, 0]]]
    >>> ms.solve(from_arrays(P, [[4, float("-inf")], [1, -2]]), 0.9).v
    {0: 1420/49, 1: 1180/49}
    """
    require_choice("layout", layout, list(_SHAPES))
    require_choice("objective", objective, ("max", "min"))
    entries, worst = _entries(P, R, layout, s_indices, a_indices), -np.inf if objective == "max" else np.inf
    state_labels = _labels(states, entries.state_count, "states")
    source = state_labels[entries.pair_state]
    if actions is None:
        action = _shared(entries.pair_action)
    else:
        action = _labels(actions, entries.pair_action.max() + 1, "actions")[entries.pair_action]
    draft = Draft(states=dict.fromkeys(state_labels), objective=objective, gamma=gamma, start=start)
    draft.marks = marked_terminals(terminals)
    ends = np.array([state in draft.marks for state in state_labels])
    available = _available(entries, worst)
    empty = available & (np.bincount(entries.pair, minlength=len(source)) == 0) & ~ends[entries.pair_state]
    for pair in np.flatnonzero(empty)[:_MOST_FAULTS]:
        draft.fault(
            f"its row of P is all 0. For an action that is not available, set its R to {worst}. "
            "For a terminal, put 1 on the diagonal, or list the state in terminals=.",
            subject=place_of(source[pair], action[pair]),
        )
    stuck = (np.bincount(entries.pair_state[available], minlength=len(ends)) == 0) & ~ends
    for state in state_labels[stuck][:_MOST_FAULTS]:
        draft.state_fault(state, "it has no available action. Give it one, or list the state in terminals=.")
    by_place = np.lexsort((entries.pair_action, entries.pair_state))
    repeated = (np.diff(entries.pair_state[by_place]) == 0) & (np.diff(entries.pair_action[by_place]) == 0)
    for pair in by_place[1:][repeated][:_MOST_FAULTS]:
        problem = f"row {pair} of P repeats this pair. Keep one row, or give the other its own index in a_indices."
        draft.fault(problem, subject=place_of(source[pair], action[pair]))
    draft.faults.raise_any()
    kept = np.flatnonzero(available[entries.pair])
    kept = kept[np.argsort(np.argsort(by_place)[entries.pair[kept]], kind="stable")]
    pair, successor = entries.pair[kept], entries.successor[kept]
    draft.extend(source[pair], action[pair], state_labels[successor], entries.probability[kept], entries.reward[kept])
    return MDP.from_draft(draft, normalize)


def _floats(numbers: Array) -> Array:
    try:
        return mapped(float, numbers).astype(np.float64)
    except TypeError:
        raise MDPError("the model holds symbols, so it has no arrays of floats. Set them first, with subs.") from None
    except OverflowError:
        raise MDPError("the model holds a number that is too large for a float. Scale its rewards down.") from None


def _pair_rows(table: Table) -> tuple[Any, Array, Array, Array]:
    """P and R with a row per pair, and the state and action of each row. Every state gets at least one."""
    (index, size), (_, (pair_state, pair_action)) = axis(table.states), pair_places(table)
    place = np.array([index[state] for state in table.states])
    _floats(table.reward)  # refuses symbols before any arithmetic on them
    value = np.zeros(size + any(value != 0 for value in table.terminal_value))
    value[place] = _floats(table.terminal_value)
    idle = np.setdiff1d(np.arange(len(value)), pair_state)
    # Floats could round a reward of exactly 0 to something else.
    expected = (
        np.add.reduceat(combined(multiply, table.probability, table.reward), table.first_outcome[:-1])
        if pair_state
        else objects(())
    )
    rows = np.append(groups_of(table.first_outcome), len(pair_state) + np.arange(len(idle)))
    columns = np.append(place[table.successor], np.where(value[idle] == 0, idle, size))
    chances = np.append(_floats(table.probability), np.ones(len(idle)))
    P = sp_sparse.csr_matrix((chances, (rows, columns)), shape=(len(pair_state) + len(idle), len(value)))
    states, actions = np.append(pair_state, idle).astype(np.intp), np.append(pair_action, 0 * idle).astype(np.intp)
    return P, table.sign * np.append(_floats(expected), value[idle]) + 0.0, states, actions


def to_arrays(
    mdp: MDP, layout: str = "pymdptoolbox", *, sparse: bool = False, dtype: Any = np.float64
) -> tuple[Any, ...]:
    """`(P, R)` as `from_arrays` takes them, or `(P, R, s_indices, a_indices)` for "quantecon_pairs".

    R holds each pair's expected reward. Toolboxes maximise, so costs are negated. An action that a state lacks stays
    put and pays -inf. A terminal stays put for nothing or, if it has a value, pays that on the way to one added state.

    >>> import mdpsolve as ms
    >>> P, R = to_arrays(ms.load("forest"))
    >>> P.shape, R.tolist()
    ((2, 3, 3), [[0.0, 0.0], [0.0, 1.0], [4.0, 2.0]])
    """
    require_choice("layout", layout, list(_SHAPES))
    if str(getattr(dtype, "__name__", dtype)) not in ("float", "float64", "float32"):
        raise MDPError(f"dtype is {quoted(dtype)}. Give np.float64 or np.float32.")
    if sparse and layout == "quantecon":
        raise MDPError("the layout 'quantecon' is dense. Pass layout='quantecon_pairs' for a sparse P.")
    table = table_of(mdp)
    P, R, states, actions = _pair_rows(table)
    size, width = P.shape[1], actions.max() + 1
    if layout == "quantecon_pairs":
        order = np.lexsort((actions, states))
        return _matrix(P[order], sparse, dtype), R[order].astype(dtype), states[order], actions[order]
    _require_room(size * width, "layout='quantecon_pairs' and sparse=True")
    # Rows past the pairs' own stay put. A state without actions does the same under every action.
    row = np.repeat(len(R) + np.arange(size), width).reshape(size, width)
    row[states, actions] = np.arange(len(R))
    row[states[len(table.actions) :]] = row[states[len(table.actions) :], :1]
    P, R = sp_sparse.vstack([P, sp_sparse.identity(size)], "csr"), np.append(R, np.full(size, -np.inf)).astype(dtype)
    if sparse:
        return [_matrix(P[column], sparse, dtype) for column in row.T], R[row]
    order = row if layout == "quantecon" else row.T
    return _matrix(P[order.ravel()], sparse, dtype).reshape(*order.shape, size), R[row]


def _require_room(entries: int, instead: str) -> None:
    if entries > _MOST_DENSE_ENTRIES:
        raise MDPError(f"a dense array would have {entries:,} entries, over {_MOST_DENSE_ENTRIES:,}. Pass {instead}.")


def _matrix(rows: Any, sparse: bool, dtype: Any) -> Any:
    if not sparse:
        _require_room(rows.shape[0] * rows.shape[1], "sparse=True")
    return rows.astype(dtype) if sparse else rows.astype(dtype).toarray()
