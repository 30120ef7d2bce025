"""From a draft to a valid table, or to one error that lists every fault."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain, pairwise
from typing import Any

import numpy as np
from gmpy2 import mpq

from mdpsolve import progress
from mdpsolve.algebra.sparse import Array, groups_of, objects, starts_of
from mdpsolve.errors import MDPError, did_you_mean, quoted, require_choice
from mdpsolve.model.distributions import Distribution, SumError, distribution, read_distribution, tolerance_of
from mdpsolve.model.draft import UNSET, Draft
from mdpsolve.model.numbers import (
    Number,
    NumberLike,
    add,
    callers_symbols,
    discount,
    exact,
    is_symbolic,
    replaced,
    to_sympy,
)
from mdpsolve.model.table import Adjustment, Table
from mdpsolve.model.terminals import check_terminals

_ZERO = mpq(0)


def build(draft: Draft, normalize: NumberLike | None = None) -> Table:
    tolerance = tolerance_of(normalize)
    states = tuple(dict.fromkeys(chain(draft.states, draft.sources, draft.targets)))
    if not states:
        draft.faults.raise_any()
        draft.fault("the model has no states. Add a transition.")
    index = {state: number for number, state in enumerate(states)}
    source, target = _numbered(draft.sources, index), _numbered(draft.targets, index)
    order, first_outcome = _grouped_by_pair(draft, source)

    numbers = _Numbers(draft)
    probability_code = numbers.codes("probability", draft.probabilities, draft.outcome_fault)
    reward_code = numbers.codes("reward", draft.rewards, draft.outcome_fault)
    state_reward = numbers.by_state("reward", draft.state_rewards, index)
    terminal_value = numbers.by_state("value", draft.values, index)
    numbers.exact = replaced(numbers.exact, callers_symbols([*numbers.exact, draft.gamma]))
    reward = numbers.read(reward_code)
    if draft.state_rewards:
        reward = objects(map(add, reward, numbers.read(state_reward)[source]))
    probability, adjustments = _distributions(draft, numbers, probability_code, order, first_outcome, tolerance)

    source, target, reward = source[order], target[order], reward[order]
    possible = probability != 0
    # Toolboxes write a terminal as a state that stays put for nothing, so the mark allows such edges.
    busy = np.bincount(source[possible & ((source != target) | (reward != 0))], minlength=len(states)) > 0
    marked = np.array([draft.marks.get(state, False) for state in states], dtype=bool)
    kept = possible & (busy | ~marked)[source]
    outcome_count = np.bincount(groups_of(first_outcome)[kept], minlength=len(first_outcome) - 1)
    heads = first_outcome[:-1][outcome_count > 0]
    deciding, never_entered = source[(busy | ~marked)[source]], np.setdiff1d(target[~possible], target[possible])
    check_terminals(draft, states, {states[s] for s in np.unique(deciding)}, {states[s] for s in never_entered})
    _check_action_order(draft)

    objective, gamma, start = _objective(draft), _gamma(draft), _start(draft, states)
    draft.faults.raise_any()
    own = callers_symbols([*numbers.exact, gamma, *start.values()])
    gamma, *start_chances = replaced([gamma, *start.values()], own)
    start = dict(zip(start, start_chances, strict=True))
    arrays = probability[kept], reward[kept], numbers.read(terminal_value)
    return Table(
        states=states,
        first_pair=starts_of(np.bincount(source[heads], minlength=len(states))),
        actions=tuple(draft.actions[outcome] for outcome in order[heads].tolist()),
        first_outcome=starts_of(outcome_count[outcome_count > 0]),
        successor=target[kept],
        probability=arrays[0],
        reward=arrays[1],
        terminal_value=arrays[2],
        expressions=frozenset(filter(is_symbolic, chain(*arrays)) if numbers.any_symbolic() else ()),
        objective=objective,
        gamma=gamma,
        start=start,
        positions=dict(draft.positions),
        name=draft.name,
        source=draft.source,
        adjustments=tuple(adjustments),
    )


def _numbered(labels: Sequence[Hashable], index: Mapping[Hashable, int]) -> Array:
    return np.fromiter(map(index.__getitem__, labels), dtype=np.intp, count=len(labels))


def _grouped_by_pair(draft: Draft, source: Array) -> tuple[Array, Array]:
    """The outcomes sorted by state and then by the first mention of their action, and where each pair starts."""
    listed = ((state, action) for state, actions in draft.action_order.items() for action in actions)
    mention = {pair: number for number, pair in enumerate(dict.fromkeys(listed))}
    pairs = zip(draft.sources, draft.actions, strict=True)
    pair = np.array([mention.setdefault(key, len(mention)) for key in pairs], dtype=np.intp)
    order = np.lexsort((pair, source))
    return order, np.flatnonzero(np.diff(pair[order], prepend=-1, append=-2))[: len(order) + 1]


def _check_action_order(draft: Draft) -> None:
    """A list may outlive an action or predate one, but doing both at once looks like a slip."""
    actual: dict[Hashable, set[Hashable]] = {state: set() for state, order in draft.action_order.items() if order}
    for state, action in zip(draft.sources, draft.actions, strict=True) if actual else ():
        actual.get(state, set()).add(action)
    for state, actions in actual.items():
        order = draft.action_order[state]
        if (unknown := [a for a in order if a not in actions]) and not actions.issubset(order):
            draft.state_fault(state, f"'actions' lists {quoted(unknown[0])}, which no edge has. Mend the list.")


class _Numbers:
    """Reads each distinct value once, as large models repeat a few numbers very many times."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._code_of: dict[Hashable, int] = {}
        self.given: list[NumberLike] = [0]
        self.exact: list[Number] = [_ZERO]
        self.problems: dict[int, MDPError] = {}

    def codes(self, word: str, values: Iterable[NumberLike], fault: Callable[[int, str], None]) -> Array:
        codes = []
        for value in values:
            kind = type(value)
            # Equal values of different types may mean different numbers, and a Fraction is slow to hash.
            key: Any = value if kind is str else value.as_integer_ratio() if kind is Fraction else (kind, value)
            try:
                code = self._code_of.get(key)
            except TypeError:
                key, code = object(), None
            if code is None:
                code = self._code_of[key] = self._read(value)
            codes.append(code)
        for position in np.flatnonzero(np.isin(codes, list(self.problems))).tolist() if self.problems else ():
            fault(position, f"the {word} {self.problems[codes[position]]}")
        return np.array(codes, dtype=np.intp)

    def _read(self, value: NumberLike) -> int:
        code = len(self.given)
        self.given.append(value)
        try:
            self.exact.append(exact(value))
        except MDPError as problem:
            self.exact.append(_ZERO)
            self.problems[code] = problem
        return code

    def by_state(self, word: str, values: Mapping[Hashable, NumberLike], index: Mapping[Hashable, int]) -> Array:
        states = [state for state in values if state in index]
        codes = np.zeros(len(index), dtype=np.intp)
        codes[_numbered(states, index)] = self.codes(
            word,
            (values[state] for state in states),
            lambda at, text: self._draft.state_fault(states[at], text),
        )
        return codes

    def read(self, codes: Array) -> Array:
        return objects(self.exact)[codes]

    def any_symbolic(self) -> bool:
        return any(map(is_symbolic, self.exact))


