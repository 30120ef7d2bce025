"""The verdict on the learners at their defaults, with each forecast checked, and how often a verdict is false."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, product
from typing import Any, NamedTuple

import numpy as np

import mdpsolve as ms
from benchmarks.measuring import table
from mdpsolve.learning.algorithms import LEARNERS
from mdpsolve.learning.api import longer
from mdpsolve.verify.convergence.accuracy import successes_needed
from mdpsolve.verify.convergence.runs import compare_runs

SYMBOLS = {"r": -0.04, "alpha": 0.8, "beta": 0.6, "r_search": 2, "r_wait": 1, "gamma": 0.9}
TOO_LARGE = {"car_rental"}
SEEDS = 100
FACTOR, MOST_UPDATES_TO_CHECK = 3, 3 * 10**8
WITHIN, TOO_HIGH, TOO_LOW, TOO_LONG = "within a factor of three", "too high", "too low", "too long to run"
UNREFUTED, HOLDS = "not refuted", "true as a bound"
FIRST_BUDGET, LAST_BUDGET, CHECKS_PER_FORECAST = 250, 6 * 10**6, 4

Case = tuple[str, str, str]
"""What was judged, the verdict that would be false, and the verdict given."""


class Trial(NamedTuple):
    model: str
    algorithm: str
    verdict: str
    steps: int = 0
    took: tuple[float, float] | None = None
    """For a pass after growing, in multiples of the first forecast: budgets that were too small, and enough."""
    forecast: float | None = None
    passed_at: int | None = None
    """The first of the longer budgets that gave a pass."""
    tried_to: int = 0
    """The largest budget that gave none."""
    is_lower_bound: bool = False

    @property
    def finding(self) -> str:
        """What the longer runs say of the forecast. That no budget will do, they can only refute."""
        if self.is_lower_bound:
            return TOO_HIGH if self.passed_at else HOLDS if self.tried_to >= self.forecast else TOO_LONG
        if self.passed_at is not None:
            return WITHIN if self.passed_at > self.forecast / FACTOR else TOO_HIGH
        if math.isinf(self.forecast):
            return UNREFUTED
        return TOO_LOW if self.tried_to >= FACTOR * self.forecast else TOO_LONG


def pairs() -> list[tuple[str, str]]:
    names = [name for name in ms.bundled_models() if name not in TOO_LARGE]
    return [(name, algorithm) for name in names for algorithm in LEARNERS]


def trial(name: str, algorithm: str) -> Trial:
    mdp = ms.load(name)
    mdp = mdp.subs({symbol: SYMBOLS[str(symbol)] for symbol in mdp.symbols})
    try:
        estimates = ms.learn(mdp, algorithm, 0.9 if mdp.gamma is None else None)
    except ms.MDPError:
        return Trial(name, algorithm, "refused")
    report = ms.compare(estimates)
    found = Trial(name, algorithm, report.verdict, report.estimates.settings.budget, forecast=report.forecast)
    if report.verdict == "inconclusive":
        return checked(found._replace(is_lower_bound=report.forecast_is_lower_bound), report.estimates)
    if found.steps == estimates.settings.budget:
        return found
    are_few = (report.error_in_tolerances <= 1).sum(axis=1) < successes_needed(estimates.settings.runs)
    too_small = report.estimates.checkpoints[are_few].max(initial=estimates.settings.budget)
    first = compare_runs(estimates, None, None)
    took = float(too_small / first.forecast), found.steps / first.forecast
    return found._replace(took=took, is_lower_bound=first.forecast_is_lower_bound)


def checked(unsure: Trial, runs: ms.Estimates) -> Trial:
    """Continue the runs, and judge them from a third of the forecast on, until they pass or reach three times it."""
    most, unsure = MOST_UPDATES_TO_CHECK // (1 + runs.settings.planning), unsure._replace(tried_to=unsure.steps)
    budgets = [share * unsure.forecast for share in (1 / FACTOR, 1 / 2, 3 / 4, 1, 3 / 2, 2, FACTOR)]
    if math.isinf(unsure.forecast):
        budgets = [10 * unsure.steps]
    elif unsure.is_lower_bound:
        budgets = [unsure.forecast] * (unsure.forecast <= most)
    elif unsure.forecast > most:
        budgets = []
    for budget in budgets:
        if (steps := int(min(budget, most))) > unsure.tried_to:
            runs = longer(runs, steps)
            if compare_runs(runs, None, None):
                return unsure._replace(passed_at=steps)
            unsure = unsure._replace(tried_to=steps)
    return unsure


def _millions(steps: float) -> str:
    return "none will do" if math.isinf(steps) else f"{float(f'{steps / 1e6:.2g}'):,.10g}"


def _by_model(trials: list[Trial]) -> str:
    rows = []
    for name in [*dict.fromkeys(each.model for each in trials), None]:
        own = [each for each in trials if name in (each.model, None)]
        counts = Counter(each.verdict for each in own)
        grown = sum(each.took is not None and each.verdict == "pass" for each in own)
        others = (counts[kind] for kind in ("inconclusive", "fail", "refused"))
        rows.append([f"`{name}`" if name else "All", counts["pass"], grown, *others])
    return table(["Model", "Pass", "Of those, after growing", "Inconclusive", "Fail", "Refused"], rows)


def tables(trials: list[Trial]) -> str:
    verdicts = Counter(each.verdict for each in trials)
    run, unsure = len(trials) - verdicts["refused"], [each for each in trials if each.verdict == "inconclusive"]
    took = [each.took for each in trials if each.took and not each.is_lower_bound]
    bounded = sum(each.took is not None and each.is_lower_bound for each in trials)
    close = sum(low >= 1 / FACTOR and high <= FACTOR for low, high in took)
    findings = Counter(each.finding for each in unsure)
    forecasts = [
        [
            f"`{each.algorithm}` on `{each.model}`",
            _millions(each.steps),
            "at least " * each.is_lower_bound + _millions(each.forecast),
            _millions(each.tried_to),
            _millions(each.passed_at) if each.passed_at else "",
            each.finding,
        ]
        for each in unsure
    ]
    return "\n\n".join(
        [
            f"Of {run} pairs, {verdicts['pass']} pass ({verdicts['pass'] / run:.1%}) and {verdicts['fail']} fail.",
            _by_model(trials),
            f"Of the {len(took) + bounded} that passed after growing, {bounded} had only a lower bound at first, and "
            f"{close} took within a factor of three of their first forecast. Those with a forecast took between "
            f"{min(took)[0]:.2g} and {max(high for _, high in took):.2g} times it.",
            f"The forecasts of the {len(unsure)} others: "
            + ", ".join(f"{findings[kind]} {kind}" for kind in (WITHIN, TOO_HIGH, TOO_LOW, HOLDS, UNREFUTED, TOO_LONG))
            + ". The table counts millions of steps.",
            table(["Inconclusive", "Budget", "Forecast", "No pass at", "Pass at", "The forecast is"], forecasts),
        ]
    )


def random_model(seed: int) -> ms.MDP:
    """In turn a grid, a gambler with another coin and goal, and a model without structure."""
    rng = random.Random(seed)
    if seed % 3 == 0:
        width = rng.randint(3, 6)
        rows = ["." + "".join(rng.choices(".#", (9, 1), k=width - 2)) + "." for _ in range(rng.randint(2, 4))]
        slip, pay, gamma = rng.choice(["0", "1/10"]), rng.choice(["-1", "-1/25"]), rng.choice([1, 0.95])
        return ms.gridworld([*rows, "." * (width - 1) + "G"], slip=slip, step_reward=pay, gamma=gamma)
    if seed % 3 == 1:
        goal, heads = rng.randint(6, 16), rng.randint(3, 7) / 16
        moves, rewards = np.zeros((3, goal + 1, goal + 1)), np.zeros((goal + 1, 3))
        moves[:, 0, 0] = moves[:, goal, goal] = 1
        for capital, action in product(range(1, goal), range(3)):
            stake = min(2**action, capital, goal - capital)
            moves[action, capital, [capital + stake, capital - stake]] = heads, 1 - heads
            rewards[capital, action] = heads * (capital + stake == goal)
        return ms.from_arrays(moves, rewards, gamma=1)
    size, draw = rng.randint(4, 10), np.random.default_rng(seed)
    moves = np.zeros((2, size + 1, size + 1))
    moves[:, :size, :size], moves[:, :size, size] = draw.multinomial(7, np.full(size, 1 / size), (2, size)) / 8, 1 / 8
    moves[:, size, size] = 1
    return ms.from_arrays(moves, np.vstack([draw.integers(-3, 10, (size, 2)), [0, 0]]), gamma=rng.choice([1, 0.9]))


def early_findings(mdp: ms.MDP, algorithm: str, **options: Any) -> Iterator[tuple[str, str]]:
    """What short runs say, at every fourfold budget, beside the budget at which they go on to pass."""
    said = []
    runs = ms.learn(mdp, algorithm, steps=FIRST_BUDGET, workers=1, **options)
    runs = replace(runs, settings=replace(runs.settings, budget_is_default=True))  # so that they pause, and can go on
    for check in count():
        budget = int(FIRST_BUDGET * 2 ** (check / 2))
        runs = longer(runs, budget) if check else runs
        report = compare_runs(runs, None, None)
        if (passed := bool(report)) or budget * (1 + runs.settings.planning) > LAST_BUDGET:
            break
        if check % CHECKS_PER_FORECAST == 0:
            said.append((report.forecast, report.forecast_is_lower_bound))
    took = budget / 2**0.25 if passed else budget  # between the last two checks
    for forecast, is_bound in said:
        kind = "none will do" if math.isinf(forecast) else "at least" if is_bound else "about"
        if forecast > (FACTOR * took if kind == "about" else budget):
            yield kind, TOO_HIGH if passed else TOO_LONG
        elif kind == "about" and forecast < took / FACTOR:
            yield kind, TOO_LOW
        else:
            yield kind, "right" if passed or is_bound else TOO_LONG


def early_cases(seeds: range) -> Iterator[tuple[ms.MDP, str, dict[str, Any]]]:
    """Each model gets every other learner. Every fourth of those starts out too hopeful."""
    for seed in seeds:
        mdp = random_model(seed)
        for number, algorithm in enumerate(list(LEARNERS)[seed % 2 :: 2]):
            yield mdp, algorithm, {"seed": seed, "initial": 10 * ((number + seed // 2) % 4 == 0)}


def early_table(seeds: range = range(200, 212)) -> str:
    cases = list(early_cases(seeds))
    found = Counter(each for mdp, algorithm, options in cases for each in early_findings(mdp, algorithm, **options))
    findings = ("right", TOO_HIGH, TOO_LOW, TOO_LONG)
    rows = [[kind, *(found[kind, each] for each in findings)] for kind in ("about", "at least", "none will do")]
    return table([f"Said by {len(cases)} sets of short runs", *map(str.capitalize, findings)], rows)


def section() -> str:
    return f"{tables([trial(*pair) for pair in pairs()])}\n\n{early_table()}"


def _runs(seed: int) -> Iterator[Case]:
    name = ["toymaker", "student", "left_right", "forest"][seed % 4]
    mdp, algorithm = ms.load(name), ["q_learning", "sarsa", "expected_sarsa"][seed % 3]

    def learn(steps: int, gamma: float = 0.9, algorithm: str = algorithm, initial: float = 0) -> ms.Estimates:
        return ms.learn(mdp, algorithm, gamma, steps=steps, seed=seed, workers=1, epsilon=0.5, initial=initial)

    settled = learn(500_000)
    yield "A right learner, 500,000 steps", "fail", ms.compare(settled).verdict
    yield "A right learner, 20 to 200,000 steps", "fail", ms.compare(learn(int(20 * 10 ** (4 * seed / SEEDS)))).verdict
    yield "Stopped after 50 steps", "pass", ms.compare(learn(50)).verdict
    level = float(np.mean(ms.solve(mdp, 0.99).v_array()))
    yield "Started at the mean of v, gamma 0.99, 50 steps", "pass", ms.compare(learn(50, 0.99, initial=level)).verdict
    yield (
        "Learnt with gamma 0.8 for 0.9",
        "pass",
        ms.compare(replace(learn(50_000, 0.8), settings=settled.settings)).verdict,
    )
    posing = replace(learn(200_000, algorithm="expected_sarsa"), settings=learn(1, algorithm="q_learning").settings)
    yield "Expected SARSA in place of Q-learning", "pass", ms.compare(posing).verdict


def _tables(seed: int) -> Iterator[Case]:
    """Six random states, whose rewards may share a level, and a trap that the last action of each falls into."""
    rng = np.random.default_rng(seed)
    level, gamma = [0, 1000][seed % 2], [0.9, 0.99, 0.999][seed % 3]
    moves, rewards = np.zeros((3, 7, 7)), np.full((7, 3), level - 100)
    moves[:2, :6, :6] = rng.multinomial(4, np.full(6, 1 / 6), (2, 6)) / 4
    moves[2, :, 6] = moves[:, 6, 6] = 1
    rewards[:6, :2] = level + rng.integers(0, 10, (6, 2))
    best = ms.solve(ms.from_arrays(moves, rewards), gamma)
    exact = best.q_array()
    ordinary = exact[:6, :2]

    def judged(entries: np.ndarray | float) -> str:
        q = exact.copy()
        q[:6, :2] = entries
        return ms.compare(q, best).verdict

    yield "The exact table in single precision", "fail", ms.compare(exact.astype(np.float32), best).verdict
    gaps = np.ptp(ordinary, axis=1)
    noise = rng.uniform(-1, 1, ordinary.shape) * gaps[gaps > 0].min() / 100
    yield "A table within 1% of the least gap between actions", "fail", judged(ordinary + noise)
    yield "A table that is constant, but right about the trap", "pass", judged(ordinary.mean())
    yield "A table that is off by a quarter of its range", "pass", judged(ordinary + np.ptp(ordinary) / 4)
    swapped, state = ordinary.copy(), np.argmax(gaps)
    swapped[state] = swapped[state, ::-1]
    yield "A table with one state's actions swapped", "pass", judged(swapped)


def false_verdicts() -> str:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for seed in range(SEEDS):
        for name, false, given in (*_runs(seed), *_tables(seed)):
            counts[name, false][given] += 1
    rows = [
        [name, found["pass"], found["inconclusive"], found["fail"], found[false]]
        for (name, false), found in counts.items()
    ]
    return table(["Estimates", "Pass", "Inconclusive", "Fail", "False"], rows)
