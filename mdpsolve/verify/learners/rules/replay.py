"""Applying an update rule to the steps that a learner took, to see whether it gives the learner's table.

The log does not show everything: not the A' of a cut-off, nor which of two tables was updated. A rule asks for each
such choice, and it fits if any choices make the tables agree.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from mdpsolve.learning import rules
from mdpsolve.verify.learners.harness.examinee import Trial
from mdpsolve.verify.learners.harness.recorder import Episode, Transition

T = TypeVar("T")
Key = tuple[int, int]
Traces = dict[Key, float]
Reading = Callable[[Episode], Episode]

# Longer trials are made so that a right rule has no choice in them. A wrong one may have one in every episode.
_MOST_EPISODES_TO_SEARCH = 8
_SHORTEST_ROUND, _LONGEST_ROUND = 5, 150


class Update(NamedTuple):
    """All that a target can be made of."""

    replay: "Replay"
    step: Transition
    age: int
    rewards: list[float]
    gamma: float
    ahead: float
    """The value that follows the rewards; 0 after a terminal step."""
    old: float


class Tracing(NamedTuple):
    mark: Callable[[Traces, Key], Traces]
    decay: Callable[[float, float], float] = lambda gamma, lambda_: gamma * lambda_
    faintest: float = 0.0
    outlives_episodes: bool = False
    averages: bool = False
    """Each pair that an error reaches has a step size of its own, 1 over its visits."""
    cuts: Callable[["Replay", Transition], bool] = lambda *_: False
    """Whether the traces are dropped after this step."""
    judges_later: bool = False
    """`cuts` sees the table after the step's update."""
    cuts_early: bool = False
    """They are dropped before they have carried the step's error."""
    reaches_back: bool = True
    """If not, only the step's own pair is moved, by its trace."""


class Way(Protocol):
    """How a learner goes about a window, if it does not just learn from it."""

    def apply(self, replay: "Replay", window: "Window") -> None: ...


def given_alpha(replay: "Replay", _: Transition) -> float:
    return replay.trial.parameters.alpha


def given_epsilon(replay: "Replay", _: Transition) -> float:
    return replay.trial.parameters.epsilon


def every_step(episode: Episode, _: float) -> Iterable[int]:
    return range(len(episode))


def backwards(episode: Episode, _: float) -> Iterable[int]:
    return reversed(range(len(episode)))


@dataclass(frozen=True)
class Rule:
    ahead: Callable[["Replay", Transition], float]
    """The value of where a step leads."""
    size: Callable[["Replay", Transition], float] = given_alpha
    target: Callable[[Update], float] = lambda u: rules.n_step_return(u.rewards, u.gamma, u.ahead)
    epsilon: Callable[["Replay", Transition], float] = given_epsilon
    """That of the policy whose expectation is backed up."""
    move: Callable[[float, float, float], float] = rules.step_towards
    order: Callable[[Episode, float], Iterable[int]] = every_step
    """Which steps of an episode are learnt from, given n."""
    readings: tuple[Reading, ...] = ()
    """How the learner sees an episode, if not as it was."""
    n: Callable[[float], float] = lambda n: n
    gamma: Callable[[float], float] = lambda gamma: gamma
    tail: str = "value"
    """What the last updates before a cut-off share: the "value" ahead, only the "action" A', or "nothing"."""
    tracing: Tracing | None = None
    way: Way | None = None
    learns_about: str = ""
    """Says "soft" or "given", if an off-policy rule learns about the epsilon-greedy or the given policy."""
    shares: tuple[float, float] | None = None
    """With two tables, the weight of each in what is returned."""
    before: Callable[["Replay", Transition], None] | None = None
    after: Callable[["Replay", Transition], None] | None = None
    """What else is done to the table around an update."""
    hides_every_step: bool = False
    """Its search grows exponentially with the steps, so only brief trials can be replayed."""
    patience: float = math.inf
    """The updates after which a search gives up. That may cost a bug its name, so only wrong rules have a limit."""
    waits_for_the_end: bool = False
    """It changes nothing until an episode is over, though the usual form of its algorithm does."""
    is_rare: bool = False
    """It is right, but there are too many such forms to look for bugs in each."""
    remark: str = ""


