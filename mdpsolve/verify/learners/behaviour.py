"""The evidence of behaviour: are the actions epsilon-greedy, for the epsilon given and the learner's own table?"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mdpsolve.algebra.sparse import Array
from mdpsolve.verify.learners.betting import CERTAIN, evidence_of_more, refuted
from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.replay import Choices, Replay, Rule, windows_of
from mdpsolve.verify.learners.signposts import Decisions, after_idling, wander
from mdpsolve.verify.learners.subject import Subject, Trial

_FEWEST_DECISIONS = 1000
_LIKELY = math.log(20)
"""Enough to hold back a fail, which is all that it is used for."""
_HIGHEST_FLOOR = 0.1
"""Some learners never let epsilon fall below a floor, and may explore that often when told not to."""


class Watched(NamedTuple):
    decisions: Decisions
    epsilon: float | None
    """None stands for 1/k."""

    def where(self, kept: Callable[[Decisions], Array]) -> "Watched":
        return self._replace(decisions=self.decisions.where(kept(self.decisions)))

    def chances(self, among_all: bool, inverted: bool = False) -> Array:
        """Of an action that is not greedy."""
        d = self.decisions
        epsilon = 1 / (d.episode + 1) if self.epsilon is None else np.full(len(d), self.epsilon)
        return np.asarray((1 - epsilon if inverted else epsilon) * (1 - among_all / d.count))


def _groups(d: Decisions) -> Iterator[Array]:
    """A bug may show in one group of decisions, and be lost in the whole."""
    late = d.episode > d.episode.max(initial=0) / 2
    yield np.ones(len(d), dtype=bool)
    for marks in (late, d.greedy == 0, d.all_negative, d.age == 0, d.age == 1, d.follows_exploring):
        yield from (marks, ~marks)


def _rates_fit(runs: Sequence[Watched], among_all: bool, inverted: bool = False) -> bool:
    return not any(
        refuted(run.decisions.explored[group], run.chances(among_all, inverted)[group])
        for run in runs
        for group in _groups(run.decisions)
    )


def _some_rates_fit(runs: Sequence[Watched], inverted: bool = False) -> bool:
    return _rates_fit(runs, True, inverted) or _rates_fit(runs, False, inverted)


def _explores_evenly(d: Decisions) -> bool:
    d = d.where(d.explored)
    rank = d.action - (d.action > d.greedy)
    return not any(refuted(rank == end, 1 / (d.count - 1)) for end in (0, d.count - 2))


def _explores_more(first: Array, second: Array) -> float:
    """The evidence from decisions taken in pairs: where just one of the two explores, either is as likely."""
    size = min(len(first), len(second))
    return evidence_of_more(first[:size][first[:size] != second[:size]], 0.5)


def _paired(subject: Subject, repeats: int, *shape: int) -> tuple[Array, Array]:
    """Whether it explores after short idle episodes, and after as many long ones."""
    idle_episodes, *test = shape
    # A learner that ignores its seed repeats itself, and that must not count twice.
    pairs = {
        tuple(tuple(after_idling(subject, idle_episodes, steps, *test).explored.tolist()) for steps in (1, 90))
        for _ in range(repeats)
    }
    hits = np.array([both for short, long in pairs for both in zip(short, long, strict=False)], dtype=bool)
    short, long = hits.reshape(-1, 2).T
    return short, long


def _diagnosis(subject: Subject, runs: Sequence[Watched], extra_episodes: bool) -> Finding:
    d, declared = runs[0].decisions, runs[0].chances(among_all=True)
    rates = (
        f"With epsilon {runs[0].epsilon or '1/k'}, {d.explored.mean():.1%} of {len(d):,} actions were not greedy, "
        f"where {declared.mean():.1%} should be."
    )
    suspects: dict[str, Callable[[Decisions], Array]] = {
        "It is not greedy where all values are negative, as when a running maximum starts at 0.": lambda d: (
            d.all_negative
        ),
        'It is not greedy where action 0 is best, as when that is read as "no action".': lambda d: d.greedy == 0,
    }
    for text, suspect in suspects.items():
        inside, others = runs[0].where(suspect), [run.where(lambda d, s=suspect: ~s(d)) for run in runs]  # type: ignore[misc]
        if (
            _some_rates_fit(others)
            and _explores_more(inside.decisions.explored, others[0].decisions.explored) > CERTAIN
        ):
            return Finding("zero", text, rates)
    if _some_rates_fit(runs, inverted=True):
        return Finding("exploration", "Its exploration is inverted: it is greedy with chance epsilon.", rates)
    if subject.claim.works_in_rounds and d.explored.any():
        doubt = "Its actions are not epsilon-greedy for the best action, but it may not have finished improving."
        return Finding("own-exploration", doubt, rates, verdict="inconclusive")
    if _some_rates_fit([run.where(lambda d: d.age > 0) for run in runs]):
        return Finding("exploration", "The first action of its episodes is not epsilon-greedy, though the others are.")
    if not all(_explores_evenly(run.decisions) for run in runs):
        return Finding("exploration", "It does not explore all actions equally often.", rates)
    if not subject.claim.works_in_rounds:
        opening, after_long = _paired(subject, 50, 2, 4, 10)
        if _explores_more(opening, after_long) > CERTAIN or _explores_more(*_paired(subject, 3, 60, 35, 20)) > CERTAIN:
            return Finding(
                "exploration", "It decays epsilon at every step: longer episodes make it explore less.", rates
            )
        half = len(d) // 2
        decays = max(_explores_more(early, d.explored[::-1]) for early in (opening, d.explored[:half])) > _LIKELY
        if decays or extra_episodes or (d.explored.any() and not subject.takes("epsilon") and runs[0].epsilon):
            doubt = "It explores by a schedule of its own, which may or may not be meant."
            return Finding(
                "own-exploration", doubt, rates, "For a verdict, let it use epsilon as given.", verdict="inconclusive"
            )
    if not d.explored.any():
        return Finding("exploration", "It never explores.", rates)
    return Finding("exploration", "Its actions are not epsilon-greedy.", rates)


def _lapses(subject: Subject, rule: Rule, trial: Trial) -> Iterator[bool]:
    """For each action, whether it is greedy neither before nor after the latest update."""
    replay, pending = Replay(rule, trial, Choices()), windows_of(rule, trial)[::-1]
    seen: set[int] = set()
    for episode in trial.log:
        for age, step in enumerate(episode):
            greedy = False
            for known in (step.time - (age > 0), step.time):
                while pending and pending[-1].last.time < known:
                    replay.apply(pending.pop())
                greedy |= replay.own[step.state][step.action] >= max(replay.row(step.state)) - trial.tolerance
            # Monte Carlo may keep a policy, which is arbitrary until a state is learnt from, and may start at random.
            if not subject.claim.is_monte_carlo or (age and step.state in seen):
                yield not greedy
        seen |= {step.state for step in episode}


def _watch(subject: Subject) -> tuple[list[Watched], bool]:
    claim, runs, extra_episodes = subject.claim, [], False
    for epsilon, episodes, length in [(0.6, 200, 60)] if claim.is_glie else [(0.6, 600, 12), (0.25, 300, 12)]:
        decisions, trial = wander(subject, epsilon, episodes * (1 + claim.works_in_rounds), length)
        # A policy that waits for its round lags behind the table, and so does one of two tables.
        settled = len(trial.log) * (2 / 3 if claim.works_in_rounds else 1 / 10 if claim.has_two_tables else 0)
        runs.append(Watched(decisions.where(decisions.episode >= settled), None if claim.is_glie else epsilon))
        extra_episodes |= trial.extra_episodes
    return runs, extra_episodes


def examine_behaviour(subject: Subject, rule: Rule, greedy_trials: Sequence[Trial]) -> tuple[str, bool]:
    """What was seen, and whether the learner explores among all actions. Anything amiss is a `Finding`."""
    runs, extra_episodes = _watch(subject)
    if min(len(run.decisions) for run in runs) < _FEWEST_DECISIONS:
        raise Finding(
            "own-exploration", "It made too few clear decisions to judge its exploration.", verdict="inconclusive"
        )
    if subject.claim.is_monte_carlo and not _some_rates_fit(runs):
        first, later = ([run.where(kept) for run in runs] for kept in (lambda d: d.age == 0, lambda d: d.age > 0))
        if _rates_fit([run._replace(epsilon=1) for run in first], among_all=True) and _some_rates_fit(later):
            runs = later
            subject.remarks.append("It uses exploring starts: the first action of an episode is random.")
    if not _some_rates_fit(runs) or not all(_explores_evenly(run.decisions) for run in runs):
        raise _diagnosis(subject, runs, extra_episodes)
    among_all = _rates_fit(runs, among_all=True)
    if not among_all:
        subject.remarks.append("It explores among the non-greedy actions only, so its epsilon counts for more.")

    if not subject.claim.is_glie and subject.takes("epsilon"):
        lapses = np.array([lapse for trial in greedy_trials for lapse in _lapses(subject, rule, trial)], dtype=bool)
        if evidence_of_more(lapses, _HIGHEST_FLOOR) > CERTAIN:
            counts = f"With no exploration, {lapses.sum()} of {len(lapses)} actions were not greedy for it."
            raise Finding("exploration", "It does not act on its current table.", counts)
        if greedy_trials and all(
            trial.log[0][0].action == trial.actions[trial.log[0][0].state][0] for trial in greedy_trials
        ):
            subject.remarks.append("It always takes the first of tied actions, which can make it slow to explore.")
    return f"Behaviour: {sum(len(run.decisions) for run in runs):,} actions are as epsilon-greedy should be.", among_all
