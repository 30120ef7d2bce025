"""The examination's way to call a learner, whatever its signature: an environment and numbers in, a table out."""

import inspect
import math
from collections.abc import Collection, Mapping
from contextlib import nullcontext
from typing import Any

from mdpsolve.errors import MDPError, did_you_mean, listed, quoted
from mdpsolve.verify.learners.drivers.reading import CannotDrive, DrivingRequest, Reading
from mdpsolve.verify.learners.drivers.rehearsing.search import arranged
from mdpsolve.verify.learners.drivers.running.calls import RESULT
from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.harness.spellings import MEANINGS
from mdpsolve.verify.learners.harness.user_code import contained, raised, scratch_folder

Names = Mapping[str, str | None]
_NUMBERS = ("episodes", "gamma", "alpha", "epsilon", "n", "lambda_", "planning", "seed")
_ROLES = ("train", "choose", "update", "learn", "table")


def signature_of(function: Any, role: str) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        raise MDPError(f"{role} is {quoted(function)}. Give the function itself, without calling it.") from None


def checked_names(names: Any, ours: Collection[str]) -> dict[str, Any]:
    if not isinstance(names, Mapping | None) or not all(isinstance(x, str | None) for x in (names or {}).values()):
        raise MDPError(f'names is {quoted(names)}. Give a dict, as in names={{"gamma": "discount_factor"}}.')
    for name in names or ():
        if name not in ours:
            raise MDPError(
                f"names has the key {quoted(name)}.{did_you_mean(name, ours)} "
                f"Its keys are ours, {listed(list(ours), 20)}, and its values are your spellings."
            )
    return dict(names or {})


class Adapter:
    """The constructor rehearses the learner. If it cannot be driven, the first call says what we need."""

    def __init__(
        self,
        train: object,
        needed: Collection[str],
        optional: Collection[str],
        names: Any,
        algorithm: str | None = None,
        model_sizes: tuple[int, int] | None = None,
    ) -> None:
        given = checked_names(names, dict.fromkeys([*_NUMBERS, *_ROLES, *MEANINGS]))
        wanted = tuple(dict.fromkeys([*needed, *optional]))
        if unused := [name for name in given if name in _NUMBERS and name not in wanted]:
            raise MDPError(f"{algorithm or 'It'} has no {listed(unused)}. Leave that out of names.")
        if kept := [name for name, theirs in given.items() if theirs is None and name in ("episodes", "gamma")]:
            raise MDPError(
                f"names maps {listed(kept)} to None. Only alpha, epsilon and seed can be left to the learner."
            )
        self._trouble: Finding | None = None
        self.spelling: dict[str, str] = {}
        """Their name for each of our numbers that can be set."""
        self.defaults: dict[str, object] = {}
        """Its own values of those numbers, where it has any."""
        self.remarks: list[str] = []
        self.doubts: dict[str, str] = {}
        """For a code of failure, the guess of ours that could have caused it."""
        self.sees_cut_offs, self.ends_on_live_states, self.has_target_policy = True, False, False
        self.steps_on, self.meets_no_time_limit, self.is_for_any_environment = False, False, False
        self.faults_in_its_text: dict[str, Finding] = {}
        self.is_in_our_loop = self.asks_what_is_legal = False
        self.sizes: tuple[int, int] | None = None
        """The states and actions that every environment must have, if the code allows no others."""
        try:
            with contained():
                self._way = arranged(train, DrivingRequest(wanted, given, algorithm, model_sizes))
        except Finding as trouble:
            self._trouble = trouble
            return
        reading, self.sizes, self.sees_cut_offs = self._way.reading, self._way.sizes, self._way.sees_cut_offs
        spelling = {"episodes": "episodes"} | reading.spelling
        self.spelling = {ours: theirs for ours, theirs in spelling.items() if ours not in reading.without_effect}
        self.ends_on_live_states = bool(reading.ends_on_live_states)
        self.meets_no_time_limit = reading.time_limits == {False}
        self.has_target_policy, self.steps_on = reading.has_target_policy, reading.steps_on
        self.defaults, self.faults_in_its_text = reading.own_values, reading.faults_in_its_text
        self.is_in_our_loop, self.asks_what_is_legal = reading.is_in_our_loop, reading.asks_what_is_legal
        self.is_for_any_environment = self._way.driver.is_documented_form
        self.remarks, self.doubts = [*reading.remarks], reading.doubts

    def __call__(self, env: Any, values: Mapping[str, Any]) -> Any:
        if self._trouble:
            raise self._trouble
        way, values, limit = self._way, dict(values), math.inf
        values["epsilon"] = way.epsilon(values["epsilon"])
        is_live = way.place is not None and way.place.variable != RESULT
        if way.stops_early or (is_live and not values["episodes"]):  # its variables are seen at its first reset
            limit, values["episodes"] = values["episodes"], max(values["episodes"], 1)
        try:
            with scratch_folder() if way.writes_files else nullcontext():
                variables = way.driver.run(env, values, Reading(way.reading.answers), limit).variables
        except (Exception, SystemExit) as error:
            if way.is_as_documented or isinstance(error, FloatingPointError):
                raise
            raise CannotDrive(f"As we call it, it raises {raised(error)}.") from None
        if way.place is None:
            result = variables[RESULT]
            return result[0] if isinstance(result, tuple) and result else result
        place = way.place if RESULT in variables else way.variable or way.place
        if (table := place.find(variables)) is None:
            raise CannotDrive(f"Its table was in {way.place.name} at first, and then was not. Let it return the table.")
        return way.place.read(table, way.coordinates, (env.observation_space.n, env.action_space.n))
