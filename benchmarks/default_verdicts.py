"""The verdict on every learner at its defaults, on every bundled model: python -m benchmarks.default_verdicts"""

import mdpsolve as ms
from mdpsolve.learning.settings import LEARNERS

SYMBOLS = {"r": -0.04, "alpha": 0.8, "beta": 0.6, "r_search": 2, "r_wait": 1, "gamma": 0.9}


def verdict(mdp: ms.MDP, algorithm: str) -> str:
    try:
        estimates = ms.learn(mdp, algorithm, 0.9 if mdp.gamma is None else None)
    except ms.MDPError:
        return "refused"
    return ms.compare(estimates).verdict


def main() -> None:
    print("| Model | Pass | Inconclusive | Fail | Refused |\n|---|--:|---|--:|--:|")
    for name in ms.bundled_models():
        mdp = ms.load(name)
        mdp = mdp.subs({symbol: SYMBOLS[str(symbol)] for symbol in mdp.symbols})
        verdicts = {algorithm: verdict(mdp, algorithm) for algorithm in LEARNERS}
        passed, failed, refused = (list(verdicts.values()).count(kind) for kind in ("pass", "fail", "refused"))
        unsure = ", ".join(f"`{algorithm}`" for algorithm, kind in verdicts.items() if kind == "inconclusive")
        print(f"| `{name}` | {passed} | {unsure} | {failed} | {refused} |", flush=True)


if __name__ == "__main__":
    main()
