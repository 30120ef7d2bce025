"""Exceptions that are the code's own: no environment, argument, missing package or caller could cause them."""

import dis
import linecache
import random
import re
import symtable
from collections.abc import Iterator
from pathlib import Path
from types import FrameType, FunctionType, ModuleType

from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.harness.inert import Inert
from mdpsolve.verify.learners.harness.spellings import meaning
from mdpsolve.verify.learners.harness.user_code import is_users, raised

_WRONG_CALL = re.compile(
    r"([\w.]+)\(\) (takes .* positional argument|missing \d+ required|got an unexpected|got multi)"
)
_MAKES_NAMES = re.compile(r"import\s*\*|\b(exec|execfile|globals)\(|builtins|^\s*%run", re.MULTILINE)
_MAKES_ATTRIBUTES = re.compile(r"setattr|__dict__|\b(vars|locals|exec)\(|NotImplemented|abstractmethod")
_OF_OTHER_PYTHONS = {"xrange", "raw_input", "unicode", "basestring", "long", "reduce", "cmp", "file", "reload"}
_OF_OTHER_PYTHONS |= {"unichr", "execfile", "display", "get_ipython"}
_NEVER_GLOBAL = (None, "action", "reward", "next_state", "next_action", "done", "terminated", "truncated")
_LEFT_TO_OTHERS = ("env", "agent", "policy", "q", "v", "states", "actions", "n_states", "n_actions", "legal_actions")


def _text(file: str) -> str:
    return "".join(linecache.getlines(file))


def _is_set_nearby(name: str, files: set[str]) -> bool:
    """In these files, or in one beside them that mentions them, as a caller or a subclass must."""
    nearby = {str(each) for file in files for kind in ("*.py", "*.ipynb") for each in Path(file).parent.glob(kind)}
    nearby = {each for each in nearby if any(Path(file).stem in _text(each) for file in files)}
    setting = re.compile(rf"\.{name}\b[\w\s.,)]*(:[^=\n]+)?=(?!=)|def {name}\b|(for|as) \w+\.{name}\b")
    return any(setting.search(_text(file)) for file in files | nearby)


def _globals_bound(table: symtable.SymbolTable) -> Iterator[str]:
    for each in table.get_symbols():
        if each.is_global() and (each.is_assigned() or each.is_imported()):
            yield each.get_name()
    for inner in table.get_children():
        yield from _globals_bound(inner)


def _is_undefined(name: str, file: str) -> bool:
    """A name with a usual meaning, such as `env`, may come from a notebook that the file was cut out of."""
    if name in _OF_OTHER_PYTHONS or meaning(name) not in _NEVER_GLOBAL or _MAKES_NAMES.search(_text(file)):
        return False
    if re.search(rf"\S +for [\w ,(]*\b{name}\b", _text(file)):  # in Python 2 it outlived its comprehension
        return False
    try:
        return name not in _globals_bound(symtable.symtable(_text(file), file, "exec"))
    except SyntaxError:
        return False


def _is_stood_in_for(value: object) -> bool:
    is_played = isinstance(value, ModuleType) and isinstance(getattr(value, "no_such_name", None), Inert)
    return is_played or isinstance(value, Inert)


def _is_never_set(name: str, holder: object, frame: FrameType) -> bool:
    owners = type(holder).__mro__[:-1]
    if holder is not frame.f_locals.get("self") or meaning(name) in _LEFT_TO_OTHERS or name.startswith("_"):
        return False
    own = [[each for each in vars(owner).values() if isinstance(each, FunctionType)] for owner in owners]
    files = {each.__code__.co_filename for functions in own for each in functions}
    is_unfinished = bool(owners[0].__subclasses__()) or re.search("(?i)base|abstract|mixin", owners[0].__name__)
    is_whole = all(own) and all(is_users(file) and file.endswith(".py") for file in files)
    if is_unfinished or not is_whole or any(_MAKES_ATTRIBUTES.search(_text(file)) for file in files):
        return False
    constructors = [
        vars(owner)["__init__"] for owner in owners if isinstance(vars(owner).get("__init__"), FunctionType)
    ]
    used = (each.__globals__.get(word) for each in constructors for word in each.__code__.co_names)
    is_declared = any(name in vars(owner).get("__annotations__", ()) for owner in owners)
    return bool(constructors) and not (is_declared or any(map(_is_stood_in_for, used)) or _is_set_nearby(name, files))


def _is_miscalled(callee: str, frame: FrameType, offset: int) -> bool:
    """A function of its module or a method of its class, called by that name with arguments that are written out."""
    code, (owner, _, name) = frame.f_code, callee.rpartition(".")
    [*_, call] = (each for each in dis.get_instructions(code) if each.offset <= offset)
    if call.opname == "CALL_FUNCTION_EX" or name not in code.co_names:
        return False
    if owner == random.Random.__name__:  # whose arguments are the same in every version
        return frame.f_globals.get("random") is random and "random" in code.co_names
    if owner:
        return code.co_qualname.startswith(f"{owner}.") and not type(frame.f_locals.get("self")).__subclasses__()
    function = frame.f_globals.get(name)
    is_defined_once = len(re.findall(rf"def {name}\b", _text(code.co_filename))) == 1
    return isinstance(function, FunctionType) and function.__globals__ is frame.f_globals and is_defined_once


def own_error(error: BaseException) -> Finding:
    return Finding("exception", f"It raises {raised(error)}.", "It would do so in any environment.")


def is_own_error(error: BaseException) -> bool:
    """Whether it is surely a bug of the code that raised it.

    That is a name which nothing in its module defines, an attribute of `self` which nothing sets, or a call of its own
    functions or of `random` with the wrong arguments. A notebook has none, since it may have been run in any order.
    """
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if trace is None or not (is_users(file := trace.tb_frame.f_code.co_filename) and file.endswith(".py")):
        return False
    if not _text(file):
        return False
    if type(error) is NameError and error.name and "free variable" not in str(error):
        return _is_undefined(error.name, file)
    if type(error) is AttributeError and error.name and error.obj is not None:
        return _is_never_set(error.name, error.obj, trace.tb_frame)
    wrong_call = _WRONG_CALL.match(str(error)) if type(error) is TypeError else None
    return wrong_call is not None and _is_miscalled(wrong_call[1], trace.tb_frame, trace.tb_lasti)
