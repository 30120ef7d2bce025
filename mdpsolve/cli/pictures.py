"""The `draw` command."""

import json
import re
from functools import partial
from io import BytesIO
from itertools import combinations, islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Option

from mdpsolve.cli import options
from mdpsolve.errors import MDPError, quoted, require_choice
from mdpsolve.formats.text_files import kind_of, read_file
from mdpsolve.model.mdp import MDP, table_of
from mdpsolve.model.spelling import by_text
from mdpsolve.render.destination import destination
from mdpsolve.render.text.terminal import printable
from mdpsolve.solvers import api, evaluation

_learning, _looks = partial(Option, rich_help_panel="A learner's run"), partial(Option, rich_help_panel="The picture")
_GOES_WITH: dict[str, tuple[str, ...]] = {
    "--solution": ("--horizon", "--final"),
    "--policy": ("--horizon", "--final", "--sweeps", "--policy-iteration", "--learn"),
    "--horizon": ("--final",),
    **dict.fromkeys(["--final", "--sweeps", "--policy-iteration", "--table", "--learn"], ()),
}
"""Each option that says what to draw, with the later ones that it can be combined with."""


def _numbers(text: str) -> list[int | None]:
    """None stands for the limit."""
    numbers: list[int | None] = []
    for item in map(str.strip, text.split(",")):
        found = re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?|inf", item)
        if not found or (found[2] and int(found[2]) < int(found[1])):
            raise MDPError(f"--sweeps got {quoted(item)}. List numbers below 1,000, as in 0-3,10,inf.")
        numbers += range(int(found[1]), int(found[2] or found[1]) + 1) if found[1] else [None]
    return numbers


def _sweeps(mdp: MDP, text: str, policy: Any, gamma: str | None) -> dict[str, object]:
    from mdpsolve.solvers.analysis.teaching import policy_evaluation, value_iteration

    numbers = _numbers(text)
    sweeping = (
        partial(value_iteration, mdp, gamma) if policy is None else partial(policy_evaluation, mdp, policy, gamma)
    )
    taken = list(islice(sweeping(), max(number or 0 for number in numbers) + 1))

    def limit() -> object:
        """A policy's values are drawn as one more sweep, which has greedy actions as the others do."""
        if policy is None:
            return api.solve(mdp, gamma)
        values = evaluation.evaluate(mdp, policy, gamma).unguarded
        return values if values.infinite else next(sweeping(initial=dict(values.v)))

    # Sweeps end once one changes nothing, and all later ones would be the same.
    return {"the limit" if k is None else f"sweep {k}": limit() if k is None else taken[: k + 1][-1] for k in numbers}


def _table(mdp: MDP, name: str, encoding: str | None) -> Any:
    file, kind = read_file(Path(name), encoding), kind_of(Path(name))
    require_choice("the ending of --table", kind, (".npy", ".json", ".csv"))
    try:
        if kind != ".json":
            return np.load(BytesIO(file.data)) if kind == ".npy" else np.loadtxt(file.lines(), delimiter=",")
        given = json.loads(file.text())
    except (ValueError, EOFError, RecursionError) as error:
        form = "{state: {action: q}} or {state: v}" if kind == ".json" else "just numbers, with a row for each state"
        raise MDPError(f"cannot read {name}: {error}. It should hold {form}.") from None
    if not isinstance(given, dict):
        return given
    state, action = by_text(mdp.states), by_text(table_of(mdp).actions)
    return {
        state(s): {action(a): q for a, q in row.items()} if isinstance(row, dict) else row for s, row in given.items()
    }


def _require_one_subject(asked: dict[str, object], learning: dict[str, object]) -> None:
    given = [option for option, value in asked.items() if value not in (None, False)]
    for one, other in combinations(given, 2):
        if other not in _GOES_WITH[one]:
            raise MDPError(f"{one} and {other} ask for different pictures. Give one of the two.")
    if learning and "--learn" not in given:
        raise MDPError(f"--{next(iter(learning))} is a setting of a learner. Add --learn ALGORITHM, or leave it out.")


