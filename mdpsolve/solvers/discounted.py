"""The best expected discounted total, for gamma below 1. Every greedy policy attains it."""

import numpy as np

from mdpsolve.model.rows import Rows
from mdpsolve.solvers.iteration import Optimiser, Task
from mdpsolve.solvers.results import Choices
from mdpsolve.solvers.values import Values


def solve_discounted(rows: Rows, optimise: Optimiser) -> tuple[Values, Choices]:
    pairs = rows.all_pairs()
    found = optimise(Task(pairs, may_stop=np.zeros(rows.state_count, dtype=bool), start=rows.first_marked(pairs)))
    return found.values, Choices(rows.first_marked(found.tight), found.tight)
