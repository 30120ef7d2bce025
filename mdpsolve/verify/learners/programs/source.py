"""A program's code: its cells, and what can be read from them without running them."""

import ast
import builtins
import linecache
import re
import textwrap
import tokenize
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from mdpsolve.errors import MDPError
from mdpsolve.verify.learners.harness.spellings import meaning

_TRANSPARENT_MAGICS = ("time", "timeit", "capture", "prun")
_MAGIC = re.compile(r"(\s*)(?:(\w+\s*=\s*)?[!%?].*|[\w.]+\?\??|(pip3?|conda|apt|apt-get|cd|ls|pwd|print)\b.*)")
_RUNS = re.compile("(?<![a-z])(run|rep|repeat|repetition|seed|experiment|alpha|lambda|epsilon)s?(?![a-z])", re.I)
_RUN = re.compile(r"""^%run +(?:-i +)?["']?([^"'\n]+\.(?:ipynb|py))""", re.MULTILINE)
_TYPE_ALIAS = re.compile(r"^(\s*)type (\w+) *=.*[\w\]]\s*$")  # of Python 3.12
_TIMED = re.compile(r"^(\s*)%(?:time|prun)\s+")


class CodeCell(NamedTuple):
    name: str
    """What tracebacks call it."""
    text: str


class WrittenLoop(NamedTuple):
    lines: range
    variables: tuple[str, ...]
    begins_anew: bool = False
    """It goes over runs or settings, and not over the episodes of one."""


def _first_fault(lines: list[str]) -> int | None:
    try:
        ast.parse("\n".join(lines))
    except SyntaxError as error:
        return min((error.lineno or 1), len(lines)) - 1
    return None


def _plain_python(text: str) -> str:
    """Without the shell lines, magics and prints that this Python stumbles on. Every line keeps its number."""
    if (magic := re.match(r"\s*%%(\w+)", text)) and magic[1] not in _TRANSPARENT_MAGICS:
        return ""
    lines = text.split("\n")
    lines = [_TYPE_ALIAS.sub(r"\1\2 = object", line) for line in lines]
    while (at := _first_fault(lines)) is not None and (found := _MAGIC.fullmatch(lines[at].rstrip())):
        is_continued, timed = lines[at].endswith("\\"), _TIMED.sub(r"\1", lines[at])
        lines[at] = timed if timed != lines[at] else f"{found[1]}pass"
        while is_continued and (at := at + 1) < len(lines):
            is_continued, lines[at] = lines[at].endswith("\\"), ""
    return "\n".join(lines)


def _notebook_cells(file: Path) -> Iterator[CodeCell]:
    import nbformat.reader  # only a notebook waits for it

    try:
        notebook = nbformat.convert(nbformat.reader.reads(file.read_bytes()), 4)  # type: ignore[no-untyped-call]
        texts = [(cell.cell_type, cell.source) for cell in notebook.cells]
    except Exception as error:  # nbformat has many ways to say so
        raise MDPError(f"this is no notebook that Jupyter could open: {str(error)[:80]}") from None
    for number, (kind, text) in enumerate(texts, 1):
        if kind == "code":
            yield CodeCell(f"{file}, cell {number}", textwrap.dedent(text))  # as IPython does


def _run_by(cell: CodeCell, files: tuple[Path, ...]) -> Iterator[CodeCell]:
    """The cells of the files beside a notebook that it includes with `%run`."""
    for name in _RUN.findall(cell.text):
        if (other := files[0].parent / name).is_file() and other not in files:
            yield from cells_of(other, files)


def cells_of(file: Path, including: tuple[Path, ...] = ()) -> list[CodeCell]:
    """A script is one cell. A notebook's cells are counted from 1, with its text cells."""
    if file.suffix == ".ipynb":
        cells = [each for cell in _notebook_cells(file) for each in (*_run_by(cell, (file, *including)), cell)]
    else:
        with tokenize.open(file) as stream:
            cells = [CodeCell(str(file), stream.read())]
    for name, text in cells:
        linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    return [CodeCell(name, _plain_python(text)) for name, text in cells]


