"""Agents that come in several parts, or whose names and states are their own."""

import runpy

import pytest

import mdpsolve as ms
from mdpsolve.verify.learners.drivers.candidates import candidates
from mdpsolve.verify.learners.drivers.reading import DrivingRequest
from mdpsolve.verify.learners.drivers.running.roles import Roles
from tests.verify.learners.drivers.test_functions import HEAD, OLD_STYLE, defined, verified

IN_PARTS = """
class Table:
    def __init__(self, n_states, n_actions):
        self.values = np.zeros((n_states, n_actions))

    def add(self, s, a, change):
        self.values[s, a] += change

class TabularAgent:
    def __init__(self, memory: Table, alpha, gamma, epsilon):
        self.memory, self.alpha, self.gamma, self.epsilon = memory, alpha, gamma, epsilon

    def act(self, state):
        return pick(self.memory.values[state], self.epsilon)

    def update(self, s, a, r, s2, done):
        values = self.memory.values
        self.memory.add(s, a, self.alpha * (r + self.gamma * values[s2].max() * (not done) - values[s, a]))

class Trainer:
    def __init__(self, agent):
        self.agent = agent

    def train(self, env, episodes):
        for _ in range(episodes):
            (s, _), over = env.reset(), False
            while not over:
                a = self.agent.act(s)
                s2, r, terminated, truncated, _ = env.step(a)
                self.agent.update(s, a, r, s2, terminated)
                s, over = s2, terminated or truncated
"""

BINNED = """
class CartPoleAgent:
    def __init__(self, env, n_bins, alpha, gamma, epsilon):
        bounds = zip(env.observation_space.low, env.observation_space.high)
        self.edges = [np.linspace(low, high, n_bins - 1) for low, high in bounds]
        self.Q = np.zeros([n_bins] * len(self.edges) + [env.action_space.n])
        self.alpha, self.gamma, self.epsilon = alpha, gamma, epsilon

    def look(self, obs):
        return tuple(np.digitize(x, edges) for x, edges in zip(obs, self.edges))

    def act(self, obs):
        return pick(self.Q[self.look(obs)], self.epsilon)

    def update(self, obs, action, reward, next_obs, done):
        row, ahead = self.Q[self.look(obs)], self.Q[self.look(next_obs)].max() * (not done)
        row[action] += self.alpha * (reward + self.gamma * ahead - row[action])
"""

IN_ITS_OWN_WORDS = """
class Agent:
    def __init__(self, n_actions, alpha, gamma, epsilon, name, log_level):
        self.Q, self.file, self.talks = defaultdict(lambda: np.zeros(n_actions)), name + ".npy", log_level > 1
        self.alpha, self.gamma, self.epsilon = alpha, gamma, epsilon

    def to_key(self, observation):
        return tuple(observation["agent"])

    def next_move(self, position):
        return pick(self.Q[self.to_key(position)], self.epsilon)

    def update(self, position, move, reward_received, new_position):
        row, ahead = self.Q[self.to_key(position)], self.Q[self.to_key(new_position)].max()
        row[move] += self.alpha * (reward_received + self.gamma * ahead - row[move])

    def update_terminal(self, position, move, payoff):
        row = self.Q[self.to_key(position)]
        row[move] += self.alpha * (payoff - row[move])

    def stop_learning(self):
        self.alpha = self.epsilon = 0

    def update_epsilon(self, value):
        self.epsilon = value
"""

GIVEN_ITS_EPSILON_AT_EACH_STEP = """
class Agent:
    def __init__(self, n_states, n_actions, alpha, gamma):
        self.Q, self.alpha, self.gamma = np.zeros((n_states, n_actions)), alpha, gamma

    def act(self, state_current_, epsilon=None):
        return pick(self.Q[state_current_], epsilon)

    def update(self, state_current_, action, reward, state_next, is_game_over):
        row, ahead = self.Q[state_current_], 0 if is_game_over else self.Q[state_next].max()
        row[action] += self.alpha * (reward + self.gamma * ahead - row[action])
"""


