import numpy as np
import pytest

import mdpsolve as ms
from mdpsolve.verify.learners.drivers.candidates import candidates
from mdpsolve.verify.learners.drivers.rehearsing.rehearsal import Stage
from mdpsolve.verify.learners.harness.adapter import Adapter
from mdpsolve.verify.learners.harness.user_code import contained
from tests.verify.learners.drivers import agents
from tests.verify.learners.drivers.agents import Plain, wrong

SHAPES = [
    (Plain, "q_learning", "inverted", "exploration", "our loop, which calls choose_action(state) and learn(s, a, r,"),
    (agents.Decaying, "q_learning", "time limit", "time-limit", "decay_epsilon() after each"),
    (agents.Sarsa, "sarsa", "same action", "backup", "observe(s1, s2, reward, a1, a2)"),
    (agents.DrawsAhead, "sarsa", "forgets it", "next-action", "read from agent.q_table"),
    (agents.Bins, "q_learning", "bootstraps", "terminal-bootstrap", "'discretize'"),
    (agents.Glue, "q_learning", "no last update", "last-step", "agent_end(reward)"),
    (agents.WithLegalActions, "q_learning", "max from 0", "zero", "getAction(state)"),
    (agents.Trains, "q_learning", "time limit", "time-limit", "its own method train"),
    (agents.WholeEpisode, "mc_control", "no discount", "discount", "update(episode) after each"),
    (agents.Traces, "sarsa_lambda", "traces kept", "traces", "calls reset_traces() before each"),
    (agents.OneMethod, "q_learning", "min", "backup", "act(state, reward, done)"),
    (agents.AsksItsEnvironment, "q_learning", "stops short", "last-step", "expects one value from step()"),
    (agents.WarmsUp, "q_learning", "doubles", "exploration", "acts at random for about"),
    (agents.LeavesItsTraces, "sarsa_lambda", "no discount", "discount", "clears 'eligibility', so we did"),
    (agents.PlansApart, "dyna_q", "one short", "planning", "update_model(s, a, r, s_, done) and plan()"),
    (agents.Predicts, "td0", "old not subtracted", "arithmetic", "gamma = 0.9 was replaced"),
]


@pytest.mark.parametrize(
    ("owner", "algorithm", "bug", "code", "said"), SHAPES, ids=[each[0].__name__ for each in SHAPES]
)
def test_an_agent_passes_with_a_word_on_how_it_was_driven_and_its_mutant_fails(owner, algorithm, bug, code, said):
    report = ms.verify_learner(owner, algorithm, masks=owner is agents.WithLegalActions)
    assert report and said in str(report)
    report = ms.verify_learner(wrong(owner, bug), algorithm)
    assert (report.verdict, report.code) == ("fail", code), report


@pytest.mark.parametrize(
    ("owner", "algorithm"),
    [
        (agents.Greedy, "q_learning"),
        (agents.OnAGrid, "q_learning"),
        (agents.Stores, "mc_control"),
        (agents.InsistsOnTheNextAction, "sarsa"),
        (agents.InSections, "q_learning"),
        (agents.Delegates, "q_learning"),
    ],
)
def test_an_unusual_convention_is_no_bug(owner, algorithm):
    assert ms.verify_learner(owner, algorithm)


def test_a_trained_instance_is_judged_afresh_and_left_as_it_was():
    agent = Plain(6, 4, lr=0.2)
    agent.q_table += np.arange(4)
    assert ms.verify_learner(agent, "q_learning")
    assert agent.lr == 0.2 and agent.q_table.tolist() == [[0, 1, 2, 3]] * 6 and not agent.visits.any()


class TwoUpdates(Plain):
    learn = None

    def first_way(self, state, action, reward, next_state, done):
        self.q_table[state, action] = reward

    def second_way(self, state, action, reward, next_state, done):
        Plain.learn(self, state, action, reward, next_state, done)


class TwoStates(Plain):
    def learn(self, obs, action, reward, state, done):
        Plain.learn(self, state, action, reward, obs, done)