class HiddenChoices:
    """Counts through the sequences of hidden choices. Its wheels appear as they are needed."""

    def __init__(self) -> None:
        self._wheels: list[list[int]] = []
        self._used = 0

    def among(self, options: Sequence[T]) -> T:
        if len(options) == 1:
            return options[0]
        if self._used == len(self._wheels):
            self._wheels.append([0, len(options)])
        self._used += 1
        return options[self._wheels[self._used - 1][0]]

    def advance(self) -> bool:
        while self._wheels and self._wheels[-1][0] + 1 == self._wheels[-1][1]:
            self._wheels.pop()
        if self._wheels:
            self._wheels[-1][0] += 1
        self._used = 0
        return bool(self._wheels)


class ReplayedTable(dict[int, list[float]]):
    """Rows are copied from the initial table as they are needed."""

    def __init__(self, trial: Trial, factor: float = 1) -> None:
        self._initial, self._factor = trial.initial, factor

    def __missing__(self, state: int) -> list[float]:
        row = self[state] = [value * self._factor for value in self._initial[state].tolist()]
        return row


class Window(NamedTuple):
    """One update: of the step at `age`, from the rewards of the `steps` that begin with it."""

    step: Transition
    age: int
    rewards: list[float]
    steps: Episode

    @property
    def last(self) -> Transition:
        return self.steps[-1]


def windows_of(rule: Rule, trial: Trial) -> list[Window]:
    n, windows = rule.n(trial.parameters.n), []
    for episode in trial.log:
        for reading in rule.readings:
            episode = episode and reading(episode)
        rewards = [step.reward for step in episode]
        for age in rule.order(episode, n) if episode else ():
            end = int(min(age + n, len(episode)))
            windows.append(Window(episode[age], age, rewards[age:end], episode[age:end]))
    return windows


class Replay:
    def __init__(self, rule: Rule, trial: Trial, choices: HiddenChoices) -> None:
        self.rule, self.trial, self.choose = rule, trial, choices.among
        factor = 1 / sum(rule.shares) if rule.shares else 1
        self.tables = [ReplayedTable(trial, factor) for _ in rule.shares or [1]]
        self.own, self.other = self.tables[0], self.tables[-1]
        """The table that is being updated, and the other one, if there are two."""
        self.side = 0
        self.touched: set[Key] = set()
        self._counts: Counter[Hashable] = Counter()
        self._remembered: dict[Hashable, Any] = {}
        self.traces: Traces = {}
        self.notes: dict[Hashable, Any] = {}
        """For the rule's way."""

    @property
    def gamma(self) -> float:
        return self.rule.gamma(self.trial.parameters.gamma)

    def row(self, state: int, table: ReplayedTable | None = None) -> list[float]:
        """The values of the available actions."""
        values = (self.own if table is None else table)[state]
        return [values[action] for action in self.trial.actions[state]]

    def visits(self, step: Transition, of_pair: bool = True) -> int:
        return self._counts[(self.side, step.state, step.action) if of_pair else step.state]

    def any_action(self, step: Transition) -> int:
        """An A' that the log does not show. Of those that are never tried, one of each value is enough."""
        if self.rule.tail == "nothing" or ("action", step.time) not in self._remembered:
            state, values, tried = step.next_state, self.own[step.next_state], self.trial.tried
            distinct = {(values[a], a if (state, a) in tried else None): a for a in self.trial.actions[state]}
            self._remembered["action", step.time] = self.choose(list(distinct.values()))
        return int(self._remembered["action", step.time])

    def ahead(self, last: Transition) -> float:
        if last.terminated:
            return 0
        if self.rule.tail != "value" or last.time not in self._remembered:
            self._remembered[last.time] = self.rule.ahead(self, last)
        return self._remembered[last.time]  # type: ignore[no-any-return]

    def apply(self, window: Window) -> None:
        if self.rule.way is None:
            self.learn(window)
        else:
            self.rule.way.apply(self, window)

    def learn(self, window: Window, adjusted: Callable[[Update], Update] = lambda update: update) -> None:
        rule, (step, age, rewards, _) = self.rule, window
        if rule.shares:
            self.side = self.choose((0, 1))
            self.own, self.other = self.tables[self.side], self.tables[1 - self.side]
        self._counts[self.side, step.state, step.action] += 1
        self._counts[step.state] += 1
        self.touched.add((step.state, step.action))
        if rule.before:
            rule.before(self, step)
        old = self.own[step.state][step.action]
        target = rule.target(adjusted(Update(self, step, age, rewards, self.gamma, self.ahead(window.last), old)))
        if rule.tracing is None:
            self.own[step.state][step.action] = rule.move(old, target, rule.size(self, step))
        else:
            self._spread(rule.tracing, step, age, rule.move(old, target, 1) - old)
        if rule.after:
            rule.after(self, step)

    def _spread(self, tracing: Tracing, step: Transition, age: int, error: float) -> None:
        is_cut = not tracing.judges_later and tracing.cuts(self, step)
        if (age == 0 and not tracing.outlives_episodes) or (is_cut and tracing.cuts_early):
            self.traces = {}
        traces, alpha = tracing.mark(self.traces, (step.state, step.action)), self.rule.size(self, step)
        if tracing.averages:
            self.notes.setdefault("visits", Counter())[step.state, step.action] += 1
        for state, action in traces if tracing.reaches_back else [(step.state, step.action)]:
            alpha = 1 / self.notes["visits"][state, action] if tracing.averages else alpha
            self.own[state][action] = rules.sarsa_lambda(self.own[state][action], error, traces[state, action], alpha)
        if is_cut or (tracing.judges_later and tracing.cuts(self, step)):
            traces = {}
        decay = tracing.decay(self.gamma, self.trial.parameters.lambda_)
        self.traces = {key: trace * decay for key, trace in traces.items() if trace * decay >= tracing.faintest}

    def value(self, key: Key) -> float:
        shares = self.rule.shares or (1,)
        return sum(share * table[key[0]][key[1]] for share, table in zip(shares, self.tables, strict=True))

    def error(self, key: Key) -> float:
        error = 0.0 if key[0] == self.trial.parking else abs(self.value(key) - float(self.trial.final[key]))
        return math.inf if math.isnan(error) else error

    def worst(self) -> tuple[float, Key]:
        return max(((self.error(key), key) for key in self.touched | self.trial.changed), default=(0.0, (0, 0)))


