"""DRN needs no Storm. Where Storm is there, it is the judge."""

import gzip
import re

import pytest
import sympy as sp
from sympy import Rational as R

import mdpsolve as ms
from mdpsolve.formats.storm import programs
from tests.formats.support import peer
from tests.support import model_of

DRN = """// Exported by storm
@type: MDP
@parameters
p
@placeholders
$0 : (-1 * (p+(-1)))/(1)
@reward_models
time fuel\x20
@nr_states
3
@nr_choices
5
@model
state 0 [1, 0] init
//[x=0]
	action go [0, 2]
		1 : p
		2 : $0
	action go [4, 0.5]
		1 : 1
state 1 [0, 0] home "far away"
	action __NOLABEL__ [7, 7]
		1 : 1
state 2 [0, 0]
	action __NOLABEL__ [1, 1]
		0 : 1/2
		1 : 1/2
	action __NOLABEL__ [0, 3]
		0 : 1
"""

FERRY = """// Cross a river in stages, against a current.
mdp
const int N;
const double drift;
module boat
    x : [0..N] init 0;
    sunk : bool init false;
    [row]  x<N & !sunk -> 1-drift : (x'=x+1) + drift : (x'=max(x-1, 0));
    [sail] x<N & !sunk -> 0.7 : (x'=min(x+2, N)) + 0.29 : true + 0.01 : (sunk'=true);
endmodule
label "across" = x=N;
label "over" = x=N | sunk;
rewards "effort"
    [row] true : 1/3 + x/10;
    x<N & !sunk : 0.1;
endrewards
rewards "hours"
    true : 1;
endrewards
"""


def loaded(tmp_path, text, name="m.drn", **options):
    (tmp_path / name).write_text(text)
    return ms.load(tmp_path / name, **options)


def storms_value(model, query, state=None):
    stormpy = peer("stormpy")
    result = stormpy.model_checking(model, stormpy.parse_property(query), environment=stormpy.environments.exact())
    return R(str(result.get_value(model.initial_states[0] if state is None else state)))


