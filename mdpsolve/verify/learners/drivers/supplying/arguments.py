"""A value for each name that a learner asks for, be it a parameter, an attribute or a variable of its module."""

import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from enum import Enum
from functools import cached_property, partial
from inspect import Parameter
from numbers import Real
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Space

from mdpsolve.verify.learners.claims import target_chances
from mdpsolve.verify.learners.drivers.bytecode import Code
from mdpsolve.verify.learners.drivers.reading import DrivingRequest, Reading
from mdpsolve.verify.learners.drivers.stand_ins import (
    ChanceTable,
    Configuration,
    epsilon_greedy,
    for_an_unknown,
)
from mdpsolve.verify.learners.drivers.supplying.binning import bins, bypassed, look_continuous_if_need_be
from mdpsolve.verify.learners.drivers.supplying.blanks import blank
from mdpsolve.verify.learners.drivers.supplying.modes import modes, switched
from mdpsolve.verify.learners.drivers.supplying.served import NO_CAP, Served, Spare, spread
from mdpsolve.verify.learners.drivers.supplying.styles import styled, with_plain_spaces
from mdpsolve.verify.learners.harness.known_environments import named_in
from mdpsolve.verify.learners.harness.spellings import meaning
from mdpsolve.verify.learners.harness.tables import is_table

ABSENT: Any = Parameter.empty
"""In place of a value: the name has none of its own, or we have none for it."""
NUMBERS = ("episodes", "gamma", "alpha", "epsilon", "n", "lambda_", "planning", "seed")
_NO_END, _LARGEST_N = 10**6, 32
_NO_DECAY = 1.0, 0.0, 10**9
"""As a factor, as a rate or decrement, and as a duration."""
_IN_SETTINGS = {*NUMBERS, "env", "n_states", "n_actions", "max_steps", "least_alpha", "least_epsilon", "decay"}
_IN_SETTINGS |= {"display", "initial_value", "rounds", "total_steps", "file"}
OUR_FILE = "saved"
_OUR_NAME = "mdpsolve/Probe-v0"
_LETTERS = {"e": "epsilon", "y": "gamma", "g": "gamma"}
_VARIADIC = Parameter.VAR_KEYWORD, Parameter.VAR_POSITIONAL


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def is_environment(value: object) -> bool:
    return not isinstance(value, type) and hasattr(value, "step") and hasattr(value, "reset")


def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    return {name: each for name, each in inspect.signature(function).parameters.items() if each.kind not in _VARIADIC}


