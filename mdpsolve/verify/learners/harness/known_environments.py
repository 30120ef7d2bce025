"""Gymnasium's usual environments, as far as code that is named for one of them may count on it."""

import re
from typing import NamedTuple


class KnownEnvironment(NamedTuple):
    id: str
    pattern: str
    ends_on_live_states: bool = False
    """The last observation of Blackjack is the hand that was played, and a pole falls in a bin in which it stands."""
    has_a_time_limit: bool = True
    has_terminals: bool = True
    is_lent: bool = False
    """To code that is named for it, in place of the lake."""


LAKE = KnownEnvironment("FrozenLake-v1", "lake")
CART_POLE = KnownEnvironment("CartPole-v1", "cart_?pole", ends_on_live_states=True, is_lent=True)
MOUNTAIN_CAR = KnownEnvironment("MountainCar-v0", "mountain_?car", is_lent=True)
BLACKJACK = KnownEnvironment("Blackjack-v1", "black_?jack", True, has_a_time_limit=False, is_lent=True)
_ALL = (
    *(CART_POLE, MOUNTAIN_CAR, BLACKJACK, LAKE),
    KnownEnvironment("Taxi-v4", "taxi"),
    KnownEnvironment("CliffWalking-v1", "cliff", has_a_time_limit=False),
    KnownEnvironment("Pendulum-v1", "pendulum", has_terminals=False),
    KnownEnvironment("Acrobot-v1", "acrobot", ends_on_live_states=True),
    KnownEnvironment("LunarLander-v3", "lunar_?lander", ends_on_live_states=True),
)


def named_in(text: str) -> list[KnownEnvironment]:
    return [each for each in _ALL if re.search(each.pattern, text, re.IGNORECASE)]
