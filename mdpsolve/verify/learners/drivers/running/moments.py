"""Handing an agent's methods the parts of a step or an episode that their parameters name."""

import re
from collections import namedtuple
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from mdpsolve.verify.learners.drivers.bytecode import Code, code_of, plain
from mdpsolve.verify.learners.drivers.reading import CannotDrive, DrivingRequest, Reading
from mdpsolve.verify.learners.drivers.stand_ins import ANY_FAILURE
from mdpsolve.verify.learners.drivers.supplying.arguments import ABSENT, Arguments, parameters_of
from mdpsolve.verify.learners.harness.spellings import coordinates_among
from mdpsolve.verify.learners.harness.step_parts import tense
from mdpsolve.verify.learners.harness.tables import attributes_of, is_table

Moment = dict[str, Any]
"""The present step, under our names for its parts."""

ANY_UPDATE = "update transition backup window traces last-step first-visit next-action discount arithmetic step-size"
ENDINGS = {"done", "terminated"}
_STEP = ("state", "action", "reward", "next_state", "next_action", "done", "terminated", "truncated", "info")
_EPISODE = ("episode", "trajectory", "states", "actions", "rewards")


def parts_named(names: Iterable[str], request: DrivingRequest, reading: Reading) -> dict[str, str | None]:
    """Of two states or two actions, the later is the next: `prev_state, state` and `s1, s2` read alike.

    If their names do not tell, their order may, and then no failure rests on it.
    """
    found = {name: request.in_a_step(name) for name in names}
    for now in ("state", "action"):
        alike = sorted((name for name in found if found[name] in (now, f"next_{now}")), key=tense)
        if len(alike) == 2 and found[alike[0]] == found[alike[1]]:
            if tense(alike[0]) == tense(alike[1]):
                advice = f"Say which is, as in names={{'next_{now}': {alike[1]!r}}} (--name next_{now}={alike[1]})."
                reading.doubt(ANY_FAILURE, f"We took {alike[1]} to be the next {now}, and not {alike[0]}. {advice}")
            found |= {alike[0]: now, alike[1]: f"next_{now}"}
        elif (
            len(alike) == 1 and re.fullmatch(r"[a-z]+_?1", alike[0].lower()) and alike[0] not in request.names.values()
        ):
            found[alike[0]] = now
    return found


def _own_table(agent: object, parameter: str, arguments: Arguments) -> str | None:
    """The attribute that a parameter such as `Q` stands for. A new table would not be the one that it learns."""
    if (kind := arguments.request.meaning(parameter)) not in ("q", "v"):
        return None
    attributes = attributes_of(agent).items()
    own = [name for name, each in attributes if arguments.request.meaning(name) == kind and is_table(each)]
    given = {name for name in arguments.held if arguments.request.meaning(name) in ("q", "v")}
    if own != [parameter] and (attributes or given - {parameter}):
        said = f"We chose the table that its methods are given as {parameter}."
        arguments.reading.doubt("exploration no-convergence update backup", said)
    return parameter if parameter in own else next(iter(own), None)