@pytest.mark.parametrize(
    ("text", "said", "right", "mistaken", "code"),
    [
        (IN_PARTS, "Its memory was a new Table", "s2, terminated)", "s2, terminated or truncated)", "time-limit"),
        (BINNED, "what 'look' gives", " * (not done)", "", "terminal-bootstrap"),
        (IN_ITS_OWN_WORDS, "update_terminal(position,", "payoff - row[move]", "payoff", "arithmetic"),
    ],
    ids=["parts", "bins", "words"],
)
def test_it_passes_and_its_mutant_fails(text, said, right, mistaken, code):
    report = verified(text)
    assert report and said in str(report), report
    report = verified(text.replace(right, mistaken))
    assert (report.verdict, report.code) == ("fail", code), report


def test_a_long_evaluation_in_the_midst_of_training_is_not_taken_for_its_end():
    trial = """
def try_out(env):
    for _ in range(850):
        env.reset()
        while not env.step(0)[2]:
            pass
"""
    text = OLD_STYLE.replace(
        "    for _ in range(n_episodes):\n", "    for k in range(n_episodes):\n        k == 1 and try_out(env)\n"
    )
    assert text != OLD_STYLE and verified(trial + text)


def test_a_path_that_must_be_a_folder_is_given_one():
    text = OLD_STYLE.replace("n_episodes,", "n_episodes, save_path,") + "    np.save(save_path + '/q.npy', 0)\n"
    report = verified(text)
    assert report and "raises" not in str(report), report


def test_an_evaluation_of_a_policy_is_a_learner_and_an_actor_critic_is_none():
    text = """
def td_evaluation(env, policy, episodes, alpha, gamma):
    V = defaultdict(float)
    for _ in range(episodes):
        s, done = env.reset(), False
        while not done:
            s2, r, done, _ = env.step(policy(s))
            V[s], s = V[s] + alpha * (r + gamma * V[s2] - V[s]), s2
"""
    assert list(candidates(defined(text))) == ["td_evaluation"]
    assert not candidates(defined(text.replace("td_evaluation", "actor_critic")))


def test_a_step_size_may_hold_still_for_many_episodes_before_it_falls():
    text = OLD_STYLE.replace(", alpha=0.5, epsilon=0.1", "").replace(
        "for _ in range(n_episodes):", "for k in range(n_episodes):\n        alpha = epsilon = min(0.5, 30 / (k + 1))"
    )
    report = verified(text)
    assert report and "step size follows a schedule" in str(report), report


WITH_A_LOOP_THAT_WE_CANNOT_RUN = """
class Agent:
    def __init__(self, n_states, n_actions, alpha, gamma, epsilon):
        self.Q, self.alpha, self.gamma, self.epsilon = np.zeros((n_states, n_actions)), alpha, gamma, epsilon

    def act(self, s, exploration=False):
        return pick(self.Q[s], self.epsilon * exploration)

    def update(self, s, a, r, s2, a2):
        self.Q[s, a] += self.alpha * (r + self.gamma * self.Q[s2, a2] - self.Q[s, a])

def play(maze, pupil):
    s = maze.enter()
    a = pupil.act(s, True)
    while not maze.is_left:
        s2, r = maze.step(a)
        a2 = pupil.act(s2, True)
        pupil.update(s, a, r, s2, a2)
        s = s2
        a = a2
"""


@pytest.mark.parametrize(("following", "code"), [("a2", ""), ("pupil.act(s, True)", "next-action")])
def test_our_loop_does_not_hide_that_its_own_draws_the_next_action_twice(following, code, tmp_path):
    text = WITH_A_LOOP_THAT_WE_CANNOT_RUN.replace("a = a2", f"a = {following}")
    (file := tmp_path / "homework.py").write_text(HEAD + text)
    assert ms.verify_learner(runpy.run_path(file)["Agent"], "sarsa").code == code


def test_a_flag_of_an_unknown_name_does_not_hide_the_update_at_an_end():
    text = GIVEN_ITS_EPSILON_AT_EACH_STEP.replace("is_game_over", "fim")
    assert verified(text) and not verified(text.replace("0 if fim", "reward if fim"))


