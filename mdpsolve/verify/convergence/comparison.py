"""The report of `compare`: its figures, and the likely causes of an error."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy as sp

from mdpsolve.algebra.sparse import Array
from mdpsolve.errors import MDPError
from mdpsolve.learning.estimates import Estimates
from mdpsolve.model.mdp import MDP
from mdpsolve.model.numbers.text import decimal_text, exact_text
from mdpsolve.solvers.analysis.variance import return_variance
from mdpsolve.solvers.api import solve
from mdpsolve.solvers.results.answers import Evaluation
from mdpsolve.verify.convergence.accuracy import SELDOM, Entry, Errors, Label, label_of, named_labels
from mdpsolve.verify.convergence.judge import Judge
from mdpsolve.verify.convergence.outlook.advice import Forecast, Outlook
from mdpsolve.verify.report import Report
from mdpsolve.verify.targets import name_of

# Each run's regret is an exact evaluation, so printing a report skips it for larger models.
MOST_STATES_FOR_EXTRAS = 1000


def amount_text(amount: sp.Expr) -> str:
    return "undefined" if amount is sp.nan else decimal_text(amount) if amount.is_Rational else exact_text(amount)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Report):
    """Estimates beside their exact `target`. Arrays over time are checkpoints by runs."""

    target: Evaluation
    tolerance: float
    """The given `tol`, or else the tolerance of a typical state's value. Each entry's own is in `tolerances`."""
    other_target: Evaluation | None
    """The exact values that the runs reached instead, if any."""
    estimates: Estimates | None
    """None for a table made elsewhere."""
    by_pair: bool
    _judge: Judge
    _outlook: Outlook | None = None

    @property
    def _errors(self) -> Errors:
        return self._judge.errors

    @property
    def tolerances(self) -> Array:
        """The largest acceptable error of each of the `entries`."""
        return np.asarray(self._errors.allowed[self._errors.judged])

    @cached_property
    def error_in_tolerances(self) -> Array:
        """The worst entry's error over its own tolerance, so that up to 1 is acceptable."""
        return np.array([self._errors.in_tolerances(k).max(axis=1) for k in range(len(self._errors.history))])

    @property
    def given_tolerance(self) -> float | None:
        return self._judge.tolerances.given

    @property
    def has_regret(self) -> bool:
        """Whether the verdict asks the table to act well, as it does of action values against an optimum."""
        return self._judge.asks_to_act

    def against(self, target: Evaluation) -> "Comparison":
        """The same runs, judged against another target with the same `tol`."""
        from mdpsolve.verify.convergence.api import compare

        runs = self._runs()
        as_they_are = replace(runs, settings=replace(runs.settings, budget_is_default=False))
        return compare(as_they_are, target, self.given_tolerance)

    @property
    def target_name(self) -> str:
        return name_of(self.target, self.by_pair)

    @property
    def max_error(self) -> Array:
        return self._errors.largest

    @property
    def rms_error(self) -> Array:
        return self._errors.rms

    @property
    def steps(self) -> Array:
        """The mean number of steps taken by each checkpoint."""
        return np.asarray(self._runs().steps.mean(axis=1))

    @cached_property
    def entries(self) -> list[Entry]:
        """Each state or pair that was judged."""
        return self._entries_of(self._errors)

    def _entries_of(self, errors: Errors) -> list[Entry]:
        visits = None if self.estimates is None else self.estimates.visits
        return errors.entries(self._judge.tolerances.table, self.by_pair, visits)

    def _runs(self) -> Estimates:
        if self.estimates is None:
            raise MDPError("a table made elsewhere has no runs to tell of. Read entries, max_error or rms_error.")
        return self.estimates

    def _runs_with_visits(self, low: int, high: int) -> dict[Label, int]:
        runs, judged = self._runs(), self._errors.judged
        counts = ((low <= runs.visits[:, judged]) & (runs.visits[:, judged] < high)).sum(axis=0)
        worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return {label_of(runs.course.table, self.by_pair, judged[k]): int(counts[k]) for k in worst}

    @cached_property
    def never_visited(self) -> dict[Label, int]:
        """In how many runs each `(state, action)` was never tried. For prediction the action is None."""
        return self._runs_with_visits(0, 1)

    @cached_property
    def seldom_visited(self) -> dict[Label, int]:
        """In how many runs each was tried, but fewer than 30 times."""
        return self._runs_with_visits(1, SELDOM)

    @cached_property
    def zero_loops(self) -> list[Label]:
        """At gamma = 1, the pairs of loops that pay nothing. Such a loop confirms any estimate, however wrong."""
        return [label_of(self._runs().course.table, True, pair) for pair in self._outlook_of_runs().zero_loops]

    def _outlook_of_runs(self) -> Outlook:
        self._runs()
        assert self._outlook is not None
        return self._outlook

    @property
    def _forecast(self) -> Forecast | None:
        return self._outlook.forecast if self._outlook and self.verdict == "inconclusive" else None

    @property
    def forecast(self) -> float | None:
        """For inconclusive runs, the steps or episodes that a pass needs, or infinity if no number will do."""
        return None if self._forecast is None else self._forecast.budget

    @property
    def forecast_is_lower_bound(self) -> bool:
        """Whether the runs cannot tell what a pass needs, but only that it is at least `forecast`."""
        return self._forecast is not None and self._forecast.is_lower_bound

    def may_pass_within(self, budget: float) -> bool:
        """For inconclusive runs, whether so many steps or episodes could be enough, if all goes well."""
        return self._forecast is not None and max(self._forecast.budget, self._forecast.hope) <= budget

    @property
    def diverged(self) -> Array:
        """Whether a run's estimates have overflowed by then, or are on their way."""
        return self._outlook_of_runs().diverged

    @property
    def overall_error(self) -> Array:
        """The RMS error over all runs and entries, at each checkpoint."""
        return np.asarray(np.hypot.reduce(self.rms_error, axis=1) / self.rms_error.shape[1] ** 0.5)

    @property
    def exact_error(self) -> Array | None:
        """What `overall_error` is by the exact curve, if there is one that is quick to find."""
        return self._outlook_of_runs().theory.rms

    @property
    def follows_curve(self) -> bool | None:
        """Whether the runs' means and spread are those of the exact curve, but for chance. None without a curve."""
        return self._outlook_of_runs().theory.agrees

    @cached_property
    def regret(self) -> list[sp.Expr]:
        """What each run's greedy policy loses in the target's problem, exactly: at the start, or else at worst."""
        if not self.by_pair:
            raise MDPError("state values, as of a prediction learner, have no greedy policy, and so no regret.")
        judge = self._judge
        if not judge.asks_to_act:
            # No part of the verdict: how good one step of policy improvement would be.
            problem = list(map(MDP.wrapping, self.target.changing)) or MDP.wrapping(judge.tolerances.table)
            optimum = solve(problem, self.target.gamma, self.target.horizon, self.target.final)
            judge = judge.with_target(optimum)
        return [loss.overall for loss in judge.losses()]

    @cached_property
    def predicted_error(self) -> Array | None:
        """For first-visit Monte Carlo that averages under a fixed policy: the RMS error over time, sqrt(Var / N)."""
        runs = self._runs()
        settings, judged = runs.settings, self._errors.judged
        averages = settings.first_visit and settings.epsilon is None and str(settings.alpha) == "1/N"
        if not averages or runs.cut_offs.any() or not np.isfinite(self._errors.exact).all():
            return None
        variance = return_variance(runs.mdp, settings.policy, settings.gamma).floats(self.by_pair)[judged]
        returns = np.maximum(runs.updates.mean(axis=0)[judged], 1)
        return np.asarray(np.sqrt((variance / returns).mean() * self.steps[-1] / self.steps))

    def details(self) -> Iterator[str]:
        yield self._worst_line()
        if self.estimates is None:
            return
        settings, small = self.estimates.settings, len(self.estimates.mdp.states) <= MOST_STATES_FOR_EXTRAS
        largest, rms = np.median(self.max_error[-1]), np.median(self.rms_error[-1])
        predicted = self.predicted_error if small else None
        expected = "" if predicted is None else f", where the variance of the return predicts {predicted[-1]:.3g}"
        if 2 * self.diverged[-1].sum() < settings.runs:
            yield f"Error of the median run: max {largest:.3g}, RMS {rms:.3g}{expected}."
        yield from self._curve_lines()
        for title, counts in (("Never", self.never_visited), (f"Seldom (under {SELDOM} times)", self.seldom_visited)):
            if counts:
                notes = [f"in {count} of {settings.runs} runs" for count in counts.values()]
                yield f"{title} visited: {named_labels(list(counts), notes)}."
        if self.zero_loops:
            yield f"Loops that pay nothing can trap an estimate at gamma = 1: {named_labels(self.zero_loops)}."
        if self.has_regret and not self.diverged[-1].any():
            yield self._regret_line() if small else "The exact regret of each run's greedy policy is in .regret."
        yield "Settings: " + ", ".join(f"{name} {text}" for name, text in settings.described().items()) + "."

    def _worst_line(self) -> str:
        scaled = self._errors.in_tolerances()
        position = int(np.argmax(scaled.mean(axis=0)))
        [worst] = self._entries_of(replace(self._errors, judged=self._errors.judged[[position]]))
        label, tolerance = named_labels([worst[:2]]), self.tolerances[position]
        truth = f"the exact value is {worst.exact:.6g}, and its tolerance {tolerance:.3g}"
        ends, outside = self._errors.history[-1][:, self._errors.judged[position]], (scaled[:, position] > 1).sum()
        if self.estimates is not None and self.diverged[-1].any():
            return f"Worst: {label} has diverged; {truth}."
        if outside and abs(worst.mean - worst.exact) <= tolerance:
            return (
                f"Worst: {label} spreads from {ends.min():.6g} to {ends.max():.6g}, too far off in {outside} of "
                f"{len(ends)} runs; {truth}."
            )
        interval = "" if np.isnan(worst.low) else f", 99% interval {worst.low:.6g} to {worst.high:.6g}"
        return f"Worst: {label} is {worst.mean:.6g}{interval}; {truth}."

    def _curve_lines(self) -> Iterator[str]:
        if (exact := self.exact_error) is None:
            return
        figures = f"It gives an RMS error of {exact[-1]:.3g}, and they have {self.overall_error[-1]:.3g}."
        if self.follows_curve:
            yield f"The runs follow the exact curve. {figures}"
        else:
            yield f"The runs depart from the exact curve, as a few can if an outcome is rare. {figures}"

    def _regret_line(self) -> str:
        losses = [regret for regret in self.regret if regret != 0]
        line = (
            f"The {self._judge.policy_name} is optimal in {len(self.regret) - len(losses)} of {len(self.regret)} runs"
        )
        if not losses:
            return f"{line}."
        return f"{line}; the largest regret is {amount_text(sp.nan if sp.nan in losses else max(losses))}."
