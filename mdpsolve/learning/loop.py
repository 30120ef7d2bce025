"""The one compiled loop behind every learner: act, observe, update. It can pause and go on after any step.

All payments are rewards to maximise. An estimate's key is a state for prediction, and a pair for control.
"""

from typing import Any, NamedTuple

import numpy as np

from mdpsolve.algebra.sparse import Array
from mdpsolve.learning import maxima, rules
from mdpsolve.learning.compiled import cached, inline_all, inlined, pasted
from mdpsolve.learning.sampling import Urns, advanced, below, draw, fraction

inline_all(maxima)
inline_all(rules)

TD0, SARSA, EXPECTED_SARSA, Q_LEARNING, DOUBLE_Q_LEARNING, SARSA_LAMBDA, N_STEP = range(7)

_WORD = np.uint64
_FAINTEST_TRACE = 1e-10
_COUNT_FOR_A_SERIES = 4096
_SETTLED_CHANGE, _MOST_CHECKS, _STEPS_PER_PAIR_AND_CHECK = 0.05, 10, 20

CURSOR = np.dtype(
    [(name, np.uint64) for name in ("seed", "state", "pair", "outcome")]
    + [(name, np.int64) for name in ("steps", "episodes", "cut_offs", "age", "held", "next_check", "checks")],
    align=True,
)
"""Where a run stands. `age` counts the steps of this episode, and `held` the keys in its memory.
`outcome` is that of the last step, so that a run can be followed one step at a time."""


class World(NamedTuple):
    outcomes: Urns
    successor: Array
    reward: Array
    ends: Array
    """Whether an outcome ends the episode."""
    first_pair: Array
    starts: Urns
    behaviour: Urns
    chances: Array
    """Those of the fixed policy, if there is one."""


class Rate(NamedTuple):
    scale: float
    power: float
    by_episode: bool


class Method(NamedTuple):
    rule: int
    gamma: float
    alpha: Rate
    epsilon: Rate
    n: int
    lambda_: float
    step_limit: int
    predicts: bool
    fixed_policy: bool
    exploring_starts: bool
    first_visit: bool
    waits_to_improve: bool


class Decay(NamedTuple):
    """For each key of a schedule: its count, and that count to the minus power."""

    counts: Array
    factor: Array


class Mind(NamedTuple):
    """All that changes in a run."""

    cursor: Array
    values: Array
    """One per key. Double Q-learning keeps its two tables after their mean."""
    acting: Array
    """The values that actions are greedy for: the same array, unless the learner waits to improve."""
    alpha: Decay
    epsilon: Decay
    visits: Array
    keys: Array
    rewards: Array
    """With `keys`, the steps not yet learnt from. Traces use `keys` for the pairs that have one."""
    notes: Array
    """One per key: its trace, or the episode in which it was last updated."""
    favourites: Array
    checked: Array
    chances: Array


@inlined
def _rate(rate: Rate, decay: Decay, key: Any, episode: int, counted: bool) -> float:
    """A schedule's value for a key. `counted` says that this is a new visit."""
    if rate.power == 0:
        return rate.scale
    if rate.by_episode:
        key = _WORD(0)
        counted = decay.counts[key] != episode
    if counted:
        before = decay.counts[key]
        count = decay.counts[key] = episode if rate.by_episode else before + 1
        if before < _COUNT_FOR_A_SERIES or count != before + 1:
            decay.factor[key] = float(count) ** -rate.power
        else:
            # A power takes longer than all the rest of a step. This is (1 + x)^-power to double precision.
            x, power = 1 / before, rate.power
            decay.factor[key] *= 1 - power * x * (1 - (power + 1) / 2 * x * (1 - (power + 2) / 3 * x))
    return rate.scale * float(decay.factor[key])


@inlined
def _update(method: Method, mind: Mind, key: Any, target: float, episode: int) -> None:
    alpha = _rate(method.alpha, mind.alpha, key, episode, True)
    mind.values[key] = rules.step_towards(mind.values[key], target, alpha)


@pasted
def _row(world: World, table: Array, state: Any) -> Array:
    return table[world.first_pair[state] : world.first_pair[state + _WORD(1)]]


