"""Small agents in the shapes that people write. `bug` switches a mistake on."""

import random
from collections import defaultdict

import numpy as np


def pick(row, epsilon):
    return random.randrange(len(row)) if random.random() < epsilon else int(np.argmax(row))


def wrong(owner, bug):
    return type(owner.__name__, (owner,), {"bug": bug})


class Plain:
    bug = None

    def __init__(self, state_size, action_size, lr=0.1, discount_factor=0.99, eps=0.1):
        self.q_table = np.zeros((state_size, action_size))
        self.visits = np.zeros((state_size, action_size))
        self.lr, self.discount_factor, self.eps = lr, discount_factor, eps

    def best_action(self, state):
        return int(np.argmax(self.q_table[state]))

    def choose_action(self, state):
        return pick(self.q_table[state], 1 - self.eps if self.bug == "inverted" else self.eps)

    def learn(self, s, a, r, s_, done):
        self.visits[s, a] += 1
        ahead = self.q_table[s_].min() if self.bug == "min" else self.q_table[s_].max()
        ahead *= 1 if self.bug == "no discount" else self.discount_factor
        self.q_table[s, a] += self.lr * (r + ahead * (not done) - self.q_table[s, a])


class Decaying:
    """Its decay has no default, and is subtracted."""

    bug = None

    def __init__(self, env, learning_rate, initial_epsilon, epsilon_decay, final_epsilon, discount_factor=0.95):
        self.values = defaultdict(lambda: np.zeros(env.action_space.n))
        self.alpha, self.gamma = learning_rate, discount_factor
        self.epsilon, self.epsilon_decay, self.final_epsilon = initial_epsilon, epsilon_decay, final_epsilon

    def get_action(self, obs):
        return pick(self.values[obs], self.epsilon)

    def update(self, obs, action, reward, terminated, truncated, next_obs):
        ended = terminated or (truncated and self.bug == "time limit")
        target = reward + self.gamma * self.values[next_obs].max() * (not ended)
        self.values[obs][action] += self.alpha * (target - self.values[obs][action])

    def decay_epsilon(self):
        self.epsilon = max(self.final_epsilon, self.epsilon - self.epsilon_decay)


class Sarsa:
    """Its numbers are attributes, its actions a list, and it is told of the end by a special state."""

    bug = None

    def __init__(self, actions):
        self.actions, self.table = actions, defaultdict(float)
        self.step_size, self.discount, self.epsilon = 0.01, 0.9, 0.1

    def act(self, state):
        return pick([self.table[str(state), action] for action in self.actions], self.epsilon)

    def observe(self, s1, s2, reward, a1, a2):
        a2 = a1 if self.bug == "same action" else a2
        ahead = 0 if s2 == "terminal" else self.table[str(s2), a2]
        self.table[str(s1), a1] += self.step_size * (reward + self.discount * ahead - self.table[str(s1), a1])


class DrawsAhead(Plain):
    def learn(self, prev_state, action, reward, state, done):
        following = self.choose_action(state)
        target = reward + self.discount_factor * self.q_table[state, following] * (not done)
        self.q_table[prev_state, action] += self.lr * (target - self.q_table[prev_state, action])
        return None if self.bug == "forgets it" else following


class Greedy(Plain):
    """Its epsilon is the chance of the greedy action."""

    def __init__(self, n_states, n_actions, learning_rate=0.01, reward_decay=0.9, e_greedy=0.9):
        super().__init__(n_states, n_actions, learning_rate, reward_decay, 1 - e_greedy)


class OnAGrid(Plain):
    def __init__(self, alpha, gamma, epsilon):
        super().__init__(0, 0, alpha, gamma, epsilon)
        self.q_table, self.visits = np.zeros((4, 12, 4)), defaultdict(int)

    def learn(self, state, action, reward, next_state, done):
        row, column = state
        target = reward + self.discount_factor * self.q_table[next_state].max() * (not done)
        self.q_table[row, column, action] += self.lr * (target - self.q_table[row, column, action])


class Glue:
    bug = None

    def agent_init(self, agent_info):
        self.q = np.zeros((agent_info["num_states"], agent_info["num_actions"]))
        self.epsilon, self.step_size = agent_info["epsilon"], agent_info.get("step_size", 0.5)
        self.discount = agent_info["discount"]

    def agent_start(self, observation):
        self.last = observation, pick(self.q[observation], self.epsilon)
        return self.last[1]

    def agent_step(self, reward, observation):
        self.q[self.last] += self.step_size * (reward + self.discount * self.q[observation].max() - self.q[self.last])
        self.last = observation, pick(self.q[observation], self.epsilon)
        return self.last[1]

    def agent_end(self, reward):
        if self.bug != "no last update":
            self.q[self.last] += self.step_size * (reward - self.q[self.last])


