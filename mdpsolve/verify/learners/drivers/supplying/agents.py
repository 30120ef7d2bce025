"""A new agent for each call: built from its class, or copied from one that the user built."""

import copy
import inspect
import random
import re
from collections.abc import Callable, Collection, Iterator
from inspect import Parameter
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from mdpsolve.verify.learners.drivers.bytecode import code_of, methods, plain, versions
from mdpsolve.verify.learners.drivers.collaborators import collaborators
from mdpsolve.verify.learners.drivers.reading import Reading
from mdpsolve.verify.learners.drivers.stand_ins import ANY_FAILURE
from mdpsolve.verify.learners.drivers.supplying.arguments import (
    ABSENT,
    NUMBERS,
    Arguments,
    is_environment,
    parameters_of,
)
from mdpsolve.verify.learners.drivers.supplying.blanks import blank, is_learnt
from mdpsolve.verify.learners.harness.spellings import meaning, starts_a_schedule
from mdpsolve.verify.learners.harness.tables import attributes_of, is_table
from mdpsolve.verify.learners.harness.user_code import is_users

_CODES = {"gamma": "discount", "alpha": "step-size", "epsilon": "exploration", "n": "window", "lambda_": "traces"}
_CODES["planning"] = "planning"
_SETTING_UP = re.compile("_?(init|set_?up|build|create|make|reset)", re.IGNORECASE)
_GENERATORS = np.random.Generator, np.random.RandomState, random.Random


def is_agent(value: object) -> bool:
    """An object of the user's own that holds a table of values."""
    if isinstance(value, type) or not hasattr(value, "__dict__") or is_environment(value):
        return False
    is_theirs = any(is_users(each.__code__.co_filename) for each in methods(type(value)).values())
    return is_theirs and any(is_learnt(name, each) for name, each in vars(value).items())


def _with_parts(agent: object) -> Iterator[object]:
    """The agent, and helpers that it holds, such as a policy with an epsilon of its own."""
    yield agent
    for part in attributes_of(agent).values():
        is_plain = hasattr(part, "__dict__") and not inspect.isroutine(part) and not isinstance(part, type)
        constructors = versions(type(part), "__init__") if is_plain and not is_environment(part) else ()
        if any(is_users(each.__code__.co_filename) for each in constructors):
            yield part


def _attributes(holder: object) -> dict[str, Any]:
    shared = {name: each for owner in type(holder).__mro__[-2::-1] for name, each in vars(owner).items()}
    found = {name: each for name, each in shared.items() if not hasattr(each, "__get__") and name[:2] != "__"}
    found.pop("model_config", None)  # Pydantic adds it, and lets nobody set it
    return found | attributes_of(holder)


def _set_numbers(agent: object, arguments: Arguments, harmless_uses: int) -> None:
    """Those that no parameter took. A constructor that used one more often may have kept something derived from it."""
    built = code_of(*versions(type(agent), "__init__"), alone=True)
    for holder in _with_parts(agent):
        own = _attributes(holder)
        for name, ours in arguments.meanings(own).items():
            is_open = ours in NUMBERS and (ours not in arguments.taken or starts_a_schedule(name)) and ours != "seed"
            if not (is_open or ours in ("least_alpha", "least_epsilon")) or own[name] is None:
                continue
            # An attribute named so may as well count the episodes that were played.
            if (ours == "episodes" and not own[name]) or (value := arguments.value(name, ours, own[name])) is ABSENT:
                continue
            setattr(holder, name, value)
            uses = sum(arguments.request.meaning(each) == ours for each in built.read)
            if ours in _CODES and ours not in arguments.taken and uses > harmless_uses and own[name] != value:
                said = f"We set its attribute {name}, and its constructor may have kept the earlier value elsewhere."
                arguments.reading.doubt(f"{_CODES[ours]} update no-convergence", said)


def _number_the_actions(agent: object, arguments: Arguments) -> None:
    """A list such as ["up", "down"] that the agent wrote itself."""
    for name, own in _attributes(agent).items():
        is_listed = arguments.request.meaning(name) in ("actions", "legal_actions") and isinstance(own, list | tuple)
        if is_listed and len(own) > 1 and not any(isinstance(each, Integral) for each in own):
            setattr(agent, name, list(range(len(own))))
            arguments.reading.remark(f"Its {name} were replaced by their numbers.")


