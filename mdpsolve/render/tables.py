"""`to_table`: any result as the command prints it."""

from mdpsolve.errors import MDPError
from mdpsolve.render.region_text import long_run_table, regions_table
from mdpsolve.render.terminal import evaluation_table
from mdpsolve.solvers.regions import Regions
from mdpsolve.solvers.results import Evaluation, LongRun


def to_table(result: Evaluation | LongRun | Regions, *, q: bool = False) -> str:
    """`q=True` adds the action values to a result of `solve` or `evaluate`."""
    if isinstance(result, Evaluation):
        return evaluation_table(result, q)
    if isinstance(result, LongRun):
        return long_run_table(result)
    if isinstance(result, Regions):
        return regions_table(result)
    raise MDPError(f"to_table takes a solver's result, not a {type(result).__name__}.")
