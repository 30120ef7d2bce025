"""Which algorithm a history follows, with which numbers, or else which known mistake explains it."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import accumulate, chain, islice, product, takewhile
from typing import NamedTuple

from mdpsolve.learning.algorithms import LEARNERS, Backup, Learner, Return
from mdpsolve.verify.learners.claims import Claim, simplest_first
from mdpsolve.verify.learners.harness.spellings import titles
from mdpsolve.verify.learners.rules.replay import Rule, backwards, given_alpha
from mdpsolve.verify.learners.rules.right import average, best, ending_at_cut_offs, right_rules
from mdpsolve.verify.learners.rules.wrong import CLIPPING, Mistake, mistakes
from mdpsolve.verify.learners.watching.judging import shaping
from mdpsolve.verify.learners.watching.judging.fitting import AFTER_THE_EPISODE, Fitting, Hypothesis, Moment, constant
from mdpsolve.verify.learners.watching.judging.own_formulas import formulas, measured_gammas
from mdpsolve.verify.learners.watching.judging.step_sizes import StepSizes
from mdpsolve.verify.learners.watching.judging.wording import example
from mdpsolve.verify.learners.watching.recording.variables import Variable
from mdpsolve.verify.learners.watching.tables.history import History

ENDING_CODES = ("terminal-bootstrap", "time-limit", "last-step")
_IN_THE_FORMULA, _FEWEST_ODD = ("discount", "arithmetic", "backup", "next-action"), 15
_MOST_GUESSES, _MOST_FORMS, _MOST_EFFORT, _USUAL_STEPS, _LARGEST_N = 25, 12, 30_000, 1200, 33


class Identified(NamedTuple):
    fitting: Fitting
    guess: Hypothesis
    """With the mistake, if there is one."""
    right: Rule
    mistake: Mistake | None = None
    is_shaped: bool = False
    shown: tuple[Moment, ...] = ()
    """If the mistake explains only some moments, those."""


@cache
def forms(algorithm: str) -> list[Rule]:
    """Averaging comes first, as it is also a step size that falls by visit."""
    usual = sorted(right_rules(Claim.of(algorithm)), key=lambda rule: rule.size is given_alpha)
    traced = ((rule, rule.tracing) for rule in usual if rule.tracing and not rule.tracing.faintest)
    return usual + [replace(rule, size=average, tracing=x._replace(averages=True), is_rare=True) for rule, x in traced]


@cache
def known_mistakes(algorithm: str, masked: bool) -> list[Mistake]:
    """On its own environment, to clip rewards is one more way to shape them.

    Traces are slow to replay, so their own mistakes come first, before the search has used up its effort.
    """
    found = (each for each in mistakes(Claim.of(algorithm), masked) if each is not CLIPPING)
    return sorted(found, key=lambda each: each.code != "traces")


@cache
def _changed(mistake: Mistake, rule: Rule) -> Rule:
    """The same object each time, so that its windows are worked out once."""
    return mistake.change(rule)


def named(history: History, role: str) -> list[float]:
    """The first values of the variables that are named like alpha, say; the innermost first. They are only guesses."""
    return _first_values(history.recording.numbers(role))


def declared(history: History, role: str) -> list[float]:
    """Those of them that are the learner's own, and that it can be held to."""
    return _first_values(history.recording.own_numbers(role))


def _first_values(found: dict[Variable, dict[int, float]]) -> list[float]:
    ordered = sorted(found, key=lambda variable: -variable.scope)
    return list(dict.fromkeys(x for name in ordered for x in list(found[name].values())[:1] if 0 <= x <= 1))


