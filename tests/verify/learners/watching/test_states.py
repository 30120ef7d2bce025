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


def test_on_continuous_states_of_its_own_a_terminal_may_share_a_bin(tmp_path):
    learners = {
        "right": one_step(**ON_THE_SLOPE, after="epsilon *= 0.985").replace("epsilon=0.2", "epsilon=1"),
        "bootstraps": one_step(**ON_THE_SLOPE, target="r + gamma * ahead"),
    }
    found = verdicts(verified(tmp_path, script(learners, SLOPE)))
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
