"""An earlier commit of this project as a peer, taken from the git history."""

import ast
import io
import os
import signal
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

RELEASE = "7e48f9b"
"""Version 0.2.0."""
CHECKOUT = Path(__file__).resolve().parents[1]

# The alarm ends the process even inside a library's compiled code.
_RUN = """
import signal, sys, time
setup, work, answer, cap, repeats = sys.argv[1:]
import mdpsolve as ms
times = []
for _ in range(int(repeats)):
    names = {"ms": ms}
    exec(setup, names)
    signal.setitimer(signal.ITIMER_REAL, float(cap))
    started = time.perf_counter()
    exec(work, names)
    times.append(time.perf_counter() - started)
    signal.setitimer(signal.ITIMER_REAL, 0)
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print("\\n" + ascii((min(times), peak // 1024, eval(answer, names))))
"""


class Job(NamedTuple):
    """Python source, in which `ms` is the package."""

    setup: str
    work: str
    """The part that is timed."""
    answer: str = "None"
    """An expression for what the two sides must agree on, made of text, numbers, lists and dicts."""


class Outcome(NamedTuple):
    seconds: float
    megabytes: int
    answer: Any


@contextmanager
def released(commit: str = RELEASE) -> Iterator[Path]:
    """A folder with the project as it was at the commit."""
    archive = subprocess.run(
        ["git", "archive", "--format=zip", commit], cwd=CHECKOUT, check=True, stdout=subprocess.PIPE
    ).stdout
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(io.BytesIO(archive)) as files:
        files.extractall(folder)
        yield Path(folder)


def run(job: Job, tree: Path = CHECKOUT, cap: float = 0, repeats: int = 1) -> Outcome | None:
    """The job's least time with the package of `tree`, in a new process, or None if it took over `cap` seconds.

    A process that the job starts gets the same package.
    """
    command = [sys.executable, "-c", _RUN, *job, str(cap), str(repeats)]
    environment = os.environ | {"PYTHONPATH": str(tree)}
    process = subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True)
    if process.returncode == -signal.SIGALRM:
        return None
    if process.returncode:
        sys.exit(f"{job.work} failed in {tree}:\n{process.stderr[-2000:]}")
    return Outcome(*ast.literal_eval(process.stdout.splitlines()[-1]))
