"""What a user's functions mention. This reads bytecode, as code typed at a prompt or in a notebook has no file."""

import dis
import inspect
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import islice, pairwise
from types import CodeType, FunctionType
from typing import Any

from mdpsolve.verify.learners.drivers.collaborators import collaborators
from mdpsolve.verify.learners.harness.spellings import meaning
from mdpsolve.verify.learners.harness.user_code import inherits, is_users

_LOOP_OVER_TUPLES, _LONGEST_STEP = ("FOR_ITER", "UNPACK_SEQUENCE"), 8
_OF_A_LOCAL = "LOAD_FAST", "LOAD_DEREF"
"""The second is for one that a comprehension reads too."""
_TO_A_LOCAL = "STORE_FAST", "STORE_DEREF"
_DRAWS = {"random", "rand", "uniform", "choice", "binomial"}


def plain(function: Any) -> Any:
    """Without what binds or decorates it."""
    while inner := (
        function.func
        if isinstance(function, partial)
        else getattr(function, "__func__", None) or getattr(function, "__wrapped__", None)
    ):
        function = inner
    return function


def _is_written_by_user(function: object) -> bool:
    return isinstance(function, FunctionType) and is_users(function.__code__.co_filename)


def versions(owner: type, name: str) -> list[FunctionType]:
    """A method, and those that it overrides."""
    found = (plain(vars(each).get(name)) for each in owner.__mro__)
    return [each for each in found if isinstance(each, FunctionType)]


def methods(owner: type) -> dict[str, FunctionType]:
    names = dict.fromkeys(name for each in owner.__mro__[:-1] for name in vars(each) if not name.startswith("__"))
    found = {name: plain(inspect.getattr_static(owner, name)) for name in names}
    return {name: each for name, each in found.items() if isinstance(each, FunctionType)}


@lru_cache(1024)
def _instructions(code: CodeType) -> tuple[dis.Instruction, ...]:
    inner = (each for constant in code.co_consts if isinstance(constant, CodeType) for each in _instructions(constant))
    return (*dis.get_instructions(code), *inner)


def words(instruction: dis.Instruction) -> tuple[Any, ...]:
    """Newer Pythons join two loads or stores into one instruction."""
    return instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)


@lru_cache(256)
def loops(code: CodeType) -> list[range]:
    """The lines that each loop spans. Newer Pythons may put a `raise` in it outside its offsets."""
    jumps = [each for each in dis.get_instructions(code) if each.opcode in dis.hasjrel and each.argval < each.offset]
    spans = ([line for at, _, line in code.co_lines() if line and x.argval <= at <= x.offset] for x in jumps)
    return [range(min(lines), max(lines) + 1) for lines in spans if lines]


def handed_to(owner: type) -> list[type]:
    """The classes of the objects that its constructor must be given, and of those that they need in turn."""
    found = [owner]
    for kind in found:
        needed = {each: None for function in versions(kind, "__init__") for each in collaborators(function).values()}
        found += [each for each in needed if each not in found]
    return found[1:]


@lru_cache(64)
def _parts(owner: type) -> list[type]:
    """The classes, other than environments, of which its constructor makes or takes one. A table may update itself."""
    named = (
        function.__globals__.get(each.argval)
        for function in versions(owner, "__init__")
        for each in _instructions(function.__code__)
        if each.opname == "LOAD_GLOBAL"
    )
    return handed_to(owner) + [
        each for each in named if inspect.isclass(each) and not inherits(owner, each) and not hasattr(each, "step")
    ]


