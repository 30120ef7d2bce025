"""Estimates beside their exact target, for one learner or several."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from mdpsolve.errors import MDPError
from mdpsolve.render.columns import Column, ResultTable
from mdpsolve.render.view import View
from mdpsolve.render.views import describe, describe_all, in_turn
from mdpsolve.render.views.verify import report_view
from mdpsolve.verify.convergence.accuracy import Entry
from mdpsolve.verify.convergence.comparison import MOST_STATES_FOR_EXTRAS, Comparison


def _entries(report: Comparison) -> ResultTable:
    names, tolerances = report.target.table.names, report.tolerances

    def figure(title: str) -> Column:
        return Column(title, lambda row: getattr(report.entries[row], title), "float")

    state = Column("state", lambda row: names.states[report.entries[row].state])
    action = Column("action", lambda row: names.actions.get(report.entries[row].action))
    columns = [state, action, *map(figure, Entry._fields[2:]), Column("tolerance", tolerances.item, "float")]
    return ResultTable("entries", range(len(tolerances)), columns)


def _facts(report: Comparison) -> Iterator[tuple[str, object]]:
    names = report.target.table.names

    def label(state: Hashable, action: Hashable) -> dict[str, object]:
        return {"state": names.states[state], "action": names.actions.get(action)}

    yield "algorithm", report.subject
    for name in ("verdict", "reasons", "tolerance", "max_error", "rms_error", "error_in_tolerances"):
        yield name, getattr(report, name)
    yield "target", report.target_name
    yield "entries", _entries(report).as_dicts()
    regret = None
    if len(names.states) <= MOST_STATES_FOR_EXTRAS:
        with suppress(MDPError):
            regret = report.regret
    yield "regret", regret
    if report.estimates is not None:
        yield "settings", report.estimates.settings.described()
        yield "steps", report.steps
        yield "forecast", report.forecast
        yield "forecast_is_lower_bound", report.forecast_is_lower_bound
        yield "diverged", int(report.diverged[-1].sum())
        yield "exact_error", report.exact_error
        yield "follows_curve", report.follows_curve
        yield "never_visited", [label(*key) | {"runs": count} for key, count in report.never_visited.items()]
        yield "seldom_visited", [label(*key) | {"runs": count} for key, count in report.seldom_visited.items()]
        yield "zero_loops", [label(*key) for key in report.zero_loops]


@describe.register
def _comparison(report: Comparison) -> View:
    model = report.target.table
    return replace(report_view(report), model=model, detail=_entries(report), facts=lambda _: dict(_facts(report)))


@describe_all.register(Comparison)
def _comparisons(_: Comparison, reports: Sequence[Comparison]) -> View:
    worst = min((report.verdict for report in reports), key=("fail", "inconclusive", "pass").index)
    return in_turn(reports, lambda parts: {"verdict": worst, "learners": parts})
