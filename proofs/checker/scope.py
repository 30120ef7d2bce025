"""What is known at one point of a proof, and the two questions that it settles: has a term a meaning, and a sign?

A term has a meaning if every argument is of the right sort, no denominator can be 0, every exponent with a variable
in it is a whole number, and no series has a negative length.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import sympy as sp

from proofs.checker.algebra import normal
from proofs.checker.language import ProofError, Result, Statement
from proofs.checker.terms import (
    BINDERS,
    FINITE,
    LEAST,
    NUMERIC,
    Largest,
    Series,
    Sort,
    Term,
    Total,
    sort_of,
)

_RANGES = {Total: FINITE, Largest: {*FINITE, Sort.POLICY}, Series: {Sort.WHOLE}}


@dataclass(frozen=True)
class Scope:
    earlier: Mapping[str, Result]
    """The results so far, under the name of each of their claims."""
    fixed: frozenset[Term] = frozenset()
    local: Mapping[str, Statement] = field(default_factory=dict)
    """The hypotheses of the result at hand, and the lines proved from them."""
    used: list[str] = field(default_factory=list)
    """The names of the statements that were called on, for the handout's margin."""

    def knowing(self, name: str, statement: Statement) -> "Scope":
        self.require_unused(name)
        return replace(self, local={**self.local, name: statement})

    def require_unused(self, name: str) -> None:
        if name in self.local or name in self.earlier:
            raise ProofError(f"the name {name!r} is taken")

    def require_meaning(self, statement: Statement) -> None:
        self.require_sort(statement.left, Sort.NUMBER)
        self.require_sort(statement.right, Sort.NUMBER)

    def require_sort(self, term: Term, sort: Sort) -> None:
        self._require_sound_parts(term)
        if sort in LEAST:
            fits = normal(term).is_integer and self._at_least(term, LEAST[sort])
        else:
            fits = sort_of(term) in (NUMERIC if sort == Sort.NUMBER else {sort})
        if not fits:
            raise ProofError(f"{term} is not known to be a {sort}")

    def is_nonnegative(self, term: Term) -> bool:
        """For a term that has a meaning."""
        if term.is_Pow:
            return self.is_nonnegative(term.base)
        return (term.is_Mul and all(map(self.is_nonnegative, term.args))) or self._at_least(term, 0)

    def _require_sound_parts(self, term: Term) -> None:
        if term.is_Symbol or term.is_Rational:
            return
        if term.is_Add or term.is_Mul:
            for part in term.args:
                self.require_sort(part, Sort.NUMBER)
        elif term.is_Pow:
            self._require_sound_power(term.base, term.exp)
        elif term.func in BINDERS:
            self._require_sound_binder(term.func, *term.args)
        elif hasattr(term, "takes") and len(term.takes) == len(term.args):
            for argument, sort in zip(term.args, term.takes, strict=True):
                self.require_sort(argument, sort)
        else:
            raise ProofError(f"{term} is not a declared function with its declared number of arguments")

    def _require_sound_power(self, base: Term, exponent: Term) -> None:
        self.require_sort(base, Sort.NUMBER)
        if not exponent.is_Integer:
            self.require_sort(exponent, Sort.WHOLE)
        elif exponent < 0 and not self._is_positive(base):
            raise ProofError(f"the denominator {base} is not known to differ from 0")

    def _require_sound_binder(self, binder: Term, bound: Term, body: Term, *limits: Term) -> None:
        # What is known about a fixed variable would be taken for knowledge about the bound one.
        if not bound.is_Symbol or bound in self.fixed or sort_of(bound) not in _RANGES[binder]:
            raise ProofError(f"{binder} cannot run over {bound}")
        self.require_sort(body, Sort.NUMBER)
        if binder == Series:
            first, last = limits
            if first.has(bound) or last.has(bound):
                raise ProofError(f"the limits of a series hold its index {bound}")
            self.require_sort(first, Sort.WHOLE)
            self.require_sort(sp.Add(last, -first, 1, evaluate=False), Sort.WHOLE)

    def _is_positive(self, term: Term) -> bool:
        return bool(normal(term).is_positive) or any(
            self._note(name) for name, fact in self._inequalities(term) if fact.strict and fact.slack == normal(term)
        )

    def _at_least(self, term: Term, least: int) -> bool:
        excess = normal(term) - least
        if excess.is_nonnegative:
            return True
        for name, fact in self._inequalities(term):
            # A whole number above 0 is at least 1.
            slack = fact.slack - 1 if fact.strict and fact.slack.is_integer else fact.slack
            rest = excess - slack
            if rest.is_integer and rest.is_nonnegative:
                return self._note(name)
        return False

    def _inequalities(self, term: Term) -> Iterator[tuple[str, Statement]]:
        """Those of the definitions and of this proof. One about f(x, y) is read at the arguments of `term`."""
        for name, result in self.earlier.items():
            fact = result.claims[name]
            if result.assumed and not result.hypotheses and fact.relation != "=":
                pattern = fact.ascending[1]
                same_function = hasattr(term, "takes") and pattern.func == term.func
                pairs = zip(pattern.args, term.args, strict=True) if same_function else ()
                yield name, fact.at({old: new for old, new in pairs if old.is_Symbol and sort_of(old) == sort_of(new)})
        yield from ((name, fact) for name, fact in self.local.items() if fact.relation != "=")

    def _note(self, name: str) -> bool:
        """A margin that listed every p >= 0 would hide the hypotheses, so only those are noted."""
        if name in self.local:
            self.used.append(name)
        return True
