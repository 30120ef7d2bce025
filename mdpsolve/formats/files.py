"""`load` and `save`."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from mdpsolve.algebra.sparse import groups_of
from mdpsolve.errors import MDPError, did_you_mean, quoted
from mdpsolve.formats.bundled import COMPUTED, bundled_files, computed
from mdpsolve.formats.collector import without_collecting
from mdpsolve.formats.kinds import function_for
from mdpsolve.formats.overrides import override
from mdpsolve.formats.text_files import File, PathLike, as_path, read_file, write_text
from mdpsolve.model.build import build
from mdpsolve.model.draft import UNSET, Draft
from mdpsolve.model.mdp import MDP, table_of
from mdpsolve.model.numbers.meaning import Number, NumberLike, is_symbolic
from mdpsolve.model.numbers.text import exact_text
from mdpsolve.model.table import Table
from mdpsolve.notes import note

_GYMNASIUM = "gym:"
_USES = {
    "sheet": "a workbook",
    "target": "a PRISM, JANI or DRN file",
    "reward": "a PRISM, JANI or DRN file",
    "encoding": "a text file",
}


def bundled_models() -> list[str]:
    """List the models that come with the package.

    Returns
    -------
    list of str
        The names that `load` takes in place of a path.

    Examples
    --------
    >>> "student" in bundled_models()
    True
    """
    return sorted([*bundled_files(), *COMPUTED])


def _taken(options: dict[str, Any], known: Sequence[str], path: PathLike) -> dict[str, Any]:
    """Move the options that a reader knows out of `options`. Only constants can still be set after it."""
    for name, value in options.items():
        if name in _USES and name not in known:
            raise MDPError(f"{name}= (--{name}) is for {_USES[name]}, which {path} is not. Leave it out.")
        if not isinstance(value, Mapping if name == "constants" else (str, list, tuple) if name == "sheet" else str):
            raise MDPError(f"{name} is {quoted(value)}. Give {'{name: value}' if name == 'constants' else 'a name'}.")
    return {name: options.pop(name) for name in known if name in options}


def _content(file: Path, name: PathLike, encoding: str | None) -> File:
    if not (data := read_file(file).data):
        raise MDPError(f"{name} is empty. Save it again.")
    return File(str(name), data, encoding)


def _read(path: PathLike, options: dict[str, Any]) -> Draft:
    file, encoding = as_path(path), None
    if isinstance(path, str) and path.startswith(_GYMNASIUM):
        from mdpsolve.formats.gymnasium.reader import make_and_read

        return make_and_read(path.removeprefix(_GYMNASIUM), **_taken(options, ["constants"], path))
    if str(path) in COMPUTED:
        return computed(str(path), **_taken(options, ["constants"], path))
    if not file.suffix:
        if str(path) in (bundled := bundled_files()):
            file, encoding = bundled[str(path)], "utf-8"
        elif not os.path.exists(file):  # noqa: PTH110 (Path.exists raises for a name that is too long)
            hint = did_you_mean(path, bundled_models()) or " `mdpsolve models` lists the bundled ones."
            if re.fullmatch(r".+-v[0-9]+", str(path)):
                hint = f" For a Gymnasium environment, write {_GYMNASIUM}{path}."
            raise MDPError(f"{quoted(str(path))} is neither a file nor a bundled model.{hint}")
    kind, read = function_for("read", file)
    own = _taken(options, kind.options, path)
    content = _content(file, path, own.pop("encoding", encoding))
    with without_collecting():
        draft: Draft = read(content, **own)
    return draft


def load(
    path: PathLike,
    objective: str | None = None,
    start: Any = UNSET,
    terminals: Iterable[Hashable] | Mapping[Hashable, NumberLike] | None = None,
    normalize: NumberLike | None = None,
    *,
    constants: Mapping[Any, Any] | None = None,
    sheet: str | Sequence[str] | None = None,
    target: str | None = None,
    reward: str | None = None,
    encoding: str | None = None,
) -> MDP:
    """Read a model from a file, or open a bundled one.

    Parameters
    ----------
    path : str or Path
        A file, the name of a bundled model, or a Gymnasium environment as in "gym:FrozenLake-v1". A file's ending
        names its format: .yaml, .csv, .tsv, .xlsx, .json, .graphml, .drn, .prism or .jani, and perhaps .gz.
    objective : {"max", "min"}, optional
        Replaces the file's own.
    start : state or dict, optional
        The first state, or ``{state: probability}``. Replaces the file's own.
    terminals : list or dict, optional
        A list of states, or ``{state: value}``. Any other state without actions is then an error.
    normalize : number, optional
        Rescale probabilities whose sum is this close to 1.
    constants : dict, optional
        Values for the model's symbols, the gambler's ``p_h``, a PRISM model's constants, or an environment's arguments.
    sheet : str or list of str, optional
        The sheets of a workbook that hold the model.
    target : str, optional
        For PRISM, JANI and DRN: the label of the states at which an episode ends.
    reward : str, optional
        For PRISM, JANI and DRN: the name of the reward structure.
    encoding : str, optional
        Needed only for text that is not UTF-8, Windows-1252, or UTF-16 with a byte-order mark.

    Returns
    -------
    MDP

    Examples
    --------
    >>> load("student").actions("class3")
    ('study', 'pub')
    """
    given = {"constants": constants, "sheet": sheet, "target": target, "reward": reward, "encoding": encoding}
    options = {name: value for name, value in given.items() if value is not None}
    draft = _read(path, options)
    override(draft, objective, start, terminals)
    mdp = MDP.from_draft(draft, normalize)
    try:
        draft.doubts.raise_any()
    except MDPError as doubts:
        note(f"{doubts} The file is as `save` writes one, so its names were taken as they stand.")
    if constants and "constants" in options:
        mdp = mdp.subs(constants)
    if target is not None:
        from mdpsolve.formats.storm.missing_the_target import plain_if_every_loop_pays

        mdp = plain_if_every_loop_pays(mdp)
    return mdp


def load_policy(path: PathLike, *, encoding: str | None = None) -> dict[Hashable, Any]:
    """Read a policy from a file.

    Parameters
    ----------
    path : str or Path
        YAML or JSON with ``state: action`` or ``state: {action: probability}``, or a CSV or .xlsx table with the
        columns ``state``, ``action`` and perhaps ``probability``.
    encoding : str, optional
        Needed only for text that is not UTF-8, Windows-1252, or UTF-16 with a byte-order mark.

    Returns
    -------
    dict
        The policy, as `evaluate` takes it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "policy.csv")
    ...     _ = path.write_text("state,action\\ngood,run\\nworn,fix")
    ...     load_policy(path)
    {'good': 'run', 'worn': 'fix'}
    """
    kind, read = function_for("read_policy", as_path(path))
    _taken({} if encoding is None else {"encoding": encoding}, kind.options, path)
    policy: dict[Hashable, Any] = read(_content(as_path(path), path, encoding))
    return policy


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
    """Write a model to a file from which it loads back equal. If the format cannot hold it, nothing is written.

    Parameters
    ----------
    mdp : MDP
        The model.
    path : str or Path
        Its ending names the format: .yaml, .csv, .tsv, .json, .graphml or .drn, and perhaps .gz.
    lossy : bool
        Accept the loss of settings such as gamma, and of the types of labels. A value is never changed.

    Returns
    -------
    None

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(load("student"), f"{folder}/student.json")
    ...     load(f"{folder}/student.json") == load("student")
    True
    """
    if lossy not in (True, False):
        raise MDPError(f"lossy is {quoted(lossy)}. Give True or False.")
    table, file = table_of(mdp), as_path(path)
    (kind, write), (_, read) = function_for("write", file), function_for("read", file)
    instead = "" if kind.name == "YAML" else " Save it as .yaml, which holds more."
    # Reading the text back finds every loss, also of a kind that nobody foresaw.
    try:
        with without_collecting():
            text = write(table)
            again = build(read(File(str(path), text.encode(), "utf-8")))
    except (MDPError, UnicodeError) as error:
        raise MDPError(
            f"{kind.name} cannot hold this model, so nothing was saved.{instead} Reading it back: {error}"
        ) from None
    lost = table.differences(again)
    acceptable = _numbers_as_text(table) == _numbers_as_text(again) if lost else True
    if lost and not (lossy and acceptable):
        accept = " Pass lossy=True (--lossy) to accept the loss." if acceptable else ""
        raise MDPError(
            f"{kind.name} cannot hold this model's {', '.join(lost)}, so nothing was saved.{instead}{accept}"
        )
    write_text(file, text)
