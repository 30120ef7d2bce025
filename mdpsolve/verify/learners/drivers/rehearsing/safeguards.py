"""Checks that a reading which runs is also a fair one, so that no guess of ours reads as a bug."""

import linecache
import re
from pathlib import Path

from mdpsolve.errors import listed
from mdpsolve.learning.algorithms import Backup, Return, find_learner
from mdpsolve.verify.learners.drivers.reading import ACTS_ON_AN_OLD_TABLE, CannotDrive
from mdpsolve.verify.learners.drivers.rehearsing.rehearsal import (
    COST,
    MOST_STATES,
    Rehearsal,
    Stage,
)
from mdpsolve.verify.learners.drivers.rehearsing.table_choice import Found
from mdpsolve.verify.learners.drivers.running.calls import Aftermath
from mdpsolve.verify.learners.drivers.running.moments import ANY_UPDATE
from mdpsolve.verify.learners.drivers.stand_ins import ANY_FAILURE
from mdpsolve.verify.learners.findings import one_shared_row
from mdpsolve.verify.learners.harness.known_environments import named_in
from mdpsolve.verify.learners.harness.spellings import OF_COSTS, minimises
from mdpsolve.verify.learners.harness.tables import shares_one_row

_SETS_A_LIMIT = re.compile("max_episode_steps|TimeLimit")
_SCALES_REWARDS = re.compile("(r|rew|reward)_?(scale|scaling|factor|multiplier|weight)", re.IGNORECASE)


def check_rows(rehearsal: Rehearsal, found: Found) -> None:
    """Code that numbers the states in its own way, or knows some of them by heart, would seem to be wrong."""
    if shares_one_row(found.table):
        raise one_shared_row(found.place.name)
    levels = []
    for state in range(min(rehearsal.sizes[0], MOST_STATES)):
        table = found.place.find(rehearsal.run(Stage(rehearsal.sizes, [state], lambda *_: -COST)).variables)
        numbers = found.place.numbers(table, rehearsal.coordinates)
        learnt = {key: number for key, number in numbers.items() if number < -COST / 100}
        if {key[0] for key in learnt} - {state}:
            raise CannotDrive(f"It keeps state {state} in another row of its table. Verify the whole program.")
        levels.append(-min(learnt.values(), default=0))
    if min(levels) < 0.7 * max(levels) and COST < max(levels) < 3 * COST:
        said = f"It treats state {levels.index(min(levels))} unlike the others, as its own environment may require."
        rehearsal.reading.doubt(f"{ANY_UPDATE} terminal-bootstrap zero exploration no-convergence", said)


def check_decay(rehearsal: Rehearsal, found: Found) -> None:
    """A decay that we had to supply is meant to hold its rate still."""
    names = [name for name, ours in rehearsal.reading.supplied.items() if ours == "decay"]
    if not names:
        return
    choices = rehearsal.choices(0.5)
    explores = "epsilon" not in rehearsal.reading.spelling or 0.15 < 1 - choices[0] / choices.total() < 0.6
    late = rehearsal.run(Stage(rehearsal.sizes, [0], lambda time, _: COST * (time > 250)), gamma=0.01)
    table = found.place.read(found.place.find(late.variables), rehearsal.coordinates, rehearsal.sizes)
    largest = max(table.values()) if isinstance(table, dict) else table.max()
    if not ((explores or found.place.axes == 1) and COST / 4 < largest < 3 * COST):
        raise CannotDrive(f"We found no value of {listed(names)} that keeps its rates steady. Give it a default.")
    rehearsal.reading.remark(f"We set {listed(names)} so that nothing decays.")