class Arguments:
    """The values of one call of a learner."""

    def __init__(
        self, request: DrivingRequest, reading: Reading, env: Served, values: Mapping[str, Any], code: Code
    ) -> None:
        self.request, self.reading, self.env, self.values, self.code = request, reading, env, values, code
        self.taken: set[str] = set()
        """Our numbers that went to a parameter. The code must use those, so no variable is set to cover for it."""
        self.settled: set[str] = set()
        """Those that went anywhere, in this call."""
        self.held: dict[str, object] = {}
        """What was handed over and may come to hold the table."""
        self._letters: set[str] = set()
        """Those that stand for one of our numbers."""
        self.make_agent: Callable[[], object] | None = None
        self.built_for: Callable[[Callable[..., Any], Collection[str]], dict[str, object]] = lambda *_: {}
        """Objects of the user's own classes, for those of these parameters of a function that stand for one."""
        look_continuous_if_need_be(env, code, reading)
        if env.is_home_made:
            with_plain_spaces(env, code, reading)
            env.gamma_as = partial(self.value, ours="gamma", own=ABSENT)

    @cached_property
    def styled_env(self) -> Any:
        return styled(self.env, self.code, self.reading)

    def spare_env(self) -> Any:
        return styled(Served(Spare(self.env), self.reading, self.env.is_home_made), self.code, self.reading)

    def made_env(self) -> Any:
        """A second one that is made before training is most often for evaluation."""
        is_second = "styled_env" in vars(self) and not self.env.played
        return self.spare_env() if is_second and self.reading.pick("spare", (True, False)) else self.styled_env

    def note_environment(self, name: object, time_limit: object) -> None:
        """The name of one that ours replaces, and the limit that it was made with."""
        if isinstance(name, str) and name != _OUR_NAME:
            known = named_in(name)[:1]
            self.reading.ends_on_live_states = any(each.ends_on_live_states for each in known)
            is_limited = time_limit or all(each.has_a_time_limit for each in known) or "TimeLimit" in self.code.names
            self.reading.time_limits.add(bool(is_limited))

    def without_binning(self, name: str, own: Any) -> Any:
        """A stand-in, if this is a function that turns an observation into a row of the table."""
        return (inspect.isroutine(own) and bypassed(name, own, self.env, self.reading)) or ABSENT

    def meanings(self, own: Mapping[str, Any]) -> dict[str, str | None]:
        """Some names mean one thing or another, by the company they keep."""
        found = {name: self.request.meaning(name) for name in own}
        windows = [
            name
            for name, ours in found.items()
            if ours == "n" and (name == "n" or not is_number(own[name]) or 0 < own[name] <= _LARGEST_N)
        ]
        # In the book, n is also the number of Dyna-Q's planning steps.
        is_open = "planning" not in (*found.values(), *self.taken) or not self._letters.isdisjoint(windows)
        plans = "planning" in self.request.wanted and is_open
        window = min(windows, key=len) if windows and (plans or "n" in self.request.wanted) else None
        counts = "episodes" in found.values() or "episodes" in self.taken
        for name, ours in found.items():
            if ours in ("n", "rounds", "episode", "episodes", "total_steps") and is_number(own[name]) and not own[name]:
                found[name] = ours if name == "episodes" else None  # a counter
            elif name in _LETTERS and (own[name] is ABSENT or (isinstance(own[name], float) and own[name] <= 1)):
                is_free = _LETTERS[name] not in (*found.values(), *self.taken, *self.request.names)
                self._letters |= {name} if is_free else set()
                found[name] = _LETTERS[name] if name in self._letters and ours is None else ours
            elif name == window and plans:
                found[name] = "planning"
                self._letters.add(name)
            elif ours == "n" and name != window:
                is_no_count = name == "n" and (counts or len(windows) > 1)
                found[name] = None if is_no_count else "max_steps" if counts else "rounds"
            elif ours in ("rounds", "episode") and counts:
                found[name] = "max_steps" if "iter" in name.lower() else None
            elif ours in ("next_state", "next_action") and len(name) == 2 and name[0] == "n":
                found[name] = "n_states" if ours == "next_state" else "n_actions"
            elif name in ("S", "A") and own[name] is ABSENT and "reward" not in found.values():
                found[name] = f"{ours}s"
        return found

    def _number(self, ours: str, name: str, own: Any) -> Any:
        if ours not in self.request.wanted:
            return ABSENT
        self.reading.spelling.setdefault(ours, name)
        self.settled.add(ours)
        if own is not ABSENT:
            self.reading.own_values.setdefault(ours, own)
        return self.values[ours]

    def _space(self, name: str, own: Any, space: Space[Any], count: int, label: Callable[[int], Any]) -> Any:
        labels = [label(each) for each in range(count)]
        if isinstance(own, list | dict | set) and not own:  # a log of those that it meets
            return ABSENT
        if isinstance(own, Space) or is_number(own):
            return space if isinstance(own, Space) else count
        if isinstance(own, list | tuple | range | np.ndarray) and "shape" not in name.lower():
            return np.array(labels) if isinstance(own, np.ndarray) else labels
        shape = spread(count, 1, self.env.coordinates)
        forms = (
            (space, count, labels) if self.code.uses(name, ("n", "low", "high", "sample")) else (count, labels, space)
        )
        return self.reading.pick(name, (*forms, shape, (count, 1)))

    def _table(self, name: str, ours: str) -> Any:
        states, actions = spread(self.env.nS, 1, self.env.coordinates), self.env.nA
        forms: list[Callable[[], Any]] = [
            lambda: np.zeros((*states, actions) if ours == "q" else states),
            lambda: defaultdict(lambda: np.zeros(actions) if ours == "q" else 0.0),
            lambda: defaultdict(float),
            lambda: defaultdict(lambda: dict.fromkeys(range(actions), 0.0)),
        ]
        return self.reading.pick(name, forms)()

    def _policy(self, name: str) -> Any:
        """One to be evaluated. Which it is does not matter, as the update is judged on the steps that it took."""
        states, actions, self.reading.has_our_policy = self.env.nS, self.env.nA, True
        even = np.full((states, actions), 1 / actions)
        by_state = {self.env.shown(state): dict(enumerate(row)) for state, row in enumerate(even.tolist())}
        forms = lambda *_: 0, lambda *_: even[0], even, np.zeros(states, dtype=int), dict.fromkeys(by_state, 0)
        return self.reading.pick(name, (*forms, by_state))

    def _behaviour(self, name: str) -> Any:
        """One to act by: that of its module, if there is just one."""
        module = self.code.functions[0].__globals__ if self.code.functions else {}
        own = [each for key, each in module.items() if inspect.isfunction(each) and "greedy" in key.lower()]
        own = [each for each in own if each not in self.code.functions and "state" in map(meaning, parameters_of(each))]
        kinds = [each for key, each in module.items() if inspect.isclass(each) and re.search("(?i)eps.*greedy", key)]
        if any(re.search("(?i)^e.*greedy", text) for text in self.code.texts if " " not in text) and self.reading.pick(
            f"{name} as a word", (False, True)
        ):
            return ABSENT
        policy = self.reading.pick(f"{name} to act by", [*(own if len(own) == 1 else ()), *kinds[:1], None])
        self.reading.remark(f"Its {name} was {policy.__name__ if policy else 'an epsilon-greedy one of ours'}.")
        if inspect.isclass(policy):
            return self.bound(policy, parameters_of(policy))()
        return policy or self._our_behaviour

    def _our_behaviour(self, *given: Any, **named: Any) -> int:
        """If it is not told an epsilon, it stands for a policy that has its own."""
        given += tuple(named.values())
        own = [] if any(isinstance(each, float) for each in given) else [self._number("epsilon", "epsilon", ABSENT)]
        return epsilon_greedy(self.env.nA, *given, *own)

    def _one_of_two_policies(self, name: str) -> Any:
        """The target policy of an off-policy learner, or the uniform behaviour."""
        states, actions = range(self.env.nS), self.env.nA
        if is_target := name.lower().startswith(("target", "pi")):
            self.reading.has_target_policy = True
        self.reading.remark(f"Its {name} was {'an uneven one of ours' if is_target else 'the uniform one'}.")
        rows = np.array([target_chances(state, actions) if is_target else [1 / actions] * actions for state in states])
        by_state = {self.env.shown(state): row for state, row in enumerate(rows)}
        return self.reading.pick(name, (rows.view(ChanceTable), by_state.__getitem__, by_state))

    def _algorithm(self, name: str, own: Any) -> Any:
        """A claim for which it has no word may be what it does when none of its words is given."""
        words, claim = modes(self.code, own), self.request.algorithm
        is_left_to_else = claim and claim not in words and len(words) == 1 and not isinstance(own, Enum)
        word = words[claim] if claim in words else self.reading.pick(name, (claim, own)) if is_left_to_else else own
        if word is not ABSENT:
            self.reading.remark(f"Its {name} was {getattr(word, 'name', word)!r}.")
        return word

    def settings(self, names: Iterable[str], own: Any = None) -> Configuration:
        """The `.n` that most code mentions is that of a space."""
        names = [name for name in names if name.isidentifier() and (name != "n" or name in self.code.texts)]
        if isinstance(own, Mapping):
            values = {name: own.get(name, ABSENT) for name in names if name in own or not own}
        else:
            values = {name: getattr(own, name, ABSENT) for name in names if own is None or hasattr(own, name)}
        meanings = self.meanings(values).items()
        offered = _IN_SETTINGS | ({"policy"} if self.request.predicts else set())
        found = {name: self.value(name, ours, values[name]) for name, ours in meanings if ours in offered}
        return Configuration({name: value for name, value in found.items() if value is not ABSENT}, own, self.reading)

    def _in_any_case(self, name: str, ours: str | None, own: Any) -> Any:
        """What must fit our environment and our numbers, even if the code has a value of its own."""
        env, is_unset = self.env, own is ABSENT or own is None
        match ours:
            case "env" if is_unset or is_environment(own):
                if isinstance(spec := getattr(own, "spec", None), EnvSpec):
                    self.note_environment(spec.id, spec.max_episode_steps)
                return self.styled_env
            case "n_states" | "n_actions" if is_unset or is_number(own):
                return env.nS if ours == "n_states" else env.nA
            case "states":
                return self._space(name, own, env.observation_space, env.nS, env.shown)
            case "actions":
                return self._space(name, own, env.action_space, env.nA, int)
            case "legal_actions" if is_unset or callable(own):
                return self.reading.pick(name, (env.legal_actions, list(range(env.nA))))
            case "rounds" | "episode" if is_unset or is_number(own):
                count = self._number("episodes", name, own)
                return self.reading.pick("budget", (count, _NO_END))
            case "total_steps" if "episodes" not in self.taken and (is_unset or is_number(own)):
                return _NO_END
            case "least_alpha" | "least_epsilon" if is_number(own) and (rate := ours[6:]) in self.values:
                return min(own, self.values[rate]) if self.request.names.get(rate, rate) else own
            case "q" | "v" if is_table(own):
                return blank(own)
            case "terminals" if is_unset or isinstance(own, list | tuple | set):
                return []
            case "settings" if own is not None and not isinstance(own, list | tuple | str | Real):
                return self.settings([*self.code.texts, *self.code.attributes_read], None if own is ABSENT else own)
            case "algorithm" if own is ABSENT or isinstance(own, str | Enum):
                return self._algorithm(name, own)
            case "runs" if own is ABSENT or is_number(own):
                return 1
            case "evaluation_period" if own is ABSENT or (is_number(own) and own):
                self.reading.remark(f"Its {name} was made very long, so what it does that often was not judged.")
                return _NO_END
            case "display" | "evaluating" if own is ABSENT or own is True:
                return False
            case "learning" if own is ABSENT or own is False:
                return True
        return ABSENT

    def _if_required(self, name: str, ours: str | None) -> Any:
        match ours:
            case "side" | "grid":
                return getattr(self.env, name)
            case "spare_env":
                return self.spare_env()
            case "state":
                return self.env.shown(0)
            case "file":
                return self.reading.pick(name, (OUR_FILE, "."))
            case "max_steps" | "total_steps" | "report_period":
                return NO_CAP if ours == "max_steps" else _NO_END
            case "least_alpha" | "least_epsilon" | "initial_value":
                return 0.0
            case "decay":
                return self.reading.pick(name, _NO_DECAY)
            case "rng":
                return np.random.default_rng(self.values["seed"])
            case "sampler":
                return self.env.random_action
            case "env_name":
                return _OUR_NAME
            case "q" | "v":
                return self.held[name] if name in self.held else self._table(name, ours)
            case "policy" if self.request.may_have_two_policies and (self.request.weighs or name.lower() != "policy"):
                return self._one_of_two_policies(name)
            case "policy":
                kinds = {True: ["policy"], False: ["behaviour"], None: ["behaviour", "policy"]}[self.request.predicts]
                return (
                    self._policy(name)
                    if self.reading.pick("policy's kind", kinds) == "policy"
                    else self._behaviour(name)
                )
            case "agent" if self.make_agent:
                return self.make_agent()
        return ABSENT

    def value(self, name: str, ours: str | None, own: Any) -> Any:
        """`ABSENT` leaves the name as it is."""
        if (position := switched(name, own, self.request.algorithm)) is not None:
            self.reading.remark(f"Its {name} was {position}.")
            return position
        if ours == "seed" and "state" in name.lower() and self.reading.pick(name, (False, True)):
            return np.random.RandomState(self.values["seed"])  # `random_state` may be a seed or a generator
        if ours == "epsilon" and own is False:  # `exploration=False` is a switch
            ours = "learning"
        if ours in NUMBERS and isinstance(own, str) and own and self.reading.pick(f"{name} kept", (False, True)):
            return ABSENT  # as `exploration="softmax"` is
        if ours in NUMBERS:
            fits = (
                own is ABSENT or is_number(own) or isinstance(own, str | None) or name == self.request.names.get(ours)
            )
            return self._number(ours, name, own) if fits else ABSENT
        value = self._in_any_case(name, ours, own)
        if value is ABSENT and own is ABSENT:
            value = self._if_required(name, ours)
        if value is not ABSENT and ours:
            self.reading.supplied[name] = ours
            self.held[name] = value
        return value

    def _guessed(self, name: str) -> Any:
        """A name that we do not know, such as `action_range`, may still speak of a space, or be used as an `env`."""
        for word in ("action", "state"):
            if word in name.lower() and self.reading.pick(f"{name} as a space", (False, True)):
                self.reading.remark(f"We took its {name} to stand for the {word}s.")
                return self._in_any_case(name, f"{word}s", ABSENT)
        if (edges := bins(name, self.env, self.reading)) is not None:
            return edges
        is_used_as_one = self.code.uses(name, ("action_space", "observation_space", "step"))
        if is_used_as_one and "styled_env" not in vars(self):
            return self.value(name, "env", ABSENT)
        return for_an_unknown(name, self.reading, self.request.algorithm)

    def _lacks_settings(self, name: str, own: Any) -> bool:
        return own is ABSENT and self.request.meaning(name) == "settings"

    def _usual_settings(self, parameter: Parameter) -> Any:
        """Those that the class which it is annotated with has by default, such as the name of its environment."""
        name = getattr(parameter.annotation, "__name__", parameter.annotation)
        kinds = (scope.get(name) for scope, _ in self.code.module_variables)
        kind = next((each for each in kinds if isinstance(each, type)), None)
        is_complete = kind and all(each.default is not ABSENT for each in parameters_of(kind).values())
        return kind() if kind and is_complete else ABSENT

    def bound(
        self,
        function: Callable[..., Any],
        parameters: Mapping[str, Parameter],
        later: Collection[str] = (),
        given: Mapping[str, Any] | None = None,
    ) -> partial[Any]:
        """The function with all its arguments but those that come `later`."""
        own = {name: each.default for name, each in parameters.items() if name not in (*later, *(given or ()))}
        built = self.built_for(function, own)
        own = {name: each for name, each in own.items() if name not in built}
        own |= {name: self._usual_settings(parameters[name]) for name in own if self._lacks_settings(name, own[name])}
        settled = {*self.settled}
        meanings, chosen = self.meanings(own), {**built, **(given or {})}
        for name, ours in meanings.items():
            # A method's `epsilon=None` means the agent's own, which may be decaying.
            value = ABSENT if own[name] is None and later and ours in settled else self.value(name, ours, own[name])
            chosen |= {} if value is ABSENT else {name: value}
        self.taken |= {
            "episodes" if ours == "rounds" else str(ours) for name, ours in meanings.items() if name in chosen
        }
        chosen |= {name: self._guessed(name) for name in own if name not in chosen and own[name] is ABSENT}
        by_position = [name for name, each in parameters.items() if each.kind == Parameter.POSITIONAL_ONLY]
        return partial(function, *(chosen.pop(name) for name in by_position if name in chosen), **chosen)