class Code:
    """Some functions and, unless `alone`, all that they reach by name."""

    def __init__(self, roots: Iterable[object], owner: type | None = None, alone: bool = False) -> None:
        self.functions: list[FunctionType] = []
        waiting = [each for each in map(plain, roots) if isinstance(each, FunctionType)]
        while waiting:
            if (function := waiting.pop(0)) not in self.functions:
                self.functions.append(function)
                waiting += [] if alone else filter(_is_written_by_user, self._reached(function, owner))

    @staticmethod
    def _reached(function: FunctionType, owner: type | None) -> Iterator[Any]:
        used = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # an empty cell
                used.append(cell.cell_contents)
        for each in _instructions(function.__code__):
            if each.opname == "LOAD_GLOBAL":
                used.append(function.__globals__.get(each.argval))
            elif owner and each.opcode in dis.hasname:
                yield from (version for kind in (owner, *_parts(owner)) for version in versions(kind, each.argval))
        for each in used:
            if inspect.isclass(each) and each is not owner and not (owner and inherits(owner, each)):
                yield from (*methods(each).values(), *versions(each, "__init__"))
            elif inspect.isfunction(each) or isinstance(each, partial):
                yield plain(each)

    @cached_property
    def _all(self) -> list[dis.Instruction]:
        return [each for function in self.functions for each in _instructions(function.__code__)]

    def _named(self, *operations: str) -> list[str]:
        found = (word for each in self._all if each.opname.startswith(operations) for word in words(each))
        return [word for word in found if isinstance(word, str)]

    @cached_property
    def attributes_read(self) -> list[str]:
        return self._named("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")

    @cached_property
    def attributes_written(self) -> list[str]:
        return self._named("STORE_ATTR")

    @cached_property
    def read(self) -> list[str]:
        """Variables and attributes, once for each use."""
        return self._named("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL") + self.attributes_read

    @cached_property
    def texts(self) -> list[str]:
        return self._named("LOAD_CONST")

    @cached_property
    def options(self) -> list[str]:
        """The texts that something is compared with, or that are the keys of a dict."""
        tests = ("COMPARE_OP", "CONTAINS_OP", "BUILD_CONST_KEY_MAP")
        used = (each for each, after in pairwise(self._all) if each.opname == "LOAD_CONST" and after.opname in tests)
        return [word for each in used for word in words(each) if isinstance(word, str)]

    @cached_property
    def keys(self) -> list[str]:
        """The texts that are looked up: `d["a"]`, `d.get("a")` and `"a" in d`."""
        return [
            each.argval
            for before, each, after, then in zip(*(self._all[start:] for start in range(4)), strict=False)
            if each.opname == "LOAD_CONST"
            and isinstance(each.argval, str)
            and (
                before.argval in ("get", "pop", "setdefault")
                or after.opname == "BINARY_SUBSCR"
                or after.argrepr == "[]"
                or then.opname == "CONTAINS_OP"
            )
        ]

    @cached_property
    def names(self) -> set[str]:
        declared = (name for each in self.functions for name in (each.__name__, *each.__code__.co_varnames))
        return {*self.read, *self.attributes_written, *self.texts, *declared}

    @cached_property
    def module_variables(self) -> list[tuple[dict[str, Any], set[str]]]:
        """The namespace of each module, and the names that are read from it."""
        found: dict[int, tuple[dict[str, Any], set[str]]] = {}
        for function in self.functions:
            names = found.setdefault(id(function.__globals__), (function.__globals__, set()))[1]
            names |= {each.argval for each in _instructions(function.__code__) if each.opname == "LOAD_GLOBAL"}
        return list(found.values())

    @cached_property
    def knows_gym(self) -> bool:
        """It imports Gym, or uses a space as Gym's."""
        imported = (
            getattr(each, "__name__", "")
            for scope, _ in self.module_variables
            for each in scope.values()
            if inspect.ismodule(each)
        )
        uses_a_space = any(
            str(space.argval).endswith("_space") and use.argval in ("n", "sample", "shape")
            for space, use in pairwise(self._all)
        )
        return uses_a_space or any(name.startswith("gym") for name in imported)

    def uses(self, name: str, attributes: Collection[str]) -> bool:
        """Whether it reads one of these from a variable or an attribute of that name. `env` has any spelling."""
        reads = ((one, use) for one, use in pairwise(self._all) if use.opname in ("LOAD_ATTR", "LOAD_METHOD"))
        holders = (str(words(one)[-1]) for one, use in reads if use.argval in attributes and words(one))
        return any(name == each or name == "env" == meaning(each) for each in holders)

    @property
    def plays(self) -> bool:
        """It steps through an environment, which it resets or asks for its start."""
        read = self.attributes_read
        return "step" in read and ("reset" in read or self.uses("env", [x for x in read if meaning(x) == "start"]))

    @property
    def changes_something(self) -> bool:
        stores = any(each.opname in ("STORE_ATTR", "STORE_SUBSCR") for each in self._all)
        return stores or not {"append", "clear", "fill", "pop"}.isdisjoint(self.attributes_read)

    @property
    def only_assigns(self) -> bool:
        """It works nothing out, and asks its object for nothing."""
        reckons = any(each.opname.startswith("BINARY_") for each in self._all)
        return not (reckons or self.uses("self", self.attributes_read))

    @property
    def draws(self) -> bool:
        return not _DRAWS.isdisjoint(self.read)

    @property
    def drops_a_result(self) -> bool:
        """As the line `traces * 0` or `traces == 0` does, where an assignment was meant."""
        return any(a.opname in ("BINARY_OP", "COMPARE_OP") and b.opname == "POP_TOP" for a, b in pairwise(self._all))

    def unpackings(self, of: str | None = None) -> Iterator[list[str]]:
        """The names on the left of each `a, b, c = ...` and `for a, b, c in ...`, or only of `a, b, c = of`."""
        for position, each in enumerate(self._all):
            if each.opname == "UNPACK_SEQUENCE" and of in (None, words(self._all[position - 1])[-1]):
                following = self._all[position + 1 : position + 1 + each.argval]
                names = [word for one in following for word in words(one)]
                yield [str(name) for name in islice(names, each.argval)]
        yield from (names for whole, names in self._taken_apart.items() if of in (None, whole))

    @cached_property
    def goes_over_past_steps(self) -> bool:
        """As `for s, a, r, s2 in memory` does."""
        starts = (
            at for at, (one, use) in enumerate(pairwise(self._all)) if (one.opname, use.opname) == _LOOP_OVER_TUPLES
        )
        stores = (self._all[at + 2 : at + 2 + _LONGEST_STEP] for at in starts)
        names = ([x for each in some if each.opname.startswith(_TO_A_LOCAL) for x in words(each)] for some in stores)
        return any(len({*map(meaning, some)} & {"state", "action", "reward", "next_state"}) > 2 for some in names)

    @cached_property
    def _taken_apart(self) -> dict[str, list[str]]:
        """`a = whole[0]`, `b = whole[1]` and so on unpack it too."""
        found: dict[str, dict[int, str]] = {}
        for whole, index, look, store in zip(*(self._all[start:] for start in range(4)), strict=False):
            is_lookup = look.opname == "BINARY_SUBSCR" or look.argrepr == "[]"
            is_numbered = index.opname in ("LOAD_CONST", "LOAD_SMALL_INT") and isinstance(index.argval, int)
            if is_lookup and is_numbered and "LOAD_FAST" in whole.opname and store.opname.startswith("STORE_FAST"):
                found.setdefault(words(whole)[-1], {})[index.argval] = words(store)[0]
        return {
            whole: [parts[index] for index in sorted(parts)]
            for whole, parts in found.items()
            if sorted(parts) == list(range(max(len(parts), 3)))
        }

    def tests(self, name: str) -> bool:
        """As `if name` and `not name` do."""
        return any(
            load.opname.startswith(_OF_A_LOCAL)
            and words(load)[-1] == name
            and use.opname.endswith(("IF_TRUE", "IF_FALSE", "UNARY_NOT", "TO_BOOL"))
            for load, use in pairwise(self._all)
        )

    def compares(self, name: str) -> bool:
        """Whether a variable or an attribute of that name is the right side of a comparison."""
        return any(name in words(load)[-1:] and use.opname == "COMPARE_OP" for load, use in pairwise(self._all))

    def compares_with_none(self, name: str) -> bool:
        """The None of a slice, as in `Q[name, :]`, is no comparison."""
        return any(
            load.opname.startswith(_OF_A_LOCAL)
            and words(load)[-1] == name
            and (
                test.opname.endswith("_NONE")
                or (test.opname == "LOAD_CONST" and test.argval is None and then.opname in ("IS_OP", "COMPARE_OP"))
            )
            for load, test, then in zip(self._all, self._all[1:], self._all[2:], strict=False)
        )


@lru_cache(256)
def code_of(*roots: object, owner: type | None = None, alone: bool = False) -> Code:
    """A learner is called hundreds of times, and read once."""
    return Code(roots, owner, alone)


def definitions_beside(code: Code, module: str) -> list[list[FunctionType]]:
    """Each function of the module by itself, and the methods of each of its classes together."""
    own = (x for scope, _ in code.module_variables for x in scope.values() if getattr(x, "__module__", None) == module)
    groups = ([*methods(each).values()] if isinstance(each, type) else [plain(each)] for each in own if callable(each))
    return [[each for each in group if isinstance(each, FunctionType)] for group in groups]
