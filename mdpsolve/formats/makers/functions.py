"""A model from the functions that describe it, by a breadth-first search from its start."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice, repeat
from typing import Any

import numpy as np
from gmpy2 import mpq

from mdpsolve import progress
from mdpsolve.algebra.sparse import groups_of, objects, starts_of
from mdpsolve.errors import MDPError, did_you_mean, listed, quoted
from mdpsolve.model.columns import Coded, is_hashable
from mdpsolve.model.draft import Draft
from mdpsolve.model.mdp import MDP
from mdpsolve.model.numbers.meaning import NumberLike, exact
from mdpsolve.model.table import place_of

MOST_PER_CALL = 1_000_000
"""A generator that never ends would otherwise fill the memory."""

Actions = Callable[[Any], Iterable[Hashable] | None]
Outcomes = Callable[[Any, Any], Iterable[tuple[Hashable, NumberLike, NumberLike]]]
Positions = Callable[[Any], Any] | Mapping[Any, Any]


def _start(start: Any) -> Mapping[Hashable, NumberLike]:
    if isinstance(start, Mapping):
        return start
    several = isinstance(start, Set | range | Iterator) or not isinstance(start, Hashable)
    try:
        states = Counter(start if several and not isinstance(start, frozenset) else [start])
    except TypeError:
        raise MDPError(f"the start is {quoted(start)}, but a state must be hashable. Use tuples, not lists.") from None
    if not states:
        raise MDPError("there is no start. Give a state, a list of states, or {state: probability}.")
    if states.total() > len(states):
        raise MDPError(f"the start lists {quoted(states.most_common(1)[0][0])} twice. Give {{state: probability}}.")
    return dict.fromkeys(states, mpq(1, len(states)))


def _note_place(error: Exception, name: str, *arguments: Hashable) -> None:
    """A fault in the user's own code keeps its traceback, and learns where the search was."""
    error.add_note(f"from_function called {name} for {place_of(*arguments)}.")


def _called(function: Callable[..., Any], name: str, *arguments: Hashable) -> list[Any]:
    try:
        given = function(*arguments)
        is_list = isinstance(given, Iterable) and not isinstance(given, str)
        is_list &= name == "actions" or not isinstance(given, Mapping)  # its keys could pass for outcomes
        items = list(islice(given, MOST_PER_CALL + 1)) if is_list else []
    except Exception as error:
        _note_place(error, name, *arguments)
        raise
    if not is_list and given is not None:
        raise MDPError(f"{place_of(*arguments)}: {name} gave {quoted(given)}. Return a list, even of one.")
    if len(items) > MOST_PER_CALL:
        raise MDPError(
            f"{place_of(*arguments)}: it has over {MOST_PER_CALL:,} {name}, which is the limit. Cut them off."
        )
    return items


def _is_zero(probability: NumberLike) -> bool:
    try:
        return bool(exact(probability) == 0)
    except MDPError:
        return False  # `build` says what is wrong with it


class _Search:
    """It keeps states by their numbers, so that each label is hashed only where it is met."""

    def __init__(self, outcomes: Outcomes, max_states: int) -> None:
        self.outcomes, self.max_states = outcomes, max_states
        self.found: list[Hashable] = []
        self.known: dict[Hashable, int] = {}
        # For each pair, and then for each outcome.
        self._sources: list[int] = []
        self._actions: list[Hashable] = []
        self._counts: list[int] = []
        self._targets: list[int | None] = []
        self._chances: list[NumberLike] = []
        self._payments: list[NumberLike] = []

    def reach(self, state: Hashable) -> None:
        if len(self.found) == self.max_states:
            raise MDPError(
                f"the search found over {self.max_states:,} states, the last being {quoted(state)}. "
                "Bound whatever grows in them, or raise max_states."
            )
        self.known[state] = len(self.found)
        self.found.append(state)

    def expand(self, state: Hashable, action: Hashable) -> None:
        outcomes = _called(self.outcomes, "outcomes", state, action)
        try:
            successors, chances, payments = zip(*outcomes, strict=True)
            targets = list(map(self.known.get, successors))
        except (TypeError, ValueError):
            raise MDPError(
                f"{place_of(state, action)}: outcomes gave {quoted(outcomes)}. Give one or more "
                "(next_state, probability, reward), with states that are hashable, such as tuples."
            ) from None
        own = self.known[state]
        if None in targets:
            # An impossible outcome often lies outside the model, as does a queue of -1.
            for successor, chance in zip(successors, chances, strict=True):
                if successor not in self.known and not _is_zero(chance):
                    self.reach(successor)
            targets = list(map(self.known.get, successors, repeat(own)))
        self._sources.append(own)
        self._actions.append(action)
        self._counts.append(len(targets))
        self._targets += targets
        self._chances += chances
        self._payments += payments

    def columns(self) -> list[Sequence[Any]]:
        """As a draft takes them."""
        states, pair = objects(self.found), groups_of(starts_of(np.array(self._counts, dtype=np.intp)))
        sources, targets = (np.array(numbers, dtype=np.intp) for numbers in (self._sources, self._targets))
        labels = Coded(states, sources[pair]), Coded(objects(self._actions), pair), Coded(states, targets)
        return [*labels, self._chances, self._payments]


