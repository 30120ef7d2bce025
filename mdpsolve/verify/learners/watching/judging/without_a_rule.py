"""What can still be said of a loop whose updates follow no rule, right or wrong, or that makes none."""

import math

from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.harness.spellings import titles
from mdpsolve.verify.learners.rules.wrong import STALE_TRACES
from mdpsolve.verify.learners.watching.judging.misplaced import (
    has_stale_traces,
    relearns_old_episodes,
    stale_start,
    starts_where_it_ended,
)
from mdpsolve.verify.learners.watching.judging.search import RuleSearch
from mdpsolve.verify.learners.watching.recording.recording import Ending, Recording
from mdpsolve.verify.learners.watching.tables.candidates import CandidateTable

FEWEST_UPDATES = 12
LONG_ENOUGH = 20 * FEWEST_UPDATES
"""Steps, after which no rule is likely to show."""
SECOND_BUG = "Some of its other updates fit no rule that we know, so there may be a second bug."
_ABSURD = 1e25
"""No penalty is meant to be so large, and a right rule keeps its values within the sum of the rewards."""


def _doubt(code: str, *reasons: str) -> Finding:
    return Finding(code, *reasons, verdict="inconclusive")


def on_its_table(search: RuleSearch, is_monte_carlo: bool) -> Finding:
    """`is_monte_carlo` if it is claimed to be, or named so."""
    history = search.history
    table, name = history.tables[0], history.name
    changes = [x for found in table.changes.values() for x in found if abs(x.old) < _ABSURD]
    if history.is_plain and history.delay == 0 and any(_ABSURD < abs(x.new) < math.inf for x in changes):
        return Finding("not-finite", f"With rewards of about 10, entries of {name} grew past {_ABSURD:g}.")
    if any(not math.isfinite(x.new) for x in changes):
        return _doubt("not-finite", f"With rewards of ours, entries of {name} became infinite or NaN.")
    if table.is_well_named and table.holds_integers:
        return Finding("arithmetic", f"It keeps {name} as an array of integers, which cuts every update short.")
    if starts_where_it_ended(history):
        return stale_start()
    if has_stale_traces(history):
        return Finding("traces", f"It {STALE_TRACES}.", SECOND_BUG)
    if relearns_old_episodes(history):
        said = "After an episode it also changes pairs that only earlier episodes visited."
        return (Finding if is_monte_carlo else _doubt)("window", said, "Monte Carlo begins each with an empty list.")
    if sum(map(len, history.log)) < 4 * FEWEST_UPDATES:
        return _doubt("no-replay", f"It made too few updates of {name} to tell its rule. Let it train longer.")
    said = f"It changes {name} by no rule that we know, right or wrong."
    if search.spreading > 0.4 and history.delay is not None:
        said += " Each step changes several entries, as planning or replay does."
    shown = search.first_departure() or ["Only the tabular algorithms that --as lists can be verified."]
    return _doubt("no-replay", said, *shown)


def unread(table: CandidateTable, recording: Recording) -> Finding | None:
    """A table that we cannot match to the steps is still a learner's, and another's pass must not stand for it."""
    cells = {cell for written in table.writes.values() for cell in written}
    if len(cells) > 2 * len({step.action for step in recording.steps}) and len(table.writes) > FEWEST_UPDATES:
        return _doubt("no-replay", f"It changes `{table.name}` in entries that we could not match to its steps.")
    return None


def lost(recording: Recording) -> Finding | None:
    """Where we cannot end its episodes, Monte Carlo may never get to learn."""
    is_monte_carlo = "mc" in titles(recording.place.partition("(")[0]) and recording.own_numbers("gamma")
    if is_monte_carlo and recording.episodes == 1 and len(recording.steps) > LONG_ENOUGH:
        return _doubt("no-replay", "Its first episode did not end while we watched.")
    return None


def never_resets(recording: Recording) -> Finding | None:
    """Of a learner on one of Gymnasium's environments, which do nothing useful after an end."""
    is_stuck = recording.episodes == 1 and Ending.REAL in recording.ignored and len(recording.steps) > LONG_ENOUGH
    if is_stuck and recording.own_numbers("gamma"):
        return Finding("endless", "It goes on stepping after its first episode has terminated.", "Reset before each.")
    return None


def never_plays_again(recording: Recording) -> Finding | None:
    """Of a loop that went on resetting its environment."""
    if recording.episodes == 1 and recording.own_numbers("epsilon") and recording.steps[-1].ending is not Ending.NONE:
        said = "After its first episode it resets again and again, and never takes another step."
        return Finding("protocol", said, "Set `done` back to False at the start of each episode.")
    return None
