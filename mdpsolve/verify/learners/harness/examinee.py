"""One call of the user's learner: the steps it took, and the tables it began and ended with."""

import math
import random
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from mdpsolve.algebra.sparse import Array
from mdpsolve.errors import MDPError
from mdpsolve.formats.gymnasium.environment import ModelEnv
from mdpsolve.model.arrays import float_table
from mdpsolve.model.mdp import MDP
from mdpsolve.verify.learners.claims import Claim, Parameters
from mdpsolve.verify.learners.drivers.reading import CannotDrive
from mdpsolve.verify.learners.findings import Finding, Traits
from mdpsolve.verify.learners.harness.adapter import Adapter
from mdpsolve.verify.learners.harness.probes import Probes, bandit, blank_table
from mdpsolve.verify.learners.harness.recorder import Episode, Recorder, Scenario, Site
from mdpsolve.verify.learners.harness.user_code import is_users, place, raised, seed_globals

_ABSENT = -1.25e307
# float32 tables err by about 1e-7 an update, and every bug by far more than this.
_RELATIVE_TOLERANCE = 2e-5


class Start(NamedTuple):
    """What is known of the initial tables."""

    shown: bool
    """Whether a seeded call with no episodes returns the very table."""
    middle: float
    spread: float
    has_a_zero_row: bool


@dataclass(frozen=True, eq=False)
class Trial:
    """Tables are states by actions; for prediction they have one column, and every action is recorded as 0."""

    parameters: Parameters
    available: Array
    log: list[Episode]
    initial: Array
    final: Array
    tolerance: float
    parking: int | None
    extra_episodes: bool
    """It played more episodes than it was asked to, and may not have learnt from all."""

    @cached_property
    def length(self) -> int:
        return sum(map(len, self.log))

    @cached_property
    def actions(self) -> list[list[int]]:
        return [[action for action, mark in enumerate(row) if mark] for row in self.available.tolist()]

    @cached_property
    def tried(self) -> set[tuple[int, int]]:
        return {(step.state, step.action) for episode in self.log for step in episode}

    @cached_property
    def changed(self) -> set[tuple[int, int]]:
        moved = np.argwhere(self.available & (np.abs(self.final - self.initial) > self.tolerance))
        return {(state, action) for state, action in moved.tolist() if state != self.parking}


