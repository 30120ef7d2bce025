"""From a draft to a valid table, or to one error that lists every fault."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import cast

import numpy as np
from gmpy2 import mpq

from mdpsolve import progress
from mdpsolve.algebra.domains import INTEGERS, all_parts
from mdpsolve.algebra.sparse import Array, groups_of, marking, objects, run_starts, starts_of
from mdpsolve.errors import MDPError, did_you_mean, quoted, require_choice
from mdpsolve.model.checks.slips import slips_in, twin_hint
from mdpsolve.model.checks.terminals import check_terminals
from mdpsolve.model.columns import NumberColumn, combined, distinct_groups, distinct_objects, entries_at, numbered
from mdpsolve.model.draft import UNSET, Draft
from mdpsolve.model.numbers.distributions import Distribution, SumError, distribution, read_distribution, tolerance_of
from mdpsolve.model.numbers.meaning import (
    Number,
    NumberLike,
    add,
    callers_symbols,
    discount,
    expressions_in,
    is_symbolic,
    replaced,
    to_sympy,
)
from mdpsolve.model.numbers.scaling import common_multiple
from mdpsolve.model.numbers.written import Writing
from mdpsolve.model.table import Adjustment, Table, place_of

# Whole numbers up to this, one for each outcome of a pair, add up within 64 bits.
_LARGEST_MACHINE_SHARE = 2**32
_MOST_HINTS = 2


def build(draft: Draft, normalize: NumberLike | None = None) -> Table:
    tolerance = tolerance_of(normalize)
    index, (_, source, target) = numbered(draft.states, draft.sources, draft.targets)
    if not (states := tuple(index)):
        draft.faults.raise_any()
        draft.fault("the model has no states. Add a transition.")
    order, first_outcome = _grouped_by_pair(draft, states, source)

    columns = chances, payments, state_rewards, values = (
        NumberColumn.of(draft.probabilities, "probability", draft.outcome_fault),
        NumberColumn.of(draft.rewards, "reward", draft.outcome_fault),
        _by_state(draft, draft.state_rewards, "reward", index),
        _by_state(draft, draft.values, "value", index),
    )
    expressions = [number for column in columns for number in expressions_in(column.exact)]
    own = callers_symbols([*expressions, draft.gamma])
    for column in columns:
        column.exact = replaced(column.exact, own)
    chances.codes, payments.codes = chances.codes[order], payments.codes[order]
    source, target, reward = source[order], target[order], payments.numbers()
    if draft.state_rewards:
        reward = combined(add, reward, state_rewards.numbers()[source])
    probability, adjustments = _distributions(draft, chances, order, first_outcome, tolerance)

    possible = probability != 0 if adjustments else chances.nonzero()
    kept = possible & _acting(draft, index, source, target, reward, possible)
    outcome_count = np.bincount(groups_of(first_outcome)[kept], minlength=len(first_outcome) - 1)
    heads = first_outcome[:-1][outcome_count > 0]
    _check_action_order(draft)

    objective, gamma, start = _objective(draft), _gamma(draft), _start(draft, index)
    draft.faults.raise_any()
    own = callers_symbols([*replaced(expressions, own), gamma, *start.values()])
    gamma = None if gamma is None else replaced([gamma], own)[0]
    start = dict(zip(start, replaced(start.values(), own), strict=True))
    arrays = probability[kept], reward[kept], values.numbers()
    used = chain.from_iterable(distinct_objects(array)[0] for array in arrays) if expressions else ()
    writing = _writing(draft, columns, gamma, start)
    table = Table(
        states=states,
        first_pair=starts_of(np.bincount(source[heads], minlength=len(states))),
        actions=tuple(entries_at(draft.actions, order[heads])),
        first_outcome=starts_of(outcome_count[outcome_count > 0]),
        successor=target[kept],
        probability=arrays[0],
        reward=arrays[1],
        terminal_value=arrays[2],
        expressions=frozenset(filter(is_symbolic, used)),
        objective=objective,
        gamma=gamma,
        start=start,
        positions=dict(draft.positions),
        name=draft.name,
        source=draft.source,
        adjustments=tuple(adjustments),
        must_end=draft.must_end,
        ends_on_live_states=draft.ends_on_live_states,
        writing=writing,
    )
    vars(table)["index"] = dict(index)  # copying is ten times as quick as numbering the states again
    if draft.names_are_typed:
        _check_names(draft, table)
    return table


def _writing(
    draft: Draft, columns: Sequence[NumberColumn], gamma: Number | None, start: Mapping[Hashable, Number]
) -> Writing:
    given, numbers = ([*chain.from_iterable(part)] for part in zip(*((c.given, c.exact) for c in columns), strict=True))
    if gamma is not None:
        given.append(draft.gamma)
        numbers.append(gamma)
    # How the start is written says nothing of the moves, so its fractions do not count.
    starts = Writing.of(map(draft.start.get, start), start.values()) if len(start) > 1 else Writing()
    return Writing.of(given, numbers) | Writing(starts.decimals)


def _check_names(draft: Draft, table: Table) -> None:
    slips = slips_in(table, draft.marks.keys() | draft.values.keys())
    lines: dict[tuple[Hashable, Hashable], int] = {}
    for state, action, to, line in (
        zip(draft.sources, draft.actions, draft.targets, draft.lines, strict=True) if slips else ()
    ):
        for mention in ((state, None), (state, action), (to, None)):
            lines.setdefault(mention, line)
    for state, action, problem in slips:
        draft.doubts.add(draft.place(lines.get((state, action)), place_of(state, action)), problem)
    if draft.doubts and not draft.is_as_saved(table):
        draft.doubts.raise_any()


def _grouped_by_pair(draft: Draft, states: Sequence[Hashable], source: Array) -> tuple[Array, Array]:
    """The outcomes sorted by state and then by the first mention of their action, and where each pair starts."""
    lists = [draft.action_order.get(state, ()) for state in states] if draft.action_order else []
    actions, codes = numbered(chain.from_iterable(lists), draft.actions)
    listing = np.repeat(np.arange(len(lists)), list(map(len, lists))) if lists else source[:0]
    pair = np.append(listing, source) * len(actions) + np.concatenate(codes)
    # The outcomes of a pair mostly stand together, so only the start of each run is sorted.
    runs = run_starts(pair)
    _, first_mention, code = np.unique(pair[runs], return_index=True, return_inverse=True)
    rank = np.repeat(pair[runs] // len(actions) * len(runs) + first_mention[code], np.diff(runs, append=len(pair)))
    rank = rank[len(listing) :]
    order = np.argsort(rank, kind="stable")
    return order, np.append(run_starts(rank[order]), len(order))


def _acting(
    draft: Draft, index: Mapping[Hashable, int], source: Array, target: Array, reward: Array, possible: Array
) -> Array:
    """Marks the outcomes of the states that are not terminal, and checks those that are."""
    size, moving = len(index), source != target
    moving[~moving] = reward[~moving] != 0
    # Toolboxes write a terminal as a state that stays put for nothing, so the mark allows such edges.
    marked = marking(np.array([index[s] for s, mark in draft.marks.items() if mark and s in index], dtype=int), size)
    deciding = marking(source, size) & (marking(source[possible & moving], size) | ~marked)
    never_entered = marking(target[~possible], size) & ~marking(target[possible], size)
    check_terminals(draft, index, deciding, never_entered)
    return np.asarray(deciding[source])


def _check_action_order(draft: Draft) -> None:
    """A list may outlive an action or predate one, but doing both at once looks like a slip."""
    actual: dict[Hashable, set[Hashable]] = {state: set() for state, order in draft.action_order.items() if order}
    for state, action in zip(draft.sources, draft.actions, strict=True) if actual else ():
        actual.get(state, set()).add(action)
    for state, actions in actual.items():
        order = draft.action_order[state]
        if (unknown := [a for a in order if a not in actions]) and not actions.issubset(order):
            draft.state_fault(state, f"'actions' lists {quoted(unknown[0])}, which no edge has. Mend the list.")


def _by_state(
    draft: Draft, given: Mapping[Hashable, NumberLike], word: str, index: Mapping[Hashable, int]
) -> NumberColumn:
    """Any other state has 0."""
    named = [state for state in given if state in index]
    values = [*map(given.__getitem__, named), *[0] * (len(named) < len(index))]
    column = NumberColumn.of(values, word, lambda at, text: draft.state_fault(named[at], text))
    codes = np.repeat(column.codes[-1:], len(index))
    codes[list(map(index.__getitem__, named))] = column.codes[: len(named)]
    return replace(column, codes=codes)


def _plainly_sum_to_one(chances: NumberColumn, first_outcome: Array) -> Array:
    """Marks the pairs whose probabilities are rational, are not negative, and need no mending."""
    # A 2 spoils any sum that it stands in.
    plain = objects(chance if type(chance) is mpq else 2 for chance in chances.exact)
    above, below = all_parts(INTEGERS, plain)
    if whole := common_multiple(below):
        shares = above * (whole // below)
    else:
        whole, shares = 1, plain
    shares[(above < 0) | (above > below)] = shares[list(chances.problems)] = 2 * whole
    if 1 < whole <= _LARGEST_MACHINE_SHARE:
        shares = shares.astype(np.int64)
    codes, start, kind = distinct_groups(chances.codes, first_outcome)
    return np.asarray(np.add.reduceat(shares[codes], start[:-1]) == whole)[kind]


def _distributions(
    draft: Draft, chances: NumberColumn, order: Array, first_outcome: Array, tolerance: Number
) -> tuple[Array, list[Adjustment]]:
    """The probabilities, with each pair's sum checked and, where allowed, mended."""
    probability, adjustments = chances.numbers(), []
    verdicts: dict[bytes, Distribution | str | None] = {}
    doubtful = np.flatnonzero(~_plainly_sum_to_one(chances, first_outcome))
    for low, high in zip(first_outcome[doubtful].tolist(), first_outcome[doubtful + 1].tolist(), strict=True):
        if (key := chances.codes[low:high].tobytes()) not in verdicts:
            progress.report("checking probabilities", low, len(order))
            verdicts[key] = _verdict(chances, chances.codes[low:high].tolist(), tolerance)
        verdict = verdicts[key]
        if isinstance(verdict, str):
            draft.outcome_fault(order[low], verdict + _split_by_a_slip(draft, order[low]))
        elif verdict is not None and verdict.mended_total is not None:
            probability[low:high] = verdict.probabilities
            pair = draft.sources[order[low]], draft.actions[order[low]]
            adjustments.append(Adjustment(*pair, to_sympy(verdict.mended_total), verdict.mend))
    return probability, adjustments


