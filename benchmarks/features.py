"""Time each call and command on small and large models: python -m benchmarks.features"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import mdpsolve as ms
from benchmarks.cases import require_shared, timed, workload

SIDES = (5, 20, 50)


def calls(path: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    mdp, copy = ms.load(path), path.with_name("copy.yaml")
    solution, undiscounted, proof = ms.solve(mdp, 0.9), ms.solve(mdp, 1), path.with_name("proof.json")
    equations = ms.bellman_equations(mdp, gamma=0.9)
    yield "`load` CSV", lambda: ms.load(path)
    yield "`save` YAML", lambda: ms.save(mdp, copy)
    yield "`load` YAML", lambda: ms.load(copy)
    yield "`solve`", lambda: ms.solve(mdp, 0.9)
    yield "`solve`, gamma 1", lambda: ms.solve(mdp, 1)
    yield "`solve`, horizon 100", lambda: ms.solve(mdp, 0.9, 100)
    yield "`solve_average`", lambda: ms.solve_average(mdp)
    yield "`solve` and `q_array`", lambda: ms.solve(mdp, 0.9).q_array()
    yield "`solve` and `to_table`", lambda: ms.to_table(ms.solve(mdp, 0.9))
    yield "`evaluate` uniform", lambda: ms.evaluate(mdp, "uniform", 0.9)
    yield "`value_iteration`, 100 sweeps", lambda: list(islice(ms.value_iteration(mdp, 0.9), 100))
    yield "`save_certificate`", lambda: ms.save_certificate(solution, proof)
    yield "`check_certificate`", lambda: ms.check_certificate(proof, mdp)
    yield "`save_certificate`, gamma 1", lambda: ms.save_certificate(undiscounted, proof)
    yield "`check_certificate`, gamma 1", lambda: ms.check_certificate(proof, mdp)
    yield "`check_improvement`", lambda: ms.check_improvement(mdp, "uniform", 0.1, 0.9)
    yield "`bellman_equations`", lambda: ms.bellman_equations(mdp, gamma=0.9)
    yield "`to_latex` of those", lambda: ms.to_latex(equations)
    for command in ("solve", "solve --json", "evaluate --policy uniform", "improve", "latex"):
        yield f"`mdpsolve {command}`", lambda command=command: run(f"-m mdpsolve {command} --gamma 0.9", path)


def run(words: str, *more: object) -> int:
    """Run Python, and return its peak memory in MB."""
    arguments = [sys.executable, *words.split(), *map(str, more)]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        _, status, usage = os.wait4(job.pid, 0)
    if status:
        sys.exit(f"{words} failed")
    return usage.ru_maxrss // 1024


def main() -> None:
    require_shared()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.csv")
        workload("grid:100:99/100").write_csv(path)
        seconds, peak = timed(run, "-c", f"import mdpsolve as ms; ms.solve(ms.load({str(path)!r}), 0.99)")
        print(f"Grid 100 at gamma 99/100, from start-up to solution: {seconds:.1f} s, {peak} MB.")
        ours, imports = (
            min(timed(run, *command)[0] for _ in range(7))
            for command in (["-m mdpsolve solve student"], ["-c", "import sympy, networkx, numpy"])
        )
        print(f"`mdpsolve solve student`: {ours:.2f} s, {ours / imports:.2f}x importing SymPy, networkx and NumPy.\n")
        times: dict[str, list[str]] = {}
        for side in SIDES:
            workload(f"grid:{side}:9/10:3").write_csv(path)
            for name, work in calls(path):
                times.setdefault(name, []).append(f"{1000 * timed(work)[0]:,.0f}")
    print("| Milliseconds | " + " | ".join(f"grid {side}" for side in SIDES) + " |\n|---|" + "--:|" * len(SIDES))
    for name, cells in times.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
