"""The noise that the model predicts, beside a closed form and beside long runs."""

import pytest

import mdpsolve as ms
from mdpsolve.verify.convergence.outlook.lasting import lasting_spread
from tests.support import model_of


def predicted(mdp, algorithm, **options):
    report = ms.compare(ms.learn(mdp, algorithm, workers=1, **options))
    return lasting_spread(report.estimates, report._judge), report


def test_one_entry_that_reads_itself_has_the_closed_form():
    """x <- (1 - alpha (1 - gamma)) x + alpha luck settles at the variance alpha Var(luck) / (2 (1 - gamma))."""
    coin = model_of([("s", "toss", "s", "1/2", 3), ("s", "toss", "s", "1/2", -3)], gamma="3/4")
    spread, _ = predicted(coin, "td0", steps=10_000, alpha="1/sqrt(N)", runs=1)
    assert spread**2 == pytest.approx([9 / 100 / (2 / 4)])


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("td0", {}),
        ("q_learning", {"epsilon": 0.5}),
        ("sarsa", {"epsilon": 0.5}),
        ("expected_sarsa", {"epsilon": 0.5}),
        ("sarsa", {"policy": "uniform"}),
    ],
)
def test_long_runs_spread_as_predicted(algorithm, options):
    """The standard deviation of 400 runs is itself uncertain by 3.5%."""
    spread, report = predicted(ms.load("student"), algorithm, steps=20_000, runs=400, alpha="1/N^0.6", **options)
    ends = report.estimates.history[-1][:, report._judge.judged]
    assert spread == pytest.approx(ends.std(axis=0), rel=0.15, abs=1e-6)


def test_it_is_silent_where_nothing_pulls_an_error_back_or_targets_look_further():
    loop = model_of([("s", "stay", "s", 1, 0), ("s", "go", "end", 1, -1)], gamma=1)
    assert predicted(loop, "q_learning", steps=100)[0] is None
    assert predicted(ms.load("student"), "n_step_td", steps=100)[0] is None
