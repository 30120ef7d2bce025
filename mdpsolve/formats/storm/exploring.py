"""A program that has Storm explore a PRISM or JANI model in exact numbers, and hands over its columns.

It runs in a process of its own: Storm does not hear Ctrl-C, may end the process on a fault, and has no bound on its
memory. The request comes as JSON in its one argument, and a fault leaves as text on standard error. It imports nothing
of ours, which would take longer than exploring most models.
"""

import gc
import json
import os
import pickle
import resource
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import count, islice, repeat
from typing import Any

import stormpy
from stormpy import developer

_STORM_ERRORS = (RuntimeError, ValueError, stormpy.exceptions.StormError)
_ROWS_AT_ONCE = 1024


def _program(path: str, constants: dict[str, str]) -> Any:
    if path.endswith(".jani"):
        program, _ = stormpy.parse_jani_model(path, property_filter=[])
    else:
        program = stormpy.parse_prism_program(path, prism_compatibility=True, simplify=False)
    if program.model_type.name not in ("MDP", "DTMC"):
        sys.exit(f"the model is a {program.model_type.name}. Give an MDP or a DTMC.")
    undefined = {constant.name: constant.type for constant in program.constants if not constant.defined}
    for name in constants.keys() - undefined:
        sys.exit(f"the model leaves no constant {name!r} undefined. It leaves {', '.join(undefined) or 'none'}.")
    program, _ = stormpy.instantiate_constants(program, ",".join(map("=".join, constants.items())))
    # Real constants may stay as symbols, unless the shape of the model depends on them.
    left = [name for name in undefined if name not in constants]
    needed = [name for name in left if not undefined[name].is_rational]
    if needed or not program.undefined_constants_are_graph_preserving:
        first = (needed or left)[0]
        sys.exit(f"give a value to {', '.join(needed or left)}, as in constants={{{first!r}: 2}} (--set {first}=2).")
    return program


def _check_size(built: Any, most_states: int) -> None:
    if built.nr_states > most_states:
        sys.exit(f"the model has over {most_states:,} states, which is the limit. Choose smaller constants.")


def _count(program: Any, goal: Any, most_states: int) -> None:
    """Only Storm's float builder can stop at a number of states. Symbols do not change that number."""
    options, exploration = stormpy.BuilderOptions(goal), developer.ExplicitModelBuilderOptions[float]()
    options.set_exploration_checks()
    exploration.exploration_state_limit = most_states + 1
    symbols = [constant.name for constant in program.constants if not constant.defined]
    with suppress(*_STORM_ERRORS):  # the exact builder decides what is a fault
        sample, _ = stormpy.instantiate_constants(program, ",".join(f"{name}=1/1024" for name in symbols))
        description = developer.SymbolicModelDescription(sample)
        builder = developer.make_explicit_model_builder[float](description, options, exploration_options=exploration)
        _check_size(builder.build(), most_states)


def _labels(program: Any) -> list[str]:
    """JANI has transient boolean variables in their place."""
    if hasattr(program, "labels"):
        own = [label.name for label in program.labels]
    else:
        own = [v.name for v in program.global_variables if v.is_transient and v.expression_variable.has_boolean_type()]
    return [*own, "init", "deadlock"]


def _goal(program: Any, target: str) -> Any:
    labels = ", ".join(_labels(program))
    mend = f"Give a label ({labels}), a formula, a boolean variable, or a condition such as s=7 & d=6."
    try:
        return stormpy.parse_property(f"Pmax=? [F ({target})]", program)
    except _STORM_ERRORS as error:
        reason = "" if target.strip('"').isidentifier() else f" Storm says: {error}"
        sys.exit(f"the target {target!r} is nothing that is true or false in a state. {mend}{reason}")


def _build(program: Any, goal: Any, with_rewards: bool) -> Any:
    options = stormpy.BuilderOptions(goal)
    options.set_build_all_labels()
    options.set_build_all_reward_models(with_rewards)
    options.set_build_state_valuations()
    options.set_build_choice_labels()
    options.set_exploration_checks()
    numbers = stormpy.RationalFunction if program.has_undefined_constants else stormpy.Rational
    return stormpy.build_model[numbers](program, options=options)


