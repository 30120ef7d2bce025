"""From a learner to a way of calling it, or to what we would need."""

import re
import time
from collections import Counter, deque
from typing import NamedTuple

from mdpsolve.errors import MDPError, listed, quoted
from mdpsolve.verify.learners.drivers.bytecode import methods
from mdpsolve.verify.learners.drivers.reading import CannotDrive, DrivingRequest, Reading
from mdpsolve.verify.learners.drivers.rehearsing.arrangement import Arrangement, arrangement
from mdpsolve.verify.learners.drivers.rehearsing.rehearsal import Rehearsal
from mdpsolve.verify.learners.drivers.running.calls import Driver, Looped, drivers
from mdpsolve.verify.learners.drivers.supplying.served import Served
from mdpsolve.verify.learners.harness.own_errors import is_own_error, own_error
from mdpsolve.verify.learners.harness.user_code import raised

_MOST_READINGS = 400
_LONGEST_SEARCH = 4.0
"""Seconds of work. Only code that trains at length on an environment of its own is that slow."""
_FORMS = "sizes", "coordinates", "style", "spaces"
"""Questions whose other answers can mend an exception, and seldom anything else."""
_WHAT_WE_NEED = (
    "That may be a bug, or a way in which our environment differs from yours: its states and actions are numbered "
    "from 0, and it has only reset, step and the two spaces. To be judged with your own, verify the whole program."
)


class _Setback(NamedTuple):
    rehearsal: Rehearsal
    finding: CannotDrive
    error: BaseException | None


def _trouble(setback: _Setback) -> object:
    """Equal for two readings that were stopped in the same way, by the same instruction."""
    trace, places = (setback.error or setback.finding).__traceback__, []
    while trace:
        places.append(trace.tb_lasti)
        trace = trace.tb_next
    progress = setback.rehearsal.progress
    # Before any play, the numbers in a message are addresses or our sizes.
    return re.sub(r"0x\w+" if progress else r"\d\w*", "", setback.finding.reasons[0]), places, progress


def _searched(driver: Driver) -> Arrangement | list[_Setback]:
    """The reading with the fewest unusual answers that works, or else what went wrong, from the most usual on."""
    waiting = deque[tuple[dict[str, int], object]]([({}, None)])
    seen, setbacks = set(), list[_Setback]()
    deadline = time.process_time() + _LONGEST_SEARCH
    while waiting and len(setbacks) < _MOST_READINGS and not (setbacks and time.process_time() > deadline):
        answers, earlier_trouble = waiting.popleft()
        reading = Reading(answers)
        rehearsal = Rehearsal(driver, reading)
        try:
            return arrangement(rehearsal)
        except CannotDrive as finding:
            setbacks.append(_Setback(rehearsal, finding, None))
        except (Exception, SystemExit) as error:
            said = CannotDrive(f"As we call it, it raises {raised(error)}.", _WHAT_WE_NEED)
            setbacks.append(_Setback(rehearsal, said, error))
        if (trouble := _trouble(setbacks[-1])) == earlier_trouble and (setbacks[-1].error or not rehearsal.progress):
            continue  # the last answer made no difference
        for answers in reading.neighbours():
            changed = answers.keys() - reading.answers.keys()
            may_help = setbacks[-1].error or changed.isdisjoint(_FORMS) or answers.keys() & {*_FORMS} == {"coordinates"}
            if may_help and (key := frozenset(answers.items())) not in seen:
                seen.add(key)
                waiting.append((answers, trouble))
    return setbacks


def _furthest(setbacks: list[_Setback]) -> _Setback:
    """Of those that got equally far, one with plain states that says what we need, or that most readings met."""
    counts = Counter(each.finding.reasons for each in setbacks)
    return max(
        setbacks,
        key=lambda each: (
            each.rehearsal.progress,
            "unpack" not in each.finding.reasons[0],  # another style of `step` got past that
            not each.rehearsal.coordinates,
            each.error is None,
            counts[each.finding.reasons],
        ),
    )


def _may_be_ours(setbacks: list[_Setback]) -> bool:
    """Whether the code expects another environment, or something else that we left out. To read `P` is not to learn."""
    first, furthest = setbacks[0], _furthest(setbacks)
    if first.error is None:
        return not first.rehearsal.gave_no_table
    if isinstance(first.error, AttributeError) and isinstance(first.error.obj, Served):
        return first.error.name != "P"
    is_other_form = not furthest.rehearsal.reading.answers.keys().isdisjoint(("style", "coordinates"))
    expects_more = is_other_form and furthest.rehearsal.progress > first.rehearsal.progress
    return isinstance(first.error, ImportError | OSError) or expects_more


def _fail_for_its_own_error(setbacks: list[_Setback]) -> None:
    """Unless another reading got further, or a guess of ours chose the branch."""
    furthest = max(each.rehearsal.progress for each in setbacks)
    for rehearsal, _, error in setbacks:
        is_guessed = not rehearsal.reading.doubts.keys().isdisjoint(("update", "exception"))
        if error and rehearsal.progress == furthest and not is_guessed and is_own_error(error):
            raise own_error(error)


def _check_names(driver: Driver) -> None:
    request, known = driver.request, driver.code.names
    unknown = [theirs for theirs in request.names.values() if theirs and theirs not in known]
    if unknown and not driver.is_documented_form:
        ours = [name for name, theirs in request.names.items() if theirs in unknown]
        raise MDPError(
            f"train has no parameter for {listed(ours)}: names gives {listed(unknown)}, which its code lacks."
        )


def arranged(learner: object, request: DrivingRequest) -> Arrangement:
    if not (callable(learner) or isinstance(learner, Looped) or methods(type(learner))):
        raise MDPError(f"train is {quoted(learner)}. Give the function itself, without calling it, or a class.")
    troubles: list[CannotDrive] = []
    for driver in drivers(learner, request):
        _check_names(driver)
        found = _searched(driver)
        if isinstance(found, Arrangement):
            for trouble in troubles:
                found.reading.remark(f"Its own loop could not be run, and was not judged. {trouble.reasons[0]}")
            return found
        if driver.is_documented_form and not _may_be_ours(found):
            # It promised to run on any environment, so the examination may say what is wrong with it.
            return Arrangement(driver, found[0].rehearsal.reading)
        _fail_for_its_own_error(found)
        troubles.append(_furthest(found).finding)
        if isinstance(_furthest(found).error, NameError | ArithmeticError):
            break  # no environment of ours causes that, and another loop would hide it
    raise troubles[0]
