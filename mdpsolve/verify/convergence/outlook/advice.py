"""Whether a larger budget would pass, how large, and what else to change."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdpsolve.algebra.sparse import Array, signs
from mdpsolve.errors import MDPError
from mdpsolve.learning.algorithms import Return
from mdpsolve.learning.estimates import Estimates
from mdpsolve.learning.settings import MOST_STEPS, Settings
from mdpsolve.solvers.results.answers import Evaluation
from mdpsolve.solvers.structure.reachability import end_components
from mdpsolve.verify.convergence.accuracy import LEAST_RUNS, SELDOM, successes_needed
from mdpsolve.verify.convergence.judge import Judge
from mdpsolve.verify.convergence.outlook.divergence import diverged
from mdpsolve.verify.convergence.outlook.exact import Theory
from mdpsolve.verify.convergence.outlook.trend import Trend

_VISITS_FOR_ALL_TO_TRY = 5
"""With so many on average, 32 runs are likely to have one each."""
_STEP_SIZES_TO_FORGET = 5
"""Once an entry's step sizes sum to this, under 1% of its first guess is left."""
_BEFORE_A_SUDDEN_FALL = 2
"""Runs that lag, or have yet to move, catch up suddenly. They can only be said to need so many times the budget."""
_PROMISE = 3
"""The factor by which a forecast may be off."""
_WIDEST_RANGE = 6
"""The latest pass over the earliest. Their middle then keeps the promise, with a little room for chance."""
_LEAST_MORE = 1.1
_NEAR_THE_FLOOR = 1.2
_SMALL_STEP_LIMIT = 100
_ROOM = 0.6
"""The share of the tolerance that a suggested alpha aims at."""
_TOO_EARLY = "It is too early to tell much, but"
_NO_FALL = "The bias shows no clear fall, so there is no forecast, but"
_POOR_POLICIES = (
    "The means still hold the returns of poor policies, and an action that is no longer greedy is seldom tried again. "
    "To outweigh those returns can take more than any practical budget. There is no forecast, but"
)


class Forecast(NamedTuple):
    budget: float
    """What a pass needs, in the runs' unit. It is infinite if no number will do."""
    text: str
    is_lower_bound: bool = False
    hope: float = 0
    """Beside a lower bound, the budget that would do if all went well. It is too unsure to be told."""


