"""The `latex` command."""

from typing import Annotated, Any

from typer import Option

from mdpsolve.bellman.equations import bellman_equations
from mdpsolve.bellman.matrix import matrix_form
from mdpsolve.cli import options
from mdpsolve.errors import MDPError, require_choice
from mdpsolve.render.latex import to_latex
from mdpsolve.render.progress_line import show_progress
from mdpsolve.solvers import api, evaluation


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