@pytest.mark.parametrize(
    ("owner", "names"), [(TwoUpdates, {"update": "second_way"}), (TwoStates, {"next_state": "obs"})]
)
def test_what_is_ambiguous_is_asked_for_and_fails_nobody(owner, names):
    report = ms.verify_learner(owner, "q_learning")
    assert (report.verdict, report.code) == ("inconclusive", "adapter") and f"--name {next(iter(names))}=" in str(
        report
    )
    assert Adapter(owner, ["episodes"], ["gamma", "alpha", "epsilon"], names).spelling["alpha"] == "lr"


def test_a_failure_that_a_method_we_left_out_could_explain_is_inconclusive():
    class Agent(agents.Traces):
        reset_traces = None

        def wipe(self):
            self.E[:] = 0

    report = ms.verify_learner(Agent, "sarsa_lambda")
    assert report.verdict == "inconclusive" and "never calls 'wipe'" in str(report)


def test_an_agent_that_numbers_the_states_in_its_own_way_is_not_failed():
    class Agent(Plain):
        def choose_action(self, state):
            return super().choose_action(state - 1)

        def learn(self, s, a, r, s_, done):
            super().learn(s - 1, a, r, s_ - 1, done)

    report = ms.verify_learner(Agent, "q_learning")
    assert report.verdict == "inconclusive" and "another row" in str(report)


def test_an_agent_that_knows_its_goal_by_heart_is_not_failed():
    class Agent(Plain):
        def learn(self, s, a, r, s_, done):
            super().learn(s, a, r, s_, done or s_ == 2)

    report = ms.verify_learner(Agent, "q_learning")
    assert report.verdict == "inconclusive"


def test_a_slice_after_the_next_state_is_no_test_for_none():
    class Agent(Plain):
        def learn(self, s, a, r, s_):
            assert len(self.q_table[s_, :]) == self.q_table.shape[1]
            super().learn(s, a, r, s_, False)

    assert 0 not in driven(Agent)[1][2:]


def test_a_next_state_that_a_comprehension_reads_is_none_at_the_end():
    class Agent(Plain):
        def learn(self, s, a, r, s_):
            super().learn(s, a, r, s if s_ is None else max(s_ for _ in "x"), s_ is None)

    assert ms.verify_learner(Agent, "q_learning", strict=True)


def driven(owner):
    """How it is called, and the greedy actions that it takes where the first is by far the worst."""
    with contained():
        adapter = Adapter(owner, ["episodes"], ["gamma", "alpha", "epsilon"], None, "q_learning")
        stage = Stage(adapter.sizes or (3, 2), [0], lambda _, action: -100.0 if action == 0 else 100.0)
        adapter(stage, {"episodes": 4, "gamma": 0.0, "alpha": 1.0, "epsilon": 0.0, "seed": 1})
    return adapter, stage.actions


def test_a_method_that_takes_a_table_is_given_the_agents_own():
    class Agent(Plain):
        def choose_action(self, state, Q):
            assert Q is self.q_table
            return super().choose_action(state)

    assert 0 not in driven(Agent)[1][2:]


def test_actions_that_an_agent_names_itself_are_numbered():
    class Agent(Plain):
        actions = ("up", "down", "left", "right")

        def __init__(self, n_states, lr):
            super().__init__(n_states, 4, lr)

        def choose_action(self, state):
            return self.actions[super().choose_action(state)]

        def learn(self, s, a, r, s_, done):
            super().learn(s, self.actions.index(a), r, s_, done)

    assert driven(Agent)[0].sizes[1] == 4


def test_traces_that_no_method_clears_and_that_we_cannot_find_may_be_cleared_by_the_users_loop():
    class Agent(agents.Traces):
        reset_traces = None
        E = property(lambda self: self.credit, lambda self, table: vars(self).update(credit=table))

    with contained():
        assert (
            "your loop may"
            in Adapter(Agent, ["episodes"], ["gamma", "alpha", "epsilon", "lambda_"], None).doubts["traces"]
        )


