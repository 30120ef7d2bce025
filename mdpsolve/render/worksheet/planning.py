"""The exercises that use the model: its equations, value iteration and policy iteration."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice

from mdpsolve.bellman.equations import bellman_equations
from mdpsolve.render.drawing.api import centre_of
from mdpsolve.render.drawing.neighbourhood import nearest
from mdpsolve.render.latex import DOCUMENT_WIDTH, equation_statements
from mdpsolve.render.tex_layout import Box, aligned, separated
from mdpsolve.render.tex_text import escaped, label
from mdpsolve.render.worksheet.setting import COMMA, Exercise, Setting, slashed
from mdpsolve.render.worksheet.tables import BLANK, table
from mdpsolve.solvers.teaching import Step, policy_iteration, value_iteration

_EQUATIONS_FOR_ALL_UP_TO, _EQUATIONS_OTHERWISE = 6, 3


def _lines_to_write_on(lefts: Sequence[Box], height: float) -> str:
    return "\n".join(rf"\par\noindent ${left.tex} =$\par\vspace{{{height:g}em}}" for left in lefts)


def equations(setting: Setting) -> Iterator[Exercise]:
    own = setting.table
    states = list(own.deciding.values())
    if len(states) > _EQUATIONS_FOR_ALL_UP_TO:
        states = list(islice(filter(own.pairs, nearest(own, centre_of(own, None))), _EQUATIONS_OTHERWISE))
    policy = "uniform" if setting.policy is None else setting.policy
    kinds = [("expectation", policy, r" of $\pi$"), ("optimality", None, "")] if setting.decides else [("", None, "")]
    for kind, chosen, whose in kinds:
        system = bellman_equations(setting.mdp, chosen, setting.gamma)
        statements = equation_statements([system[state] for state in states])
        question = f"Write the Bellman {kind} equation{whose} for each of these states, with the model's numbers."
        room = _lines_to_write_on([left for left, _ in statements], 2.2)
        yield Exercise(
            f"The Bellman {kind} equations".replace("  ", " "), question, room, aligned(statements, DOCUMENT_WIDTH)
        )


def _ties(setting: Setting, actions: Sequence[Hashable]) -> Box:
    return separated(list(map(setting.action, actions)), COMMA)


def _filled_table(setting: Setting, columns: Sequence[tuple[Box, list[Box]]], given: int) -> tuple[str, str]:
    """One row per state. Gives it with only the first columns filled in, and then whole."""
    header = [label("state"), *(title for title, _ in columns)]
    rows = list(zip(map(setting.state, setting.table.deciding), *(cells for _, cells in columns), strict=True))
    return table(header, [[*row[: 1 + given], *[BLANK] * (len(columns) - given)] for row in rows]), table(header, rows)


def value_sweeps(setting: Setting) -> Iterator[Exercise]:
    states, best = setting.table.deciding, "max" if setting.table.objective == "max" else "min"
    sweeps = list(islice(value_iteration(setting.mdp, setting.gamma), setting.sweeps + 1))
    sweeps += sweeps[-1:] * (setting.sweeps + 1 - len(sweeps))  # they end early if nothing changes
    columns = [(Box(f"v_{{{k}}}", 1.2), [slashed(sweep.v[s]) for s in states]) for k, sweep in enumerate(sweeps)]
    backup = r"\sum_{s', r} p(s', r \mid s, a)\, \bigl(r + \gamma\, v_k(s')\bigr)"
    backup = rf"\{best}_a {backup}" if setting.decides else backup.replace("s, a", "s")
    question = rf"Compute each sweep from the one before it alone: \[ v_{{k+1}}(s) = {backup}. \]"
    if setting.decides:
        columns.append((label("greedy"), [_ties(setting, sweeps[-1].greedy_actions[s]) for s in states]))
        question += f" Then give all actions that are greedy for $v_{{{setting.sweeps}}}$."
    yield Exercise(
        "Value iteration" if setting.decides else "Iterative evaluation", question, *_filled_table(setting, columns, 1)
    )


def _improvement(setting: Setting, step: Step, number: int) -> Iterator[tuple[Box, list[Box]]]:
    states = setting.table.deciding
    yield Box(rf"\pi_{{{number}}}", 1.2), [setting.action(step.policy[s]) for s in states]
    yield Box(rf"v_{{\pi_{{{number}}}}}", 1.6), [slashed(step.v[s]) for s in states]


def policy_steps(setting: Setting) -> Iterator[Exercise]:
    if not setting.decides:
        return
    steps = list(islice(policy_iteration(setting.mdp, setting.gamma), setting.iterations + 1))
    greedy = [step for step in steps if step.greedy]
    if not greedy:
        return
    asked = greedy[: setting.iterations]
    columns = [column for number, step in enumerate(asked) for column in _improvement(setting, step, number)]
    last, number = greedy[min(len(asked), len(greedy) - 1)], len(asked)
    columns.append(next(_improvement(setting, last, number)))
    question = (
        r"Start from the policy $\pi_0$ in the table. Evaluate each policy exactly, and improve it greedily. "
        "Change an action only for one that is strictly better, and of tied ones take the first listed. "
        rf"Does $\pi_{{{number}}}$ differ from $\pi_{{{number - 1}}}$, and what follows from that?"
    )
    if len(greedy) > len(asked):
        verdict = rf"It differs, so $\pi_{{{number - 1}}}$ is not optimal, and the iteration goes on."
    elif len(steps) == len(greedy):
        verdict = "It is the same, so the iteration ends. The policy is optimal."
    else:
        columns.pop()
        question = question.partition(" Does")[0]
        verdict = (
            r"Greedy improvement gets no further. At $\gamma = 1$ it can stall short of the optimum, and here it does."
        )
    blank, filled = _filled_table(setting, columns, 1)
    yield Exercise("Policy iteration", question + _action_order(setting), blank, f"{filled}\n\\noindent {verdict}")


def _action_order(setting: Setting) -> str:
    """Ties need the order, which a graph does not show."""
    lists = dict.fromkeys(actions for actions in map(setting.mdp.actions, setting.table.deciding) if len(actions) > 1)
    texts = (", ".join(escaped(setting.names.actions[action]) for action in actions) for actions in lists)
    return f" The actions are listed as: {'; '.join(texts)}."
