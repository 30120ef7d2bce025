"""Verifying one file. This runs in a process of its own, since the file is code.

The file is run and watched. If that shows no learner, the classes and functions that it has defined are called.
"""

import faulthandler
import gc
import json
import os
import pickle
import re
import sys
from collections.abc import Callable, Sequence, Set
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from mdpsolve.errors import MDPError, did_you_mean, listed, quoted
from mdpsolve.learning.algorithms import LEARNERS, Return
from mdpsolve.verify.learners.claims import Claim
from mdpsolve.verify.learners.findings import Finding, LearnerReport
from mdpsolve.verify.learners.grading.choice import verdict_on
from mdpsolve.verify.learners.grading.definitions import Definitions
from mdpsolve.verify.learners.grading.job import UNNAMED, Job
from mdpsolve.verify.learners.grading.uncalled import Call, calls_in_each_mode, training_calls, wants_an_environment
from mdpsolve.verify.learners.harness.spellings import algorithm_named
from mdpsolve.verify.learners.harness.user_code import replaced
from mdpsolve.verify.learners.inspection.arithmetic import wrong_arithmetic
from mdpsolve.verify.learners.inspection.flow import Flow
from mdpsolve.verify.learners.inspection.next_action import NextActions
from mdpsolve.verify.learners.programs.patience import Patience
from mdpsolve.verify.learners.programs.running import Program
from mdpsolve.verify.learners.programs.stand_ins import seed_everything
from mdpsolve.verify.learners.watching.judging.examination import Expectations
from mdpsolve.verify.learners.watching.watcher import ProgramWatcher

_MOST_TROUBLES_SHOWN = 3
_OF_AN_ENVIRONMENT = {"exploration", "transition", "zero", "endless", "same-seed", "time-limit"}
"""Failures that may come of running on another environment than its own."""
_OF_A_SETTING = {"exploration", "not-finite", "step-size"}
_VAGUE_CODES = {"update", "protocol", "exception", "shape"}