def test_what_the_constructor_leaves_to_later_calls_is_supplied():
    class Agent(Plain):
        def __init__(self, lr=0.1, discount_factor=0.9, eps=0.1):
            self.lr, self.discount_factor, self.eps, self.q_table = lr, discount_factor, eps, None

        def moves(self, count):
            self.n_actions = count

        def build(self, n_states):
            self.q_table, self.visits = np.zeros((2, n_states, self.n_actions))

    assert "We called build first." in driven(Agent)[0].remarks


def test_an_epsilon_that_a_schedule_overwrites_is_not_held_to_our_value():
    class Agent(Plain):
        def end_episode(self, episode):
            self.eps = 1 / (episode + 1)

    assert "epsilon" not in driven(Agent)[0].spelling


def test_a_step_may_be_one_tuple_that_is_taken_apart_by_number():
    class Agent(Plain):
        def learn(self, trajectory):
            s = trajectory[0]
            r = trajectory[1]
            a = trajectory[2]
            s_pr = trajectory[3]
            Plain.learn(self, s, a, r, s_pr, False)

    adapter, actions = driven(Agent)
    assert 0 not in actions[2:] and "update" not in adapter.doubts


def test_a_method_that_learns_from_other_data_is_left_out_and_named():
    class Agent(Plain):
        def pretrain(self, lessons):
            for state, action in lessons:
                self.q_table[state, action] = 1

    assert "never calls 'pretrain'" in driven(Agent)[0].doubts["update"]


def test_a_state_may_be_taken_as_a_row_and_a_column():
    class Agent:
        def __init__(self, n_rows, n_cols, n_actions):
            self.Q = np.zeros((n_rows, n_cols, n_actions))

        def choose_action(self, r, c):
            return self.Q[r, c].argmax()

        def learn(self, x, y, a, reward, nx, ny):
            self.Q[x, y, a] = reward + 0 * self.Q[nx, ny].max()

    assert 0 not in driven(Agent)[1][2:]


def test_a_mistyped_setting_is_set_and_an_unknown_one_is_measured():
    class Agent:
        def __init__(self, n_states, n_actions, learing_rate, eplison, patience):
            self.Q, self.numbers = np.zeros((n_states, n_actions)), (learing_rate, eplison, patience)

        def choose_action(self, state):
            return agents.pick(self.Q[state], self.numbers[1])

        def learn(self, s, a, r, s_, done):
            self.Q[s, a] += self.numbers[0] * (r + self.numbers[2] * max(self.Q[s_]) * (not done) - self.Q[s, a])

    report = ms.verify_learner(Agent, "q_learning")
    assert report and "It keeps its own gamma 0.4," in str(report), report


def test_each_of_an_agents_several_updates_is_a_learner():
    class Agent:
        def sarsa_update(self, s, a, r, s2, a2):
            self.Q[s, a] += self.alpha * (r + self.gamma * self.Q[s2, a2] - self.Q[s, a])

        def q_update(self, s, a, r, s2):
            self.Q[s, a] += self.alpha * (r + self.gamma * self.Q[s2].max() - self.Q[s, a])

    assert candidates({"Agent": Agent, "__name__": __name__}).keys() == {"Agent.sarsa_update", "Agent.q_update"}


def test_an_epsilon_that_decays_on_the_class_starts_anew_in_each_run():
    report = ms.verify_learner(agents.DecaysOnItsClass, "q_learning")
    assert report and agents.DecaysOnItsClass.chance == 1, report


def test_an_expectation_may_follow_a_schedule_by_a_counter_of_any_name():
    class Agent(Plain):
        def __init__(self, state_size, action_size, lr=0.1, discount_factor=0.99):
            self.q_table, self.lr, self.discount_factor = np.zeros((state_size, action_size)), lr, discount_factor
            self.eps, self.k = 1.0, 1

        def learn(self, s, a, r, s_, done):
            ahead = (1 - self.eps) * self.q_table[s_].max() + self.eps * self.q_table[s_].mean()
            self.q_table[s, a] += self.lr * (r + self.discount_factor * ahead * (not done) - self.q_table[s, a])
            if done:
                self.k += 1
                self.eps = 1 / self.k

    report = ms.verify_learner(Agent, "expected_sarsa")
    assert report and "overwrites its eps" in str(report), report


