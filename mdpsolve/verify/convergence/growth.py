"""A default budget is only a guess, so it grows while a pass is near. One that the user gave never does."""

from dataclasses import replace

from mdpsolve.learning.api import longer
from mdpsolve.solvers.results.answers import Evaluation
from mdpsolve.verify.convergence.accuracy import LEAST_RUNS
from mdpsolve.verify.convergence.comparison import Comparison
from mdpsolve.verify.convergence.runs import compare_runs

MOST_GROWTH, _MOST_GROWN_STEPS = 10, 10**8
_MOST_ROUNDS = 3
"""Each new verdict is another chance of a lucky pass, so there are few."""
_LEAST_GROWTH, _MARGIN = 1.5, 1.3
"""At the forecast itself a pass is only as likely as not."""
_GROWTH_WITHOUT_A_FORECAST = _MARGIN * MOST_GROWTH ** (1 / _MOST_ROUNDS)
"""A lower bound may be far too low, so the rounds must be able to reach the cap."""


def grown(report: Comparison, target: Evaluation | None) -> Comparison:
    assert report.estimates is not None
    runs, tol = report.estimates, report.given_tolerance
    default = budget = runs.settings.budget
    cap = min(MOST_GROWTH * default, _MOST_GROWN_STEPS // (1 + runs.settings.planning))
    for _ in range(_MOST_ROUNDS if runs.settings.runs >= LEAST_RUNS else 0):
        if report.forecast is None or not report.may_pass_within(cap) or budget == cap:
            break
        least = _GROWTH_WITHOUT_A_FORECAST if report.forecast_is_lower_bound else _LEAST_GROWTH
        budget = min(int(float(f"{max(_MARGIN * report.forecast, least * budget):.2g}")), cap)
        runs = longer(runs, budget)
        report = compare_runs(runs, target, tol)
    if budget == default:
        return report
    note = f"A pass was near, so the default of {default:,} steps grew to {budget:,}. It may grow to {cap:,}."
    return replace(report, reasons=(*report.reasons[:1], note, *report.reasons[1:]))
