"""Running a program one statement at a time, so that one which fails or hangs does not hide the rest.

This changes the interpreter for good, so it is done only in a process that is started for the purpose.
"""

import __future__

import ast
import builtins
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Literal, NamedTuple, cast

from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.harness.own_errors import is_own_error, own_error
from mdpsolve.verify.learners.harness.user_code import is_users, raised
from mdpsolve.verify.learners.programs.old_gym import OldGym
from mdpsolve.verify.learners.programs.patience import Patience
from mdpsolve.verify.learners.programs.private_files import PrivateFiles
from mdpsolve.verify.learners.programs.questions import Questions
from mdpsolve.verify.learners.programs.skipping import HOOK, LeaveLoop, Skippable, Skipping
from mdpsolve.verify.learners.programs.source import CodeCell, ProgramCode, called_name, cells_of
from mdpsolve.verify.learners.programs.stand_ins import (
    NOTEBOOK_PREFIX,
    StandIns,
    export,
    is_never_loaded,
    never_wait,
    restore_old_pandas,
    restore_oldest_pandas,
)
from mdpsolve.verify.learners.programs.written_steps import StepMarker

_PACKAGE_DEPTH = 3


class Statement(NamedTuple):
    cell: str
    tree: ast.stmt
    calls: frozenset[str | None]


class Trouble(NamedTuple):
    """With a statement that was given up."""

    code: Literal["exception", "timeout"]
    text: str


def _raising(error: BaseException) -> Trouble:
    return Trouble("exception", f"It raises {raised(error)}.")


