"""The verdict on every learner at its defaults, on every bundled model."""

import mdpsolve as ms
from benchmarks.measuring import table
from mdpsolve.learning.settings import LEARNERS

SYMBOLS = {"r": -0.04, "alpha": 0.8, "beta": 0.6, "r_search": 2, "r_wait": 1, "gamma": 0.9}
TOO_LARGE = {"car_rental"}


def verdict(mdp: ms.MDP, algorithm: str) -> str:
    try:
        estimates = ms.learn(mdp, algorithm, 0.9 if mdp.gamma is None else None)
    except ms.MDPError:
        return "refused"
    return ms.compare(estimates).verdict


def section() -> str:
    rows = []
    for name in (name for name in ms.bundled_models() if name not in TOO_LARGE):
        mdp = ms.load(name)
        mdp = mdp.subs({symbol: SYMBOLS[str(symbol)] for symbol in mdp.symbols})
        verdicts = {algorithm: verdict(mdp, algorithm) for algorithm in LEARNERS}
        passed, failed, refused = (list(verdicts.values()).count(kind) for kind in ("pass", "fail", "refused"))
        unsure = ", ".join(f"`{algorithm}`" for algorithm, kind in verdicts.items() if kind == "inconclusive")
        rows.append([f"`{name}`", passed, unsure, failed, refused])
    return table(["Model", "Pass", "Inconclusive", "Fail", "Refused"], rows)
