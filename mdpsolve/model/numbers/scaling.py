"""Fractions as integers over a common denominator."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from mdpsolve.algebra.domains import INTEGERS, all_parts
from mdpsolve.algebra.sparse import MACHINE_BITS, Array, bits, members_of
from mdpsolve.model.columns import distinct_groups, distinct_objects
from mdpsolve.model.table import Table

_LONGEST_COMMON_MULTIPLE = 512


def common_multiple(numbers: Iterable[int]) -> int | None:
    """The least one, unless it is so long that separate fractions are cheaper."""
    common = 1
    for number in set(numbers):
        common = math.lcm(common, number)
        if common.bit_length() > _LONGEST_COMMON_MULTIPLE:
            return None
    return common


def in_integers(table: Table, payments: Array, unit: Any) -> tuple[Array, Array, Array, Any]:
    """The scales, weights, payments and unit of a rational model, as machine integers where no sum can overflow."""
    payments, payment_code = distinct_objects(payments)
    above, below = all_parts(INTEGERS, payments)
    unit = unit or table.sign * (common_multiple(below) or 1)
    whole = not any(unit % divisor for divisor in set(below))
    payments = above * (unit // below) if whole else payments * unit
    chances, code = distinct_objects(table.probability)
    above, below = all_parts(INTEGERS, chances)
    if whole and (common := common_multiple(below)) and common.bit_length() + bits(payments) <= MACHINE_BITS:
        above, below, payments = (part.astype(np.int64) for part in (above, below, payments))
    code, start, kind = distinct_groups(code, table.first_outcome)
    scale = np.lcm.reduceat(below[code], start[:-1])
    weight = above[code] * (np.repeat(scale, np.diff(start)) // below[code])
    if not isinstance(kind, slice):
        weight = weight[members_of(start, kind)[0]]
    return scale[kind], weight, payments[payment_code], unit
