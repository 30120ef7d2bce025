"""`load` and `save`, and the models that come with the package."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from mdpsolve.algebra.sparse import groups_of
from mdpsolve.errors import MDPError, did_you_mean, quoted
from mdpsolve.formats.csv_table import read_csv, write_csv
from mdpsolve.formats.text_files import PathLike, as_path, kind_of, read_text, write_text
from mdpsolve.formats.yaml_reader import read_yaml, read_yaml_policy
from mdpsolve.formats.yaml_writer import write_yaml
from mdpsolve.model.build import build
from mdpsolve.model.draft import UNSET, Draft
from mdpsolve.model.mdp import MDP, table_of
from mdpsolve.model.number_text import exact_text
from mdpsolve.model.numbers import Number, NumberLike, is_symbolic
from mdpsolve.model.spelling import by_text
from mdpsolve.model.table import Table


class _Format(NamedTuple):
    name: str
    read: Callable[[str, str], Draft]
    write: Callable[[Table], str]


_YAML = _Format("YAML", read_yaml, write_yaml)
_FORMATS = {".yaml": _YAML, ".yml": _YAML, ".csv": _Format("CSV", read_csv, write_csv)}


def _format_of(path: Path) -> _Format:
    if kind_of(path) not in _FORMATS:
        raise MDPError(f"{path}: the name does not say which format it is. End it in .yaml or .csv, and .gz if wanted.")
    return _FORMATS[kind_of(path)]


def _bundled_files() -> dict[str, Path]:
    # A wheel has the folder beside this file; a checkout has it at the top.
    here = Path(__file__).parent
    folder = here / "models" if (here / "models").is_dir() else here.parents[1] / "models"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def bundled_models() -> list[str]:
    """The names that `load` takes in place of a path."""
    return list(_bundled_files())


def load(
    path: PathLike,
    objective: str | None = None,
    start: Any = UNSET,
    terminals: Iterable[Hashable] | None = None,
    normalize: NumberLike | None = None,
) -> MDP:
    """Read a .yaml or .csv file, or a bundled model by its name.

    `objective` and `start` override the file's. `terminals` marks states as terminal, after which any other dead
    end is an error. `normalize=TOL` rescales probabilities whose sum is within TOL of 1.

    >>> load("student").actions("class3")
    ('study', 'pub')
    """
    file = as_path(path)
    if not file.suffix:
        bundled = _bundled_files()
        if str(path) in bundled:
            file = bundled[str(path)]
        elif not os.path.exists(file):  # noqa: PTH110 (Path.exists raises for a name that is too long)
            hint = did_you_mean(path, bundled) or " `mdpsolve models` lists the bundled ones."
            raise MDPError(f"{quoted(str(path))} is neither a file nor a bundled model.{hint}")
    draft = _format_of(file).read(read_text(file), str(path))
    in_file = by_text(
        chain(draft.states, draft.sources, draft.targets) if terminals is not None or start is not UNSET else ()
    )
    if objective is not None:
        draft.objective = objective
        if draft.payment_words == {"cost"}:
            draft.payment_words.clear()
        draft.setting_lines.pop("objective", None)
    if start is not UNSET and start is not None:
        draft.start = {in_file(s): p for s, p in start.items()} if isinstance(start, Mapping) else in_file(start)
        draft.setting_lines.pop("start", None)
    if terminals is not None:
        try:
            draft.marks.update(
                dict.fromkeys(map(in_file, [terminals] if isinstance(terminals, str) else terminals), True)
            )
        except TypeError:
            raise MDPError(f"terminals is {quoted(terminals)}. Give a list of states.") from None
    return MDP.from_draft(draft, normalize)


def load_policy(path: PathLike) -> dict[Hashable, Any]:
    """Read a YAML or JSON file that has `state: action` or `state: {action: probability}` for each state."""
    return read_yaml_policy(read_text(as_path(path)), str(path))


def _numbers_as_text(table: Table) -> Counter[object]:
    """What even a lossy save must keep: it may turn labels into text, but never change a value."""
    state_text = [str(state).strip() for state in table.states]

    @cache
    def key(number: Number) -> object:
        return (exact_text(number), frozenset(map(str, number.free_symbols))) if is_symbolic(number) else number

    pair = groups_of(table.first_outcome)
    outcomes = zip(table.owner[pair], table.successor, table.probability, table.reward, strict=True)
    kept: Counter[object] = Counter((state_text[s], state_text[t], key(p), key(r)) for s, t, p, r in outcomes)
    kept.update((state_text[s], len(table.pairs(s)), key(value)) for s, value in enumerate(table.terminal_value))
    return kept


def save(mdp: MDP, path: PathLike, *, lossy: bool = False) -> None:
    """Write a model as .yaml or .csv, so that it loads back equal.

    If the format cannot hold all of it, nothing is written. `lossy=True` accepts the loss of settings such as
    gamma, and of the types of labels.
    """
    table, file = table_of(mdp), as_path(path)
    form = _format_of(file)
    instead = "" if form is _YAML else " Save it as .yaml, which holds more."
    # Reading the text back finds every loss, also of a kind that nobody foresaw.
    try:
        text = form.write(table)
        text.encode()
        again = build(form.read(text, str(path)))
    except (MDPError, UnicodeError) as error:
        raise MDPError(
            f"{form.name} cannot hold this model, so nothing was saved.{instead} Reading it back: {error}"
        ) from None
    lost = table.differences(again)
    acceptable = _numbers_as_text(table) == _numbers_as_text(again) if lost else True
    if lost and not (lossy and acceptable):
        accept = " Pass lossy=True to accept the loss." if acceptable else ""
        raise MDPError(
            f"{form.name} cannot hold this model's {', '.join(lost)}, so nothing was saved.{instead}{accept}"
        )
    write_text(file, text)
