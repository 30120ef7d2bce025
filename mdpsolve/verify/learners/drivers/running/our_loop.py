"""The loop that we supply for an agent that has none."""

import copy
from functools import lru_cache
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from mdpsolve.errors import listed
from mdpsolve.verify.learners.drivers.bytecode import Code, definitions_beside
from mdpsolve.verify.learners.drivers.reading import CannotDrive
from mdpsolve.verify.learners.drivers.running.exploring import chooser_beside, note_what_may_explore, our_exploration
from mdpsolve.verify.learners.drivers.running.moments import ANY_UPDATE, ENDINGS, AgentMethod, Moment
from mdpsolve.verify.learners.drivers.running.roles import Roles, is_named
from mdpsolve.verify.learners.drivers.supplying.arguments import Arguments
from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.harness.spellings import TRACE_NAMES
from mdpsolve.verify.learners.harness.tables import attributes_of, is_table
from mdpsolve.verify.learners.inspection.flow import Flow
from mdpsolve.verify.learners.inspection.next_action import NextActions

_CLEARING = {"clear", "fill", "zeros_like"}
_EMPTYING = {"zeros", "full", "defaultdict", "dict"}
_NOTHING_YET = {"reward": 0, "done": False, "terminated": False, "truncated": False}


@lru_cache(64)
def _fault_of_its_loop(update: Code, module: str, algorithm: str) -> Finding | None:
    """Ours takes the place of any loop of the user's, and must not hide what that one does with A'."""
    functions = (*update.functions, *chain.from_iterable(definitions_beside(update, module)))
    files = dict.fromkeys(each.__code__.co_filename for each in functions)
    return NextActions(Flow(files)).in_functions(update.functions, algorithm)


