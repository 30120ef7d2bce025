"""Storm's exact engine as a peer, with its default method.

It has no exact discounting, so each step goes to a stop state with probability 1 - gamma.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Hashable
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import stormpy

if TYPE_CHECKING:
    from benchmarks.cases import Case


def _drn(case: Case, number: dict[Hashable, int]) -> str:
    stop = len(number)
    moves = defaultdict(lambda: defaultdict(lambda: defaultdict(Fraction)))
    rewards = defaultdict(Fraction)
    for state, action, next_state, chance, reward in case.rows:
        targets = moves[number[state]][action]
        targets[number[next_state]] += case.gamma * chance
        targets[stop] += (1 - case.gamma) * chance
        rewards[number[state], action] += chance * reward
    body = []
    for state in range(stop + 1):
        body.append(f"state {state} [0]" + " init" * (state == 0) + " end" * (state not in moves))
        for position, (action, targets) in enumerate(moves.get(state, {None: {state: 1}}).items()):
            body.append(f"\taction {position} [{rewards[state, action]}]")
            body += (f"\t\t{target} : {chance}" for target, chance in sorted(targets.items()) if chance)
    choices = sum(line.startswith("\taction") for line in body)
    head = [
        "@type: MDP",
        "@parameters",
        "",
        "@reward_models",
        "r",
        "@nr_states",
        stop + 1,
        "@nr_choices",
        choices,
    ]
    return "\n".join(map(str, [*head, "@model", *body, ""]))


def write(case: Case, path: Path) -> dict[Hashable, int]:
    """Write the model in Storm's format, and return the number of each state."""
    states = dict.fromkeys([row[0] for row in case.rows] + [row[2] for row in case.rows])
    number = {state: position for position, state in enumerate(states)}
    path.write_text(_drn(case, number))
    return number


def solve(path: Path | str, always_ends: bool, repeats: int) -> tuple[float, float, Any]:
    """The least seconds to load and to solve, and Storm's result."""
    # Storm counts the reward until an end that may never come as infinite, so ask for the total there.
    query = stormpy.parse_property('Rmax=? [F "end"]' if always_ends else "Rmax=? [C]")
    loads, solves = [], []
    while len(solves) < repeats and sum(solves) < 2:
        started = time.perf_counter()
        model = stormpy.build_model_from_drn[stormpy.Rational](str(path))
        loaded = time.perf_counter()
        result = stormpy.model_checking(model, query, environment=stormpy.environments.exact())
        solves.append(time.perf_counter() - loaded)
        loads.append(loaded - started)
    return min(loads), min(solves), result
