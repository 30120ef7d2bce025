"""Environments, settings and calls in the forms that courses hand out."""

import pytest

from tests.verify.learners.watching import cases
from tests.verify.learners.watching.programs import IMPORTS, monte_carlo, n_step, one_step, script, verdicts, verified

CARDS = """
def step(state, action):
    if action and state[1] < 4:
        return 0, (state[0], state[1] + random.randint(1, 2))
    return (1 if state[1] > state[0] else -1), None

def play(Q, seen, state):
    seen[state] += 1
    epsilon = 10 / (10 + seen[state])
    return random.randrange(2) if random.random() < epsilon else int(Q[state].argmax())

def totals():
    Q, N, seen = np.zeros((4, 6, 2)), np.zeros((4, 6, 2)), collections.Counter()
    for episode in range(10**6):
        state, path = (random.randrange(4), random.randrange(3)), []
        while state:
            action = play(Q, seen, state)
            new_r, new_s = step(state, action)
            path.append((state + (action,), new_r))
            state = new_s
        for pair, _ in path:
            N[pair] += 1
            Q[pair] += (sum(r for _, r in path) - Q[pair]) / N[pair]

def traces():
    for l in (0.0, 0.5):
        Q, N, seen = np.zeros((4, 6, 2)), np.zeros((4, 6, 2)), collections.Counter()
        for episode in range(10**4):
            state, E = (random.randrange(4), random.randrange(3)), np.zeros((4, 6, 2))
            action = play(Q, seen, state)
            while state:
                new_r, new_s = step(state, action)
                following = new_s and play(Q, seen, new_s)
                N[state][action] += 1
                E[state][action] += 1
                Q += (new_r + (Q[new_s][following] if new_s else 0) - Q[state][action]) * E / np.maximum(N, 1)
                E *= l
                state, action = new_s, following
totals()
traces()
"""


def test_a_card_game_may_sum_its_rewards_and_give_each_traced_pair_its_own_step_size(tmp_path):
    report = verified(tmp_path, IMPORTS + CARDS)
    assert verdicts(report) == {"totals": "mc_control: pass", "traces": "sarsa_lambda: pass"}


MAZE = """
def left(place): return max(place - 1, 0)
def right(place): return place + 1

class Maze:
    def reset(self):
        self.time = self.place = 0
        return self.time, self.place, 0, False
    def step(self, action):
        self.time, self.place = self.time + 1, action(self.place)
        return self.time, self.place, -1, self.place == 5

def train(maze, alpha=0.2, gamma=0.9, epsilon=0.3):
    Q = {(place, move): 0.0 for place in range(6) for move in (left, right)}
    for episode in range(10**4):
        time, state, reward, done = maze.reset()
        while not done:
            action = max((left, right), key=lambda move: Q[state, move])
            action = random.choice((left, right)) if random.random() < epsilon else action
            time, next_state, reward, done = maze.step(action)
            ahead = AHEAD(Q[next_state, left], Q[next_state, right])
            Q[state, action] += alpha * (reward + gamma * ahead * (not done) - Q[state, action])
            state = next_state
"""


@pytest.mark.parametrize(("ahead", "code"), [("max", ""), ("min", "backup")])
def test_a_function_is_given_the_environment_that_its_file_defines(tmp_path, ahead, code):
    report = verified(tmp_path, IMPORTS + MAZE.replace("AHEAD", ahead))
    assert report.code == code
    assert "we called train(maze=Maze())." in str(report)


def test_both_the_states_and_the_actions_may_be_numbered_for_the_table(tmp_path):
    learner = one_step(
        env="Maze()",
        table="np.zeros((16, 2))",
        explore="random.randrange(2)",
        reset="env.reset()[1], 0",
        state="s + 10",
        action="(left, right)[a]",
        next_state="s2 + 10",
        shape="truncated = False",
        done="terminated",
    )
    learner = learner.replace("s2, r, terminated, truncated, info =", "time, s2, r, terminated =")
    learner = learner.replace("s, info = env.reset()[1], 0", "time, s, r, done = env.reset()")
    assert verified(tmp_path, script({"learn": learner}, MAZE.partition("def train")[0]), "q_learning")


def test_a_step_that_only_tests_the_environment_is_left_as_it_is(tmp_path):
    test = "env = gym.make('CliffWalking-v1')\nenv.reset()\nassert env.step(0)[1] == -1\n"
    report = verified(tmp_path, script({"train": one_step()}, test))
    assert report and "AssertionError" not in str(report)


