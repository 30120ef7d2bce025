"""The learners that a module defines."""

import inspect
import re
from collections.abc import Mapping
from enum import Enum
from types import FunctionType
from typing import Any

from mdpsolve.verify.learners.drivers.bytecode import Code, code_of, handed_to, methods, plain, versions
from mdpsolve.verify.learners.drivers.running.calls import Looped
from mdpsolve.verify.learners.drivers.running.roles import is_named
from mdpsolve.verify.learners.drivers.supplying.arguments import ABSENT, parameters_of
from mdpsolve.verify.learners.drivers.supplying.modes import POLICY_SWITCH, modes
from mdpsolve.verify.learners.harness.spellings import meaning, titles
from mdpsolve.verify.learners.harness.step_parts import part_named
from mdpsolve.verify.learners.harness.user_code import inherits

_NOT_TABULAR = re.compile(
    "approx|deep|dqn|linear(?!.?(decay|eps))|neural|network|actor.?critic|gradient", re.IGNORECASE
)


def _mentions(code: Code, *meanings: str) -> bool:
    return any(meaning(word) in meanings for word in (*code.read, *filter(str.isidentifier, code.texts)))


def learns(code: Code) -> bool:
    """Monte Carlo may do without a gamma and an alpha."""
    is_monte_carlo = code.plays and "mc" in titles(code.functions[0].__qualname__)
    return code.changes_something and (is_monte_carlo or _mentions(code, "gamma", "alpha"))


def _learning_methods(owner: type) -> set[FunctionType]:
    """Those that learn from what is played, with all that they call."""
    found = set()
    for method in methods(owner).values():
        code, takes = code_of(method, owner=owner), {part_named(name) for name in parameters_of(method)}
        is_fed = code.plays or takes & {"reward", "rewards", "transition", "trajectory", "episode"}
        updates = "reward" in takes and code.changes_something and _mentions(code, "q")  # its rates may be `a` and `g`
        if updates or (learns(code) and (is_fed or _mentions(code, "reward", "rewards"))):
            found |= {*code.functions}
    return found


def _classes(own: Mapping[str, Any]) -> dict[str, type]:
    """Without a subclass that learns just as its base does, or a base that its subclasses complete."""
    learning = {
        name: found
        for name, each in own.items()
        if inspect.isclass(each)
        and not inspect.isabstract(each)
        and not _NOT_TABULAR.search(name)
        and not {"step", "reset"} <= {method for method in methods(each) if not _learning_methods(each)}
        and (found := _learning_methods(each))
    }

    def explores(name: str) -> bool:
        return _mentions(code_of(*methods(own[name]).values(), owner=own[name]), "epsilon")

    def is_redundant(name: str) -> bool:
        bases = [other for other in learning if other != name and inherits(own[name], own[other])]
        heirs = [other for other in learning if other != name and inherits(own[other], own[name])]
        is_unfinished = any("NotImplementedError" in code_of(each, alone=True).read for each in learning[name])
        repeats = any(learning[name] == learning[base] and explores(name) <= explores(base) for base in bases)
        is_completed = any(learning[name] == learning[heir] and explores(name) < explores(heir) for heir in heirs)
        return repeats or is_completed or bool(heirs and is_unfinished)

    return {name: own[name] for name in learning if not is_redundant(name)}


def _with_trainers(classes: dict[str, type]) -> dict[str, Any]:
    """A class that is handed a learner and plays holds that one's loop. One that does not play is the agent itself."""
    users = [each for each in classes.values() if not {*handed_to(each)}.isdisjoint(classes.values())]
    trainers = [each for each in users if code_of(*_learning_methods(each), alone=True).plays]
    parts = {part for each in users if each not in trainers for part in handed_to(each)}
    found: dict[str, Any] = {}
    for name, agent in classes.items():
        own = [each for each in trainers if agent in handed_to(each)]
        if agent not in parts and [agent] != trainers:
            found[name] = Looped(agent, own[0]) if own and len(trainers) == 1 else agent
    return found


def _takes_an_agent(function: FunctionType) -> bool:
    return "agent" in map(meaning, parameters_of(function))


def _builds(function: FunctionType, owner: str) -> bool:
    """It makes the agent itself, and can be told how long to train."""
    takes = {meaning(name) for name in parameters_of(function)}
    return owner in code_of(function, alone=True).read and bool(takes & {"episodes", "rounds", "total_steps"})


def _is_completed(function: Any, functions: Mapping[str, Any]) -> bool:
    """It must be handed a policy, or what we do not know, and a function that is named for an algorithm does that."""

    def lacks(each: Any) -> bool:
        return any(x.default is ABSENT and meaning(name) in (None, "policy") for name, x in parameters_of(each).items())

    callers = (each for name, each in functions.items() if titles(name) and not lacks(each))
    return lacks(function) and any(plain(function) in code_of(each).functions for each in callers)


def _players(own: Mapping[str, Any]) -> dict[str, Any]:
    """`mc_evaluation` is no trial run if no other function learns, and it has a table of state values."""
    found = {name: each for name, each in own.items() if not inspect.isclass(each) and code_of(each).plays}
    found = {name: each for name, each in found.items() if not _NOT_TABULAR.search(name)}
    usual = {name: each for name, each in found.items() if not is_named("aside", name)}
    predicting = {name: each for name, each in found.items() if "eval" in name and _mentions(code_of(each), "v")}
    return usual if any(learns(code_of(each)) for each in usual.values()) else usual | predicting


