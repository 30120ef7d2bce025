"""The models that are timed. They come from the folder `shared` beside the checkout."""

import csv
import gzip
import json
import runpy
from collections.abc import Hashable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"

Row = tuple[Hashable, Hashable, Hashable, Fraction, Fraction]


class Case(NamedTuple):
    name: str
    gamma: Fraction
    rows: list[Row]


def workload(description: str) -> Case:
    """A case from text such as garnet:100:19/20, or garnet:100:19/20:7 for seed 7."""
    family, size, gamma, *seed = description.split(":")
    generate = runpy.run_path(str(SHARED / "workloads.py"))["FAMILIES"][family]
    name = f"{family} {size}" + "".join(f", seed {number}" for number in seed)
    return Case(name, Fraction(gamma), list(generate(int(size), *map(int, seed))))


def verification_benchmarks() -> Iterator[Case]:
    for path in sorted((SHARED / "cases" / "qvbs").glob("*.json")):
        table = path.with_name(json.loads(path.read_text())["file"])
        with (gzip.open if table.suffix == ".gz" else open)(table, "rt", newline="") as file:
            rows = [(s, a, t, Fraction(p), Fraction(r)) for s, a, t, p, r in list(csv.reader(file))[1:]]
        yield Case(path.stem, Fraction(1), rows)
