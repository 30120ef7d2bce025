import json
import signal
import subprocess
import sys

import pytest

import mdpsolve as ms
from tests.support import model_of


def test_solve_prints_json_with_exact_strings(run):
    status, out, err = run("solve student --json")
    answer = json.loads(out)
    assert (status, err) == (0, "")
    assert answer["v"] == {"class1": "6", "class2": "8", "class3": "10", "facebook": "6", "sleep": "0"}
    assert answer["q"]["class3"] == {"study": "10", "pub": "47/5"}
    assert (answer["policy"]["facebook"], answer["optimal_actions"]["facebook"]) == ("quit", ["quit"])


def test_a_long_fraction_is_short_in_the_table_and_whole_in_json(run, tmp_path):
    (tmp_path / "m.csv").write_text("state,next_state,reward\ns,end,1e6000/3\n")
    assert "100000...0000/3 (6001/1 digits)  3.33333e+5999" in run("solve m.csv --gamma 1")[1]
    assert json.loads(run("solve m.csv --gamma 1 --json")[1])["v"]["s"] == "1" + "0" * 6000 + "/3"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("solve world_4x3 --set r=-0.04", "4119/5840"),
        ("solve student --method sympy --q", "47/5"),
        ("solve left_right --horizon 1 --final R=7 --json", '"top": "7"'),
        ("latex left_right --solution --horizon 1 --final 7", "&= 9"),
        ("solve left_right --horizon 2 --stages", "horizon of 1"),
        ("solve student --objective min", "-oo"),
        ("solve student --start class3 --terminals sleep", "Value at the start: 10"),
        ("evaluate student --policy uniform", "-17/13"),
        ("evaluate left_right --policy top=left --gamma g", "1/(1 - g**2)"),
        ("evaluate random_walk", "5/6"),
        ("latex student --standalone", r"\end{document}"),
        ("latex student --policy uniform --form q", r"q_\pi(\text{class3}, \text{pub})"),
        ("latex toymaker --policy uniform --form matrix", r"\begin{array}"),
        ("latex student --solution", r"\frac{47}{5}"),
        ("models", "recycling_robot"),
    ],
)
def test_commands(run, command, expected):
    status, out, _ = run(command)
    assert status == 0
    assert expected in out


@pytest.mark.parametrize(
    ("name", "text"), [("p.yaml", "1: {0: 25%, 1: 0.75}"), ("p.json", '{"1": {"0": 0.25, "1": "3/4"}}')]
)
def test_a_policy_file_finds_labels_of_any_type(run, tmp_path, name, text):
    ms.save(model_of([(1, 0, 2, 1, 4), (1, 1, 2, 1, 8)]), tmp_path / "m.yaml")
    (tmp_path / name).write_text(text)
    assert (
        json.loads(run(f"evaluate m.yaml --gamma 1 --policy {name} --start 1 --terminals 2 --json")[1])["v"]["1"] == "7"
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("solve nowhere.csv", "No such file"),
        ("solve studnet", "'student'"),
        ("solve student --gama 1", "--gamma"),
        ("solve student --gamma 1.5", "from 0 to 1"),
        ("solve student --gamma nan", "not a number"),
        ("solve student --gamma 9**9**9**9", "too large"),
        ("solve student --gamma __import__('os')", "not a number"),
        ("solve student --horizon x", "--horizon"),
        ("solve student --stages", "horizon"),
        ("solve left_right", "no gamma"),
        ("solve world_4x3", "--set r="),
        ("solve world_4x3 --set r", "equals sign"),
        ("solve world_4x3 --set R=1", "no symbol 'R'"),
        ("evaluate student", "policy"),
        ("evaluate left_right --gamma 0 --policy top=up", "no action 'up'"),
        ("evaluate left_right --gamma 0 --policy tpo=left", "'top'"),
        ("evaluate student --policy missing.yaml", "No such file"),
        ("latex student --form m", "'matrix'"),
    ],
)
def test_bad_input_exits_with_status_2_and_a_message(run, command, message):
    status, out, err = run(command)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    ("arguments", "activity"),
    [("solve gambler --horizon 100000 --gamma 0.999", "stepping back"), ("learn cliff sarsa --steps 1e14", "sarsa [")],
)
def test_long_work_shows_progress_and_stops_on_ctrl_c(arguments, activity):
    command = [sys.executable, "-m", "mdpsolve", *arguments.split()]

    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job would inherit "ignore"

    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    ) as job:
        shown = any(activity in line for line in job.stderr)
        job.send_signal(signal.SIGINT)
        out, err = job.communicate(timeout=60)
    assert shown
    assert (job.returncode, out, "Traceback" in err) == (130, "", False)
