"""Learners with the verdicts that follow from their code."""

from tests.verify.learners.watching.programs import monte_carlo, n_step, one_step

TAXI, BLACKJACK, CLIFF = (f"gym.make('{name}')" for name in ("Taxi-v4", "Blackjack-v1", "CliffWalking-v1"))
BY_STATE = "collections.defaultdict(lambda: np.zeros(env.action_space.n))"
SARSA, BOOK = "Q[s2][a2]", "r + gamma * ahead"
RANDOM_TABLE = "np.random.rand(16, 4)"
MASKED = {
    "env": TAXI,
    "setup": "legal = lambda: np.flatnonzero(info['action_mask'])",
    "explore": "random.choice(legal())",
    "greedy": "max(legal(), key=lambda a: Q[s][a])",
}
BINNED = {
    "env": "gym.make('CartPole-v1')",
    "table": "np.zeros((6, 6, 6, 6, 2))",
    "setup": "bins = lambda x: tuple(np.clip((x / [2.4, 3, 0.25, 3] + 1) * 3, 0, 5).astype(int))",
    "state": "bins(s)",
    "next_state": "bins(s2)",
}


def edged(angle):
    """The pole falls at 12 degrees, 0.2094395, and the track ends at 2.4."""
    setup = f"bins = lambda x: (0, 0, np.digitize(x[0], [-2.4, 2.4]), np.digitize(x[2], [-{angle}, 0, {angle}]))"
    return BINNED | {"setup": setup}


def pairs(table):
    row = "[Q.get((s, b), 0.0) for b in range(4)]"
    return {
        "table": table,
        "greedy": f"int(np.argmax({row}))",
        "ahead": f"max({row.replace('(s,', '(s2,')})",
        "update": "Q[s, a] = (1 - alpha) * Q.get((s, a), 0.0) + alpha * target",
    }


def flat(table, key):
    """`key` is that of the pair S, A."""
    here, ahead, taken = (key.replace("S", s).replace("A", a) for s, a in (("s", "b"), ("s2", "b"), ("s", "a")))
    return one_step(
        table=table,
        greedy=f"max(range(4), key=lambda b: Q[{here}])",
        ahead=f"max(Q[{ahead}] for b in range(4))",
        update=f"Q[{taken}] += alpha * (target - Q[{taken}])",
    )


def capped(cap, ends):
    done = f"terminated or truncated or (steps := steps + 1) >= {cap}"
    return one_step(state="s; steps = 0", done=done, target=f"r + gamma * ahead * (not ({ends}))")


def afterwards(steps="path", error="r + gamma * Q[s2].max() * (not end) - Q[s][a]"):
    after = f"for s, a, r, s2, end in {steps}: Q[s][a] += alpha * ({error})"
    return one_step(state="s; path = []", update="path.append((s, a, r, s2, terminated))", after=after)


def double(coin="0.5", ahead="other[s2][own[s2].argmax()]"):
    return one_step(
        setup="Q2 = Q.copy()",
        greedy="int(np.argmax(Q[s] + Q2[s]))",
        shape=f"own, other = (Q, Q2) if random.random() < {coin} else (Q2, Q)",
        ahead=ahead,
        update="own[s][a] += alpha * (target - own[s][a])",
    )


def traces(clears="E[:] = 0", decay="gamma * lam"):
    update = f"E[s][a] += 1\nQ += alpha * (target - Q[s][a]) * E\nE *= {decay}"
    return one_step(setup="E, lam = np.zeros_like(Q), 0.7", ahead=SARSA, update=update, after=clears)


TREE = """last = min(t + 1, T)
G = R[last] + gamma * Q[S[last]].max() * (last < T)
for k in range(last - 1, tau, -1):
    G = R[k] + gamma * (G if A[k] == Q[S[k]].argmax() else Q[S[k]].max())"""


def watkins(cut="Q[s2][a2] < Q[s2].max()"):
    update = f"explores = {cut}\nE[s][a] += 1\nQ += alpha * (target - Q[s][a]) * E\nE *= 0 if explores else gamma * lam"
    return one_step(setup="E, lam = np.zeros_like(Q), 0.7", update=update, after="E[:] = 0")