def test_an_old_reset_may_be_asked_for_its_info(tmp_path):
    code = one_step(reset="env.reset(return_info=True)", shape="truncated = False")
    assert verified(
        tmp_path,
        script({"train": code.replace(" truncated, info =", " info =")}, "import gym\n").replace(
            "terminated or truncated", "terminated"
        ),
    )


def test_monte_carlo_that_never_empties_its_episode_fails(tmp_path):
    code = monte_carlo(before="path = earlier if episode > 1 else path; earlier = path")
    assert verified(tmp_path, script({"train": code}), "mc_control").code == "window"


def test_monte_carlo_may_number_its_states_and_try_its_policy_past_the_end(tmp_path):
    code = monte_carlo(env="gym.make('FrozenLake-v1', is_slippery=False)").replace(
        "path.append((s, a, r))", "path.append((s + 20, a, r))"
    )
    code = code.replace("Q[s].argmax()", "Q[s + 20].argmax()") + "        for _ in range(3): env.step(0)\n"
    assert verified(tmp_path, script({"train": code}), "mc_control")


@pytest.mark.parametrize(
    "asking",
    [
        "mode = input('train or test? ')",
        "import sys\nchosen_mode = sys.argv[1]\nmode = chosen_mode",
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('--mode', default='test')\n"
        "p.add_argument('--slippery', action=argparse.BooleanOptionalAction, required=True)\n"
        "mode = p.parse_args().mode",
    ],
)
def test_a_program_that_asks_whether_to_train_is_told_to(tmp_path, asking):
    choice = "\nif mode == 'test':\n    pass\nelif mode == 'train':\n    learn(0.5)\n"
    report = verified(tmp_path, IMPORTS + one_step().replace("NAME", "learn") + asking + choice)
    assert report and "alpha 0.5" in str(report) and "was given train" in str(report)


def test_each_of_many_short_runs_may_be_prolonged(tmp_path):
    code = one_step(episodes="3").replace("NAME", "learn")
    assert verified(tmp_path, IMPORTS + code + "for run in range(50):\n    learn()\n")


def test_a_class_that_makes_its_own_environment_is_watched_on_it(tmp_path):
    code = one_step(env="gym.make('Taxi-v4')", setup="epsilon = 0").replace("NAME(", "train(self, ")
    report = verified(tmp_path, IMPORTS + "class Agent:" + code.replace("\n", "\n    "))
    assert report and "we called Agent().train()." in str(report)


def test_traces_are_not_passed_on_a_lambda_of_0(tmp_path):
    report = verified(tmp_path, script({"train": cases.traces().replace("0.7", "0")}), "sarsa_lambda")
    assert (report.verdict, report.code) == ("inconclusive", "traces")


def test_a_task_that_never_ends_needs_no_terminal(tmp_path):
    ring = """
class Ring:
    def reset(self):
        self.at = 0
        return 0
    def step(self, action):
        self.at = (self.at + action) % 5
        return self.at, float(self.at == 3), False, {}
env, Q, alpha, gamma, epsilon = Ring(), np.zeros((5, 3)), 0.1, 0.9, 0.3
for episode in range(1000):
    s = env.reset()
    for _ in range(30):
        a = random.randrange(3) if random.random() < epsilon else Q[s].argmax()
        s2, r, done, _ = env.step(a)
        Q[s, a] += alpha * (r + gamma * Q[s2].max() - Q[s, a])
        s = s2
"""
    assert verified(tmp_path, IMPORTS + ring, "q_learning")


def test_retired_modules_windows_and_ragged_arrays_do_not_stand_in_the_way(tmp_path):
    start = """
from tkinter import *
from gymnasium.wrappers.record_episode_statistics import RecordEpisodeStatistics
Canvas.circle = np.array([((0, 1), 2)]).shape
"""
    report = verified(tmp_path, script({"train": one_step(env=f"RecordEpisodeStatistics({cases.TAXI})")}, start))
    assert report and "It raises" not in str(report) and "ran without" not in str(report)


def test_a_learner_whose_writes_follow_no_step_is_not_hidden_by_one_that_passes(tmp_path):
    report = verified(tmp_path, script({"right": one_step(), "smeared": one_step(update="Q += alpha * target")}))
    assert verdicts(report) == {"right": "q_learning: pass", "smeared": "the learner: inconclusive (no-replay)"}