def test_a_parameter_of_any_name_is_the_environment_if_it_is_used_as_one():
    class Agent(Plain):
        def __init__(self, umwelt):
            super().__init__(umwelt.observation_space.n, umwelt.action_space.n)

    assert 0 not in driven(Agent)[1][2:]


def test_a_small_epsilon_that_is_written_into_an_expectation_is_measured():
    class Agent:
        def __init__(self, n_states, n_actions):
            self.Q = np.zeros((n_states, n_actions))

        def choose_action(self, state):
            return agents.pick(self.Q[state], 0.005)

        def learn(self, s, a, r, s_, done):
            ahead = 0.995 * self.Q[s_].max() + 0.005 * self.Q[s_].mean()
            self.Q[s, a] += 0.01 * (r + 0.85 * ahead * (not done) - self.Q[s, a])

    report = ms.verify_learner(Agent, "expected_sarsa")
    assert report and "Its target has epsilon = 0.005" in str(report), report


def test_a_method_that_resets_the_training_is_not_taken_for_one_that_trains():
    class Agent(Plain):
        def reset_training(self):
            self.q_table = np.zeros_like(self.q_table)

    assert 0 not in driven(Agent)[1][2:]


@pytest.mark.parametrize("algorithm", ["q_learning", None])
def test_an_action_of_its_own_environment_is_no_fail_whether_or_not_the_algorithm_is_named(algorithm):
    class Agent(Plain):
        def choose_action(self, state):
            return 7 if len(self.q_table[state]) < 8 else super().choose_action(state)

    assert ms.verify_learner(Agent, algorithm).verdict == "inconclusive"


def test_a_broken_attempt_to_clear_its_traces_is_not_made_good_by_our_loop():
    class Agent(agents.LeavesItsTraces):
        def learn(self, s, a, r, s_, a_, done):
            super().learn(s, a, r, s_, a_, done)
            if done:
                self.eligibilty = np.zeros(self.q_table.shape)

    assert not ms.verify_learner(Agent, "sarsa_lambda")


def test_a_result_that_is_dropped_may_be_a_broken_attempt_to_clear_its_traces():
    class Agent(agents.LeavesItsTraces):
        def learn(self, s, a, r, s_, a_, done):
            super().learn(s, a, r, s_, a_, done)
            if done:
                self.eligibility * 0

    assert not ms.verify_learner(Agent, "sarsa_lambda")


def test_an_expectation_with_its_own_epsilon_is_not_failed_for_the_one_that_we_gave_its_choices():
    class Agent:
        def __init__(self, n_states, n_actions, alpha, gamma):
            self.Q, self.alpha, self.gamma = np.zeros((n_states, n_actions)), alpha, gamma

        def choose_action(self, state, epsilon):
            return agents.pick(self.Q[state], epsilon)

        def learn(self, s, a, r, s_, done):
            ahead = 0.995 * self.Q[s_].max() + 0.005 * self.Q[s_].mean()
            self.Q[s, a] += self.alpha * (r + self.gamma * ahead * (not done) - self.Q[s, a])

    report = ms.verify_learner(Agent, "expected_sarsa")
    assert report and "Its target has epsilon = 0.005" in str(report), report
    assert not ms.verify_learner(Agent, "expected_sarsa", strict=True)


@pytest.mark.parametrize(("following", "code"), [("self.a", ""), ("a", "backup")])
def test_an_agent_may_take_each_step_itself_and_leave_the_loop_to_its_caller(following, code):
    class Agent:
        def __init__(self, env, alpha, gamma, epsilon):
            self.env, self.Q = env, np.zeros((env.observation_space.n, env.action_space.n))
            self.alpha, self.gamma, self.epsilon = alpha, gamma, epsilon

        def reset(self, s):
            self.a = agents.pick(self.Q[s], self.epsilon)

        def advance(self, s):
            s_, r, terminated, _, _ = self.env.step(a := self.a)
            self.a = agents.pick(self.Q[s_], self.epsilon)
            ahead = self.Q[s_, a if following == "a" else self.a] * (not terminated)
            self.Q[s, a] += self.alpha * (r + self.gamma * ahead - self.Q[s, a])

    assert ms.verify_learner(Agent, "sarsa").code == code