def weighted(factor):
    update = f"Q[s][a] += W / N[s][a] * (G - Q[s][a])\nif a != Q[s].argmax(): break\nW *= {factor}"
    return monte_carlo(greedy="env.action_space.sample()", before="epsilon = 1", counts="True", update=update)


def dyna(env=CLIFF, recalled="random.choice([*model.items()])", target="pay + gamma * Q[y].max()", **changes):
    update = f"""Q[s][a] += alpha * (target - Q[s][a])
model[s, a] = r, s2
for _ in range(5):
    (x, b), (pay, y) = {recalled}
    Q[x][b] += alpha * ({target} - Q[x][b])"""
    return one_step(env=env, setup="model = {}", update=update, **changes)


TABLES = {
    "lists": (one_step(env=TAXI, table="[[0] * 6 for _ in range(500)]"), "q_learning: pass"),
    "by_state": (one_step(env=BLACKJACK, table=BY_STATE), "q_learning: pass"),
    "by_pair": (one_step(**pairs("{}")), "q_learning: pass"),
    "by_text": (one_step(table=BY_STATE, state="f'<{s}>'", next_state="f'<{s2}>'", ahead=SARSA), "sarsa: pass"),
    "by_place": (
        one_step(table="np.zeros((4, 4, 4), 'float32')", state="divmod(s, 4)", next_state="divmod(s2, 4)"),
        "q_learning: pass",
    ),
    "flat": (flat("np.zeros(64)", "4 * S + A"), "q_learning: pass"),
    "flat_by_action": (flat("[0.0] * 64", "S + 16 * A"), "q_learning: pass"),
    "flat_by_text": (flat("collections.defaultdict(float)", "f'{S}_{A}'"), "q_learning: pass"),
    "transposed": (
        one_step(
            table="np.zeros((4, 16))",
            greedy="Q[:, s].argmax()",
            ahead="Q[:, s2].max()",
            update="Q[a, s] += alpha * (target - Q[a, s])",
        ),
        "q_learning: pass",
    ),
    "named_actions": (
        one_step(
            table="{s: dict.fromkeys('LDRU', 0) for s in range(16)}",
            explore="random.choice('LDRU')",
            greedy="max(Q[s], key=Q[s].get)",
            action="'LDRU'.index(a)",
            ahead="max(Q[s2].values())",
        ),
        "q_learning: pass",
    ),
    "objects": (
        one_step(
            table="[type('Node', (), {})() for _ in range(16)]",
            setup="for node in Q: node.values = [0.0] * 4",
            greedy="int(np.argmax(Q[s].values))",
            ahead="max(Q[s2].values)",
            update="Q[s].values[a] += alpha * (target - Q[s].values[a])",
        ),
        "q_learning: pass",
    ),
    "drawn_lazily": (one_step(table="collections.defaultdict(lambda: np.random.rand(4))"), "q_learning: pass"),
    "drawn_lazily_for_monte_carlo": (
        monte_carlo(before="if episode == 1: Q = collections.defaultdict(lambda: np.random.rand(4))"),
        "mc_control: pass",
    ),
    "drawn_lazily_and_wrong": (
        one_step(table="collections.defaultdict(lambda: np.random.rand(4))", target=BOOK),
        "q_learning: fail (terminal-bootstrap)",
    ),
    "named_at_length": (
        one_step(env=TAXI, state="s if not episode else s2").replace("Q", "Q_taxi"),
        "the learner: fail (transition)",
    ),
    "only_tried": (
        one_step(
            table="collections.defaultdict(lambda: collections.defaultdict(float))",
            greedy="max(Q[s], key=Q[s].get, default=0)",
            ahead="max(Q[s2].values(), default=0)",
        ),
        "q_learning: pass",
    ),
    "rounded": (one_step(update="Q[s][a] = round(Q[s][a] + alpha * (target - Q[s][a]), 4)"), "q_learning: pass"),
    "binned": (one_step(**BINNED), "q_learning: pass"),
    "masked": (one_step(**MASKED, ahead="Q[s2][legal()].max()"), "q_learning: pass"),
    "unmasked_max": (one_step(**MASKED), "q_learning: fail (mask)"),
    "integers": (one_step(table="np.zeros((16, 4), int)", setup="alpha = 0.577"), "q_learning: fail (arithmetic)"),
}

