"""Which of a program's variables are its learner's. A gamma may as well belong to value iteration in another cell."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FrameType
from typing import NamedTuple

from mdpsolve.verify.learners.programs.habits import Habits
from mdpsolve.verify.learners.programs.skipping import is_a_guard
from mdpsolve.verify.learners.programs.source import ProgramCode


class Ownership(NamedTuple):
    own: set[str]
    """The names that the training loop or what it calls reads, or that it was given."""
    read: set[str]
    """Those that any of the program reads."""
    used: set[str]
    """Its own, without those that it reads only for their next value, as in `eps = eps * 0.9`."""
    habits: Habits


def _read(node: ast.AST) -> Iterator[str]:
    for each in ast.walk(node):
        if isinstance(each, ast.Name | ast.Attribute) and isinstance(each.ctx, ast.Load):
            yield each.id if isinstance(each, ast.Name) else each.attr


def _used(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Assign):
        yield from (name for name in _read(node) if name != ast.unparse(node.targets[0]).rpartition(".")[2])
    elif isinstance(node, ast.stmt):
        yield from (name for each in ast.iter_child_nodes(node) for name in _used(each))
    else:
        yield from _read(node)


def _parameters(node: ast.AST) -> set[str]:
    return {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}


def _assigned(node: ast.AST) -> set[str]:
    stored = {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
    return stored - {name for each in ast.walk(node) if isinstance(each, ast.Global) for name in each.names}


def _definitions(trees: Iterable[ast.Module]) -> defaultdict[str, list[ast.AST]]:
    found: defaultdict[str, list[ast.AST]] = defaultdict(list)
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda()):
                found[name].append(node)
            case ast.ClassDef(name=name, body=body):
                found[name] += (each for each in body if isinstance(each, ast.FunctionDef) and each.name == "__init__")
    return found


def _around(frame: FrameType, source: ProgramCode) -> list[ast.stmt]:
    """The statements that the frame stands in, outermost first, from its function on if it has one."""
    nodes = (each for each in ast.walk(source.trees[frame.f_code.co_filename]) if isinstance(each, ast.stmt))
    found = [each for each in nodes if each.lineno <= frame.f_lineno <= (each.end_lineno or each.lineno)]
    found = [each for each in found if not is_a_guard(each)]
    return found[max((at for at, each in enumerate(found) if isinstance(each, ast.FunctionDef)), default=0) :]


def _of_the_loop(
    places: Sequence[list[ast.stmt]],
    definitions: defaultdict[str, list[ast.AST]],
    read: Callable[[ast.AST], Iterator[str]],
) -> tuple[set[str], list[ast.AST]]:
    """Its names, and its code."""
    own: set[str] = set()
    code: list[ast.AST] = []
    leading: set[ast.AST] = set()  # functions that only lead to the loop, and may do much else
    outer: set[str] = set()  # a parameter that is named like a function need not be that one
    is_in_the_loop = False
    for around in filter(None, places):
        function = around[0] if isinstance(around[0], ast.FunctionDef) else None
        loop = next((each for each in around if isinstance(each, ast.For | ast.While)), None)
        code.append(function if function and is_in_the_loop else loop or around[-1])
        own.update(read(code[-1]))
        outer |= {*read(function or loop or around[-1])} - (_parameters(function) if function else set())
        if function and (loop or is_in_the_loop):
            own |= _parameters(function) | (_assigned(function) - set(_read(function)))
        if function and not is_in_the_loop:
            leading.add(function)
        is_in_the_loop |= loop is not None
    waiting = list(own & outer)
    inner = {node for part in (*code, *leading) for node in ast.walk(part)}
    while waiting:
        named = definitions[waiting.pop()]
        # Another learner may have an inner function of the same name.
        for called in {*([each for each in named if each in inner] or named)} - leading:
            new = set(read(called)) - _parameters(called) - _assigned(called) - own
            own |= new
            waiting += new
            code.append(called)
    return own, code


def ownership(frames: Sequence[FrameType], source: ProgramCode) -> Ownership:
    """`frames` are those of a step of the loop, outermost first."""
    anywhere = {name for tree in source.trees.values() for name in _read(tree)}
    places, definitions = [_around(frame, source) for frame in frames], _definitions(source.trees.values())
    (own, code), (used, _) = (_of_the_loop(places, definitions, each) for each in (_read, _used))
    return Ownership(own, anywhere, used, Habits(code, source.trees.values()))