@dataclass(frozen=True, eq=False)
class Outlook:
    estimates: Estimates
    judge: Judge
    find_own_target: Callable[[], Evaluation] | None
    """None if the judge's target is the learner's own."""

    def own_target(self) -> Evaluation:
        return self.judge.tolerances.target if self.find_own_target is None else self.find_own_target()

    @cached_property
    def theory(self) -> Theory:
        return Theory(self.estimates, self.judge)

    @cached_property
    def diverged(self) -> Array:
        return diverged(self.estimates, self.judge)

    @cached_property
    def zero_loops(self) -> list[int]:
        """At gamma = 1, the pairs of loops that pay nothing."""
        return np.flatnonzero(self._zero_components[0]).tolist() if self.estimates.settings.gamma == 1 else []

    @cached_property
    def _zero_components(self) -> tuple[Array, Array]:
        course = self.estimates.course
        usable = course.reachable(self.estimates.settings.step_limit)[1]
        return end_components(course.rows, usable & (signs(course.rows.reward) == 0))

    def advice(self) -> Iterator[str]:
        settings = self.estimates.settings
        if settings.runs < LEAST_RUNS:
            yield f"Use at least {LEAST_RUNS} runs."
        if self.forecast is None:
            return
        yield from self._obstacles
        if not self._obstacles:
            if (self.estimates.visits[:, self.judge.judged] < SELDOM).any():
                remedy = "turn on exploring starts, or " * (not settings.exploring_starts)
                yield f"Some pairs are starved of visits: {remedy}explore more, as with a larger epsilon or 1/sqrt(N)."
            if self._needs_cut_offs:
                yield (
                    "It learns only from the greedy tails of episodes, and so nothing where its greedy policy loops. "
                    "Give a small step_limit, such as 10."
                )
            floor_may_matter = self.theory.prospect is None or math.isinf(self.forecast.budget)
            yield from _schedule_advice(settings, floor_may_matter, self.estimates.course.are_brief())
        yield self.forecast.text

    @cached_property
    def _obstacles(self) -> list[str]:
        """What no budget gets past."""
        settings, judge, course = self.estimates.settings, self.judge, self.estimates.course
        if not np.isfinite(judge.errors.exact[judge.judged]).all():
            return ["Some exact values are infinite, and no estimate converges to those. Use a gamma below 1."]
        found = []
        if (runs := self.diverged[-1]).any():
            when = self.estimates.checkpoints[np.argmax(self.diverged.any(axis=1))]
            overflowed = not np.isfinite(judge.errors.largest[-1]).all()
            found.append(
                f"{runs.sum()} of {settings.runs} runs diverged, the first within {when:,} {settings.unit}: their "
                f"estimates {'overflowed' if overflowed else 'are growing without bound'}. "
                f"{_against_divergence(settings)}"
            )
        if judge.tolerances.given == 0:
            found.append("The tolerance is 0. Give a larger one with tol=.")
        states, pairs = course.reachable(settings.step_limit)
        if (course.reachable()[0] & ~states).any():
            found.append("The step limit cuts episodes off before states whose values are needed. Raise step_limit.")
        if judge.asks_to_act and (states[course.rows.owner] & ~pairs).any():
            found.append(
                "The behaviour never tries some actions, so their values cannot be learnt. Give each a chance."
            )
        if self._tends_elsewhere:
            found.append("The values that this learner tends to are not within the tolerance of the target given.")
        return found

    @property
    def _tends_elsewhere(self) -> bool:
        try:
            own = self.judge.with_target(self.own_target()).errors.exact
        except MDPError:  # its total has no limit
            return True
        return not replace(self.judge.errors, history=own[None, None]).within()[0]

    @cached_property
    def forecast(self) -> Forecast | None:
        """None if all that is missing is more runs."""
        settings, judge = self.estimates.settings, self.judge
        if settings.runs < LEAST_RUNS and judge.errors.within().all() and self.estimates.visits[:, judge.judged].all():
            return None
        if self._obstacles:
            return Forecast(math.inf, self._never)
        if (known := self._from_theory()) is not None:
            return known
        if (extrapolated := self._from_trend()) is not None:
            return extrapolated
        if self._until_all_is_tried == math.inf:
            return Forecast(math.inf, f"{self._never[:-1]}: exploration dies away before everything is tried.")
        if (longer := self._until_first_guesses_fade) > 1:
            return self._at_least(longer)
        if self._is_trapped:
            cause = "too many runs are too hopeful about a loop that pays nothing, and the loop confirms them"
            return Forecast(math.inf, f"{self._never[:-1]}: {cause}. Use a gamma below 1.")
        if settings.alpha.is_constant:
            floor, now = self._trend.floor_rms, np.sqrt((judge.errors.rms[-1] ** 2).mean())
            where = "have reached" if now < _NEAR_THE_FLOOR * floor else "are heading for"
            return self._at_floor(f"{where} their floor, an RMS error of about {floor:.2g}")
        return Forecast(math.inf, f"{self._never[:-1]}: the error has all but stopped falling.")

    @property
    def _never(self) -> str:
        return f"No number of {self.estimates.settings.unit} will do."

    def _needing(self, budget: float, source: str, bound: str = "about") -> Forecast:
        budget = float(f"{max(budget, self.estimates.settings.budget + 1):.2g}")
        return Forecast(budget, f"{source} a pass needs {bound} {budget:,.0f} {self.estimates.settings.unit}.")

    def _at_least(self, longer: float, hope: float = 0, source: str = _TOO_EARLY) -> Forecast:
        """Both numbers are multiples of the budget."""
        budget = self.estimates.settings.budget
        bound = self._needing(max(longer, _LEAST_MORE) * budget, source, "at least")
        return bound._replace(is_lower_bound=True, hope=hope * budget)

    def _from_trend(self) -> Forecast | None:
        """A number where the trend can be trusted, and else a lower bound. None if it leads to no pass."""
        settings, trend, visits = self.estimates.settings, self._trend, self._least_visits
        earliest = max(trend.earliest, self._until_all_is_tried)
        can_be_run = earliest * self.estimates.steps[-1].mean() <= MOST_STEPS
        if not (can_be_run or trend.is_sure_to_converge):
            return None
        has_a_rate = can_be_run and trend.measured_bias is not None
        is_steady = trend.is_bias_alone or (self._averages_one_policy and self._until_all_is_tried == 1)
        if visits < SELDOM and not (has_a_rate and is_steady):
            return self._at_least(min(SELDOM / visits, earliest / _PROMISE))
        if settings.epsilon is not None and trend.has_stragglers:
            return self._at_least(min(earliest, _BEFORE_A_SUDDEN_FALL))
        if not can_be_run:
            return None
        if self._averages_all_policies and earliest > _PROMISE and trend.is_biased:
            # At best, a plain mean loses its error as 1/N.
            return self._at_least(min(trend.excess / _PROMISE, visits), earliest, _POOR_POLICIES)
        latest = max(trend.latest, earliest)
        longer = math.sqrt(earliest * latest)
        # The runs have seen an entry's visits grow from 1 to N, which vouches for no more than another factor of N.
        if has_a_rate and latest <= _WIDEST_RANGE * earliest and (is_steady or longer <= visits):
            return self._needing(longer * settings.budget, "At the rate at which the error is falling,")
        may_be_sudden = not has_a_rate or math.isinf(latest) or (settings.epsilon is not None and trend.are_far_apart)
        most = _BEFORE_A_SUDDEN_FALL if may_be_sudden else visits
        return self._at_least(min(earliest / _PROMISE, most), earliest, _TOO_EARLY if has_a_rate else _NO_FALL)

    @property
    def _averages_returns(self) -> bool:
        settings = self.estimates.settings
        return str(settings.alpha) == "1/N" and math.isinf(settings.n) and not settings.learner.off_policy

    @property
    def _averages_one_policy(self) -> bool:
        """The variance of such a mean goes as 1/N from the first return on."""
        return self._averages_returns and self.estimates.settings.epsilon is None

    @property
    def _averages_all_policies(self) -> bool:
        """Whether the means keep the returns of every policy that a run has followed."""
        changes = self.estimates.settings.epsilon is not None
        return self._averages_returns and changes and not self.estimates.course.are_brief()

    @cached_property
    def _trend(self) -> Trend:
        settings = self.estimates.settings
        steps_suffice = settings.alpha.counter == "N" and 0 < settings.alpha.power <= 1
        stalls = (self._needs_cut_offs and self._least_visits >= SELDOM) or self._stops_exploring or self._is_trapped
        return Trend(self.estimates, self.judge, bool(steps_suffice and not stalls))

    @property
    def _needs_cut_offs(self) -> bool:
        runs = self.estimates
        controls = runs.settings.learner.return_ is Return.IMPORTANCE and runs.settings.target_policy is None
        return controls and runs.settings.step_limit > _SMALL_STEP_LIMIT and not runs.course.are_brief()

    @cached_property
    def _is_trapped(self) -> bool:
        """Whether more runs than a pass can spare are too hopeful all round a loop that pays nothing."""
        settings, errors, table = self.estimates.settings, self.judge.errors, self.estimates.course.table
        if not settings.learner.off_policy or settings.target_policy is not None or not self.zero_loops:
            return False
        pairs, names = self.zero_loops, self._zero_components[1][table.owner[self.zero_loops]]
        too_high = table.sign * (errors.history[-1][:, pairs] - errors.exact[pairs]) > errors.allowed[pairs]
        trapped = np.any([too_high[:, names == name].all(axis=1) for name in np.unique(names)], axis=0)
        return bool(trapped.sum() > max(settings.runs - successes_needed(settings.runs), 0))

    @property
    def _stops_exploring(self) -> bool:
        """With epsilon = 1/k, what lies two exploring moves away is tried only finitely often."""
        settings = self.estimates.settings
        epsilon = settings.epsilon
        fades = epsilon is not None and (epsilon.scale == 0 or epsilon.power > (0.5 if epsilon.counter == "k" else 1))
        return bool(fades and not settings.exploring_starts)

    @property
    def _least_visits(self) -> float:
        """The mean over the runs, for the entry that has the fewest. If it has none, as if one run had tried it."""
        visits = self.estimates.visits[:, self.judge.judged]
        return float(max(visits.mean(axis=0).min(), 1 / len(visits)))

    @property
    def _until_all_is_tried(self) -> float:
        """How many times the budget it takes. If no run has tried something, this is the least."""
        visits = self.estimates.visits[:, self.judge.judged]
        if visits.all():
            return 1
        if self._stops_exploring and self.estimates.episodes.min() > SELDOM * visits.shape[1]:
            return math.inf
        return _VISITS_FOR_ALL_TO_TRY / self._least_visits

    @property
    def _until_first_guesses_fade(self) -> float:
        """How many times the budget it takes until even the least visited entry has moved, under a constant alpha."""
        settings = self.estimates.settings
        if not settings.alpha.is_constant or self._stops_exploring:
            return 1
        return float(_STEP_SIZES_TO_FORGET / float(settings.alpha.scale) / max(self._least_visits, 1))

    @property
    def _per_episode(self) -> float:
        """The budget that an episode takes."""
        runs = self.estimates
        if runs.settings.unit == "episodes":
            return 1
        return float(runs.steps[-1].sum() / runs.episodes.sum()) if runs.episodes.all() else runs.settings.step_limit

    def _from_theory(self) -> Forecast | None:
        prospect, settings = self.theory.prospect, self.estimates.settings
        if prospect is None:
            return None
        settled = prospect.settles_after * self._per_episode
        if math.isfinite(prospect.episodes):
            budget = prospect.episodes * self._per_episode
            # If that is past already, the errors are far from normal, or the runs were unlucky.
            return (
                self._needing(budget, "By the exact curve,")
                if budget > settings.budget and prospect.episodes > 1
                else None
            )
        has_settled = settled <= settings.budget or prospect.settles_after == 1
        where = "have reached" if has_settled else "are heading for"
        # Runs that count steps stop in the middle of an episode, where the floor is not quite the same.
        curve = self.theory.rms if settings.unit == "steps" and 10 * settled <= settings.budget else None
        floor = prospect.floor if curve is None else curve[-1]
        return self._at_floor(f"{where} their floor, an RMS error of {floor:.4g} by the exact curve")

    def _at_floor(self, where: str) -> Forecast:
        """Noise goes with the root of alpha."""
        settings, prospect = self.estimates.settings, self.theory.prospect
        alpha, unit = float(settings.alpha.scale), settings.unit
        if prospect is None:
            excess = self._trend.floor
        else:
            excess = 2 * prospect.floor / np.sqrt((self.judge.errors.allowed[self.judge.judged] ** 2).mean())
        guess = alpha * (_ROOM / max(excess, 1)) ** 2
        better = None if prospect is None else self.theory.alpha_that_would_do(2 * guess)
        if better is None:
            remedy = f"alpha = {_plain(guess, 1)} should do, with more {unit} as it learns more slowly"
        else:
            budget = float(f"{2 * better.episodes * self._per_episode:.1g}")
            remedy = f"alpha = {_plain(better.alpha, 1)} would do, with {budget:,.0f} {unit} or more"
        return Forecast(math.inf, f"With this constant alpha the runs {where}. {self._never} But {remedy}.")