def test_rows_that_are_one_list_fail():
    class Agent(Plain):
        def __init__(self, n_states, n_actions):
            super().__init__(n_states, n_actions)
            self.q_table = [np.zeros(n_actions)] * n_states

        def learn(self, s, a, r, s_, done):
            self.q_table[s][a] += 0.1 * (r + 0.9 * self.q_table[s_].max() * (not done) - self.q_table[s][a])

    assert "one object" in ms.verify_learner(Agent, "q_learning").reasons[0]


@pytest.mark.parametrize(("name", "code"), [("BlackjackAgent", "terminal-bootstrap"), ("LakeAgent", "")])
def test_an_agent_that_is_named_for_blackjack_may_not_rely_on_a_terminals_row(name, code):
    def learn(self, s, a, r, s_):
        self.q_table[s, a] += self.lr * (r + self.discount_factor * self.q_table[s_].max() - self.q_table[s, a])

    learn.__qualname__ = f"{name}.learn"
    assert ms.verify_learner(type(name, (Plain,), {"learn": learn}), "q_learning").code == code


def test_a_mode_that_is_compared_with_the_word_step_is_no_environment():
    class Agent(Plain):
        def choose_action(self, state, mode):
            return super().choose_action(state) if mode == "epsilon-greedy" else None

        def render(self, mode):
            return mode == "step"

    assert ms.verify_learner(Agent, "q_learning")


def test_a_step_size_that_is_0_after_the_first_visit_is_no_schedule():
    class Agent(Plain):
        def learn(self, s, a, r, s_, done):
            if (s, a) not in vars(self).setdefault("seen", set()):
                self.seen.add((s, a))
                super().learn(s, a, r, s_, done)

    report = ms.verify_learner(Agent, "q_learning")
    assert report.code == "step-size" and "once, and never again" in report.reasons[0], report


def test_an_agent_may_name_its_rates_by_letters_and_ask_a_grid_for_its_size():
    class Agent:
        def __init__(self, env):
            self.q, self.a, self.g, self.e = np.zeros((env.size[0], env.size[1], env.get_action_space())), 0.1, 0.9, 0.2

        def act(self, state):
            return np.random.randint(self.q.shape[2]) if np.random.rand() < self.e else self.q[state].argmax()

        def observe(self, state, action, reward, next_state, done):
            ahead = self.q[next_state].max() * (not done)
            self.q[state][action] += self.a * (reward + self.g * ahead - self.q[state][action])

    assert candidates({"__name__": __name__, "Agent": Agent}) == {"Agent": Agent}
    assert ms.verify_learner(Agent, "q_learning")


@pytest.mark.parametrize("seed", range(3))
def test_an_epsilon_may_fall_at_once_to_a_floor_beside_a_step_size_of_one_over_the_visits(seed):
    class Agent:
        def __init__(self, n_states, n_actions, gamma, epsilon):
            self.Q, self.N = np.zeros((2, n_states, n_actions))
            self.gamma, self.epsilon = gamma, epsilon

        def act(self, s):
            return np.random.randint(self.Q.shape[1]) if np.random.rand() < self.epsilon else self.Q[s].argmax()

        def learn(self, s, a, r, s_, done):
            self.N[s, a] += 1
            self.Q[s, a] += (r + self.gamma * self.Q[s_].max() * (not done) - self.Q[s, a]) / self.N[s, a]
            self.epsilon = max(0.08, 0.96 * self.epsilon)

    report = ms.verify_learner(Agent, "q_learning", seed=seed)
    assert report, report


@pytest.mark.parametrize("name", ["update_state_values", "stateValueEstimation"])
def test_a_name_is_not_set_aside_for_letters_that_only_happen_to_spell_test_or_eval(name):
    def train(env, gamma, values):
        state = env.reset()
        values[state] = gamma * env.step(0)[1]

    train.__name__ = name
    assert [*candidates({"__name__": __name__, name: train})] == [name]
    train.__name__ = "run_tests"
    assert not candidates({"__name__": __name__, "run_tests": train})
