"""From a CSV file to the answer on large models, each in a new process: through the API, and through the command."""

import tempfile
from pathlib import Path

from benchmarks.cases import generated, write_csv
from benchmarks.measuring import run_python, table

WORKLOADS = (("layered", 100_000, "1"), ("layered", 300_000, "1"), ("layered", 1_000_000, "1"), ("grid", 100, "99/100"))


def measure(path: Path, family: str, size: int, gamma: str) -> list[object]:
    write_csv(path, generated(family, size))
    with path.open() as file:
        rows = sum(1 for _ in file) - 1
    program = f"import mdpsolve as ms; ms.solve(ms.load({str(path)!r}), {gamma!r})"
    cells: list[object] = [f"{family} {size:,}", gamma, f"{rows:,}"]
    for arguments in (["-c", program], ["-m", "mdpsolve", "solve", path, "--gamma", gamma]):
        seconds, megabytes = run_python(*arguments)
        cells += [f"{seconds:.1f}", f"{1e6 * seconds / rows:.1f}", f"{megabytes:,}"]
    return cells


def section() -> str:
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(Path(folder, "model.csv"), *workload) for workload in WORKLOADS]
    costs = ["µs a row", "MB"]
    return table(["Model", "gamma", "Rows", "`load` and `solve`, s", *costs, "Command, s", *costs], rows)