ALGORITHMS = {
    "expected": (
        one_step(ahead="(1 - epsilon) * Q[s2].max() + epsilon * Q[s2].mean()", after="epsilon *= 0.99"),
        "expected_sarsa: pass",
    ),
    "plain_mean": (one_step(ahead="Q[s2].mean()"), "expected_sarsa: fail (backup)"),
    "two_tables": (double(), "double_q_learning: pass"),
    "unfair_coin": (double(coin="0.9"), "double_q_learning: fail (coin)"),
    "other_max": (double(ahead="other[s2].max()"), "double_q_learning: fail (backup)"),
    "drawn_target": (double(ahead="other[s2][a2]"), "double_q_learning: fail (next-action)"),
    "counted_ahead": (
        monte_carlo(
            counts="True",
            update="Q[s][a] += (G - Q[s][a]) / N[s][a]",
        )
        .replace("N[s][a] += W", "pass")
        .replace("path.append(", "N[s][a] += 1; path.append("),
        "mc_control: pass",
    ),
    "last_return": (monte_carlo(update="Q[s][a] = G"), "mc_control: fail (arithmetic)"),
    "traced": (traces(), "sarsa_lambda: pass"),
    "stale_traces": (traces(clears=""), "sarsa_lambda: fail (traces)"),
    "traced_values": (
        one_step(
            table="np.zeros(16)",
            setup="E, lam = np.zeros(16), 0.7",
            explores="True",
            ahead="Q[s2]",
            update="E[s] += 1\nQ += alpha * (target - Q[s]) * E\nE *= gamma * lam",
            after="E[:] = 0",
        ),
        "td_lambda: pass",
    ),
    "cut_traces": (watkins(), "watkins_q_lambda: pass"),
    "always_cut": (watkins("True"), "q_learning: inconclusive (traces)"),
    "uncut_and_stale": (watkins("False").replace("E[:] = 0", ""), "watkins_q_lambda: fail (traces)"),
    "uncut_traces": (watkins("False"), "watkins_q_lambda: fail (traces)"),
    "weighted": (weighted("4"), "off_policy_mc: pass"),
    "misweighted": (weighted("1 / 4"), "off_policy_mc: fail (weight)"),
    "three_steps": (n_step(), "n_step_sarsa: pass"),
    "tree": (n_step(instead=TREE), "tree_backup: pass"),
    "one_gamma": (n_step(discount="gamma"), "n_step_sarsa: fail (window)"),
    "no_tail": (n_step(goes_on="t < T"), "n_step_sarsa: fail (window)"),
    "first_visit": (monte_carlo(), "mc_control: pass"),
    "every_visit": (
        monte_carlo(
            env=f"gym.wrappers.RecordEpisodeStatistics({BLACKJACK}, deque_size=9)",
            counts="True",
            update="Q[s][a] += 0.05 * (G - Q[s][a])",
        ),
        "mc_control: pass",
    ),
    "last_visit": (
        monte_carlo(counts="(s, a) not in [x[:2] for x in path[t + 1 :]]"),
        "mc_control: fail (first-visit)",
    ),
    "fixed_policy": (monte_carlo(greedy="s % 4"), "mc_control: inconclusive (own-exploration)"),
    "evaluates_q": (
        monte_carlo(greedy="s % 4").replace(", epsilon=0.2", "").replace("epsilon", "0.2"),
        "mc_prediction: pass",
    ),
    "last_reward": (
        monte_carlo(env=BLACKJACK, gain="path[-1][2] * gamma ** (len(path) - 1 - t)"),
        "mc_control: pass",
    ),
    "late_discount": (monte_carlo(gain="gamma * (r + G)"), "mc_control: fail (discount)"),
    "stale_and_odd": (watkins("random.random() < 0.1").replace("E[:] = 0", ""), "the learner: fail (traces)"),
}

