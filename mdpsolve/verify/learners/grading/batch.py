"""Verifying many files, each in a process of its own. That keeps accidents apart; it is no sandbox."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mdpsolve import progress
from mdpsolve.errors import Faults
from mdpsolve.verify.learners.findings import Finding, LearnerReport
from mdpsolve.verify.learners.grading.job import UNNAMED, Job, VerifyOptions

_NO_CODE = "this is no Python file or notebook. Give FILE.py, FILE.ipynb or FILE.py:FUNCTION, or several, as in *.py."
_SETTINGS = {"PYTHONIOENCODING": "utf-8:replace", "PYTHONUTF8": "1", "PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}


class Grade(NamedTuple):
    file: str
    report: LearnerReport | None
    error: str = ""
    """Why there is no report: the file is no program, or lacks the function that was named."""

    @property
    def verdict(self) -> str:
        return "error" if self.report is None else self.report.verdict

    @property
    def algorithm(self) -> str:
        return "" if self.report is None or self.report.subject == UNNAMED else self.report.subject

    @property
    def code(self) -> str:
        return "adapter" if self.report is None else self.report.code

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(self.error.split("\n")) if self.report is None else self.report.reasons

    @property
    def remarks(self) -> tuple[str, ...]:
        return () if self.report is None else self.report.remarks


def jobs_for(targets: Sequence[str], function: str | None, request: VerifyOptions) -> list[Job]:
    """Each target is FILE or FILE:FUNCTION."""
    faults, jobs = Faults(), []
    for target in targets:
        named = re.fullmatch(r"(.+):([^\W\d]\w*)", target)
        file = Path(named[1] if named else target)
        is_code = os.path.isfile(file) and file.suffix in (".py", ".ipynb")  # noqa: PTH113 (is_file raises for a long name)
        if not is_code and (len(targets) == 1 or not os.path.lexists(file)):
            faults.add(str(file), _NO_CODE)
        jobs.append(Job(file.resolve() if is_code else file, named[2] if named else function, request))
    faults.raise_any()
    return jobs


def _stop(process: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)  # with whatever it started
    process.kill()


def _grade(name: str, job: Job, running: set[subprocess.Popen[bytes]]) -> Grade:
    if not job.file.is_file() or job.file.suffix not in (".py", ".ipynb"):
        return Grade(name, None, _NO_CODE)  # a stray file among a class's does not hold up the rest
    subject = job.request.subject
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        (folder / "job").write_bytes(pickle.dumps(job))
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        process = subprocess.Popen(
            [sys.executable, "-B", "-m", "mdpsolve.verify.learners.grading.submission", scratch],
            cwd=folder,
            env=os.environ | _SETTINGS | {"PYTHONPATH": search_path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        running.add(process)
        try:
            process.wait(job.request.longest_wait)
            answer = json.loads((folder / "answer").read_text())
        except subprocess.TimeoutExpired:
            return Grade(name, job.request.timed_out())
        except (OSError, ValueError):
            said = f"Its process ended with status {process.returncode} before there was a verdict."
            return Grade(
                name,
                Finding("crash", said, verdict="fail" if process.returncode == 0 else "inconclusive").report(subject),
            )
        finally:
            _stop(process)
            process.wait()
            running.discard(process)
    if "error" in answer:
        return Grade(name, None, answer["error"])
    reasons, codes, remarks = (tuple(answer[field]) for field in ("reasons", "codes", "remarks"))
    return Grade(name, LearnerReport(answer["subject"], answer["verdict"], reasons, codes, remarks))


def grades(names: Sequence[str], jobs: Sequence[Job], workers: int) -> Iterator[Grade]:
    """In the order of the jobs."""
    running: set[subprocess.Popen[bytes]] = set()
    pool = ThreadPoolExecutor(workers)
    try:
        futures = [pool.submit(_grade, name, job, running) for name, job in zip(names, jobs, strict=True)]
        for done, future in enumerate(futures):
            progress.report("verifying files", done, len(jobs))
            yield future.result()
    finally:
        # The processes are in sessions of their own, so Ctrl-C does not reach them.
        pool.shutdown(wait=False, cancel_futures=True)
        for process in list(running):
            _stop(process)