class OurLoop:
    """Choose, step and update. An agent in the style of `agent_start`, `agent_step` and `agent_end` is a special
    case: its update returns the next action, and another method takes the last reward.
    """

    def __init__(self, agent: object, roles: Roles, arguments: Arguments) -> None:
        self._agent, self._roles, self._arguments = agent, roles, arguments
        self._reading, self._env = arguments.reading, arguments.env
        own = self._method(roles.begin or roles.choose)
        self._first = own or chooser_beside(agent, roles, arguments)
        self._choose = None if roles.begin else self._first
        self._update, self._finish = self._method(roles.update), self._method(roles.begin and roles.finish)
        self._last = self._method(roles.last_update)
        self._steps = [each for each in (self._first, self._update, self._finish, self._last) if each]
        driven = [each.name for each in self._steps if each.name in roles.names]
        self._planning = [AgentMethod(agent, name, roles.code(name), arguments) for name in roles.planning(driven)]
        self._steps += self._planning
        driven += [each.name for each in self._planning]
        self._before, self._after = (
            [AgentMethod(agent, name, roles.code(name), arguments, is_hook=True) for name in names]
            for names in (roles.before(driven), roles.after(driven))
        )
        if not self._update and not any("reward" in each.takes or "rewards" in each.takes for each in self._after):
            raise CannotDrive(
                f"{roles.owner.__name__} has no method that we know to take a reward or an episode.",
                "We look for one like update(state, action, reward, next_state, done), or train(env, episodes).",
            )
        takes = self._update.takes if self._update else set()
        self._draws_ahead = "next_action" in takes
        if self._draws_ahead and self._update and (algorithm := roles.request.algorithm):
            fault = _fault_of_its_loop(self._update.code, roles.owner.__module__, algorithm)
            self._reading.faults_in_its_text |= {fault.codes[0]: fault} if fault else {}
        self._ending = {} if takes & ENDINGS or self._finish or self._last else self._marks_of_the_end()
        self._keeps = self._where_it_keeps_its_next_action()
        if self._keeps is not None and (not roles.choose or "epsilon" in roles.takes(roles.choose)):
            self._reading.doubt(
                "exploration", "Its update chooses the next action, perhaps by another epsilon than ours."
            )
        draws_for_itself = roles.begin or self._keeps is not None or self._first is not own
        self._explored = None if draws_for_itself else our_exploration(agent, roles, arguments)
        self._reading.has_our_policy |= not (self._first or self._explored)
        self._traces: dict[str, Any] = {}
        """Those that only a loop could clear, as they were at first."""
        self._settle_a_lone_state(takes)
        self._describe(takes)

    def _method(self, name: str | None) -> AgentMethod | None:
        return AgentMethod(self._agent, name, self._roles.code(name), self._arguments) if name else None

    def _marks_of_the_end(self) -> Moment:
        """An update that takes no `done` may look for a special next state."""
        if not self._update:
            return {}
        code, parts = self._update.code, self._update.parts
        marks: Moment = {
            ours: None for name, ours in parts.items() if ours.startswith("next_") and code.compares_with_none(name)
        }
        marks = self._reading.pick("None at the end", (marks, {})) if marks else {}  # it may only refuse a None
        word = next((text for text in code.texts if text.lower() in ("terminal", "terminal_state")), None)
        if word or "legal_actions" in (*self._reading.supplied.values(), *parts.values()):
            marks = self._reading.pick("end", ({"next_state": word or "terminal"}, {})) | marks
        return marks

    def _where_it_keeps_its_next_action(self) -> str | None:
        """An update that draws the next action itself may return it, or leave it in an attribute."""
        update, roles = self._update, self._roles
        if not (update and self._choose and self._choose.function in update.code.functions) or self._draws_ahead:
            return None
        found = (name for name in update.code.attributes_written if roles.request.meaning(name) == "next_action")
        return next((name for name in found if name not in self._choose.code.attributes_read), "")

    def _settle_a_lone_state(self, takes: set[str]) -> None:
        """With one state only, an agent that remembers the last is given the next."""
        update = self._update
        stores_an_episode = any(self._roles.reads(each.name, "gamma") for each in self._after)
        if (
            update
            and stores_an_episode
            and not (self._roles.reads(update.name, "gamma") or self._roles.request.may_be_monte_carlo)
        ):
            self._reading.doubt(ANY_UPDATE, "We let it learn after each episode, and it may expect to after each step.")
        if update and update.name == self._roles.begin:
            self._reading.doubt("update transition", f"We began each episode by giving {update.name} a reward of 0.")
        if not update or {"state", "next_state"} <= takes:
            return
        if self._roles.begin or ("action" not in takes and self._first and not stores_an_episode):
            for method in (update, *self._planning):
                method.rename({"state": "next_state"})
        kept = {*self._choose.code.attributes_written} & {*update.code.attributes_read} if self._choose else ()
        is_sure = "next_state" in update.takes and {"state", "action"} <= {*map(self._roles.request.meaning, kept)}
        if not (self._roles.begin or is_sure or (stores_an_episode and {"state", "action"} <= takes)):
            which = "after" if "next_state" in update.takes else "before"
            self._reading.doubt(ANY_UPDATE, f"We gave {update.name} the state from {which} the step.")

    def _describe(self, takes: set[str]) -> None:
        def shown(methods: list[AgentMethod]) -> str:
            return " and ".join(f"{each.name}({', '.join(each.parts)})" for each in methods)

        times = {"before each episode": self._before, "in each": self._steps, "after each": self._after}
        if not self._before:
            times = {"in each episode": self._steps, "after each": self._after}
        said = "; ".join(f"{shown(methods)} {when}" for when, methods in times.items() if methods)
        self._reading.remark(f"It was driven by our loop, which calls {said}.")
        self._reading.is_in_our_loop = True
        # A plain `done` could be meant to include a cut-off, or not.
        self.sees_cut_offs = {"terminated", "truncated"} <= takes
        called = (*self._before, *self._steps, *self._after)
        self.driven = [each.name for each in called if each.name in self._roles.names]
        note_what_may_explore(self._roles, self.driven, self._arguments)
        if left := self._roles.left_out(self.driven):
            said = f"Our loop never calls {listed(left)}. If yours does, verify a function that holds your loop."
            self._reading.doubt("update traces window last-step next-action exploration no-convergence", said)
        hooks = [each for each in (*self._before, *self._after) if not is_named("decay", each.name)]
        if not (left or hooks or self._roles.begin or _CLEARING & {*self._roles.code(*self.driven).read}):
            self._leave_traces_to_us()

    def _leave_traces_to_us(self) -> None:
        attributes = attributes_of(self._agent).items()
        self._traces = {name: copy.deepcopy(x) for name, x in attributes if TRACE_NAMES.fullmatch(name) and is_table(x)}
        # One that makes an empty table may be trying to clear them, and we must not hide it if that fails.
        code = self._roles.code(*self.driven)
        if self._traces and _EMPTYING.isdisjoint(code.read) and not code.drops_a_result:
            said = f"None of its methods clears {listed([*self._traces])}, so we did before each episode."
            self._reading.remark(f"{said} Your loop must too.")
        else:
            self._traces = {}
            self._reading.doubt("traces", "None of its methods seems to clear its traces, so your loop may do that.")

    def _clear_traces(self) -> None:
        """A data frame keeps its rows, which the agent adds beside those of its table."""
        for name, first in self._traces.items():
            own = getattr(self._agent, name)
            setattr(self._agent, name, own * 0 if hasattr(own, "loc") else copy.deepcopy(first))

    def _chosen(self, method: AgentMethod | None, state: Any, info: Any, episode: int) -> Any:
        """It may give an action, an action with more to say about it, or the chance of each."""
        given = method(_NOTHING_YET | {"state": state, "info": info, "episode": episode}) if method else 0
        if isinstance(given, np.ndarray) and given.shape == (self._env.nA,) and given.dtype.kind == "f":
            return np.random.choice(self._env.nA, p=given)
        action = given[0] if isinstance(given, tuple) else given
        return self._explored(state, action) if self._explored else action

    def _following(self, returned: Any, moment: Moment) -> Any:
        if self._draws_ahead:
            return moment["next_action"]
        if self._roles.begin or (self._keeps is not None and isinstance(returned, Integral)):
            return returned
        if self._keeps:
            return getattr(self._agent, self._keeps)
        return self._chosen(self._choose, moment["next_state"], moment["info"], moment["episode"])

    def _play(self, episode: int) -> None:
        state, info = self._env.reset()
        self._clear_traces()
        for hook in self._before:
            hook({"state": state, "info": info, "episode": episode})
        action, steps = self._chosen(self._first, state, info, episode), []
        while True:
            after, reward, terminated, truncated, info = self._env.step(action)
            ended = terminated or truncated
            moment = {"state": state, "action": action, "reward": reward, "next_state": after, "info": info}
            moment |= {"terminated": terminated, "truncated": truncated, "done": ended, "episode": episode}
            if self._draws_ahead:
                moment["next_action"] = self._chosen(self._choose, after, info, episode)
            steps.append(moment)
            update = (self._finish if ended else None) or (self._last if terminated else None) or self._update
            told = moment | self._ending if terminated else moment
            returned = update(told) if update else None
            for method in self._planning:
                method(told)
            if ended:
                break
            state, action = after, self._following(returned, moment)
        for hook in self._after:
            hook(moment | {"steps": steps})

    def run(self, episodes: int) -> None:
        is_numbered = any("episode" in each.takes for each in (*self._before, *self._steps, *self._after))
        first = self._reading.pick("first episode", (0, 1)) if is_numbered else 0
        for episode in range(first, first + episodes):
            self._play(episode)


