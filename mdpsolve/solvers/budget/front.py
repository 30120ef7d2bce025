"""Every corner of the front, by raising the price of the cost from the policy that earns most.

An action that saves s > 0 against the policy, and loses l, pays from the price l / s on. Up to the least such price the
policy stays the best, and there it takes that action. This is the parametric simplex method. At gamma = 1 no such
switch closes a loop, as that loop would lower the cost without limit, which the market has refused.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpq

from mdpsolve import progress
from mdpsolve.algebra.linear.system import System, Vector, whole
from mdpsolve.algebra.linear.updates import updated
from mdpsolve.algebra.sparse import Array, marking, objects
from mdpsolve.model.rows import STOP, Rows
from mdpsolve.solvers.budget.market import Market, worth_of_one
from mdpsolve.solvers.engine.gaps import gap_of

# Three roundings to 53 bits move a ratio by far less than this factor, so the least one is among those that it keeps.
_NEAR = 1 + 2.0**-40


class Vertex(NamedTuple):
    spent: mpq
    earned: mpq
    price: mpq
    """The least at which it is the best."""
    chances: Array


class _Totals(NamedTuple):
    """Of one kind of payment, under a policy, and to be maximised."""

    at_start: mpq
    leads: Array
    """What each pair, and then stopping in each state, gains on the policy: in `unit`, times the pair's scale."""
    unit: mpq


def _totals(market: Market, rows: Rows, values: Vector) -> _Totals:
    leads, _ = gap_of(rows, values, market.question.gamma, slice(None))
    return _Totals(market.at_start(rows, values), np.append(leads, -values.scaled), worth_of_one(rows, values))


def _values(market: Market, policy: Array) -> list[Vector]:
    """What a policy earns, and what it saves."""
    earning = market.solved(market.rows, policy)
    return [earning, market.solved(market.saving, policy, whole(earning.denominator))]


def _switched(market: Market, values: list[Vector], before: Array, policy: Array) -> list[Vector]:
    """As `_values`, from those of the policy before. Mostly one state switches, and then one short solve gives both."""
    state, *others = np.flatnonzero(policy != before).tolist()
    if others or not all(each.is_whole() for each in values):
        return _values(market, policy)
    systems = [market.system(rows, policy) for rows in (market.rows, market.saving)]
    return list(map(System.checked, systems, updated(market.system(market.rows, before), state, values, systems)))


def _least_ratio(aboves: Array, belows: Array) -> tuple[mpq, Array]:
    """Of numbers that are not negative, with the places that have it. Only the nearest rivals are divided exactly."""
    with gmpy2.context(), np.errstate(all="ignore"):
        rough = objects(map(gmpy2.mpfr, aboves)) / objects(map(gmpy2.mpfr, belows))
        rivals = np.flatnonzero(rough <= rough.min() * _NEAR)
    ratios = aboves[rivals] * mpq(1) / belows[rivals]
    return (least := ratios.min()), rivals[ratios == least]


def vertices(market: Market) -> Iterator[Vertex]:
    """From the one that spends most to the cheapest."""
    rows, (richest, price, *_) = market.rows, market.richest()
    policy, last_spent, choices = richest.policy, None, np.append(market.task.allowed, market.task.may_stop)
    values = _values(market, policy)
    for switches in count():
        progress.report("following the front", switches)
        earning, saving = map(partial(_totals, market), (rows, market.saving), values)
        thrifty, next_price = np.flatnonzero(choices & (saving.leads > 0)), None
        if len(thrifty):
            ratio, places = _least_ratio(-earning.leads[thrifty], saving.leads[thrifty])
            next_price = ratio * earning.unit / saving.unit
        if next_price != price and -saving.at_start != last_spent:
            last_spent = -saving.at_start
            yield Vertex(last_spent, earning.at_start, price, market.chances(market.resting_together(policy)))
        if next_price is None:
            return
        pairs, stops = np.split(marking(thrifty[places], len(choices)), [rows.pair_count])
        before, policy, price = policy, np.where(stops, STOP, rows.first_marked(pairs, policy)), next_price
        values = _switched(market, values, before, policy)
