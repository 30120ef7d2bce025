"""A forecast from the runs' own errors, for any learner.

A run's error is a bias, which all runs share, and noise. With alpha = 1/N^p, theory says that noise dies away as
t^(-p/2), and a first guess as exp(-c t^(1-p)). Both are of one family: on log-log axes the error falls with a slope,
and that slope grows as a power of t. Each part's slope and its growth are read from the last checkpoints. The final
errors of all runs are then shrunk part by part, until enough of them would pass.

A maximum can hold on to an overrated action, whose value then loses the same amount with each backup, and not the same
share. Such a bias is a straight line in the sum of the step sizes, and its slope grows faster than the family allows.
The entries that are seldom updated trail the line, and lose their error by equal shares once it has ended.

Early on, the runs also differ in how far they have come. That part of their spread dies away with the bias, and hides
the part that lasts. Where the model gives that part, the spread falls at its fastest rate until it meets it. Elsewhere
the fastest rate gives the earliest pass, and the slowest the latest.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdpsolve.algebra.sparse import Array
from mdpsolve.learning.algorithms import Backup
from mdpsolve.learning.budget import is_without_luck
from mdpsolve.learning.estimates import Estimates
from mdpsolve.learning.settings import MOST_STEPS
from mdpsolve.verify.convergence.accuracy import LEAST_RUNS, SELDOM, successes_needed
from mdpsolve.verify.convergence.judge import Judge
from mdpsolve.verify.convergence.outlook.lasting import lasting_spread

_STRETCH = 3
"""A slope is measured while the budget grows by this factor."""
_STANDARD_ERRORS = 3
_CHANCE_IN_NOISE = 1.25
"""The factor by which the size of the noise may differ between checkpoints by chance."""
_BIAS_THAT_MATTERS = 0.5
"""As a share of the spread. The mean of mere noise is far less."""
_FAR = 10
"""In tolerances."""
_RATIO = 2**0.25
"""Between the budgets that are tried."""
_MOST_STATES_FOR_REGRETS, _MOST_REGRET_CHECKS = 200, 8


class Fading(NamedTuple):
    slope: float
    growth: float = 0
    straight_slope: float = 0
    slope_after_the_line: float = 0

    def _stretch(self, longer: float) -> float:
        return math.log(longer) if self.growth == 0 else (longer**self.growth - 1) / self.growth

    def factor(self, longer: float) -> float:
        """What is left after `longer` times the budget."""
        stretch = self._stretch(longer)
        after_the_line = stretch - 1 / self.straight_slope if self.straight_slope else 0
        return math.exp(-max(self.slope * stretch, self.slope_after_the_line * after_the_line))


@dataclass(frozen=True, eq=False)
class Trend:
    estimates: Estimates
    judge: Judge
    is_sure_to_converge: bool
    """If so, a bias that has not begun to fall is taken to fall as the noise does."""

    def _scaled(self, checkpoint: int) -> Array:
        """Runs by entries: the signed errors, in tolerances."""
        errors, judged = self.judge.errors, self.judge.judged
        return np.asarray((errors.history[checkpoint][:, judged] - errors.exact[judged]) / errors.allowed[judged])

    @cached_property
    def _checkpoints(self) -> list[int]:
        """The ends of the last two stretches, latest first."""
        logs = np.log(self.estimates.checkpoints)
        return [int(np.argmin(np.abs(logs - logs[-1] + back * math.log(_STRETCH)))) for back in range(3)]

    @cached_property
    def _errors(self) -> list[Array]:
        return list(map(self._scaled, self._checkpoints))

    @property
    def _power(self) -> float:
        return float(self.estimates.settings.alpha.power)

    @property
    def _of_noise_in_theory(self) -> Fading:
        """Steps that have a finite sum leave the noise where it is."""
        return Fading(self._power / 2 if self._power <= 1 else 0)

    def _straight_slope(self, sizes: list[float]) -> float:
        """From a bias that has fallen over the last stretch. It is 0 if it lost less per step size than before."""
        growth, times = 1 - self._power, self.estimates.checkpoints[self._checkpoints]
        if self.estimates.settings.learner.backup is not Backup.MAXIMUM or growth <= 0 or times[1] == times[2]:
            return 0
        last, before = np.diff(sizes) / -np.diff((times / times[0]) ** growth / growth)
        return float(last / sizes[0]) if last >= before > 0 and sizes[0] else 0

    @property
    def _slope_of_forgetting(self) -> float:
        """That with which the entry that has the fewest updates, N, nears a target that is at rest: alpha N."""
        fewest = self.estimates.updates[:, self.judge.judged].mean(axis=0).min()
        return float(float(self.estimates.settings.alpha.scale) * max(fewest, 1) ** (1 - self._power))

    def _fitted(self, sizes: list[float]) -> Fading:
        """From a size that has fallen over the last stretch."""
        spans = -np.diff(np.log(self.estimates.checkpoints[self._checkpoints]))
        with np.errstate(all="ignore"):
            last, before = np.diff(np.log(np.maximum(sizes, 1e-300))) / spans
        most = 1 - self._power
        growth = math.log(last / before) / spans.mean() if before > 0 else most
        growth = min(max(growth, 0), most)
        # The slope at the end of the stretch, from its mean over it.
        slope = last * (growth * spans[0] / -math.expm1(-growth * spans[0]) if growth else 1)
        # A plain mean keeps every early error, with a weight of 1/N.
        return Fading(min(slope, 1) if self._power == 1 else slope, growth)

    @cached_property
    def _falling_bias(self) -> Fading | None:
        """None unless it has fallen by more than chance."""
        means = [errors.mean(axis=0) for errors in self._errors]
        worst = np.abs(means[0]) >= np.abs(means[0]).max() / 2
        for entries in (worst, np.ones_like(worst)):  # the worst may still be waiting for others to learn
            sizes = [_size(mean[entries]) for mean in means]
            doubt = _size((self._errors[0] - self._errors[1])[:, entries].std(axis=0)) / len(self._errors[0]) ** 0.5
            if sizes[1] - sizes[0] > _STANDARD_ERRORS * doubt + 1e-9 * sizes[0]:
                slope, growth, *_ = self._fitted(sizes)
                return Fading(slope, growth, self._straight_slope(sizes), self._slope_of_forgetting)
        return None

    @cached_property
    def measured_bias(self) -> Fading | None:
        """None if it has not begun to fall, or has stopped."""
        if self._falling_bias or self._share_of_bias >= 1:
            return self._falling_bias
        return self._quick_noise or self._of_noise_in_theory  # the mean is mere noise, or a few runs that lag

    @property
    def _share_of_bias(self) -> float:
        """Its size over that of the spread."""
        return _size(self._errors[0].mean(axis=0)) / self._spreads[0] if self._spreads[0] else math.inf

    @property
    def is_biased(self) -> bool:
        return self._share_of_bias > _BIAS_THAT_MATTERS

    @cached_property
    def _bias(self) -> Fading:
        return self.measured_bias or (self._of_noise_in_theory if self.is_sure_to_converge else Fading(0))

    @cached_property
    def _spreads(self) -> list[float]:
        return [_size(errors.std(axis=0)) for errors in self._errors]

    @cached_property
    def _quick_noise(self) -> Fading | None:
        """None unless it has fallen clearly faster than theory says."""
        now, before, _ = self._spreads
        is_quick = before * self._of_noise_in_theory.factor(_STRETCH) > _CHANCE_IN_NOISE * now
        return self._fitted(self._spreads) if is_quick else None

    @cached_property
    def _slow_noise(self) -> Fading | None:
        """None unless it has fallen clearly more slowly than theory says, or has risen."""
        now, before, _ = self._spreads
        if _CHANCE_IN_NOISE * before * self._of_noise_in_theory.factor(_STRETCH) >= now:
            return None
        return Fading(self._fitted(self._spreads).slope if now < before else 0)

    @property
    def are_far_apart(self) -> bool:
        return _deciding(self._noise[-1:]) > _FAR

    @property
    def has_stragglers(self) -> bool:
        """Whether the runs are far apart and show no sign of meeting, as when only some have found a good policy."""
        now, before, _ = self._spreads
        return self.are_far_apart and (now > before or math.isinf(self.earliest))

    @property
    def _is_without_luck(self) -> bool:
        settings = self.estimates.settings
        return is_without_luck(settings.learner, self.estimates.course.table, settings.target_policy)

    @property
    def is_bias_alone(self) -> bool:
        """Whether all that is left is a bias that is seen to fall, with no noise to come to light beneath it."""
        bootstraps = math.isfinite(self.estimates.settings.n)  # a whole return depends on the luck of exploring
        return self._is_without_luck and bootstraps and self._falling_bias is not None

    @cached_property
    def _rates_of_noise(self) -> set[Fading]:
        """All that the spread may go on to follow."""
        if self._is_without_luck:
            return {self._quick_noise or self._bias}
        with_the_bias = self._bias if self.is_biased else None
        return {rate for rate in (self._of_noise_in_theory, self._quick_noise, self._slow_noise, with_the_bias) if rate}

    @cached_property
    def _noise(self) -> Array:
        """Checkpoints by runs by entries, the last one last, and each shrunk to its size at the end.

        A verdict turns on the few worst runs, so one checkpoint is a small sample. Noise that follows theory can be
        pooled over the last stretch, or as much of it as has had enough visits.
        """
        times, theory = self.estimates.checkpoints, self._of_noise_in_theory
        visits = self.estimates.visits[:, self.judge.judged].mean(axis=0).min() * times / times[-1]
        earlier = range(self._checkpoints[1], len(times) - 1) if self._rates_of_noise == {theory} else ()
        pooled = [*(checkpoint for checkpoint in earlier if visits[checkpoint] >= SELDOM), -1]
        errors = np.array([self._scaled(k) * theory.factor(times[-1] / times[k]) for k in pooled])
        return np.asarray(errors - errors.mean(axis=1, keepdims=True))

    @cached_property
    def _lasting_share(self) -> Array | None:
        """Of each entry's spread. None if that falls at a single rate, or if the model does not tell."""
        if len(self._rates_of_noise) == 1 or (lasting := lasting_spread(self.estimates, self.judge)) is None:
            return None
        spread = self._errors[0].std(axis=0) * self.judge.errors.allowed[self.judge.judged]
        return np.asarray(np.divide(lasting, spread, out=np.zeros_like(spread), where=spread > 0))

    def _shrunk(self, longer: float, pick: Callable[[Iterable[float]], float] = min) -> Array:
        left: float | Array
        if self._lasting_share is None:
            left = pick(rate.factor(longer) for rate in self._rates_of_noise)
        else:
            fastest = min(rate.factor(longer) for rate in self._rates_of_noise)
            left = np.maximum(fastest, self._lasting_share * self._of_noise_in_theory.factor(longer))
        return np.asarray(self._errors[0].mean(axis=0) * self._bias.factor(longer) + self._noise * left)

    @property
    def excess(self) -> float:
        """In tolerances, the error that decides the verdict now."""
        return _deciding(self._errors[0][None])

    def _acts_well(self, errors: Array) -> bool:
        of, judged = self.judge.errors, self.judge.judged
        if not self.judge.asks_to_act or len(self.estimates.mdp.states) > _MOST_STATES_FOR_REGRETS:
            return True
        final = of.history[-1].copy()
        final[:, judged] = of.exact[judged] + errors * of.allowed[judged]
        well = self.judge.acting_well(np.ones(len(errors), dtype=bool), final)
        return bool(well.sum() >= min(successes_needed(len(errors)), len(errors)))

    @property
    def floor(self) -> float:
        """In tolerances, the error that decides the verdict after the largest budget that there is."""
        return _deciding(self._shrunk(self._most))

    @property
    def floor_rms(self) -> float:
        """The root mean square error that is left then."""
        return _size((self._shrunk(self._most) * self.judge.errors.allowed[self.judge.judged]).ravel())

    @property
    def _most(self) -> float:
        return float(MOST_STEPS / self.estimates.steps[-1].mean())

    @cached_property
    def earliest(self) -> float:
        """How many times the budget a pass needs at best. It is infinite if none that `learn` takes will do."""
        return self._first_pass(_RATIO, min)

    @cached_property
    def latest(self) -> float:
        return self.earliest if len(self._rates_of_noise) == 1 else self._first_pass(self.earliest, max)

    def _first_pass(self, longer: float, pick: Callable[[Iterable[float]], float]) -> float:
        checks = 0
        while longer <= self._most:
            errors = self._shrunk(longer, pick)
            if _deciding(errors) > 1:
                longer *= _RATIO
            elif self._acts_well(errors[-1]):
                return longer
            elif (checks := checks + 1) == _MOST_REGRET_CHECKS:
                break
            else:
                longer *= 2 ** (checks / 2 + 0.5)
        return math.inf


def _deciding(errors: Array) -> float:
    """The worst error of the last run that a pass needs, from errors by checkpoint, run and entry."""
    checkpoints, runs, _ = errors.shape
    needed = successes_needed(runs) if runs >= LEAST_RUNS else runs
    return float(np.sort(np.abs(errors).max(axis=2), axis=None)[needed * checkpoints - 1])


def _size(errors: Array) -> float:
    return float(np.hypot.reduce(np.abs(errors)) / len(errors) ** 0.5)
