"""Closed forms and regions beside `sympy.linsolve`: python -m benchmarks.symbolic"""

import sys
from collections.abc import Callable

import networkx as nx
import sympy as sp
from sympy.core.cache import clear_cache

import mdpsolve as ms
from benchmarks.cases import require_shared, timed, workload

gamma, p, r = sp.symbols("gamma p r")


def garnet(size: int, symbols: int = 1) -> ms.MDP:
    """The second symbol is a reward. The third is the chance that state 0 moves at all."""
    graph = nx.MultiDiGraph()
    for state, action, target, chance, reward in workload(f"garnet:{size}:1").rows:
        share = p if symbols > 2 and state == 0 else 1
        graph.add_edge(
            state, target, action=action, p=share * chance, reward=r if symbols > 1 and state % 3 == 0 else reward
        )
    for action in range(4 * (symbols > 2)):
        graph.add_edge(0, 0, action=action, p=1 - p)
    return ms.MDP(graph)


def fresh(work: Callable[[], object]) -> tuple[float, object]:
    clear_cache()
    return timed(work)


def closed_forms(size: int, symbols: int) -> tuple[float, float]:
    """Seconds for linsolve and for us, each until every value is a SymPy expression."""
    mdp = garnet(size, symbols)
    policy = dict.fromkeys(mdp.states, 0)
    equations = ms.bellman_equations(mdp, policy, gamma)
    system = [sp.expand(equation.lhs - equation.rhs) for equation in equations]
    theirs, [solution] = fresh(lambda: sp.linsolve(system, equations.unknowns))
    runs = [fresh(lambda: list(ms.evaluate(mdp, policy, gamma).v.values())) for _ in range(5)]
    point = {gamma: sp.Rational(2, 3), p: sp.Rational(3, 7), r: sp.Integer(5)}
    if [value.xreplace(point) for value in solution] != [value.xreplace(point) for value in runs[0][1]]:
        sys.exit("the answers differ")
    return theirs, min(seconds for seconds, _ in runs)


def main() -> None:
    require_shared()
    print("| One policy's v | `linsolve`, s | `evaluate`, s | Ratio |\n|---|--:|--:|--:|")
    linsolve_times = []
    for size, symbols in ((25, 1), (15, 2), (12, 3)):
        theirs, ours = closed_forms(size, symbols)
        linsolve_times.append(theirs)
        names = ", ".join(["gamma", "r", "p"][:symbols])
        print(f"| garnet {size} in {names} | {theirs:.2f} | {ours:.4f} | {theirs / ours:.0f}x |", flush=True)
    print("\n| Garnet | v(gamma), s | Regions | Finding them, s | With every v read, s | That over `linsolve` of 25 |")
    print("|--:" * 6 + "|")
    for size in (25, 50, 100, 200):
        mdp = garnet(size)
        one = fresh(lambda mdp=mdp: dict(ms.evaluate(mdp, dict.fromkeys(mdp.states, 0), gamma).v))[0]
        finding, answer = fresh(lambda mdp=mdp: ms.solve_parametric(mdp))
        whole = finding + timed(lambda regions: [(x.interval, dict(x.v)) for x in regions], answer.regions)[0]
        cells = [
            size,
            f"{one:.3f}",
            len(answer.regions),
            f"{finding:.2f}",
            f"{whole:.2f}",
            f"{whole / linsolve_times[0]:.2f}",
        ]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
