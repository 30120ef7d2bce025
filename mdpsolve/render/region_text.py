"""Regions and long-run results, for the terminal and as JSON."""

import json
from collections.abc import Iterator
from typing import Any

import sympy as sp

from mdpsolve import progress
from mdpsolve.algebra.polynomials import Formula
from mdpsolve.model.number_text import decimal_text, exact_text, short_text
from mdpsolve.model.unknowns import Namer
from mdpsolve.render.terminal import columns, decision_cells, number_cells, printable, terminals_note
from mdpsolve.render.wording import long_run_objective, regions_objective
from mdpsolve.solvers.regions import Region, Regions, point_text, span_text
from mdpsolve.solvers.results import LongRun
from mdpsolve.solvers.values import Value

_LONGEST_FORMULA = 90


def threshold_text(threshold: sp.Expr) -> str:
    if threshold.is_Rational:
        return short_text(threshold) + (f" ({decimal_text(threshold)})" if threshold.q > 1 else "")
    return short_text(threshold) + ("" if threshold.has(sp.CRootOf) else f" ({float(threshold):.6g})")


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
    return json.dumps(fields | names.decisions_as_text(result.policy, result.optimal_actions) | threshold, indent=2)


def _text(value: Value) -> str:
    return str(value) if isinstance(value, Formula) else exact_text(value)


def _formulas(region: Region) -> dict[str, list[str]]:
    """Each state's v, or its gain and bias."""
    result = region.result
    parts = {"gain": result.gains, "bias": result.biases} if isinstance(result, LongRun) else {"v": result.numbers}
    return {name: [_text(part.v(state)) for state in range(len(result.table.states))] for name, part in parts.items()}


def _region_blocks(answer: Regions, names: Namer) -> Iterator[str]:
    shortened = False
    for count, region in enumerate(answer.regions):
        progress.report("writing regions", count, len(answer.regions))
        formulas, rows = _formulas(region), []
        for state, number in answer.table.deciding.items():
            texts = [column[number] if len(column[number]) <= _LONGEST_FORMULA else "" for column in formulas.values()]
            shortened |= not all(texts)
            rows.append([names.states[state], *decision_cells(region, state, names), *texts])
        table = columns(["state", "policy", "also optimal", *formulas], rows)
        yield f"{printable(str(answer.symbol))} in {span_text(region.span, answer.digits)}\n{table}"
    if shortened:
        yield f"Formulas of over {_LONGEST_FORMULA} characters are left out here. They are whole in --json."


def regions_table(answer: Regions) -> str:
    """Each region's policy and formulas, and then the breakpoints."""
    table, names = answer.table, Namer(answer.table)
    heading = [text for text in (table.name, f"{regions_objective(answer)} in {span_text(answer.span)}") if text]
    rows = [
        [
            point_text(point) if point.minimal.degree() <= 2 else f"a root of degree {point.minimal.degree()}",
            decimal_text(point.approximation(answer.digits), answer.digits),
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
        progress.report("writing regions", answer.regions.index(region), len(answer.regions))
        low, high, low_open, high_open = region.interval.args
        fields = {"low": exact_text(low), "high": exact_text(high), "closed": [not low_open, not high_open]}
        values: dict[str, Any] = {
            name: dict(zip(names.states.values(), texts, strict=True)) for name, texts in _formulas(region).items()
        }
        if not answer.problem.average:
            table = answer.table
            values["q"] = {
                names.states[state]: {
                    names.actions[table.actions[k]]: _text(region.q_formula(k)) for k in table.pairs(number)
                }
                for state, number in table.deciding.items()
            }
        return fields | names.decisions_as_text(region.policy, region.optimal_actions) | values

    fields = {
        "objective": answer.table.objective,
        "over": str(answer.symbol),
        "breakpoints": list(map(exact_text, answer.breakpoints)),
        "decimals": [float(point) for point, _ in answer.crossings],
        "changes": [names.lists_as_text(changes) for _, changes in answer.crossings],
        "regions": list(map(region_fields, answer.regions)),
    }
    return json.dumps(fields, indent=2)