UPDATES = {
    "weights_of_the_old_state": (
        one_step(ahead="epsilon * Q[s2].mean() + (1 - epsilon) * Q[s2][Q[s].argmax()]"),
        "expected_sarsa: fail (backup)",
    ),
    "keeps_old_episodes": (
        monte_carlo(before="path = earlier if episode > 1 else path; earlier = path", counts="True"),
        "the learner: inconclusive (window)",
    ),
    "undiscounted": (one_step(target="r + ahead * (not terminated)"), "q_learning: fail (discount)"),
    "unsubtracted": (one_step(update="Q[s][a] += alpha * target"), "q_learning: fail (arithmetic)"),
    "swapped": (one_step(update="Q[s][a] = alpha * Q[s][a] + (1 - alpha) * target"), "q_learning: fail (arithmetic)"),
    "argmax": (one_step(ahead="Q[s2].argmax()"), "q_learning: fail (backup)"),
    "from_zero": (one_step(ahead="max(0, *Q[s2])"), "q_learning: fail (zero)"),
    "redrawn": (one_step(ahead=SARSA, next_action="choose(s2)"), "sarsa: fail (next-action)"),
    "ignores_reset": (one_step(env=TAXI, state="0"), "the learner: fail (transition)"),
    "own_start": (one_step(state="env.unwrapped.s = random.randrange(5)"), "q_learning: pass"),
    "and_another_bug": (
        one_step(ahead="Q[s2].argmax()", update="Q[s][a] += alpha * (target - Q[s][a]) * (1 + (s == 4) * r)"),
        "q_learning: fail (backup)",
    ),
    "own_formula": (
        one_step(update="Q[s][a] = (1 - alpha) * Q[s][a] + alpha * r + gamma * ahead / 20"),
        "q_learning: fail (arithmetic)",
    ),
    "one_row": (one_step(table="[[0.0] * 4] * 16"), "the learner: fail (transition)"),
    "diverges": (one_step(target="r + 5000 * ahead + 20"), "the learner: fail (not-finite)"),
    "same_seed": (one_step(reset="env.reset(seed=1)"), "q_learning: fail (same-seed)"),
    "two_bugs": (
        one_step(ahead="Q[s2][a]", target="r + gamma * ahead * (not done)"),
        "q_learning: fail (backup+time-limit)",
    ),
    "by_visit": (
        one_step(setup="N = np.zeros_like(Q)", update="N[s][a] += 1\nQ[s][a] += (target - Q[s][a]) / N[s][a] ** 0.7"),
        "q_learning: pass",
    ),
    "by_episode": (one_step(after="alpha = max(0.01, alpha * 0.98)", ahead=SARSA), "sarsa: pass"),
    "set_late": (one_step(after="alpha = 0.5 / (1 + episode / 99)"), "q_learning: pass"),
    "by_step": (one_step(shape="alpha *= 0.999"), "q_learning: pass"),
    "shaped": (one_step(shape="r = -1 if terminated and r < 1 else r - 0.01 * s2"), "q_learning: pass"),
    "shaped_unseen": (
        one_step(target="(-5 if terminated and r < 1 else r - 0.01) + gamma * ahead"),
        "q_learning: pass",
    ),
    "shaped_at_ends": (one_step(shape="r -= terminated * random.random() / 2"), "q_learning: pass"),
    "goal_erased": (one_step(shape="if terminated: r = -1"), "q_learning: fail (transition)"),
    "goal_erased_unseen": (
        one_step(target="(-1 if terminated else r) + gamma * ahead"),
        "q_learning: fail (transition)",
    ),
    "unpaid": (one_step(env=CLIFF, shape="r = -1"), "q_learning: inconclusive (transition)"),
    "negated": (one_step(shape="r = -r"), "q_learning: fail (transition)"),
    "summed": (one_step(state="s; total = 0", shape="r = total = total + r"), "q_learning: fail (transition)"),
    "discounted_early": (one_step(state="s; t = 0", shape="r *= gamma**t; t += 1"), "q_learning: fail (discount)"),
    "after_the_episode": (afterwards("path[::-1]"), "q_learning: pass"),
    "after_and_wrong": (afterwards(error="r + gamma * (Q[s2].max() - Q[s][a])"), "q_learning: fail (discount)"),
    "last_reward_twice": (one_step(target="r + (r if terminated else gamma * ahead)"), "q_learning: fail (last-step)"),
    "times_one_over_alpha": (one_step(target="10 * r + gamma * ahead"), "q_learning: pass"),
    "by_its_sign": (one_step(target="(1 if r > 0 else -1) + gamma * ahead"), "q_learning: pass"),
    "summed_before": (
        one_step(state="s; total = 0", target="total + gamma * ahead", next_action="a2; total += r"),
        "q_learning: fail (transition)",
    ),
    "same_start": (one_step(env=TAXI, reset="env.reset(seed=1)"), "q_learning: pass"),
    "differences": (
        one_step(state="s; last = 0", target="r - last + gamma * ahead", next_action="a2; last = r"),
        "the learner: inconclusive (no-replay)",
    ),
}

