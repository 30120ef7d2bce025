"""Short runs of a learner under one reading, which show how it can be called. Nothing here judges it."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Discrete

from mdpsolve.formats.gymnasium.environment import action_number
from mdpsolve.verify.learners.drivers.reading import CannotDrive, Reading
from mdpsolve.verify.learners.drivers.rehearsing.table_choice import Found, chosen_table
from mdpsolve.verify.learners.drivers.running.calls import RESULT, Aftermath, Driver
from mdpsolve.verify.learners.drivers.supplying.served import COORDINATES, Environment, PlayedEnough
from mdpsolve.verify.learners.harness.user_code import scratch_folder, seed_globals

VALUES = {"episodes": 100, "gamma": 0.5, "alpha": 0.4, "epsilon": 0.5, "n": 2, "lambda_": 0.5, "planning": 1, "seed": 1}
SIZES = (7, 8), (7, 4), (3, 2), (4, 4), (7, 6), (16, 4)
"""More actions than any usual environment has, so that a count which is written into the code shows. Then the usual."""
LENGTH, COST, _MOST_CALLS, MOST_STATES = 5, 1000.5, 5000, 7


class Stage(Environment):
    """Short episodes, in which any whole number is an action."""

    def __init__(
        self, sizes: tuple[int, int], states: Sequence[int], reward: Callable[[int, int], float], cut: int = 0
    ) -> None:
        """Episodes are cut off at step `cut`, if there is one."""
        self._cut, self.overruns = cut, 0
        self.observation_space, self.action_space = Discrete(sizes[0], seed=1), Discrete(sizes[1], seed=1)
        self.spec = EnvSpec("mdpsolve/Probe-v0", max_episode_steps=1000)
        self.actions: list[int] = []
        self.calls = self._age = 0
        self._states, self._reward, self._mask = states, reward, np.ones(sizes[1], dtype="int8")

    def _shown(self) -> int:
        self.calls += 1
        if self.calls > _MOST_CALLS:
            raise PlayedEnough
        return self._states[(self.calls + self.calls // 7) % len(self._states)]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        self._age = 0
        return self._shown(), {"action_mask": self._mask}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self.actions.append(action_number(action, 100))
        self.overruns += 0 < self._cut == self._age
        self._age += 1
        reward = self._reward(len(self.actions), self.actions[-1])
        return self._shown(), reward, self._age >= LENGTH, 0 < self._cut <= self._age, {"action_mask": self._mask}


class Rehearsal:
    def __init__(self, driver: Driver, reading: Reading) -> None:
        self.driver, self.reading, self.request = driver, reading, driver.request
        self.sizes = driver.request.sizes or reading.pick("sizes", SIZES)
        self.coordinates = reading.pick("coordinates", COORDINATES)
        self.progress, self.writes_files = 0, False
        self.gave_no_table = False
        """It took no step, never stopped, or returned something when no learnt table was to be found."""

    def run(self, stage: Stage, limit: float = np.inf, **changes: float) -> Aftermath:
        seed_globals(1)
        with scratch_folder():
            try:
                return self.driver.run(stage, VALUES | changes, self.reading, limit)
            finally:
                self.progress = max(self.progress, stage.calls)
                self.writes_files |= any(Path().iterdir())

    def costly(self, limit: float = np.inf, **changes: float) -> tuple[Aftermath, Found]:
        outcome = self.run(Stage(self.sizes, range(self.sizes[0]), lambda time, _: -COST - time % 7), limit, **changes)
        self.gave_no_table = not outcome.played or outcome.variables.get(RESULT, "never came") is not None
        if not outcome.played:
            raise CannotDrive("It takes no step in our environment. Let it take the environment as a parameter.")
        found = chosen_table(
            outcome.variables, self.request, self.coordinates, self.sizes, -5 * COST, self.driver.is_documented_form
        )
        self.gave_no_table = False
        return outcome, found

    def actions(self, epsilon: float, episodes: float = VALUES["episodes"], gain: float = COST) -> list[int]:
        """Those in a single state, in which action 0 is by far the best."""
        stage = Stage(self.sizes, [0], lambda _, action: -COST if action else gain)
        self.run(stage, episodes, gamma=0.01, epsilon=epsilon)
        return stage.actions

    def choices(self, epsilon: float, episodes: float = VALUES["episodes"]) -> Counter[int]:
        """The later ones."""
        actions = self.actions(epsilon, episodes)
        return Counter(actions[len(actions) // 4 :])
