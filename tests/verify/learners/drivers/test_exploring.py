import random

import numpy as np
import pytest

import mdpsolve as ms
from tests.verify.learners.drivers.agents import Plain, pick
from tests.verify.learners.drivers.test_functions import verified
from tests.verify.learners.watching import programs
from tests.verify.learners.watching.programs import IMPORTS

ONLY_LEARNS = """
class Agent:
    def __init__(self, n_states, n_actions, alpha, gamma):
        self.Q, self.alpha, self.gamma = np.zeros((n_states, n_actions)), alpha, gamma

    def learn(self, s, a, r, s_, done):
        self.Q[s, a] += self.alpha * (r + self.gamma * self.Q[s_].max() * (not done) - self.Q[s, a])
"""
GREEDY = f"""{ONLY_LEARNS}
    def choose_action(self, state):
        return self.Q[state].argmax()
"""
ITS_OWN_LOOP = """
    def train(self, env, episodes):
        for _ in range(episodes):
            (s, _), over = env.reset(), False
            while not over:
                s_, r, terminated, truncated, _ = env.step(a := self.choose_action(s))
                self.learn(s, a, r, s_, terminated)
                s, over = s_, terminated or truncated
"""


def test_our_loop_explores_for_an_agent_that_has_no_means_to():
    report = verified(GREEDY.replace("choose_action", "best_action"))
    assert report and "our loop took random actions for it" in str(report), report


def test_a_max_does_not_pass_for_sarsa_because_the_agent_is_greedy():
    assert verified(GREEDY.replace("choose", "best").replace("s_, done", "s_, a_, done"), "sarsa").code == "backup"


def test_a_greedy_agent_with_no_epsilon_and_no_loop_may_leave_exploring_to_its_caller():
    assert (report := verified(GREEDY)).verdict == "inconclusive" and "It never explores." in report.reasons


@pytest.mark.parametrize("text", [GREEDY + ITS_OWN_LOOP, GREEDY.replace("gamma):", "gamma, epsilon):")])
def test_an_agent_that_only_chooses_greedily_fails(text):
    report = verified(text)
    assert report.verdict == "fail" and "It never explores." in report.reasons


def test_a_wrong_backup_with_no_chooser_does_not_pass_as_prediction():
    text = ONLY_LEARNS.replace(".max()", ".min()")
    assert (verified(text).code, verified(text, "td0").code) == ("backup", "adapter")


def test_exploring_that_its_caller_may_switch_on_is_no_fail():
    class Agent(Plain):
        training = False

        def choose_action(self, state):
            return pick(self.q_table[state], self.eps * self.training)

    report = ms.verify_learner(Agent, "q_learning")
    assert report.verdict == "inconclusive" and "by means of training" in str(report), report


def expected_sarsa(acting, target):
    class Agent:
        def __init__(self, n_states, n_actions):
            self.Q, self.k, self.eps = np.zeros((n_states, n_actions)), 1, 0.005

        def select_action(self, state):
            return pick(self.Q[state], acting(self))

        def step(self, state, action, reward, next_state, done):
            row, soft = self.Q[next_state], target(self)
            ahead = (1 - soft) * row.max() + soft * row.mean()
            self.Q[state, action] += 0.2 * (reward + 0.9 * ahead * (not done) - self.Q[state, action])
            self.k += done

    return Agent


@pytest.mark.parametrize(
    ("acting", "target", "code"),
    [
        (lambda agent: 1 / agent.k, lambda _: 0.0001, ""),
        (lambda agent: max(1 / agent.k, agent.eps), lambda agent: agent.eps, ""),
        (lambda agent: 1 - 0.99**agent.k, lambda _: 0.005, "exploration"),
    ],
)
def test_expected_sarsa_may_act_by_a_schedule_that_its_target_does_not_follow(acting, target, code):
    agent = expected_sarsa(acting, target)
    report = ms.verify_learner(agent, "expected_sarsa")
    assert report.code == code, report


@pytest.mark.parametrize(("weights", "verdict"), [((8, 1, 1), "pass"), ((8, 2, 0), "fail")])
def test_an_off_policy_agent_may_explore_by_weights_that_reach_every_action(weights, verdict):
    class Agent(Plain):
        def __init__(self, n_states, lr, gamma, eps):
            super().__init__(n_states, 3, lr, gamma, eps)

        def choose_action(self, state):
            return random.choices(range(3), weights)[0] if random.random() < self.eps else self.best_action(state)

    assert ms.verify_learner(Agent, "q_learning").verdict == verdict


def test_an_epsilon_may_be_the_size_of_its_noise():
    class Agent(Plain):
        def choose_action(self, state):
            return (self.q_table[state] + self.eps * np.random.randn(self.q_table.shape[1])).argmax()

    assert ms.verify_learner(Agent, "q_learning")


