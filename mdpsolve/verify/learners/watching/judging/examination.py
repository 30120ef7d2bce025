"""The verdict on one training loop, reached again as its record grows, until a longer look would not change it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdpsolve.learning.algorithms import LEARNERS, Backup
from mdpsolve.verify.learners.choices.betting import refuted
from mdpsolve.verify.learners.findings import Finding, LearnerReport, Traits, VerdictNotes
from mdpsolve.verify.learners.grading.job import UNNAMED
from mdpsolve.verify.learners.harness.recorder import RESEEDINGS, same_seed
from mdpsolve.verify.learners.harness.spellings import OF_COSTS, titles
from mdpsolve.verify.learners.programs.source import ProgramCode
from mdpsolve.verify.learners.rules.wrong import RELIES_ON_ZERO_ROWS
from mdpsolve.verify.learners.watching.judging import settings, shaping
from mdpsolve.verify.learners.watching.judging.choosing.exploration import Exploration
from mdpsolve.verify.learners.watching.judging.endings import Endings, at_its_own_cap, from_a_terminal
from mdpsolve.verify.learners.watching.judging.misplaced import (
    TAKE_THE_START,
    may_start_where_it_ended,
    merged_cells,
    misplacement,
    relearns_old_episodes,
)
from mdpsolve.verify.learners.watching.judging.planning import WITH_A_BONUS, PlanningEvidence, should_plan
from mdpsolve.verify.learners.watching.judging.search import Identified, RuleSearch
from mdpsolve.verify.learners.watching.judging.without_a_rule import (
    FEWEST_UPDATES,
    LONG_ENOUGH,
    SECOND_BUG,
    lost,
    never_resets,
    on_its_table,
    unread,
)
from mdpsolve.verify.learners.watching.judging.wording import example
from mdpsolve.verify.learners.watching.recording.own_dynamics import Walk
from mdpsolve.verify.learners.watching.recording.staging import Staging
from mdpsolve.verify.learners.watching.recording.variables import Variable
from mdpsolve.verify.learners.watching.tables.addresses import Addresses, addresses
from mdpsolve.verify.learners.watching.tables.candidates import CandidateTable, candidates
from mdpsolve.verify.learners.watching.tables.history import History, first_run

_MOST_READINGS, _LONGEST_DOUBT = 6, 2500
_LIKELIEST = 2
"""The readings of its tables in which bugs are looked for, as that is slow."""
_SWITCHED_OFF = ("lambda_", 0), ("n", 1), ("n", 0), ("planning", 0)
_PROLONGED = "It trains for too few episodes to be judged, so we let it play more."
_OWN_DYNAMICS = (
    "Its loop works out the next state and the reward. We took that for its environment, and did not judge it."
)


class Expectations(NamedTuple):
    algorithm: str | None
    is_strict: bool
    n: float | None = None
    lambda_: float | None = None
    is_our_call: bool = False
    """Nobody is known to have run it so, and an oddity cannot be put down to intent."""


class LoopVerdict(NamedTuple):
    report: LearnerReport
    """On the algorithm that it is, or is nearest to."""
    place: str
    steps: int
    table: object


class Examination:
    def __init__(self, staging: Staging, source: ProgramCode, question: Expectations) -> None:
        self._staging, self._recording = staging, staging.recording
        self._source, self._fractions, self._question = source, source.fractions, question
        self.watched: LoopVerdict | None = None
        self.waits_for_greed = False
        """Its updates are settled, and its choices are not."""
        self._is_greedy = self._fits_several = False
        self._updates: tuple[Identified, VerdictNotes] | None = None
        """Once they are settled."""

    def switches(self) -> dict[Variable, float]:
        """The settings that switch a part of it off. In a sweep, or after training, that says little of the code."""
        recording, end = self._recording, self.watched.steps if self.watched else math.inf
        found = [(recording.own_numbers(role), value) for role, value in _SWITCHED_OFF]
        found += [] if self._has_passed else [(recording.numbers(role), 0) for role in ("epsilon", "alpha")]
        return {
            variable: value
            for numbers, value in found
            for variable, values in numbers.items()
            if {x for at, x in values.items() if at < end} == {value}  # the record may run on into the next setting
        }

    @property
    def _has_passed(self) -> bool:
        return bool(self.watched and self.watched.report) and not self._fits_several

    @property
    def is_extreme(self) -> bool:
        return bool(self.switches()) or (self._is_greedy and not self._has_passed)

    def _histories(self) -> Iterator[History]:
        found: list[tuple[tuple[CandidateTable, ...], Addresses]] = []
        for tables in candidates(self._recording):
            steps = first_run(self._recording.steps, tables)
            found += [(tables, each) for each in addresses(steps, tables)[:3]] if steps else []
        found.sort(
            key=lambda x: (not x[0][0].is_well_named, -round(x[1].hits, 1), -sum(len(y.writes) for y in x[0]) // 40)
        )
        if found and found[0][1].is_direct and found[0][1].hits == 1:  # no other reading of that table is as good
            found = [x for x in found if x[0] is not found[0][0] or x[1].hits == 1]
        for tables, where in found[:_MOST_READINGS]:
            history = History(self._recording, first_run(self._recording.steps, tables), tables, where)
            is_unlikely = len(history.known) == 1 or not (
                tables[0].is_well_named or where.hits > 0.7 or where.is_direct
            )
            if history.log and history.known and not (is_unlikely and len(found) > 1):
                yield history
                if history.has_evaluation and history.delay is None:
                    yield History(self._recording, history.steps, tables, where, keeps_idle=True)

    def _identified(self, histories: list[History]) -> list[Identified]:
        """A sum of returns follows a wrong rule rightly, so a right rule on any table comes before a wrong one."""
        if histories and histories[0].tables[0].is_well_named and relearns_old_episodes(histories[0]):
            return []  # no rule does that, and the search among those of Monte Carlo is long
        stages = [RuleSearch(each, self._fractions, self._question.algorithm).stages() for each in histories]
        for number, searches in enumerate(zip(*stages, strict=True)):
            likely = histories if number == 0 else histories[: _LIKELIEST + (number == 1)]
            for history, search in zip(likely, searches, strict=False):
                is_skipped = history.tables[0].is_a_helper and number > 1
                if not is_skipped and (found := search()) and _informative(found[0]) >= FEWEST_UPDATES:
                    return list(found)
        return []

    def _on_updates(self, found: Identified) -> VerdictNotes:
        notes, (fitting, guess, right, mistake, is_shaped, _) = VerdictNotes(), found
        if mistake:
            shown = replace(guess, rule=right)
            notes.fail(mistake.code, f"It {mistake.text}.", *example(fitting, shown, fitting.core(shown)))
        else:
            notes.evidence.append(f"Replay: the rule gives {_informative(found):,} updates of {fitting.history.name}.")
            notes += settings.examined(found)
            self._staging.needs_gains = guess.gamma > 0 and fitting.fits(x := replace(guess, gamma=0), fitting.core(x))
            if self._staging.needs_gains:
                notes.wants_more = True
                notes.doubt("no-replay", "Every next value was 0, so we could not see how it uses one.")
            if should_plan(found, self._question.algorithm):
                notes += PlanningEvidence(found, self._staging.world.never_cuts_off).examined()
        if (
            is_shaped
            and not self._recording.ownership.habits.scales_a_reward
            and shaping.undoes_its_step_size(fitting, guess)
        ):
            notes.fail("arithmetic", "It adds the reward outside the step size.", "Write alpha * (reward + ...).")
        for said in merged_cells(fitting.history):
            notes.fail("transition", said)
        if may_start_where_it_ended(fitting.history):
            notes.doubt("transition", "Its first state may be left over from the last episode.", TAKE_THE_START)
        notes.remarks += [shaping.REMARK] * is_shaped
        is_cut_off = self._staging.world.has_a_limit and any(x.truncated for episode in fitting.log for x in episode)
        if right.remark and (is_cut_off or not right.readings):  # a reading's remark is on time limits
            notes.remarks.append(right.remark)
        notes += Endings(found, self._staging.world, self._question.is_strict).examined()
        if shaping.REMARK in notes.remarks and not notes.has_failed:
            notes += shaping.erasures(fitting, guess, self._staging.world.rewards)
        if len(fitting.history.sides) == 2:
            first, second = (len(table.writes) for table in fitting.history.tables)
            if refuted(np.arange(first + second) < first, 0.5):
                notes.fail(
                    "coin", f"Its coin is not fair: it updates one table {first:,} times, and the other {second:,}."
                )
        return notes + self._on_seeds()

    def _on_seeds(self) -> VerdictNotes:
        notes, seeds, world = VerdictNotes(), self._recording.seeds[1:], self._staging.world
        if len(seeds) >= RESEEDINGS and seeds[0] is not None and all(seed == seeds[0] for seed in seeds):
            fault = same_seed(f"in {self._recording.place}")
            if world.has_luck:
                notes.findings.append(fault)
            elif world.draws_its_starts:
                why = "Its moves are sure, so it learns rightly, but always from the same start."
                notes.allow(self._question.is_strict, "same-seed", fault.reasons[0], why)
        return notes

    def concludes(self, finding: Finding | None, subject: str = UNNAMED, table: CandidateTable | None = None) -> bool:
        """With a finding that leaves nothing else to be judged, if there is one."""
        if finding:
            recording = self._recording
            learnt = table.source.original if table else recording
            self.watched = LoopVerdict(finding.report(subject), recording.place, len(recording.steps), learnt)
        return finding is not None

    def doubts(self, code: str, reason: str) -> None:
        """Its record broke off. A failure that had shown by then stands."""
        if self.watched and self.watched.report.verdict != "fail":
            doubt = Finding(code, reason, verdict="inconclusive")
            self.watched = self.watched._replace(report=doubt.report(self.watched.report.subject))

    def _named_tables(self) -> Iterator[CandidateTable]:
        return (table for table, *others in candidates(self._recording) if table.is_well_named and not others)

    def _is_misplaced(self) -> bool:
        steps, world = self._recording.steps, self._staging.world
        return any(self.concludes(misplacement(table, steps, world), table=table) for table in self._named_tables())

    def _is_settled_without_a_rule(self, histories: list[History], is_last: bool) -> bool:
        recording, claim = self._recording, self._question.algorithm
        if not self._staging.world.may_reset_itself and self.concludes(never_resets(recording)):
            return True
        for history in histories:
            if (history.tables[0].is_well_named or (history.is_plain and history.is_varied)) and not history.is_a_row:
                is_monte_carlo = "mc" in titles(claim or " ".join(self._source.defined))
                report = on_its_table(RuleSearch(history, self._fractions, claim), is_monte_carlo).report(UNNAMED)
                self.watched = LoopVerdict(
                    report, recording.place, len(history.steps), history.tables[0].source.original
                )
                return is_last or len(history.steps) > LONG_ENOUGH or history.steps is not recording.steps
        if any(self.concludes(unread(table, recording), table=table) for table in self._named_tables()):
            return True
        # Where we cannot end its episodes, Monte Carlo may have had too few to learn from.
        return self.concludes(lost(recording)) or recording.has_flags or not 1 < recording.episodes < FEWEST_UPDATES

    def _minimises_costs(self, found: Identified, exploration: Exploration) -> bool:
        """Its own environment may pay them. One that backs up a max and then takes the worst action has a bug."""
        world, is_a_max = self._staging.world, LEARNERS[found.guess.algorithm].off_policy and not found.mistake
        takes_the_least = exploration.notes.has_failed and exploration.faults.prefers_the_worst
        return takes_the_least and not (is_a_max or world.is_library) and max(world.rewards) > 0

    def is_settled(self, is_last: bool) -> bool:
        if self._updates:
            found, notes = self._updates
            history = found.fitting.history.brought_up_to_date()
            notes += at_its_own_cap(found, history, self._staging.capped)
        elif self._is_misplaced():
            return True
        else:
            if not (fits := self._identified(histories := list(self._histories()))):
                return self._is_settled_without_a_rule(histories, is_last)
            if (found := fits[0]).shown and found.mistake:
                steps = example(found.fitting, replace(found.guess, rule=found.right), found.shown)
                finding = Finding(found.mistake.code, f"It {found.mistake.text}.", *steps, SECOND_BUG)
                return self.concludes(finding, found.guess.algorithm, found.fitting.history.tables[0])
            found, history, notes = fits[0], fits[0].fitting.history, self._on_updates(fits[0])
            # Until it explores, Q-learning and SARSA make the same updates.
            is_early = len(history.steps) < _LONGEST_DOUBT
            self._fits_several = len(fits) > 1
            notes.wants_more |= is_early and (self._fits_several or _hardly_explored(found))
            others = tuple(each.guess.algorithm for each in fits[1:])
            notes.remarks += [f"It explored so little that its updates also fit {LEARNERS[x].title}." for x in others]
            notes.traits |= Traits(averages=not found.guess.has_a_step_size, also_fits=others)
            if not notes.wants_more:
                self._updates, self._staging.is_brisk = (found, notes), history.delay == 0
                may_have_a_cap = self._recording.ownership.habits.acts_on_a_count and self._recording.has_flags
                self._staging.seeks_a_cap = may_have_a_cap and history.delay == 0 and not notes.has_failed
        if RELIES_ON_ZERO_ROWS in notes.remarks and not (notes.has_failed or self._staging.world.is_continuous):
            notes += from_a_terminal(history, self._staging.world)
            notes.remarks = [each for each in notes.remarks if each != RELIES_ON_ZERO_ROWS or not notes.has_failed]
        learner = LEARNERS[found.guess.algorithm]
        may_act_at_random = learner.off_policy or (learner.backup is Backup.EXPECTATION and found.guess.epsilon(0) == 1)
        prediction = settings.prediction(found, self._question.algorithm)
        is_shaped, has_choices = shaping.REMARK in notes.remarks, not (history.predicts or prediction)
        exploration = Exploration(history, self._staging, may_act_at_random, is_shaped) if has_choices else None
        notes += exploration.examined() if exploration else VerdictNotes()
        if exploration and learner.backup is Backup.EXPECTATION and not found.mistake:
            notes += exploration.examine_expectation(found.guess.epsilon)
        if exploration and exploration.needs_longer_episodes:
            self._staging.is_brisk, self._staging.needs_variety = False, bool(self._updates)
        self._staging.is_drawn_out = bool(self._updates and exploration and exploration.faults.needs_many_choices)
        self._is_greedy = exploration is not None and not exploration.ever_explores
        self.waits_for_greed = bool(self._updates and exploration and exploration.notes.wants_more)
        subject = prediction or settings.subject(found, exploration, self._question.algorithm)
        if (claim := self._question.algorithm) and settings.may_have_no_lambda(found, claim, self._source.bound):
            subject = claim
            notes.doubt(
                "traces", "No error reaches an earlier step, as if its lambda were 0. Let it train with another."
            )
        notes += settings.as_asked(found, self._question.n, self._question.lambda_)
        summary = ", ".join(
            filter(None, [*settings.described(found, subject), exploration.summary if exploration else None])
        )
        if exploration and self._minimises_costs(found, exploration):
            return self.concludes(Finding("adapter", OF_COSTS, verdict="inconclusive"), UNNAMED, history.tables[0])
        if self._question.is_our_call and notes.oddities:
            notes.doubt("adapter", *notes.oddities)
        notes.remarks += [_PROLONGED] * self._recording.is_prolonged
        if isinstance(self._staging.world.env, Walk):
            notes.remarks.append(_OWN_DYNAMICS)
            if len(history.live) == 1 < len(history.known):
                notes.doubt("transition", "It learns about one state only, as if it never moved on.")
        notes.evidence.insert(0, f"{'Otherwise it' if notes.has_failed else 'It'} is {summary}.")
        subject = UNNAMED if any(WITH_A_BONUS in each.reasons for each in notes.findings) else subject
        self.watched = LoopVerdict(
            notes.report(subject), self._recording.place, len(history.steps), history.tables[0].source.original
        )
        is_sure = notes.has_failed and not (
            exploration and exploration.notes.has_failed and exploration.notes.wants_more
        )
        wants_more = notes.wants_more or self._staging.seeks_a_cap
        return is_sure or not wants_more or history.steps is not self._recording.steps


def _hardly_explored(found: Identified) -> bool:
    """A target that is drawn epsilon-greedily looks like a max until a few draws have explored."""
    history = found.fitting.history
    if not LEARNERS[found.guess.algorithm].off_policy:
        return False
    rows = ((step, history.sides[0].before(step.time, step.state)) for episode in history.log for step in episode)
    return sum(row[step.action] < max(row) for step, row in rows) < FEWEST_UPDATES


def _informative(found: Identified) -> int:
    fitting = found.fitting
    written = {time for side in fitting.history.sides for time in side.written}
    moments = (x for x in fitting.core(found.guess) if fitting.is_judged(x) and x.step.time in written)
    return sum(len(x.updates) for x in moments if not any(math.isnan(found.guess.sizes.of(due)) for due in x.updates))
