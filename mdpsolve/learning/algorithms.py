"""One record per algorithm. The compiled loop, the exact targets, the verifier and the worksheet all read it.

An algorithm is a backup, which says what a step's target takes from the next state, and a return, which says how
that target reaches the steps before it. Nothing else knows an algorithm by name, so a variant is one more entry.
"""

from dataclasses import dataclass
from enum import IntEnum

from mdpsolve.errors import MDPError, did_you_mean, listed, quoted
from mdpsolve.learning import rules
from mdpsolve.learning.maxima import Row


class Backup(IntEnum):
    STATE_VALUE, NEXT_ACTION, EXPECTATION, MAXIMUM, DOUBLE = range(5)


class Return(IntEnum):
    ONE_STEP, N_STEP, MONTE_CARLO, TRACES, TREE, IMPORTANCE, PLANNING = range(7)


def target_of(
    backup: Backup, reward: float, gamma: float, row: Row, action: int = 0, chances: Row = (), other: Row = ()
) -> float:
    """One step's target, from the next state's estimates: `row`, and the `other` table's if there are two.

    `action` is the one taken there, and `chances` are those with which it was chosen.
    """
    match backup:
        case Backup.MAXIMUM:
            return rules.q_learning(reward, gamma, row)
        case Backup.NEXT_ACTION:
            return rules.sarsa(reward, gamma, row[action])
        case Backup.STATE_VALUE:
            return rules.td0(reward, gamma, row[0])
        case Backup.EXPECTATION:
            return rules.expected_sarsa(reward, gamma, row, chances)
        case Backup.DOUBLE:
            return rules.double_q_learning(reward, gamma, row, other)


_OPTIONS = {
    Return.ONE_STEP: ["alpha"],
    Return.N_STEP: ["alpha", "n"],
    Return.MONTE_CARLO: ["alpha", "first_visit"],
    Return.TRACES: ["alpha", "lambda_", "traces"],
    Return.TREE: ["alpha", "n", "target_policy"],
    Return.IMPORTANCE: ["alpha", "target_policy", "sampling"],
    Return.PLANNING: ["alpha", "planning"],
}
_ONLY_OFF_POLICY = (Return.TREE, Return.IMPORTANCE, Return.PLANNING)


@dataclass(frozen=True)
class Learner:
    title: str
    backup: Backup
    return_: Return = Return.ONE_STEP
    alpha: str = "1/N^0.7"
    epsilon: str = "0.1"
    fixed_schedules: bool = False
    """Its alpha and epsilon are part of its definition, and no mere defaults."""
    waits_to_improve: bool = False
    """It keeps its policy for a round of episodes, in which it only evaluates."""
    on_worksheet: bool = False

    def __post_init__(self) -> None:
        may_look_further = (Return.TRACES, *_ONLY_OFF_POLICY) if self.backup is Backup.MAXIMUM else ()
        if self.off_policy and self.return_ not in (Return.ONE_STEP, *may_look_further):
            raise NotImplementedError("this return would need correcting for the actions that explored")
        if self.return_ in _ONLY_OFF_POLICY and not self.off_policy:
            raise NotImplementedError("this return is written for the backup of the maximum")

    @property
    def predicts(self) -> bool:
        return self.backup is Backup.STATE_VALUE

    @property
    def off_policy(self) -> bool:
        return self.backup in (Backup.MAXIMUM, Backup.DOUBLE)

    @property
    def has_two_tables(self) -> bool:
        return self.backup is Backup.DOUBLE

    @property
    def options(self) -> tuple[str, ...]:
        options = ("policy", *(() if self.predicts else ("epsilon",)), *_OPTIONS[self.return_])
        return tuple(name for name in options if not (self.fixed_schedules and name in ("policy", "alpha", "epsilon")))


LEARNERS = {
    "mc_prediction": Learner("Monte Carlo prediction", Backup.STATE_VALUE, Return.MONTE_CARLO, alpha="1/N"),
    "td0": Learner("TD(0)", Backup.STATE_VALUE, on_worksheet=True),
    "n_step_td": Learner("n-step TD", Backup.STATE_VALUE, Return.N_STEP),
    "td_lambda": Learner("TD(lambda)", Backup.STATE_VALUE, Return.TRACES),
    "sarsa": Learner("SARSA", Backup.NEXT_ACTION, on_worksheet=True),
    "n_step_sarsa": Learner("n-step SARSA", Backup.NEXT_ACTION, Return.N_STEP),
    "expected_sarsa": Learner("expected SARSA", Backup.EXPECTATION),
    "sarsa_lambda": Learner("SARSA(lambda)", Backup.NEXT_ACTION, Return.TRACES),
    "q_learning": Learner("Q-learning", Backup.MAXIMUM, on_worksheet=True),
    "double_q_learning": Learner("double Q-learning", Backup.DOUBLE),
    "watkins_q_lambda": Learner("Watkins's Q(lambda)", Backup.MAXIMUM, Return.TRACES),
    "tree_backup": Learner("tree backup", Backup.MAXIMUM, Return.TREE),
    "dyna_q": Learner("Dyna-Q", Backup.MAXIMUM, Return.PLANNING),
    "mc_policy_iteration": Learner(
        "Monte Carlo policy iteration", Backup.NEXT_ACTION, Return.MONTE_CARLO, waits_to_improve=True
    ),
    "mc_control": Learner("Monte Carlo control", Backup.NEXT_ACTION, Return.MONTE_CARLO),
    "glie_mc": Learner("GLIE Monte Carlo", Backup.NEXT_ACTION, Return.MONTE_CARLO, "1/N", "1/k", fixed_schedules=True),
    "off_policy_mc": Learner("off-policy Monte Carlo", Backup.MAXIMUM, Return.IMPORTANCE, alpha="1/N"),
}


def find_learner(algorithm: object) -> Learner:
    if not isinstance(algorithm, str) or algorithm not in LEARNERS:
        hint, names = did_you_mean(algorithm, LEARNERS), listed(list(LEARNERS), len(LEARNERS))
        raise MDPError(f"unknown learner {quoted(algorithm)}.{hint} The learners are {names}.")
    return LEARNERS[algorithm]