def _against_divergence(settings: Settings) -> str:
    if settings.learner.return_ is Return.IMPORTANCE:
        return "Use weighted sampling, or a behaviour that is nearer to the target policy."
    return f"Use a smaller alpha{' or lambda' * (settings.learner.return_ is Return.TRACES)}."


def _plain(number: float, digits: int) -> str:
    return np.format_float_positional(number, digits, fractional=False, trim="-")


def _schedule_advice(settings: Settings, floor_may_matter: bool, episodes_are_brief: bool) -> Iterator[str]:
    alpha = settings.alpha
    if alpha.is_constant:
        if floor_may_matter:
            yield f"With alpha = {alpha} the noise need not die away. With 1/N^0.7 it does."
    elif alpha.power <= 0.5:
        yield f"With alpha = {alpha} the noise dies away slowly. Use 1/N^0.7."
    elif alpha.power > 1 or alpha.counter == "k":
        yield f"With alpha = {alpha} the steps can shrink before a pair has learnt. Use 1/N^0.7."
    elif alpha.power > 0.9 and not episodes_are_brief:
        if np.isfinite(settings.n):
            yield f"With alpha = {alpha} a learner that bootstraps forgets its first guesses very slowly. Use 1/N^0.7."
        elif settings.epsilon is not None and settings.target_policy is None and settings.exploring_starts:
            remedy = "mc_control" if settings.learner.fixed_schedules else "the default alpha"
            yield f"With alpha = {alpha} the returns of early, poor policies are never forgotten. Use {remedy}."
