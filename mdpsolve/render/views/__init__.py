"""The view of each result.

A module here is named after the module that defines its results, or after one of that module's folders: `solvers`
for `mdpsolve.solvers.analysis.teaching`. That is how it is found, and why it is imported only when it is needed.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, singledispatch
from importlib import import_module
from importlib.util import find_spec

import sympy as sp

from mdpsolve.errors import MDPError, a_kind
from mdpsolve.model.numbers.text import condition_text, exact_text
from mdpsolve.model.table import Table
from mdpsolve.render.columns import Column
from mdpsolve.render.view import Note, View
from mdpsolve.render.wording import mended_note
from mdpsolve.solvers.results.closed_forms import ClosedForms


@singledispatch
def describe(result: object) -> View:
    """Each type of result registers its view here."""
    raise MDPError(
        f"{a_kind(result)} cannot be written in this way. Pass a solver's result, a report, or a list of "
        "those. For a model, use save."
    )


@singledispatch
def describe_all(first: object, results: Sequence[object]) -> View:
    """Results of one type can register here to be shown as a whole, rather than one after the other."""
    return in_turn(results, lambda parts: parts)


def in_turn(results: Sequence[object], facts: Callable[[list[View]], Iterable[object]]) -> View:
    """One after the other. `facts` makes the JSON from their views."""
    parts = list(map(view_of, results))
    return View(parts=lambda: parts, part_name="part", facts=lambda _: facts(parts))


@cache
def _import_views(module: str) -> None:
    for name in module.split("."):
        if not name.startswith("_") and find_spec(f"{__name__}.{name}"):
            import_module(f"{__name__}.{name}")


def has_view(result: object) -> bool:
    for base in type(result).__mro__:
        _import_views(base.__module__)
    return describe.dispatch(type(result)) is not describe.dispatch(object)


def _view_of_one(result: object) -> View:
    """Of closed forms, it shows the main formulas and says where they hold."""
    has_view(result)
    if isinstance(result, ClosedForms):
        return replace(describe(result.unguarded), domain=result.domain)
    return describe(result)


def view_of(result: object, *, q: bool = False, stages: bool = False) -> View:
    """The view of a result, or of a list of them. It refuses `q` and `stages` if the result has none."""
    if type(result) in (list, tuple) and isinstance(result, Sequence) and result and has_view(result[0]):
        alike = len(set(map(type, result))) == 1
        view = describe_all(result[0] if alike else None, result)
    else:
        view = _view_of_one(result)
    if stages:
        if view.stages is None:
            raise MDPError("stages come only with a whole result of solve or evaluate, given horizon= (--horizon).")
        view = View(model=view.model, parts=view.stages, part_name="step")
    if q and not _has_q(view):
        raise MDPError(f"{a_kind(result)} like this one has no action values. Leave out q.")
    view = view if view.domain is sp.true else _telling_domain(view)
    return _telling_mends(view, view.model) if view.model and view.model.adjustments else view


def _telling(view: View, note: Note, **told: object) -> View:
    def facts(whole: View) -> Iterable[object]:
        own = view.facts(whole)
        return {**own, **told} if isinstance(own, Mapping) else own

    return replace(view, notes=lambda whole: (*view.notes(whole), note), facts=facts)


def _telling_mends(view: View, model: Table) -> View:
    """The answer is for probabilities that the user did not quite give, so every output says so."""
    return _telling(view, Note(mended_note(model)), adjustments=list(map(str, model.adjustments)))


def _telling_domain(view: View) -> View:
    note = Note(f"This holds where {condition_text(view.domain)}. Elsewhere, set the symbols first.")
    column = Column("domain", lambda _: exact_text(view.domain))
    return replace(_telling(view, note, domain=view.domain), labels=lambda: (*view.labels(), column))


def _has_q(view: View) -> bool:
    return bool(view.q or view.detail) if view.parts is None else any(map(_has_q, view.parts()))