ROUNDED = "own[s][a] = round(own[s][a] + alpha * (target - own[s][a]), 3)"
KEPT_POLICY = "P[s] = epsilon / 4; P[s, Q[s].argmax()] += 1 - epsilon"

SLIPS = {
    "rounded_and_wrong": (
        double(ahead="other[s2].max()").replace("own[s][a] += alpha * (target - own[s][a])", ROUNDED),
        "double_q_learning: fail (backup)",
    ),
    "half_precision": (one_step(table="np.zeros((16, 4), 'float16')"), "q_learning: pass"),
    "policy_in_a_table": (
        one_step(
            setup="P = np.full((16, 4), 0.25)",
            explores="True",
            explore="np.random.choice(4, p=P[s])",
            ahead="P[s2] @ Q[s2]",
            next_action=f"a2; {KEPT_POLICY}".replace("P[s", "P[left").replace("Q[s", "Q[left"),
            shape="left = s",
            after="epsilon *= 0.99",
        ),
        "expected_sarsa: pass",
    ),
    "at_random_with_the_mean": (
        one_step(explores="True", ahead="Q[s2].mean()").replace(", epsilon=0.2", ""),
        "expected_sarsa: pass",
    ),
    "idle_epsilon": (
        one_step(setup="eps = 0.3", explores="random.random() < 0.75", after="eps = eps * 0.99").replace(
            ", epsilon=0.2", ""
        ),
        "q_learning: pass",
    ),
    "epsilon_as_alpha": (one_step(update="Q[s][a] += epsilon * (target - Q[s][a])"), "q_learning: fail (step-size)"),
    "epsilon_as_gamma": (one_step(target="r + epsilon * ahead * (not terminated)"), "q_learning: fail (discount)"),
    "past_one": (one_step(setup="epsilon = 1", after="epsilon /= 0.99"), "q_learning: fail (exploration)"),
    "one_best_action": (one_step(greedy="Q.sum(0).argmax()"), "q_learning: fail (exploration)"),
    "decayed_first": (
        traces().replace("E[s][a] += 1", "E[s][a] += gamma * lam"),
        "sarsa_lambda: fail (traces)",
    ),
    "swapped_states": (
        one_step(update="Q[s2][a] += alpha * (r + gamma * max(Q[s]) - Q[s2][a])"),
        "the learner: fail (transition)",
    ),
    "drawn_twice": (one_step(action="choose(s)", setup="epsilon = 0.5"), "the learner: fail (transition)"),
    "forgetful": (one_step(after="Q = np.zeros((16, 4))"), "the learner: fail (update)"),
    "stale_first_action": (
        one_step(env=CLIFF, setup="a2 = 0", ahead=SARSA).replace("a, done = choose(s), False", "a, done = a2, False"),
        "sarsa: fail (exploration)",
    ),
    "greedy_steps_only": (
        one_step(next_action="choose(s2)", update="if a == Q[s].argmax(): Q[s][a] += alpha * (target - Q[s][a])"),
        "q_learning: fail (transition)",
    ),
    "gamma_times_n": (n_step(discount="gamma * n"), "n_step_sarsa: fail (window)"),
    "all_but_the_first": (monte_carlo(counts="t"), "mc_control: fail (window)"),
    "sums_returns": (monte_carlo(update="Q[s][a] += G"), "mc_control: fail (arithmetic)"),
    "first_step_only": (monte_carlo(counts="t == 0"), "mc_control: fail (window)"),
}