def tree_of(name: str) -> ast.Module | None:
    """A file or a cell as it was written. Code that was typed at a prompt has no text, and some is no Python."""
    try:
        return ast.parse(_plain_python(textwrap.dedent("".join(linecache.getlines(name)))))
    except SyntaxError:
        return None


def called_name(node: ast.AST) -> str | None:
    if not isinstance(node, ast.Call):
        return None
    return node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", None)


def _names(target: ast.AST) -> tuple[str, ...]:
    return tuple(node.id for node in ast.walk(target) if isinstance(node, ast.Name))


def _flags(step: ast.FunctionDef, place: int) -> Iterator[str]:
    """What it may return at this place, before its info."""
    assigned = [node for node in ast.walk(step) if isinstance(node, ast.Assign)]
    for node in ast.walk(step):
        match node:
            case ast.Return(value=ast.Tuple(elts=parts)) if len(parts) > place + 1:
                name = ast.unparse(flag := parts[place])
                values = [x.value for x in assigned if any(name in _names(target) for target in x.targets)]
                yield from map(ast.unparse, values or [flag])
            case ast.Return(value=ast.Call() | ast.Name() as other):
                yield ast.unparse(other)


@dataclass
class ProgramCode:
    """What is known of the user's code: the program's own, and the modules beside it that it has imported."""

    trees: dict[str, ast.Module] = field(default_factory=dict)
    loops: dict[str, list[WrittenLoop]] = field(default_factory=dict)
    """For each file or cell."""
    fractions: set[float] = field(default_factory=set)
    """The numbers from 0 to 1 that are written in it."""
    defined: set[str] = field(default_factory=set)
    called: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)
    bound: set[str] = field(default_factory=set)
    optional_imports: set[str] = field(default_factory=set)
    """It has its own plan for when these are missing."""
    unpacked: dict[str, list[tuple[str, ...]]] = field(default_factory=dict)
    """For each function, the names that its results are unpacked into."""
    compared: defaultdict[str, list[object]] = field(default_factory=lambda: defaultdict(list))
    """For each variable or attribute, the words and whole numbers that it is compared with."""
    paying: set[str] = field(default_factory=set)
    """The functions whose whole result it takes for a reward."""
    imports_old_gym: bool = False
    is_given_gym: bool = False
    """We hand it an environment, so it need not import Gym to expect one."""
    _is_for_gym_25: bool = False
    _names_a_render_mode: bool = False
    """As `make` has done since Gym 0.25."""
    _reads_four_values: bool = False
    _reads_five_values: bool = False
    """From a variable in which it has kept the result of a step."""

    def add(self, name: str, tree: ast.Module) -> None:
        self.trees[name] = tree
        loops = self.loops[name] = []
        for node in ast.walk(tree):
            match node:
                case ast.For(target=target, iter=over, lineno=first, end_lineno=int(last)):
                    begins_anew = bool(_RUNS.search(f"{ast.unparse(target)} {ast.unparse(over)}"))
                    loops.append(WrittenLoop(range(first + 1, last + 1), _names(target), begins_anew))
                case ast.While(lineno=first, end_lineno=int(last)):
                    loops.append(WrittenLoop(range(first, last + 1), ()))
                case ast.Constant(value=float(number)) if 0 <= number <= 1:
                    self.fractions.add(number)
                case ast.Compare(left=left, ops=[ast.Eq() | ast.In()], comparators=[right]):
                    name = re.sub(r"\.\w+\(\)", "", ast.unparse(left)).rpartition(".")[2]  # without `.lower()`
                    values = (getattr(each, "value", None) for each in getattr(right, "elts", [right]))
                    self.compared[name] += [each for each in values if type(each) in (str, int)]
                case ast.keyword(arg="new_step_api"):
                    self._is_for_gym_25 = True
                case ast.keyword(arg="render_mode"):
                    self._names_a_render_mode = True
                case ast.FunctionDef() | ast.ClassDef():
                    self.defined.add(node.name)
                case ast.Call(args=[power, *_]) if called_name(node) == "exp" and ast.unparse(power)[0] == "-":
                    pass  # a decay, which is not to be taken for a softmax
                case ast.Call():
                    self.called.add(called_name(node) or "")
                case ast.Try(body=body, handlers=[_, *_]):
                    imported = [a.name for each in body if isinstance(each, ast.Import) for a in each.names]
                    imported += [each.module or "" for each in body if isinstance(each, ast.ImportFrom)]
                    self.optional_imports.update(imported)
                case ast.Assign(targets=[ast.Tuple(elts=parts) | ast.List(elts=parts)], value=ast.Call() as call):
                    if not any(isinstance(part, ast.Starred) for part in parts):
                        names = tuple(ast.unparse(part).rpartition(".")[2] for part in parts)
                        self.unpacked.setdefault(called_name(call) or "", []).append(names)
                case ast.Assign(targets=[ast.Name(id=word)], value=ast.Call() as call) if meaning(word) == "reward":
                    self.paying.add(called_name(call) or "")
                case ast.Assign(targets=[ast.Tuple(elts=[_, _, _, ast.Name(id="truncated"), _])]):
                    self._reads_five_values = True
                case ast.Assign(targets=[ast.Tuple(elts=[_, _, ast.Name(id="done"), _])]):
                    self._reads_four_values = True
                case ast.Name(id=word, ctx=ast.Load()):
                    self.read.add(word)
                case ast.Name(id=word) | ast.arg(arg=word):
                    self.bound.add(word)
                case ast.alias(name=word, asname=other):
                    self.bound.add(other or word.partition(".")[0])
                case ast.Subscript(value=call, slice=ast.Constant(value=0)) if called_name(call) == "reset":
                    self.unpacked.setdefault("reset", []).append(("state", "info"))

    @property
    def is_old_style(self) -> bool:
        """Whether it was written for Gym before 0.26, whose `step` gave four values."""
        if not (self.imports_old_gym or self.is_given_gym):
            return False
        steps, resets = ({len(names) for names in self.unpacked.get(each, ())} for each in ("step", "reset"))
        if not steps and (self._reads_five_values or self._names_a_render_mode) and not self._reads_four_values:
            return False
        return 5 not in steps and (4 in steps or 2 not in resets)

    @property
    def undefined(self) -> set[str]:
        """The names that only an `import *` can give it."""
        return self.read - self.bound - self.defined - vars(builtins).keys()

    @property
    def has_an_old_reset(self) -> bool:
        """Gym 0.25 could give five values from `step`, while `reset` still gave the state alone."""
        return self.is_old_style or (self._is_for_gym_25 and "reset" not in self.unpacked)

    @property
    def is_for_the_oldest_pandas(self) -> bool:
        """It uses what version 1 removed, or takes the `argmax` of a shuffled row for an action, as one then could."""
        text = "\n".join(map(ast.unparse, self.trees.values()))
        shuffles = re.search(r"reindex\(.*permutation.*\s?.*argmax\(", text) and ".index[" not in text
        return "import gymnasium" not in text and bool(shuffles or re.search(r"\.ix\[|\.set_value\(", text))

    def never_says(self, flag: Literal["terminated", "truncated"]) -> bool:
        """It has an environment of its own, whose `step` always gives False for that."""
        nodes = (node for tree in self.trees.values() for node in ast.walk(tree))
        steps = [node for node in nodes if isinstance(node, ast.FunctionDef) and node.name == "step"]
        return {x for step in steps for x in _flags(step, 2 if flag == "terminated" else 3)} == {"False"}

    def trains_at(self, file_name: str, line: int) -> bool:
        """Whether the line lies in a loop that steps, and that reads a discount or a step size."""
        nodes = ast.walk(self.trees[file_name]) if file_name in self else ()
        around = [x for x in nodes if isinstance(x, ast.For | ast.While) and x.lineno <= line <= (x.end_lineno or 0)]
        words = {getattr(x, "id", getattr(x, "attr", "")) for loop in around[-1:] for x in ast.walk(loop)}
        return "step" in words and not {"alpha", "gamma"}.isdisjoint(map(meaning, words))

    def share_a_loop(self, file_name: str, *lines: int) -> bool:
        return any(all(line in loop.lines for line in lines) for loop in self.loops[file_name])

    def loop_around(self, file_name: str, line: int) -> range:
        """The lines of the innermost."""
        return min((loop.lines for loop in self.loops[file_name] if line in loop.lines), key=len, default=range(0))

    def __contains__(self, file_name: str) -> bool:
        return file_name in self.loops