class Program:
    def __init__(self, file: Path, scratch: Path, patience: Patience, algorithm: str | None) -> None:
        """`algorithm` is the one to answer with, if it asks which to run."""
        self.file, self.source = file, ProgramCode()
        self.questions = Questions(self.source.compared, algorithm)
        self.skipping = Skipping(self.questions)
        self.step_marker = StepMarker()
        self.stand_ins, self.old_gym = StandIns(), OldGym(self.source)
        self.troubles: list[Trouble] = []
        self.own_error: Finding | None = None
        """The first that a training loop would raise anywhere."""
        self.on_error: Callable[[BaseException], None] = lambda _: None
        self.modules: list[ModuleType] = []
        self.patience, self.has_the_oldest_pandas = patience, False
        self._files, self._import = PrivateFiles(scratch, file.parent), builtins.__import__
        self._statements, self._flags = self._read(), 0
        self._unread = self.troubles

    def _read(self) -> list[Statement]:
        statements = []
        try:
            for cell in cells_of(self.file):
                for tree in self._parsed(cell, may_fail=self.file.suffix == ".ipynb").body:
                    statements.append(Statement(cell.name, tree, frozenset(map(called_name, ast.walk(tree)))))
        except (SyntaxError, UnicodeError) as error:
            said = f"Python {sys.version_info.major}.{sys.version_info.minor} cannot read it: {raised(error)}."
            raise Finding("exception", said, "It may be written for another version.", verdict="inconclusive") from None
        return statements

    def _parsed(self, cell: CodeCell, may_fail: bool = False) -> ast.Module:
        try:
            tree = ast.parse(cell.text, cell.name)
        except SyntaxError as error:
            if not may_fail:
                raise
            self.troubles.append(_raising(error))
            tree = ast.Module([], [])
        self.source.add(cell.name, tree)
        return cast(ast.Module, self.step_marker.visit(tree))

    def _compiled(self, name: str, body: list[ast.stmt]) -> CodeType:
        # Statements are compiled apart, so one cannot tell the next to put off its annotations.
        kept = [each for each in body if not (isinstance(each, ast.ImportFrom) and each.module == "__future__")]
        self._flags |= __future__.annotations.compiler_flag * (len(kept) < len(body))
        module = Skippable().visit(ast.Module(kept, []))
        return cast(CodeType, compile(module, name, "exec", self._flags, dont_inherit=True))

    def find_spec(self, name: str, path: Sequence[str] | None = None, _: object = None) -> ModuleSpec | None:
        """The user's own modules are read from where they are, and told that they lie in the private copy."""
        folders = [self._files.original(each) for each in (sys.path if path is None else path)]
        if is_installed := path is None and PathFinder.find_spec(name, list(map(str, self._libraries))):
            folders = [each for each in folders if each not in self.file.parents[1:]]
        elif path is None:  # the file may lie deep in the package that it imports
            folders += [each.parent for each in self.file.parents if each.name == name]
        folders = [each for each in folders if each not in self._libraries and not self._is_in_a_library(each)]
        spec = PathFinder.find_spec(name, list(map(str, folders)))
        is_unknown = spec is None and not is_installed and name not in sys.stdlib_module_names
        if is_unknown and (neighbour := self._neighbour(name)):
            return spec_from_file_location(name, neighbour, loader=self)  # type: ignore[arg-type]
        if spec is None or name in sys.builtin_module_names:
            return None
        if spec.origin is None:  # a bare folder, which any installed package of its name comes before
            return None if is_installed else spec
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = self  # type: ignore[assignment]
        return spec

    def _neighbour(self, module: str) -> Path | None:
        """A notebook of that name, or a script whose name differs only in case, which some disks ignore."""
        stem = NOTEBOOK_PREFIX.sub("", module).lower()
        wanted = (each for each in self.file.parent.iterdir() if each.name.lower() in (f"{stem}.py", f"{stem}.ipynb"))
        return min({*wanted} - {self.file}, default=None)

    def _is_in_a_library(self, folder: Path) -> bool:
        return not is_users(f"{folder}/") or any(map(folder.is_relative_to, (sys.prefix, sys.base_prefix)))

    def create_module(self, _: ModuleSpec) -> None:
        """Python's blank one will do."""

    def exec_module(self, module: ModuleType) -> None:
        file = Path(module.__file__ or "")
        module.__file__ = str(self._files.copy_of(file))
        self.modules.append(module)
        for cell in cells_of(file):
            for tree in self._parsed(cell).body:
                with suppress(LeaveLoop):  # it may train as it is imported, and the file still needs its names
                    self._execute(cell.name, tree, vars(module))

    def _import_or_stand_in(self, name: str, *others: Any, **options: Any) -> ModuleType:
        try:
            module = self._import(name, *others, **options)
        except ModuleNotFoundError as error:
            is_theirs = sys._getframe(1).f_code.co_filename in self.source and name not in self.source.optional_imports
            is_asked_for = f"{name}.".startswith(f"{error.name}.") or f"{error.name}".endswith(f"_folder.{name}")
            if not is_theirs or not error.name or not is_asked_for:
                raise
            self.stand_ins.missing.append(error.name)
            return self._import(name, *others, **options)
        if is_never_loaded(name) and sys._getframe(1).f_code.co_filename in self.source:
            export(module, self.source.undefined - sys._getframe(1).f_globals.keys())
        if name == "pandas" and sys._getframe(1).f_code.co_filename in self.source:
            restore_old_pandas(module)
            if self.source.is_for_the_oldest_pandas:
                restore_oldest_pandas(module)
                self.has_the_oldest_pandas = True
        return module

    def _package(self) -> str:
        """The folders around the file as packages, so that `from .base import` works. Their `__init__` is not run."""
        name = ""
        for folder in reversed(self.file.parents[:_PACKAGE_DEPTH]):
            name += "." * bool(name) + "_folder"
            package = sys.modules[name] = ModuleType(name)
            package.__path__ = [str(folder)]
        return name

    def _enter(self, name: str) -> ModuleType:
        self._libraries = [Path(each).absolute() for each in sys.path]
        self._libraries = [each for each in self._libraries if each != self.file.parent]
        self._files.enter()
        never_wait()
        self.questions.install()
        self.old_gym.install()
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(self._files.copy_of(self.file))
        self.modules.append(module)
        module.__package__ = self._package()
        sys.argv = [module.__file__]
        sys.path.insert(0, str(self.file.parent))
        # A module of a package is run from the top of its project, and may import its neighbours by their full names.
        sys.path += map(str, self.file.parents[1:_PACKAGE_DEPTH])
        sys.meta_path[:0] = [self.stand_ins, self.old_gym, self]
        vars(builtins).update({HOOK: self.skipping, "__import__": self._import_or_stand_in})
        return module

    def run(self, name: str, is_done: Callable[[], bool] = lambda: False) -> dict[str, Any]:
        """Its variables, after it has run as the module `name`. Once `is_done`, only more learning is worth running."""
        variables, self.troubles = vars(self.modules[0] if self.modules else self._enter(name)), [*self._unread]
        for number, (cell, tree, _) in enumerate(self._statements):
            may_learn = self.source.defined | {"step", "departs"}
            if is_done() and not any(each.calls & may_learn for each in self._statements[number:]):
                break
            run = partial(self._execute, cell, tree, variables)
            trouble = self.attempt(run, f"{Path(cell).name}, line {tree.lineno}")
            # Once a loop has been cut short, what follows it may well fail.
            if trouble and not (trouble.code == "exception" and is_done()):
                self.troubles.append(trouble)
        return variables

    def _execute(self, cell: str, tree: ast.stmt, variables: dict[str, Any]) -> None:
        exec(self._compiled(cell, [tree]), variables)

    def attempt(self, work: Callable[[], object], where: str) -> Trouble | None:
        """What went wrong, if anything."""
        try:
            try:
                self.patience.renew()
                work()
            finally:
                self.patience.rest()
        except LeaveLoop:
            pass
        except KeyboardInterrupt:
            said = f"It was stopped at {where}, which ran long without a step. A longer --timeout gives it more time."
            return Trouble("timeout", said)
        except (Exception, SystemExit) as error:
            self.on_error(error)
            lines = ((frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__))
            if is_own_error(error) and any(self.source.trains_at(*each) for each in lines):
                self.own_error = self.own_error or own_error(error)
            return _raising(error)
        return None
