"""Time `solve` beside Storm's exact engine, and compare the value of every state.

python -m benchmarks.against_storm                      the five coupled families
python -m benchmarks.against_storm --other              other seeds, sizes and discounts
python -m benchmarks.against_storm --sparse             the verification benchmarks, and an acyclic model
python -m benchmarks.against_storm garnet:150:9/10:3    family:size:gamma[:seed]
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

import networkx as nx
from gmpy2 import mpq

import mdpsolve as ms
from benchmarks import storm
from benchmarks.cases import Case, require_shared, timed, verification_benchmarks, workload

COUPLED = "garnet:100:19/20 wide:50:19/20 grid:20:99/100 forest:2000:24/25 inventory:200:19/20"
OTHER = (
    "garnet:120:9/10:1 wide:40:99/100:1 grid:24:19/20:1 forest:3000:9/10 inventory:150:99/100:1 "
    "garnet:80:999/1000:2 wide:60:1/2:2 grid:18:1/2:2 forest:1500:999/1000 inventory:300:4/5:2"
)
REPEATS = 5


def measure(case: Case, folder: Path) -> tuple[float, list[str]]:
    """Storm's solving time over ours, and the cells of a table row. Each time is the least of a few runs."""
    path = folder / "model.csv"
    case.write_csv(path)
    graph = nx.MultiDiGraph()
    graph.add_edges_from((s, t, {"action": a, "p": p, "reward": r}) for s, a, t, p, r in case.rows)
    runs = []
    for _ in range(REPEATS):
        load = timed(ms.load, path)[0]
        build, mdp = timed(ms.MDP, graph)
        solve, solution = timed(ms.solve, mdp, case.gamma)
        read, values = timed(dict, solution.v)
        runs.append((solve, read, build, load))
    ours = list(map(min, zip(*runs, strict=True)))
    storm_load, storm_solve, storm_values = storm.solve(case, folder, REPEATS)
    if {state: mpq(value.p, value.q) for state, value in values.items()} != storm_values:
        sys.exit(f"{case.name}: the answers differ")
    ratio = storm_solve / ours[0]
    times = [f"{1000 * seconds:,.1f}" for seconds in (storm_solve, *ours, storm_load)]
    return ratio, [case.name, str(case.gamma), f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2f}x", *times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--other", action="store_true")
    parser.add_argument("--sparse", action="store_true")
    options = parser.parse_args()
    require_shared()
    if options.sparse:
        cases = [*verification_benchmarks(), workload("layered:20000:1")]
    else:
        cases = map(workload, options.workloads or (OTHER if options.other else COUPLED).split())
    print("| Model | gamma | Ratio | Storm solve | `solve` | Read all v | `MDP(graph)` | `load` CSV | Storm load |")
    print("|---|---|" + "--:|" * 7)
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            ratio, cells = measure(case, Path(folder))
            ratios.append(ratio)
            print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nTimes in ms. Geometric mean {statistics.geometric_mean(ratios):.3g}x, least {min(ratios):.3g}x.")


if __name__ == "__main__":
    main()
