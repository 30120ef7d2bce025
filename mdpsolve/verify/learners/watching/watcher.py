"""Following a program from one training loop to the next, and leaving each as soon as its evidence suffices."""

import builtins
import random
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from types import FrameType
from typing import Any

from mdpsolve.verify.learners.drivers.running.roles import is_named
from mdpsolve.verify.learners.findings import LearnerReport
from mdpsolve.verify.learners.harness.user_code import raised
from mdpsolve.verify.learners.programs.running import Program
from mdpsolve.verify.learners.programs.written_steps import STEP_HOOK
from mdpsolve.verify.learners.watching.episodes import OpenEpisode, OpenEpisodes
from mdpsolve.verify.learners.watching.judging.examination import Examination, Expectations
from mdpsolve.verify.learners.watching.judging.without_a_rule import never_plays_again
from mdpsolve.verify.learners.watching.loops import TrainingLoop, agree, counted
from mdpsolve.verify.learners.watching.recording.interception import Interception, Method, StepCall
from mdpsolve.verify.learners.watching.recording.own_dynamics import OwnDynamics, Walk
from mdpsolve.verify.learners.watching.recording.ownership import ownership
from mdpsolve.verify.learners.watching.recording.recording import Ending, Recording, planning_moments
from mdpsolve.verify.learners.watching.recording.shadows import spliced
from mdpsolve.verify.learners.watching.recording.signatures import StepResult
from mdpsolve.verify.learners.watching.recording.staging import Staging
from mdpsolve.verify.learners.watching.recording.variables import Scope, write_back
from mdpsolve.verify.learners.watching.recording.worlds import (
    World,
    observed,
    position,
    restarted,
)
from mdpsolve.verify.learners.watching.runs import by_place
from mdpsolve.verify.learners.watching.sites import (
    Site,
    episode_loop,
    innermost_loop,
    site_of,
    training_frames,
    user_frames,
)
from mdpsolve.verify.learners.watching.tables.candidates import candidates

_SUBTLE_CALLS = {"randn", "normal", "standard_normal", "gauss", "gumbel", "exp", "softmax", "sqrt"}
_GROWTH, _MOST_STEPS = 2.5, 17_000
_OUT_OF_TIME = "No fault had shown when its time ran out, but we had seen too little. A longer --timeout gives it more."
_LONGEST_EPISODE, _MOST_SETTINGS, _REPEATS_PER_LOOP, _PATIENCE_AFTER = 600, 6, 30, 2.0


