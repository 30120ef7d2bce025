"""A model from a Gymnasium environment's table `P[state][action] = [(probability, next, reward, terminated), ...]`.

There, it is a transition that ends an episode. Here it is a state, so a state that is only ever entered as an end
becomes a terminal, and the ends of any other state lead to one added terminal.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import closing
from itertools import product
from typing import Any

from mdpsolve import progress
from mdpsolve.errors import MDPError, quoted
from mdpsolve.formats.collector import without_collecting
from mdpsolve.formats.gymnasium.arguments import read_arguments
from mdpsolve.formats.gymnasium.checks import (
    Dynamics,
    ListedOutcome,
    observed_starts,
    plain_label,
    refuse_fickle_passenger,
    try_out,
)
from mdpsolve.formats.gymnasium.wrappers import holder_of_table, numbered_alike, time_limit_of
from mdpsolve.model.draft import Draft
from mdpsolve.model.mdp import MDP
from mdpsolve.model.numbers.meaning import NumberLike
from mdpsolve.notes import TimeLimitNote, note

_FORM = "P[state][action] must list (probability, next_state, reward, terminated)."


def _items(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _transition(chance: NumberLike, to: Any, reward: NumberLike, terminated: Any) -> ListedOutcome:
    if terminated not in (False, True):
        raise ValueError("the reward and the flag may have changed places")
    return ListedOutcome(chance, plain_label(to), reward, bool(terminated))


def _dynamics(P: Any, name: str) -> Dynamics:
    """A copy with plain labels, and without the transitions that cannot happen."""
    dynamics: Dynamics = {}
    place = "P"
    try:
        for state, row in _items(P):
            progress.report("reading states", len(dynamics))
            place, own = f"P[{state}]", dynamics.setdefault(plain_label(state), {})
            for action, transitions in _items(row):
                place = f"P[{state}][{action}]"
                listed = [_transition(*transition) for transition in transitions]
                if listed:
                    own[plain_label(action)] = [transition for transition in listed if transition.chance != 0] or listed
        for state, row in dynamics.items():
            for action, transitions in row.items():
                place = f"P[{state}][{action}]"
                for transition in transitions:
                    if transition.to not in dynamics and not transition.ends:
                        raise MDPError(f"{name}: {place} leads on to {quoted(transition.to)}, which P lacks. Add it.")
    except MDPError:
        raise
    except (TypeError, ValueError):
        raise MDPError(f"{name}: {place} has another form. {_FORM}") from None
    return dynamics


def _stated_start(layers: Iterable[Any], name: str) -> dict[Hashable, NumberLike] | None:
    for env, attribute in product(layers, ("initial_state_distrib", "isd")):
        if (chances := getattr(env, attribute, None)) is not None:
            try:
                return {plain_label(state): chance for state, chance in _items(chances) if chance != 0}
            except (TypeError, ValueError):
                raise MDPError(f"{name}: {attribute} must hold one probability for each state.") from None
    return None


def _terminals(dynamics: Dynamics, starts: Iterable[Hashable]) -> set[Hashable]:
    """The states in which no episode is ever under way, and those in which nothing more can happen."""
    moves = {state: [t for transitions in row.values() for t in transitions] for state, row in dynamics.items()}
    ends = {t.to for state, own in moves.items() for t in own if t.ends and t.to != state}.difference(starts)
    live = [state for state in dynamics if state not in ends]
    for state in live:  # the list grows meanwhile
        for transition in moves[state]:
            if not transition.ends and transition.to in ends:
                ends.remove(transition.to)
                live.append(transition.to)
    return ends.union(s for s in live if all(t.ends and t.to == s and t.reward == 0 for t in moves[s]))


def _ends_on_live_states(dynamics: Dynamics, starts: Iterable[Hashable], terminals: Collection[Hashable]) -> bool:
    """Only what an episode can reach counts: Taxi's drop-off states are played from, but by no episode."""
    live = list(starts)
    reached, ends = set(live), set()
    for state in live:  # the list grows meanwhile
        for transition in (t for transitions in dynamics.get(state, {}).values() for t in transitions):
            if transition.ends:
                ends.add(transition.to)
            elif transition.to not in reached:
                reached.add(transition.to)
                live.append(transition.to)
    return bool(ends.intersection(reached).difference(terminals))