def candidates(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """The classes and functions that look like learners, by name, each ready for `verify_learner`.

    A function that only passes the work on to another is left out. A lone class comes with the function that trains it.
    """
    own = {
        name: each
        for name, each in namespace.items()
        if (inspect.isclass(each) or inspect.isfunction(plain(each)))
        and getattr(each, "__module__", None) == namespace.get("__name__")
        and getattr(each, "__name__", None) in (name, "<lambda>")
    }
    classes, players = _with_trainers(_classes(own)), _players(own)
    loops = [each for each in players.values() if _takes_an_agent(each)]
    if len(classes) == 1 and all(map(inspect.isclass, classes.values())):
        [(name, owner)] = classes.items()
        loops += [each for each in players.values() if each not in loops and _builds(each, name)]
        updates = {each.__name__ for each in _learning_methods(owner)}
        training = [each for each in loops if updates & {*code_of(each, alone=True).attributes_read}]
        training = [each for each in training if is_named("learn", each.__name__)] or training
        classes = {name: Looped(owner, training[0])} if len(training) == 1 else classes
    functions = {name: each for name, each in players.items() if each not in loops and learns(code_of(each))}
    # One that builds an agent is a program about that class.
    built = {each for owner in _classes(own).values() for each in _learning_methods(owner)}
    functions = {name: each for name, each in functions.items() if built.isdisjoint(code_of(each).functions)}

    functions = {name: each for name, each in functions.items() if not _is_completed(each, functions)}

    def is_redundant(function: Any) -> bool:
        others = [each for each in functions.values() if each is not function]
        if _counts_episodes(function):
            return any(_counts_episodes(each) and plain(each) in code_of(function).functions for each in others)
        related = (
            plain(each) in code_of(function).functions or plain(function) in code_of(each).functions
            for each in others
            if _counts_episodes(each)
        )
        return any(related)

    found = {name: each for name, each in functions.items() if not is_redundant(each)}
    for name, each in classes.items():
        found |= _by_algorithm(name, each) or {name: each}
    return found or _module_as_agent(own)


def _module_as_agent(own: Mapping[str, Any]) -> dict[str, type]:
    """Functions such as `agent_step` or `update` may keep what they learn in the module's variables."""
    functions = {name: each for name, each in own.items() if inspect.isfunction(each) and not code_of(each).plays}
    agent = type("The module", (), {name: staticmethod(each) for name, each in functions.items()})
    takes_a_reward = any("reward" in map(meaning, parameters_of(each)) for each in _learning_methods(agent))
    return {"the module": agent} if takes_a_reward else {}


def _is_a_rival(method: FunctionType, titled: list[FunctionType], owner: type) -> bool:
    """As `q_update` is beside `sarsa_update`: a whole update, or a whole loop, that has nothing to do with those."""
    code = code_of(method, owner=owner)
    is_whole = code.plays or {"action", "reward"} <= {*map(meaning, parameters_of(method))}
    is_related = method in code_of(*titled, owner=owner).functions or not {*titled}.isdisjoint(code.functions)
    return is_whole and _mentions(code, "gamma") and code.changes_something and not is_related


def _by_algorithm(name: str, owner: Any) -> dict[str, Looped]:
    """A class may have a method for each of several algorithms."""
    learning = _learning_methods(owner) if inspect.isclass(owner) else ()
    own = [each for each in methods(owner).values() if each in learning] if learning else []
    titled = [each for each in own if titles(each.__name__)]
    titled += [each for each in own if titled and each not in titled and _is_a_rival(each, titled, owner)]
    outermost = [
        each for each in titled if not any(each in code_of(other, owner=owner).functions[1:] for other in titled)
    ]
    return {f"{name}.{each.__name__}": Looped(owner, each) for each in outermost} if len(outermost) > 1 else {}


def _counts_episodes(function: Any) -> bool:
    """It holds the loop over episodes, and neither one episode nor a whole experiment."""
    return _mentions(code_of(function, alone=True), "episodes", "rounds")


def has_a_policy_switch(learner: Any) -> bool:
    """As `off_policy=True` is."""
    takers = learner if isinstance(learner, Looped) else [learner]
    return any(POLICY_SWITCH.fullmatch(name) for taker in takers for name in parameters_of(taker))


def algorithms_offered(learner: Any) -> list[str]:
    """Those among which a parameter such as `method="sarsa"` chooses."""
    owner, *loop = learner if isinstance(learner, Looped) else [learner]
    is_a_class = inspect.isclass(owner)
    if is_a_class and not {*loop}.isdisjoint(methods(owner).values()):  # that method is one of them already
        return []
    code = (
        code_of(*methods(owner).values(), *versions(owner, "__init__"), *loop, owner=owner)
        if is_a_class
        else code_of(owner)
    )
    takers = (owner, *loop, *(methods(owner).values() if is_a_class else ()))
    parameters = [each for taker in takers for each in parameters_of(taker).values()]
    defaults = [x.default for x in parameters if meaning(x.name) == "algorithm"]
    return next(([*modes(code, each)] for each in defaults if each is ABSENT or isinstance(each, str | Enum)), [])
