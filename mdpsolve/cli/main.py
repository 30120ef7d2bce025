"""The `mdpsolve` command. Exit status 0 is done or pass, 1 is another verdict, 2 is bad input, and 130 is Ctrl-C."""

import gc
import io
import os
import sys
from typing import Annotated, Any

import typer
from typer import Option

from mdpsolve.bellman.equations import bellman_equations
from mdpsolve.bellman.matrix import matrix_form
from mdpsolve.cli import options
from mdpsolve.cli.checking import check, improve
from mdpsolve.cli.learning import learn
from mdpsolve.cli.regions import regions
from mdpsolve.errors import MDPError, require_choice
from mdpsolve.formats.certificate import save_certificate
from mdpsolve.formats.files import bundled_models, load
from mdpsolve.model.number_text import exact_text
from mdpsolve.render.json_output import to_json
from mdpsolve.render.latex import to_latex
from mdpsolve.render.progress_line import show_progress
from mdpsolve.render.region_text import long_run_to_json
from mdpsolve.render.tables import to_table
from mdpsolve.render.terminal import columns, printable
from mdpsolve.solvers import api, evaluation
from mdpsolve.solvers.average import solve_average
from mdpsolve.solvers.blackwell import solve_blackwell
from mdpsolve.solvers.results import Evaluation

app = typer.Typer(
    help="Exact solutions and Bellman equations of finite Markov decision processes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _rendered(result: Evaluation, as_json: bool, q: bool, stages: bool) -> str:
    if as_json:
        return to_json(result, stages=stages)
    return "\n\n".join(to_table(stage, q=q) for stage in (result.stages if stages else [result]))


@app.command()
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


@app.command()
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


@app.command()
@options.with_source
def latex(
    source: options.Source,
    policy: options.Policy = None,
    gamma: options.Gamma = None,
    form: Annotated[str, Option(metavar="v|q|matrix", help="The unknowns of the equations.")] = "v",
    solution: Annotated[bool, Option("--solution", help="Typeset the solution instead of the equations.")] = False,
    horizon: options.Horizon = None,
    final: options.Final = None,
    standalone: Annotated[bool, Option("--standalone", help="Print a whole document for pdflatex.")] = False,
) -> None:
    """Typeset the optimality equations or, with --policy, the expectation equations."""
    require_choice("--form", form, ("v", "q", "matrix"))
    if (horizon is not None or final) and not solution:
        raise MDPError("the Bellman equations have no horizon. Add --solution, or leave out --horizon.")
    if solution and form != "v":
        raise MDPError("--solution shows both v and q. Leave out --form.")
    with show_progress():
        mdp = source.load()
        chosen = options.read_policy(mdp, policy)
        subject: Any
        if solution:
            setting = gamma, horizon, options.read_final(mdp, final)
            subject = api.solve(mdp, *setting) if chosen is None else evaluation.evaluate(mdp, chosen, *setting)
        else:
            subject = (
                matrix_form(mdp, chosen, gamma) if form == "matrix" else bellman_equations(mdp, chosen, gamma, form)
            )
        text = to_latex(subject, standalone=standalone, title=mdp.name if standalone else None)
    print(text, flush=True)


for command in (regions, learn, improve, check):
    app.command()(command)


@app.command()
def models() -> None:
    """List the bundled models."""
    rows = []
    for name in bundled_models():
        mdp = load(name)
        gamma = "" if mdp.gamma is None else exact_text(mdp.gamma)
        rows.append([name, str(len(mdp.states)), gamma, ", ".join(map(str, mdp.symbols)), mdp.source or ""])
    print(columns(["model", "states", "gamma", "symbols", "source"], rows, ["states"]))


def main() -> None:
    gc.freeze()  # the libraries are loaded, and going through their objects again costs a tenth of a short run
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="mdpsolve")
    except MDPError as error:
        print("error:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        os._exit(2)  # an orderly exit would try the failed output again
