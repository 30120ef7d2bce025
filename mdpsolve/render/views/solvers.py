"""Values by state: those of a policy, the optimal ones, the steps towards them, and the long run."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from mdpsolve.algebra.sparse import Array
from mdpsolve.errors import abridged
from mdpsolve.model.numbers.meaning import is_symbolic
from mdpsolve.model.numbers.written import written_text
from mdpsolve.model.table import Table
from mdpsolve.render.algebraic import as_decimals
from mdpsolve.render.view import Advice, Highlight, NamedValues, Names, Note, View
from mdpsolve.render.views import describe
from mdpsolve.render.wording import PAYMENTS, looping_warning
from mdpsolve.solvers.analysis.greedy import greedy_actions
from mdpsolve.solvers.analysis.teaching import Step, Sweep
from mdpsolve.solvers.analysis.variance import Variance
from mdpsolve.solvers.criteria.soft import SoftSolution
from mdpsolve.solvers.results.answers import Evaluation, LongRun, Solution
from mdpsolve.solvers.results.long_run import LongRunEvaluation, LongRunStep
from mdpsolve.solvers.results.reduction import reader
from mdpsolve.solvers.results.values import Values

if TYPE_CHECKING:
    from mdpsolve.bellman.blackboard import Blackboard

_MOST_TERMINALS = 20
_TARGET_MISSED = "An infinite value means that the target may never be reached."
_INFINITE = "An infinite value is an unbounded total. solve_average (--criterion average) gives the mean per step."


def named_values(names: Names, model: Table, values: Values, by_pair: bool = False) -> NamedValues:
    count, decimals = len(model.actions if by_pair else model.states), as_decimals(values)
    shown = reader(decimals.q if by_pair else decimals.v, count)
    return (
        NamedValues(names, shown)
        if decimals is values
        else NamedValues(names, values.q if by_pair else values.v, shown)
    )


def terminals_note(view: View) -> Iterator[Note]:
    if terminals := view.known_model.terminals:
        shown = [view.names.states[state] for state in terminals[:_MOST_TERMINALS]]
        yield Note(f"Terminals: {abridged(shown, len(terminals))}")


def stars_note(view: View) -> Iterator[Note]:
    if view.advice and view.advice.looping:
        yield Note(f"* {view.advice.warning} The policy shown attains it.", explains_stars=True)


def _advice(result: Solution | LongRun, any_tie_will_do: bool = False) -> Advice:
    looping = result.looping_actions
    infinite = isinstance(result, Solution) and bool(looping) and not result.infinite.keys().isdisjoint(looping)
    return Advice(result.policy, result.optimal_actions, looping, any_tie_will_do, looping_warning(infinite))


def _total(result: Evaluation) -> str:
    return f"{'total' if result.gamma == 1 else 'discounted'} {PAYMENTS[result.objective]}"


def _notes(result: Evaluation, view: View) -> Iterator[Note]:
    yield from terminals_note(view)
    if start := result.table.start:
        decimals = as_decimals(result.numbers)
        shown = result if decimals is result.numbers else replace(result, numbers=decimals)
        yield Note("Value at the start:", lambda: shown.start_value, r"$v(\text{start})", states_read=len(start))
    yield from stars_note(view)
    if result.infinite:
        yield Note(_TARGET_MISSED if result.table.must_end else _INFINITE)


def _values(result: Evaluation, meaning: str, whose: str = "the", detail: str = "", **facts: object) -> View:
    """In `meaning`, {} stands for "value" or "expected cost"."""
    model, subscript = result.table, "" if result.table.is_reward_process else result.subscript
    meaning = meaning.format("value" if model.objective == "max" else "expected cost")
    horizon = "" if result.horizon is None else f" over a horizon of {result.horizon}"

    def all_facts(view: View) -> Mapping[str, object]:
        setting = {"objective": model.objective, "gamma": result.gamma, "horizon": result.horizon}
        terminals = [view.names.states[state] for state in model.terminals]
        return {**setting, "terminals": terminals, "adjustments": [], **facts}

    return View(
        model=model,
        name=model.name,
        heading=f"Objective {model.objective}: {whose} expected {_total(result)}{horizon}{detail}",
        gamma=result.gamma,
        horizon=result.horizon,
        quantities=[named_values(Names("v", "value", "v", subscript, meaning), model, result.numbers)],
        q=named_values(Names("q", "q", "q", subscript and result.q_subscript), model, result.numbers, by_pair=True),
        highlight=partial(likeliest_actions, model, result.chances),
        notes=partial(_notes, result),
        facts=all_facts,
        stages=lambda: map(describe, result.stages),
        equation=partial(_equation, result),
    )


def _equation(result: Evaluation) -> "Blackboard":
    from mdpsolve.bellman.blackboard import Blackboard  # a plain table does not wait for it

    steps = (result.subscript, None) if result.horizon is None else ("t", "t+1")
    return Blackboard(result.table, result.gamma, result.chances, *steps)


def _owned(result: Evaluation, owner: str) -> str:
    return "the {}" if result.table.is_reward_process else f"the {owner} {{}}"


def likeliest_actions(model: Table, chances: Array | None) -> Highlight:
    """No action is set off if that singles out none, or depends on symbols."""
    if chances is None or any(map(is_symbolic, chances)):
        return Highlight(chances=chances)
    rows = {state: {model.actions[k]: chances[k] for k in model.pairs(n)} for state, n in model.deciding.items()}
    likeliest = greedy_actions(rows, "max")
    called = "the policy's choice" if all(p in (0, 1) for p in chances) else "the policy's likeliest"
    return Highlight(likeliest if sum(map(len, likeliest.values())) < len(chances) else None, called, chances)


@describe.register
def _evaluation(result: Evaluation) -> View:
    return _values(result, _owned(result, "policy's"))


@describe.register
def _solution(result: Solution) -> View:
    return replace(
        _values(result, _owned(result, "optimal"), "the" if result.table.is_reward_process else "best"),
        advice=_advice(result, any_tie_will_do=True),
        highlight=lambda: Highlight(result.optimal_actions, "optimal"),
    )


@describe.register
def _soft_solution(result: SoftSolution) -> View:
    detail = f" among epsilon-soft policies, epsilon = {written_text(result.epsilon)}"
    return replace(
        _values(result, _owned(result, "best ε-soft policy's"), "best", detail, epsilon=result.epsilon),
        advice=_advice(result),
        highlight=lambda: Highlight(result.optimal_actions, "greedy", result.chances),
    )


@describe.register
def _sweep(sweep: Sweep) -> View:
    def greedy() -> Highlight:
        symbolic = any(value.free_symbols for row in sweep.q.values() for value in row.values())
        return Highlight(None if symbolic else sweep.greedy_actions, "greedy")

    meaning, detail = f"the estimate after sweep {sweep.number}", f", as estimated by sweep {sweep.number}"
    return replace(
        _values(sweep, meaning, detail=detail, number=sweep.number),
        highlight=greedy,
        q=named_values(Names("q", "q", "q", str(sweep.number + 1)), sweep.table, sweep.numbers, by_pair=True),
        q_heading=f"One backup of these values, from which sweep {sweep.number + 1} is made:",
        equation=None,
    )


@describe.register
def _step(step: Step) -> View:
    detail = f" of policy {step.number}"
    view = _values(step, _owned(step, "policy's"), detail=detail, number=step.number, greedy=step.greedy)
    stalled = [] if step.greedy else [Note("Greedy improvement could not go on, so this policy comes from solve.")]
    return replace(
        view,
        advice=Advice(step.policy),
        notes=lambda whole: (*view.notes(whole), *stalled),
    )


@describe.register
def _variance(result: Variance) -> View:
    model, names = result.table, Names("variance", "variance", "Var", meaning="the variance of the return")
    horizon = "" if result.horizon is None else f" over a horizon of {result.horizon}"
    weighting = "" if result.behaviour is None else " under ordinary importance sampling"
    return replace(
        _values(result, ""),
        heading=f"The variance of the {_total(result)}{horizon}{weighting}",
        quantities=[named_values(names, model, result.numbers)],
        q=named_values(names._replace(key="action_variance"), model, result.numbers, by_pair=True),
        highlight=Highlight,
        equation=None,
        notes=terminals_note,
    )


def _averages(result: LongRun | LongRunEvaluation, whose: str, detail: str = "", **facts: object) -> View:
    model, unit = result.table, "step" if result.durations is None else "unit of time"
    subscript = "" if model.is_reward_process else result.subscript
    owner = "the best" if whose == "best" else "the policy's"
    gain = Names("gain", "gain", "g", subscript, f"{owner} long-run average per {unit}")
    per = "" if result.durations is None else f" per {unit}"
    return View(
        model=model,
        name=model.name,
        heading=f"Objective {model.objective}: {whose} long-run average {PAYMENTS[model.objective]}{per}{detail}",
        quantities=[
            named_values(gain, model, result.gains),
            named_values(Names("bias", "bias", "h", subscript), model, result.biases),
        ],
        notes=terminals_note,
        facts=lambda _: {"objective": model.objective, **({"per": unit} if per else {}), **facts},
    )


@describe.register
def _long_run(result: LongRun) -> View:
    threshold = result.threshold
    then = "the best bias" if threshold is None else "the best for every gamma near 1"

    def notes(view: View) -> Iterator[Note]:
        yield from terminals_note(view)
        yield from stars_note(view)
        if threshold is not None:
            yield Note("The policy is optimal for every gamma from", lambda: threshold, "${gamma}_0", " up to 1.")

    return replace(
        _averages(result, "best", f", and then {then}", **({} if threshold is None else {"threshold": threshold})),
        advice=_advice(result),
        highlight=lambda: Highlight(result.optimal_actions, "optimal"),
        notes=notes,
    )


def _policy_averages(result: LongRunEvaluation, detail: str = "", **facts: object) -> View:
    model = result.table
    return replace(
        _averages(result, "the", detail, **facts),
        q=named_values(Names("q", "q", "q", result.subscript), model, result.biases, by_pair=True),
        highlight=partial(likeliest_actions, model, result.chances),
    )


@describe.register
def _long_run_evaluation(result: LongRunEvaluation) -> View:
    return _policy_averages(result)


@describe.register
def _long_run_step(step: LongRunStep) -> View:
    last = (
        []
        if step.greedy
        else [Note("The gain was already the best. This policy, from solve_average, has the best bias.")]
    )
    return replace(
        _policy_averages(step, f" of policy {step.number}", number=step.number, greedy=step.greedy),
        advice=Advice(step.policy),
        notes=lambda view: (*terminals_note(view), *last),
    )
