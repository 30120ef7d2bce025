"""Agents that leave exploring to their caller. Our loop does it, or their update would meet greedy actions alone."""

import random
import re
from collections.abc import Callable
from functools import lru_cache
from types import FunctionType
from typing import Any

from mdpsolve.verify.learners.drivers.bytecode import Code, code_of, definitions_beside, versions
from mdpsolve.verify.learners.drivers.reading import NEVER_EXPLORES, CannotDrive
from mdpsolve.verify.learners.drivers.running.moments import AgentMethod
from mdpsolve.verify.learners.drivers.running.roles import Roles
from mdpsolve.verify.learners.drivers.stand_ins import epsilon_greedy
from mdpsolve.verify.learners.drivers.supplying.agents import constructed
from mdpsolve.verify.learners.drivers.supplying.arguments import ABSENT, Arguments, parameters_of
from mdpsolve.verify.learners.harness.spellings import meaning
from mdpsolve.verify.learners.harness.tables import attributes_of, is_table
from mdpsolve.verify.learners.inspection.ties import mistested_ties

_OTHER_MEANS = re.compile("rand|sample|choice|shuffle|noise|sqrt|^log$|bonus|ucb|optimis", re.IGNORECASE)
_ONLY_THE_BEST = re.compile("best|greedy|max|optimal|predict|exploit", re.IGNORECASE)
NO_CHOOSER = (
    "We found no method or policy by which it chooses its actions.",
    "We look for one like choose_action(state). Name yours, as in names={'choose': 'YOUR_NAME'}.",
)


@lru_cache(64)
def _knows_an_epsilon(code: Code) -> bool:
    return "epsilon" in map(meaning, code.names)


@lru_cache(64)
def _neighbours(code: Code, module: str) -> Code:
    """What draws at random elsewhere in its module, and neither plays nor is an agent that learns."""
    parts = (code_of(*group) for group in definitions_beside(code, module))
    choosing = (each for each in parts if each.draws and not each.plays and "gamma" not in map(meaning, each.read))
    return Code((function for each in choosing for function in each.functions), alone=True)


def _cannot_explore(roles: Roles, arguments: Arguments) -> bool:
    """Nor does anything in its module know an epsilon, which a pass would then leave unjudged.

    A method that says it gives the best action leaves exploring to its caller. One that says it chooses does not.
    """
    code = arguments.code
    if roles.choose and not _ONLY_THE_BEST.search(roles.choose):
        return False
    if code.draws or any(map(_OTHER_MEANS.search, code.read)) or versions(roles.owner, "__call__"):
        return False
    return not _knows_an_epsilon(code) and not _knows_an_epsilon(_neighbours(code, roles.owner.__module__))


def _tables(agent: object, roles: Roles) -> list[str]:
    attributes = attributes_of(agent).items()
    return [name for name, each in attributes if roles.request.meaning(name) == "q" and is_table(each)]


def _is_handed_a_table(function: FunctionType) -> bool:
    takes, code = {*map(meaning, parameters_of(function))}, code_of(function)
    return {"q", "state"} <= takes and "reward" not in takes and code.draws and _knows_an_epsilon(code)


def chooser_beside(agent: object, roles: Roles, arguments: Arguments) -> AgentMethod | None:
    """For an agent that only learns: the one function or method of its module that picks from a table by epsilon."""
    found = [*filter(_is_handed_a_table, _neighbours(arguments.code, roles.owner.__module__).functions)]
    if len(found) != 1 or len(_tables(agent, roles)) != 1 or roles.request.predicts:
        return None
    [function], name = found, found[0].__name__
    owner = function.__globals__.get(function.__qualname__.rpartition(".")[0])
    chooser = getattr(constructed(owner, arguments), name) if owner else function
    arguments.reading.remark(said := f"It has no way to choose, so we used {function.__qualname__}.")
    code = code_of(function, owner=owner)
    if any(meaning(each) for _, names in code.module_variables for each in names):  # those are not set to ours
        arguments.reading.doubt("exploration zero no-convergence", said)
    arguments.reading.faults_in_its_text |= mistested_ties(code.functions)
    return AgentMethod(agent, name, code, arguments, lent=chooser)


def our_exploration(agent: object, roles: Roles, arguments: Arguments) -> Callable[[Any, Any], Any] | None:
    """From a state, and the agent's own choice if it makes one, to the action that is taken."""
    tables, env = _tables(agent, roles), arguments.env
    is_ours = not roles.request.predicts and _cannot_explore(roles, arguments)
    if not (roles.choose or is_ours) and tables:  # with a single action, any wrong backup would pass as prediction
        raise CannotDrive(*NO_CHOOSER)
    if not (is_ours and (roles.choose or len(tables) == 1)):
        return None
    if (epsilon := arguments.value("epsilon", "epsilon", ABSENT)) is ABSENT:
        return None
    arguments.reading.remark("It has no means to explore, so our loop took random actions for it. Yours must too.")
    if not roles.choose:
        return lambda state, _: epsilon_greedy(env.nA, getattr(agent, tables[0]), state, float(epsilon))
    return lambda _, own: env.random_action() if random.random() < epsilon else own


def note_what_may_explore(roles: Roles, driven: list[str], arguments: Arguments) -> None:
    """If it is then seen never to explore, we may have missed how its caller makes it."""
    others = [name for name in roles.names if not roles.is_called(name, driven) and name not in driven]
    drawing = [name for name in others if roles.code(name).draws and name not in roles.players]
    switches = [
        x for x in roles.code(*driven).attributes_read if roles.request.meaning(x) in ("learning", "evaluating")
    ]
    options = parameters_of(versions(roles.owner, roles.choose)[0]).items() if roles.choose else ()
    switches += [
        x for x, each in options if isinstance(each.default, bool | str) and x not in arguments.reading.supplied
    ]
    if cause := drawing + switches:
        arguments.reading.doubt(NEVER_EXPLORES, f"Your loop may explore by means of {cause[0]}, which ours left alone.")
    elif not (_knows_an_epsilon(arguments.code) or roles.players or roles.begin):
        said = "It has no epsilon and no loop, so its caller may explore for it. Verify the program that trains it."
        arguments.reading.doubt(NEVER_EXPLORES, said)
