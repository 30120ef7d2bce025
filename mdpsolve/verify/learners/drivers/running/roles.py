"""Which of an agent's methods chooses, which learns, and which begin and end an episode."""

import re
from collections.abc import Iterable
from functools import cached_property

from mdpsolve.errors import listed
from mdpsolve.verify.learners.drivers.bytecode import Code, code_of, methods, versions
from mdpsolve.verify.learners.drivers.reading import CannotDrive, DrivingRequest
from mdpsolve.verify.learners.drivers.running.moments import ENDINGS
from mdpsolve.verify.learners.drivers.supplying.arguments import ABSENT, parameters_of
from mdpsolve.verify.learners.harness.spellings import PLANNING_WORDS, coordinates_among, titles, words_in

_RATE = "(eps|epsilon|exploration|explorationrate|alpha|lr|learningrate|rates?|param(eter)?s|schedules?)"
_WORDS = {
    "choose": "(choose|chose|select|get|pick|take|sample|next|decide|make|compute|draw)?(an?|next)?"
    "((e|eps|epsilon)(greedy|soft))?(action|act|move|policy)?(selection)?((e|eps|epsilon)greedy)?|step|predict|.*action.*"
    "|.*greedy.*|behaviou?r.*",
    "begin": "(agent)?(start|begin|first)(step|episode|action)?|querysetstate|reset",
    "finish": "(agent)?(end|last|final|finish|terminal)(step|episode)?",
    "last": ".*(terminal|final|last|end).*",
    "learn": ".*(update|learn|train|improve|backup|fit).*",
    "train": "(train|learn|fit)(ing|agent)?",
    "before": "(on)?((start|begin|new|init|reset|before|pre)(of)?(episode|ep)|episode(start|begin|reset|init))"
    "|(reset|clear|init|zero).*(traces?|eligibility)|reset",
    "after": "(on)?((end|finish|stop|after|post|finali[sz]e|complete)(of)?(episode|ep)"
    "|episode(end|done|finished|over))|flush.*|finish|finali[sz]e",
    "clear": "(clear|reset)(episode)?(memory|buffer|trajectory|history|data)|clearepisode",
    "decay": f"(decay|update|reduce|anneal|adjust|decrease|decrement|step){_RATE}"
    f"|{_RATE}(decay|update|step)|decay|anneal",
    "plan": f"(?!reset|clear).*({PLANNING_WORDS.pattern}).*",
    "setter": "(set|get|init|build|create|make|check|seed|to|from).*",
}


_ASIDE = re.compile(
    r"(?<![a-z])(test|eval|demo)|render|plot|show|print|save(?!_(sample|transition|step))|load|visuali|watch|display"
)
"""Of words that are joined by underscores, since `update_state` has "test" in it, and `update_value` "eval"."""


def is_named(role: str, name: str) -> bool:
    if role == "aside":
        return bool(_ASIDE.search("_".join(words_in(name))))
    return bool(re.fullmatch(_WORDS[role], name.lower().replace("_", "")))