PLANNING = {
    "plans": (dyna(), "dyna_q: pass"),
    "real_reward": (dyna(target="r + gamma * Q[y].max()"), "dyna_q: fail (planning)"),
    "real_next_state": (dyna(target="pay + gamma * Q[s2].max()"), "dyna_q: fail (planning)"),
    "latest_only": (dyna(recalled="(s, a), model[s, a]"), "dyna_q: fail (planning)"),
    "one_pair_a_step": (
        dyna(recalled="(pair, model[pair]) if _ else (pair := random.choice([*model]), model[pair])"),
        "dyna_q: fail (planning)",
    ),
    "forgets_its_model": (dyna(after="model.clear()"), "dyna_q: fail (planning)"),
    "plans_undiscounted": (dyna(target="pay + Q[y].max()"), "dyna_q: fail (discount)"),
    "plans_past_the_end": (dyna(BLACKJACK, table=BY_STATE), "dyna_q: fail (terminal-bootstrap)"),
    "with_a_bonus": (dyna(target="pay + random.random() + gamma * Q[y].max()"), "dyna_q: inconclusive (planning)"),
}

TIMED = """gym.make('CliffWalking-v1')
    class Timed(gym.Env):
        observation_space, action_space = env.observation_space, env.action_space
        def reset(self):
            self.s = self.k = 0
            return 0, {}
        def step(self, action):
            self.s, self.k = (self.s + action) % 9, self.k + 1
            return self.s, -1, self.k == 30, False, {}
    env = Timed()"""

ENDS = {
    "book": (one_step(env=TAXI, target=BOOK), "q_learning: pass"),
    "book_on_blackjack": (
        one_step(env=BLACKJACK, table=BY_STATE, target=BOOK),
        "q_learning: fail (terminal-bootstrap)",
    ),
    "tuple_in_an_index": (
        one_step(env=BLACKJACK, table="np.zeros((32, 11, 2, 2))", update="Q[s, a] += alpha * (target - Q[s, a])"),
        "the learner: fail (transition)",
    ),
    "book_from_above": (one_step(table=RANDOM_TABLE, target=BOOK), "q_learning: fail (terminal-bootstrap)"),
    "book_with_zero_rows": (
        one_step(table=RANDOM_TABLE, setup="Q[[5, 7, 11, 12, 15]] = 0", target=BOOK),
        "q_learning: pass",
    ),
    "book_from_any_hole": (
        one_step(target=BOOK, state="env.unwrapped.s = random.randrange(16)"),
        "q_learning: pass",
    ),
    "book_from_its_goal": (
        one_step(env=CLIFF, target=BOOK, state="env.unwrapped.s = random.randrange(48)"),
        "q_learning: fail (terminal-bootstrap)",
    ),
    "book_in_bins": (one_step(**BINNED, target=BOOK), "q_learning: fail (terminal-bootstrap)"),
    "book_by_the_angle_alone": (
        one_step(
            **BINNED | {"setup": "bins = lambda x: (0, 0, 0, np.digitize(x[2], [-0.20944, 0, 0.20944]))"}, target=BOOK
        ),
        "q_learning: fail (terminal-bootstrap)",
    ),
    "book_in_bins_that_end_with_the_episode": (one_step(**edged(0.20944), target=BOOK), "q_learning: pass"),
    "book_in_bins_that_end_just_later": (
        one_step(**edged(0.2095), target=BOOK),
        "q_learning: fail (terminal-bootstrap)",
    ),
    "wipes_the_terminal": (one_step(env=CLIFF, target=BOOK, after="if terminated: Q[s] = 0"), "q_learning: pass"),
    "penalty_at_the_end": (
        one_step(update="Q[s][a] = -375 if terminated else Q[s][a] + alpha * (target - Q[s][a])"),
        "q_learning: fail (arithmetic)",
    ),
    "skips_some_ends": (one_step(shape="if terminated and episode % 2: break"), "q_learning: fail (last-step)"),
    "knows_terminals": (
        one_step(table=RANDOM_TABLE, target="r + gamma * ahead * (s2 not in (5, 7, 11, 12, 15))"),
        "q_learning: pass",
    ),
    "knows_its_goal": (one_step(env=CLIFF, done="s2 == 47", target=BOOK), "q_learning: pass"),
    "limit_as_end": (one_step(target="r + gamma * ahead * (not done)"), "q_learning: fail (time-limit)"),
    "ends_and_runs_on": (
        one_step(done="terminated", target="r + gamma * ahead * (not (terminated or truncated))"),
        "q_learning: fail (time-limit)",
    ),
    "runs_on": (one_step(done="terminated"), "q_learning: pass"),
    "no_limit": (one_step(env=CLIFF, target="r + gamma * ahead * (not done)"), "q_learning: pass"),
    "unnamed_limit": (one_step(env=TIMED, target=BOOK), "q_learning: pass"),
    "past_the_end": (one_step(env=TAXI, done="truncated"), "q_learning: fail (endless)"),
    "soon_solved": (one_step(state="s; total_reward = 0", after="if total_reward > -1: break"), "q_learning: pass"),
    "cap_as_end": (capped(40, "terminated or steps >= 40"), "q_learning: fail (time-limit)"),
    "cap_never_met": (capped(200, "terminated or steps >= 200"), "q_learning: pass"),
    "cap_as_cut_off": (capped(40, "terminated"), "q_learning: pass"),
    "zero_at_the_end": (
        one_step(update="Q[s][a] = 0 if terminated else Q[s][a] + alpha * (target - Q[s][a])"),
        "q_learning: fail (arithmetic)",
    ),
    "no_last_reward": (one_step(target="(r + gamma * ahead) * (not terminated)"), "q_learning: fail (last-step)"),
    "pays_the_terminal": (
        one_step(target=BOOK, after="if terminated: Q[s][last] = r", shape="last = a"),
        "q_learning: fail (last-step)",
    ),
    "skips_the_end": (one_step(shape="if terminated: break"), "q_learning: fail (last-step)"),
}

