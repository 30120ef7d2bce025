import csv

import pytest

import mdpsolve as ms
from tests.support import model_of

CLEAN = "state,action,next_state,probability,reward\ns,go,007,0.25,-1.5\ns,go,s,0.75,0\n"
MEANING = model_of([("s", "go", "007", "1/4", "-3/2"), ("s", "go", "s", "3/4", 0)])


def loaded(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    return ms.load(tmp_path / "m.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("state,action,next_state,probability,reward", "s,a,s',p,r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("0.25", "25%").replace("-", "−"),
        CLEAN.replace("\n", ",,\n,,,,,,\n\n"),
        'My "model\n\n' + CLEAN,
        "Reward,To,Prob,State,Action,Notes\n-1.5,007,1/4,s,go,rare\n0,s,3/4,s,go\n",
        '"","state","action","Next State","probability","reward"\n"1","s","go","007",0.25,-1.5\n'
        '"2","s","go","s",0.75,0',
    ],
)
def test_a_table_as_people_save_it_means_the_same(tmp_path, text):
    assert loaded(tmp_path, text) == MEANING


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        (CLEAN.partition("\n")[2], "no header"),
        (CLEAN.replace("reward", "rewrad"), "line 1: unknown column 'rewrad'. Did you mean 'reward'"),
        (CLEAN.replace("reward", "points"), "unknown column 'points'"),
        (CLEAN.replace("reward", "p"), "mean the same"),
        (CLEAN.replace("reward", "reward,done"), "cannot hold the column 'done'"),
        (CLEAN.replace("-1.5", "-1,5"), "line 2: the row has 6 cells"),
        (CLEAN.replace(",-1.5", ""), "line 2: the row has 4 cells"),
        (CLEAN.replace("007", ""), "line 2, column 3: the state or the next state is empty"),
        (CLEAN.replace("-1.5", "#DIV/0!"), "line 2, state 's', action 'go': the reward '#DIV/0!'"),
        (CLEAN.replace("0.25", "0.2"), "line 2, state 's', action 'go': the probabilities sum to 19/20"),
        (CLEAN.replace("-1.5", "(1.5)"), "line 2.*may be a negative number"),
        (CLEAN.replace("-1.5", "n/a"), "'n/a' is not a number"),
        (CLEAN.replace("-1.5", "2024-01-02"), "looks like a date"),
        (CLEAN.replace("-1.5", "1/3/2024"), "looks like a date"),
        (CLEAN + "#s,stop,007,1,5", "line 4.*looks like a comment"),
        ("state,next_state\n0,1.0\n1,2.0\n", "'1.0'.*slip for '1'"),
        ("state;next_state;reward\na;b;1.234\n", "decimals or thousands"),
        ("state\tnext_state\treward\na\tb\t1,234\n", "decimals or thousands"),
    ],
)
def test_a_damaged_or_ambiguous_table_names_the_cause(tmp_path, text, message):
    with pytest.raises(ms.MDPError, match=message):
        loaded(tmp_path, text)


def test_an_accent_is_the_same_in_either_encoding(tmp_path):
    assert loaded(tmp_path, "state,next_state\ncaf\u00e9,cafe\u0301\n").states == ("café",)


def test_no_saved_cell_is_a_spreadsheet_formula(tmp_path):
    mdp = model_of([("=HYPERLINK(1)", "@sum", "+a1", 1, "-r"), ("+a1", "-1", "-x", 1, -2)])
    ms.save(mdp, tmp_path / "m.csv")
    cells = [cell for row in csv.reader((tmp_path / "m.csv").read_text().splitlines()) for cell in row]
    assert [cell for cell in cells if cell[0] in "=+-@"] == ["-1", "-2"]
    assert ms.load(tmp_path / "m.csv") == mdp
