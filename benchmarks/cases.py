"""The models that are timed. They come from the folder `shared` beside the checkout."""

import csv
import gzip
import json
import runpy
import sys
import time
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"

Row = tuple[Hashable, Hashable, Hashable, Fraction, Fraction]


class Case(NamedTuple):
    name: str
    gamma: Fraction
    rows: list[Row]
    always_ends: bool = True

    def write_csv(self, path: Path) -> None:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("state", "action", "next_state", "probability", "reward"), *self.rows])


def require_shared() -> None:
    if not SHARED.is_dir():
        sys.exit("The workloads are in a folder named `shared` beside the checkout, which is missing.")


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def workload(description: str) -> Case:
    """A case from text such as garnet:100:19/20, or garnet:100:19/20:7 for seed 7."""
    family, size, gamma, *seed = description.split(":")
    generate = runpy.run_path(str(SHARED / "workloads.py"))["FAMILIES"][family]
    name = f"{family} {size}" + "".join(f", seed {number}" for number in seed)
    return Case(name, Fraction(gamma), list(generate(int(size), *map(int, seed))))


def verification_benchmarks() -> Iterator[Case]:
    for path in sorted((SHARED / "cases" / "qvbs").glob("*.json")):
        facts = json.loads(path.read_text())
        table = path.with_name(facts["file"])
        with (gzip.open if table.suffix == ".gz" else open)(table, "rt", newline="") as file:
            rows = [(s, a, t, Fraction(p), Fraction(r)) for s, a, t, p, r in list(csv.reader(file))[1:]]
        yield Case(path.stem, Fraction(1), rows, facts["every_policy_terminates"])