def test_a_script_may_name_its_files_from_the_top_of_its_project(tmp_path):
    for folder in ("scripts", "config"):
        (tmp_path / folder).mkdir()
    (tmp_path / "config" / "gamma.txt").write_text("0.75")
    code = one_step(setup="gamma = float(open('config/gamma.txt').read())")
    assert "gamma 0.75" in str(verified(tmp_path / "scripts", script({"train": code})))


@pytest.mark.parametrize(("goal", "code"), [("self.at == 3 and action == 2", "terminal-bootstrap"), ("False", "")])
def test_an_end_before_the_limit_that_an_environment_names_is_a_real_one(tmp_path, goal, code):
    errand = f"""
class Errand:
    max_steps, action_space, observation_space = 20, gym.spaces.Discrete(3), gym.spaces.Discrete(6)
    def reset(self):
        self.at = self.count = 0
        return 0, {{}}
    def step(self, action):
        self.at, self.count = (self.at + (action == 1)) % 6, self.count + 1
        return self.at, -1, {goal} or self.count >= self.max_steps, False, {{}}
"""
    assert verified(tmp_path, script({"train": one_step(env="Errand()", target=cases.BOOK)}, errand)).code == code


def test_a_parameter_is_not_taken_for_the_function_of_its_name(tmp_path):
    code = monte_carlo(greedy="play(s)").replace("epsilon=0.2", "play=lambda s: s % 4")
    code = code.replace("random.random() < epsilon", "random.random() < 0.5")
    report = verified(tmp_path, script({"predict": code}, "def play(Q, s):\n    return Q[s].argmax()\n"))
    assert report and report.subject == "mc_prediction"


@pytest.mark.parametrize("algorithm", [None, "q_learning"])
def test_a_learner_that_makes_its_environment_does_not_hide_one_that_takes_it(tmp_path, algorithm):
    taking = one_step(env="env", target="r + ahead * (not terminated)", episodes="episodes").replace(
        "NAME(", "other(env, episodes, "
    )
    report = verified(tmp_path, IMPORTS + one_step().replace("NAME", "learn") + taking, algorithm)
    assert verdicts(report) == {"learn": "q_learning: pass", "other": "q_learning: fail (discount)"}


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"update": "Q[s][a] = (1 - alpha) * max(Q[s2]) + alpha * (r + gamma * Q[s2][a])"}, "0.09 * the same action"),
        ({"state": "s; paid = 0", "shape": "paid += r", "target": "paid + gamma * ahead / 2"}, "0.1 * the sum of"),
    ],
)
def test_two_slips_in_one_update_are_written_out(tmp_path, changes, said):
    report = verified(tmp_path, script({"train": one_step(**changes)}), "q_learning")
    assert report.verdict == "fail" and said in report.reasons[0], report


CAPPED_AT_ITS_START = """
def move(state, action):
    return min(max(state + action - 1, 0), 2), -1

Q, gamma, alpha, epsilon = np.zeros((3, 3)), 0.9, 0.5, 0.5
choose = lambda s: random.randrange(3) if random.random() < epsilon else int(Q[s].argmax())
for episode in range(10**5):
    state, action = 0, choose(0)
    for _ in range(12):
        next_state, reward = move(state, action)
        next_action = choose(next_state)
        Q[state, action] += alpha * (reward + gamma * Q[next_state, next_action] - Q[state, action])
        state, action = next_state, next_action
"""


def test_an_episode_may_be_cut_off_in_the_state_in_which_the_next_begins(tmp_path):
    assert verified(tmp_path, IMPORTS + CAPPED_AT_ITS_START, "sarsa")


RENUMBERED_CARDS = """
def step(state, action):
    total = state[1] + random.randint(1, 10) * action
    done = total > 21 or not action
    return (state[0], total), done * (1 if state[0] + 8 < total <= 21 else -1), done

Q, epsilon, alpha, gamma = np.zeros((210, 2)), 0.3, 0.1, 0.9
for episode in range(10**5):
    state, path, done, G = (random.randint(1, 10), random.randint(1, 10)), [], False, 0
    while not done:
        row = 21 * (state[0] - 1) + state[1] - 1
        action = random.randrange(2) if random.random() < epsilon else int(Q[row].argmax())
        state, reward, done = step(state, action)
        path.append((row, action, reward))
    for row, action, reward in reversed(path):
        G = reward + gamma * G
        Q[row, action] += alpha * (G - Q[row, action])
"""


