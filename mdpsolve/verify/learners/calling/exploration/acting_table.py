"""Which table does a learner act on: its current one, or one from the start of a round?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from mdpsolve.algebra.sparse import Array
from mdpsolve.learning.algorithms import Return
from mdpsolve.verify.learners.choices.betting import CERTAIN, evidence_of_more
from mdpsolve.verify.learners.drivers.reading import ACTS_ON_AN_OLD_TABLE
from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.harness.examinee import Examinee, Trial
from mdpsolve.verify.learners.harness.recorder import Result, Scenario
from mdpsolve.verify.learners.rules.replay import HiddenChoices, Replay, Rule, windows_of

_HIGHEST_FLOOR = 0.1
"""Some learners never let epsilon fall below a floor, and may explore that often when told not to."""
_PULLS, _GROWTH = 12, 20.0


def _lapses(examinee: Examinee, rule: Rule, trial: Trial, is_late: bool) -> Iterator[bool]:
    """For each action, whether it is greedy neither before nor after the latest update.

    One that `is_late` makes its updates only when an episode is over.
    """
    replay, pending = Replay(rule, trial, HiddenChoices()), windows_of(rule, trial)[::-1]
    seen: set[int] = set()
    for episode in trial.log:
        for age, step in enumerate(episode):
            greedy = False
            for known in [episode[0].time] if is_late else [step.time - (age > 0), step.time]:
                while pending and pending[-1].last.time < known:
                    replay.apply(pending.pop())
                greedy |= replay.own[step.state][step.action] >= max(replay.row(step.state)) - trial.tolerance
            # Monte Carlo may keep a policy, which is arbitrary until a state is learnt from, and may start at random.
            if not examinee.claim.is_monte_carlo or (age and step.state in seen):
                yield not greedy
        seen |= {step.state for step in episode}


def _repeats(examinee: Examinee, idle: int = 0) -> Iterator[bool]:
    """After idle episodes, each pull costs more than all before, so the current table favours no action twice."""
    parameters, available = examinee.claim.settings[0].greedy, examinee.probes.stage(3)
    parameters, unit = replace(parameters, episodes=parameters.episodes + idle), examinee.unit(parameters)

    def move(episode: int, *_: int) -> Result:
        return 2, 0.0 if episode < idle else -unit * _GROWTH ** (episode - idle + 1), True, False

    trial = examinee.run(Scenario(available, idle + _PULLS, lambda episode: int(episode < idle), move), parameters)
    return (one[0].action == following[0].action for one, following in pairwise(trial.log[idle:]))


def examine_greed(examinee: Examinee, rule: Rule, trials: Sequence[Trial], epsilon: float) -> None:
    """`epsilon` is how often it explores in the trials. Two tables cannot be replayed that far."""
    whole = [trial for trial in trials if all(episode[-1].terminated for episode in trial.log)]

    def lapses_if(is_late: bool) -> Array:
        return np.array([lapse for trial in whole for lapse in _lapses(examinee, rule, trial, is_late)], dtype=bool)

    if examinee.learner.has_two_tables:
        lapses = np.array([repeat for _ in range(36) for repeat in _repeats(examinee)], dtype=bool)
    else:
        lapses = lapses_if(is_late=False)
    is_astray = evidence_of_more(lapses, allowed := min(epsilon + _HIGHEST_FLOOR, 1)) > CERTAIN
    if is_astray and examinee.learner.return_ is Return.N_STEP and lapses_if(is_late=True).mean() <= allowed / 2:
        examinee.remarks.append("It acts on the table with which each episode began, as it learns after the end.")
    elif is_astray:
        counts = f"With epsilon {epsilon:.2g}, {lapses.sum()} of {len(lapses)} actions were not greedy for it."
        failure = Finding("exploration", "It does not act on its whole, current table.", counts)
        raise examinee.unless_doubted(ACTS_ON_AN_OLD_TABLE, failure)
    if trials and all(trial.log[0][0].action == trial.actions[trial.log[0][0].state][0] for trial in trials):
        examinee.remarks.append("It always takes the first of tied actions, which can make it slow to explore.")


def examine_rounds(examinee: Examinee) -> None:
    """A policy that is kept repeats an action at least as often as chance would."""
    # With idle episodes first, even a learner that ignores its seed meets other luck each time.
    repeats = np.array([repeat for k in range(20) for repeat in _repeats(examinee, k * _PULLS)], dtype=bool)
    if evidence_of_more(~repeats, 1 - 0.8 / examinee.probes.stage(3)[0].sum()) > CERTAIN:
        raise Finding(
            "rounds",
            "It improves its policy after every episode, as Monte Carlo control does.",
            "Policy iteration keeps a policy for a round of many episodes, and only evaluates it.",
        )
