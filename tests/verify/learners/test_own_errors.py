import runpy

import pytest

import mdpsolve as ms
from mdpsolve.verify.learners.harness.inert import Inert
from mdpsolve.verify.learners.harness.own_errors import is_own_error

AGENT = """
{head}
def best(row):
    return max(row)

class Agent:
    def __init__(self, n_states, n_actions, alpha=0.1, gamma=0.9):
        self.Q, self.alpha, self.gamma = [[0.0] * n_actions for _ in range(n_states)], alpha, gamma
        {setting}

    def ahead(self, state):
        return best(self.Q[state])

    def choose_action(self, state):
        return 0

    def learn(self, state, action, reward, next_state):
        self.Q[state][action] += self.alpha * (reward + self.gamma * {ahead} - self.Q[state][action])
"""


def agent(folder, ahead, head="", setting="", file="pupil.py"):
    (folder / file).write_text(AGENT.format(head=head, setting=setting, ahead=ahead))
    return runpy.run_path(str(folder / file), {"missing_package": Inert()})["Agent"]


def is_blamed(owner):
    with pytest.raises((NameError, AttributeError, TypeError)) as caught:
        owner(2, 2).learn(0, 0, 1.0, 1)
    return is_own_error(caught.value)


@pytest.mark.parametrize(
    "ahead", ["self.ahead(self, next_state)", "best()", "np.max(self.Q[next_state])", "self.lr", "self.future(0)"]
)
def test_what_would_be_raised_anywhere_is_its_own(tmp_path, ahead):
    assert is_blamed(agent(tmp_path, ahead))


def test_a_wrong_call_of_random_is_its_own(tmp_path):
    assert is_blamed(agent(tmp_path, "random.uniform()", head="import random"))


@pytest.mark.parametrize(
    ("ahead", "others"),
    [
        ("env.bonus", {}),
        ("xrange(2)", {}),
        ("scale", {"head": "from math import *"}),
        ("scale", {"head": "if __name__ == '__main__': scale = 1"}),
        ("scale", {"head": "def main():\n    global scale\n    scale = 1"}),
        ("scale", {"file": "pupil.ipynb"}),
        ("self.lr", {"setting": "missing_package.store()"}),
        ("self.lr", {"head": "def tune(agent):\n    agent.lr, agent.k = 1, 2"}),
        ("self.env", {}),
        ("next_state.position", {}),
        ("best(*self.Q)", {}),
        ("len(next_state)", {}),
    ],
)
def test_what_something_else_could_cause_is_not(tmp_path, ahead, others):
    assert not is_blamed(agent(tmp_path, ahead, **others))


@pytest.mark.parametrize(("neighbour", "blamed"), [("import pupil\nagent.lr = 1", False), ("agent.lr = 1", True)])
def test_an_attribute_may_be_set_by_a_caller_but_not_by_a_classmate(tmp_path, neighbour, blamed):
    (tmp_path / "other.py").write_text(neighbour)
    assert is_blamed(agent(tmp_path, "self.lr")) == blamed


@pytest.mark.parametrize(("ahead", "verdict"), [("self.ahead()", "fail"), ("next_state.value", "inconclusive")])
def test_only_its_own_error_fails_an_agent(tmp_path, ahead, verdict):
    report = ms.verify_learner(agent(tmp_path, ahead), "q_learning")
    assert (report.verdict, report.code) == (verdict, "exception" if verdict == "fail" else "adapter"), report


def test_an_error_in_a_method_that_only_our_loop_may_call_is_no_fail(tmp_path):
    stale = "\n    def end_episode(self):\n        forget()"
    assert ms.verify_learner(agent(tmp_path, "0", setting=stale), "q_learning").code == "adapter"
