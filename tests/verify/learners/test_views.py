"""Forms that the books give beside the usual one. Each is written here from its definition."""

import random

import numpy as np
import pytest

import mdpsolve as ms


def episode_of(env):
    (state, _), done, steps = env.reset(), False, []
    while not done:
        after, reward, terminated, truncated, _ = env.step(action := 0)
        steps.append((state, action, reward, after, terminated))
        state, done = after, terminated or truncated
    return steps


def lambda_return(v, steps, gamma, lambda_):
    """The weighted mean of the n-step returns."""
    (_, _, rewards, afters, ends), ages = map(np.array, zip(*steps, strict=True)), np.arange(len(steps))
    returns = np.cumsum(gamma**ages * rewards) + gamma ** (ages + 1) * v[afters] * ~ends
    weights = lambda_**ages * np.where(ages == ages[-1], 1, 1 - lambda_)
    return np.dot(weights, returns)


def forward(v, steps, gamma, alpha, lambda_):
    targets = [lambda_return(v, steps[t:], gamma, lambda_) for t in range(len(steps))]
    for (state, *_), target in zip(steps, targets, strict=True):
        v[state] += alpha * (target - v[state])


def offline(v, steps, gamma, alpha, lambda_):
    before = v.copy()
    for t, (state, *_) in enumerate(steps):
        v[state] += alpha * (lambda_return(before, steps[t:], gamma, lambda_) - before[state])


def true_online(v, steps, gamma, alpha, lambda_):
    trace, old = np.zeros_like(v), 0
    for state, _, reward, after, terminated in steps:
        now, ahead, feature = v[state], v[after] * (not terminated), np.eye(len(v))[state]
        trace = gamma * lambda_ * trace + (1 - alpha * gamma * lambda_ * trace[state]) * feature
        v += alpha * (reward + gamma * ahead - old) * trace - alpha * (now - old) * feature
        old = ahead


@pytest.mark.parametrize(("form", "said"), [(forward, "forward"), (offline, "offline"), (true_online, "true online")])
@pytest.mark.parametrize("slip", [1, 0.9])
def test_each_view_of_lambda_passes_unless_its_lambda_is_off(form, said, slip):
    def train(env, *, episodes, gamma, alpha, lambda_):
        v = np.zeros(env.observation_space.n)
        for _ in range(episodes):
            form(v, episode_of(env), gamma, alpha, lambda_ * slip)
        return v

    report = ms.verify_learner(train, "td_lambda")
    assert (report.verdict, said in " ".join(report.remarks)) == (("pass", True) if slip == 1 else ("fail", False))


def q_learning(kind=float, order=None, shown=lambda q: q):
    def train(env, episodes, gamma, alpha, epsilon):
        q = np.zeros((env.observation_space.n, env.action_space.n), kind)

        def choose(state):
            return random.randrange(len(q[state])) if random.random() < epsilon else int(q[state].argmax())

        for _ in range(episodes):
            (state, _), done, steps = env.reset(), False, []
            while not done:
                after, reward, terminated, truncated, _ = env.step(action := choose(state))
                steps.append((state, action, reward, after, terminated))
                done = terminated or truncated
                for s, a, r, s2, end in steps[-1:] if order is None else steps[::order] * done:
                    q[s, a] += alpha * (r + gamma * q[s2].max() * (not end) - q[s, a])
                state = after
        return shown(q)

    return train


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"shown": lambda q: 100 * q / (1 + abs(q).max())}, "pass"),
        ({"kind": np.float16}, "inconclusive"),
        ({"order": 1}, "inconclusive"),
        ({"order": -1}, "inconclusive"),
    ],
)
def test_what_a_last_table_cannot_tell_from_a_bug_is_no_fail(options, verdict):
    assert ms.verify_learner(q_learning(**options), "q_learning").verdict == verdict


@pytest.mark.parametrize("is_clipped", [False, True])
def test_rewards_that_it_scales_or_clips_on_purpose_are_no_fail(is_clipped):
    def scaled(reward, reward_scale=0.01):
        return reward_scale * reward

    own = (lambda reward: np.clip(reward, -1, 1)) if is_clipped else scaled

    def train(env, episodes, gamma, alpha):
        v = np.zeros(env.observation_space.n)
        for _ in range(episodes):
            for state, _, reward, after, terminated in episode_of(env):
                v[state] += alpha * (own(reward) + gamma * v[after] * (not terminated) - v[state])
        return v

    assert ms.verify_learner(train, "td0").verdict == "inconclusive"


def test_dyna_q_may_plan_from_a_sample_of_the_pairs_that_it_knows():
    def train(env, *, episodes, gamma, alpha, epsilon, planning):
        q, model = np.zeros((env.observation_space.n, env.action_space.n)), {}
        for _ in range(episodes):
            (state, _), done = env.reset(), False
            while not done:
                action = random.randrange(len(q[state])) if random.random() < epsilon else int(q[state].argmax())
                after, reward, terminated, truncated, _ = env.step(action)
                model[state, action] = reward, after, terminated
                for pair in [(state, action), *random.sample([*model], min(planning, len(model)))]:
                    paid, there, ends = model[pair]
                    q[pair] += alpha * (paid + gamma * q[there].max() * (not ends) - q[pair])
                state, done = after, terminated or truncated
        return q

    assert ms.verify_learner(train, "dyna_q")
