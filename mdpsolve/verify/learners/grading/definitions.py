"""The classes and functions that a file has defined, judged by calling them."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import mdpsolve as ms
from mdpsolve.learning.algorithms import LEARNERS
from mdpsolve.verify.learners.claims import simplest_first
from mdpsolve.verify.learners.drivers.bytecode import plain
from mdpsolve.verify.learners.drivers.candidates import algorithms_offered, candidates, has_a_policy_switch
from mdpsolve.verify.learners.findings import LearnerReport
from mdpsolve.verify.learners.grading.choice import verdict_on
from mdpsolve.verify.learners.grading.job import VerifyOptions
from mdpsolve.verify.learners.harness.spellings import algorithm_named, titles
from mdpsolve.verify.learners.harness.user_code import is_users
from mdpsolve.verify.learners.programs.running import Program


def _across_the_switch(algorithm: str) -> list[str]:
    """The on-policy algorithms that an off-policy one may turn into, or the reverse."""
    own = LEARNERS[algorithm]
    alike = {name: x for name, x in LEARNERS.items() if x.return_ is own.return_ and not x.predicts}
    return simplest_first(name for name, x in alike.items() if x.off_policy != own.off_policy and not x.has_two_tables)


def _is_its_own(function: object) -> bool:
    """Not if a library has made something else of it, such as a command."""
    code = getattr(plain(function), "__code__", None) if inspect.isroutine(plain(function)) else None
    code = code or getattr(plain(type(function).__call__), "__code__", None)
    return inspect.isclass(function) or (code is not None and is_users(code.co_filename))


class Definitions:
    def __init__(self, program: Program, variables: dict[str, Any], request: VerifyOptions) -> None:
        self._program, self._variables, self._request = program, variables, request

    def called(self, learner: object, algorithm: str | None) -> LearnerReport:
        verify: Callable[..., LearnerReport] = ms.verify_rule if self._request.is_rule else ms.verify_learner
        options = self._request.options() | ({} if algorithm else {"n": None, "lambda_": None})
        return verify(learner, algorithm, **options)

    def learners(self) -> dict[str, object]:
        found = candidates(self._variables)
        for module in [] if found else self._program.modules[1:]:  # the file may be only the loop for an agent
            imported = {*map(id, self._variables.values())}
            found |= {name: x for name, x in candidates(vars(module)).items() if id(x) in imported}
        return found or ({"train": train} if _is_its_own(train := self._variables.get("train")) else {})

    def _identified(self, name: str, learner: object) -> LearnerReport:
        """To bear out its name is far quicker than to try every algorithm."""
        likely = algorithm_named(name.rpartition(".")[2])
        if likely and not (self._request.names or self._request.masks) and (report := self.called(learner, likely)):
            return replace(report, reasons=(f"It is {LEARNERS[likely].title}.", *report.reasons))
        return self.called(learner, None)

    def _in_each_mode(self, name: str, learner: object) -> dict[str, LearnerReport]:
        if len(offered := algorithms_offered(learner)) > 1:
            return {f"`{name}` as {LEARNERS[each].title}": self.called(learner, each) for each in offered}
        reports = [self._identified(name, learner)]
        if has_a_policy_switch(learner) and reports[0].subject in LEARNERS:
            others = [self.called(learner, each) for each in _across_the_switch(reports[0].subject)]
            reports += [each for each in others if each][:1] or others[:1]
            return {f"`{name}` as {LEARNERS[each.subject].title}": each for each in reports}
        return {f"`{name}`": reports[0]}

    def driven(self, learners: dict[str, object], so_far: dict[str, LearnerReport]) -> LearnerReport:
        """Where each of them counts, `so_far` gets its report as soon as there is one."""
        algorithm = self._request.algorithm
        if algorithm is None:
            for name, each in learners.items():
                so_far |= self._in_each_mode(name, each)
            return verdict_on(so_far, None)
        meant = [
            name for name in learners if len(learners) == 1 or algorithm_named(name.rpartition(".")[2]) == algorithm
        ]
        meant = meant if len(meant) == 1 else []
        reports = {} if meant else {name: self._identified(name, each) for name, each in learners.items()}
        meant = meant or [name for name, report in reports.items() if report.subject == algorithm]
        meant = meant or [name for name in learners if titles(name) and titles(name) == titles(algorithm)]
        reports |= {name: self.called(learners[name], algorithm) for name in meant}
        report = verdict_on({f"`{name}`": report for name, report in reports.items()}, algorithm)
        others = [f"It also has `{name}`, which was not judged." for name in learners if name not in reports]
        return replace(report, remarks=(*report.remarks, *others))

    def among(self, is_wanted: Callable[[str], bool]) -> dict[str, LearnerReport]:
        """The reports on some of them, each as whatever algorithm it is."""
        return {f"`{name}`": self._identified(name, each) for name, each in self.learners().items() if is_wanted(name)}
