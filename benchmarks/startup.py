"""`mdpsolve solve student` beside importing SymPy, networkx and NumPy, before and after its bytecode is written."""

import compileall
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.measuring import milliseconds, run_python, table, times

CHECKOUT = Path(__file__).resolve().parents[1]
REPEATS = 9


def measure(name: str) -> list[object]:
    commands = ["-c", "import sympy, networkx, numpy"], ["-B", "-m", "mdpsolve", "solve", "student"]
    runs = [[run_python(*command) for command in commands] for _ in range(REPEATS)]
    imports, ours = map(min, zip(*runs, strict=True))
    seconds = ours.seconds, imports.seconds
    return [name, times(ours.seconds / imports.seconds), *map(milliseconds, seconds), ours.megabytes]


def section() -> str:
    # Python looks in the working folder first, so this copy is the one that runs.
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for part in ("mdpsolve", "models"):
            shutil.copytree(CHECKOUT / part, part, ignore=shutil.ignore_patterns("__pycache__"))
        rows = [measure("First run, with no bytecode of ours")]
        compileall.compile_dir("mdpsolve", quiet=1)
        rows.append(measure("Later runs, or after `pip install`"))
    return table(["`mdpsolve solve student`", "Ratio", "Command, ms", "Imports, ms", "MB"], rows)