class ProgramWatcher:
    def __init__(self, program: Program, question: Expectations, seed: int, seconds: float) -> None:
        """`seconds` is the longest that one loop is watched."""
        self._program, self._question, self._seconds = program, question, seconds
        self._rng = random.Random(seed)
        self._loops: dict[Site, list[TrainingLoop]] = {}
        self._alike: defaultdict[Site, list[TrainingLoop]] = defaultdict(list)
        """The loops that step at one line, wherever they were called from."""
        self._episodes = OpenEpisodes()
        self._latest: TrainingLoop | None = None
        self._spent: set[Site | None] = set()
        """The resets that have led to nothing new."""
        self._repeats: Counter[Site | None] = Counter()
        self._never_staged: set[Ending] = set()
        self._interception = Interception(program.source, self)
        self._follows_own_dynamics = True
        self._stepping: tuple[FrameType, range] | None = None
        """The innermost loop around the last step."""

    def install(self) -> None:
        self._interception.install()
        steps = self._program.step_marker.steps
        vars(builtins)[STEP_HOOK] = OwnDynamics(steps, self, self._interception, self._is_worth_following)
        self._program.skipping.is_watched = self._is_learning_at
        self._program.skipping.wants_another = self._wants_another
        self._program.skipping.around_a_round = self._around_a_round
        self._program.on_error = self._note_error
        self._program.skipping.defined = self._interception.function

    def _is_worth_following(self, took_the_last_step: bool) -> bool:
        """Other code inside the loop that took the last step plans or looks ahead."""
        frame, lines = self._stepping or (None, range(0))
        is_inside = frame in user_frames(self._program.source) and frame is not None and frame.f_lineno in lines
        return self._follows_own_dynamics and (took_the_last_step or not is_inside)

    def _meddled(self) -> bool:
        """Whether we changed the rewards of loops that learnt nothing, and that may build the real environment."""
        loops = [x for x in chain.from_iterable(self._loops.values()) if isinstance(x.staging.world.env, Walk)]
        for loop in loops:
            self._finish(loop)
        came_first = loops and loops[0] is next(iter(self._loops.values()))[0]
        return bool(came_first) and not any(loop.examination.watched for loop in loops)

    def begin_again(self, is_our_call: bool = False) -> None:
        self._question = self._question._replace(is_our_call=is_our_call)
        self._loops, self._episodes, self._latest, self._interception.is_listening = {}, OpenEpisodes(), None, True
        self._spent.clear()
        self._alike.clear()

    def relent(self) -> bool:
        """Begin again without an ending of ours at which a learner broke off, or without needless meddling."""
        last = {x.staging.recording.steps[-1].ending for x in chain.from_iterable(self._loops.values()) if x.error}
        self._never_staged = last & {Ending.STAGED, Ending.CUT_OFF}
        self._follows_own_dynamics = not self._meddled()
        if relents := bool(self._never_staged) or not self._follows_own_dynamics:
            self.begin_again()
        return relents

    def _note_error(self, error: BaseException) -> None:
        """A learner that breaks off has not passed, however right its first updates were."""
        if (loop := self._latest) and not (loop.is_finished or loop.staging.recording.is_prolonged):
            for frame, line in traceback.walk_tb(error.__traceback__):
                name = frame.f_code.co_filename
                if frame in loop.lines and self._program.source.share_a_loop(name, line, loop.lines[frame]):
                    loop.error = f"While it learnt from rewards and ends of ours, it raised {raised(error)}."

    def _own_modules(self) -> set[str]:
        return {module.__name__ for module in self._program.modules}

    def _scopes(self, frames: list[FrameType]) -> list[Scope]:
        functions = [frame.f_locals for frame in frames if frame.f_code.co_name != "<module>"]
        return [vars(self._program.modules[0]), *functions, *map(vars, self._program.modules[1:])]

    def _look(self, loop: TrainingLoop, is_ours: bool = True) -> None:
        loop.staging.recording.look(self._scopes(loop.frames), is_ours)

    def _is_learning_at(self, frame: FrameType) -> bool:
        """Whether to break off at this line would end a loop that has more to show."""
        return any(
            loop.lines[frame] in self._program.source.loop_around(frame.f_code.co_filename, frame.f_lineno)
            for loop in chain.from_iterable(self._loops.values())
            if frame in loop.lines and not loop.is_finished
        )

    def _is_amid_training(self, frames: list[FrameType]) -> bool:
        """Trial runs may have no loop of their own, as in `sum(play() for _ in range(20))`."""
        innermost = innermost_loop(frames, self._program.source)
        return innermost is not None and self._is_learning_at(innermost[0])

    def _wants_another(self) -> bool:
        """Only of a loop that learns as it goes. Another may gather episodes to learn from afterwards."""
        if (loop := self._latest) is None or loop.is_finished:
            return False
        recording = loop.staging.recording
        recording.is_prolonged = recording.is_prolonged or any(x[0].is_well_named for x in candidates(recording))
        has_played = recording.episodes > loop.prolonged_after
        loop.prolonged_after = recording.episodes
        return recording.is_prolonged and has_played

    @contextmanager
    def _around_a_round(self, count: int) -> Iterator[None]:
        """What a round changes is planning, unless it takes a step."""
        if (loop := self._latest) is None or loop.is_finished:
            yield
            return
        recording = loop.staging.recording
        moments = planning_moments((now := len(recording.steps)) - 1)
        if not count:
            self._look(loop)
        yield
        if loop is self._latest and now == len(recording.steps):
            if count < len(moments):
                recording.note_changes(self._scopes(loop.frames), moments[count])
            else:
                recording.has_planned.add(now)

    def _leave(self, site: Site | None, frames: list[FrameType], loops: int) -> BaseException:
        """A loop that is entered again and again lies in another, over runs, which is then left too."""
        self._repeats[site] += 1
        self._spent.discard(site)
        return self._program.skipping.leave(loops + self._repeats[site] // _REPEATS_PER_LOOP, frames)

    def reset(self, env: Any, call: Method, options: dict[str, Any]) -> Any:
        frames = user_frames(self._program.source)
        site = site_of(frames, self._program.source, self._own_modules())
        if site in self._spent and not self._is_amid_training(frames):
            raise self._leave(site, frames, 1)
        if (loop := self._latest) and not loop.is_finished and loop.staging.recording.episodes < 200:
            self._look(loop)  # while the variables of the last step still stand
        if loop and loop.staging.recording.episodes == 1:
            loop.idle_resets += 1
        self._program.skipping.episode_loop = episode_loop(frames, self._program.source, 1)
        result = restarted(env, call, options, self._rng)
        observation, info = observed(env, result, self._program.source)
        state = None if observation is None else spliced(observation)
        is_placed = state == position(env)
        self._episodes.begin(env, OpenEpisode(state, info, options.get("seed"), site, is_placed=is_placed))
        return result

    def enters_a_loop(self) -> None:
        """An episode may be left at a cap in the very state in which the next begins."""
        self._episodes.leave_those_without_a_reset()

    def _has_left_an_extreme(self, loop: TrainingLoop, frames: list[FrameType]) -> bool:
        """One setting of a sweep is enough, unless it is an extreme, such as an epsilon of 0."""
        if not loop.switches:
            return loop.is_finished and loop.examination.is_extreme
        scopes = self._scopes(frames)
        if has_left := any(variable.value(scopes) != value for variable, value in loop.switches.items()):
            self._finish(loop)
        return has_left

    def _loop_at(self, frames: list[FrameType], move: StepCall) -> TrainingLoop:
        program = self._program
        site = site_of(frames, program.source, self._own_modules())
        runs = self._loops.setdefault(site, [])
        if not runs or (len(runs) < _MOST_SETTINGS and self._has_left_an_extreme(runs[-1], frames)):
            named = [frame for frame in frames if frame.f_code.co_name != "<module>"]
            where = f"{Path(frames[-1].f_code.co_filename).name}, line {frames[-1].f_lineno}"
            place = f"`{named[-1].f_code.co_qualname}` ({where})" if named else where
            owned = ownership(frames, program.source)
            recording = Recording(place, self._own_modules(), owned)
            recording.ignored |= self._never_staged & {Ending.STAGED}
            world = World(move.env, move.again, self._rng, program.source)
            is_subtle = bool(program.source.called & owned.own & _SUBTLE_CALLS) or owned.habits.adds_noise
            staging = Staging(recording, world, self._rng, is_subtle)
            staging.cuts_off = Ending.CUT_OFF not in self._never_staged
            runs.append(TrainingLoop(staging, Examination(staging, program.source, self._question)))
            earlier = self._alike[site_of(training_frames(frames, program.source), program.source, self._own_modules())]
            runs[-1].is_finished = agree(earlier)
            earlier += runs[-1:] * (not runs[-1].is_finished)
        return runs[-1]

    def _finish(self, loop: TrainingLoop) -> None:
        if not loop.is_finished:
            if loop is self._latest:
                self._look(loop)
            self._check(loop, is_last=True)

    def _check(self, loop: TrainingLoop, is_last: bool, is_late: bool = False) -> None:
        """The clock may withhold a pass but never give one, or a slow machine would pass what a quick one fails."""
        self._program.patience.rest()
        loop.next_check *= _GROWTH
        is_settled = loop.examination.is_settled(is_last or is_late)
        if is_late and not (is_settled or is_last):
            loop.examination.doubts("timeout", _OUT_OF_TIME)
        loop.is_finished = is_settled or is_last or is_late
        loop.switches = loop.examination.switches()
        if self.has_seen_a_learner():
            self._program.patience.seconds = min(self._program.patience.seconds, _PATIENCE_AFTER)
        self._program.patience.renew()

    def _observe(self, loop: TrainingLoop, frames: list[FrameType], age: int) -> None:
        """Before a step, of which its episode has had so many."""
        before, self._latest = self._latest, loop
        if before and before is not loop and not before.is_finished:
            self._look(before)
        loop.frames, loop.lines = frames, {frame: frame.f_lineno for frame in frames}
        if loop.staging.recording.lowered and loop.staging.recording.keep_above_zero(self._scopes(frames)):
            write_back(frames)
        self._look(loop, is_ours=before is loop)
        steps = len(loop.staging.recording.steps)
        is_last, is_late = steps > _MOST_STEPS, time.process_time() - loop.began > self._seconds
        if is_last or is_late or (age % _LONGEST_EPISODE == 0 and steps >= loop.next_check):
            self._check(loop, is_last, is_late)
        if loop.examination.waits_for_greed and not loop.is_finished:
            loop.staging.recording.hasten(self._scopes(loop.frames), is_first=not age)
            write_back(frames)

    def step(self, move: StepCall) -> StepResult:
        self._program.patience.renew()
        frames = user_frames(self._program.source)
        if len(frames) == 1 and not innermost_loop(frames, self._program.source):
            return move.outcome  # it shows or tests its environment
        if self._latest and self._latest.line and self._latest.line[0] is not frames[-1].f_code:
            self.enters_a_loop()  # a trial run may begin in the state in which training stopped
        episode = self._episodes.of(move)
        loop = episode.loop = episode.loop or self._loop_at(frames, move)
        if episode.has_ended and not loop.is_finished and loop.line != (frames[-1].f_code, frames[-1].f_lineno):
            return move.outcome  # other code steps on after the episode, as to try the policy
        self._stepping = innermost_loop(frames, self._program.source) if not episode.age else self._stepping
        if not loop.is_finished:
            self._observe(loop, frames, episode.age)
        episode.age, loop.line = episode.age + 1, (frames[-1].f_code, frames[-1].f_lineno)
        if loop.is_finished:
            return self._hurried(move, episode, frames)
        self._spent.clear()
        self._repeats.clear()
        self._program.skipping.resume()
        staging = loop.staging
        if episode.age == 1:
            if episode.reset_site:
                staging.recording.resets.add(len(staging.recording.steps))
            else:
                self._program.skipping.episode_loop = episode_loop(frames, self._program.source, 2)
            staging.recording.seeds.append(episode.seed)
            staging.note_mask(episode.state, episode.info)
        outcome = staging.tell(move, episode.state, episode.age == 1)
        seen = staging.recording.steps[-1]
        episode.state, episode.has_ended = seen.next_state, seen.ending is not Ending.NONE
        return outcome

    def _hurried(self, move: StepCall, episode: OpenEpisode, frames: list[FrameType]) -> StepResult:
        """A loop that has nothing more to show is told that its episode is over, and is left at its next reset."""
        if (before := self._latest) and not before.is_finished:
            self._look(before)
        self._latest = None
        was_spent = episode.reset_site in self._spent
        self._spent.add(episode.reset_site)
        if episode.reset_site is None:
            self._episodes.forget(move.env)
            raise self._leave(None, frames, 2) if was_spent else self._program.skipping.leave(1, frames)
        if episode.has_ended or move.form.terminated is None:
            episode.times_left += 1  # a program that never resets comes back to the same episode
            raise self._program.skipping.leave(1 + episode.times_left // _REPEATS_PER_LOOP, frames)
        episode.has_ended = True
        return move.outcome._replace(terminated=True)

    def has_seen_a_learner(self) -> bool:
        return any(loop.is_finished and loop.examination.watched for loop in chain.from_iterable(self._loops.values()))

    def close(self) -> dict[str, LearnerReport]:
        """The learners that were seen, by their place."""
        self._interception.is_listening = False
        for loop in chain.from_iterable(self._loops.values()):
            self._finish(loop)
            if loop.idle_resets > _REPEATS_PER_LOOP:
                loop.examination.concludes(never_plays_again(loop.staging.recording))
            if loop.error:
                loop.examination.doubts("exception", loop.error)
        self._program.patience.rest()
        return by_place(counted(self._loops))

    def fruitless(self) -> list[str]:
        """What to say of the loops that learnt nothing, though they broke off or let an agent explore."""
        found = []
        for loop in (x for x in chain.from_iterable(self._loops.values()) if not x.examination.watched):
            recording = loop.staging.recording
            epsilons = [x for values in recording.own_numbers("epsilon").values() for x in values.values()]
            is_a_trial = is_named("aside", recording.place.partition("(")[0]) or "load" in self._program.source.called
            if loop.error or (any(epsilons) and recording.episodes > _REPEATS_PER_LOOP and not is_a_trial):
                found.append(loop.error or f"No table learnt from the loop in {recording.place}.")
        return found

    @property
    def has_seen_steps(self) -> bool:
        return bool(self._loops)
