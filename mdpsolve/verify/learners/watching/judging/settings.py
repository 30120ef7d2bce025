"""The numbers that a watched learner was seen to use, beside those that its variables say it uses."""

import math
import re
from collections.abc import Iterable

from mdpsolve.learning.algorithms import LEARNERS, Backup, Return
from mdpsolve.verify.learners.findings import VerdictNotes
from mdpsolve.verify.learners.harness.spellings import TRACE_NAMES, meaning
from mdpsolve.verify.learners.watching.judging.choosing.exploration import Exploration
from mdpsolve.verify.learners.watching.judging.fitting import AFTER_THE_EPISODE
from mdpsolve.verify.learners.watching.judging.planning import DYNA_Q, should_plan
from mdpsolve.verify.learners.watching.judging.search import Identified, declared, named
from mdpsolve.verify.learners.watching.tables.history import History

_DEAD = 1e-3
_CHOOSING = re.compile("(?<![a-z])(a|arg|idx|nanarg|soft)?max$|greed|best|sort|epsilon", re.IGNORECASE)


def _among(value: float, others: list[float]) -> bool:
    return any(math.isclose(value, other, rel_tol=1e-4) for other in others)


def _mistaken_for(value: float, history: History, *roles: str) -> str | None:
    return next((role for role in roles if _among(value, declared(history, role))), None)


def _beside_a_stray(history: History, role: str, code: str, deed: str) -> VerdictNotes:
    """It acts as if a setting were 1, while a variable that is not its own says otherwise."""
    notes, values = VerdictNotes(), named(history, role)
    if values and not _among(1, values):
        if unread := history.recording.unread(role):
            notes.doubt(code, f"{deed}, and nothing reads `{unread[0]}`.", "Use it, or remove it if that is meant.")
        else:
            notes.remarks.append(f"{deed}. The {role} of {values[0]:g} in this file is read only by other code.")
    return notes


def examined(found: Identified) -> VerdictNotes:
    """A right rule may fit with a gamma or an alpha that the program does not mean."""
    notes, guess, history = VerdictNotes(), found.guess, found.fitting.history
    gammas, alphas, sizes = declared(history, "gamma"), declared(history, "alpha"), guess.sizes
    if not gammas and guess.gamma == 1:
        notes += _beside_a_stray(history, "gamma", "discount", "It does not discount")
    elif not gammas and history.recording.unread("gamma"):  # the slip itself may be why nothing reads it
        gammas = named(history, "gamma")
    if gammas and guess.gamma == 1 and _among(1, gammas):
        notes.remarks.append("Its gamma is 1, which hides any slip in discounting. Verify it with a smaller one too.")
    if not alphas and guess.has_a_step_size and not sizes.clock and sizes.first == 1:
        notes += _beside_a_stray(history, "alpha", "arithmetic", "It overwrites the estimate with the target")
    if gammas and not _among(guess.gamma, named(history, "gamma")):
        if guess.gamma == 1:
            notes.fail("discount", f"It does not discount, though its gamma is {gammas[0]:g}.")
        elif other := _mistaken_for(guess.gamma, history, "alpha", "epsilon"):
            notes.fail(
                "discount", f"It discounts by its {other}, {guess.gamma:g}, and not by its gamma, {gammas[0]:g}."
            )
        else:
            notes.wonder(f"It discounts by {guess.gamma:g}, though it has a gamma of {gammas[0]:g}.")
    if guess.has_a_step_size and alphas and not sizes.clock and not _among(sizes.first, named(history, "alpha")):
        if _among(1 - sizes.first, alphas):
            notes.fail("arithmetic", f"It swaps alpha and 1 - alpha: its step size is {sizes.first:g}.")
        elif sizes.first == 1:
            notes.fail("arithmetic", f"It overwrites the estimate with the target, though its alpha is {alphas[0]:g}.")
        elif other := _mistaken_for(sizes.first, history, "gamma", "epsilon"):
            notes.fail("step-size", f"Its step size is its {other}, {sizes.first:g}, and not its alpha, {alphas[0]:g}.")
        elif guess.has_a_lambda and _among(sizes.first, [alpha * guess.gamma * guess.lambda_ for alpha in alphas]):
            notes.fail("traces", "It decays a trace before its first use, so that a new one is gamma * lambda, not 1.")
        else:
            notes.wonder(f"Its step size is {sizes.first:g}, though it has an alpha of {alphas[0]:g}.")
    windows = [x for values in history.recording.own_numbers("n").values() for x in list(values.values())[:1]]
    if 1 < guess.n < math.inf and guess.n not in windows and (near := [x for x in windows if abs(x - guess.n) == 1]):
        notes.wonder(f"Its returns have {guess.n:g} rewards, though its n is {near[0]:g}.")
    lambdas = declared(history, "lambda_")
    if guess.has_a_lambda and lambdas and not _among(guess.lambda_, named(history, "lambda_")):
        decay = f"{guess.gamma * guess.lambda_:.4g}"
        notes.fail(
            "traces", f"It decays its traces by {decay}, where gamma times lambda is {guess.gamma * lambdas[0]:.4g}."
        )
    if guess.has_a_lambda and not guess.lambda_:
        notes.doubt("traces", "Its lambda is 0, so its traces could not be judged. Let it train with another.")
    has_traces = any(map(TRACE_NAMES.fullmatch, history.recording.ownership.own))
    unused = [x for x in lambdas if x and (gammas or x != guess.gamma)]  # it may call its discount so
    if unused and has_traces and guess.n == 1 and not guess.has_a_lambda:
        notes.doubt("traces", f"It has traces and a lambda of {unused[0]:g}, but no error reaches an earlier step.")
    if sizes.clock and "visit" not in sizes.clock and sizes.last < _DEAD * sizes.first:
        notes.remarks.append(f"Its step size is soon down to {sizes.last:.1g}, which may be too fast to converge.")
    return notes