@options.with_source
def draw(
    source: options.Source,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help=".svg, .png, .pdf, .tikz or .tex. Default: MODEL.svg."),
    ] = None,
    solution: Annotated[bool, Option("--solution", help="Add the optimal values and all optimal actions.")] = False,
    policy: options.Policy = None,
    gamma: options.Gamma = None,
    horizon: options.Horizon = None,
    final: options.Final = None,
    sweeps: Annotated[
        str | None,
        Option(metavar="0-3,10,inf", help="These sweeps of value iteration or, with --policy, of its evaluation."),
    ] = None,
    policy_iteration: Annotated[
        bool, Option("--policy-iteration", help="Each step of policy iteration, from --policy if that is given.")
    ] = False,
    table: Annotated[str | None, Option(metavar="FILE", help="Your own q or v, as .npy, .json or .csv.")] = None,
    learn: Annotated[list[str] | None, _learning(metavar="ALGORITHM", help="Draw one run. May be repeated.")] = None,
    episodes: Annotated[float | None, _learning(metavar="COUNT", help="Episodes of the run.")] = None,
    steps: Annotated[float | None, _learning(metavar="COUNT", help="Steps of the run, instead of episodes.")] = None,
    alpha: Annotated[str | None, _learning(metavar="SCHEDULE", help="The step size, such as 0.1 or 1/N.")] = None,
    epsilon: Annotated[str | None, _learning(metavar="SCHEDULE", help="The chance of exploring.")] = None,
    seed: Annotated[int | None, _learning(metavar="NUMBER", help="Default: 0.")] = None,
    kind: Annotated[
        str | None, _looks(metavar="graph|grid|backup|plot", help="Default: the one that suits the model.")
    ] = None,
    around: options.Around = None,
    action: Annotated[
        str | None, _looks("--action", metavar="ACTION", help="Draw the backup of this action's q.")
    ] = None,
    limit: Annotated[int | None, _looks(metavar="COUNT", help="The most outcomes, or cells, to show.")] = None,
    values: Annotated[bool, _looks(help="Show a result's values.")] = True,
    q: Annotated[bool, _looks("--q", help="Add the action values.")] = False,
    greedy_path: Annotated[
        bool | None, _looks("--greedy-path/--no-greedy-path", help="Trace it. Default: for what was learned.")
    ] = None,
    axes: Annotated[str | None, _looks(metavar="NAME,NAME", help="For a plot, what each part of a state is.")] = None,
    digits: options.Digits = None,
    style: Annotated[str, _looks(metavar="sutton|silver|aima|puterman", help="Whose letters to use.")] = "sutton",
    letter: Annotated[list[str] | None, _looks(metavar="NAME=LATEX", help="Change one, as in v=V.")] = None,
    page: Annotated[str, _looks(metavar="article|twocolumn|beamer", help="Where it must be readable.")] = "article",
    width: Annotated[str | None, _looks(metavar="LENGTH", help="Or the width for that, such as 8cm.")] = None,
    caption: Annotated[bool, _looks(help="Show the title and the key.")] = True,
) -> None:
    """Draw the model or, as the options ask, its solution, a policy's values, sweeps, or what a learner learned."""
    from mdpsolve.render.drawing import api as drawing  # every command's help would wait for Matplotlib

    settings = {"episodes": episodes, "steps": steps, "alpha": alpha, "epsilon": epsilon, "seed": seed}
    learning: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    asked = (solution, policy, horizon is not None, final, sweeps, policy_iteration, table, learn)
    _require_one_subject(dict(zip(_GOES_WITH, asked, strict=True)), learning)
    file = destination(source.output(output, ".svg"), drawing.FORMATS)
    with source.working(horizon) as mdp:
        setting, chosen = (
            (gamma, horizon, options.read_final(mdp, final)),
            options.read_policy(mdp, policy, source.encoding),
        )
        subject: Any = mdp
        view: dict[str, Any] = {"kind": kind, "around": around, "action": action, "limit": limit, "digits": digits}
        if sweeps is not None:
            subject = _sweeps(mdp, sweeps, chosen, gamma)
        elif policy_iteration:
            from mdpsolve.solvers.analysis import teaching

            subject = teaching.policy_iteration(mdp, gamma, policy=chosen)
        elif table is not None:
            view["table"] = _table(mdp, table, source.encoding)
            subject = options.with_gamma(mdp, gamma)
        elif learn:
            from mdpsolve.learning import api as learners

            runs = [learners.learn(mdp, algorithm, gamma, runs=1, policy=chosen, **learning) for algorithm in learn]
            subject = runs if len(runs) > 1 else runs[0]
        elif policy is not None:
            subject = evaluation.evaluate(mdp, chosen, *setting)
        elif solution or q or greedy_path or axes or kind == "plot" or setting != (None, None, None):
            subject = api.solve(mdp, *setting)
        view |= {"greedy_path": greedy_path, "axes": axes and list(map(str.strip, axes.split(","))), "width": width}
        view |= {"style": style, "letters": options.assignments("--letter", letter or ()), "page": page}
        picture = drawing.draw(subject, file, **view, values=values, q=q, caption=caption)
    print(*map(printable, [f"Wrote {file}", *picture.notes]), sep="\n", flush=True)
