"""The options that commands share, and what their text means."""

import inspect
import re
import sys
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mdpsolve.cli import payments
from mdpsolve.errors import MDPError, did_you_mean, quoted
from mdpsolve.formats.files import load, load_policy
from mdpsolve.formats.kinds import can
from mdpsolve.model.draft import UNSET
from mdpsolve.model.mdp import MDP, table_of
from mdpsolve.model.numbers.meaning import discount
from mdpsolve.model.numbers.written import Writing
from mdpsolve.model.policies import NAMED_POLICIES
from mdpsolve.model.spelling import by_text
from mdpsolve.notes import ReadingNote, TimeLimitNote
from mdpsolve.render.text.progress_line import show_progress

_for_reading = partial(Option, rich_help_panel="Reading the model")

Model = Annotated[
    str,
    Argument(
        metavar="MODEL",
        help="A .yaml, .csv, .xlsx, .json, .graphml, .drn, .prism or .jani file, "
        "a name from `mdpsolve models`, or gym:FrozenLake-v1.",
    ),
]
Gamma = Annotated[
    str | None, Option(metavar="NUMBER", help="The discount, such as 0.9 or 9/10. Overrides the model's.")
]
Horizon = Annotated[int | None, Option(metavar="STEPS", help="Stop after this many steps.")]
Final = Annotated[
    list[str] | None, Option(metavar="[STATE=]VALUE", help="The value of a state, or of all, after the horizon.")
]
Policy = Annotated[
    str | None,
    Option(
        "--policy",
        metavar="POLICY",
        help="uniform, symbolic, STATE=ACTION,STATE=ACTION, or a YAML, JSON, CSV or .xlsx file.",
    ),
]
Criterion = Annotated[str, Option(metavar="total|average", help="The total, which may be discounted, or the long run.")]
Per = Annotated[
    list[str] | None,
    Option(metavar=payments.METAVAR, help=f"For the average: how long each move takes. {payments.FORMS}"),
]
Origin = Annotated[
    str | None, Option("--from", metavar="STATE=P,...", help="Start by chance, with these probabilities or 'uniform'.")
]
Around = Annotated[str | None, Option(metavar="STATE", help="The centre of a picture that is cut. Default: the start.")]
Json = Annotated[bool, Option("--json", help="Print JSON, with every number whole.")]
Csv = Annotated[bool, Option("--csv", help="Print CSV, with every number whole and as a decimal.")]
Latex = Annotated[bool, Option("--latex", help="Print LaTeX.")]
Digits = Annotated[int | None, Option(metavar="PLACES", help="Round results to this many decimal places.")]
ActionValues = Annotated[bool, Option("--q", help="Add a table of the action values.")]
Stages = Annotated[bool, Option("--stages", help="Show every step of the horizon, not just the first.")]
Settings = Annotated[
    list[str] | None,
    _for_reading(
        "--set", metavar="NAME=VALUE", help="Set a symbol, a PRISM constant or an argument of an environment."
    ),
]
Objective = Annotated[str | None, _for_reading(metavar="max|min", help="Rewards or costs.")]
Start = Annotated[str | None, _for_reading(metavar="STATE", help="The start state.")]
Terminals = Annotated[
    list[str] | None,
    _for_reading(metavar="STATE[=VALUE],...", help="The terminals, with any values; another dead end is an error."),
]
Normalize = Annotated[str | None, _for_reading(metavar="TOL", help="Rescale sums that are within TOL of 1.")]
Sheets = Annotated[
    list[str] | None,
    _for_reading("--sheet", metavar="NAME", help="Read only this sheet of a workbook; may be repeated."),
]
_target = partial(_for_reading, metavar="LABEL", help="Where a PRISM, JANI or DRN model ends.")
Target = Annotated[str | None, _target("--target", "--until")]
_Until = Annotated[str | None, _target("--until")]
Reward = Annotated[
    str | None, _for_reading(metavar="NAME", help="Its reward structure, or 'probability' of the target.")
]
Encoding = Annotated[str | None, _for_reading(metavar="NAME", help="A code page such as cp1251, if it is not 1252.")]
Pay = Annotated[list[str] | None, _for_reading(metavar=payments.METAVAR, help=f"Change rewards. {payments.FORMS}")]
EndAt = Annotated[
    list[str] | None,
    _for_reading(metavar="STATE[=VALUE],...", help="Make these states terminal, without their actions."),
]


@contextmanager
def _notes_shown(has_horizon: bool = False) -> Iterator[None]:
    """Warnings become plain lines on standard error."""
    with warnings.catch_warnings(record=True, action="always", category=ReadingNote) as notes:
        yield
    for note in notes or ():
        if not (has_horizon and note.category is TimeLimitNote):
            from mdpsolve.render.text.terminal import printable

            print("note:", printable(str(note.message)), file=sys.stderr)


def output_form(**asked: bool) -> str:
    """One of the forms that were offered, or "table"."""
    forms = [form for form, wanted in asked.items() if wanted]
    if len(forms) > 1:
        raise MDPError(f"{' and '.join(f'--{form}' for form in forms)} are different forms of output. Keep one.")
    return forms[0] if forms else "table"