class Submission:
    def __init__(self, job: Job, scratch: Path, give_up: Callable[[LearnerReport], None]) -> None:
        """`give_up` is called from another thread when the time is over."""
        self._file, self._function, self._request = job
        request, self._driven = job.request, dict[str, LearnerReport]()
        patience = Patience(request.seconds, lambda: give_up(self._out_of_time()))
        self._program = Program(job.file, scratch, patience, request.algorithm)
        lambda_ = None
        if request.lambda_ is not None:
            lambda_ = Claim.of(request.subject, request.n, request.lambda_).settings[0].lambda_
        question = Expectations(request.algorithm, request.strict, request.n, lambda_)
        self._watcher = ProgramWatcher(self._program, question, request.seed, request.seconds / 5)
        self._variables: dict[str, Any] = {}
        self._has_stepped = False
        self._fruitless: Sequence[str] = ()

    def _out_of_time(self) -> LearnerReport:
        """A learner that runs long must not hide another's bug."""
        failed = {place: each for place, each in [*self._driven.items()] if each.verdict == "fail"}
        stopped = self._request.timed_out()
        return replace(verdict_on(failed, None), remarks=stopped.reasons) if failed else self._or_as_read(stopped)

    def _or_as_read(self, report: LearnerReport) -> LearnerReport:
        """Where running the file decides nothing, its text may still show a bug."""
        if report.verdict != "inconclusive" or self._function or self._request.is_rule:
            return report
        flow, claim = Flow([*self._program.source.trees]), self._request.algorithm
        read = NextActions(flow).in_file(self._file, claim)
        if read is None and (claim is None or LEARNERS[claim].return_ is Return.ONE_STEP):
            read = fault.report(self._request.subject) if (fault := wrong_arithmetic(flow, self._file)) else None
        of_the_run = " ".join(("A run decided nothing.", *map(str.strip, report.reasons)))
        return report if read is None else replace(read, remarks=(of_the_run, *report.remarks))

    @property
    def _definitions(self) -> Definitions:
        return Definitions(self._program, self._variables, self._request)

    def _named(self, name: str) -> LearnerReport:
        if callable(function := self._variables.get(name)):
            return self._definitions.called(function, self._request.algorithm)
        if self._program.troubles:
            raise self._nothing_found()
        module = self._variables["__name__"]
        own = [each for each, value in self._variables.items() if getattr(value, "__module__", None) == module]
        hint = did_you_mean(name, own) or f" It defines {', '.join(own) or 'nothing'}."
        raise MDPError(f"the file has no function {quoted(name)}.{hint} Name one as {self._file.name}:FUNCTION.")

    def _nothing_found(self) -> Finding:
        troubles, missing = self._program.troubles[:_MOST_TROUBLES_SHOWN], self._program.stand_ins.missing
        needs = [f"It imports {listed(missing)}, which we could not find."] * bool(missing)
        if troubles:
            said = "No learner had been seen by then." + " We need an environment's `step`." * (not self._has_stepped)
            return Finding(troubles[0].code, *(each.text for each in troubles), *needs, said, verdict="inconclusive")
        if self._has_stepped:
            said = "It steps through an environment, but no table among its variables learnt from that."
            advice = "We need a table of Q or V that is updated as it goes: an array, lists or a dict."
        else:
            said = "No learner was found: it steps through no environment, and defines none that we can call."
            advice = "We need a loop over an environment with `reset` and `step`, or a class or function that learns."
        return Finding("adapter", said, *needs, advice, verdict="inconclusive")

    def _with_the_uncalled(self, watched: dict[str, LearnerReport]) -> LearnerReport:
        """A file may train one of its learners, and leave another to a line that is commented out."""
        reports = dict(watched)

        def is_unseen(name: str) -> bool:
            named = algorithm_named(name.rpartition(".")[2])
            was_run = any(re.search(rf"[`.]{re.escape(name)}[`.]", place) for place in reports)
            return bool(named) and not was_run and all(each.subject != named for each in reports.values())

        for call in calls_in_each_mode(self._program):
            if all(each.subject != call.name for each in watched.values()):
                reports |= {
                    f"{place}, in {call.text}": x for place, x in self._decided_by(call, {"exploration"}).items()
                }
        if any(map(is_unseen, self._program.source.defined)):
            for call, *_ in training_calls(self._program):
                if is_unseen(call.name) and not call.lent:
                    reports |= self._decided_by(call, {"exploration"})  # its epsilon is what the run left of it
            has_no_limit = any(each.traits.is_spared_a_limit for each in watched.values())
            called = self._definitions.among(is_unseen).items()
            reports |= {place: x for place, x in called if not (has_no_limit and x.code == "time-limit")}
        return verdict_on(reports, None)

    def _watched_or_driven(self, watched: dict[str, LearnerReport]) -> LearnerReport:
        algorithm = self._request.algorithm
        seen = verdict_on(watched, algorithm) if watched else None
        meant = [x for x in watched.values() if x.subject == algorithm or (not algorithm and x.subject != UNNAMED)]
        if self._program.own_error and not any(meant):
            raise self._program.own_error
        # Planning that we could not follow may show in the short runs of a call.
        if seen is not None and meant and (seen.verdict, seen.codes) != ("inconclusive", ("planning",)):
            return seen if algorithm else self._with_the_uncalled(watched)
        learners = self._definitions.learners()
        if seen is not None and len(learners) <= (len(watched) if seen.verdict == "fail" else 0):
            return seen
        # A function that takes no environment brings its own, and is better judged on that.
        is_self_contained = seen is None and not (learners and all(map(wants_an_environment, learners.values())))
        if is_self_contained and (called := self._watched_in_our_calls(learners, may_lend=not learners)) is not None:
            return called
        driven = self._definitions.driven(learners, self._driven) if learners else None
        if driven and driven.traits.is_in_our_loop and (doubt := self._on_its_own_loop(seen)):
            return doubt.report(driven.subject, remarks=driven.remarks)
        if seen is not None:
            # It ran on its own environment, and an algorithm that we do not know is wrong only if it claims another.
            vague = _VAGUE_CODES - ({"update"} if algorithm else set())
            is_sure = driven is not None and driven.verdict != "inconclusive" and vague.isdisjoint(driven.codes)
            return driven if driven is not None and is_sure else seen
        if driven is None:
            raise self._nothing_found()
        is_open = driven.verdict == "inconclusive" and any(map(wants_an_environment, learners.values()))
        called = self._watched_in_our_calls(learners, may_lend=True) if is_open else None
        return driven if called is None else called

    def _on_its_own_loop(self, seen: LearnerReport | None) -> Finding | None:
        """An agent that passes in our loop does not vouch for one that the file runs."""
        reasons = seen.reasons if seen is not None and seen.verdict == "inconclusive" else self._fruitless
        said = "Its agent is right in our loop, so look at what the file's own loop gives it, and when."
        return Finding("no-replay", *reasons, said, verdict="inconclusive") if reasons else None

    def _decided_by(self, call: Call, doubtful: Set[str] = frozenset()) -> dict[str, LearnerReport]:
        """Without the failures whose codes are `doubtful`."""
        self._watcher.begin_again(is_our_call=True)
        with replaced(vars(self._program.source), {"is_given_gym": bool(call.lent)}):
            self._program.attempt(call.make, call.text)
        doubtful = doubtful | (_OF_AN_ENVIRONMENT if call.lent else set())
        seen = self._watcher.close().items()
        return {place: x for place, x in seen if x.verdict != "inconclusive" and doubtful.isdisjoint(x.codes)}

    def _watched_in_our_calls(self, learners: dict[str, object], may_lend: bool) -> LearnerReport | None:
        """Those of its `learners` that this does not decide are driven. None if it decides none that counts."""
        algorithm, reports, calls = self._request.algorithm, dict[str, LearnerReport](), []
        has_missed_one = False
        for ways in training_calls(self._program):
            if ways[0].lent and not may_lend:
                has_missed_one |= ways[0].learns
                continue
            tried = ((each, self._decided_by(each)) for each in ways)
            call, decided = next((each for each in tried if each[1]), (ways[0], {}))
            if decided:
                reports |= decided
                where = f", on {call.lent}" * bool(call.lent)
                calls.append(f"The file trains nothing as it stands, so we called {call.text}{where}.")
            has_missed_one |= call.learns and not decided
        is_partial = has_missed_one or len(reports) < len(learners)
        if not reports or (algorithm and is_partial and all(x.subject != algorithm for x in reports.values())):
            return None
        if is_partial and verdict_on(reports, algorithm):
            called = {*re.findall(r"\w+", " ".join((*calls, *reports)))}
            others = self._definitions.among(lambda name: not {*name.split(".")} <= called)
            if not (others or algorithm):
                return None
            reports |= others
        report = verdict_on(reports, algorithm)
        return replace(report, remarks=(*calls, *report.remarks))

    def _assumptions(self) -> list[str]:
        program, found = self._program, []
        if program.source.imports_old_gym:
            version = "version 0.25" if program.source.has_an_old_reset else "version 0.26"
            version = "a version before 0.26, which shows no cut-off" if program.source.is_old_style else version
            found.append(f"It imports `gym`. We assumed {version}, and served it from Gymnasium.")
        found += [f"{old} is retired, so {new} took its place." for old, new in program.old_gym.served.items()]
        answers = program.questions.answers
        found += [f"It asks for {name}, and was given {value}." for name, value in answers.items()]
        found += ["We took it to be for pandas before 1.0, whose argmax gave a label."] * program.has_the_oldest_pandas
        if program.stand_ins.missing:
            found.append(f"It ran without {listed(program.stand_ins.missing)}, which we could not find.")
        return found + [
            f"{each.text} We went on from the next statement." for each in program.troubles[:_MOST_TROUBLES_SHOWN]
        ]

    def _as_run(self) -> LearnerReport:
        request, function = self._request, self._function or ("update" if self._request.is_rule else None)
        is_watched = function is None and not request.needs_our_environment
        seed_everything(request.seed)
        self._watcher.install()
        is_done = self._watcher.has_seen_a_learner if is_watched else lambda: False
        self._variables = self._program.run("__main__" if is_watched else "submission", is_done)
        if is_watched and self._watcher.relent():
            self._program.run("__main__", is_done)
        watched, self._has_stepped = self._watcher.close(), self._watcher.has_seen_steps
        self._fruitless = self._watcher.fruitless() if is_watched else ()
        report = self._named(function) if function else self._watched_or_driven(watched if is_watched else {})
        guesses = self._program.questions.guesses
        if guesses and report.verdict == "fail" and _OF_A_SETTING.issuperset(report.codes):
            said = f"That may come of the value that we gave {listed(guesses)}."
            report = replace(report, verdict="inconclusive", reasons=(*report.reasons, said), codes=("adapter",))
        return replace(report, remarks=(*report.remarks, *self._assumptions()))

    def judged(self) -> LearnerReport:
        try:
            return self._or_as_read(self._as_run())
        except Finding as finding:
            return self._or_as_read(finding.report(self._request.subject))


def main(folder: Path) -> None:
    job = pickle.loads((folder / "job").read_bytes())
    leave = os._exit
    gc.set_threshold(100_000)  # replaying makes many small objects, and no cycles

    def finish(answer: dict[str, Any]) -> None:
        (folder / "answer").write_text(json.dumps(answer))
        leave(0)  # the file may have left threads running

    faulthandler.dump_traceback_later(job.request.longest_wait + 1, exit=True)  # whoever waits may have been killed
    try:
        answer = asdict(Submission(job, folder, lambda report: finish(asdict(report))).judged())
    except Finding as finding:  # as the file is read
        answer = asdict(finding.report(job.request.subject))
    except MDPError as error:
        answer = {"error": str(error)}
    except Exception as error:
        said = f"We could not verify it, through a fault of ours: {type(error).__name__}: {error}"
        answer = asdict(Finding("crash", said, verdict="inconclusive").report(job.request.subject))
    finish(answer)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
