"""What a learner means by its epsilon, where its own default shows that it means something else than we do."""

from collections.abc import Callable, Collection

from mdpsolve.verify.learners.drivers.assignments import assignments
from mdpsolve.verify.learners.drivers.rehearsing.rehearsal import LENGTH, Rehearsal

_WITH_ITS_TRIALS = 300
"""Episodes, of which many may be its own greedy trial runs."""
_A_GLANCE, _SETTLED = 20, 2 * LENGTH
"""Episodes, and the steps after which a greedy learner has found the best action."""


def _reads_epsilon_as_greed(rehearsal: Rehearsal) -> bool:
    """`e_greedy=0.9` is the chance of the greedy action. With a decay, or from 1, it would be a bug."""
    own, name = rehearsal.reading.own_values.get("epsilon"), rehearsal.reading.spelling.get("epsilon", "")
    decays = any(rehearsal.request.meaning(word) == "decay" for word in rehearsal.driver.code.read)
    is_meant = "greed" in name.lower() if own is None else isinstance(own, float) and 0.5 < own < 1
    if not is_meant or decays or rehearsal.driver.is_documented_form:
        return False
    choices = rehearsal.choices(0.1)
    if choices[0] > 0.65 * choices.total():
        return False
    rehearsal.reading.remark(f"Its {name} is the chance of the greedy action, so it was given 1 - epsilon.")
    return True


def _starts_at_one_regardless(rehearsal: Rehearsal) -> bool:
    """A default of 1 may be written into the schedule again. The code is then right for that value alone."""
    if rehearsal.reading.own_values.get("epsilon") != 1 or rehearsal.driver.is_documented_form:
        return False
    if any(choices[0] > choices.total() / 2 for choices in (rehearsal.choices(0.02, 12), rehearsal.choices(0.98, 12))):
        return False
    rehearsal.reading.without_effect.add("epsilon")
    rehearsal.reading.remark("Its epsilon follows a schedule from 1, whatever it is given.")
    return True


def _is_overwritten_by_a_schedule(rehearsal: Rehearsal) -> bool:
    """As by `self.epsilon = 1 / episode`. The value that it is given then serves the first episode at most."""
    meaning, spelt = rehearsal.request.meaning, rehearsal.reading.spelling.get("epsilon")
    written = [each for function in rehearsal.driver.code.functions for each in assignments(function.__code__)]
    counters = {each.name for each in written if each.name in each.read}
    sources = [each.read for each in written if meaning(each.name) == "epsilon"]
    sources = [read for read in sources if "epsilon" not in map(meaning, read)]
    is_overwritten = any(read & counters or {"episode", "episodes"} & {*map(meaning, read)} for read in sources)
    if not (spelt and is_overwritten) or rehearsal.driver.is_documented_form:
        return False
    actions = rehearsal.actions(0.0, _WITH_ITS_TRIALS, gain=0.01)  # with more, it may stop as solved
    if not any(actions[rehearsal.sizes[1] + 2 * LENGTH :]):
        return False
    rehearsal.reading.without_effect.add("epsilon")
    rehearsal.reading.remark(f"It overwrites its {spelt} with a schedule of its own.")
    return True


def _has_a_schedule_beside(rehearsal: Rehearsal) -> bool:
    """With an epsilon of 0 it explores, less and less. Ours is then a floor, as in `max(1 / k, eps)`, or a target's."""
    if not any(rehearsal.actions(0.0, _A_GLANCE)[_SETTLED:]):
        return False
    explored = [action != 0 for action in rehearsal.actions(0.0)[_SETTLED:]]
    fifth, read = len(explored) // 5, rehearsal.driver.code.read
    if sum(explored[:fifth]) > 1.5 * sum(explored[-fifth:]) + 1:
        return True
    # A slow decay from 1 shows no fall in so short a run. An inverted test would be greedy with a large epsilon.
    decays = "exp" in read or "decay" in map(rehearsal.request.meaning, read)
    return decays and sum(explored[:fifth]) > fifth / 3 and sum(map(bool, rehearsal.actions(1.0)[-fifth:])) > fifth / 3


def _dies_at_once(rehearsal: Rehearsal) -> bool:
    """The code sets it anew, and so low that our value shows in the first step or two at most."""
    code = rehearsal.driver.code
    is_set_anew = code.attributes_written.count(rehearsal.reading.spelling["epsilon"]) > 1
    may_be_noise = not {"randn", "normal", "gauss", "exp"}.isdisjoint(code.read)
    return (
        is_set_anew
        and not may_be_noise
        and not any(any(rehearsal.actions(each, _A_GLANCE)[_SETTLED:]) for each in (0.98, 0.02))
    )


def _left_to_itself(rehearsal: Rehearsal, by_parameter: Collection[str]) -> float | None:
    """Its own default, if its exploration does not start from what we give."""
    reading = rehearsal.reading
    own = reading.own_values.get("epsilon")
    if not isinstance(own, int | float) or "epsilon" in reading.without_effect or rehearsal.driver.is_documented_form:
        return None
    if own > 1:
        reading.remark(f"Its {reading.spelling['epsilon']} of {own} is no plain chance, and was left as it is.")
    elif own < 1 / 2 and _has_a_schedule_beside(rehearsal):
        reading.remark(f"It explores by a schedule of its own, so its {reading.spelling['epsilon']} was left at {own}.")
    elif "epsilon" not in by_parameter and _dies_at_once(rehearsal):
        reading.remark(f"Its {reading.spelling['epsilon']} dies within a few steps, wherever it starts.")
    else:
        return None
    reading.without_effect.add("epsilon")
    return own


def epsilon_to_give(rehearsal: Rehearsal, by_parameter: Collection[str]) -> Callable[[float], float]:
    if _starts_at_one_regardless(rehearsal) or _is_overwritten_by_a_schedule(rehearsal):
        return lambda _: 1.0
    if (own := _left_to_itself(rehearsal, by_parameter)) is not None:
        return lambda _: own
    return (lambda epsilon: 1 - epsilon) if _reads_epsilon_as_greed(rehearsal) else float
