"""PRISM and JANI models. Storm explores their states in another process."""

import json
import os
import pickle
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mdpsolve import progress
from mdpsolve.errors import MDPError, quoted
from mdpsolve.formats.storm.deadlocks import without_deadlocks
from mdpsolve.formats.storm.drn_writer import UNNAMED
from mdpsolve.formats.storm.explored import Explored
from mdpsolve.formats.storm.question import PROBABILITY
from mdpsolve.formats.storm.state_names import state_names
from mdpsolve.formats.text_files import File, kind_of
from mdpsolve.model.draft import Draft
from mdpsolve.model.numbers.meaning import is_symbolic, named
from mdpsolve.model.numbers.text import exact_text

MOST_STATES = 3_000_000
MOST_MEMORY = 4 * 2**30
_LONGEST_MESSAGE = 1000
# The exact builder cannot stop at a number of states. If it takes this long, a quicker one counts them beside it.
_SECONDS_BEFORE_COUNTING = 2
# A new process spends a tenth of a small build on getting its memory page by page. Only Linux reads this.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def _constant(name: str, value: Any) -> str:
    if str(value).lower() in ("true", "false"):
        return str(value).lower()
    number = named(f"the constant {name}", value)
    if is_symbolic(number):
        raise MDPError(f"the constant {name} is {quoted(value)}. Give a number, true or false.")
    return exact_text(number)


@contextmanager
def _started(request: dict[str, Any]) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("exploring.py")), json.dumps(request)]
    nothing, environment = subprocess.DEVNULL, _HUGE_PAGES | dict(os.environ)
    with subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=subprocess.PIPE, env=environment) as job:
        try:
            yield job
        finally:
            job.kill()


def _has_finished(storm: subprocess.Popen[bytes], model: str, name: str, patience: float) -> bool:
    """Raises its fault, if it ended with one."""
    try:
        _, complaint = storm.communicate(timeout=patience)
    except subprocess.TimeoutExpired:
        return False
    if storm.returncode:
        said = " ".join(complaint.decode(errors="replace").replace(model, name).split())[:_LONGEST_MESSAGE]
        if re.search("MemoryError|bad_alloc|allocate memory", said):
            said = f"the states need over {MOST_MEMORY >> 20:,} MiB, which is the limit. Choose smaller constants."
        elif storm.returncode < 0:
            said = f"Storm stopped with signal {-storm.returncode}. Look for a division by zero in the model. {said}"
        raise MDPError(f"{name}: {said}".rstrip())
    return True


def _run_storm(request: dict[str, Any], name: str) -> None:
    with ExitStack() as running:
        started, builder, counter = time.monotonic(), running.enter_context(_started(request)), None
        while not _has_finished(builder, request["model"], name, 0.2):
            progress.report("Storm is exploring the states; second", seconds := int(time.monotonic() - started))
            # The output is opened once the states are built and counted.
            if counter is None and seconds >= _SECONDS_BEFORE_COUNTING and not Path(request["output"]).exists():
                counter = running.enter_context(_started(request | {"output": None}))
            elif counter is not None and counter.returncode is None:
                _has_finished(counter, request["model"], name, 0.01)


def _explored(request: dict[str, Any], name: str) -> Explored:
    (output := Path(request["output"])).unlink(missing_ok=True)
    _run_storm(request, name)
    with output.open("rb") as file:
        columns = pickle.load(file)  # written just now, by our own program
    return Explored(state_names(columns.pop("variables")), **columns)


def read(
    file: File, target: str | None = None, reward: str | None = None, constants: Mapping[Any, Any] | None = None
) -> Draft:
    """`target` is a label, a formula, a boolean variable, or a condition such as `s=7 & d=6`."""
    if find_spec("stormpy") is None:
        raise MDPError(f"{file.name}: PRISM and JANI models need Storm. Run pip install stormpy.")
    with TemporaryDirectory() as folder:
        model = Path(folder, "model.jani" if kind_of(Path(file.name)) == ".jani" else "model.prism")
        output = Path(folder, "model.pickle")
        # Text that was copied from a web page has no-break spaces.
        model.write_text(text := file.text().replace("\xa0", " ") + "\n", encoding="utf-8")
        request = {
            "model": str(model),
            "output": str(output),
            "constants": {str(name): _constant(name, value) for name, value in (constants or {}).items()},
            "target": target,
            "reward": reward,
            "with_rewards": reward != PROBABILITY or f'"{PROBABILITY}"' in text,  # a structure may have that name
            "unnamed": UNNAMED,
            "most_states": MOST_STATES,
            "memory": MOST_MEMORY,
        }
        explored = _explored(request, file.name)
        if explored.may_lack_rewards:
            model.write_text(without_deadlocks(text, model.suffix == ".jani"), encoding="utf-8")
            explored = explored.with_state_rewards_of(_explored(request, file.name))
    return explored.draft(file.name, target, reward)
