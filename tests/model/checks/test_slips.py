"""A name that one row spells differently must not make a state or an action of its own."""

import json
import random

import networkx as nx
import pytest

import mdpsolve as ms
from mdpsolve.model.checks.slips import twin_hint
from mdpsolve.model.spelling import look_of, possibly_alike
from tests.formats.support import workbook
from tests.support import graph_of, model_of

HEADER = ("state", "action", "next_state", "probability", "reward")
ROWS = [
    ("good", "run", "good", 0.75, 4),
    ("good", "run", "worn", 0.25, 4),
    ("good", "fix", "good", 1, -1),
    ("worn", "run", "worn", 1, 1),
    ("worn", "fix", "good", 1, -2),
    ("new", "fix", "good", 1, 0),
]
SLIPS = ["WORN", "Worn", "worn.", "worn;", "ｗｏｒｎ", "wörn", "wоrn", "wo\u00adrn", "'worn", "“worn”"]  # noqa: RUF001
FORMATS = ["graph", "csv", "xlsx", "yaml", "json", "graphml"]


def read(rows, kind, folder):
    path, graph = folder / f"m.{kind}", graph_of(rows)
    if kind == "graph":
        return ms.MDP(graph)
    if kind == "csv":
        path.write_text("\n".join(",".join(map(str, row)) for row in [HEADER, *rows]), encoding="utf-8")
    elif kind == "xlsx":
        workbook(path, {"model": [HEADER, *rows]})
    elif kind == "json":
        path.write_text(json.dumps(nx.node_link_data(graph, edges="edges")))
    elif kind == "graphml":
        nx.write_graphml(graph, path)
    else:
        states = {}
        for state, action, to, chance, reward in rows:
            states.setdefault(state, {}).setdefault(action, []).append({"to": to, "p": chance, "reward": reward})
        path.write_text(json.dumps({"states": states}))
    return ms.load(path)


def with_cell(row, column, text):
    return [(*old[:column], text, *old[column + 1 :]) if at == row else old for at, old in enumerate(ROWS)]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(("row", "column"), [(4, 0), (3, 0), (3, 2)])
def test_a_misspelt_state_is_refused(tmp_path, kind, row, column):
    for slip in SLIPS:
        with pytest.raises(ms.MDPError, match="slip for 'worn'"):
            read(with_cell(row, column, slip), kind, tmp_path)


def test_a_slip_in_the_first_row_is_named_with_its_line(tmp_path):
    with pytest.raises(ms.MDPError, match=r"line 2, state 'Good'.*slip for 'good'"):
        read([("Good", "wait", "good", 1, 9), *ROWS], "csv", tmp_path)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_misspelt_action_is_refused(tmp_path, kind):
    with pytest.raises(ms.MDPError, match=r"action 'FIX'.*slip for 'fix'"):
        read(with_cell(4, 1, "FIX"), kind, tmp_path)


@pytest.mark.parametrize(("column", "slip"), [(0, "good."), (1, "RUN")])
def test_a_slip_that_spoils_a_sum_is_named_as_its_cause(tmp_path, column, slip):
    with pytest.raises(ms.MDPError, match=f"'{slip}'.* meant to be one"):
        read(with_cell(1, column, slip), "csv", tmp_path)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    "moves",
    [
        "a go A, A back a",
        "a go A, A stop end",
        "on push ON, ON pull end",
        "s go s', s' stop s''",
        "x go -1, x stop 1, 1 go x+, 1 stop x-",
        "b go a, a go b, A go b",
        "s up t, s UP t, t up s",
        "s l t, t l u, u L s",
    ],
)
def test_like_names_that_are_all_in_use_stay_apart(tmp_path, kind, moves):
    rows = [(*move.split(), 1, 1) for move in moves.split(", ")]
    mdp = read(rows, kind, tmp_path)
    assert {(s, a) for s in mdp.states for a in mdp.actions(s)} == {row[:2] for row in rows}


def test_a_lossy_save_of_doubtful_names_opens_with_a_note(tmp_path):
    mdp = model_of([*with_cell(4, 0, "WORN"), (" padded", 1, "good", 1, 0)], {"WORN": {"terminal": False}})
    ms.save(mdp, tmp_path / "m.csv", lossy=True)
    with pytest.warns(ms.ReadingNote, match="slip for 'worn'"):
        assert ms.load(tmp_path / "m.csv").actions("WORN") == ("fix",)


def test_a_doubted_name_can_be_declared_and_then_lasts():
    rows = with_cell(4, 0, "WORN")
    assert model_of(rows, start="WORN").actions("WORN") == ("fix",)
    mdp = model_of(rows, {"WORN": {"terminal": False}})
    assert ms.MDP(mdp.graph) == mdp


@pytest.mark.parametrize("ending", ["csv", "yaml"])
def test_a_slip_made_in_editing_a_saved_file_is_refused(tmp_path, ending):
    path = tmp_path / f"m.{ending}"
    ms.save(model_of(ROWS), path)
    path.write_bytes(path.read_bytes().replace(b"run,good", b"run,good.").replace(b"to: good", b"to: good.", 1))
    path.write_text(path.read_text())
    with pytest.raises(ms.MDPError, match="slip for 'good'"):
        ms.load(path)


def test_no_name_that_reads_the_same_is_ruled_out_unseen():
    rng = random.Random(0)
    for alphabet in ("aA01 ._-'\"", "aA1\n _", "aá1１ "):  # noqa: RUF001
        names = list(dict.fromkeys("".join(rng.choices(alphabet, k=rng.randint(1, 5))) for _ in range(300)))
        for name in names:
            candidates = set(possibly_alike(names, [name]))
            assert all(other in candidates for other in names if look_of(other) == look_of(name))
            assert not twin_hint(name, set(names) - candidates)
    assert list(possibly_alike(["s_1", "s_2", "S 01", 1], ["s_1"])) == ["s_1", "S 01"]


def test_no_name_that_reads_like_another_is_ruled_out_unseen():
    for seed in range(300):
        rng = random.Random(seed)
        letters = rng.choice(["01a", "012ab", "01aA", "1a _", "01."])
        names = list(dict.fromkeys("".join(rng.choices(letters, k=rng.randint(1, 3))) for _ in range(6)))
        twins = {name for name in names if look_of(name) == look_of(names[0])}
        assert twins <= set(possibly_alike(names, names[:1]))