class _Framework:
    def __init__(self, actionFn=None, numTraining=100, epsilon=0.5, alpha=0.5, gamma=1):
        self.getLegalActions, self.left = actionFn, numTraining
        self.epsilon, self.alpha, self.discount = epsilon, alpha, gamma

    def stopEpisode(self):
        self.left -= 1
        if self.left <= 0:
            self.epsilon = self.alpha = 0


class WithLegalActions(_Framework):
    bug = None

    def __init__(self, **args):
        super().__init__(**args)
        self.qValues = {}

    def getValue(self, state):
        values = [self.qValues.get((state, action), 0) for action in self.getLegalActions(state)]
        return max([*values, 0]) if self.bug == "max from 0" else max(values, default=0)

    def getAction(self, state):
        legal = self.getLegalActions(state)
        return legal[pick([self.qValues.get((state, action), 0) for action in legal], self.epsilon)]

    def update(self, state, action, nextState, reward):
        old = self.qValues.get((state, action), 0)
        self.qValues[state, action] = old + self.alpha * (reward + self.discount * self.getValue(nextState) - old)


class Trains(Plain):
    def __init__(self, env, episodes=500, **others):
        super().__init__(env.observation_space.n, env.action_space.n, **others)
        self.env, self.episodes = env, episodes

    def evaluate(self):
        self.env.reset()
        return self.env.step(0)

    def train(self, verbose=True):
        for _ in range(self.episodes):
            (state, _), terminated, truncated = self.env.reset(), False, False
            while not (terminated or truncated):
                action = self.choose_action(state)
                after, reward, terminated, truncated, _ = self.env.step(action)
                self.learn(state, action, reward, after, terminated or (truncated and self.bug == "time limit"))
                state = after


class WholeEpisode:
    bug = None

    def __init__(self, nA, gamma=1.0, epsilon=0.1):
        self.Q, self.returns = defaultdict(lambda: [0.0] * nA), defaultdict(list)
        self.gamma, self.epsilon = gamma, epsilon

    def select_action(self, state):
        return pick(self.Q[state], self.epsilon)

    def update(self, episode):
        total = 0
        for reward, state, action in reversed(episode):
            total = reward + total * (1 if self.bug == "no discount" else self.gamma)
            self.returns[state, action].append(total)
            self.Q[state][action] += (total - self.Q[state][action]) / len(self.returns[state, action])


class Stores(WholeEpisode):
    def __init__(self, nA, gamma=1.0, epsilon=0.1):
        super().__init__(nA, gamma, epsilon)
        self.memory = []

    def remember(self, state, action, reward):
        self.memory.append((reward, state, action))

    def update(self):
        WholeEpisode.update(self, self.memory)

    def clear_memory(self):
        self.memory = []


class Traces:
    bug = None

    def __init__(self, n_states, n_actions, alpha, gamma, epsilon, lam):
        self.Q, self.E = np.zeros((n_states, n_actions)), np.zeros((n_states, n_actions))
        self.alpha, self.gamma, self.epsilon, self.lam = alpha, gamma, epsilon, lam

    def reset(self):
        self.Q = np.zeros_like(self.Q)

    def reset_traces(self):
        self.E *= self.bug == "traces kept"

    def policy(self, state):
        return pick(self.Q[state], self.epsilon)

    def update(self, state, action, reward, next_state, next_action, done):
        error = reward + self.gamma * self.Q[next_state, next_action] * (not done) - self.Q[state, action]
        self.E[state, action] += 1
        self.Q += self.alpha * error * self.E
        self.E *= self.gamma * self.lam


class Predicts:
    bug = None

    def __init__(self, n_states, alpha=0.1):
        self.V, self.alpha = np.zeros(n_states), alpha

    def update(self, state, reward, next_state, done):
        gamma = 0.9
        target = reward + gamma * self.V[next_state] * (not done)
        self.V[state] += self.alpha * (target - self.V[state] * (self.bug != "old not subtracted"))