def test_each_of_several_trainers_is_judged_and_a_lone_one_comes_with_its_agent():
    assert list(candidates(defined(IN_PARTS))) == ["TabularAgent"]
    coach = IN_PARTS[IN_PARTS.index("class Trainer") :].replace("Trainer", "Coach")
    assert list(candidates(defined(IN_PARTS + coach))) == ["TabularAgent", "Trainer", "Coach"]


PLAIN = """
class Agent:
    def __init__(self, env, alpha, gamma, epsilon):
        self.Q, self.alpha, self.gamma, self.epsilon = np.zeros((99, env.action_space.n)), alpha, gamma, epsilon

    def act(self, obs):
        return pick(self.Q[obs], self.epsilon)

    def learn(self, obs, action, reward, n_obs, terminated, truncated):
        ahead = 0 if terminated else self.Q[n_obs].max()
        self.Q[obs][action] += self.alpha * (reward + self.gamma * ahead - self.Q[obs][action])
"""


def test_n_obs_is_the_next_state_of_a_step():
    assert verified(PLAIN)


def test_an_agent_that_is_named_for_blackjack_meets_no_time_limit():
    text = PLAIN.replace("if terminated", "if terminated or truncated")
    assert verified(text).code == "time-limit" and verified(text.replace("Agent", "BlackjackAgent"))
    assert verified(text.replace("Agent", "CliffAndTaxiAgent")).code == "time-limit"


def test_an_agent_whose_caller_makes_the_bins_cannot_rely_on_zero_rows():
    text = PLAIN.replace("0 if terminated else ", "")
    with_bounds = text.replace("    def act", "        self.low = env.observation_space.low\n\n    def act")
    assert verified(text) and not verified(with_bounds)


def test_a_grid_may_be_indexed_by_y_first():
    text = PLAIN.replace("(99, ", "(9, 9, ").replace("[obs]", "[obs[1]][obs[0]]")
    text = text.replace("[n_obs]", "[n_obs[1]][n_obs[0]]")
    assert verified(text) and verified(text.replace(".max()", ".min()")).code == "backup"


AFTER_THE_EPISODE = """
def train(env, num_episodes, n, alpha, gamma, epsilon):
    Q = np.zeros((env.observation_space.n, env.action_space.n))
    for _ in range(num_episodes):
        S, R, terminated, truncated = [env.reset()[0]], [], False, False
        A = [pick(Q[S[0]], epsilon)]
        while not (terminated or truncated):
            s, r, terminated, truncated, _ = env.step(A[-1])
            S.append(s), R.append(r), A.append(pick(Q[s], epsilon))
        for t in range(len(R)):
            end = min(t + n, len(R))
            G = sum(gamma ** (i - t) * R[i] for i in range(t, end))
            G += gamma ** (end - t) * Q[S[end], A[end]] * (end < len(R) or truncated and not terminated)
            Q[S[t], A[t]] += alpha * (G - Q[S[t], A[t]])
    return Q
"""


def test_n_step_sarsa_may_learn_after_the_episode_but_must_act_on_what_it_learnt():
    assert "as it learns after the end" in str(report := verified(AFTER_THE_EPISODE, "n_step_sarsa")) and report
    assert verified(AFTER_THE_EPISODE.replace("pick(Q[s]", "pick(-Q[s]"), "n_step_sarsa").code == "exploration"


OF_TWO_VERSIONS = """
def train(env, episodes, alpha, gamma, epsilon):
    Q = np.zeros((env.grid_size, env.action_space.n))
    for _ in range(episodes):
        (s, _), done = env.reset(), False
        while not done:
            a = pick(Q[s], epsilon)
            s2, r, done, _ = env.step(a)
            Q[s, a] += alpha * (r + gamma * Q[s2].max() * (not done) - Q[s, a])
            s = s2
"""


def test_only_an_environment_of_its_own_may_mix_the_old_step_with_the_new_reset():
    assert verified(OF_TWO_VERSIONS)
    assert not verified(OF_TWO_VERSIONS.replace("grid_size", "observation_space.n"))


