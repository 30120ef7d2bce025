"""`solve` beside one dense solve by FLINT, which is handed the optimal policy and only evaluates it."""

import tempfile
from fractions import Fraction
from pathlib import Path

from flint import fmpq, fmpq_mat

import mdpsolve as ms
from benchmarks.cases import Case, workload
from benchmarks.measuring import require_equal, run_python, table, timed, times

WORKLOADS = "garnet:1000:19/20 grid:50:99/100"


def _rational(fraction: Fraction) -> fmpq:
    return fmpq(fraction.numerator, fraction.denominator)


def _system(case: Case, solution: ms.Solution) -> tuple[fmpq_mat, fmpq_mat]:
    """I - gamma P and r, under the solution's policy."""
    number = {state: position for position, state in enumerate(solution.v)}
    matrix, rewards = fmpq_mat(len(number), len(number)), fmpq_mat(len(number), 1)
    for position in number.values():
        matrix[position, position] = 1
    for state, action, next_state, chance, reward in case.rows:
        if solution.policy[state] == action:
            matrix[number[state], number[next_state]] -= _rational(case.gamma * chance)
            rewards[number[state], 0] += _rational(chance * reward)
    return matrix, rewards


def measure(case: Case, path: Path) -> list[object]:
    ours, solution = case.solved()
    read, values = timed(list, solution.v.values())
    matrix, rewards = _system(case, solution)
    theirs, answer = timed(matrix.solve, rewards)
    require_equal(case.name, [(x.p, x.q) for x in values], [(x.p, x.q) for x in answer.entries()])
    case.write_csv(path)
    peak = run_python("-c", f"import mdpsolve as ms; ms.solve(ms.load({str(path)!r}), '{case.gamma}')").megabytes
    seconds = (f"{x:.2f}" for x in (theirs, ours, read))
    return [case.name, case.gamma, times(theirs / ours), *seconds, times(theirs / (ours + read)), peak]


def section() -> str:
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(workload(text), Path(folder, "model.csv")) for text in WORKLOADS.split()]
    header = ["Model", "gamma", "Ratio", "FLINT, s", "`solve`, s", "Read all v, s", "Ratio with reading", "Our MB"]
    return table(header, rows)
