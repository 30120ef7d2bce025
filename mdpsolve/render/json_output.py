"""A result as JSON, with every exact number whole, as a string."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from mdpsolve import progress
from mdpsolve.errors import MDPError
from mdpsolve.model.number_text import exact_text
from mdpsolve.model.unknowns import Namer
from mdpsolve.solvers.results import Evaluation, Solution
from mdpsolve.verify.comparison import MOST_STATES_FOR_EXTRAS, Comparison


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


def _finite(value: Any) -> Any:
    """JSON has no infinity or NaN, so those become null."""
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _comparison(report: Comparison) -> dict[str, Any]:
    assert report.estimates is not None
    names = Namer(report.target.table)

    def label(state: Any, action: Any) -> dict[str, Any]:
        return {"state": names.states[state], "action": names.actions.get(action)}

    regret = None
    if len(names.states) <= MOST_STATES_FOR_EXTRAS:
        with suppress(MDPError):
            regret = list(map(exact_text, report.regret))
    return {
        "algorithm": report.subject,
        "verdict": report.verdict,
        "reasons": report.reasons,
        "target": report.target_name,
        "tolerance": report.tolerance,
        "settings": report.estimates.settings.described(),
        "entries": [dict(zip(e._fields, _finite(e), strict=True)) | label(e.state, e.action) for e in report.entries],
        "steps": report.steps.tolist(),
        "max_error": _finite(report.max_error.tolist()),
        "rms_error": _finite(report.rms_error.tolist()),
        "never_visited": [label(*key) | {"runs": count} for key, count in report.never_visited.items()],
        "seldom_visited": [label(*key) | {"runs": count} for key, count in report.seldom_visited.items()],
        "zero_loops": [label(*key) for key in report.zero_loops],
        "regret": regret,
    }


def comparisons_to_json(reports: Sequence[Comparison]) -> str:
    """The overall verdict is the worst one."""
    verdicts = {report.verdict for report in reports}
    verdict = next(name for name in ("fail", "inconclusive", "pass") if name in verdicts)
    return json.dumps({"verdict": verdict, "learners": list(map(_comparison, reports))}, indent=2)
