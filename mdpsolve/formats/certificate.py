"""A solution as a certificate: JSON with the model, the answer, and what `checker.py` needs to confirm it."""

import json
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import sympy as sp

from mdpsolve import checker, progress
from mdpsolve.algebra.sparse import Array, objects
from mdpsolve.errors import MDPError
from mdpsolve.formats.text_files import PathLike, as_path, write_text
from mdpsolve.model.columns import mapped
from mdpsolve.model.numbers.text import exact_text
from mdpsolve.model.table import Table
from mdpsolve.solvers.criteria.long_run_witness import find_long_run_witness
from mdpsolve.solvers.criteria.witness import find_witness
from mdpsolve.solvers.results.answers import Choices, Evaluation, LongRun, Solution
from mdpsolve.solvers.results.lazy import by_state
from mdpsolve.solvers.results.values import Values


def model_as_json(table: Table) -> dict[str, Any]:
    names, first = table.names, table.first_outcome.tolist()
    successors = objects(names.states.values())[table.successor]
    rows = np.column_stack([successors, *(mapped(exact_text, part) for part in (table.probability, table.reward))])

    def outcomes(pair: int) -> Any:
        return rows[first[pair] : first[pair + 1]].tolist()

    return {
        "objective": table.objective,
        "terminals": {names.states[s]: exact_text(table.terminal_value[table.index[s]]) for s in table.terminals},
        "actions": {
            names.states[state]: {names.actions[table.actions[pair]]: outcomes(pair) for pair in table.pairs(number)}
            for state, number in table.deciding.items()
        },
    }


def _by_state(table: Table, values: Mapping[Hashable, sp.Expr]) -> dict[str, str]:
    texts = table.names.states
    return {texts[state]: exact_text(values[state]) for state in progress.counted("reducing fractions", values)}


def values_as_json(result: Evaluation) -> dict[str, str]:
    return _by_state(result.table, result.v)


def durations_as_json(table: Table, durations: Array) -> dict[str, dict[str, str]]:
    """The expected time of each pair, from that of each outcome."""
    means, names = np.add.reduceat(table.probability * durations, table.first_outcome[:-1]), table.names
    return {
        names.states[state]: {names.actions[table.actions[k]]: exact_text(means[k]) for k in table.pairs(number)}
        for state, number in table.deciding.items()
    }


def _decisions_as_json(result: Solution | LongRun) -> dict[str, Any]:
    names = result.table.names
    policy = {names.states[state]: names.actions[action] for state, action in result.policy.items()}
    return {"policy": policy, "optimal_actions": names.lists_as_text(result.optimal_actions)}


def _answer_as_json(solution: Solution) -> dict[str, Any]:
    return {"v": values_as_json(solution), **_decisions_as_json(solution)}


def _total_as_json(solution: Solution) -> dict[str, Any]:
    """It is of version 1 wherever that can say it, so that older checkers read it too."""
    if solution.table.must_end and solution.gamma == 1 and not solution.horizon:
        raise MDPError(
            "a certificate is for a total of payments, and here a policy that misses the target is infinite "
            "whatever it is paid. Solve without a certificate, or let every loop of the model pay."
        )
    question = {"gamma": exact_text(solution.gamma), "horizon": solution.horizon}
    fields: dict[str, Any] = {"version": 2 if solution.changing else 1, **question, **_answer_as_json(solution)}
    if solution.final is not None:
        stages = solution.stages
        fields["later_steps"] = [
            _answer_as_json(stage) | ({} if stage.table is before.table else {"model": model_as_json(stage.table)})
            for before, stage in pairwise(stages)
        ]
        fields["final"] = _by_state(stages[-1].table, solution.final)
    elif solution.gamma == 1:
        states, (policy_rank, bound_rank, potential) = solution.table.names.states.values(), find_witness(solution)
        fields["policy_rank"] = dict(zip(states, policy_rank.tolist(), strict=True))
        fields["bound_rank"] = dict(zip(states, bound_rank.tolist(), strict=True))
        fields["potential"] = dict(zip(states, map(exact_text, potential), strict=True))
    return fields


def _long_run_as_json(best: LongRun) -> dict[str, Any]:
    table, witness = best.table, find_long_run_witness(best)

    def term(values: Values) -> dict[str, str]:
        return _by_state(table, by_state(table, values, ("w", "")))

    fields = {
        "version": 2,
        "criterion": "average",
        "gain": _by_state(table, best.gain),
        "bias": _by_state(table, best.bias),
        **_decisions_as_json(replace(best, choices=Choices(best.choices.policy, witness.optimal))),
        "policy_term": (own := term(witness.of_policy)),
        "bound_term": own if witness.of_bound is witness.of_policy else term(witness.of_bound),
    }
    if best.durations is not None:
        fields["durations"] = durations_as_json(table, best.durations)
        fields["clock_rank"] = dict(zip(table.names.states.values(), witness.clock_rank.tolist(), strict=True))
    return fields


def _require_the_same_names(tables: Sequence[Table]) -> None:
    """A certificate knows a state by its text, which must then mean one label in all steps."""
    named = {pair for table in set(tables) for pair in table.names.states.items()}
    if not len(named) == len(dict(named)) == len({text for _, text in named}):
        raise MDPError('two states of these models print alike, as 1 and "1" do. Rename one, for a certificate.')


def save_certificate(solution: Solution | LongRun, path: PathLike) -> None:
    """Write a solution with a proof, so that anyone can check it without trusting the solver.

    Parameters
    ----------
    solution : Solution or LongRun
        A whole result of `solve` or `solve_average`, without symbols. Of a result of `solve_blackwell`, the gain, the
        bias and the policy are proved, and the threshold is not.
    path : str or Path
        The JSON file to write.

    Examples
    --------
    >>> import tempfile, mdpsolve as ms
    >>> folder = tempfile.TemporaryDirectory()
    >>> save_certificate(ms.solve(ms.load("student")), f"{folder.name}/proof.json")
    >>> ms.check_certificate(f"{folder.name}/proof.json").verdict
    'pass'
    >>> folder.cleanup()
    """
    is_total = type(solution) is Solution and not (solution.horizon and solution.final is None)
    if not (is_total or type(solution) is LongRun):
        raise MDPError(
            "a certificate is for a whole result of solve or solve_average. Pass that, not a stage or another result."
        )
    if solution.table.expressions or (isinstance(solution, Solution) and not solution.gamma.is_Rational):
        raise MDPError("a certificate holds only fractions. Set the symbols to fractions, and solve again.")
    file = as_path(path)
    _require_the_same_names(solution.changing if isinstance(solution, Solution) else ())
    answer = _total_as_json(solution) if isinstance(solution, Solution) else _long_run_as_json(solution)
    fields = {"format": checker.FORMAT, **answer, "model": model_as_json(solution.table)}
    write_text(
        file, "{\n" + ",\n".join(f"{json.dumps(key)}: {json.dumps(part)}" for key, part in fields.items()) + "\n}\n"
    )
