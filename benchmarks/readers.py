"""Each reader and writer at 100,000 and at 1,000,000 transitions.

The model is a ring in which every state has two actions of five outcomes. Each call runs in a new process that has
already made it once on a small model, so imports do not count. The time is CPU time, Storm's own process included,
and the memory is the peak of the larger process, less what the small call left. A reader's time includes checking the
model; a writer's includes reading the file back, and its memory the model. `convert` is one reader and one writer.
"""

import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

import mdpsolve as ms
from benchmarks.measuring import require_equal, table, times

STATE_COUNTS = (10_000, 100_000)
_SMALL = 100
_CHANCES = (0.1, 0.15, 0.2, 0.25, 0.3)
_WRITTEN = ("csv", "csv.gz", "yaml", "json", "graphml", "drn")
# The writers come first, as they make the files for the readers.
JOBS = (
    *(f"`save` .{ending}" for ending in _WRITTEN),
    *(f"`load` .{ending}" for ending in (*_WRITTEN, "xlsx", "prism", "jani")),
    *("`from_arrays`", "`to_arrays`", "`from_function`", "`from_gymnasium`"),
)


def _outcomes(size: int, state: int, action: int) -> list[tuple[int, float, int]]:
    return [((state + 5 * action + k + 1) % size, p, state % 7 - action) for k, p in enumerate(_CHANCES)]


def _rows(size: int) -> Iterator[tuple[int, int, int, float, int]]:
    return ((s, a, *outcome) for s in range(size) for a in (0, 1) for outcome in _outcomes(size, s, a))


def _arrays(size: int) -> tuple[list[csr_array], Any]:
    states = np.arange(size)
    successors = [(states[:, None] + 5 * action + np.arange(1, 6)).ravel() % size for action in (0, 1)]
    P = [csr_array((np.tile(_CHANCES, size), (np.repeat(states, 5), columns))) for columns in successors]
    return P, states[:, None] % 7 - np.arange(2)


def _write_workbook(path: Path, size: int) -> None:
    """openpyxl would take a minute over the rows, so they are put into its empty sheet as text."""
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["state", "action", "next_state", "probability", "reward"])
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    cells = "".join(f'<c r="{letter}{{0}}"><v>{{{place}}}</v></c>' for place, letter in enumerate("ABCDE", 1))
    rows = "".join(f'<row r="{{0}}">{cells}</row>'.format(line, *row) for line, row in enumerate(_rows(size), 2))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in members.items():
            archive.writestr(name, text.replace("</sheetData>", f"{rows}</sheetData>"))


def _write_programs(path: Path, size: int) -> None:
    import stormpy

    def command(action: int) -> str:
        moves = (f"{p} : (s'=mod(s+{5 * action + k + 1}, {size}))" for k, p in enumerate(_CHANCES))
        return f"[a{action}] true -> {' + '.join(moves)};"

    rewards = "true : s - 7*floor(s/7); [a1] true : -1;"  # Storm's exact engine has no mod in rewards
    program = (
        f'mdp module ring s : [0..{size - 1}]; {command(0)} {command(1)} endmodule rewards "r" {rewards} endrewards'
    )
    path.with_suffix(".prism").write_text(program)
    jani, _ = stormpy.parse_prism_program(path.with_suffix(".prism")).to_jani([])
    stormpy.io.export_jani_to_file(str(path.with_suffix(".jani")), jani, [])


def _prepare(folder: str) -> None:
    for size in (_SMALL, *STATE_COUNTS):
        _write_workbook(Path(folder, f"{size}.xlsx"), size)
        _write_programs(Path(folder, str(size)), size)


def _call(job: str, folder: str, size: int) -> Callable[[], Any]:
    function, _, ending = job.replace("`", "").partition(" ")
    if function == "load":
        return partial(ms.load, Path(folder, f"{size}{ending}"))
    if function == "from_function":
        return partial(ms.from_function, 0, lambda _: (0, 1), partial(_outcomes, size))
    if function == "from_gymnasium":
        P = {s: {a: [(p, to, r, False) for to, p, r in _outcomes(size, s, a)] for a in (0, 1)} for s in range(size)}
        return partial(ms.from_gymnasium, P)
    if function == "from_arrays":
        return partial(ms.from_arrays, *_arrays(size))
    mdp = ms.from_arrays(*_arrays(size), states=map(str, range(size)), actions=["a0", "a1"])
    if function == "to_arrays":
        return partial(ms.to_arrays, mdp, sparse=True)
    return partial(ms.save, mdp, Path(folder, f"{size}{ending}"))


def _used() -> tuple[float, float]:
    own, storm = resource.getrusage(resource.RUSAGE_SELF), resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + storm.ru_utime + storm.ru_stime, max(own.ru_maxrss, storm.ru_maxrss) / 1024


def _measure(job: str, folder: str, size: int) -> None:
    _call(job, folder, _SMALL)()
    _, idle = _used()
    call = _call(job, folder, size)
    started, _ = _used()
    result = call()
    ended, peak = _used()
    if isinstance(result, ms.MDP):
        last = ms.solve(result, horizon=1).v_array()
        require_equal(job, sorted(last), sorted(np.arange(size) % 7))
    print(ended - started, peak - idle)


def _in_a_process(call: str) -> list[float]:
    # A process inherits its parent's peak memory, so a small one stands in between.
    between = [sys.executable, "-S", "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]
    command = [*between, sys.executable, "-c", f"from benchmarks import readers; readers.{call}"]
    return list(map(float, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()))


def _row(job: str, folder: str) -> list[str]:
    small, large = (_in_a_process(f"_measure({job!r}, {folder!r}, {size})") for size in STATE_COUNTS)
    seconds = [f"{small[0]:.2f}", f"{large[0]:.1f}", times(large[0] / small[0])]
    return [job, *seconds, f"{small[1]:,.0f}", f"{large[1]:,.0f}"]


def section() -> str:
    with tempfile.TemporaryDirectory() as folder:
        _in_a_process(f"_prepare({folder!r})")
        rows = [_row(job, folder) for job in JOBS]
    figures = table(["Call", "Seconds, 10^5", "Seconds, 10^6", "Growth", "MB, 10^5", "MB, 10^6"], rows)
    started = time.process_time()
    rental = ms.load("car_rental")
    loaded = time.process_time()
    ms.solve(rental)
    return (
        f"{figures}\n\nCar rental, with 441 states and 1.7 million outcomes, takes {loaded - started:.1f} s to make "
        f"from its functions and {time.process_time() - loaded:.1f} s to solve."
    )
