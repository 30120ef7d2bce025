"""Regions and long-run results, for the terminal and as JSON."""

import json
from collections.abc import Iterator
from typing import Any

import sympy as sp

from mdpsolve import progress
from mdpsolve.model.number_text import decimal_text, exact_text, short_text
from mdpsolve.model.unknowns import Namer
from mdpsolve.render.json_output import exact_table
from mdpsolve.render.terminal import columns, decision_cells, number_cells, printable, terminals_note
from mdpsolve.render.wording import long_run_objective, regions_objective
from mdpsolve.solvers.regions import Region, Regions, point_text, span_text
from mdpsolve.solvers.results import LongRun

_LONGEST_FORMULA = 90


def threshold_text(threshold: sp.Expr) -> str:
    if threshold.is_Rational:
        return short_text(threshold) + (f" ({decimal_text(threshold)})" if threshold.q > 1 else "")
    return f"~{float(threshold):.10g}" if threshold.has(sp.CRootOf) else f"{threshold} ({float(threshold):.6g})"


def long_run_table(result: LongRun) -> str:
    table, names = result.table, Namer(result.table)
    heading = [text for text in (table.name, long_run_objective(result)) if text]
    rows = [
        [
            names.states[s],
            *number_cells(result.gain[s]),
            *number_cells(result.bias[s]),
            *decision_cells(result, s, names),
        ]
        for s in table.states
    ]
    header = ["state", "gain", "decimal", "bias", "decimal", "policy", "also optimal"]
    notes = list(terminals_note(table, names))
    if result.threshold is not None:
        notes.append(f"The policy is optimal for every gamma from {threshold_text(result.threshold)} up to 1.")
    blocks = ["\n".join(map(printable, heading)), columns(header, rows, header[1:5]), "\n".join(map(printable, notes))]
    return "\n\n".join(filter(None, blocks))


def _decisions(result: LongRun | Region, names: Namer) -> dict[str, Any]:
    return {
        "policy": {names.states[state]: names.actions[action] for state, action in result.policy.items()},
        "optimal_actions": names.lists_as_text(result.optimal_actions),
    }


def _by_state(values: Any, names: Namer) -> dict[str, str]:
    return {names.states[state]: exact_text(value) for state, value in values.items()}


def long_run_to_json(result: LongRun) -> str:
    names = Namer(result.table)
    fields = {
        "objective": result.objective,
        "gain": _by_state(result.gain, names),
        "bias": _by_state(result.bias, names),
    }
    threshold = {} if result.threshold is None else {"threshold": exact_text(result.threshold)}
    return json.dumps(fields | _decisions(result, names) | threshold, indent=2)


def _formula(value: sp.Expr) -> str:
    text = exact_text(value)
    return text if len(text) <= _LONGEST_FORMULA else f"a formula of {len(text):,} characters"


def _region_blocks(answer: Regions, names: Namer) -> Iterator[str]:
    for count, region in enumerate(answer.regions):
        progress.report("writing regions", count, len(answer.regions))
        parts = (region.gain, region.bias) if answer.problem.average else (region.v,)
        rows = [
            [names.states[state], *decision_cells(region, state, names), *(_formula(part[state]) for part in parts)]
            for state in answer.table.deciding
        ]
        header = ["state", "policy", "also optimal", *(("gain", "bias") if answer.problem.average else ("value",))]
        yield f"{printable(str(answer.symbol))} in {span_text(region.span)}\n{columns(header, rows)}"


def regions_table(answer: Regions) -> str:
    """Each region's policy and formulas, and then the breakpoints."""
    table, names = answer.table, Namer(answer.table)
    heading = [text for text in (table.name, f"{regions_objective(answer)} in {span_text(answer.span)}") if text]
    rows = [
        [
            point_text(point) if point.minimal.degree() <= 2 else f"a root of degree {point.minimal.degree()}",
            f"{float(point):.10g}",
            "; ".join(f"{names.states[s]}: {names.actions[a]} -> {names.actions[b]}" for s, (a, b) in changes.items())
            or "only the values",
        ]
        for point, changes in answer.crossings
    ]
    breakpoints = columns(["breakpoint", "decimal", "what changes"], rows) if rows else "There is no breakpoint."
    notes = "\n".join(map(printable, terminals_note(table, names)))
    return "\n\n".join(
        filter(None, ["\n".join(map(printable, heading)), *_region_blocks(answer, names), breakpoints, notes])
    )


def regions_to_json(answer: Regions) -> str:
    names = Namer(answer.table)

    def region_fields(region: Region) -> dict[str, Any]:
        low, high, low_open, high_open = region.interval.args
        fields = {"low": exact_text(low), "high": exact_text(high), "closed": [not low_open, not high_open]}
        if answer.problem.average:
            values: dict[str, Any] = {"gain": _by_state(region.gain, names), "bias": _by_state(region.bias, names)}
        else:
            values = {"v": _by_state(region.v, names), "q": exact_table(region.q, names)}
        return fields | _decisions(region, names) | values

    fields = {
        "objective": answer.table.objective,
        "over": str(answer.symbol),
        "breakpoints": list(map(exact_text, answer.breakpoints)),
        "decimals": [float(point) for point, _ in answer.crossings],
        "changes": [names.lists_as_text(changes) for _, changes in answer.crossings],
        "regions": list(map(region_fields, answer.regions)),
    }
    return json.dumps(fields, indent=2)