def may_have_no_lambda(found: Identified, claimed: str, names: Iterable[str]) -> bool:
    """A sweep may begin with a lambda of 0, under a name that we do not know. `names` are the program's."""
    if found.mistake or LEARNERS[claimed].return_ is not Return.TRACES:
        return False
    learner = LEARNERS[found.guess.algorithm]
    is_a_case = learner.return_ is Return.ONE_STEP and learner.backup is LEARNERS[claimed].backup
    return is_a_case and any(meaning(name.removesuffix("s")) == "lambda_" for name in names if name.endswith("s"))


def as_asked(found: Identified, n: float | None, lambda_: float | None) -> VerdictNotes:
    notes, guess = VerdictNotes(), found.guess
    if n is not None and n != guess.n:
        notes.fail("window", f"Its n is {guess.n:g}, not {n:g}.")
    if lambda_ is not None and not _among(guess.lambda_, [lambda_]):
        notes.fail("traces", f"Its lambda is {guess.lambda_:g}, not {lambda_:g}.")
    return notes


def prediction(found: Identified, claimed: str | None) -> str | None:
    """Its algorithm, if it learns the Q of a fixed policy: it has no epsilon, and never looks for a largest value."""
    learner, recording = LEARNERS[found.guess.algorithm], found.fitting.history.recording
    is_fixed = not recording.own_numbers("epsilon") and not any(map(_CHOOSING.search, recording.ownership.own))
    if learner.backup is not Backup.NEXT_ACTION or not is_fixed or (claimed and not LEARNERS[claimed].predicts):
        return None
    return next(name for name, each in LEARNERS.items() if each.predicts and each.return_ is learner.return_)


def subject(found: Identified, exploration: Exploration | None, claimed: str | None) -> str:
    """The algorithm that it is. A claim is taken up if the learner is a case of it, as SARSA is with n = 1."""
    learner, guess = LEARNERS[found.guess.algorithm], found.guess
    if guess.algorithm != claimed and should_plan(found, claimed):  # with replay, it may be claimed as Q-learning
        return DYNA_Q
    if claimed is None or LEARNERS[claimed].backup is not learner.backup:
        return guess.algorithm
    claim = LEARNERS[claimed]
    is_glie = not guess.has_a_step_size and exploration is not None and exploration.falls
    is_a_case = claim.return_ is Return.N_STEP and learner.return_ is Return.ONE_STEP
    # A wrong update is as wrong in rounds.
    is_a_case |= claim.waits_to_improve and claim.return_ is learner.return_ and found.mistake is not None
    return claimed if is_a_case or (claim.fixed_schedules and is_glie) else guess.algorithm


def described(found: Identified, algorithm: str) -> list[str]:
    guess, sizes = found.guess, found.guess.sizes
    alpha = f"alpha falling from {sizes.first:.3g} by {sizes.clock}" if sizes.clock else f"alpha {sizes.first:g}"
    return [
        LEARNERS[algorithm].title,
        f"n {guess.n}" if 1 < guess.n < math.inf else "",
        "updating after each episode" if guess.lag == AFTER_THE_EPISODE else "",
        f"lambda {guess.lambda_:g}" if guess.has_a_lambda else "",
        alpha if guess.has_a_step_size else "alpha 1/N" if guess.has_a_lambda else "averaging its returns",
        f"gamma {guess.gamma:g}",
    ]