@inlined
def _choose(world: World, method: Method, mind: Mind, state: Any, episode: int, bits: Any) -> Any:
    """A pair of the state, from the fixed policy or epsilon-greedily with ties shared evenly."""
    if method.fixed_policy:
        return draw(world.behaviour, state, bits)
    first, q = _WORD(world.first_pair[state]), _row(world, mind.acting, state)
    if fraction(bits) < _rate(method.epsilon, mind.epsilon, state, episode, True):
        return first + below(bits, len(q))
    # Mostly the last greedy pair still is, and the processor can go on with it while that is being confirmed.
    favourite = _WORD(mind.favourites[state])
    rivals = 0
    for action in range(len(q)):
        rivals += q[action] >= mind.acting[favourite]
    if rivals == 1:
        return favourite
    largest, action, ties = maxima.greedy(q)
    if ties > 1:
        skip = np.int64(below(bits, ties))
        while skip:
            action += 1
            skip -= q[action] == largest
    mind.favourites[state] = first + _WORD(action)
    return first + _WORD(action)


@inlined
def _fill_chances(world: World, method: Method, mind: Mind, state: Any, episode: int) -> None:
    """Write down the probabilities with which `_choose` has just chosen."""
    if method.fixed_policy:
        for action, chance in enumerate(_row(world, world.chances, state)):
            mind.chances[action] = chance
        return
    q, epsilon = _row(world, mind.acting, state), _rate(method.epsilon, mind.epsilon, state, episode, False)
    largest, _, ties = maxima.greedy(q)
    floor, bonus = epsilon / len(q), (1 - epsilon) / ties
    for action in range(len(q)):
        mind.chances[action] = floor + bonus * (q[action] == largest)


@inlined
def _learn_doubly(world: World, method: Method, mind: Mind, pair: Any, outcome: Any, episode: int, bits: Any) -> None:
    size, coin = _WORD(len(mind.visits)), bits & _WORD(1)
    own, other = size + size * coin, size + size - size * coin
    target, state = world.reward[outcome], _WORD(world.successor[outcome])
    if not world.ends[outcome]:
        own_next, other_next = _row(world, mind.values[own:], state), _row(world, mind.values[other:], state)
        target = rules.double_q_learning(target, method.gamma, own_next, other_next)
    _update(method, mind, own + pair, target, episode)
    mind.values[pair] = (mind.values[own + pair] + mind.values[other + pair]) / 2


@inlined
def _learn_with_traces(method: Method, mind: Mind, pair: Any, target: float, episode: int, last: bool) -> None:
    """Accumulating traces. Only the pairs that have one are touched, and a faint one is dropped."""
    cursor, traces, error = mind.cursor[0], mind.notes, target - mind.values[pair]
    if traces[pair] == 0:
        mind.keys[cursor["held"]] = pair
        cursor["held"] += 1
    traces[pair] += 1
    kept = 0
    for position in range(cursor["held"]):
        key = mind.keys[position]
        alpha = _rate(method.alpha, mind.alpha, key, episode, key == pair)
        mind.values[key] = rules.sarsa_lambda(mind.values[key], error, traces[key], alpha)
        traces[key] *= method.gamma * method.lambda_
        if last or traces[key] < _FAINTEST_TRACE:
            traces[key] = 0
        else:
            mind.keys[kept] = key
            kept += 1
    cursor["held"] = kept


@inlined
def _learn_from_returns(
    method: Method, mind: Mind, key: Any, reward: float, value_after: float, episode: int, last: bool
) -> None:
    """Update a step n steps later, or at the end of its episode. With no n in reach, this is Monte Carlo."""
    cursor, keys, rewards = mind.cursor[0], mind.keys, mind.rewards
    held = cursor["held"]
    keys[held], rewards[held] = key, reward
    held += 1
    if last:
        for step in range(held - 1, -1, -1):
            value_after = rewards[step] = rules.n_step_return(rewards[step : step + 1], method.gamma, value_after)
        for step in range(held):
            if not (method.first_visit and mind.notes[keys[step]] == episode):
                _update(method, mind, keys[step], rewards[step], episode)
                mind.notes[keys[step]] = episode
        held = 0
    elif held == method.n:
        _update(method, mind, keys[0], rules.n_step_return(rewards[:held], method.gamma, value_after), episode)
        held -= 1
        for step in range(held):
            keys[step], rewards[step] = keys[step + 1], rewards[step + 1]
    cursor["held"] = held