STEPWISE = """
class Agent:
    def __init__(self, n_states, n_actions, alpha, gamma, epsilon):
        self.Q, self.alpha, self.gamma, self.epsilon = np.zeros((n_states, n_actions)), alpha, gamma, epsilon

    def act(self, state):
        return pick(self.Q[state], self.epsilon)

    def learn(self, state, action, reward, after_state, done):
        target = reward + self.gamma * self.Q[after_state].max() * (not done)
        self.Q[state, action] += self.alpha * (target - self.Q[state, action])
"""
IN_AN_EXPERIMENT = """
    def run_episode(self, env):
        (s, _), terminated, truncated = env.reset(), False, False
        while not (terminated or truncated):
            s2, r, terminated, truncated, _ = env.step(a := self.act(s))
            self.learn(s, a, r, s2, terminated)
            s = s2

    def train(self, levels):
        for level in levels:
            self.run_episode(level.build())
"""
WITH_KEPT_CHANCES = """
    def act(self, state):
        return np.random.choice(self.Q.shape[1], p=self.pi.get(state))

    def greedy_probs(self, state):
        return self.epsilon / self.Q.shape[1] + (1 - self.epsilon) * np.eye(self.Q.shape[1])[self.Q[state].argmax()]
"""


def test_the_order_of_two_states_may_tell_the_next_but_fails_nobody():
    text = STEPWISE.replace("after_state", "_state")
    assert verified(text)
    report = verified(text.replace("state, action, reward, _state", "_state, action, reward, state"))
    assert report.verdict == "inconclusive" and "We took state to be the next state" in str(report)


def test_a_word_that_is_named_like_one_of_our_numbers_may_stay():
    checked = "epsilon, exploration='greedy'):\n        assert exploration.islower()"
    assert verified(STEPWISE.replace("epsilon):", checked))


def test_the_loop_inside_an_experiment_that_we_cannot_run_is_still_judged():
    assert "its own method run_episode" in str(report := verified(STEPWISE + IN_AN_EXPERIMENT)) and report
    assert (
        verified(STEPWISE + IN_AN_EXPERIMENT.replace("s2, terminated)", "s2, terminated or truncated)")).code
        == "time-limit"
    )


def test_a_loop_that_fills_a_dict_from_pairs_is_no_trouble():
    numbering = (
        "gamma, epsilon\n        self.rows = {}\n        for i, x in enumerate('ab'):\n            self.rows[x] = i\n"
    )
    assert verified(STEPWISE.replace("gamma, epsilon\n", numbering))


def test_the_method_that_draws_chooses_and_not_the_one_that_gives_the_chances():
    assert Roles(defined(STEPWISE + WITH_KEPT_CHANCES)["Agent"], DrivingRequest((), {}, "q_learning")).choose == "act"


WITH_SLOTS_AND_RECORDS = """
class Agent:
    __slots__ = "Q", "alpha", "gamma"

    def __init__(self, n_states, n_actions, alpha, gamma):
        self.Q, self.alpha, self.gamma = np.zeros((n_states, n_actions)), alpha, gamma

    def learn(self, t):
        ahead = self.Q[t.next_state].max() * (not t.terminated)
        self.Q[t.state, t.action] += self.alpha * (t.reward + self.gamma * ahead - self.Q[t.state, t.action])

def behave(Q, state, epsilon):
    return random.randrange(Q.shape[1]) if random.random() < epsilon else Q[state].argmax()
"""


def test_an_agent_may_have_slots_and_take_its_step_as_a_record():
    assert verified(WITH_SLOTS_AND_RECORDS)
    assert verified(WITH_SLOTS_AND_RECORDS.replace("].max()", ", t.action]"), None).verdict == "fail"


def test_an_update_may_draw_its_next_action_by_the_chooser_beside_it():
    text = WITH_SLOTS_AND_RECORDS.replace("def learn(self, t):", "def learn(self, t, epsilon):")
    text = text.replace("].max()", ", (then := behave(self.Q, t.next_state, epsilon))]")
    assert verified(text.replace("\n\ndef behave", "\n        return then\n\ndef behave"), "sarsa")