def test_a_drn_file_is_read_with_a_target_and_a_reward_structure(tmp_path):
    rows = [("0", "go (0)", "1", "p", 1), ("0", "go (0)", "2", "1 - p", 1), ("0", "go (1)", "1", 1, 5)]
    rows += [("2", "0", "0", "1/2", 1), ("2", "0", "1", "1/2", 1), ("2", "1", "0", 1, 0)]
    assert loaded(tmp_path, DRN, target="far away", reward="time") == model_of(rows, gamma=1, start="0")
    chance = loaded(tmp_path, DRN, target="home", reward="probability", constants={"p": 0.25}, objective="min")
    assert ms.solve(chance, horizon=2).start_value == R(1, 4)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (DRN, {"reward": None}, "several reward structures.*'time', 'fuel', 'probability'"),
        (DRN, {"reward": "fule"}, "Did you mean 'fuel'"),
        (DRN, {"reward": "probability"}, "Pass target="),
        (DRN, {"target": "hom"}, "Did you mean 'home'"),
        (DRN, {"sheet": "a"}, "is for a workbook"),
        (DRN.replace("MDP", "CTMC"), {}, "'CTMC'"),
        (DRN.replace("1 : p", "1 : [0.1, 0.2]"), {}, "line 17.*interval"),
        (DRN.replace("1 : p", "9 : p"), {}, "line 16.*state 9"),
        (DRN.replace("1 : p", "1 p"), {}, "line 17"),
        (DRN.replace("[0, 2]", "[2]"), {}, "line 16.*one number for each"),
        (DRN.replace("state 2", "state 3"), {}, "expected state 2"),
        (DRN.rpartition("\taction")[0], {}, "cut short"),
        (DRN.replace("0 : 1/2", "0 : 1/3"), {}, "line 25, state '2', action '0': the probabilities sum"),
        ("state,next_state", {}, "not a DRN file"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_faults_in_drn_are_named(tmp_path, text, options, message):
    with pytest.raises(ms.MDPError, match=message):
        loaded(tmp_path, text, **{"reward": "time"} | options)


@pytest.mark.parametrize("names", ["", " ", "time", "time   ", "  time\t"])
def test_spaces_around_the_name_of_a_reward_structure_change_nothing(tmp_path, names):
    states = "state 0 [0] init\naction a [3]\n1 : 1\nstate 1 [0] done\naction a [0]\n1 : 1\n"
    text = f"@type: MDP\n@reward_models\n{names}\n@model\n{states}"
    assert ms.solve(loaded(tmp_path, text, target="done")).start_value == 3


@pytest.mark.parametrize(("old", "new"), [("a [3]", "a [4]"), ("1 : 1\n", "0 : 1\n"), ("_ [5]", "_ [6]")])
def test_an_edit_is_never_overruled_by_a_comment(tmp_path, old, new):
    ms.save(model_of([("s", "a", "t", 0.5, 2), ("s", "a", "t", 0.5, 4)], {"t": {"value": 5}}), tmp_path / "m.drn")
    with pytest.raises(ms.MDPError, match="no longer agrees"):
        loaded(tmp_path, (tmp_path / "m.drn").read_text().replace(old, new))


@pytest.mark.parametrize("name", ["frozenlake", "random_walk", "gambler", "corridor"])
def test_storm_gives_a_saved_model_the_same_values(tmp_path, name):
    stormpy, mdp = peer("stormpy"), ms.load(name)
    ms.save(mdp, tmp_path / "m.drn")
    model = stormpy.build_model_from_drn[stormpy.Rational](tmp_path / "m.drn")
    for number, value in list(enumerate(ms.solve(mdp, 1).v.values()))[:12]:
        assert storms_value(model, "Rmax=? [C]", number) == value


def test_storm_reads_saved_symbols(tmp_path):
    stormpy = peer("stormpy")
    mdp = model_of([("s", None, "s", "p**2", "1/(1 + q)"), ("s", None, "t", "1 - p**2", 0)], {"t": {"value": "2*q"}})
    ms.save(mdp, tmp_path / "m.drn")
    model = stormpy.build_model_from_drn[stormpy.RationalFunction](tmp_path / "m.drn")
    theirs = stormpy.model_checking(model, stormpy.parse_property('R=? [F "end"]')).get_value(0)
    assert sp.cancel(sp.sympify(str(theirs)) - ms.evaluate(mdp, gamma=1).v["s"]) == 0


@pytest.fixture(scope="module")
def ferry(tmp_path_factory):
    """A folder with the model in three formats, and Storm's own build of it."""
    stormpy, folder = peer("stormpy"), tmp_path_factory.mktemp("ferry")
    (folder / "m.prism").write_text(FERRY)
    (folder / "m.nm.gz").write_bytes(gzip.compress(FERRY.replace("\n", "\r\n").encode("utf-16")))
    program = stormpy.parse_prism_program(folder / "m.prism")
    stormpy.io.export_jani_to_file(str(folder / "m.jani"), program.to_jani([])[0], [])
    model = stormpy.build_model[stormpy.Rational](stormpy.instantiate_constants(program, "N=7,drift=1/7")[0])
    stormpy.io.export_to_drn(model, folder / "m.drn")
    return folder, model


@pytest.mark.parametrize(
    ("name", "options", "query"),
    [
        ("m.prism", {"target": "over", "reward": "effort"}, 'R{"effort"}max=? [F "over"]'),
        ("m.nm.gz", {"target": "x=N | sunk", "reward": "hours", "objective": "min"}, 'R{"hours"}min=? [F "over"]'),
        ("m.prism", {"target": "across", "reward": "probability", "objective": "min"}, 'Pmin=? [F "across"]'),
        ("m.jani", {"target": "over", "reward": "effort", "objective": "min"}, 'R{"effort"}min=? [F "over"]'),
        ("m.jani", {"target": "across", "reward": "probability"}, 'Pmax=? [F "across"]'),
        ("m.drn", {"target": "over", "reward": "effort", "constants": None}, 'R{"effort"}max=? [F "over"]'),
    ],
)
def test_agreement_with_storm_on_a_prism_model(ferry, name, options, query):
    folder, model = ferry
    mdp = ms.load(folder / name, **{"constants": {"N": 7, "drift": "1/7"}} | options)
    assert ms.solve(mdp).start_value == storms_value(model, query)


def test_a_reward_structure_may_be_named_probability(ferry, tmp_path):
    text, constants = FERRY.replace('"effort"', '"probability"'), {"N": 7, "drift": "1/7"}
    mdp = loaded(tmp_path, text, "m.prism", constants=constants, target="over", reward="probability")
    assert ms.solve(mdp).start_value == storms_value(ferry[1], 'R{"effort"}max=? [F "over"]')


def test_states_are_named_by_their_variables_and_a_real_constant_may_stay_a_symbol(ferry):
    mdp = ms.load(ferry[0] / "m.prism", constants={"N": 2}, target="over", reward="hours")
    drift = sp.Symbol("drift")
    outcomes = {to: chance for to, chance, _ in mdp.outcomes("(!sunk, x=1)", "row")}
    assert outcomes == {"(!sunk, x=0)": drift, "(!sunk, x=2)": 1 - drift}


def test_names_hold_negative_large_and_boolean_values_of_many_states(tmp_path):
    peer("stormpy")
    text = """dtmc
module m
  odd : bool; x : [-1..1] init -1; y : [0..1]; big : [0..1000000]; top : bool;
  [] big < 990000 -> 1/2 : (odd'=!odd) & (x'=-x) + 1/4 : (y'=1-y) + 1/4 : (big'=big+10000) & (top'=big>=500000);
  [] big = 990000 -> (x'=x);
endmodule"""
    names = {
        f"({'!odd, ' * (x < 0)}{'!top, ' * (big <= 500000)}x={x}, y={y}, big={big})"
        for x in (-1, 1)
        for y in (0, 1)
        for big in range(0, 10**6, 10**4)
    }
    assert set(loaded(tmp_path, text, "m.prism").states) == names


@pytest.mark.parametrize(
    ("text", "constants", "message"),
    [
        (FERRY, {}, r"m.prism: give a value to N.*--set N="),
        (FERRY, {"M": 2}, "no constant 'M' undefined. It leaves N, drift"),
        (FERRY.replace("endmodule", ""), {}, "Storm says.*Parsing error"),
        (FERRY.replace("min(x+2, N)", "x+2"), {"N": 3, "drift": 0}, "Storm says.*out-of-bounds"),
        (FERRY.replace("mdp", "ctmc"), {}, "CTMC"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_faults_in_a_prism_model_are_named(tmp_path, capfd, text, constants, message):
    peer("stormpy")
    with pytest.raises(ms.MDPError, match=message):
        loaded(tmp_path, text, "m.prism", constants=constants, reward="hours")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("drift", [{"drift": 0.5}, {}])
def test_the_limit_on_states_is_sharp(ferry, monkeypatch, drift):
    monkeypatch.setattr(programs, "MOST_STATES", 7)  # afloat at 0 to 3, and sunk at 0 to 2
    assert len(ms.load(ferry[0] / "m.prism", constants={"N": 3} | drift, reward="hours").states) == 7
    for stages in (4, 10**9):
        with pytest.raises(ms.MDPError, match="over 7 states, which is the limit"):
            ms.load(ferry[0] / "m.prism", constants={"N": stages} | drift, reward="hours")


def test_states_that_need_too_much_memory_are_refused(ferry, monkeypatch):
    monkeypatch.setattr(programs, "MOST_MEMORY", 200 * 2**20)
    with pytest.raises(ms.MDPError, match="200 MiB, which is the limit"):
        ms.load(ferry[0] / "m.prism", constants={"N": 10**9, "drift": 0.5}, reward="hours")


def test_without_storm_the_message_names_the_package(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "find_spec", lambda _: None)
    with pytest.raises(ms.MDPError, match="pip install stormpy"):
        loaded(tmp_path, FERRY, "m.prism")


@pytest.mark.parametrize("name", ["m.prism", "m.jani"])
def test_an_only_outcome_whose_chance_is_not_quite_one_is_refused(tmp_path, name):
    stormpy = peer("stormpy")
    (tmp_path / "m.prism").write_text("mdp module m x:[0..1]; [a] x=0 -> 1-1/1000000000/1000000000:(x'=1); endmodule")
    program = stormpy.parse_prism_program(tmp_path / "m.prism", simplify=False)
    stormpy.io.export_jani_to_file(str(tmp_path / "m.jani"), program.to_jani([])[0], [])
    with pytest.raises(ms.MDPError, match="sum to"):
        ms.load(tmp_path / name)


DEADLOCK = """{kind}
const double bonus;
module m
  s : [0..2] init 0;
  [] s=0 -> 0.33333333333333333333 : (s'=1) + 0.66666666666666666667 : (s'=2);
endmodule
rewards "r"
  s>0 : 5*s + bonus;
  [] true : 1;
endrewards
"""


@pytest.mark.parametrize("kind", ["mdp", "dtmc"])
@pytest.mark.parametrize("name", ["m.prism", "m.jani"])
def test_a_deadlock_pays_its_state_reward_and_no_action_reward(tmp_path, name, kind):
    stormpy, text = peer("stormpy"), DEADLOCK.format(kind=kind)
    (tmp_path / "m.prism").write_text(text)
    program = stormpy.parse_prism_program(tmp_path / "m.prism")
    stormpy.io.export_jani_to_file(str(tmp_path / "m.jani"), program.to_jani([])[0], [])
    rounded = (tmp_path / "m.jani").read_text()  # Storm exports doubles
    whole = re.sub(r"0\.6{15}\d*", "0.66666666666666666667", re.sub(r"0\.3{15}\d*", "0.33333333333333333333", rounded))
    (tmp_path / "m.jani").write_text(whole)
    for bonus, target in ((sp.Symbol("bonus") if name == "m.prism" else 2, None), (1, "s=2")):
        constants, last = {"bonus": bonus} if isinstance(bonus, int) else None, target is None
        v = ms.evaluate(ms.load(tmp_path / name, constants=constants, target=target), gamma=0.5).v
        one, two, third = 2 * (5 + bonus), 2 * (10 + bonus) * int(last), R("0.33333333333333333333")
        expected = [1 + (third * one + (1 - third) * two) / 2, one, two]
        assert [sp.expand(value - own) for value, own in zip(v.values(), expected, strict=True)] == [0, 0, 0]