class Examinee:
    def __init__(
        self,
        train: object,
        claim: Claim,
        names: Any = None,
        seed: int = 0,
        masks: bool = False,
        model: MDP | None = None,
        strict: bool = False,
    ) -> None:
        optional = dict.fromkeys([*claim.parameters[1:], "alpha", "epsilon", "seed"])
        sizes = None if model is None else ModelEnv(model, 1).shape
        self._adapter = Adapter(train, ["episodes"], optional, names, claim.algorithm, sizes)
        self.claim = replace(claim, has_target_policy=self._adapter.has_target_policy)
        self.learner, self.strict = claim.learner, strict
        self.probes = Probes(claim.predicts, masks, model, self._adapter.sizes)
        self.probes.cuts_off, self.steps_on = self._adapter.sees_cut_offs, self._adapter.steps_on
        self.probes.ends_on_live_states |= self._adapter.ends_on_live_states
        self.is_held_to_all = strict or self._adapter.is_for_any_environment
        """It cannot plead that its own environment, or its own caller, makes a shortcut right."""
        self.random = random.Random(seed)
        self.own: dict[str, float] = {}
        """The numbers that it keeps to itself, as they were measured."""
        self.target_epsilon: float | None = None
        """The constant of its own in an expectation, which its choices must bear out."""
        self.is_training: Callable[[Site], bool] | None = None
        self.ignores_its_budget = False
        """Its first episodes are the same, however many it is asked for."""
        self.faults = dict(self._adapter.faults_in_its_text)
        self.traits = Traits(is_in_our_loop=self._adapter.is_in_our_loop)
        self.doubts = dict(self._adapter.doubts)
        """For a code of failure, how our own way of calling it could be the cause."""
        self.remarks: list[str] = []
        if self.probes.masked and not masks:
            self.remarks.append('The states of your model differ in their actions, so info["action_mask"] applies.')
        if self._adapter.meets_no_time_limit and not strict and (self.probes.cuts_off or self.steps_on):
            self.probes.cuts_off = self.steps_on = False
            self.remarks.append("Its own environment has no time limit, so what it would do at one was not judged.")
        if len(self.probes.stage(3)) < 3 and not strict:
            self.doubts["terminal-bootstrap"] = "With two states, our probes have no room for a true terminal."
        self._masked = partial(Examinee, train, claim, names, seed, True, None, strict)
        self._starts: dict[Hashable, Start] = {}
        self._caps: dict[Hashable, set[int]] = {}

    def with_masks(self) -> "Examinee | None":
        """Code that asks which actions are legal is for an environment in which some are not."""
        has_room = not (self.claim.predicts or self.probes.masked) and self.probes.stage(3).shape[1] > 2
        return self._masked() if self._adapter.asks_what_is_legal and has_room else None

    def all_remarks(self) -> list[str]:
        own = ", ".join(f"{name.strip('_')} {value:g}" for name, value in self.own.items())
        return [*self._adapter.remarks, *[f"It keeps its own {own}, as measured."] * bool(own), *self.remarks]

    def keep(self, **numbers: float) -> None:
        self.own |= numbers
        self.give(**numbers)

    def give(self, **numbers: float) -> None:
        first, second = (replace(each, **numbers) for each in self.claim.settings)  # type: ignore[arg-type]
        self.claim = replace(self.claim, settings=(first, second))

    def may_act_with(self, epsilon: float) -> bool:
        """Whether its own caller may well give it this one. A default of 1 only says where a schedule starts."""
        own = self._adapter.defaults.get("epsilon", 1)
        is_likely = math.isclose(own, epsilon, rel_tol=1e-3) if isinstance(own, float) and own < 1 else epsilon < 1 / 2
        return is_likely and not self.is_held_to_all

    def unless_doubted(self, doubt: str, failure: Finding) -> Finding:
        """For a doubt that is narrower than the failure's code."""
        return CannotDrive(*failure.reasons, self.doubts[doubt]) if doubt in self.doubts else failure

    def takes(self, name: str) -> bool:
        return name in self._adapter.spelling

    def _call(self, scenario: Scenario, parameters: Parameters, seed: int) -> tuple[Recorder, Array]:
        """Absent entries of the table come back as NaN."""
        values = asdict(parameters) | {"seed": seed} | ({"epsilon": 1.0} if self.learner.fixed_schedules else {})
        most_calls = 10**6 if self.learner.waits_to_improve else 50_000 + 100 * parameters.episodes
        caps = self._caps.setdefault(scenario.available.shape, set())
        env = Recorder(scenario, seed, most_calls, caps, self.is_training)
        seed_globals(seed)
        try:
            result = self._adapter(env, values)
        except (Exception, SystemExit) as error:
            given = ", ".join(f"{name}={values[name]:g}" for name in self.claim.parameters if self.takes(name))
            call = "The call had {}, {} states and {} actions.".format(given, *scenario.available.shape)
            raise Finding("exception", f"It raises {raised(error)}.", call) from None
        self.faults = env.faults | self.faults
        if env.finding:
            raise env.finding  # a bare `except:` swallowed it
        table = self._table(result, scenario, env)
        broken = np.argwhere(~np.isfinite(table) & self._judged(scenario))
        if len(broken):
            state, action = broken[0].tolist()
            entry = entry_name(self.claim, state, action)
            said = f"It returns {entry} = {table[state, action]}, {place(env.last_line())}."
            cause = self._first_invalid_operation(Recorder(scenario, seed, most_calls, caps), values)
            raise Finding("not-finite", said, *cause)
        return env, np.where(table == _ABSENT, np.nan, table)

    def _first_invalid_operation(self, env: Recorder, values: Mapping[str, Any]) -> list[str]:
        with suppress(Exception, SystemExit, Finding), np.errstate(over="raise", invalid="raise", divide="raise"):
            try:
                self._adapter(env, values)
            except FloatingPointError as error:
                return [f"The likely cause is a {raised(error)}."]
        return []

    def _table(self, given: Any, scenario: Scenario, env: Recorder) -> Array:
        height, width = scenario.available.shape
        width = 1 if self.claim.predicts else width
        by_pair = not self.claim.predicts or (not isinstance(given, Mapping) and getattr(given, "ndim", 1) == 2)
        ended = [line for line in env.last_line() if is_users(line[0].f_code.co_filename)]
        # If the loop was ours, so was the choice of the table, and of the sizes that it was built with.
        misfit = (
            "It returns no table for this environment" if ended else "The table that we read does not fit our model"
        )
        try:
            if given is None:
                raise MDPError(f"It returns None. Return {'V' if self.claim.predicts else 'Q'}.")
            blank = blank_table(height, width)
            table = float_table(blank, given, misfit, by_pair=by_pair, missing=_ABSENT)
        except MDPError as error:
            advice = [f"Each call must make a new table. This one ended {place(ended)}."] if ended else []
            raise Finding("shape", str(error), *advice) from None
        return table.reshape(height, width)

    def _judged(self, scenario: Scenario) -> Array:
        return np.ones((len(scenario.available), 1), dtype=bool) if self.claim.predicts else scenario.available

    def _untrained(self, scenario: Scenario, parameters: Parameters, seed: int) -> Array | None:
        with suppress(Finding):  # many a learner divides by the number of episodes
            env, table = self._call(replace(scenario, episodes=0), replace(parameters, episodes=0), seed)
            if not env.episodes and not np.isnan(table[self._judged(scenario)]).any():
                return table
        return None

    def start(self, parameters: Parameters, available: Array | None = None) -> Start:
        """An initial table may depend on gamma and on the sizes, so each is looked at. The default is a large one."""
        available = self.probes.stage(24) if available is None else available
        key = parameters.gamma, available.shape
        if key not in self._starts:
            self._starts[key] = self._observed_start(parameters, available)
        return self._starts[key]

    def _observed_start(self, parameters: Parameters, available: Array) -> Start:
        scenario = bandit(available, math.inf, lambda _: 0.0, every_state=True)
        first, again, *others = (self._untrained(scenario, parameters, seed) for seed in (1, 1, 2, 3, 4))
        judged = self._judged(scenario)
        if first is None or again is None:
            # A dict has no entries before training. With no rewards and almost no step, it keeps its first ones.
            first = self._call(scenario, replace(parameters, alpha=1e-12), 1)[1]
            with suppress(Finding):  # an average has no step to make small, and keeps only those that it has not tried
                others.append(self._call(scenario, replace(parameters, alpha=1e-12, episodes=len(available)), 1)[1])
        shown = again is not None and np.array_equal(first[judged], again[judged])
        seen = np.concatenate([table[judged] for table in (first, *others) if table is not None])
        seen = seen[~np.isnan(seen)] if not np.isnan(seen).all() else np.zeros(1)
        spread = float(np.ptp(seen))
        # Of two tables that start at random, the one that is returned tells nothing.
        shown = shown and spread > 0 and not self.learner.has_two_tables
        return Start(shown, float(seen.min() + seen.max()) / 2, spread, bool((first == 0).all(axis=1).any()))

    def unit(self, parameters: Parameters) -> float:
        """A size for rewards: that of the initial values, or so large that not knowing them does not matter."""
        shown, middle, spread, _ = self.start(parameters)
        size = max(1.0, abs(middle) + spread / 2, 0 if shown else 10_000 * spread)
        return float(10 ** math.ceil(math.log10(size) - 1e-6))

    def _played(self, scenario: Scenario, parameters: Parameters, seed: int) -> tuple[Recorder, Array, int]:
        """With the number of episodes that it was asked for. Most are parked, and only a schedule needs those."""
        if self.ignores_its_budget and scenario.episodes + 1 < parameters.episodes:
            with suppress(Finding):  # it may divide by a tenth of its episodes, say
                fewer = int(scenario.episodes) + 1
                return *self._call(scenario, replace(parameters, episodes=fewer), seed), fewer
            self.ignores_its_budget = False
        return *self._call(scenario, parameters, seed), parameters.episodes

    def run(self, scenario: Scenario, parameters: Parameters, seed: int | None = None) -> Trial:
        seed, judged = seed or self.random.randrange(1, 2**31), self._judged(scenario)
        start = self.start(parameters, scenario.available)
        initial = self._untrained(scenario, parameters, seed) if start.shown else None
        doubt = 2 * max(start.spread, self.start(parameters).spread) if initial is None else 0.0
        if initial is None:
            initial = np.full(judged.shape, start.middle)
        if parameters.planning and scenario.episodes < math.inf:  # it would go on planning in the parked episodes
            parameters = replace(parameters, episodes=int(scenario.episodes))
        env, final, asked = self._played(scenario, parameters, seed)
        if not env.log:
            raise Finding("protocol", "It takes no step in the environment that it is given.")
        final = np.where(np.isnan(final), initial, final)
        steps = [step for episode in env.log for step in episode]
        for terminal in {step.next_state for step in steps if step.terminated} - {step.state for step in steps}:
            if not final[terminal].any():  # it may set a terminal's row to 0, as the book does
                final[terminal] = initial[terminal]
        parameters = replace(parameters, **self.own)  # type: ignore[arg-type]
        for step in steps if self.claim.predicts else ():
            step.action, step.next_action = 0, None if step.next_action is None else 0
        felt = min(1, 4 * self.own.get("alpha", 1))  # a small step size makes every bug small too
        size = max(abs(start.middle) + start.spread, *(felt * abs(step.reward) for step in steps), 1e-300)
        tolerance = _RELATIVE_TOLERANCE * max(size, min(np.abs(final[judged]).max(), 100 * size)) + doubt
        extra = env.episodes > asked + (not parameters.planning)
        return Trial(parameters, judged, env.log, initial, final, tolerance, env.parking, extra)


def entry_name(claim: Claim, state: int, action: int) -> str:
    return f"V({state})" if claim.predicts else f"Q({state}, {action})"