class Roles:
    def __init__(self, owner: type, request: DrivingRequest) -> None:
        self.owner, self.request = owner, request
        self._methods = methods(owner)
        self._takes: dict[tuple[str, bool], list[str | None]] = {}
        self.names = list(self._methods)

    def code(self, *names: str) -> Code:
        return code_of(*(each for name in names for each in versions(self.owner, name)), owner=self.owner)

    def takes(self, name: str, required: bool = False) -> list[str | None]:
        if (name, required) not in self._takes:
            self._takes[name, required] = self._parts(name, required)
        return self._takes[name, required]

    def _parts(self, name: str, required: bool) -> list[str | None]:
        parameters, code = parameters_of(self._methods[name]), code_of(self._methods[name], alone=True)
        coordinates = coordinates_among(parameters)
        return [
            coordinates[each][0] if each in coordinates else self.request.part(each, code)
            for each, parameter in parameters.items()
            if each not in ("self", "cls") and (not required or parameter.default is ABSENT)
        ]

    def is_called(self, name: str, by: Iterable[str]) -> bool:
        return self._methods[name] in self.code(*(each for each in by if each != name)).functions

    def reads(self, name: str, *meanings: str) -> bool:
        return any(self.request.meaning(word) in meanings for word in (*self.code(name).read, *self.code(name).keys))

    def _outermost(self, names: Iterable[str]) -> list[str]:
        names = list(names)
        # `eval` may be a trial run, or the update of a learner that evaluates a policy.
        learns = {name for name in names if self.reads(name, "gamma") and self.code(name).changes_something}
        found = [name for name in names if not is_named("aside", name)] or [name for name in names if name in learns]
        return [name for name in found if not self.is_called(name, found)]

    def _one(self, role: str, found: list[str], usual: str) -> str | None:
        """Where several could serve and their names do not tell, we ask and never guess."""
        if given := self.request.names.get(role):
            return given
        claimed = titles(self.request.algorithm or "")
        found = [name for name in found if not name.startswith("_")] or found
        found = [name for name in found if claimed and titles(name) == claimed] or found
        found = [name for name in found if is_named(usual, name)] or found
        if len(found) > 1:
            raise CannotDrive(
                f"Each of {listed(found)} could be the method to {role} with.",
                f"Name one, as in names={{{role!r}: {found[0]!r}}} (--name {role}={found[0]}).",
            )
        return found[0] if found else None

    @cached_property
    def players(self) -> list[str]:
        """The methods that step through an environment by themselves."""
        return [name for name in self.names if self.code(name).plays and "reward" not in self.takes(name)]

    @cached_property
    def train(self) -> str | None:
        usual = [name for name in self.players if is_named("train", name)]
        learning = [name for name in self.players if self.reads(name, "gamma")]
        return self._one("train", self._outermost(usual or learning or self.players), "train")

    def loops_within(self, outer: str) -> list[str]:
        """As `run_episode` is within an experiment, which may need more than we can give it."""
        inner = [name for name in self.players if self.is_called(name, [outer]) and self.reads(name, "gamma")]
        return found if len(found := self._outermost(inner)) == 1 and "train" not in self.request.names else []

    @cached_property
    def stepper(self) -> str | None:
        """One that takes a step in its environment and learns from it, and leaves the loop to its caller."""
        found = [name for name in self._stepwise() if self.code(name).uses("env", ("step",))]
        found = [name for name in found if self.reads(name, "gamma") and "action" not in self.takes(name)]
        return self._one("train", self._outermost(found), "train")

    def _stepwise(self) -> list[str]:
        return [name for name in self.names if name not in self.players]

    @cached_property
    def begin(self) -> str | None:
        """As `agent_start`: it is given the first state, and returns the first action."""
        found = [name for name in self._stepwise() if is_named("begin", name) and "state" in self.takes(name)]
        is_protocol = self.update and "action" not in self.takes(self.update)
        if found or not is_protocol:
            return found[0] if is_protocol else None
        return self.update if self._also_chooses(str(self.update)) else None

    def _also_chooses(self, update: str) -> bool:
        """As `act(state, reward, done)` does, which is also given an episode's first state."""
        takes = self.takes(update)
        is_acting = is_named("choose", update) and self.code(update).draws
        return is_acting and "next_state" not in takes and not ENDINGS.isdisjoint(takes)

    @cached_property
    def finish(self) -> str | None:
        """As `agent_end`: it is given the last reward, in place of the update."""
        found = (name for name in self._stepwise() if is_named("finish", name) and "reward" in self.takes(name))
        return next(found, None)

    @cached_property
    def last_update(self) -> str | None:
        """As `update_terminal(state, action, reward)`, beside an update that is not told of an end."""
        takers = {name: {*self.takes(name)} for name in self._stepwise() if "reward" in self.takes(name)}
        usual = [name for name, takes in takers.items() if "next_state" in takes and not takes & ENDINGS]
        found = [name for name, takes in takers.items() if "state" in takes and "next_state" not in takes]
        found = [name for name in found if is_named("last", name) and not self.is_called(name, self.names)]
        return found[0] if len(found) == 1 and usual and self.reads(found[0], "alpha") else None

    @cached_property
    def update(self) -> str | None:
        found = [name for name in self._stepwise() if {"reward", "transition"} & {*self.takes(name)}]
        found = self._outermost(name for name in found if name not in (self.finish, self.last_update))
        found = [name for name in found if self.code(name).changes_something]
        return self._one("update", [name for name in found if not is_named("plan", name)] or found, "learn")

    def planning(self, driven: list[str]) -> list[str]:
        """Those of Dyna-Q that its update leaves to the loop: first to remember the step, and then to plan."""
        found = [name for name in self._hooks("plan", driven) if not is_named("setter", name)]
        found = [name for name in found if self.code(name).changes_something and not is_named("aside", name)]
        is_wanted = "planning" in self.request.wanted
        return sorted(found, key=lambda name: self.reads(name, "gamma")) if is_wanted else []

    def _picks_by_epsilon(self, name: str) -> bool:
        return self.code(name).draws and self.reads(name, "epsilon") and not self.reads(name, "gamma")

    @cached_property
    def choose(self) -> str | None:
        found = self._outermost(
            name
            for name in self._stepwise()
            if (is_named("choose", name) or self._picks_by_epsilon(name))
            and "state" in self.takes(name)
            and not {"reward", "action", "next_state"} & {*self.takes(name, required=True)}
        )
        exploring = [name for name in found if self.reads(name, "epsilon")]
        # One that gives the chances of the actions, or the best of them, is seldom the one that acts.
        plain = [name for name in found if not re.search("prob|best|max|value", name.lower())]
        acting = [name for name in plain if name in (exploring or found)]
        if exploring and not (acting or self.code(*exploring).draws):  # it draws from chances that it keeps
            acting = [name for name in plain if self.code(name).draws]
        acting = [name for name in acting if "policy" not in name.lower()] or acting
        return self._one("choose", acting or exploring or found, "choose")

    def _is_a_switch(self, name: str) -> bool:
        """As `stop_learning` and `update_epsilon(value)` are. Only its caller knows when to use one, and with what."""
        code = self.code(name)
        written = {self.request.meaning(each) for each in code.attributes_written}
        return code.only_assigns and bool(written) and written <= {"alpha", "epsilon", "learning", "evaluating"}

    def _hooks(self, role: str, driven: Iterable[str]) -> list[str]:
        found = [name for name in self._stepwise() if is_named(role, name) and name not in driven]
        found = [name for name in found if not self._is_a_switch(name)]
        return [name for name in found if not self.is_called(name, [*driven, *found])]

    def before(self, driven: list[str]) -> list[str]:
        """A `reset` that would also forget the table, or restart a schedule, is not meant for each episode."""

        def forgets(name: str) -> bool:
            code = self.code(name)
            written = {self.request.meaning(each) for each in code.attributes_written}
            clears = self.reads(name, "q", "v") and not re.search(
                "trace|elig", " ".join(code.read + code.attributes_written)
            )
            is_bare = name == "reset" and "state" not in self.takes(name)
            return bool(written & {"q", "v"}) or (is_bare and (clears or "epsilon" in written))

        return [name for name in self._hooks("before", driven) if not forgets(name)]

    def _learns_from_data(self, name: str) -> bool:
        """As pretraining does: it works on the table, with something that is no part of an episode."""
        return self.reads(name, "q", "v") and None in self.takes(name, required=True)

    def after(self, driven: list[str]) -> list[str]:
        """In the order of their calls: learn from the episode, close it, forget it, and let the rates decay."""
        learning = [
            name
            for name in self._stepwise()
            if (is_named("learn", name) or (self.reads(name, "gamma") and self.code(name).changes_something))
            and not is_named("setter", name)
            and not name.lower().startswith(("reset", "clear"))
            and not self._is_a_switch(name)
            and name != "agent_init"
            and not is_named("decay", name)
            and not {"state", "reward", "transition"} & {*self.takes(name, required=True)}
            and name not in driven
        ]
        learning = sorted(self._outermost(learning), key=lambda name: not self.reads(name, "gamma"))
        if len(rivals := [name for name in learning if self.reads(name, "gamma")]) > 1:
            learning = [str(self._one("learn", rivals, "learn")), *learning[len(rivals) :]]
        if driven and any(self.reads(name, "gamma") for name in driven):  # it learns at each step
            learning = [name for name in learning if not (self.reads(name, "gamma") or self._learns_from_data(name))]
        found = [*learning, *(name for role in ("after", "clear", "decay") for name in self._hooks(role, driven))]
        return [name for name in dict.fromkeys(found) if not self.is_called(name, [*driven, *found])]

    def preparing(self, driven: list[str]) -> list[str]:
        """Other methods that set what those set too, such as the action that an episode starts with."""
        kept = {*self.code(*driven).attributes_written}
        others = (name for name in self.names if name not in driven and not self.is_called(name, driven))
        return [name for name in others if not kept.isdisjoint(self.code(name).attributes_written)]

    def left_out(self, driven: list[str]) -> list[str]:
        """Methods that change the agent, and that the user's own loop might call."""
        return [
            name
            for name in self._stepwise()
            if name not in (*driven, "agent_init")
            and not name.startswith("_")
            and not self._is_a_switch(name)
            and not titles(name)  # that of another algorithm
            and not any(is_named(role, name) for role in ("aside", "setter", "before"))
            and not self.is_called(name, [*driven, "__init__", "agent_init"])
            and code_of(*versions(self.owner, name), alone=True).changes_something
            and (is_named("learn", name) or {*self.takes(name, required=True)} != {"state"})
        ]