def test_rows_that_a_formula_numbers_are_matched_to_states_that_are_seldom_seen(tmp_path):
    assert verified(tmp_path, IMPORTS + RENUMBERED_CARDS, "mc_control")


UNCALLED_IN_BINS = """
def train(env, episodes, alpha=0.1, gamma=0.9, epsilon=0.2):
    low, width = env.observation_space.low, env.observation_space.high - env.observation_space.low
    Q = np.zeros((11, 11, 3))
    for _ in range(episodes):
        (x, v), done = ((env.reset()[0] - low) / width * 10).astype(int), False
        while not done:
            a = random.randrange(3) if random.random() < epsilon else int(Q[x, v].argmax())
            seen, r, terminated, truncated, _ = env.step(a)
            (x2, v2), done = ((seen - low) / width * 10).astype(int), terminated or truncated
            Q[x, v, a] += alpha * (r + gamma * Q[x2, v2].max() * (not terminated) - Q[x, v, a])
            x, v = x2, v2
"""


def test_a_function_that_reads_bounds_is_lent_an_environment_that_has_them(tmp_path):
    report = verified(tmp_path, IMPORTS + UNCALLED_IN_BINS, "q_learning")
    assert report and "on MountainCar-v0" in report.remarks[0], report
    assert verified(tmp_path, IMPORTS + UNCALLED_IN_BINS.replace(".max()", ".min()"), "q_learning").code == "backup"


def test_a_result_that_is_indexed_is_new_if_the_environment_has_a_render_mode(tmp_path):
    learner = one_step(env="old.make('FrozenLake-v1', render_mode='ansi')", reset="None, None", state="start[0]")
    learner = learner.replace("s, info = None, None", "start = env.reset()").replace(
        "s2, r, terminated, truncated, info = env.step(a)", "x = env.step(a); s2, r, terminated, truncated = x[:4]"
    )
    assert verified(tmp_path, script({"train": learner}, "import gym as old\n"))


def test_the_spec_of_old_gym_tells_its_time_limit(tmp_path):
    learner = one_step(setup="assert env.spec.timestep_limit == env.spec.trials == 100")
    assert verified(tmp_path, script({"train": learner}))


def test_a_window_that_is_one_longer_than_its_n_is_pointed_out(tmp_path):
    learner = n_step().replace("t - n + 1", "t - n").replace("tau + n", "tau + n + 1").replace("**n", "**(n + 1)")
    assert "Its returns have 4 rewards, though its n is 3." in verified(tmp_path, script({"train": learner})).remarks


def test_a_reward_outside_the_step_size_is_no_scaling_of_rewards(tmp_path):
    learner = one_step(env=cases.CLIFF, update="Q[s][a] += r + alpha * (target - r - Q[s][a])")
    assert verified(tmp_path, script({"train": learner})).code == "arithmetic"


def test_a_return_that_is_never_set_back_is_named(tmp_path):
    learner = (
        monte_carlo(env=cases.BLACKJACK).replace("G, W = 0, 1", "W = 1").replace("    total =", "    G, total = 0,")
    )
    assert (
        "carries the return of one episode into the next" in verified(tmp_path, script({"train": learner})).reasons[0]
    )


@pytest.mark.parametrize(
    ("test", "code"), [("np.all(Q[s] == Q[s, 0])", ""), ("np.all(Q[s]) == Q[s, 0]", "exploration")]
)
def test_a_test_for_ties_must_compare_within_its_brackets(tmp_path, test, code):
    learner = one_step(greedy=f"random.randrange(4) if {test} else int(Q[s].argmax())")
    assert verified(tmp_path, script({"train": learner})).code == code


def test_a_sweep_that_begins_without_traces_is_not_failed_as_another_algorithm(tmp_path):
    learner = one_step(ahead=cases.SARSA)
    assert verified(tmp_path, script({"train": learner}), "sarsa_lambda").verdict == "fail"
    assert verified(tmp_path, script({"train": learner}, "lambdas = 0, 1\n"), "sarsa_lambda").verdict == "inconclusive"


def test_a_pendulum_has_no_terminal_to_bootstrap_past(tmp_path):
    parts = {"env": "gym.make('Pendulum-v1')", "table": "np.zeros((7, 7, 7, 3))", "target": cases.BOOK}
    parts |= {"setup": "bins = lambda x: tuple((x / [1, 1, 8] * 3 + 3.5).astype(int))", "action": "[2.0 * a - 2]"}
    assert verified(tmp_path, script({"train": one_step(**cases.BINNED | parts, explore="random.randrange(3)")}))


