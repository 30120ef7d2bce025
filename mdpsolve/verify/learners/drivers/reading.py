"""What is asked of a learner, and one way to read its code."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from mdpsolve.learning.algorithms import Return, find_learner
from mdpsolve.verify.learners.drivers.bytecode import Code
from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.harness.spellings import coordinates_among, meaning
from mdpsolve.verify.learners.harness.step_parts import part_named

T = TypeVar("T")
NEVER_EXPLORES, ACTS_ON_AN_OLD_TABLE = "never-explores", "old-table"
"""Doubts on just one of the failures of exploration."""


class CannotDrive(Finding):
    """Our trouble, and so never a fail. The reasons say what we need."""

    def __init__(self, *reasons: str) -> None:
        super().__init__("adapter", *reasons, verdict="inconclusive")


@dataclass(frozen=True)
class DrivingRequest:
    wanted: Collection[str]
    """Our numbers for this algorithm. Each is set if the code allows it."""
    names: Mapping[str, str | None]
    algorithm: str | None
    sizes: tuple[int, int] | None = None
    """The states and actions of the user's model, which their code may assume."""

    def meaning(self, name: str) -> str | None:
        """The user's word on a name comes before its usual meaning."""
        given = next((ours for ours, theirs in self.names.items() if theirs == name), None)
        return given or (None if meaning(name) in self.names else meaning(name))

    def in_a_step(self, name: str) -> str | None:
        """A parameter of a method, where `position` or `move` can only be a part of the step."""
        is_given = name in self.names.values() or part_named(name) in self.names
        return self.meaning(name) if is_given else part_named(name)

    def part(self, name: str, code: Code) -> str | None:
        """A method's parameter is a whole step, whatever its name, if a reward is unpacked from it."""
        parts = (names for names in code.unpackings(name) if not coordinates_among(names))  # as `r, c` are
        is_step = any("reward" in map(self.meaning, names) for names in parts) or code.uses(name, ("reward",))
        return "transition" if is_step else self.in_a_step(name)

    @property
    def predicts(self) -> bool | None:
        return None if self.algorithm is None else find_learner(self.algorithm).predicts

    @property
    def may_be_monte_carlo(self) -> bool:
        return self.algorithm is None or find_learner(self.algorithm).return_ is Return.MONTE_CARLO or self.weighs

    @property
    def weighs(self) -> bool:
        return self.algorithm is not None and find_learner(self.algorithm).return_ is Return.IMPORTANCE

    @property
    def may_have_two_policies(self) -> bool:
        return self.algorithm is not None and "target_policy" in find_learner(self.algorithm).options


@dataclass
class Reading:
    """An answer to each question that names leave open, such as whether `actions` is a count or a list.

    A call under a reading writes down what it passed and what it had to guess.
    """

    answers: Mapping[str, int] = field(default_factory=dict)
    asked: dict[str, int] = field(default_factory=dict)
    spelling: dict[str, str] = field(default_factory=dict)
    without_effect: set[str] = field(default_factory=set)
    own_values: dict[str, object] = field(default_factory=dict)
    """The defaults that ours replaced."""
    supplied: dict[str, str] = field(default_factory=dict)
    """The meaning of each further name that was given a value."""
    bypassed: dict[str, bool] = field(default_factory=dict)
    """Its functions that turn observations into rows, and whether each sorts them into bins."""
    ends_on_live_states: bool | None = None
    """The environment that ours replaced can end on an observation that is also played from."""
    time_limits: set[bool] = field(default_factory=set)
    """Whether each environment that ours replaced may cut an episode off."""
    changes_rewards: bool = False
    steps_on: bool = False
    """It is told of a cut-off, and does not leave the episode."""
    has_our_policy: bool = False
    """Its actions come from a fixed policy of ours, which suits prediction only."""
    has_target_policy: bool = False
    is_in_our_loop: bool = False
    asks_what_is_legal: bool = False
    faults_in_its_text: dict[str, Finding] = field(default_factory=dict)
    """By code, those that our runs would not show, as one in a loop of the user's which ours replaced."""
    remarks: dict[str, None] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    """For a code of failure, the guess of ours that could have caused it."""

    def pick(self, question: str, options: Sequence[T]) -> T:
        """The likeliest option comes first."""
        self.asked[question] = len(options)
        return options[self.answers.get(question, 0)]

    def neighbours(self) -> Iterator[dict[str, int]]:
        """The answers with one more of them changed."""
        for question, count in self.asked.items():
            if question not in self.answers:
                yield from ({**self.answers, question: answer} for answer in range(1, count))

    def remark(self, text: str) -> None:
        self.remarks[text] = None

    def doubt(self, codes: str, text: str) -> None:
        self.doubts = dict.fromkeys(codes.split(), text) | self.doubts