class AgentMethod:
    """A method that is called with a moment."""

    def __init__(
        self,
        agent: object,
        name: str,
        code: Code,
        arguments: Arguments,
        is_hook: bool = False,
        lent: Callable[..., Any] | None = None,
    ) -> None:
        """`lent` is a function from elsewhere, which stands for a method that the agent lacks."""
        function = lent or getattr(agent, name)
        parameters = parameters_of(function)
        self.name, self.function, self.code, self._arguments = name, plain(function), code, arguments
        offered = (*_STEP, "transition", "legal_actions", "mask", *(_EPISODE if is_hook else ("episode",)))
        self._coordinates = coordinates_among(parameters)
        wholes = [each for each in parameters if each not in self._coordinates]
        named = parts_named(wholes, arguments.request, arguments.reading)
        named |= {each: ours for each, (ours, _) in self._coordinates.items()}
        own = code_of(plain(function), alone=True)
        named |= {each: "transition" for each in named if arguments.request.part(each, own) == "transition"}
        # To a method of one step, `episode_num` says which episode this is.
        named |= {
            each: "episode" for each, ours in named.items() if ours == "episodes" and "episodes" not in each.lower()
        }
        if is_hook and any(map(self._is_a_step, code.unpackings())):
            named |= {each: "trajectory" for each in named if each == "episodes"}
        if "states" in named.values() and is_hook:
            arguments.reading.doubt("last-step update", f"We left the last state out of those that {name} is given.")
        unknown = [each for each, ours in named.items() if not ours and parameters[each].default is ABSENT]
        lacking = [ours for ours in _STEP[:4] if ours not in named.values()]
        if not lacking and ENDINGS.isdisjoint(named.values()) and any(map(own.tests, unknown)):
            lacking = ["done"]  # taken to be off, it would leave the update at an end unjudged
        if len(unknown) == len(lacking) == 1:
            named[unknown[0]] = lacking[0]
            arguments.reading.doubt(ANY_UPDATE, f"We took {unknown[0]} to be the {lacking[0].replace('_', ' ')}.")
        self.parts = {theirs: ours for theirs, ours in named.items() if ours and ours in offered}
        for theirs, ours in self.parts.items():
            if ours == "episode" and is_hook and any(map(self._is_a_step, code.unpackings())):
                self.parts[theirs] = "trajectory"
            elif ours == "episode" and is_hook:
                learns = any(arguments.request.meaning(word) == "gamma" for word in code.read)
                self.parts[theirs] = "trajectory" if learns else "episode"
        # A Monte Carlo agent that keeps its own episode may also accept one.
        self.parts = {
            theirs: ours
            for theirs, ours in self.parts.items()
            if ours in _STEP[:-1] or ours in ("legal_actions", "mask") or parameters[theirs].default is ABSENT
        }
        self._agent, self._is_hook = agent, is_hook
        self._tables = {
            theirs: attribute
            for theirs, each in parameters.items()
            if each.default is ABSENT and (attribute := _own_table(agent, theirs, arguments))
        }
        self._call: Callable[..., Any] = arguments.bound(
            function, parameters, later=[*self.parts, *self._tables, "self"]
        )
        self._record: Any = None
        if {"trajectory", "transition"} & {*self.parts.values()}:
            self._record = namedtuple("Step", self._fields())  # type: ignore[misc]

    def _is_a_step(self, names: list[str]) -> bool:
        found = [self._arguments.request.meaning(name) for name in names]
        return "reward" in found or "rewards" in found

    def _fields(self) -> tuple[str, ...]:
        """The order within a step, as the code unpacks it."""
        request, reading = self._arguments.request, self._arguments.reading
        is_whole = "transition" in self.parts.values()
        usual = (*_STEP[:4], "done")
        if is_whole and {"state", "reward"} <= {*self.code.attributes_read}:  # a record, in which order plays no part
            return tuple(each for each in _STEP if each in self.code.attributes_read)
        for names in filter(self._is_a_step, self.code.unpackings()):
            named = parts_named(names, request, reading)
            found = [str(named[name]).removesuffix("s") for name in names]
            found = [ours if ours in _STEP else (*usual, "info")[min(place, 5)] for place, ours in enumerate(found)]
            if len({*found}) == len(found):
                return tuple(found)
        fields = reading.pick("fields", (usual, usual[:4]) if is_whole else (usual[:3], ("state", "reward"), usual))
        reading.doubt(ANY_UPDATE, f"We took a step in {self.name} to be ({', '.join(fields)}).")
        return fields

    @property
    def takes(self) -> set[str]:
        return {*self.parts.values(), *(self._record._fields if self._record else ())}

    def rename(self, ours: Mapping[str, str]) -> None:
        self.parts = {theirs: ours.get(part, part) for theirs, part in self.parts.items()}

    def _part(self, ours: str, moment: Moment) -> Any:
        match ours:
            case "transition":
                return self._record(*(moment[field] for field in self._record._fields))
            case "trajectory" if "returned" in moment:
                return moment["returned"]
            case "trajectory":
                return [self._part("transition", step) for step in moment["steps"]]
            case "states" | "actions" | "rewards":
                return [step[ours[:-1]] for step in moment["steps"]]
            case "legal_actions":
                return self._arguments.env.legal_actions(moment.get("next_state", moment["state"]))
            case "mask":
                return moment["info"]["action_mask"].astype(self._arguments.reading.pick("mask", (bool, "int8")))
        raise CannotDrive(f"{self.name} takes a {ours.replace('_', ' ')}, and there is none when we call it.")

    def __call__(self, moment: Moment) -> Any:
        given = {
            name: moment[ours] if ours in moment else self._part(ours, moment) for name, ours in self.parts.items()
        }
        given |= {name: given[name][axis] for name, (_, axis) in self._coordinates.items()}
        try:
            return self._call(**{name: getattr(self._agent, own) for name, own in self._tables.items()}, **given)
        except Exception:
            if self._is_hook and "gamma" not in map(self._arguments.request.meaning, self.code.read):
                self._arguments.reading.doubt("exception", f"Your loop may never call {self.name}.")
            raise
