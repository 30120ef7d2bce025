"""What a caller adds to a model that was read, or changes in it."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import Any

from mdpsolve.errors import MDPError, quoted
from mdpsolve.model.draft import UNSET, Draft
from mdpsolve.model.spelling import by_text


def marked_terminals(terminals: Iterable[Hashable]) -> dict[Hashable, bool]:
    try:
        return dict.fromkeys([terminals] if isinstance(terminals, str) else terminals, True)
    except TypeError:
        raise MDPError(f"terminals is {quoted(terminals)}. Give a list of states.") from None


def override(draft: Draft, objective: str | None, start: Any, terminals: Iterable[Hashable] | None) -> None:
    """States may be given as they print, since the file decides which labels are text."""
    if objective is not None:
        draft.objective = objective
        if draft.payment_words == {"cost"}:
            draft.payment_words.clear()
        draft.setting_lines.pop("objective", None)
    has_start = start is not UNSET and start is not None
    in_file = by_text(chain(draft.states, draft.sources, draft.targets) if has_start or terminals is not None else ())
    if has_start:
        draft.start = {in_file(s): p for s, p in start.items()} if isinstance(start, Mapping) else in_file(start)
        draft.setting_lines.pop("start", None)
    if terminals is not None:
        draft.marks.update(marked_terminals(map(in_file, marked_terminals(terminals))))
