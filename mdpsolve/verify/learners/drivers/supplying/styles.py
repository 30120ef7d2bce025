"""What `reset` and `step` give, and what the spaces are, for code that was not written for Gymnasium."""

from typing import Any, NamedTuple

from mdpsolve.verify.learners.drivers.assignments import assignments
from mdpsolve.verify.learners.drivers.bytecode import Code
from mdpsolve.verify.learners.drivers.reading import Reading
from mdpsolve.verify.learners.drivers.supplying.served import Environment, Served
from mdpsolve.verify.learners.harness.old_style import OldStyle
from mdpsolve.verify.learners.harness.spellings import meaning

_PLACES = {"state": 0, "next_state": 0, "reward": 1, "done": 2, "terminated": 2}
_REWARD_ALONE = (1,)
_WITH_AN_OLD_RESET = (0, 1, 2, 3, 4)
"""Gym 0.25 could give five values from `step`, while `reset` still gave the state alone."""
_USUAL_ORDERS: list[tuple[int, ...]] = [(0, 1, 2, 3), (0, 1, 2)]
_FORMS = {n: f"{x} from step()" for n, x in enumerate(("one value", "two values", "three values", "four values"), 1)}
_FORMS[len(_WITH_AN_OLD_RESET)] = "the state alone from reset()"


class _StepResult(NamedTuple):
    next_state: Any
    reward: float
    done: bool


class _HomeMade(OldStyle):
    """`order` has the places, among old Gym's four values, of those that `step` gives."""

    def __init__(self, env: Environment, order: tuple[int, ...], beside_a_start: set[str]) -> None:
        super().__init__(env)
        self._order, self._beside_a_start = order, beside_a_start

    @property
    def env(self) -> "_HomeMade":
        return self

    @property
    def unwrapped(self) -> "_HomeMade":
        return self

    def reset(self, **options: Any) -> Any:
        state = super().reset(**options)
        if "reward" in self._beside_a_start:
            return self._ordered((state, 0, False, {}))
        return (state, {}) if self._beside_a_start else state

    def step(self, action: Any, *later: Any) -> Any:
        """It may be told the state first, as in `step(state, action)`."""
        if self._order == _WITH_AN_OLD_RESET:
            return self._new.step(action)
        return self._ordered(super().step(later[0] if later else action))

    def _ordered(self, values: tuple[Any, ...]) -> Any:
        if self._order == _REWARD_ALONE:
            return values[1]
        return _StepResult(*values[:3]) if self._order == (0, 1, 2) else tuple(values[each] for each in self._order)


def _order_by_names(code: Code) -> tuple[int, ...] | None:
    """As in `reward, state, done = env.step(action)`."""
    for function in code.functions:
        stepping = [each for each in assignments(function.__code__) if "step" in each.read]
        if any(
            meaning(each.name) == "reward" and not (each.is_arithmetic or each.is_unpacked) for each in stepping[:1]
        ):
            return _REWARD_ALONE
        order = tuple(_PLACES.get(meaning(each.name) or "", 3) for each in stepping if each.is_unpacked)
        if sorted(order) in ([0, 1], [0, 1, 2], [0, 1, 2, 3]) and order not in _USUAL_ORDERS:
            return order
    return None


def with_plain_spaces(env: Served, code: Code, reading: Reading) -> None:
    """A home-made environment may call a list or a count its `action_space`."""
    if "action_space" in code.attributes_read and (form := reading.pick("spaces", (None, "lists", "counts"))):
        own = (env.states, env.actions) if form == "lists" else (env.nS, env.nA)
        vars(env).update(observation_space=own[0], state_space=own[0], action_space=own[1])
        reading.remark(f"Its environment's spaces were plain {form}.")


def styled(env: Served, code: Code, reading: Reading) -> Environment:
    """For code that steps by itself. A form that would hide a misuse of Gym is not for code that uses Gym."""
    orders = _USUAL_ORDERS
    if named := _order_by_names(code):
        orders = [named] if env.is_home_made or len(named) == 3 else []
    if any(len(names) == len(_WITH_AN_OLD_RESET) for names in code.unpackings()) and not _beside_a_start(code):
        orders = [*orders, _WITH_AN_OLD_RESET]
    if (order := reading.pick("style", (None, *orders))) is None:
        return env
    reading.remark(f"It expects {_FORMS[len(order)]}, as before Gym 0.26, so it is not judged on a cut-off.")
    # Gym's spaces may belong to an environment of its own, whose `reset` and `step` need not be of one version.
    is_its_own = env.is_home_made or code.uses(
        "env", [each for each in code.attributes_read if meaning(each) == "side"]
    )
    return _HomeMade(env, order, _beside_a_start(code) if is_its_own else set())


def _beside_a_start(code: Code) -> set[str]:
    """What it takes from `reset` with the state: an info, or all that a step gives. `x, y = env.reset()` has none."""
    found = (each for function in code.functions for each in assignments(function.__code__))
    names = (each.name for each in found if each.is_unpacked and "reset" in each.read)
    return {"info" if name == "_" else str(meaning(name)) for name in names} & {"info", "reward"}