class Bins(Plain):
    def __init__(self, env, buckets=(1, 1, 6, 12), alpha=0.1, gamma=0.9, epsilon=0.1):
        super().__init__(0, 0, alpha, gamma, epsilon)
        self.widths = (env.observation_space.high - env.observation_space.low) / buckets
        self.q_table, self.visits = np.zeros((*buckets, env.action_space.n)), defaultdict(int)

    def discretize(self, obs):
        return tuple((obs // self.widths).astype(int))

    def choose_action(self, obs):
        return super().choose_action(self.discretize(obs))

    def learn(self, obs, action, reward, next_obs, done):
        ahead = self.q_table[self.discretize(next_obs)].max() * (not done or self.bug == "bootstraps")
        pair = (*self.discretize(obs), action)
        self.q_table[pair] += self.lr * (reward + self.discount_factor * ahead - self.q_table[pair])


class DecaysOnItsClass(Plain):
    chance = 1

    def __init__(self, state_size, action_size, lr=0.1, discount_factor=0.99):
        self.q_table, self.visits = np.zeros((2, state_size, action_size))
        self.lr, self.discount_factor = lr, discount_factor

    def choose_action(self, state):
        DecaysOnItsClass.chance *= 0.99
        return pick(self.q_table[state], DecaysOnItsClass.chance)


class OneMethod(Plain):
    """It learns from the last step as it chooses the next."""

    learn = choose_action = last = None

    def act(self, state, reward, done):
        if self.last:
            ahead = self.q_table[state].min() if self.bug == "min" else self.q_table[state].max()
            self.q_table[self.last] += self.lr * (
                reward + self.discount_factor * ahead * (not done) - self.q_table[self.last]
            )
        action = pick(self.q_table[state], self.eps)
        self.last = None if done else (state, action)
        return action


class AsksItsEnvironment(Plain):
    """Its `step` gives the reward alone."""

    def train(self, env, episodes):
        for _ in range(episodes):
            env.reset()
            state = env.state()
            while not env.done():
                action = self.choose_action(state)
                reward = env.step(action)
                if not (self.bug == "stops short" and env.done()):
                    self.learn(state, action, reward, env.state(), env.done())
                state = env.state()


class InsistsOnTheNextAction(Plain):
    def learn(self, s, a, r, s_, done, next_action=None):
        if next_action is None:
            raise ValueError("SARSA needs the next action")
        ahead = self.discount_factor * self.q_table[s_, next_action] * (not done)
        self.q_table[s, a] += self.lr * (r + ahead - self.q_table[s, a])


class WarmsUp(Plain):
    played = 0

    def choose_action(self, state):
        return pick(self.q_table[state], 1 if self.played < 100 else self.eps * (2 if self.bug == "doubles" else 1))

    def end_episode(self):
        self.played += 1


class InSections(Plain):
    def __init__(self, n_states, n_actions, config):
        super().__init__(n_states, n_actions, config["rates"]["alpha"], config["gamma"], config["rates"]["epsilon"])


class LeavesItsTraces(Plain):
    """Its loop must clear them."""

    def __init__(self, n_states, n_actions, lr, gamma, eps, trace_decay_rate):
        super().__init__(n_states, n_actions, lr, gamma, eps)
        self.__lam, self.eligibility = trace_decay_rate, 0 * self.q_table

    def learn(self, s, a, r, s_, a_, done):
        error = r + self.discount_factor * self.q_table[s_, a_] * (not done) - self.q_table[s, a]
        self.eligibility[s, a] += 1
        self.q_table += self.lr * error * self.eligibility
        self.eligibility *= self.__lam * (1 if self.bug == "no discount" else self.discount_factor)


class PlansApart(Plain):
    """Its loop must let it remember and plan."""

    model = None

    def update_model(self, s, a, r, s_, done):
        self.model = (self.model or {}) | {(s, a): (r, s_, done)}

    def plan(self, n_planning):
        for _ in range(n_planning - (self.bug == "one short")):
            pair = random.choice([*self.model])
            Plain.learn(self, *pair, *self.model[pair])


class Table:
    def __init__(self, shape, alpha, gamma):
        self.q, self.alpha, self.gamma = np.zeros(shape), alpha, gamma

    def improve(self, s, a, r, s_, done):
        self.q[s][a] += self.alpha * (r + self.gamma * self.q[s_].max() * (not done) - self.q[s][a])


class Delegates:
    """Its table updates itself, and `r` is also a row."""

    def __init__(self, rows, cols, n_actions, alpha, gamma, epsilon):
        self.table, self.epsilon = Table((rows, cols, n_actions), alpha, gamma), epsilon

    def select_action(self, state):
        r, c = state
        return pick(self.table.q[r, c], self.epsilon)

    def step(self, state, action, reward, next_state, done):
        self.table.improve(state, action, reward, next_state, done)
