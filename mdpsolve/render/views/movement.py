"""Where a policy goes."""

from collections.abc import Iterator, Mapping
from functools import partial

import sympy as sp

from mdpsolve.errors import abridged
from mdpsolve.model.numbers.meaning import to_sympy
from mdpsolve.model.numbers.text import short_text
from mdpsolve.model.table import Table
from mdpsolve.render.columns import Column, ResultTable
from mdpsolve.render.tabulation import labelled_table
from mdpsolve.render.text.terminal import printable
from mdpsolve.render.view import Names, Note, View
from mdpsolve.render.views import describe
from mdpsolve.render.views.solvers import likeliest_actions, named_values, terminals_note
from mdpsolve.solvers.movement.results import Hitting, SuccessorMatrix, Visits

_MOST_NAMED, _MOST_COLUMNS = 8, 12


def start_of(model: Table) -> dict[str, sp.Expr]:
    return {model.names.states[state]: to_sympy(chance) for state, chance in model.start.items()}


def from_the_start(model: Table) -> str:
    start = start_of(model)
    texts = [state if chance == 1 else f"{state} ({short_text(chance)})" for state, chance in start.items()]
    return f" from {abridged(texts[:_MOST_NAMED], len(texts))}" if start else ""


def _names(result: Visits | Hitting, key: str, meaning: str) -> Names:
    return Names(key, key, result.name[0], "" if result.table.is_reward_process else "pi", meaning)


@describe.register
def _visits(result: Visits) -> View:
    model, gamma = result.table, result.gamma
    meaning = "long-run share of time" if gamma is None else f"expected {'discounted ' * (gamma != 1)}visits"
    names = _names(result, "share" if gamma is None else "visits", f"the {meaning}")
    return View(
        model=model,
        name=model.name,
        heading=f"The {meaning}{from_the_start(model)}",
        gamma=gamma,
        quantities=[named_values(names, model, result.numbers)],
        q=named_values(names._replace(key="by_pair"), model, result.numbers, by_pair=True),
        highlight=partial(likeliest_actions, model, result.chances),
        notes=terminals_note,
        facts=lambda _: ({} if gamma is None else {"gamma": gamma}) | {"start": start_of(model)},
    )


@describe.register
def _hitting(result: Hitting) -> View:
    model, target = result.table, [result.table.names.states[state] for state in result.target]
    meaning = "expected number of steps to" if result.is_time else "chance of reaching"
    names = _names(result, "steps" if result.is_time else "probability", f"the {meaning} the target")

    def notes(_: View) -> Iterator[Note]:
        if model.start:
            symbol = rf"{names.letter}(\text{{start}})"
            yield Note("From the start:", lambda: result.start_value, symbol, states_read=len(model.start))

    return View(
        model=model,
        name=model.name,
        heading=f"The {meaning} {'any of ' * (len(target) > 1)}{abridged(target[:_MOST_NAMED], len(target))}",
        quantities=[named_values(names, model, result.numbers)],
        highlight=partial(likeliest_actions, model, result.chances),
        notes=notes,
        facts=lambda _: {"target": target} | ({"start_value": result.start_value} if model.start else {}),
    )


@describe.register
def _successor_matrix(result: SuccessorMatrix) -> View:
    model, size = result.table, len(result)
    states, texts = model.states, list(model.names.states.values())

    def entry(other: int, state: int) -> sp.Expr:
        return result[states[state]][states[other]]

    def facts(_: View) -> Mapping[str, object]:
        rows = (dict(zip(texts, row.values(), strict=True)) for row in result.values())
        return {"gamma": result.gamma, "visits": dict(zip(texts, rows, strict=True))}

    ends = [Column("state", lambda k: texts[k // size]), Column("to", lambda k: texts[k % size])]
    listed = ResultTable(
        "entries", range(size**2), [*ends, Column("visits", lambda k: entry(k % size, k // size), "exact")]
    )
    is_small = size <= _MOST_COLUMNS and all(x.is_Number for row in result.values() for x in row.values())
    columns = (Column(printable(text), partial(entry, other), "brief") for other, text in enumerate(texts))
    return View(
        model=model,
        name=model.name,
        heading=f"The expected {'discounted ' * (result.gamma != 1)}visits from each row's state",
        gamma=result.gamma,
        table=labelled_table("states", model, columns) if is_small else listed,
        records=listed,
        facts=facts,
    )
