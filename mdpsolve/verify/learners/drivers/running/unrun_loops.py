"""What can be read off a loop of the user's, where ours has to take its place."""

from functools import lru_cache
from types import FunctionType

from mdpsolve.verify.learners.drivers.assignments import assignments
from mdpsolve.verify.learners.drivers.bytecode import Code, code_of, definitions_beside, loops
from mdpsolve.verify.learners.harness.step_parts import part_named


def _redraws(function: FunctionType, choose: str) -> bool | None:
    """None if it draws no next action."""
    written = assignments(function.__code__)
    drawn = {each.name for each in written if choose in each.read and part_named(each.name) == "next_action"}
    if not drawn:
        return None
    actions = [each for each in written if part_named(each.name) == "action"]
    is_handed_on = any(each.read & drawn and choose not in each.read for each in written)
    stores = [each.store.offset for each in written if each.name in drawn]
    innermost = min((each for each in loops(function.__code__) if stores[-1] in each), key=len, default=range(0))
    is_drawn_anew = any(each.store.offset in innermost for each in actions)
    return is_drawn_anew and all(choose in each.read for each in actions) and not is_handed_on


@lru_cache(64)
def loop_that_redraws(code: Code, module: str, choose: str, update: str) -> str | None:
    """Its name, if each loop of the module that draws A' for this update then draws another action to take."""
    functions = (each for group in definitions_beside(code, module) for each in group)
    callers = (each for each in functions if {update, "step"} <= {*code_of(each, alone=True).attributes_read})
    found = {each.__qualname__: redraws for each in callers if (redraws := _redraws(each, choose)) is not None}
    return next(iter(found)) if found and all(found.values()) else None
