"""The loop that a file runs is judged, whatever its agent would do in ours."""

import pytest

from tests.verify.learners.watching.programs import IMPORTS, one_step, script, verified

AGENT = """
class Agent:
    def __init__(self):
        self.Q, self.alpha, self.gamma, self.epsilon = np.zeros((16, 4)), 0.1, 0.9, 0.3
    def act(self, s):
        return random.randrange(4) if random.random() < self.epsilon else int(self.Q[s].argmax())
    def learn(self, s, a, r, s2):
        self.Q[s, a] += self.alpha * (r + self.gamma * self.Q[s2].max() - self.Q[s, a])
"""
LOOP = """
env, agent, done = gym.make('FrozenLake-v1'), Agent(), False
for episode in range(500):
    s, _ = env.reset()
    done = False
    while not done:
        a = agent.act(s)
        s2, r, x, y, _ = env.step(a)
        agent.learn(s, a, r, s2)
        s, done = s2, x or y
"""


@pytest.mark.parametrize(
    ("right", "wrong", "verdict"),
    [
        ("", "", "pass"),
        ("agent.learn(s, a, r, s2)", "pass", "inconclusive"),
        ("agent.learn(s, a, r, s2)", "agent.learn(s, a, r * random.random(), s2)", "inconclusive"),
        ("agent.learn(s, a, r, s2)", "agent.learn(s2, a, r, s)", "fail"),
        ("    done = False\n", "", "fail"),
        ("    done = False", "    done, agent = False, Agent()", "fail"),
    ],
)
def test_a_right_agent_does_not_pass_for_its_loop(tmp_path, right, wrong, verdict):
    report = verified(tmp_path, IMPORTS + AGENT + LOOP.replace(right, wrong), "q_learning")
    assert report.verdict == verdict
    assert "driven by our loop" not in str(report) or verdict == "inconclusive"


def test_an_agent_that_is_trained_under_a_main_guard_is_held_to_its_gamma(tmp_path):
    method = one_step(target="r + ahead * (not terminated)", setup="self.gamma").replace("NAME(", "train(self, ")
    agent = "class Agent:\n    def __init__(self): self.gamma = 0.9" + method.replace("\n", "\n    ")
    main = "\nif __name__ == '__main__':\n    agent = Agent()\n    agent.train()\n"
    assert verified(tmp_path, IMPORTS + agent.replace(" gamma=0.9,", "") + main).code == "discount"


def test_trial_runs_after_each_step_do_not_end_the_training(tmp_path):
    start = """
trial = gym.make('FrozenLake-v1')
def play(Q):
    s, _ = trial.reset()
    while True:
        s, r, terminated, truncated, _ = trial.step(int(Q[s].argmax()))
        if terminated or truncated:
            return r
"""
    learner = one_step(after="if sum(play(Q) for _ in range(20)) / 20 > 0.8: break")
    assert verified(tmp_path, script({"train": learner}, start), "q_learning")


def test_a_loop_may_step_in_each_branch_of_its_test(tmp_path):
    step = "s2, r, terminated, truncated, info = env.step(a)"
    branches = f"if a % 2:\n                {step}\n            else:\n                {step}"
    report = verified(tmp_path, script({"train": one_step().replace(step, branches)}))
    assert report.reasons[0].startswith("It is Q-learning")


def test_each_lambda_that_a_loop_is_given_makes_a_learner(tmp_path):
    learner = one_step(ahead="backup(Q[s2], a2)").replace("NAME(", "learn(backup, ")
    calls = "for f in (lambda row, a: row.max(), lambda row, a: row.min()):\n    learn(f)\n"
    assert verified(tmp_path, IMPORTS + learner + calls).code == "backup"


def test_a_mode_that_the_file_never_asks_for_is_judged_too(tmp_path):
    learner = one_step(ahead="Q[s2][choose(s2)] if method == 'sarsa' else max(Q[s2])")
    report = verified(tmp_path, script({"learn": learner.replace("NAME(", "NAME(method='q_learning', ")}))
    assert report.code == "next-action" and "method='sarsa'" in str(report)


def test_epsilon_may_not_be_compared_with_a_normal_draw(tmp_path):
    report = verified(tmp_path, script({"train": one_step(explores="np.random.randn() < epsilon")}))
    assert report.code == "exploration" and "`randn()`" in str(report)


GRID = """
import dataclasses, typing
RESULT
    state: tuple
    reward: float
    done: bool

class Grid:
    def reset(self):
        self.at = 0, 0
        return self.at
    def step(self, action):
        row, column = self.at
        self.at = min(max(row + (1, -1, 0, 0)[action], 0), 3), min(max(column + (0, 0, 1, -1)[action], 0), 3)
        return Result(self.at, -1.0, self.at == (3, 3))

grid, Q, index = Grid(), np.zeros((16, 4)), lambda at: INDEX
for episode in range(500):
    s, done = index(grid.reset()), False
    while not done:
        a = random.randrange(4) if random.random() < 0.3 else int(Q[s].argmax())
        result = grid.step(a)
        s2, done = index(result.state), result.done
        Q[s, a] += 0.1 * (result.reward + 0.9 * Q[s2].max() * (not done) - Q[s, a])
        s = s2
"""


