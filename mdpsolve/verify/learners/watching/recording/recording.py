"""The record of one training loop: its steps, and what each did to the program's variables."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from mdpsolve.verify.learners.harness.spellings import meaning, starts_a_schedule
from mdpsolve.verify.learners.watching.recording.ownership import Ownership
from mdpsolve.verify.learners.watching.recording.shadows import NUMBERS, Cell, Change, advanced, copied
from mdpsolve.verify.learners.watching.recording.variables import Scope, Variable, reachable

_SEARCHED_EPISODES, _SEARCHED_STEPS = 5, 50
_HASTENED, _LOWEST, _NEARLY_RANDOM, _MOST_OVERRULINGS = 0.3, 0.05, 0.7, 5
_SETTINGS = ("alpha", "gamma", "epsilon", "lambda_", "n", "planning")
_SHORT_FOR_LAMBDA = "l", "ld", "lb", "lm", "lmb", "lmd"
_REWARD = re.compile(r"(?!.*(total|sum|cum|episod|ep_|avg|mean|best|max|min|all)).*rew.*", re.IGNORECASE)


class Ending(Enum):
    NONE = auto()
    REAL = auto()
    """The environment's own terminal."""
    STAGED = auto()
    """We said `terminated` on a state that is live."""
    CUT_OFF = auto()


@dataclass(slots=True)
class WatchedStep:
    """A step as the program was told of it."""

    state: Cell | None
    action: Cell
    reward: float
    next_state: Cell
    ending: Ending
    is_first: bool
    is_judged: bool = True
    length: int = 0
    """Of its episode so far, with the steps that we took unseen."""
    real_reward: float = 0.0


@dataclass
class TrackedContainer:
    """A container that may be the table."""

    shadow: Any
    original: object
    changes: dict[float, list[Change]] = field(default_factory=dict)
    """Under the number of the step that they followed, plus a fraction if planning or another loop made them."""


def planning_moments(time: int) -> list[float]:
    """Those of the first rounds of planning after a step. The others are not told apart."""
    return [time + fraction for fraction in (0.3, 0.35, 0.4)]


def _role(name: str) -> str | None:
    found = "lambda_" if name in _SHORT_FOR_LAMBDA else meaning(name)
    return found if found in (*_SETTINGS, "reward") else "reward" if _REWARD.fullmatch(name) else None


class Recording:
    def __init__(self, place: str, own_modules: set[str], ownership: Ownership) -> None:
        self.place, self._own_modules, self.ownership = place, own_modules, ownership
        self.steps: list[WatchedStep] = []
        self.episodes = 0
        self.containers: dict[Variable, TrackedContainer] = {}
        self.fractions: set[float] = set()
        """The numbers from 0 to 1 that its variables had at the start."""
        self.masks: dict[Cell, list[bool]] = {}
        self.seeds: list[object] = []
        """What each reset was given."""
        self.resets: set[int] = set()
        """The steps that followed one. Other episodes are known only by a jump to another state."""
        self.has_planned: set[int] = set()
        """The numbers of steps after which a planning loop ran for longer than we looked."""
        self.has_flags = True
        """Whether its environment says when an episode is over."""
        self.pays_only_at_the_end = True
        """Its environment does, as Blackjack's."""
        self.ignored: set[Ending] = set()
        """The endings that it does not heed."""
        self.is_prolonged = False
        """It went on for more episodes than it meant to."""
        self.hastened_at = math.inf
        """The step from which we lowered its epsilon."""
        self._numbers: dict[Variable, dict[int, float]] = {}
        self.lowered: set[Variable] = set()
        self._overruled: Counter[Variable] = Counter()
        """How often it put back, within an episode, an epsilon that we had lowered."""

    def numbers(self, role: str) -> dict[Variable, dict[int, float]]:
        """The variables that are named like alpha, say, with their values before each step."""
        return {name: values for name, values in self._numbers.items() if _role(name.names[-1]) == role}

    def own_numbers(self, role: str) -> dict[Variable, dict[int, float]]:
        """Those that the learning code reads or was given. No fail may rest on another."""
        return {name: values for name, values in self.numbers(role).items() if name.names[0] in self.ownership.own}

    def unread(self, role: str) -> list[Variable]:
        """Those that no code reads, so that the learner may have been meant to."""
        return [name for name in self.numbers(role) if name.names[0] not in self.ownership.read]

    def hasten(self, scopes: Sequence[Scope], is_first: bool) -> None:
        """An epsilon that falls from near 1 may take many thousand episodes to let a greedy choice show."""
        now, named = len(self.steps), self.own_numbers("epsilon")
        high = [x for x, values in named.items() if values.get(now, 0) > _HASTENED]
        high = [x for x in high if next(iter(named[x].values())) > _NEARLY_RANDOM]
        for variable in high if self.hastened_at < now and not is_first else ():
            self._overruled[variable] += 1
            if self._overruled[variable] == _MOST_OVERRULINGS:  # it never used ours, so those are not its values
                self._numbers[variable] = {at: x for at, x in named[variable].items() if x != _HASTENED}
        high = [x for x in high if self._overruled[x] < _MOST_OVERRULINGS]
        if slow := [x for x in high if named[x][now] < next(iter(named[x].values()))]:
            # If it is high again, its schedule works it out anew from where that starts.
            starts = [x for x in high if starts_a_schedule(x.names[-1]) and self.hastened_at < now]
            for variable in (*slow, *starts):
                variable.assign(scopes, _HASTENED)
            self.hastened_at = min(self.hastened_at, now)
            self.lowered.update(slow)

    def keep_above_zero(self, scopes: Sequence[Scope]) -> bool:
        """One that falls in equal steps would pass 0 from where we put it. True if any had to be held."""
        low = [x for x in self.lowered if type(value := x.value(scopes)) in NUMBERS and value < _LOWEST]
        for variable in low:
            variable.assign(scopes, _LOWEST)
        return bool(low)

    def _search(self, scopes: Sequence[Scope]) -> None:
        for variable, value in reachable(scopes, self._own_modules):
            if type(value) not in NUMBERS:
                if variable not in self.containers:
                    self.containers[variable] = TrackedContainer(copied(value), value)
                continue
            if _role(variable.names[-1]):
                self._numbers.setdefault(variable, {})
            if not self.steps and 0 <= value <= 1:
                self.fractions.add(float(value))

    def note_changes(self, scopes: Sequence[Scope], moment: float) -> None:
        for variable, container in self.containers.items():
            if (value := variable.value(scopes)) is not None:
                container.shadow, changes = advanced(container.shadow, value)
                if changes and self.steps:
                    container.changes.setdefault(moment, []).extend(changes)

    def look(self, scopes: Sequence[Scope], is_ours: bool = True) -> None:
        """Note what has changed since the last step. Unless it `is_ours`, another loop has run meanwhile."""
        now = len(self.steps)
        if self.episodes <= _SEARCHED_EPISODES or now <= _SEARCHED_STEPS:
            if now < 4 or now % 8 == 0 or self.steps[-1].ending is not Ending.NONE:
                self._search(scopes)
        elif any(each.changes for each in self.containers.values()):
            self.containers = {name: each for name, each in self.containers.items() if each.changes}
        self.note_changes(scopes, now - (1 if is_ours and now not in self.has_planned else 0.5))
        for variable, values in self._numbers.items():
            value = variable.value(scopes)
            # A reward is read in the call that got it, and a setting in the call that is about to use it.
            is_read = now in values and _role(variable.names[-1]) == "reward"
            if type(value) in NUMBERS and not math.isnan(value) and not is_read:
                values[now] = float(value)
