"""Loops that lose track of their state, and states that never come twice."""

from tests.verify.learners.watching.programs import IMPORTS, one_step, script, verdicts, verified

BY_STATE = "collections.defaultdict(lambda: np.zeros(2))"
CARDS = {"env": "gym.make('Blackjack-v1')", "table": BY_STATE}
SLOPE = """
class Slope:
    def reset(self):
        self.x = random.uniform(-0.5, 0.5)
        return np.array([self.x]), {}

    def step(self, action):
        self.x += random.uniform(0, 0.2) * (2 * action - 1)
        return np.array([self.x]), -1.0, abs(self.x) > 1, False, {}
"""
ON_THE_SLOPE = {"env": "Slope()", "table": BY_STATE, "explore": "random.randrange(2)"}
ON_THE_SLOPE |= {"state": "int(s[0] * 3.5)", "next_state": "int(s2[0] * 3.5)"}


def test_a_state_or_a_value_that_is_left_over_fails(tmp_path):
    carried = "q += alpha * (target - q); Q[s][a] = q"
    learners = {
        "stale_start": one_step(**CARDS, state="s2 if episode else s"),
        "never_resets": one_step(reset="(s, info) if episode else env.reset()"),
        "carries_a_value": one_step(state="s; q = 1", update=carried),
    }
    found = {name: verified(tmp_path, script({name: code}), "q_learning") for name, code in learners.items()}
    assert [(each.verdict, each.code) for each in found.values()] == [
        ("fail", "transition"),
        ("fail", "endless"),
        ("fail", "arithmetic"),
    ]


def test_a_last_update_that_ignores_alpha_fails_whatever_reward_it_makes_up(tmp_path):
    update = "Q[s][a] = 200 * (r == 1) if terminated else Q[s][a] + alpha * (target - Q[s][a])"
    code = one_step(table="np.random.rand(16, 4)", update=update)
    assert verified(tmp_path, script({"learn": code}), "q_learning").verdict == "fail"


def test_an_epsilon_that_dies_within_a_few_episodes_is_remarked_on(tmp_path):
    code = one_step(shape="epsilon -= 0.01").replace("epsilon=0.2", "epsilon=1")
    assert "may be too fast to converge" in str(verified(tmp_path, script({"learn": code}), "q_learning"))


def test_on_continuous_states_of_its_own_a_terminal_may_share_a_bin(tmp_path):
    learners = {
        "right": one_step(**ON_THE_SLOPE, after="epsilon *= 0.985").replace("epsilon=0.2", "epsilon=1"),
        "bootstraps": one_step(**ON_THE_SLOPE, target="r + gamma * ahead"),
        "stale": one_step(**ON_THE_SLOPE | {"state": "s2 if episode else 0"}).replace("s, info = env", "env"),
    }
    found = verdicts(verified(tmp_path, script(learners, SLOPE)))
    assert "(transition)" in found["stale"]
    assert found["right"] == "q_learning: pass" and "(terminal-bootstrap)" in found["bootstraps"]


def test_choosing_under_other_keys_than_it_learns_is_not_random_by_design(tmp_path):
    greedy = "random.choice(np.flatnonzero(Q[str(s)] == max(Q[str(s)])))"
    code = one_step(**CARDS, explores="random.random() < 0.1", greedy=greedy).replace(", epsilon=0.2", "")
    assert verified(tmp_path, script({"learn": code}), "q_learning").code == "own-exploration"


WITH_TRIALS = """
def move(state, action):
    return (state + 1 + action) % 6, 1.0 * (state == 3)

def trial():
    state, rewards = 0, []
    for _ in range(20):
        state, reward = move(state, int(Q[state].argmax()))
        rewards.append(reward * random.random())
    return rewards

Q = np.zeros((6, 2))
for episode in range(500):
    s = 0
    for _ in range(60):
        a = random.randrange(2) if random.random() < 0.2 else int(Q[s].argmax())
        s2, r = move(s, a)
        Q[s, a] += 0.1 * (r + 0.9 * Q[s2].max() - Q[s, a])
        s = s2
    scores = trial()
"""


def test_a_list_that_is_written_between_episodes_is_no_second_table(tmp_path):
    assert verified(tmp_path, IMPORTS + WITH_TRIALS, "q_learning")


WITH_ITS_OWN_WORDS = """
Q, alpha, gamma = np.zeros((4, 2)), 0.1, 0.9
for patient in range(3000):
    level = 0
    while level < 3:
        dose = random.randrange(2) if random.random() < 0.2 else int(Q[level].argmax())
        worse = max(0, level + random.choice([-dose, 1]))
        reward = -worse
        Q[level, dose] += alpha * (reward + gamma * Q[worse].max() - Q[level, dose])
        level = worse
"""


def test_the_keys_of_its_table_tell_the_state_and_the_action(tmp_path):
    assert verified(tmp_path, IMPORTS + WITH_ITS_OWN_WORDS, "q_learning")
    assert verified(tmp_path, IMPORTS + WITH_ITS_OWN_WORDS.replace(".max()", ".min()"), "q_learning").verdict == "fail"


STARTS_AGAIN = """
class Game:
    at = 0

    def play_a_frame(self, keys):
        self.at = max(self.at + 2 * keys - 1, 0) % 4
        over = random.random() < 0.1
        self.at *= not over
        return -1.0, self.at, over

game, Q, alpha, gamma = Game(), np.zeros((4, 2)), 0.1, 0.9
for _ in range(3000):
    obs, done = game.at, False
    while not done:
        a = random.randrange(2) if random.random() < 0.2 else int(Q[obs].argmax())
        reward, new_obs, done = game.play_a_frame(a)
        Q[obs, a] += alpha * (reward + gamma * Q[new_obs].max() - Q[obs, a])
        obs = new_obs
"""


def test_a_step_of_any_name_may_end_on_a_live_state(tmp_path):
    assert verified(tmp_path, IMPORTS + STARTS_AGAIN, "q_learning").code == "terminal-bootstrap"


A_WALK = """
def step(state, action):
    return np.array([(state[0] + 1) % 2, (state[1] + action) % 5]), -1.0

alpha, gamma = 0.5, 1.0
for _ in range(100):
    place = np.zeros(2, dtype=int)
    for _ in range(30):
        place, reward = step(place, random.randrange(2))
        cost = alpha * gamma * reward
"""


def test_a_position_that_follows_a_formula_is_no_wrong_table(tmp_path):
    assert verified(tmp_path, IMPORTS + A_WALK).verdict == "inconclusive"