@pytest.mark.parametrize(
    ("result", "index", "code"),
    [
        ("@dataclasses.dataclass\nclass Result:", "4 * at[0] + at[1]", ""),
        ("class Result(typing.NamedTuple):", "at[0] + at[1]", "transition"),
    ],
)
def test_a_step_may_name_its_parts_and_cells_may_not_share_a_row(tmp_path, result, index, code):
    assert verified(tmp_path, IMPORTS + GRID.replace("RESULT", result).replace("INDEX", index)).code == code


@pytest.mark.parametrize(("best", "verdict"), [("max", "pass"), ("min", "inconclusive")])
def test_each_state_may_have_actions_of_its_own_names_and_costs_are_no_fail(tmp_path, best, verdict):
    text = """
MOVES = {'home': {'read': 'desk', 'nap': 'home'}, 'desk': {'sit': 'hall', 'quit': 'home'}}
MOVES['hall'] = {'go': 'out', 'run': 'desk'}
def step(state, action):
    return MOVES[state][action], 1, MOVES[state][action] == 'out'
Q = {state: dict.fromkeys(moves, 0.0) for state, moves in MOVES.items()}
for _ in range(1000):
    s, done = 'home', False
    while not done:
        a = random.choice([*Q[s]]) if random.random() < 0.2 else max(Q[s], key=Q[s].get)
        s2, r, done = step(s, a)
        Q[s][a] += 0.1 * (r + (0 if done else 0.9 * max(Q[s2].values())) - Q[s][a])
        s = s2
"""
    assert verified(tmp_path, IMPORTS + text.replace("max", best), "q_learning").verdict == verdict


def test_a_rule_that_we_do_not_know_is_shown_beside_the_claimed_one(tmp_path):
    report = verified(tmp_path, script({"train": one_step(ahead="math.tanh(max(Q[s2]))")}), "q_learning")
    assert not report and "should then be" in str(report)


def test_a_module_that_a_course_put_among_gyms_may_be_missing(tmp_path):
    report = verified(
        tmp_path, script({"train": one_step(setup="charts.begin()")}, "from gym.envs.course import charts\n")
    )
    assert report and "without 'gym.envs.course'" in str(report)


def test_a_setting_that_we_cannot_supply_does_not_switch_code_off(tmp_path):
    learner = one_step(shape="if episode % 2 == parity: Q[s2] += r").replace("NAME(", "learn(parity, ")
    assert not verified(tmp_path, IMPORTS + learner, "q_learning")


def test_a_name_that_the_file_never_defines_fails_its_training_loop(tmp_path):
    report = verified(tmp_path, script({"train": one_step()}).replace("math, random,", "math,"))
    assert (report.verdict, report.code) == ("fail", "exception")


def test_an_epsilon_that_we_lowered_does_not_fall_below_0(tmp_path):
    learner = one_step(setup="epsilon = 1", after="epsilon -= 1 / 600\nassert epsilon > -0.01", episodes="600")
    assert verified(tmp_path, script({"train": learner}), "q_learning")


def test_what_a_step_tells_besides_may_have_any_name(tmp_path):
    learner = one_step().replace("s2, r, terminated, truncated, info =", "nuevo, r, terminated, truncated, ob2 =")
    assert verified(tmp_path, script({"train": learner.replace("s2 = s2", "s2 = nuevo")}), "q_learning")


@pytest.mark.parametrize(("best", "code"), [("max", ""), ("mean", "backup")])
def test_a_state_may_be_given_and_returned_as_two_numbers(tmp_path, best, code):
    text = f"""
class Cards:
    def step(self, player, dealer, action):
        player += action * random.randint(1, 2)
        return player, dealer, (not action) * (1 if player > dealer else -1), not action or player > 4
cards, Q = Cards(), np.zeros((7, 3, 2))
for episode in range(10**5):
    p, d, done = random.randrange(2), random.randrange(3), False
    while not done:
        a = random.randrange(2) if random.random() < 0.3 else int(Q[p, d].argmax())
        p2, d2, r, done = cards.step(p, d, a)
        Q[p, d, a] += 0.1 * (r + 0.9 * Q[p2, d2].{best}() * (not done) - Q[p, d, a])
        p, d = p2, d2
"""
    assert verified(tmp_path, IMPORTS + text, "q_learning").code == code


def test_a_greedy_sarsa_is_not_failed_for_fitting_q_learning_too(tmp_path):
    greedy = {"env": "gym.make('CliffWalking-v1')", "setup": "epsilon = 0", "next_action": "a2"}
    assert verified(
        tmp_path, script({"q_learning": one_step(**greedy), "sarsa": one_step(**greedy, ahead="Q[s2][a2]")})
    )


def test_a_sweep_is_not_passed_on_a_greedy_run_that_fits_several_algorithms(tmp_path):
    learner = one_step(env="gym.make('CliffWalking-v1')", episodes="2000").replace("NAME", "learn")
    report = verified(tmp_path, IMPORTS + learner + "for eps in (0, 0.2):\n    learn(epsilon=eps)\n", "sarsa")
    assert report.code == "backup"