def test_an_inverted_epsilon_with_no_default_fails():
    class Agent(Plain):
        bug = "inverted"

        def __init__(self, n_states, n_actions, lr, gamma, eps):
            super().__init__(n_states, n_actions, lr, gamma, eps)

    report = ms.verify_learner(Agent, "q_learning")
    assert report.verdict == "fail" and "inverted" in str(report), report


def test_an_epsilon_that_it_does_not_take_may_die_at_once():
    class Agent:
        def __init__(self, n_states, n_actions, alpha, gamma):
            self.Q, self.alpha, self.gamma, self.epsilon = np.zeros((n_states, n_actions)), alpha, gamma, 1.0

        def choose_action(self, state):
            return pick(self.Q[state], self.epsilon)

        def learn(self, s, a, r, s_, a_, done):
            self.Q[s, a] += self.alpha * (r + self.gamma * self.Q[s_, a_] * (not done) - self.Q[s, a])
            self.epsilon = max(self.epsilon - 0.12, 0.001)

    report = ms.verify_learner(Agent, "sarsa")
    assert report and "dies within a few steps" in str(report), report


@pytest.mark.parametrize(
    ("default", "chance"),
    [("0.05", "self.epsilon + (1 - self.epsilon) * np.exp(-self.k / 400)"), ("10", "self.epsilon / 100")],
    ids=["floor", "per cent"],
)
def test_an_epsilon_that_is_not_the_chance_of_exploring_keeps_its_default(default, chance):
    text = GREEDY.replace("gamma):", f"gamma, epsilon={default}):\n        self.epsilon, self.k = epsilon, 0")
    text = text.replace("done):", "done):\n        self.k += done")
    report = verified(text.replace("self.Q[state].argmax()", f"pick(self.Q[state], {chance})"))
    assert report and "left a" in str(report), report


def test_an_epsilon_may_be_down_to_a_high_floor_within_a_few_dozen_steps():
    class Agent(Plain):
        def choose_action(self, state):
            self.eps = max(min(self.eps, 0.1), self.eps * 0.95)
            return pick(self.q_table[state], self.eps)

    assert ms.verify_learner(Agent, "q_learning")


def test_an_environment_that_the_constructor_leaves_unset_is_supplied():
    text = GREEDY.replace("gamma):", "gamma, epsilon):\n        self.env, self.epsilon = None, epsilon")
    text = text.replace(".argmax()", ".argmax() if random.random() > self.epsilon else self.env.action_space.sample()")
    assert verified(text + ITS_OWN_LOOP.replace("env, episodes):", "episodes):\n        env = self.env"))


EXPLORER = """
class Explorer:
    def __init__(self, epsilon):
        self.epsilon = epsilon

    def choose_action(self, action_space, state, Q):
        if random.random() < self.epsilon or np.all(Q[state] == Q[state, 0]):
            return action_space.sample()
        return Q[state].argmax()
"""


def test_an_agent_that_only_learns_is_judged_with_the_chooser_beside_it():
    report = verified(ONLY_LEARNS + EXPLORER)
    assert report and "so we used Explorer.choose_action" in str(report), report
    assert verified(ONLY_LEARNS + EXPLORER.replace("argmax", "argmin")).code == "exploration"


def test_a_test_for_ties_that_closes_too_early_fails_a_called_agent(tmp_path):
    text = IMPORTS + ONLY_LEARNS + EXPLORER.replace("Q[state] == Q[state, 0])", "Q[state]) == Q[state, 0]")
    report = programs.verified(tmp_path, text, "q_learning")
    assert report.verdict == "fail" and "Its test for ties" in report.reasons[0], report


AMONG_THE_LEGAL = """
class Agent:
    def __init__(self, n_states, n_actions, alpha, gamma, epsilon, legal_actions):
        self.Q, self.alpha, self.gamma, self.epsilon = np.zeros((n_states, n_actions)), alpha, gamma, epsilon
        self.legal = legal_actions

    def choose_action(self, state):
        return self.legal(state)[pick(self.Q[state, self.legal(state)], self.epsilon)]

    def learn(self, s, a, r, s_, done):
        ahead = 0 if done else self.Q[s_, self.legal(s_)].max()
        self.Q[s, a] += self.alpha * (r + self.gamma * ahead - self.Q[s, a])
"""


def test_an_agent_that_asks_what_is_legal_does_not_pass_with_a_max_over_all():
    assert verified(AMONG_THE_LEGAL)
    report = verified(AMONG_THE_LEGAL.replace("s_, self.legal(s_)", "s_"))
    assert (report.verdict, report.code) == ("inconclusive", "mask")