def step_by_step(agent: object, name: str, roles: Roles, arguments: Arguments) -> None:
    """For an agent whose method takes the step itself, so that we only begin each episode and see when it is over."""
    step, env = AgentMethod(agent, name, roles.code(name), arguments), arguments.env
    before, after = (
        [AgentMethod(agent, each, roles.code(each), arguments, is_hook=True) for each in names]
        for names in (roles.before([name]), roles.after([name]))
    )
    hooks = "".join(f", {each.name} {when}" for when, some in (("first", before), ("last", after)) for each in some)
    arguments.reading.remark(f"In each episode we called {name} until it was over{hooks}.")
    driven = [each.name for each in (step, *before, *after)]
    if left := [*dict.fromkeys([*roles.left_out(driven), *roles.preparing(driven)])]:
        arguments.reading.doubt(f"{ANY_UPDATE} exploration no-convergence", f"Our loop never calls {listed(left)}.")
    for episode in range(arguments.values["episodes"]):
        played = env.played
        env.reset()
        for hook in before:
            hook({"state": env.present, "episode": episode})
        while not env.has_ended:
            step({"state": env.present, "episode": episode})
            if env.played != played + 1:
                raise CannotDrive(f"We took {name} to take a step of an episode, and it does not.")
        for hook in after:
            hook({"episode": episode})
