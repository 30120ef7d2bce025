"""`compare`: did the estimates converge, and to what?"""

from typing import Any

from mdpsolve.errors import MDPError, a_kind
from mdpsolve.learning.estimates import Estimates
from mdpsolve.model.numbers.meaning import NumberLike
from mdpsolve.solvers.results.answers import Evaluation
from mdpsolve.verify.convergence.comparison import Comparison
from mdpsolve.verify.convergence.growth import grown
from mdpsolve.verify.convergence.runs import compare_runs
from mdpsolve.verify.convergence.tables import compare_table
from mdpsolve.verify.convergence.tolerance import read_tol


def compare(estimates: Any, target: Evaluation | None = None, tol: NumberLike | None = None) -> Comparison:
    """Say whether estimates have converged to the exact values.

    Every entry must be within its tolerance. Action values that estimate an optimum must also act well: from no
    state may the policy that follows them lose more than the tolerance.

    If `learn` was given no budget and a pass is near, the runs are continued, to ten times the default and 100
    million steps at most, and judged there. The report's `estimates` are then the longer runs.

    Parameters
    ----------
    estimates : result of `learn`, or a table
        A table of your own holds v or q. It may be an array, ``{s: v}``, ``{s: {a: q}}``, ``{(s, a): q}``,
        ``{s: row}``, or a pandas Series or DataFrame, which is read by its labels.
    target : result of `solve`, `evaluate` or `solve_epsilon_soft`, optional
        The exact values. A table needs it. For runs, the default is what that learner should converge to.
    tol : number, optional
        The largest acceptable error of any entry, and the largest acceptable regret. By default each entry gets 5%
        of the differences that there are to learn, such as the spread of the states' values. Neither a large
        penalty elsewhere nor a level that all values share widens it.

    Returns
    -------
    Comparison
        Its `verdict` is "pass", "fail" or "inconclusive", and it is true only on a pass. Print it for the reasons.
        If it is inconclusive, `forecast` is the budget that a pass needs, or infinity if none will do. Where the runs
        cannot tell, it is a lower bound, and `forecast_is_lower_bound` is true.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> compare(ms.learn(ms.load("student"), "q_learning", steps=300_000)).verdict
    'pass'
    >>> cliff = ms.load("cliff")
    >>> print(compare(ms.solve(cliff, gamma=0.95).q_array(), target=ms.solve(cliff)))
    the table: fail
      ...
      These are the values for a gamma of about 0.95.
      ...
    """
    if target is not None and not isinstance(target, Evaluation):
        raise MDPError(f"target is {a_kind(target)}. Give a result of solve, evaluate or solve_epsilon_soft.")
    if isinstance(estimates, Estimates):
        report = compare_runs(estimates, target, read_tol(tol))
        return grown(report, target) if estimates.settings.budget_is_default else report
    if target is None:
        raise MDPError(
            "a table does not say what it estimates. Pass target=solve(mdp) or target=evaluate(mdp, policy)."
        )
    return compare_table(estimates, target, read_tol(tol))
