"""The class that a parameter stands for, as `agent` does in `Trainer(agent)` beside a class `Agent`."""

import inspect
from collections.abc import Iterable
from functools import lru_cache
from types import FunctionType

from mdpsolve.verify.learners.harness.spellings import meaning, words_in
from mdpsolve.verify.learners.harness.user_code import inherits, is_users

_MAY_BE_BUILT = None, "agent", "q", "v", "policy", "trajectory"


def _is_buildable(kind: object) -> bool:
    """A class of the user's that is no environment, since ours takes the place of that."""
    if not inspect.isclass(kind) or (hasattr(kind, "step") and hasattr(kind, "reset")):
        return False
    own = (each for owner in kind.__mro__ for each in vars(owner).values() if isinstance(each, FunctionType))
    is_theirs = any(is_users(each.__code__.co_filename) for each in own)
    return is_theirs and not {"env", "environment"} & {*words_in(kind.__name__)}


def _only(found: list[type], kinds: Iterable[type]) -> type | None:
    """A base class stands for its one subclass. Among several we do not choose."""
    family = {each for each in kinds if any(inherits(each, base) for base in found)}
    leaves = [each for each in family if not any(other is not each and inherits(other, each) for other in family)]
    return leaves[0] if len(leaves) == 1 else None


@lru_cache(256)
def collaborators(function: FunctionType) -> dict[str, type]:
    """For each required parameter, the class that it is annotated with or named for."""
    owner, found = function.__qualname__.partition(".")[0], {}
    kinds = {name: each for name, each in function.__globals__.items() if name != owner and _is_buildable(each)}
    for name, parameter in inspect.signature(function).parameters.items():
        if name == "self" or parameter.default is not parameter.empty or meaning(name.rstrip("1")) not in _MAY_BE_BUILT:
            continue
        annotation, words = getattr(parameter.annotation, "__name__", parameter.annotation), words_in(name.rstrip("1"))
        annotated = [each for title, each in kinds.items() if title == annotation]
        named = [each for title, each in kinds.items() if words and words_in(title)[-len(words) :] == words]
        if kind := _only(annotated or named, kinds.values()):
            found[name] = kind
    return found