def assignments(option: str, texts: Iterable[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        name, equals, value = map(str.strip, text.rpartition("="))
        if not (name and equals and value):
            raise MDPError(f"{option} got {quoted(text)}. Write a name, an equals sign and a value, as in r=-0.04.")
        if pairs.setdefault(name, value) != value:
            raise MDPError(f"{option} gives {quoted(name)} twice. Keep one.")
    return pairs


@dataclass(frozen=True)
class Source:
    """A model, and the options that say how to read it."""

    model: Model
    settings: Settings = None
    objective: Objective = None
    start: Start = None
    terminals: Terminals = None
    normalize: Normalize = None
    sheets: Sheets = None
    until: Target = None
    reward: Reward = None
    encoding: Encoding = None
    pay: Pay = None
    end_at: EndAt = None

    def load(self, has_horizon: bool = False) -> MDP:
        """With a horizon, there is no need to speak of an environment's time limit."""
        ends = [state for text in self.terminals for state in _items(text)] if self.terminals else None
        with _notes_shown(has_horizon):
            mdp = load(
                self.model,
                self.objective,
                self.start,
                ends,
                self.normalize,
                constants=assignments("--set", self.settings) if self.settings else None,
                sheet=self.sheets or None,
                target=self.until,
                reward=self.reward,
                encoding=self.encoding,
            )
        if self.pay:
            mdp = mdp.with_rewards(read_payments(mdp, "--pay", self.pay, self.encoding))
        if self.end_at:
            states, given = set(mdp.states), read_states(mdp, self.end_at)
            values = assignments("--end-at", (text for text in given if text not in states and "=" in text))
            plain = [state for state in given if state in states or "=" not in state]
            mdp = mdp.with_terminals(plain).with_terminals(_by_text(values, states))
        return mdp

    @contextmanager
    def working(self, horizon: int | None = None) -> Iterator[MDP]:
        """The model. Progress is shown while it is read, and until the block ends."""
        with show_progress():
            yield self.load(has_horizon=horizon is not None)

    def require_another_file(self, output: str) -> None:
        with suppress(OSError):
            if Path(output).samefile(self.model):
                raise MDPError(f"{output} is the model itself, which would be lost. Write to another file.")

    def output(self, given: str | None, ending: str) -> str:
        """By default the model's name with another ending, in the current folder."""
        name = Path(self.model).name.removeprefix("gym:").removesuffix(".gz")
        self.require_another_file(output := Path(name).stem + ending if given is None else given)
        return output


def with_source(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Source` in place of the command's first parameter."""
    shared = inspect.signature(Source).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        command(Source(**{name: given.pop(name) for name in shared}), **given)

    model, *reading = shared.values()
    if "target" in inspect.signature(command).parameters:  # the command's own option keeps that name
        reading = [option.replace(annotation=_Until) if option.name == "until" else option for option in reading]
    parameters = [model, *list(inspect.signature(command).parameters.values())[1:], *reading]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def with_gamma(mdp: MDP, gamma: str | None) -> MDP:
    """For a call that takes no gamma but the model's own."""
    if gamma is None:
        return mdp
    table, number = table_of(mdp), discount(gamma)
    return MDP.wrapping(replace(table, gamma=number, writing=table.writing | Writing.of([gamma], [number])))


def _by_text(given: Any, labels: Iterable[Hashable]) -> Any:
    find = by_text(labels)
    return {find(key): value for key, value in given.items()} if isinstance(given, Mapping) else find(given)


def _items(text: str) -> list[str]:
    """Split at the commas that are not inside a label such as (3, 1)."""
    return [item.strip() for item in re.split(r",(?![^()]*\))", text)]


def read_states(mdp: MDP, texts: list[str]) -> list[Any]:
    return list(map(by_text(mdp.states), (item for text in texts for item in _items(text))))


def read_origin(source: Source, mdp: MDP, text: str | None) -> Any:
    if text is None:
        return UNSET
    if source.start is not None:
        raise MDPError("--start and --from both say where to start. Keep one.")
    is_one_state = "=" not in text or text in map(str, mdp.states)
    return _by_text(text if is_one_state else assignments("--from", _items(text)), mdp.states)


def read_payments(mdp: MDP, option: str, texts: list[str] | None, encoding: str | None = None) -> Any:
    if not texts:
        return None
    if len(texts) == 1 and can("read_policy", Path(texts[0])):
        with _notes_shown():
            return payments.in_file(mdp, option, texts[0], encoding)
    if len(texts) == 1 and "=" not in texts[0]:
        if not re.search(r"\d", texts[0]):  # a word is more likely a label without its number than a symbol
            assignments(option, texts)
        return texts[0]
    given = assignments(option, (item for text in texts for item in _items(text)))
    return payments.by_labels(mdp, option, payments.in_text(mdp, given))


def read_final(mdp: MDP, texts: list[str] | None) -> Any:
    if texts and len(texts) == 1 and "=" not in texts[0]:
        return texts[0]
    return _by_text(assignments("--final", texts), mdp.states) if texts else None


def read_policy(mdp: MDP, text: str | None, encoding: str | None = None) -> Any:
    if text is None or text in NAMED_POLICIES:
        return text
    given: Mapping[Any, Any]
    if "=" in text and not can("read_policy", Path(text)):
        given = assignments("--policy", _items(text))
    elif Path(text).suffix:
        with _notes_shown():
            given = load_policy(text, encoding=encoding)
    else:
        raise MDPError(
            f"unknown policy {quoted(text)}.{did_you_mean(text, NAMED_POLICIES)} "
            "Give uniform, symbolic, STATE=ACTION,STATE=ACTION, or a YAML, JSON, CSV or .xlsx file."
        )
    states = set(mdp.states)
    return {
        state: _by_text(choice, mdp.actions(state)) if state in states else choice
        for state, choice in _by_text(given, states).items()
    }
