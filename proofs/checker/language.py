"""What a proof is written in: statements, reasons, steps, chains of steps, and results.

A statement holds for all values of its free variables, apart from those that its result declares fixed. Nothing here
is trusted: these are records, which the checker judges and the handout prints.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, TypeAlias

import sympy as sp

from proofs.checker.algebra import normal
from proofs.checker.terms import Term, free_variables, substitute

Relation: TypeAlias = Literal["=", "<=", ">=", "<", ">"]


class ProofError(Exception):
    """Something does not follow. The message says where and why."""


@dataclass(frozen=True)
class Statement:
    left: Term
    relation: Relation
    right: Term

    def __post_init__(self) -> None:
        for side in ("left", "right"):
            object.__setattr__(self, side, sp.sympify(getattr(self, side), strict=True))

    @property
    def ascending(self) -> tuple[Term, Term]:
        return (self.right, self.left) if self.relation in (">=", ">") else (self.left, self.right)

    @property
    def slack(self) -> Term:
        """The larger side less the smaller, in normal form."""
        smaller, larger = self.ascending
        return normal(larger) - normal(smaller)

    @property
    def strict(self) -> bool:
        return self.relation in ("<", ">")

    @property
    def variables(self) -> frozenset[Term]:
        return free_variables(self.left) | free_variables(self.right)

    def at(self, values: Mapping[Term, Term]) -> "Statement":
        return Statement(substitute(self.left, values), self.relation, substitute(self.right, values))


class Reason:
    """A recipe for a statement that is true."""

    def within(self, context: Term) -> "Within":
        return Within(self, context)


@dataclass(frozen=True)
class By(Reason):
    """A hypothesis, an earlier line or an earlier result, at some values. `given` helps to meet its hypotheses."""

    name: str
    values: Mapping[Term, Term] = field(default_factory=dict)
    given: Sequence[Reason] = ()


@dataclass(frozen=True)
class Within(Reason):
    """Both sides put in the hole of one context. For an inequality, the context must increase with its hole."""

    reason: Reason
    context: Term


@dataclass(frozen=True)
class Sign(Reason):
    """0 <= term, from the signs of its parts."""

    term: Term


@dataclass(frozen=True)
class BelowMaximum(Reason):
    """f(x) <= max f, for the term max f, at x = `where` or else at the maximum's own variable."""

    maximum: Term
    where: Term = None


@dataclass(frozen=True)
class BelowAbsolute(Reason):
    """x <= |x|."""

    term: Term


@dataclass(frozen=True)
class BothSigns(Reason):
    """|x| <= c, from x <= c and -x <= c."""

    plus: Reason
    minus: Reason


@dataclass(frozen=True)
class Split(Reason):
    """A series is its terms up to the index `after`, plus the rest."""

    series: Term
    after: Term


@dataclass(frozen=True)
class Step:
    """The line before stands in `relation` to `term`, because the two differ by just what the reasons say."""

    relation: Relation
    term: Term
    reasons: Sequence[Reason] = ()
    note: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "term", sp.sympify(self.term, strict=True))


@dataclass(frozen=True)
class Chain:
    """Steps that relate `start` to the last term. Later chains of the proof can use that under `name`."""

    start: Term
    steps: Sequence[Step]
    name: str = ""
    text: str = ""


@dataclass(frozen=True)
class Induction:
    """Proves the named claim for every value of a whole variable. The step may use the claim as `INDUCTIVE`."""

    claim: str
    variable: Term
    base: Chain
    step: Chain


INDUCTIVE = "the induction hypothesis"


@dataclass(frozen=True)
class Cases:
    """Proves the named claim about a Bellman operator, with one chain for T_pi and one for T_*."""

    claim: str
    variable: Term
    expectation: Chain
    optimality: Chain


class Kind(StrEnum):
    DEFINITION = "Definition"
    CITED = "Cited result"
    LEMMA = "Lemma"
    THEOREM = "Theorem"
    COROLLARY = "Corollary"


@dataclass(frozen=True)
class Result:
    kind: Kind
    title: str
    text: str
    claims: Mapping[str, Statement]
    fixed: Sequence[Term] = ()
    hypotheses: Mapping[str, Statement] = field(default_factory=dict)
    proof: Sequence[Chain | Induction | Cases] = ()
    remark: str = ""

    @property
    def assumed(self) -> bool:
        return self.kind in (Kind.DEFINITION, Kind.CITED)


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    results: Sequence[Result]
