import pytest

from tests.verify.learners.watching import cases
from tests.verify.learners.watching.programs import one_step, script, verdicts, verified


@pytest.mark.parametrize("group", cases.GROUPS)
def test_each_learner_of_a_file_gets_the_verdict_that_its_code_deserves(tmp_path, group):
    learners = getattr(cases, group)
    report = verified(tmp_path, script({name: code for name, (code, _) in learners.items()}))
    assert verdicts(report) == {name: verdict for name, (_, verdict) in learners.items()}


def test_a_machine_too_slow_to_show_a_bug_gives_no_pass(tmp_path):
    # Each step puts the clock on by a second, so time runs out before its choices are settled.
    clock = "import time\nspent, real = [], time.process_time\ntime.process_time = lambda: real() + len(spent)\n"
    learner = one_step(explores="luck < epsilon", reset="env.reset(); luck = random.random()", shape="spent.append(1)")
    report = verified(tmp_path, script({"train": learner}, clock))
    assert (report.verdict, report.code) == ("inconclusive", "timeout")