MOVED_IN_PLACE = """
class Grid:
    def restart(self):
        self.i = self.j = 0

    def move(self, action):
        self.i, self.j = min(self.i + (action == 0), 2), min(self.j + (action == 1), 2)
        return -1, self.i == self.j == 2

def play(grid):
    grid.restart()
    path, done = [], False
    while not done:
        cell = grid.i, grid.j
        reward, done = grid.move(random.randrange(2))
        path.append((cell, reward))
    return path

grid, V, N, gamma = Grid(), np.zeros((3, 3)), np.zeros((3, 3)), 0.9
for episode in range(10**5):
    G = 0
    for cell, reward in reversed(play(grid)):
        G = reward + gamma * G
        N[cell] += 1
        V[cell] += (G - V[cell]) / N[cell]
"""


@pytest.mark.parametrize("has_a_flag", [True, False])
def test_a_step_may_give_no_state(tmp_path, has_a_flag):
    text = IMPORTS + MOVED_IN_PLACE
    if not has_a_flag:
        text = text.replace(", self.i == self.j == 2", "").replace("reward, done =", "reward =")
        text = text.replace("while not done", "while grid.i + grid.j < 4")
    assert verified(tmp_path, text, "mc_prediction")
    assert verified(tmp_path, text.replace("reversed(play(grid))", "play(grid)"), "mc_prediction").verdict == "fail"


ROOMS = """
M, Q, gamma = np.array([[-1, 0, 0], [0, -1, 9], [0, 0, 9]]), np.zeros((3, 3)), 0.8

def update(state, action):
    Q[state, action] = M[state, action] + gamma * Q[action].max()

for _ in range(3000):
    update(random.randrange(3), random.randrange(3))
"""


def test_a_matrix_of_rewards_may_have_any_name(tmp_path):
    assert verified(tmp_path, IMPORTS + ROOMS, "q_learning")


WITH_ITS_SETTINGS = """
import dataclasses

@dataclasses.dataclass
class Outcome:
    next_state: int
    reward: float
    terminated: bool

@dataclasses.dataclass
class Settings:
    alpha: float = 0.1
    gamma: float = 0.9
    epsilon: float = 0.2

class Corridor:
    def reset(self):
        self.at = 0
        return 0

    def step(self, action):
        self.at = max(self.at + 2 * action - 1, 0)
        return Outcome(self.at, -1.0, self.at == 5)

def train(env, config: Settings):
    Q = np.zeros((6, 2))
    for _ in range(5000):
        s, seen = env.reset(), Outcome(0, 0, False)
        while not seen.terminated:
            a = random.randrange(2) if random.random() < config.epsilon else int(Q[s].argmax())
            seen = env.step(a)
            Q[s, a] += config.alpha * (seen.reward + config.gamma * Q[seen.next_state].max() - Q[s, a])
            s = seen.next_state
"""


def test_an_uncalled_function_is_given_the_settings_that_it_is_annotated_with(tmp_path):
    report = verified(tmp_path, IMPORTS + WITH_ITS_SETTINGS, "q_learning")
    assert report and "config=Settings()" in report.remarks[0], report


OF_THE_OLDEST_GYM = """
import random, gym, numpy as np

class Corridor(gym.Env):
    def _reset(self):
        self.at = 0
        return 0

    def _step(self, action):
        self.at = max(self.at + 2 * action - 1, 0)
        return self.at, -1, self.at == 5, {}

def train(env, alpha=0.1, gamma=0.9, epsilon=0.2):
    Q = np.zeros((6, 2))
    for _ in range(5000):
        s, done = env.reset(), False
        while not done:
            a = random.randrange(2) if random.random() < epsilon else int(Q[s].argmax())
            s2, r, done, _ = env.step(a)
            Q[s, a] += alpha * (r + gamma * Q[s2].max() - Q[s, a])
            s = s2

while True:
    key = input("Your choice: ")
    if key == "h":
        print("No help.")
    if key == "g":
        train(Corridor())
        break
"""


def test_a_menu_is_tried_entry_by_entry_and_the_oldest_gym_calls_its_own_step(tmp_path):
    report = verified(tmp_path, OF_THE_OLDEST_GYM, "q_learning")
    assert report and "It asks for key, and was given h, then g." in report.remarks, report
