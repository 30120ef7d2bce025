"""A term as LaTeX, with its parts in the order in which they were written.

As in the books, a sum or a maximum reaches to the end of its product.
"""

import re

import sympy as sp

from proofs.checker.language import Statement
from proofs.checker.terms import BINDERS, Largest, Series, Term, Total, name_of

RELATIONS = {"=": "=", "<=": r"\le", ">=": r"\ge", "<": "<", ">": ">"}


def statement_latex(statement: Statement) -> str:
    return f"{latex(statement.left)} {RELATIONS[statement.relation]} {latex(statement.right)}"


def latex(term: Term) -> str:
    if term.is_Symbol:
        return name_of(term)
    if term.is_Rational:
        return str(sp.latex(term))
    if term.is_Add:
        return _sum(term)
    if term.is_Mul or _is_reciprocal(term):
        return _product(sp.Mul.make_args(term))
    if term.is_Pow:
        base = latex(term.base)
        return f"{_bracketed(base) if term.base.args else base}^{{{latex(term.exp)}}}"
    if term.func in BINDERS:
        return _binder(term)
    text = re.sub(r"#(\d)(\()?", lambda place: _argument(term.args[int(place[1])], bool(place[2])), term.layout)
    return _tall(text) if text.startswith(r"\bigl") else text


def _argument(term: Term, called: bool) -> str:
    """The function T u needs parentheses where it is called: (T u)(s)."""
    if not called:
        return latex(term)
    return f"({latex(term)})(" if len(term.args) > 1 else f"{latex(term)}("


def _sum(term: Term) -> str:
    first, *rest = map(latex, term.args)
    return first + "".join(f" - {text[1:]}" if text.startswith("-") else f" + {text}" for text in rest)


def _is_reciprocal(term: Term) -> bool:
    return bool(term.is_Pow and term.exp == -1)


def _product(factors: tuple[Term, ...]) -> str:
    *front, last = factors
    if front and front[0] == -1:
        return "-" + _product(factors[1:])
    if _is_reciprocal(last):
        numerator = latex(sp.Mul(*front, evaluate=False))
        return rf"\frac{{{numerator}}}{{{latex(last.base)}}}"
    return r"\, ".join([*(_factor(factor, followed=True) for factor in front), _factor(last, followed=False)])


def _factor(term: Term, followed: bool) -> str:
    text = latex(term)
    return _bracketed(text) if term.is_Add or text.startswith("-") or (followed and _is_open(term)) else text


def _is_open(term: Term) -> bool:
    """Whether it ends in a sum or a maximum, which would seem to take in a factor that came after it."""
    return term.func in BINDERS or (term.is_Mul and _is_open(term.args[-1]))


def _binder(term: Term) -> str:
    bound, body, *limits = term.args
    under = latex(bound)
    while term.func != Series and body.func == term.func:
        under, body = f"{under}, {latex(body.args[0])}", body.args[1]
    if limits:
        return rf"\sum_{{{under} = {latex(limits[0])}}}^{{{latex(limits[1])}}} {_factor(body, followed=False)}"
    sign = {Total: r"\sum", Largest: r"\max"}[term.func]
    return f"{sign}_{{{under}}} {_factor(body, followed=False)}"


def _bracketed(text: str) -> str:
    return _tall(rf"\bigl[{text}\bigr]") if "(" in text or "[" in text else f"({text})"


def _tall(fenced: str) -> str:
    """The outer fences of a formula, enlarged if they hold anything of more than one line's height."""
    if not re.search(r"\\(sum|max|frac)", fenced):
        return fenced
    return r"\Bigr".join(fenced.replace(r"\bigl", r"\Bigl", 1).rsplit(r"\bigr", 1))