def note_what_is_private(rehearsal: Rehearsal, sizes: tuple[int, int] | None) -> None:
    """`sizes` are those that are written into the code."""
    supplied = [name for name, ours in rehearsal.reading.supplied.items() if ours == "global"]
    if supplied:
        rehearsal.reading.remark(f"Its module's {listed(supplied)} had our values while it ran.")
    if rehearsal.driver.is_documented_form:
        return
    rehearsal.reading.doubt(
        "protocol endless shape", "It may count on the states or the limits of its own environment."
    )
    if bypassed := sorted(rehearsal.reading.bypassed):
        rehearsal.reading.remark(f"Our states took the place of what {listed(bypassed)} gives, which was not judged.")
    functions = rehearsal.driver.code.functions
    titles = " ".join(f"{Path(x.__code__.co_filename).name} {x.__qualname__}" for x in functions)
    if bypassed:  # a folder may hold the work on several environments, but then this is the one with bins
        titles += "".join({Path(x.__code__.co_filename).parent.name for x in functions})
    named = [] if re.search("(?i)grid|maze", titles) else named_in(titles)
    if rehearsal.reading.ends_on_live_states is None and named and all(each.ends_on_live_states for each in named):
        rehearsal.reading.ends_on_live_states = True
    if named and not (rehearsal.reading.time_limits or any(each.has_a_time_limit for each in named)):
        texts = ("".join(linecache.getlines(each.__code__.co_filename)) for each in functions)
        rehearsal.reading.time_limits.add(any(map(_SETS_A_LIMIT.search, texts)))
    # CartPole's states have four parts and Blackjack's three, and each has two actions.
    has_bounds = rehearsal.driver.code.uses("observation_space", ("low", "high"))  # then its caller makes the bins
    is_like_those = has_bounds or (abs(rehearsal.coordinates) in (3, 4) and sizes is not None and sizes[1] == 2)
    if (any(rehearsal.reading.bypassed.values()) or is_like_those) and rehearsal.reading.ends_on_live_states is None:
        rehearsal.reading.ends_on_live_states = True
        if abs(rehearsal.coordinates) != 4:
            said = "That is harmless if no episode of its own environment ends in a state that is also played from."
            rehearsal.reading.doubt("terminal-bootstrap", said)
    if rehearsal.reading.own_values.get("seed", 0) is None:
        rehearsal.reading.doubt("same-seed", "It has no seed by default, and we gave it one.")
    if rehearsal.reading.changes_rewards:
        said = "It seems to change the rewards that it is given, and we replay those of the environment."
        rehearsal.reading.doubt(f"{ANY_UPDATE} exploration no-convergence", said)


def note_other_forms(rehearsal: Rehearsal) -> None:
    """Those that a last table cannot tell from a bug. To watch the program may."""
    code, reading, algorithm = rehearsal.driver.code, rehearsal.reading, rehearsal.request.algorithm
    if rehearsal.driver.is_documented_form or algorithm is None:
        return
    learner = find_learner(algorithm)
    if minimises(code.names) and not (code.knows_gym or learner.predicts):
        reading.doubt(ANY_FAILURE, OF_COSTS)
    if any(map(_SCALES_REWARDS.fullmatch, code.read)):
        reading.doubt(ANY_UPDATE, "It seems to scale the rewards that it is given.")
    if "clip" in code.read:
        reading.doubt("transition", "It may clip its rewards on purpose.")
    if code.goes_over_past_steps and not rehearsal.request.may_be_monte_carlo:
        said = "It goes over past steps, and may learn after each episode or by replay. Verify the whole program."
        reading.doubt(ACTS_ON_AN_OLD_TABLE + " update" * (learner.return_ is Return.ONE_STEP), said)
    if learner.backup is Backup.EXPECTATION and "epsilon" not in reading.spelling and {"exp", "softmax"} & {*code.read}:
        reading.doubt("update", "Its expectation may be for a softmax policy, and we know only epsilon-greedy ones.")


def drop_what_has_no_effect(rehearsal: Rehearsal, outcome: Aftermath, found: Found) -> None:
    """The code may overwrite a variable that we set. It never asked for our value, so it is not held to it."""
    spelling = rehearsal.reading.spelling
    for ours in ("alpha", "epsilon", "gamma"):
        is_set = ours in spelling and ours not in outcome.by_parameter and not rehearsal.driver.is_documented_form
        if not is_set or rehearsal.costly(**{ours: 0.9})[1].numbers != found.numbers:
            continue
        # A gamma that is stored once and changes nothing is a missing discount.
        if ours != "gamma" or rehearsal.driver.code.attributes_written.count(spelling[ours]) > 1:
            rehearsal.reading.without_effect.add(ours)
