"""The model as the sheet states it."""

from mdpsolve.render.drawing.api import picture_of, scene_of
from mdpsolve.render.drawing.phrases import plain
from mdpsolve.render.drawing.scene import Text
from mdpsolve.render.drawing.subject import subject_of
from mdpsolve.render.drawing.tikz import to_tikz
from mdpsolve.render.tex_layout import Box
from mdpsolve.render.tex_text import label
from mdpsolve.render.worksheet.setting import Setting, slashed
from mdpsolve.render.worksheet.tables import table

_TALLEST_PICTURE = 330.0


def model(setting: Setting) -> str:
    """The diagram and, unless that shows every outcome exactly, a table of them."""
    own, subject = setting.table, subject_of(setting.mdp)
    scene = scene_of(subject)
    picture = picture_of(subject, scene, titled=False)
    aim = "Rewards are to be maximised" if own.objective == "max" else "Costs are to be minimised"
    parts = [rf"{aim}, with $\gamma = {slashed(setting.gamma).tex}$."]
    parts += ["A terminal keeps its value, which is 0 unless one is shown."] * bool(own.terminals)
    parts.append(f"\\begin{{center}}\n{to_tikz(picture.scene, _TALLEST_PICTURE)}\n\\end{{center}}")
    shortened = any(sign in plain(mark.text) for mark in picture.scene.marks if isinstance(mark, Text) for sign in "≈…")
    if shortened or not scene.complete:
        header = list(map(label, ["state", "action", "next state", "probability", subject.payment[1]]))
        rows = [
            [*map(label, setting.pair(pair)), setting.state(to), slashed(chance), slashed(reward)]
            for pair in range(len(own.actions))
            for to, chance, reward in own.outcomes(pair)
        ]
        kept = [0, 2, 3, 4] if own.is_reward_process else range(5)
        parts.append(table([header[k] for k in kept], [[row[k] for k in kept] for row in rows]))
        if ends := [[setting.state(s), slashed(own.terminal_value[own.index[s]])] for s in own.terminals]:
            parts.append(table([label("terminal"), label("value")], ends))
    if setting.decides and setting.policy is None:
        parts.append(r"\noindent The policy $\pi$ takes each of a state's actions with the same probability.")
    elif setting.decides:
        rows = [[*map(label, setting.pair(k)), slashed(p)] for k, p in enumerate(setting.chances) if p != 0]
        parts += [
            r"\noindent The policy $\pi$ is:",
            table([label("state"), label("action"), Box(r"\pi(a \mid s)", 3.2)], rows),
        ]
    return "\n".join(parts)