def _split_by_a_slip(draft: Draft, outcome: int) -> str:
    """A misspelt row takes its probability with it, which is the cause to name."""
    if len(draft.faults) >= _MOST_HINTS or not draft.names_are_typed:
        return ""
    state = draft.sources[outcome]
    actions = dict.fromkeys(a for s, a in zip(draft.sources, draft.actions, strict=True) if s == state)
    return twin_hint(draft.actions[outcome], actions) or twin_hint(state, dict.fromkeys(draft.sources))


def _verdict(chances: NumberColumn, codes: Sequence[int], tolerance: Number) -> Distribution | str | None:
    """A mended distribution, a fault, or None if there is nothing more to say."""
    if not chances.problems.keys().isdisjoint(codes):
        return None
    try:
        checked = distribution([chances.given[c] for c in codes], [chances.exact[c] for c in codes], tolerance)
    except SumError as error:
        return f"{error} Mend them, or pass normalize=TOL (--normalize TOL) to rescale sums within TOL of 1."
    except MDPError as error:
        return str(error)
    if not checked.mend:
        return None
    # As an array, it is copied far more quickly to each pair that has it.
    return checked._replace(probabilities=cast(Sequence[Number], objects(checked.probabilities)))


def _objective(draft: Draft) -> str:
    line, costs = draft.setting_lines.get("objective"), "cost" in draft.payment_words
    if len(draft.payment_words) > 1:
        draft.fault("the model has both 'reward' and 'cost'. Use one word: a cost is a negative reward.")
    if draft.objective is None:
        return "min" if costs else "max"
    try:
        require_choice("objective", draft.objective, ("max", "min"))
    except MDPError as error:
        draft.fault(error, line)
        return "max"
    if costs and draft.objective == "max":
        draft.fault("'cost' means the objective 'min', but it is set to 'max'. Say 'reward' to maximise.", line)
    return str(draft.objective)


def _gamma(draft: Draft) -> Number | None:
    try:
        return None if draft.gamma is None else discount(draft.gamma)
    except MDPError as error:
        draft.fault(error, draft.setting_lines.get("gamma"))
        return None


def _start(draft: Draft, states: Collection[Hashable]) -> dict[Hashable, Number]:
    start = draft.start
    if start is UNSET or (start is None and None not in states):
        return {}
    try:
        if not isinstance(start, Mapping | Hashable):
            raise MDPError("give one state, or a mapping from states to probabilities.")
        chances = start if isinstance(start, Mapping) else {start: 1}
        for state in chances:
            if state not in states:
                raise MDPError(f"the model has no state {quoted(state)}.{did_you_mean(state, states)}")
        probabilities = read_distribution(list(chances.values()))
    except MDPError as error:
        draft.fault(error, draft.setting_lines.get("start"), "start")
        return {}
    return {state: chance for state, chance in zip(chances, probabilities, strict=True) if chance != 0}