def _added_label(states: Iterable[Hashable]) -> Hashable:
    """The next number, so that the states' numbers stay their indices in arrays."""
    known = set(states)
    numbers = [state for state in known if isinstance(state, int)]
    if len(numbers) == len(known):
        return max(numbers) + 1
    label = "end"
    while label in known:
        label += "'"
    return label


def _positions(env: Any, states: Collection[Hashable]) -> dict[Hashable, tuple[float, float]]:
    """FrozenLake and CliffWalking number their cells row by row, from the top left."""
    shape = (env.nrow, env.ncol) if hasattr(env, "nrow") and hasattr(env, "ncol") else getattr(env, "shape", None)
    match shape:
        case (int(height), int(width)) if height * width == len(states) and set(states) == set(range(len(states))):
            return {cell: (float(cell % width), float(height - 1 - cell // width)) for cell in range(len(states))}
    return {}


def read_environment(env: Any) -> Draft:
    bare = getattr(env, "unwrapped", env)
    is_table = isinstance(bare, Mapping | list | tuple)
    name = "the table" if is_table else getattr(getattr(bare, "spec", None), "id", None) or type(bare).__name__
    holder = holder_of_table(env, name)
    P = bare if is_table else getattr(holder, "P", None)
    if P is None:
        raise MDPError(
            f"{name} has no table P of its transitions, so its model is unknown. "
            "Describe it with from_function, or pass an environment such as gymnasium.make('FrozenLake-v1')."
        )
    refuse_fickle_passenger(bare, name)
    time_limit, layers = time_limit_of(env), numbered_alike(holder)
    dynamics, start = _dynamics(P, name), _stated_start(layers, name)
    starts = observed_starts(holder, name) if start is None else set(start)
    terminals = _terminals(dynamics, starts)
    try_out(holder, name, dynamics, start)

    draft = Draft(name, states=dict.fromkeys(dynamics), name=None if P is bare else name)
    added = _added_label([*dynamics, *terminals]) if dynamics else None
    for state, row in dynamics.items():
        for action, transitions in row.items() if state not in terminals else ():
            for chance, to, reward, ends in transitions:
                draft.add(state, action, added if ends and to not in terminals else to, chance, reward)
    ends_used = {*dynamics, *draft.targets}.intersection([*terminals, added])
    draft.marks = dict.fromkeys(ends_used, True)
    draft.ends_on_live_states = _ends_on_live_states(dynamics, starts or dynamics, terminals)
    draft.positions = _positions(layers[-1], dynamics)
    if start or len(starts) == 1:
        draft.start = start or dict.fromkeys(starts, 1)
    if time_limit is not None:
        note(
            f"{name} stops an episode after {time_limit} steps, and the model ignores this time limit. "
            f"To use it, solve with horizon={time_limit} (--horizon {time_limit}).",
            TimeLimitNote,
        )
    return draft


def make_and_read(identifier: str, constants: Mapping[str, Any] | None = None) -> Draft:
    """`constants` are the arguments of `gymnasium.make`."""
    import gymnasium

    try:
        env = gymnasium.make(identifier, **read_arguments(identifier, constants or {}))
    except Exception as error:  # an environment's own constructor may raise anything
        reason = error if isinstance(error, MDPError) else f"{type(error).__name__}: {error}"
        raise MDPError(f"Gymnasium cannot make {quoted(identifier)}: {reason}") from None
    with closing(env):
        return read_environment(env)


def from_gymnasium(env: Any, *, gamma: NumberLike | None = None, normalize: NumberLike | None = None) -> MDP:
    """The model of an environment that has a table `P`, such as FrozenLake, CliffWalking or Taxi.

    States and actions keep their numbers. A copy of the environment is tried out, and refused if it does what `P`
    does not say. A time limit is not part of the model: pass it to `solve` as the horizon.

    Parameters
    ----------
    env : gymnasium.Env, str or dict
        An environment, its id, or just the table, in which `P[state][action]` lists
        `(probability, next_state, reward, terminated)`. The table may belong to a wrapper.
    gamma : number, optional
        The model's own discount.
    normalize : number, optional
        Probabilities whose sum is within this much of 1 are rescaled.

    Returns
    -------
    MDP

    Examples
    --------
    >>> import gymnasium, mdpsolve as ms
    >>> ms.solve(from_gymnasium(gymnasium.make("CliffWalking-v1")), gamma=1).start_value
    -13
    """
    with without_collecting():
        draft = make_and_read(env) if isinstance(env, str) else read_environment(env)
        draft.gamma = gamma
        return MDP.from_draft(draft, normalize)
