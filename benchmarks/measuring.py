"""Time and memory, and the Markdown in which a section reports them."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple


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
    command, started = [sys.executable, *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        _, status, usage = os.wait4(job.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return Usage(time.perf_counter() - started, usage.ru_maxrss // 1024)


def require_equal(name: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        sys.exit(f"{name}: the answers differ")


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{int(seconds < 0.1)}f}"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2f}x"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Names in the first column, and figures in the others."""
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---|" + "--:|" * (len(header) - 1), *lines[1:]])
