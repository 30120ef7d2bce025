"""The parts of a step under looser names, which are safe to read only among the parameters of an agent's method."""

import re
from functools import cache

from mdpsolve.verify.learners.harness.spellings import meaning, words_in

_NOUNS = {
    "state": {"state", "obs", "observation", "pos", "position", "loc", "location", "cell", "coords"},
    "action": {"action", "move", "direction"},
    "reward": {"reward", "payoff"},
}
_EARLIER = {"prev", "previous", "old", "last", "before", "initial", "start", "from"}
_LATER = {"next", "new", "after", "prime", "final", "resulting", "result", "to"}
_IDLE = {"cur", "curr", "current", "agent", "discrete", "discretized", "binned", "index", "idx", "id", "key", "tuple"}
_IDLE |= {"str", "hash", "received", "observed", "performed", "taken", "chosen", "selected"}
_ENDS = {"done", "terminal", "terminated", "over", "finished", "ended", "end", "stopped", "dw"}
_AS_THE_NEXT = re.compile("n_?(obs|state)", re.IGNORECASE)
"""Elsewhere these are counts."""
_AROUND_AN_END = {"is", "has", "of", "next", "state", "episode", "game", "flag", "reached"}


@cache
def part_named(name: str) -> str | None:
    """
    >>> [part_named(x) for x in ("new_position", "reward_received", "is_game_over", "goal_position", "lr")]
    ['next_state', 'reward', 'done', None, 'alpha']
    """
    if (usual := meaning(name)) == "n_states" and _AS_THE_NEXT.fullmatch(name):
        return "next_state"
    if usual not in (None, "start"):
        return usual
    words = {*words_in(name)}
    for part, nouns in _NOUNS.items():
        rest = words - nouns - _EARLIER - _LATER - _IDLE - ({"value"} if part == "reward" else set())
        if len(words & nouns) == 1 and not rest:
            return f"next_{part}" if words & _LATER and part != "reward" else part
    is_an_end = words & _ENDS and words <= _ENDS | _AROUND_AN_END and words != {"end", "state"}
    return "done" if is_an_end else usual


def tense(name: str) -> int:
    """Of two names for a state, or for an action, the later has the greater."""
    if _EARLIER & {*words_in(name)} or re.search("prev|old|last|^pre", name.lower()):
        return -1
    return int(name[-1]) if name[-1].isdigit() else 0