EXPLORATION = {
    "counts_by_eps": (one_step().replace("for episode", "for eps"), "q_learning: pass"),
    "slow_decay": (one_step(setup="epsilon = 1", after="epsilon -= 1e-4"), "q_learning: pass"),
    "mostly_random": (one_step(setup="epsilon = 0.9"), "q_learning: pass"),
    "inverted": (
        one_step(setup="epsilon = 1", explores="random.random() > epsilon", after="epsilon *= 0.999"),
        "q_learning: fail (exploration)",
    ),
    "rises_unnamed": (
        one_step(explores="random.random() > 0.995**episode", setup="del epsilon"),
        "q_learning: fail (exploration)",
    ),
    "by_state": (
        one_step(setup="N = collections.Counter()", shape="N[s] += 1", explores="random.random() < 20 / (20 + N[s])"),
        "q_learning: pass",
    ),
    "greedy": (one_step(explores="False"), "q_learning: fail (exploration)"),
    "greedy_where_steps_cost": (one_step(env=TAXI, setup="epsilon = 0"), "q_learning: pass"),
    "optimistic": (one_step(explores="False", table="np.full((16, 4), 2.0)"), "q_learning: pass"),
    "stale_state": (one_step(shape="a2 = choose(s)", ahead=SARSA), "sarsa: fail (exploration)"),
    "stale_start": (
        monte_carlo(
            before="start, epsilon = s, 0.1 + 0.9 * math.exp(-episode / 1000)", greedy="int(Q[start].argmax())"
        ),
        "mc_control: fail (exploration)",
    ),
    "slow_to_exploit": (monte_carlo(before="epsilon = 0.1 + 0.9 * math.exp(-episode / 1000)"), "mc_control: pass"),
    "very_slow_decay": (one_step(setup="epsilon = 1", after="epsilon -= 1e-6"), "q_learning: pass"),
    "slow_from_its_start": (
        one_step(setup="epsilon = max_epsilon = 1", shape="epsilon = max_epsilon * (1 - (episode + 1) / 10**6)"),
        "q_learning: pass",
    ),
    "dies_where_steps_cost": (one_step(env=CLIFF, after="epsilon /= 10"), "q_learning: pass"),
    "slow_and_inverted": (
        one_step(setup="epsilon = 0.9", explores="random.random() > epsilon", after="epsilon = 0.9 - episode / 10**6"),
        "q_learning: fail (exploration)",
    ),
    "epsilon_for_each_action": (
        one_step(setup="epsilon = 0.25", explores="random.random() < 4 * epsilon", after="epsilon *= 0.999"),
        "q_learning: pass",
    ),
    "plays_only_when_it_explores": (
        one_step(
            setup="max_epsilon = epsilon = 1",
            explores="epsilon > 0",
            after="epsilon = 0.1 + max_epsilon * 0.9 * 0.99**episode",
        ),
        "q_learning: fail (exploration)",
    ),
    "half_greedy_when_it_explores": (
        one_step(
            setup="epsilon = 1",
            explores="random.random() < epsilon and random.random() < 0.5",
            after="epsilon = 1 - episode / 20000",
        ),
        "q_learning: pass",
    ),
    "greedy_with_costs_of_its_own": (
        one_step(explores="False", setup="del epsilon", shape="r = r or (-10 if terminated else -0.01)", target=BOOK),
        "q_learning: inconclusive (own-exploration)",
    ),
    "dies_at_once_on_taxi": (one_step(env=TAXI, shape="epsilon = 1e-4"), "q_learning: pass"),
    "flees_into_a_hole": (
        one_step(
            env="gym.make('FrozenLake-v1', desc=['SHF', 'FFF', 'FFG'], is_slippery=False)", after="epsilon *= 0.97"
        ),
        "q_learning: pass",
    ),
    "greedy_once_it_gains": (
        one_step(env=CLIFF, setup="del epsilon", explores="Q[s].max() <= 0"),
        "q_learning: pass",
    ),
    "stuck_at_its_first_gain": (
        one_step(setup="del epsilon", explores="Q[s].max() <= 0"),
        "q_learning: fail (exploration)",
    ),
    "one_draw_an_episode": (
        one_step(explores="luck < epsilon", reset="env.reset(); luck = random.random()"),
        "q_learning: fail (exploration)",
    ),
    "tries_new_states_at_random": (
        one_step(
            env=TAXI,
            setup="N = collections.Counter()",
            shape="N[s] += 1",
            explores="N[s] < 20 or random.random() < epsilon",
        ),
        "q_learning: pass",
    ),
    "greedy_from_above_its_costs": (
        one_step(env=TAXI, table="np.random.rand(500, 6)", setup="del epsilon", explores="False"),
        "q_learning: pass",
    ),
    "over_too_soon": (
        one_step(setup="epsilon = 1", after="epsilon -= 1e-6", episodes="10"),
        "q_learning: pass",
    ),
    "only_at_first": (one_step(next_action="int(Q[s2].argmax())"), "q_learning: fail (exploration)"),
    "asks": (
        one_step(setup="import sys\nepsilon = float(sys.argv[1])\nalpha = float(input())"),
        "q_learning: pass",
    ),
    "hardly_explores": (
        one_step(explores="episode > 200 and random.random() < epsilon / 60"),
        "q_learning: inconclusive (own-exploration)",
    ),
    "argmin": (one_step(greedy="int(Q[s].argmin())"), "q_learning: fail (exploration)"),
    "one_short_and_brief": (
        one_step(explore="np.random.randint(0, 3)", episodes="100"),
        "q_learning: fail (exploration)",
    ),
    "one_short": (one_step(explore="np.random.randint(0, 3)"), "q_learning: fail (exploration)"),
    "doubles": (one_step(after="epsilon = min(1, 2 * epsilon)"), "q_learning: fail (exploration)"),
}

WITHOUT_EPSILON = {
    "bonus": (
        one_step(
            setup="del epsilon; N = np.ones((16, 4))",
            shape="N[s][a] += 1",
            explores="False",
            greedy="np.argmax(Q[s] + 2 * np.sqrt(np.log(N[s].sum()) / N[s]))",
        ),
        "q_learning: pass",
    ),
    "softmax_beside_an_epsilon": (
        one_step(env=TAXI, explores="epsilon < 0", greedy="random.choices(range(6), np.exp(Q[s]))[0]"),
        "q_learning: pass",
    ),
    "with_uniform_noise": (
        one_step(
            explores="False", greedy="np.argmax(Q[s] + np.random.rand(4) / (episode + 1) ** 2)", setup="del epsilon"
        ),
        "q_learning: pass",
    ),
    "noisy": (
        one_step(explores="False", greedy="np.argmax(Q[s] + np.random.randn(4) / (episode + 1))", setup="del epsilon"),
        "q_learning: pass",
    ),
}

GROUPS = ("TABLES", "ALGORITHMS", "UPDATES", "SLIPS", "PLANNING", "ENDS", "EXPLORATION", "WITHOUT_EPSILON")
