"""Accepting a reading: the code runs and changes a table. Whether it would then pass plays no part."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mdpsolve.verify.learners.drivers.reading import CannotDrive, Reading
from mdpsolve.verify.learners.drivers.rehearsing.epsilon import epsilon_to_give
from mdpsolve.verify.learners.drivers.rehearsing.rehearsal import (
    COST,
    LENGTH,
    MOST_STATES,
    SIZES,
    VALUES,
    Rehearsal,
    Stage,
)
from mdpsolve.verify.learners.drivers.rehearsing.safeguards import (
    check_decay,
    check_rows,
    drop_what_has_no_effect,
    note_other_forms,
    note_what_is_private,
)
from mdpsolve.verify.learners.drivers.rehearsing.table_choice import Found, Place, numbers_in, variable_of
from mdpsolve.verify.learners.drivers.running.calls import RESULT, Aftermath, Driver
from mdpsolve.verify.learners.drivers.running.exploring import NO_CHOOSER
from mdpsolve.verify.learners.drivers.supplying.served import COORDINATES
from mdpsolve.verify.learners.inspection.ties import mistested_ties

_ENOUGH_STATES = 24


@dataclass(frozen=True)
class Arrangement:
    """All that a call needs to know."""

    driver: Driver
    reading: Reading
    place: Place | None = None
    """None stands for whatever is returned first."""
    sizes: tuple[int, int] | None = None
    """Those that are written into the code."""
    epsilon: Callable[[float], float] = float
    """What to give it, so that it explores with this chance."""
    stops_early: bool = False
    writes_files: bool = False
    sees_cut_offs: bool = True
    variable: Place | None = None
    """Where a table that is returned can also be found, should a call never get as far as returning."""

    @property
    def is_as_documented(self) -> bool:
        """Nothing was guessed, so what goes wrong is the learner's doing."""
        return self.driver.is_documented_form and not self.reading.answers

    @property
    def coordinates(self) -> int:
        return self.reading.pick("coordinates", COORDINATES)


def _written_sizes(rehearsal: Rehearsal, found: Found, choices: Counter[int]) -> tuple[int, int] | None:
    (height, *width), (states, actions) = found.extent, rehearsal.sizes
    count = width[0] if width else actions
    drawn = max(choices, default=0) + 1
    is_even = 1 < len(choices) == drawn and min(choices.values()) > choices.total() / 100
    if not width and 1 < drawn != actions:  # the policy that it evaluates is written in
        count = drawn
    elif count == actions and (drawn > actions or (is_even and drawn < actions - 1)):
        if drawn % 2 and not (width and width[0] == drawn):  # as likely a slip for one more
            rehearsal.reading.doubt("exploration", f"It explores among {drawn} actions, however many there are.")
        else:
            count = drawn
    is_short = height not in (states, states + 1) and height < _ENOUGH_STATES and not isinstance(found.table, dict)
    is_short |= states < height < _ENOUGH_STATES and height != states + 1
    if count == actions and not is_short and rehearsal.sizes == SIZES[0]:
        return None
    if rehearsal.sizes == SIZES[-1]:
        return rehearsal.sizes
    written = min(max(height, states), MOST_STATES), count if count != SIZES[0][1] else SIZES[1][1]
    rehearsal.reading.remark(
        f"Sizes are written into its code, so it was given {written[0]} states and {written[1]} actions."
    )
    return written


def _only_evaluates_afterwards(rehearsal: Rehearsal, outcome: Aftermath, found: Found) -> Found | None:
    """The live table, if the episodes beyond those asked for changed nothing."""
    if outcome.played <= VALUES["episodes"] + 1:
        return None
    try:
        live, halfway = (rehearsal.costly(VALUES["episodes"] // part)[1] for part in (1, 2))
    except CannotDrive:
        return None
    # A long evaluation in the midst of training changes nothing either.
    return live if halfway.numbers != live.numbers == found.numbers else None


def _sees_cut_offs(rehearsal: Rehearsal) -> bool:
    if "style" in rehearsal.reading.answers or not rehearsal.driver.sees_cut_offs:
        return False
    if not rehearsal.driver.is_documented_form:
        rehearsal.run(stage := Stage(rehearsal.sizes, [0], lambda *_: -COST, cut=LENGTH - 1), 3)
        if stage.overruns:
            rehearsal.reading.steps_on = True
            rehearsal.reading.remark("It ignores `truncated`, and plays on until the episode really ends.")
            return False
    return True


def _returns_its_table(rehearsal: Rehearsal, outcome: Aftermath, found: Found) -> bool:
    """The documented form is judged on what it returns first, unless that is no table of values."""
    result = outcome.variables.get(RESULT)
    first = result[0] if isinstance(result, tuple) and result else result
    if not rehearsal.driver.is_documented_form or rehearsal.reading.answers:
        return False
    if first is found.table or found.place.variable == RESULT:
        return first is found.table
    numbers = numbers_in(first, 0)
    is_policy = min(numbers.values(), default=0) >= 0 and np.isclose(sum(numbers.values()), rehearsal.sizes[0])
    return {len(key) for key in numbers} == {found.place.axes} and not is_policy


def arrangement(rehearsal: Rehearsal) -> Arrangement:
    outcome, found = rehearsal.costly()
    is_returned = _returns_its_table(rehearsal, outcome, found)
    if getattr(found.table, "dtype", None) == np.float16:
        raise CannotDrive("Its table of float16 is too coarse for our runs. Use float32, or verify the whole program.")
    if "budget" in rehearsal.reading.asked and outcome.played < VALUES["episodes"] - 1:
        raise CannotDrive("It plays fewer episodes than we ask for. Let it take `episodes`.")
    if rehearsal.reading.has_our_policy and found.place.axes == 2 and not rehearsal.request.predicts:
        raise CannotDrive(*NO_CHOOSER)
    if live := _only_evaluates_afterwards(rehearsal, outcome, found):
        found = live
        rehearsal.reading.remark("It was stopped before the episodes that it plays after training.")
    if rehearsal.costly()[1].table is found.table:
        raise CannotDrive(f"Its table, {found.place.name}, is kept from one call to the next. Make a new one in each.")
    if not rehearsal.driver.is_documented_form:
        check_rows(rehearsal, found)
    check_decay(rehearsal, found)
    sizes = None if rehearsal.request.sizes else _written_sizes(rehearsal, found, rehearsal.choices(0.5))
    note_what_is_private(rehearsal, sizes)
    note_other_forms(rehearsal)
    rehearsal.reading.faults_in_its_text |= mistested_ties(rehearsal.driver.code.functions)
    drop_what_has_no_effect(rehearsal, outcome, found)
    if not (live or sizes) and is_returned:
        return Arrangement(rehearsal.driver, rehearsal.reading, writes_files=rehearsal.writes_files)
    if found.place.variable != RESULT:
        rehearsal.reading.remark(f"Its table was read from {found.place.name}.")
    epsilon, sees = epsilon_to_give(rehearsal, outcome.by_parameter), _sees_cut_offs(rehearsal)
    variable = variable_of(found, outcome.variables)
    return Arrangement(
        rehearsal.driver,
        rehearsal.reading,
        found.place,
        sizes,
        epsilon,
        bool(live),
        rehearsal.writes_files,
        sees,
        variable,
    )
