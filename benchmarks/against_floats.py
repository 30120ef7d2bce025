"""The price of exactness: `solve` beside the float policy iteration of QuantEcon and of pymdptoolbox."""

import numpy as np
from mdptoolbox.mdp import PolicyIteration
from quantecon.markov import DiscreteDP
from scipy.sparse import csr_matrix

from benchmarks.cases import COUPLED, Case, workload
from benchmarks.measuring import least, milliseconds, require_equal, table, timed, times

WORKLOADS = f"{COUPLED} garnet:1000:19/20 grid:50:99/100"
REPEATS = 5
MOST_ROUNDS = 40


def _by_pair(case: Case, size: int) -> tuple[np.ndarray, csr_matrix, np.ndarray]:
    """The (state, action) of each pair, its probabilities and its expected reward. A terminal stays put."""
    terminals = set(range(size)).difference(row[0] for row in case.rows)
    rows = np.array([*case.rows, *((state, 0, state, 1, 0) for state in terminals)], dtype=float)
    pairs, pair = np.unique(rows[:, :2].astype(int), axis=0, return_inverse=True)
    moves = csr_matrix((rows[:, 3], (pair, rows[:, 2].astype(int))), shape=(len(pairs), size))
    return pairs, moves, np.bincount(pair, rows[:, 3] * rows[:, 4])


def _by_action(pairs: np.ndarray, moves: csr_matrix, rewards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """pymdptoolbox wants as many actions in every state, so a state repeats its last."""
    counts = np.bincount(pairs[:, 0])
    pair = np.cumsum(counts) - counts + np.minimum(np.arange(counts.max())[:, None], counts - 1)
    return moves.toarray()[pair], rewards[pair].T


def measure(case: Case) -> list[object]:
    ours, solution = case.solved()
    exact, gamma = solution.v_array(), float(case.gamma)
    pairs, moves, rewards = _by_pair(case, len(exact))

    program = DiscreteDP(rewards, moves, gamma, *pairs.T)
    program.policy_iteration(max_iter=1)  # its loops are compiled on first use
    quantecon, result = least(lambda: program.policy_iteration(max_iter=MOST_ROUNDS), repeats=REPEATS)

    arrays, toolbox = _by_action(pairs, moves, rewards), []
    while len(toolbox) < REPEATS and sum(toolbox) < 2:
        iteration = PolicyIteration(*arrays, gamma, max_iter=MOST_ROUNDS)
        toolbox.append(timed(iteration.run)[0])

    cells, errors = [], []
    for seconds, values, rounds in (
        (quantecon, result.v, result.num_iter),
        (min(toolbox), iteration.V, iteration.iter),
    ):
        errors.append(np.abs(exact - values).max() / np.abs(exact).max())
        cells += [milliseconds(seconds) + "†" * (rounds >= MOST_ROUNDS), times(ours / seconds)]
    require_equal(case.name, max(errors) < 1e-9, True)
    return [case.name, case.gamma, milliseconds(ours), *cells, f"{max(errors):.0e}"]


def section() -> str:
    header = ["Model", "gamma", "`solve`", "QuantEcon", "Ours over it", "pymdptoolbox", "Ours over it", "Their error"]
    rows = [measure(workload(text)) for text in WORKLOADS.split()]
    return f"{table(header, rows)}\n\nTimes in ms. † was stopped after {MOST_ROUNDS} rounds, still changing its policy."