class RuleSearch:
    def __init__(self, history: History, fractions: Iterable[float], claimed: str | None) -> None:
        self.history, self._claimed = history, claimed
        self._claim = None if claimed is None else LEARNERS[claimed]
        self._fractions = sorted({*fractions, *history.recording.fractions, 1.0}, reverse=True)
        self._fittings = [Fitting(history, log) for log in shaping.logs(history)]
        self._growing = Fitting(history, history.log, knows_blanks=False)
        self._sizes = {fitting: StepSizes(fitting) for fitting in (*self._fittings, self._growing)}
        self._alphas = [alpha for alpha in named(history, "alpha") if alpha]

    def _guesses(self, role: str) -> list[float]:
        """Whatever a number is called, it is among the program's variables or written in its code."""
        return list(dict.fromkeys([*named(self.history, role), *self._fractions]))[:_MOST_GUESSES]

    def _lambdas(self) -> list[float]:
        """With a lambda of 0 that it does not name, any one-step learner would seem to have traces."""
        if self.history.delay is None:  # and with one of 1, so would Monte Carlo
            return named(self.history, "lambda_")
        return [x for x in self._guesses("lambda_") if x or x in named(self.history, "lambda_")]

    def _timings(self, learner: Learner) -> list[tuple[float, int]]:
        """The n and the lags under which it would write to its table when the program did."""
        history, delay = self.history, self.history.delay
        is_ruled_out = learner.return_ is Return.IMPORTANCE and not self._breaks_off and learner is not self._claim
        if learner.return_ is Return.PLANNING or is_ruled_out:
            return []
        if learner.predicts != history.predicts or learner.has_two_tables != (len(history.sides) == 2):
            return []
        if learner.return_ in (Return.MONTE_CARLO, Return.IMPORTANCE):
            return (
                [(math.inf, 0)]
                if delay is None and not learner.fixed_schedules and not learner.waits_to_improve
                else []
            )
        if delay is None:
            windows = [x for values in history.recording.numbers("n").values() for x in list(values.values())[:1]]
            ns = {Return.ONE_STEP: [1], Return.N_STEP: [int(n) for n in windows if 1 < n < _LARGEST_N]}
            ns[Return.TRACES] = [1] if named(history, "lambda_") and not learner.off_policy else []
            return [] if learner.has_two_tables else [(n, AFTER_THE_EPISODE) for n in ns.get(learner.return_, [])]
        if learner.return_ in (Return.N_STEP, Return.TREE):
            return [(delay + 1 - lag, lag) for lag in (0, 1) if delay - lag > 0]
        has_traces = learner.return_ is Return.TRACES
        is_possible = (self.spreading > 0.05 or learner is self._claim) if has_traces else self.spreading < 0.4
        return [(1, delay)] if delay <= 1 and is_possible else []

    @cached_property
    def _breaks_off(self) -> bool:
        """Whether it often leaves an episode's first pair as it was, as importance sampling does."""
        written, episodes = self.history.sides[0].written, [each for each in self.history.log if len(each) > 2]
        missed = sum(
            (x[0].state, x[0].action) not in written.get(x[-1].time, ()) and x[-1].terminated for x in episodes
        )
        return missed > len(episodes) / 10

    @cached_property
    def spreading(self) -> float:
        """The share of its writes that change several entries."""
        written = [len(keys) for moment, keys in self.history.sides[0].written.items() if moment % 1 == 0]
        return sum(count > 1 for count in written) / max(len(written), 1)

    def _epsilons(self) -> list[Callable[[int], float]]:
        series = [each for each in self.history.recording.numbers("epsilon").values() if each]
        found = [lambda time, x=x: x.get(time, next(iter(x.values()))) for x in series]
        # A function may work out 1/k for itself, and keep it in no variable that lasts.
        episodes = list(accumulate(step.is_first for step in self.history.steps))
        found += [lambda time, k=k: 1 / (episodes[min(time, len(episodes) - 1)] + k) for k in (0, 1)] * (not found)
        return [*found, *(lambda _, x=x: x for x in self._fractions[:_MOST_GUESSES] if x)]

    def _hypotheses(self, gamma: float, algorithm: str, thorough: bool = True) -> Iterator[Hypothesis]:
        learner = LEARNERS[algorithm]
        lambdas = self._lambdas() if learner.return_ is Return.TRACES else [0.0]
        epsilons: list[Callable[[int], float]] = [lambda _: 0.0]
        if learner.backup is Backup.EXPECTATION or learner.return_ in (Return.TREE, Return.IMPORTANCE):
            epsilons = self._epsilons()[: None if learner.backup is Backup.EXPECTATION else 2] or epsilons
        rules = [rule for rule in forms(algorithm) if self.history.delay is None or not rule.waits_for_the_end]
        if learner.has_two_tables or learner.return_ is Return.N_STEP:  # their other forms differ only at an end
            rules = [rules[0], *(rule for rule in rules if rule.waits_for_the_end)]
        if learner.return_ in (Return.TREE, Return.IMPORTANCE) and gamma not in (
            usual := declared(self.history, "gamma")
        ):
            rules = [] if usual else [rule for rule in rules if not rule.is_rare]  # there are hundreds
        if not thorough:
            lambdas, epsilons = lambdas[: len(named(self.history, "lambda_")) or None], epsilons[:1]
            rules = [rule for rule in rules if not (rule.is_rare or (rule.tracing and rule.tracing.faintest))]
            rules = ([rule for rule in rules if ending_at_cut_offs in rule.readings] or rules)[:_MOST_FORMS]
        if self.history.delay is None and learner.return_ is Return.ONE_STEP:
            rules = [*rules, *(replace(rule, order=backwards) for rule in rules)]
        for (n, lag), lambda_, epsilon, rule in product(self._timings(learner), lambdas, epsilons, rules):
            yield Hypothesis(algorithm, rule, gamma, n, lag, lambda_, epsilon)

    def algorithms(self) -> list[str]:
        """Those that write when it did. Of several that fit, the claim is taken, or else the simplest."""
        possible = simplest_first(name for name, learner in LEARNERS.items() if self._timings(learner))
        is_late = self.history.delay is None  # then Monte Carlo is likeliest
        return sorted(possible, key=lambda x: (x != self._claimed, is_late and "mc" not in titles(x)))

    def _first_fit(self, fitting: Fitting, guesses: Iterator[Hypothesis]) -> Hypothesis | None:
        """Whatever wrong gammas have cost, an online rule's usual form is tried, and so is a plain average."""
        budget = _MOST_EFFORT * max(1, len(self.history.steps) / _USUAL_STEPS)  # or a long record would pass for a bug
        usual = [*islice(guesses, 1 if self.history.delay == 0 else 0)]
        affordable = chain(
            usual, takewhile(lambda x: fitting.effort < budget or not (x.has_a_step_size or x.rule.way), guesses)
        )
        # Where a row may lack some entries, a step size is hard to measure.
        alphas = self._alphas or ([x for x in self._fractions if x][:_MOST_FORMS] if fitting.is_sparse else [1])
        fits = filter(None, (self._sizes[fitting].fitted(guess, alphas) for guess in affordable))
        return next(filter(self._is_meant, fits), None)

    def _is_meant(self, guess: Hypothesis) -> bool:
        return 1 in self._alphas or not guess.keeps_only_the_last_return

    def right(self, gammas: Sequence[float], fittings: Sequence[Fitting] = ()) -> list[Identified]:
        """Every algorithm that fits. There are several until the learner has explored."""
        for gamma, fitting in product(gammas, fittings or self._fittings):
            found: list[Hypothesis | None] = []
            for name in self.algorithms():
                if not any(found) or LEARNERS[name].return_ is Return.ONE_STEP:
                    found.append(self._first_fit(fitting, self._hypotheses(gamma, name)))
            if any(found):
                return [
                    Identified(fitting, x, x.rule, is_shaped=fitting.log is not self.history.log) for x in found if x
                ]
        return []

    def wrong(self, gammas: Sequence[float]) -> Identified | None:
        """Each mistake is first tried on the opening episodes, since there are hundreds."""
        for fitting in self._fittings:
            opening = StepSizes(fitting.opening())
            for algorithm, gamma in product(self.algorithms(), gammas):
                guesses = list(self._hypotheses(gamma, algorithm, thorough=False))
                for mistake in known_mistakes(algorithm, bool(self.history.masks)):
                    if opening.fitting.effort > _MOST_EFFORT * len(self.history.sides):  # a coin doubles each replay
                        break
                    for guess in (
                        guesses if mistake.code not in ENDING_CODES or all(x.waits_for_the_end for x in guesses) else ()
                    ):
                        wrong = replace(guess, rule=_changed(mistake, guess.rule))
                        if wrong.rule.gamma(gamma) != gamma and gamma not in declared(self.history, "gamma"):
                            continue  # another gamma is a mistake only beside one of its own
                        # Where a choice is hidden at every step, no step size can be measured.
                        alphas = self._alphas or [x for x in self._fractions if x and wrong.rule.hides_every_step]
                        found = opening.fitted(wrong, alphas) and self._sizes[fitting].fitted(wrong, alphas)
                        if found and self._is_meant(found) and not self._may_be_a_max(fitting, found, mistake):
                            return self._blamed(fitting, found, guess.rule, mistake)
        return None

    def _blamed(self, fitting: Fitting, found: Hypothesis, rule: Rule, mistake: Mistake) -> Identified:
        """The search for a right rule may have run out of effort, and then this mistake may make no difference."""
        right, is_shaped = replace(found, rule=rule), fitting.log is not self.history.log
        if fitting.fits(right, fitting.core(right)):
            return Identified(fitting, right, rule, is_shaped=is_shaped)
        return Identified(fitting, found, rule, mistake, is_shaped)

    def _may_be_a_max(self, fitting: Fitting, guess: Hypothesis, mistake: Mistake) -> bool:
        """A hidden A' explains any next value, and so also the largest among actions that only the program knows."""
        is_double = len(self.history.sides) == 2
        if not guess.rule.hides_every_step or (is_double and mistake.code != "next-action"):
            return False
        side = self.history.sides[0]
        greedy = replace(guess, rule=forms(guess.algorithm)[0] if is_double else Rule(best))
        misses = [miss.moment.step for miss in fitting.misses(greedy, fitting.core(greedy))]
        tried = self.history.tried
        return not any(
            all(side.before(x.time, x.next_state)[a] != side.before(0, x.next_state)[a] for a in tried[x.next_state])
            for x in misses
        )

    def shaped(self, gammas: Sequence[float]) -> list[Identified]:
        fitting = self._fittings[0]
        for gamma, algorithm, alpha in product(gammas, self.algorithms(), self._alphas):
            for guess in self._hypotheses(gamma, algorithm, thorough=False) if self.history.delay == 0 else ():
                guess = replace(guess, sizes=constant(alpha))
                if guess.has_a_step_size and shaping.explains(fitting, guess, fitting.core(guess)):
                    return [Identified(shaping.rescaled(fitting, guess), guess, guess.rule, is_shaped=True)]
        return []

    def _of_one_step(self, gamma: float) -> Iterator[Hypothesis]:
        for algorithm in self.algorithms() if len(self.history.sides) == 1 else ():
            guesses = self._hypotheses(gamma, algorithm, thorough=False)
            yield from (guess for guess in guesses if guess.n == 1 and guess.lag < 2 and not guess.has_a_lambda)

    def miscalculated(self, gammas: Sequence[float]) -> list[Identified]:
        fitting = self._fittings[0]
        for guess in self._of_one_step(gammas[0]) if gammas and self._alphas else ():
            guess = replace(guess, sizes=constant(self._alphas[0]))
            for made, moments in formulas(fitting, guess, self._alphas, gammas, guess.algorithm == self._claimed):
                if fitting.fits(wrong := replace(guess, rule=made.change(guess.rule)), moments):
                    is_partial = len(moments) < len(fitting.core(guess))
                    return [Identified(fitting, wrong, guess.rule, made, shown=tuple(moments) * is_partial)]
        return []

    def with_a_hidden_gamma(self) -> list[Identified]:
        guesses = {guess.algorithm: guess for guess in reversed([*self._of_one_step(1)])}.values()
        return self.right([gamma for guess in guesses for gamma in measured_gammas(self._fittings[0], guess)])

    def partly_wrong(self, gammas: Sequence[float]) -> list[Identified]:
        """A known mistake may explain many steps, and a second bug the rest. With our rewards, none fits by luck."""
        fitting = self._fittings[0].opening()
        guesses = [
            replace(guess, sizes=constant(alpha))
            for algorithm, gamma, alpha in product(self.algorithms(), gammas[:1], self._alphas[:1])
            for guess in islice(self._hypotheses(gamma, algorithm, thorough=False), 1)
            if guess.n == 1 and not guess.lag
        ]
        written = self.history.sides[0].written
        moments = [x for x in (fitting.core(guesses[0]) if guesses else ()) if fitting.is_judged(x)]
        odd = [x for x in moments if x.step.time in written and not any(fitting.fits(y, [x]) for y in guesses)]
        if len(odd) < max(_FEWEST_ODD, len(moments) / 5):
            return []
        for guess in guesses:
            for mistake in known_mistakes(guess.algorithm, bool(self.history.masks)):
                wrong = replace(guess, rule=_changed(mistake, guess.rule))
                if mistake.code in _IN_THE_FORMULA and wrong.rule.gamma(guess.gamma) in (guess.gamma, 1):
                    shown = [x for x in odd if fitting.fits(wrong, [x])]
                    if len(shown) >= max(_FEWEST_ODD, len(odd) / 2) and not self._may_be_a_max(fitting, wrong, mistake):
                        return [Identified(fitting, wrong, guess.rule, mistake, shown=tuple(shown))]
        return []

    def first_departure(self) -> list[str]:
        """In words, where it first leaves the claimed algorithm with its own numbers."""
        fitting, claim = self._fittings[0], self._claimed
        for gamma, alpha in product(declared(self.history, "gamma")[:1], self._alphas[:1]):
            for guess in islice(self._hypotheses(gamma, claim, thorough=False), 1) if claim else ():
                guess = replace(guess, sizes=constant(alpha))
                if steps := example(fitting, guess, fitting.core(guess)):
                    return [f"As {LEARNERS[guess.algorithm].title} with alpha {alpha:g} and gamma {gamma:g}:", *steps]
        return []

    def stages(self) -> list[Callable[[], list[Identified]]]:
        """From the quickest and likeliest explanation on."""
        own = [gamma for gamma in declared(self.history, "gamma") if gamma]
        usual = [gamma for gamma in named(self.history, "gamma") if gamma]
        # A gamma that it does not read may be that of other code, and then it is likeliest not to discount.
        first = list(dict.fromkeys([1.0] * bool(usual and not own) + named(self.history, "gamma")))
        others = [gamma for gamma in self._guesses("gamma") if gamma and gamma not in first]
        likely = usual if own else [gamma for gamma in (*first, *others) if gamma >= 0.5][:5]
        return [
            lambda: self.right(first),
            lambda: self.right(others),
            lambda: [found] if (found := self.wrong(likely)) else [],
            lambda: self.right(likely, [self._growing]) if self._growing.is_sparse else [],
            lambda: self.shaped(likely),
            lambda: self.miscalculated(usual) if own else self.with_a_hidden_gamma(),
            lambda: self.partly_wrong(own),
        ]
