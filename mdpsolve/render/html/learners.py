"""The report's two learners, on a budget that keeps it quick."""

from typing import Any

from mdpsolve.learning.api import learn
from mdpsolve.render.html.charts import curve_chart, error_chart, estimate_chart
from mdpsolve.render.html.request import ReportRequest
from mdpsolve.verify.convergence.api import compare
from mdpsolve.verify.convergence.comparison import Comparison

_STEPS_PER_PAIR, _LEAST_STEPS, _MOST_STEPS, _RUNS = 20_000, 50_000, 1_000_000, 24
_WORTH_TRYING = 3 * _MOST_STEPS
"""The largest forecast of the steps to a pass. Forecasts are rough, so it is above the budget."""


def _learnt(request: ReportRequest, algorithm: str) -> Comparison:
    """A short budget settles most models. A longer one is spent if a pass is in reach, or on request."""
    mdp, gamma = request.numeric

    def after(steps: int | None) -> Comparison:
        return compare(learn(mdp, algorithm, gamma, runs=_RUNS, steps=steps))

    short = min(max(_STEPS_PER_PAIR * len(request.table.actions), _LEAST_STEPS), _MOST_STEPS)
    report = after(short)
    # A forecast from so short a run can be a third of the need, so a budget cut to fit it would often be wasted.
    has_hope = report.forecast is None or report.may_pass_within(_WORTH_TRYING)
    if report.verdict == "inconclusive" and 2 * short < _MOST_STEPS and has_hope:
        report = after(_MOST_STEPS)
    return after(None) if report.verdict == "inconclusive" and "learners" in request.include else report


def run_learners(request: ReportRequest) -> dict[str, Any]:
    model = request.table
    algorithms = ("td0", "n_step_td") if len(model.actions) == len(model.deciding) else ("q_learning", "sarsa")
    reports = [_learnt(request, name) for name in algorithms]
    return {
        "reports": reports,
        "steps": " and ".join(f"{steps:,}" for steps in dict.fromkeys(int(report.steps.max()) for report in reports)),
        "cut_short": any(r.verdict == "inconclusive" and r.steps.max() <= _MOST_STEPS for r in reports),
        "runs": _RUNS,
        "errors": error_chart(reports),
        "estimates": estimate_chart(reports),
        "curves": curve_chart(reports),
    }
