"""SARSA on a maze that nobody has, so that only its text can tell."""

import textwrap

import pytest

from mdpsolve.verify.learners.inspection.flow import Flow
from mdpsolve.verify.learners.inspection.next_action import NextActions
from mdpsolve.verify.learners.programs.source import cells_of
from tests.verify.learners.watching.programs import verified

CHOOSER = """
import random

def choose(Q, s, epsilon=0.1):
    return random.randrange(4) if random.random() < epsilon else max(range(4), key=lambda a: Q[s, a])
"""
LOOP = """
def NAME(maze, Q, alpha, gamma):
    s = maze.entrance
    a = choose(Q, s)
    while maze.has_walls(s):
        {before}
        s2, r = maze.wander(s, a)
        {draw}
        Q[s, a] += alpha * (r + gamma * {ahead} - Q[s, a])
        {after}
"""
USUAL = {"before": "", "draw": "a2 = choose(Q, s2)", "ahead": "Q[s2, a2]", "after": "s, a = s2, a2"}
ANEW = {"before": "a = choose(Q, s)"}
INLINE = "if random.random() < 0.1:\n    a2 = random.randrange(4)\nelse:\n    a2 = Q[s2].argmax()"


def program(name="learn", **changes):
    parts = {key: textwrap.indent(text, " " * 8).lstrip() for key, text in (USUAL | changes).items()}
    return CHOOSER + LOOP.format(**parts).replace("NAME", name)


def read(folder, text, claimed="sarsa"):
    (file := folder / "homework.py").write_text(text)
    return NextActions(Flow(cell.name for cell in cells_of(file))).in_file(file, claimed)


WASTED = {
    "overwritten": ANEW,
    "never handed on": ANEW | {"after": "s = s2"},
    "drawn twice": {"after": "s, a = s2, choose(Q, s2)"},
    "within the update": ANEW | {"draw": "", "ahead": "Q[s2, choose(Q, s2)]", "after": "s = s2"},
    "written out": ANEW | {"draw": INLINE},
    "a part of a key": ANEW | {"draw": "a2 = choose(Q, s2); key = f'{s2}_{a2}'", "ahead": "Q[key]"},
    "none at the end": ANEW | {"draw": "a2 = None if r else choose(Q, s2)", "ahead": "Q.get((s2, a2), 0)"},
    "after a clamp": ANEW | {"draw": "s2 = max(s2, 0); a2 = choose(Q, s2)"},
    "printed": ANEW | {"after": "print(f'next: {a2}'); s = s2"},
}
TAKEN = {
    "the book's": {},
    "written out": {"draw": INLINE},
    "drawn anew only at a start": {"before": "if a is None: a = choose(Q, s)"},
    "handed on before a continue": {"after": "if not r:\n    s, a = s2, a2\n    continue\na = choose(Q, s)"},
    "in a handler": {"after": "try:\n    a = a2\n    s = maze.enter(s2)\n    a = choose(Q, s)\nexcept KeyError: pass"},
    "by its name": {"after": "s, a = s2, maze.names[a2]"},
    "as a pair": {"after": "pair = s2, a2\ns, a = pair"},
    "kept in an object": ANEW | {"after": "maze.planned = a2"},
    "returned": {"after": "return s2, a2"},
    "read by an inner function": ANEW | {"after": "maze.ask(lambda: a2)"},
    "beside one for a cut-off": {"after": "s, a = s2, a2\nif r: Q[s, a] += gamma * Q[s2, choose(Q, s2)]"},
    "named in the lookup": {"draw": "", "ahead": "Q[s2, (a2 := choose(Q, s2))]"},
    "a max with random ties": ANEW | {"draw": "a2 = random.choice(np.flatnonzero(Q[s2] == Q[s2].max()))"},
    "a max": ANEW | {"draw": "a2 = Q[s2].argmax()"},
}


@pytest.mark.parametrize("changes", WASTED.values(), ids=WASTED)
def test_a_draw_that_only_looks_up_a_value_is_found(tmp_path, changes):
    assert read(tmp_path, program(**changes)).code == "next-action"


@pytest.mark.parametrize("changes", TAKEN.values(), ids=TAKEN)
def test_nothing_is_said_of_a_draw_that_may_be_taken(tmp_path, changes):
    assert read(tmp_path, program(**changes)) is None


@pytest.mark.parametrize(
    ("name", "claimed", "is_found"),
    [("sarsa", None, True), ("learn", None, False), ("sarsa", "q_learning", False), ("plan", "sarsa", False)],
)
def test_only_what_is_meant_to_be_sarsa_is_held_to_it(tmp_path, name, claimed, is_found):
    assert (read(tmp_path, program(name, **ANEW), claimed) is not None) == is_found


@pytest.mark.parametrize(
    "body",
    [
        "Q.last = pick(Q, s); return Q.last",
        "Q.last: int = pick(Q, s); return Q.last",
        "a = pick(Q, s); taken.append(a); return a",
        "planned[s] = pick(Q, s); return planned[s]",
        "return planned.setdefault(s, pick(Q, s))",
    ],
)
def test_a_chooser_may_keep_its_action_for_the_next_step(tmp_path, body):
    keeping = f"def choose(Q, s):\n    {body}\n"
    assert read(tmp_path, program(**ANEW).replace("def choose", "def pick") + keeping) is None


def test_the_text_decides_only_against_a_file_that_cannot_be_run(tmp_path):
    report = verified(tmp_path, program(**ANEW), "sarsa")
    assert (report.verdict, report.code) == ("fail", "next-action") and "homework.py, line 13" in str(report)
    assert verified(tmp_path, program(), "sarsa").verdict == "inconclusive"


UPDATE = """
def update(Q, s, a, r, s2, a2, alpha=0.1, gamma=0.9):
    Q[s, a] += alpha * (r + gamma * Q[s2, a2] - Q[s, a])
"""
STEPPING = "while s:\n    a = choose(Q, s)\n    s2, r = env.step(a)\n    update(Q, s, a, r, s2, choose(Q, s2))\n"


@pytest.mark.parametrize(
    ("use", "is_found"),
    [
        (STEPPING, True),
        ("update(Q, 0, 1, 0, 1, choose(Q, 1))", False),
        ("for s, a, r, s2 in examples:\n    update(Q, s, a, r, s2, choose(Q, s2))", False),
        (STEPPING + "for step in play():\n    update(Q, *step)", False),
    ],
    ids=["a loop that steps", "an example", "some examples", "beside a call that we cannot follow"],
)
def test_a_draw_that_is_handed_to_an_update_counts_only_where_a_next_step_follows(tmp_path, use, is_found):
    assert (read(tmp_path, CHOOSER + UPDATE + use) is not None) == is_found


def test_code_that_only_measures_an_error_is_no_learner(tmp_path):
    text = program(**ANEW).replace("Q[s, a] += alpha *", "error =").replace("alpha, ", "")
    assert read(tmp_path, text) is None