def replays(rule: Rule, trial: Trial, windows: Sequence[Window] | None = None, prune: bool = False) -> Iterator[Replay]:
    """One for each sequence of hidden choices. With `prune`, one is dropped once an entry has ended up wrong."""
    windows = windows_of(rule, trial) if windows is None else windows
    last_updates = {(window.step.state, window.step.action): number for number, window in enumerate(windows)}
    touches_others = rule.tracing or rule.way or rule.before or rule.after
    finished = {number: key for key, number in last_updates.items()} if prune and not touches_others else {}
    choices, effort = HiddenChoices(), 0
    while effort <= rule.patience:
        effort += len(windows) * (1 + trial.parameters.planning)
        replay = Replay(rule, trial, choices)
        for number, window in enumerate(windows):
            replay.apply(window)
            if number in finished and replay.error(finished[number]) > trial.tolerance:
                break
        else:
            yield replay
        if len(trial.log) > _MOST_EPISODES_TO_SEARCH or not choices.advance():
            return


def fits(rule: Rule, trial: Trial) -> bool:
    return any(replay.worst()[0] <= trial.tolerance for replay in replays(rule, trial, prune=True))


def fitting(rules: Iterable[Rule], trials: Sequence[Trial]) -> list[Rule]:
    return [rule for rule in rules if all(fits(rule, trial) for trial in trials)]


def fits_a_round(rule: Rule, trial: Trial) -> bool:
    """Whether the table is that of the whole log, or of its last episodes alone, as after a fresh start."""
    windows, count = windows_of(rule, trial), len(trial.log)
    rounds = (
        [window for window in windows if window.step.episode >= count - length]
        for length in range(_SHORTEST_ROUND, min(count, _LONGEST_ROUND))
    )
    # What the last round did not visit may have been kept or forgotten.
    return fits(rule, trial) or any(
        max(map(replay.error, replay.touched), default=math.inf) <= trial.tolerance
        for last in rounds
        for replay in replays(rule, trial, last, prune=True)
    )
