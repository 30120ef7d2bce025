"""Time and memory, and the Markdown in which a section reports them."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

# A process inherits its parent's peak memory, so a small one stands in between.
_WATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Usage(NamedTuple):
    seconds: float
    megabytes: int
    """The peak of resident memory."""


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def least(work: Callable[..., Any], *arguments: Any, repeats: int = 5, patience: float = 2) -> tuple[float, Any]:
    """As `timed`, with the least time of several runs, or of fewer once they have taken `patience` seconds."""
    times = []
    while len(times) < repeats and sum(times) < patience:
        seconds, result = timed(work, *arguments)
        times.append(seconds)
    return min(times), result


def run_python(*arguments: object) -> Usage:
    """Run a new interpreter to its end, as in `run_python("-m", "mdpsolve", "solve", path)`."""
    command = [sys.executable, *map(str, arguments)]
    job = subprocess.run([sys.executable, "-S", "-c", _WATCH, *command], capture_output=True, text=True)
    if job.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{job.stderr[-2000:]}")
    seconds, kilobytes = job.stdout.split()
    return Usage(float(seconds), int(kilobytes) // 1024)


def require_equal(name: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        sys.exit(f"{name}: the answers differ")


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{int(seconds < 0.1)}f}"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2f}x" if ratio >= 0.1 else f"{ratio:.2g}x"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Names in the first column, and figures in the others."""
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---|" + "--:|" * (len(header) - 1), *lines[1:]])
