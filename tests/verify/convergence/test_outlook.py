"""Advice is tested by taking it."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest

import mdpsolve as ms
from mdpsolve.verify.convergence.growth import MOST_GROWTH
from tests.learning.test_defaults import shorten_default_budget
from tests.support import model_of

WALK, TOYMAKER, STUDENT = map(ms.load, ("random_walk", "toymaker", "student"))
BOOK = {"initial": 0.5, "exploring_starts": False}


def judged(mdp, algorithm, **options):
    return ms.compare(ms.learn(mdp, algorithm, workers=1, **options))


@pytest.mark.parametrize("algorithm", ["td0", "mc_prediction", "n_step_td"])
@pytest.mark.parametrize("unit", ["episodes", "steps"])
def test_a_floor_is_named_with_an_alpha_and_a_budget_that_pass(algorithm, unit):
    report = judged(WALK, algorithm, alpha=0.1, **{unit: 10_000})
    assert (report.verdict, report.forecast, report.follows_curve) == ("inconclusive", math.inf, True)
    assert f"No number of {unit} will do" in str(report)
    alpha, budget = re.search(rf"alpha = ([\d.]+) would do, with ([\d,]+) {unit}", str(report)).groups()
    assert judged(WALK, algorithm, alpha=alpha, **{unit: int(budget.replace(",", ""))})


def test_the_floor_is_the_exact_one_and_is_reached_only_in_time():
    assert "have reached their floor, an RMS error of 0.06009" in str(
        judged(WALK, "td0", alpha=0.1, episodes=1000, **BOOK)
    )
    assert "are heading for their floor" in str(judged(WALK, "td0", alpha=0.1, episodes=5, **BOOK))


def test_a_floor_without_an_exact_curve_is_measured():
    report = judged(STUDENT, "q_learning", alpha=0.2, steps=20_000)
    assert (report.forecast, report.exact_error, report.follows_curve) == (math.inf, None, None)
    assert judged(STUDENT, "q_learning", alpha=re.search(r"alpha = ([\d.]+) should do", str(report))[1], steps=300_000)


@pytest.mark.parametrize(
    ("mdp", "algorithm", "options"),
    [
        (WALK, "td0", {"steps": 2000}),
        (WALK, "td0", {"episodes": 50, "alpha": 0.001}),
        (WALK, "mc_prediction", {"episodes": 100}),
        (STUDENT, "sarsa", {"steps": 5000}),
        (ms.load("cliff"), "q_learning", {"steps": 5000}),
        (ms.load("gridworld_4x4"), "q_learning", {"steps": 2000, "initial": 20}),
        (ms.load("gridworld_4x4"), "dyna_q", {"steps": 1000, "initial": 20}),
        (ms.load("forest"), "expected_sarsa", {"steps": 3000, "gamma": 0.9}),
        (ms.load("cliff"), "dyna_q", {"steps": 250, "initial": 10}),  # a bias that falls in a straight line
        (STUDENT, "sarsa", {"steps": 1000}),  # a spread that falls fast, until it meets the noise that lasts
        (WALK, "mc_prediction", {"episodes": 20}),  # a plain mean, whose rate holds from the first return
    ],
)
def test_a_forecast_is_within_a_factor_of_three(mdp, algorithm, options):
    unit, report = next(iter(options)), judged(mdp, algorithm, **options)
    assert f"a pass needs about {report.forecast:,.0f} {unit}" in str(report)
    short, long = (judged(mdp, algorithm, **options | {unit: int(report.forecast * x)}) for x in (1 / 3, 3))
    assert (short.verdict, long.verdict, long.forecast) == ("inconclusive", "pass", None)
    assert not report.forecast_is_lower_bound


def test_a_lucky_last_checkpoint_does_not_decide_the_forecast():
    """Of these seeds, 2 pass at 80,000 steps, 8 at 110,000 and all at 150,000."""
    forecasts = [judged(STUDENT, "n_step_td", steps=30_000, seed=seed).forecast for seed in range(20)]
    assert sum(115_000 / 1.5 < forecast < 115_000 * 1.5 for forecast in forecasts) >= 17


@pytest.mark.parametrize(
    ("mdp", "algorithm", "options"),
    [
        (ms.load("gridworld_4x4"), "double_q_learning", {"steps": 1000}),  # under 30 visits
        (ms.load("forest"), "q_learning", {"steps": 250, "gamma": 0.9}),
        (TOYMAKER, "td_lambda", {"steps": 250}),  # a pass is further off than the visits vouch for
        (TOYMAKER, "td_lambda", {"steps": 1000}),  # the spread may go on at rates that are far apart
        (ms.load("gridworld_4x4"), "mc_policy_iteration", {"steps": 4000}),  # the bias has yet to fall
    ],
)
def test_a_trend_that_cannot_be_trusted_gives_a_lower_bound_that_holds(mdp, algorithm, options):
    report = judged(mdp, algorithm, seed=1, **options)
    assert report.forecast_is_lower_bound
    assert f"a pass needs at least {report.forecast:,.0f} steps" in str(report)
    assert not judged(mdp, algorithm, seed=1, **options | {"steps": int(report.forecast)})


def test_means_that_hold_the_returns_of_poor_policies_get_no_forecast_but_a_learner_that_forgets():
    """At its default budget its trend leads to 1.4 billion steps, and three times that is not enough."""
    lake = ms.load("frozenlake")
    report = judged(lake, "glie_mc", steps=250_000, seed=1)
    assert report.forecast_is_lower_bound
    assert "still hold the returns of poor policies" in str(report)
    assert "Use mc_control" in str(report)
    assert not judged(lake, "glie_mc", steps=int(report.forecast), seed=1)


@pytest.mark.parametrize(
    ("mdp", "options", "cause"),
    [
        (ms.load("corridor"), {"epsilon": "1/k", "exploring_starts": False}, "exploration dies away"),
        (model_of([("s", "stay", "s", 1, 0), ("s", "go", "end", 1, 1)], gamma=1), {"initial": 5}, "loop confirms"),
        (TOYMAKER, {"alpha": "1/N^2"}, "stopped falling"),
        (TOYMAKER, {"gamma": 1}, "infinite"),
    ],
)
def test_what_no_budget_mends_is_told_so(mdp, options, cause):
    report = judged(mdp, "q_learning", steps=20_000, **options)
    assert report.forecast == math.inf
    assert cause in str(report)


def test_a_run_that_has_hardly_begun_is_not_said_to_be_at_a_floor():
    report = judged(ms.load("cliff"), "q_learning", alpha=0.5, steps=20)
    assert 20 < report.forecast < math.inf


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [("frozenlake", "q_learning"), ("dyna_maze", "off_policy_mc"), ("cliff", "mc_control"), ("dyna_maze", "glie_mc")],
)
def test_a_run_that_has_hardly_begun_is_not_given_up(name, algorithm):
    """Each of these passes at its default budget, or soon after."""
    mdp = ms.load(name)
    report = judged(mdp, algorithm, steps=300)
    assert f"too early to tell much, but a pass needs at least {report.forecast:,.0f} steps" in str(report)
    assert not judged(mdp, algorithm, steps=int(report.forecast))


def test_runs_that_lag_behind_the_others_are_not_given_up():
    """It passes at its default budget, once the last runs have stopped walking in circles."""
    report = judged(ms.load("windy_gridworld"), "mc_policy_iteration", steps=460_000)
    assert report.forecast < 10**7
    assert "too early to tell much" in str(report)


def test_runs_that_are_not_what_they_claim_depart_from_the_curve():
    claimed = ms.learn(WALK, "td0", alpha=0.1, episodes=300, **BOOK)
    for algorithm, alpha in (("td0", 0.2), ("td0", 0.05), ("mc_prediction", 0.1)):
        other = ms.learn(WALK, algorithm, alpha=alpha, episodes=300, **BOOK)
        report = ms.compare(replace(claimed, history=other.history))
        assert report.follows_curve is False
        assert "depart from the exact curve" in str(report)
    assert all(judged(WALK, "td0", alpha=0.1, episodes=300, seed=seed, **BOOK).follows_curve for seed in range(10))


def test_the_worst_line_shows_the_spread_when_the_mean_is_good():
    report = judged(WALK, "mc_prediction", alpha=0.1, episodes=1000)
    state, low, high = re.search(r"Worst: '(.)' spreads from (\S+) to (\S+), too far off", str(report)).groups()
    ends = report.estimates.v[state]
    assert (float(low), float(high)) == pytest.approx((ends.min(), ends.max()), rel=1e-5)


@pytest.mark.parametrize("norm", ["max", "rms"])
def test_the_exact_curve_is_plotted_with_the_runs(norm):
    runs = ms.learn(WALK, "td0", alpha=0.1, episodes=100, **BOOK)
    lines = {line.get_label(): line for axes in ms.plot_learning(runs, norm=norm).axes for line in axes.lines}
    exact = ms.learning_curve(WALK, "td0", alpha=0.1, episodes=100, **BOOK).rms
    assert lines["td0, exact curve"].get_ydata() == pytest.approx(exact[runs.checkpoints])


@pytest.mark.parametrize("steps", [150, 20_000])
def test_runs_that_overflow_have_diverged_and_do_not_squash_the_plot(steps):
    report = judged(TOYMAKER, "sarsa_lambda", alpha=1, lambda_=1, steps=steps)
    assert report.forecast == math.inf
    assert re.search(r"\d+ of 32 runs diverged", str(report))
    assert not re.search(r"\b(nan|inf)\b", str(report))
    figure = ms.plot_learning(report)
    assert any("diverged" in text.get_text() for text in figure.legends[0].get_texts())
    assert np.abs([axes.get_ylim() for axes in figure.axes]).max() < 1e6


def test_only_a_default_budget_grows_and_only_while_a_pass_is_near(monkeypatch):
    assert judged(WALK, "mc_prediction", steps=4000).verdict == "inconclusive"
    shorten_default_budget(monkeypatch, 4000)
    grown = judged(WALK, "mc_prediction")
    assert grown.verdict == "pass"
    assert 4000 < grown.estimates.settings.budget <= MOST_GROWTH * 4000
    assert "the default of 4,000 steps grew" in str(grown)
    assert ms.compare(ms.learn(WALK, "mc_prediction", workers=1), ms.evaluate(WALK)).verdict == "pass"
    elsewhere = ms.compare(ms.learn(WALK, "mc_prediction", workers=1), ms.evaluate(WALK, gamma=0.5))
    assert elsewhere.against(ms.evaluate(WALK)).estimates.settings.budget == 4000
    shorten_default_budget(monkeypatch, 100)
    assert judged(WALK, "mc_prediction").estimates.settings.budget == 100


def test_a_lower_bound_lets_a_default_budget_grow_only_if_a_pass_may_be_near(monkeypatch):
    shorten_default_budget(monkeypatch, 400_000)
    far = judged(ms.load("frozenlake_8x8"), "glie_mc")
    assert far.estimates.settings.budget == 400_000 < far.forecast < MOST_GROWTH * 400_000
    shorten_default_budget(monkeypatch, 4000)
    assert judged(STUDENT, "glie_mc", steps=4000, seed=1).forecast_is_lower_bound
    assert judged(STUDENT, "glie_mc", seed=1)
