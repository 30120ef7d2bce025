"""Updates on a robot that nobody has, so that only their text can tell."""

import pytest

from mdpsolve.verify.learners.inspection.arithmetic import wrong_arithmetic
from mdpsolve.verify.learners.inspection.flow import Flow
from tests.verify.learners.watching.programs import verified

RIGHT = "Q[s, a] += lr * (r + gamma * ahead - Q[s, a])"
WRONG = {
    "never subtracts": "Q[s, a] += lr * (r + gamma * ahead)",
    "subtracts twice": "old = Q[s, a]; Q[s, a] = (1 - lr) * old + lr * (r + gamma * ahead - old)",
    "discounts the old": "error = r + gamma * (ahead - Q[s, a]); Q[s, a] += lr * error * (1 - done)",
    "keeps only the change": "Q[s, a] = lr * (r + gamma * ahead - Q[s, a])",
    "a bracket too few": "Q[s, a] += lr * r + gamma * ahead - Q[s, a]",
}
NOT_SHOWN_WRONG = {
    "the book's": RIGHT,
    "as a mean": "Q[s, a] = (1 - lr) * Q[s, a] + lr * (r + (1 - done) * gamma * ahead)",
    "with the old value's weight": "Q[s, a] = lr * Q[s, a] + (1 - lr) * (r + gamma * ahead)",
    "of scaled costs": "Q[s, a] -= lr * (Q[s, a] + 0.1 * r - gamma * ahead + 1)",
    "against an opponent": RIGHT.replace("+ gamma", "- gamma"),
    "in two lines": "Q[s, a] *= 1 - lr; Q[s, a] += lr * (r + gamma * ahead)",
    "spelt in two ways": "Q[s][a] += lr * (r + gamma * ahead - Q[s, a])",
    "with a target that grows": "target = r + gamma * ahead; target -= Q[s, a]; Q[s, a] += lr * target",
    "with the old value as a parameter": "Q[s, a] = old + lr * (r + gamma * ahead - old)",
    "no table of values": "changes[s, a] = lr * (r + gamma * ahead - Q[s, a])",
    "beside a draft": f"{RIGHT}\ndef draft(Q, s, a, r, ahead): {WRONG['never subtracts']}",
}


def program(update):
    return f"def learn(robot, Q, s, a, r, ahead, old, done, lr, gamma):\n    {update}\n"


@pytest.mark.parametrize("name", WRONG | NOT_SHOWN_WRONG)
def test_only_weights_that_no_step_size_gives_are_wrong(tmp_path, name):
    (file := tmp_path / "homework.py").write_text(program((WRONG | NOT_SHOWN_WRONG)[name]))
    assert (wrong_arithmetic(Flow([str(file)]), file) is not None) == (name in WRONG)


def test_the_text_fails_a_file_that_could_not_be_run_and_never_passes_one(tmp_path):
    report = verified(tmp_path, program(WRONG["never subtracts"]), "q_learning")
    assert (report.verdict, report.code) == ("fail", "arithmetic") and "line 2" in report.reasons[1]
    assert verified(tmp_path, program(RIGHT), "q_learning").verdict == "inconclusive"