def _distributions(
    draft: Draft, numbers: _Numbers, codes: Array, order: Array, first_outcome: Array, tolerance: Number
) -> tuple[Array, list[Adjustment]]:
    """The probabilities in the given order, with each pair's sum checked and, where allowed, mended."""
    ordered = codes[order].tolist()
    probability, adjustments = numbers.read(codes[order]), []
    verdicts: dict[tuple[int, ...], Distribution | str | None] = {}
    for low, high in pairwise(first_outcome.tolist()):
        key = tuple(ordered[low:high])
        if key not in verdicts:
            progress.report("checking probabilities", low, len(ordered))
            verdicts[key] = _verdict(numbers, key, tolerance)
        verdict = verdicts[key]
        if isinstance(verdict, str):
            draft.outcome_fault(order[low], verdict)
        elif verdict is not None:
            probability[low:high] = verdict.probabilities
            pair = draft.sources[order[low]], draft.actions[order[low]]
            adjustments.append(Adjustment(*pair, to_sympy(verdict.mended_total), verdict.mend))
    return probability, adjustments


def _verdict(numbers: _Numbers, codes: Sequence[int], tolerance: Number) -> Distribution | str | None:
    """A mended distribution, a fault, or None if there is nothing more to say."""
    if not numbers.problems.keys().isdisjoint(codes):
        return None
    try:
        checked = distribution([numbers.given[c] for c in codes], [numbers.exact[c] for c in codes], tolerance)
    except SumError as error:
        return f"{error} Mend them, or pass normalize=TOL (--normalize TOL) to rescale sums within TOL of 1."
    except MDPError as error:
        return str(error)
    return checked if checked.mend else None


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


def _start(draft: Draft, states: Sequence[Hashable]) -> dict[Hashable, Number]:
    start, known = draft.start, set(states)
    if start is UNSET or (start is None and None not in known):
        return {}
    try:
        if not isinstance(start, Mapping | Hashable):
            raise MDPError("give one state, or a mapping from states to probabilities.")
        chances = start if isinstance(start, Mapping) else {start: 1}
        for state in chances:
            if state not in known:
                raise MDPError(f"the model has no state {quoted(state)}.{did_you_mean(state, states)}")
        probabilities = read_distribution(list(chances.values()))
    except MDPError as error:
        draft.fault(error, draft.setting_lines.get("start"), "start")
        return {}
    return {state: chance for state, chance in zip(chances, probabilities, strict=True) if chance != 0}