def _variables(built: Any) -> dict[str, str | bytes | list[str]]:
    """What `state_names` takes, in the order in which Storm prints them."""
    valuations, columns = built.state_valuations, {}
    for variable in valuations.get_all_variables():
        if variable.has_boolean_type():
            values = valuations.get_boolean_values(variable).store_as_string()
            valuations.write_bool_value(0, variable, False)  # so that the first state shows the order of them all
        else:
            values = valuations.get_values_states(variable)
            try:
                values = bytes(values)  # most fit, and then travel far more quickly
            except (TypeError, ValueError):
                values = _texts(values)
        columns[variable.name] = values
    order = (part.strip().removeprefix("!").partition("=")[0] for part in valuations.to_string(0)[1:-1].split("&"))
    return {name: columns[name] for name in order if name}


def _choice_names(built: Any, unnamed: str) -> list[str]:
    names = [unnamed] * built.nr_choices
    for label in sorted(built.choice_labeling.get_labels()) if built.has_choice_labeling() else ():
        for choice in built.choice_labeling.get_choices(label):
            names[choice] = label if names[choice] is unnamed else f"{names[choice]}_{label}"
    return names


def _texts(numbers: Iterable[Any]) -> list[str]:
    """Equal numbers become one object, and so travel once."""
    return list(map(cache(str), numbers))


def _outcomes(matrix: Any) -> dict[str, Any]:
    """A row is printed as `(5, 1/2), (6, 1/2), `. Asking for its entries one by one takes nearly twice as long."""
    counts, successors, codes = array("q"), array("q"), array("q")
    known: defaultdict[str, int] = defaultdict(count().__next__)
    printed = map(matrix.print_row, range(matrix.nr_rows))
    while rows := list(islice(printed, _ROWS_AT_ONCE)):
        counts.extend(map(str.count, rows, repeat("), ")))
        parts = "".join(rows).removeprefix("(").removesuffix("), ").replace("), (", ", ").split(", ")
        successors.extend(map(int, parts[::2]))
        codes.extend(map(known.__getitem__, parts[1::2]))
    return {"outcome_counts": counts, "successors": successors, "chances": list(known), "chance_codes": codes}


def _columns(built: Any, reward: str | None, unnamed: str) -> dict[str, Any]:
    """The fields of `Explored`, but for the targets, and with the variables in place of the states."""
    matrix, structures = built.transition_matrix, built.reward_models
    paid = structures.get(reward) if reward is not None else next(iter(structures.values()), None)
    has_choices = built.is_nondeterministic_model
    return {
        "variables": _variables(built),
        "initial": list(built.initial_states),
        "deadlocks": list(built.labeling.get_states("deadlock")),
        "first_choice": array("q", built.nondeterministic_choice_indices if has_choices else range(matrix.nr_rows + 1)),
        "actions": _choice_names(built, unnamed) if has_choices else None,
        **_outcomes(matrix),
        "structures": list(structures),
        "state_rewards": _texts(paid.state_rewards) if paid and paid.has_state_rewards else None,
        "action_rewards": _texts(paid.state_action_rewards) if paid and paid.has_state_action_rewards else None,
    }


def _explore(
    model: str,
    output: str | None,
    constants: dict[str, str],
    target: str | None,
    reward: str | None,
    with_rewards: bool,
    unnamed: str,
    most_states: int,
) -> None:
    """With no output, it only counts the states."""
    program = _program(model, constants)
    condition = goal = None
    if target is not None and (name := target.strip('"')) in _labels(program):
        condition = f'"{name}"'
    elif target is not None:
        condition, goal = target, _goal(program, target)
    if output is None:
        _count(program, goal, most_states)
        return
    built = _build(program, goal, with_rewards)
    _check_size(built, most_states)
    targets = []
    if condition:
        holds = stormpy.model_checking(built, stormpy.parse_property(condition, program))
        targets = list(holds.get_truth_values_vector())
    with open(output, "wb") as file:  # noqa: PTH123 (importing pathlib takes as long as exploring a small model)
        pickle.dump(_columns(built, reward, unnamed) | {"targets": targets}, file)
    os._exit(0)  # freeing Storm's numbers one by one would add a fifth to the time


def main() -> None:
    gc.disable()
    request = json.loads(sys.argv[1])
    memory = request.pop("memory")
    with suppress(ValueError, OSError):  # a lower limit is set already, or the system has none
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    try:
        _explore(**request)
    except MemoryError:
        sys.exit("MemoryError")
    except _STORM_ERRORS as error:
        sys.exit(f"Storm says: {error}")


if __name__ == "__main__":
    main()