@inlined
def _improve_if_settled(mind: Mind, steps: int) -> None:
    """Now and then, see if Q has nearly stopped changing. Noise may never let it, so the wait is bounded."""
    cursor = mind.cursor[0]
    if steps < cursor["next_check"]:
        return
    change = size = 0.0
    for pair in range(len(mind.values)):
        change, size = max(change, abs(mind.values[pair] - mind.checked[pair])), max(size, abs(mind.values[pair]))
        mind.checked[pair] = mind.values[pair]
    cursor["next_check"] = steps + _STEPS_PER_PAIR_AND_CHECK * len(mind.values)
    cursor["checks"] += 1
    if change <= _SETTLED_CHANGE * size or cursor["checks"] == _MOST_CHECKS:
        cursor["checks"] = 0
        for pair in range(len(mind.values)):
            mind.acting[pair] = mind.values[pair]


@cached
def advance(world: World, method: Method, mind: Mind, until_steps: int, until_episodes: int) -> None:
    """Go on until the run has taken so many steps, or finished so many episodes."""
    cursor, values, gamma, rule = mind.cursor[0], mind.values, method.gamma, method.rule
    seed, state, pair, outcome = cursor["seed"], cursor["state"], cursor["pair"], cursor["outcome"]
    steps, episode, age = cursor["steps"], cursor["episodes"] + 1, cursor["age"]
    off_policy = rule in (Q_LEARNING, DOUBLE_Q_LEARNING)
    while steps < until_steps and episode <= until_episodes:
        if age == 0:
            seed, bits = advanced(seed)
            state = draw(world.starts, _WORD(0), bits)
        # On-policy learners chose this pair in the last step, as they needed it for their target.
        if age == 0 or off_policy:
            seed, bits = advanced(seed)
            if age == 0 and method.exploring_starts and not method.predicts:
                pair = _WORD(world.first_pair[state]) + below(bits, len(_row(world, values, state)))
            else:
                pair = _choose(world, method, mind, state, episode, bits)
        key = state if method.predicts else pair
        mind.visits[key] += 1

        seed, bits = advanced(seed)
        outcome = draw(world.outcomes, pair, bits)
        state, reward, ended = _WORD(world.successor[outcome]), world.reward[outcome], world.ends[outcome]
        steps, age = steps + 1, age + 1
        last = ended or age == method.step_limit  # a cut-off is no termination: it still looks ahead

        if rule == Q_LEARNING:
            target = reward if ended else rules.q_learning(reward, gamma, _row(world, values, state))
            _update(method, mind, key, target, episode)
        elif rule == DOUBLE_Q_LEARNING:
            seed, bits = advanced(seed)
            _learn_doubly(world, method, mind, key, outcome, episode, bits)
        else:
            ahead = 0.0
            if not ended:
                seed, bits = advanced(seed)
                pair = _choose(world, method, mind, state, episode, bits)
                ahead = values[state if method.predicts else pair]
            if rule == TD0:
                _update(method, mind, key, rules.td0(reward, gamma, ahead), episode)
            elif rule == SARSA or (rule == EXPECTED_SARSA and ended):
                _update(method, mind, key, rules.sarsa(reward, gamma, ahead), episode)
            elif rule == EXPECTED_SARSA:
                _fill_chances(world, method, mind, state, episode)
                target = rules.expected_sarsa(reward, gamma, _row(world, values, state), mind.chances)
                _update(method, mind, key, target, episode)
            elif rule == SARSA_LAMBDA:
                _learn_with_traces(method, mind, key, rules.sarsa(reward, gamma, ahead), episode, last)
            else:
                _learn_from_returns(method, mind, key, reward, ahead, episode, last)

        if last:
            episode, age = episode + 1, 0
            cursor["cut_offs"] += not ended
            if method.waits_to_improve:
                _improve_if_settled(mind, steps)
    cursor["seed"], cursor["state"], cursor["pair"], cursor["outcome"] = seed, state, pair, outcome
    cursor["steps"], cursor["episodes"], cursor["age"] = steps, episode - 1, age
