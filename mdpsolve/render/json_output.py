"""A result as JSON, with every exact number whole, as a string."""

import json
from typing import Any

from mdpsolve import progress
from mdpsolve.model.number_text import exact_text
from mdpsolve.model.unknowns import Namer
from mdpsolve.solvers.results import Evaluation, Solution


def _step(result: Evaluation, names: Namer) -> dict[str, Any]:
    states, actions = names.states, names.actions
    fields: dict[str, Any] = {"v": {}, "q": {}}
    for count, state in enumerate(result.v):
        progress.report("reducing fractions", count, len(result.v))
        fields["v"][states[state]] = exact_text(result.v[state])
        if state in result.q:
            fields["q"][states[state]] = {actions[action]: exact_text(q) for action, q in result.q[state].items()}
    if isinstance(result, Solution):
        fields["policy"] = {states[state]: actions[action] for state, action in result.policy.items()}
        for key, lists in (
            ("optimal_actions", result.optimal_actions),
            ("looping_actions", result.looping_actions),
        ):
            fields[key] = {states[state]: [actions[action] for action in tied] for state, tied in lists.items()}
    return fields


def to_json(result: Evaluation, *, stages: bool = False) -> str:
    names = Namer(result.table)
    fields = {
        "objective": result.objective,
        "gamma": exact_text(result.gamma),
        "horizon": result.horizon,
        "terminals": [names.states[state] for state in result.terminals],
        "adjustments": list(map(str, result.table.adjustments)),
        **_step(result, names),
    }
    if stages:
        fields["stages"] = [_step(stage, names) for stage in result.stages]
    return json.dumps(fields, indent=2)