def _complete(agent: object, arguments: Arguments) -> None:
    """What its constructor leaves to a later call, such as `set_env(env)` or `init_table(n_states, n_actions)`."""
    owner: type = type(agent)
    request, own = arguments.request, methods(owner)
    written = {name: code_of(each, alone=True).attributes_written for name, each in own.items()}
    lacking = {each: request.meaning(each) for names in written.values() for each in names}
    lacking |= {name: request.meaning(name) for name in attributes_of(agent)}
    lacking = {name: ours for name, ours in lacking.items() if getattr(agent, name, None) is None}
    for name, ours in lacking.items():
        if ours in ("env", "n_states", "n_actions") and name not in written.get("agent_init", ()):
            setattr(agent, name, arguments.value(name, ours, ABSENT))
    makers = [name for name in own if any(lacking.get(each) in ("q", "v") for each in written[name])]
    makers = [name for name in makers if _SETTING_UP.match(name) and not code_of(own[name], owner=owner).plays]
    if len(makers) == 1 and arguments.reading.pick("set-up", (False, True)):
        arguments.bound(maker := getattr(agent, makers[0]), parameters_of(maker))()
        arguments.reading.remark(f"We called {makers[0]} first.")


def _prepared(agent: Any, arguments: Arguments, harmless_uses: int) -> object:
    _complete(agent, arguments)
    for name in methods(type(agent)):
        if name == "agent_init":
            arguments.bound(agent.agent_init, parameters_of(agent.agent_init))()
        elif (stand_in := arguments.without_binning(name, getattr(agent, name))) is not ABSENT:
            setattr(agent, name, stand_in)
    _set_numbers(agent, arguments, harmless_uses)
    _number_the_actions(agent, arguments)
    return agent


def _inherited_parameters(owner: type, reading: Reading) -> dict[str, Parameter]:
    """With those of the base classes, for as long as `**kwargs` may pass them on."""
    found, constructors = parameters_of(owner), versions(owner, "__init__")
    for constructor, inherited in pairwise(constructors):
        if not inspect.getfullargspec(constructor).varkw:
            break
        offered = dict(list(parameters_of(inherited).items())[1:])
        optional = {name: each for name, each in offered.items() if each.default is not ABSENT}
        found = reading.pick("inherited parameters", (offered, optional, {})) | found
    return found


def constructed(owner: type, arguments: Arguments) -> object:
    parameters, constructors = _inherited_parameters(owner, arguments.reading), versions(owner, "__init__")
    by_keyword = {}
    if constructors and inspect.getfullargspec(constructors[0]).varkw:
        keys = code_of(*constructors, owner=owner).keys
        by_keyword = dict(arguments.settings(key for key in keys if key not in parameters))
    agent = arguments.bound(owner, parameters, given=by_keyword)()
    for name, shared in _attributes(agent).items():
        if is_table(shared) and hasattr(agent, "__dict__") and name not in attributes_of(agent):
            setattr(agent, name, blank(shared) if is_learnt(name, shared) else copy.deepcopy(shared))
    return _prepared(agent, arguments, harmless_uses=0)


def renewed(original: object, arguments: Arguments) -> object:
    """A copy that has forgotten what it learnt. The user's own is never touched."""
    environments = [each for each in _attributes(original).values() if is_environment(each)]
    agent = copy.deepcopy(original, {id(each): arguments.styled_env for each in environments})
    seed = arguments.values["seed"]
    for holder in _with_parts(agent):
        for name, own in _attributes(holder).items():
            if is_learnt(name, own):
                setattr(holder, name, blank(own))
            elif isinstance(own, _GENERATORS):
                setattr(
                    holder, name, np.random.default_rng(seed) if isinstance(own, _GENERATORS[0]) else type(own)(seed)
                )
            elif hasattr(own, "sample") and hasattr(own, "seed"):
                own.seed(seed)
    arguments.reading.remark("Each run had a copy of your agent, with its table cleared.")
    return _prepared(agent, arguments, harmless_uses=1)


def _is_built(name: str, kind: type, arguments: Arguments) -> bool:
    """One that holds no table and no epsilon may be its world, which would then disagree with ours."""
    ours, reading = arguments.request.meaning(name), arguments.reading
    if name in arguments.request.names.values() or (ours == "agent" and arguments.make_agent):
        return False
    code = code_of(*versions(kind, "__init__"), *methods(kind).values())
    is_a_part = bool(ours) or not {"q", "v", "epsilon"}.isdisjoint(map(meaning, code.names))
    is_likely = is_a_part and ours != "policy"
    if is_built := reading.pick(f"{name} built", (is_likely, not is_likely)):
        reading.remark(said := f"Its {name} was a new {kind.__name__}.")
        reading.doubt("" if is_a_part else ANY_FAILURE, said)
    return is_built


def built_for(function: Callable[..., Any], names: Collection[str], arguments: Arguments) -> dict[str, object]:
    """Two that take one of the same name are given the same object."""
    takers = versions(function, "__init__")[:1] if isinstance(function, type) else [plain(function)]
    found, held = {}, arguments.held
    for name, kind in (pair for each in takers if inspect.isfunction(each) for pair in collaborators(each).items()):
        if name in names and _is_built(name, kind, arguments):
            found[name] = held[name] = held[name] if name in held else constructed(kind, arguments)
    return found