def _place(draft: Draft, positions: Positions) -> None:
    if isinstance(positions, Mapping):
        if unknown := [state for state in positions if state not in draft.states]:
            raise MDPError(
                f"positions has {listed(unknown)}, which the search did not reach."
                f"{did_you_mean(unknown[0], draft.states)} To place only what is reached, pass positions.get."
            )
        positions = positions.get
    elif not callable(positions):
        raise MDPError(f"positions is {quoted(positions)}. Give a function from a state to (x, y), or a dict.")
    for state in draft.states:
        try:
            given = positions(state)
        except Exception as error:
            _note_place(error, "positions", state)
            raise
        if given is None:
            continue
        try:
            x, y = map(float, () if isinstance(given, str) else given)
        except (TypeError, ValueError, OverflowError):
            x = y = math.nan
        if not (math.isfinite(x) and math.isfinite(y)):
            raise MDPError(f"{place_of(state)}: its position is {quoted(given)}. Give two finite numbers, or None.")
        draft.positions[state] = x, y


def from_function(
    start: Any,
    actions: Actions,
    outcomes: Outcomes,
    *,
    value: Callable[[Any], NumberLike] | None = None,
    positions: Positions | None = None,
    gamma: NumberLike | None = None,
    objective: str = "max",
    name: str | None = None,
    max_states: int = 1_000_000,
    normalize: NumberLike | None = None,
) -> MDP:
    """Make the model of all states that can be reached from the start, by asking your functions about each.

    Parameters
    ----------
    start : state, list or dict
        A state, a list of equally likely states, or ``{state: probability}``.
    actions : callable
        ``actions(s)`` lists a state's actions, and none for a terminal.
    outcomes : callable
        ``outcomes(s, a)`` lists or yields ``(next_state, probability, reward)``.
    value : callable, optional
        ``value(s)`` is what a terminal is worth. Without it, each is worth 0.
    positions : callable or dict, optional
        ``positions(s)`` is where the state is drawn, as ``(x, y)`` with y upwards, or None. Whole numbers make a grid.
    gamma : number, optional
        The discount that the model keeps.
    objective : {"max", "min"}
        With "min", the rewards are costs.
    name : str, optional
        A title for the model.
    max_states : int
        The search stops with an error if it finds more states than this.
    normalize : number, optional
        Rescale probabilities whose sum is this close to 1.

    Returns
    -------
    MDP

    Examples
    --------
    >>> import mdpsolve as ms
    >>> walk = from_function(
    ...     1,
    ...     lambda s: ["step"] if 0 < s < 4 else [],
    ...     lambda s, a: [(s - 1, "1/2", 1), (s + 1, "1/2", 1)],
    ... )
    >>> ms.solve(walk, gamma=1).v
    {1: 3, 0: 0, 2: 4, 3: 3, 4: 0}
    """
    draft = explore(start, actions, outcomes, value, max_states)
    if positions is not None:
        _place(draft, positions)
    draft.gamma, draft.objective, draft.name = gamma, objective, None if name is None else str(name)
    return MDP.from_draft(draft, normalize)


def explore(
    start: Any,
    actions: Actions,
    outcomes: Outcomes,
    value: Callable[[Any], NumberLike] | None = None,
    max_states: int = 1_000_000,
) -> Draft:
    if not (callable(actions) and callable(outcomes) and (value is None or callable(value))):
        raise MDPError("actions, outcomes and value are functions. Call from_function(start, actions, outcomes).")
    if not isinstance(max_states, int) or max_states < 1:
        raise MDPError(f"max_states is {quoted(max_states)}. Give a whole number, such as 1_000_000.")
    draft = Draft(start=_start(start))
    search = _Search(outcomes, max_states)
    for state in draft.start:
        search.reach(state)
    for done, state in enumerate(search.found):  # the list grows meanwhile
        progress.report("exploring states", done, len(search.found))
        choices = _called(actions, "actions", state)
        if not is_hashable(tuple(choices)) or len(set(choices)) < len(choices):
            raise MDPError(f"{place_of(state)}: actions gave {quoted(choices)}. Give hashable actions, each once.")
        for action in choices:
            search.expand(state, action)
        if not choices:
            draft.marks[state], draft.values[state] = True, 0 if value is None else value(state)
    if value is not None and not draft.marks:
        raise MDPError(
            "value is for terminals, but every state has actions. Let actions give [] where the episode ends."
        )
    draft.states = dict.fromkeys(search.found)
    draft.fill(search.columns())
    return draft
