"""The exercises that use an episode: TD(0), SARSA and Q-learning."""

import random
from collections.abc import Iterator
from typing import Any

import sympy as sp

from mdpsolve.render.latex import DOCUMENT_WIDTH
from mdpsolve.render.tex_layout import Box, aligned, joined, prefixed, separated, suffixed
from mdpsolve.render.tex_math import EQUALS, Statement, bracketed, quantity
from mdpsolve.render.tex_text import label
from mdpsolve.render.worksheet.episode import Update, first_estimates, sample_moves, updates
from mdpsolve.render.worksheet.setting import COMMA, Exercise, Setting, slashed, stacked
from mdpsolve.render.worksheet.tables import table


def _signed(value: Any) -> Box:
    return bracketed(stacked(value)) if value < 0 else stacked(value)


def _worked(setting: Setting, name: Box, update: Update) -> Statement:
    plus, dot = Box(" + ", 1.25), Box(r" \cdot ", 0.75)
    ahead = _signed(update.ahead[0])
    if len(update.ahead) > 1:
        best = Box(r"\max" if setting.table.objective == "max" else r"\min", 2.1)
        ahead = prefixed(best, bracketed(separated(list(map(stacked, update.ahead)), COMMA), r"\{", r"\}"))
    discounted = prefixed(plus, prefixed(suffixed(stacked(setting.gamma), dot), ahead))
    error = joined([stacked(update.reward), discounted, prefixed(Box(" - ", 1.25), _signed(update.old))])
    change = prefixed(plus, prefixed(suffixed(stacked(setting.alpha), dot), bracketed(error, "[", "]")))
    result = prefixed(Box(" = ", EQUALS.width), stacked(update.new))
    return name, joined([prefixed(Box(r"\leftarrow ", 1.6), stacked(update.old)), change, result])


def learning(setting: Setting) -> Iterator[Exercise]:
    own, rng = setting.table, random.Random(setting.seed)
    moves = list(sample_moves(own, setting.chances, setting.steps, rng))
    seen = sorted(
        {int(own.owner[move.pair]) for move in moves} | {m.next_state for m in moves if m.next_pair is not None}
    )
    v, q = first_estimates(seen, rng), first_estimates([pair for state in seen for pair in own.pairs(state)], rng)
    header = [Box(title, 2.2) for title in ("t", "S_t", "A_t", "R_{t+1}", "S_{t+1}", "A_{t+1}")]
    rows = [
        [
            stacked(sp.Integer(t)),
            *map(label, setting.pair(pair)),
            slashed(reward),
            setting.state(own.states[state]),
            label("(end)") if following is None else setting.action(own.actions[following]),
        ]
        for t, (pair, reward, state, following) in enumerate(moves)
    ]
    kept = range(6) if setting.decides else [0, 1, 3, 4]
    ends = (
        r" When an episode ends, the next one starts, and the value of its last state stands in for the estimate there."
    )
    under = r" under $\pi$" * setting.decides
    episode = (
        f"These steps were sampled{under}."
        f"{ends * any(move.next_pair is None for move in moves)}\n"
        f"{table([header[k] for k in kept], [[row[k] for k in kept] for row in rows])}\n\\noindent "
    )

    def v_name(state: int) -> Box:
        return quantity("V", "", setting.names.states[own.states[state]])

    def q_name(pair: int) -> Box:
        return quantity("Q", "", *setting.pair(pair))

    best = "max" if own.objective == "max" else "min"
    learners = [
        ("TD(0)", "td0", v, v_name, "V(S_t)", "V(S_{t+1})", episode),
        ("SARSA", "sarsa", q, q_name, "Q(S_t, A_t)", "Q(S_{t+1}, A_{t+1})", "Take the same steps. "),
        ("Q-learning", "q_learning", q, q_name, "Q(S_t, A_t)", rf"\{best}_a Q(S_{{t+1}}, a)", "Take the same steps. "),
    ]
    for title, algorithm, start, name, now, ahead, opening in learners if setting.decides else learners[:1]:
        made = list(updates(algorithm, own, moves, start, setting.gamma, setting.alpha))
        rule = rf"\[ {now} \leftarrow {now} + \alpha \bigl[R_{{t+1}} + \gamma\, {ahead} - {now}\bigr] \]"
        given = separated(
            [suffixed(name(k), prefixed(Box(" = ", 1.35), stacked(x))) for k, x in start.items()], Box(r",\quad ", 1.5)
        )
        origin = (
            "the first estimates of the last exercise."
            if algorithm == "q_learning"
            else "\n" + aligned([(Box("", 0), given)], DOCUMENT_WIDTH)
        )
        alpha = slashed(setting.alpha).tex
        question = rf"{opening}Make the update {rule} after each step, with $\alpha = {alpha}$. Start from {origin}"
        room = "\n".join(rf"\par\noindent $t = {t}$:\par\vspace{{1.1em}}" for t in range(len(made)))
        yield Exercise(
            title, question, room, aligned([_worked(setting, name(u.number), u) for u in made], DOCUMENT_WIDTH)
        )
