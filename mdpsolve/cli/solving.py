"""The `solve` and `evaluate` commands."""

from typing import Annotated

from typer import Option

from mdpsolve.cli import options
from mdpsolve.errors import MDPError, require_choice
from mdpsolve.formats.certificate import save_certificate
from mdpsolve.render.json_output import to_json
from mdpsolve.render.latex import to_latex
from mdpsolve.render.progress_line import show_progress
from mdpsolve.render.region_text import long_run_to_json
from mdpsolve.render.tables import to_table
from mdpsolve.solvers import api, evaluation
from mdpsolve.solvers.average import solve_average
from mdpsolve.solvers.blackwell import solve_blackwell
from mdpsolve.solvers.results import Evaluation


def _rendered(result: Evaluation, as_json: bool, q: bool, stages: bool) -> str:
    if as_json:
        return to_json(result, stages=stages)
    return "\n\n".join(to_table(stage, q=q) for stage in (result.stages if stages else [result]))


@options.with_source
def solve(
    source: options.Source,
    gamma: options.Gamma = None,
    horizon: options.Horizon = None,
    final: options.Final = None,
    criterion: Annotated[str, Option(metavar="total|average|blackwell", help="The total may be discounted.")] = "total",
    method: Annotated[str, Option(metavar="fast|sympy", help="sympy is the slow, readable reference.")] = "fast",
    certificate: Annotated[str | None, Option(metavar="FILE", help="Also write a proof that `check` accepts.")] = None,
    as_json: options.Json = False,
    as_latex: options.Latex = False,
    q: options.ActionValues = False,
    stages: options.Stages = False,
) -> None:
    """Find the optimal values, a policy, and every tied action."""
    require_choice("--criterion", criterion, ("total", "average", "blackwell"))
    if criterion != "total" and (
        gamma not in (None, "1") or horizon or final or certificate or q or stages or method != "fast"
    ):
        raise MDPError(
            f"--criterion {criterion} has no gamma, horizon, q, certificate or other method. Leave those out."
        )
    with show_progress():
        mdp = source.load()
        if criterion == "total":
            solution = api.solve(mdp, gamma, horizon, options.read_final(mdp, final), method)
            text = to_latex(solution) if as_latex else _rendered(solution, as_json, q, stages)
            if certificate is not None:
                source.require_another_file(certificate)
                save_certificate(solution, certificate)
        else:
            long_run = solve_average(mdp) if criterion == "average" else solve_blackwell(mdp)
            text = to_latex(long_run) if as_latex else long_run_to_json(long_run) if as_json else to_table(long_run)
    print(text, flush=True)


@options.with_source
def evaluate(
    source: options.Source,
    policy: options.Policy = None,
    gamma: options.Gamma = None,
    horizon: options.Horizon = None,
    final: options.Final = None,
    as_json: options.Json = False,
    q: options.ActionValues = False,
    stages: options.Stages = False,
) -> None:
    """Find the values of a policy, in closed form if anything is a symbol."""
    with show_progress():
        mdp = source.load()
        result = evaluation.evaluate(
            mdp, options.read_policy(mdp, policy), gamma, horizon, options.read_final(mdp, final)
        )
        text = _rendered(result, as_json, q, stages)
    print(text, flush=True)
