import csv
import io
import random

import pytest

import mdpsolve as ms
from mdpsolve.formats.tables import csv_file
from mdpsolve.formats.text_files import File
from tests.support import model_of

CLEAN = "state,action,next_state,probability,reward\ns,go,007,0.25,-1.5\ns,go,s,0.75,0\n"
ACCENTED = "café Größe año naïve São çà øl €5 Þór œuvre “x” père ÉTÉ é ß ½ 5°C Ñu ×2"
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
        CLEAN.replace("state,action,next_state", "idstatefrom,idaction,idstateto"),
        CLEAN.replace("state,action,next_state", "s,a,sp"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("0.25", "25%").replace("-", "−"),
        CLEAN.replace("0.25", '"0,25"').replace("0.75", "'3/4").replace("-1.5", '"–1,50 €"'),
        CLEAN.replace("0.25", "\uff10\uff0e\uff12\uff15"),
        CLEAN.replace("0.25", "=1/4").replace("-1.5", "-$1.50"),
        CLEAN.replace("reward", "reward,note").replace("-1.5", '-1.5,"rare:\nrain, hail, snow, fog, or wind"'),
        "sep=;\n" + CLEAN.replace(",", ";").replace("reward", "reward;notes, if any"),
        CLEAN.replace("next_state", '"Next\nState"')
        + "# checked\n"
        + CLEAN.partition("\n")[0].replace("next_state", '"Next\nState"'),
        CLEAN.replace("\n", ",,\n,,,,,,\n\n"),
        'My "model\n\n' + CLEAN,
        "Start of the exercise\nTerminal states have no rows\nGamma is up to you\n" + CLEAN,
        "A model, by us, for a course, in May, 2024\n" + CLEAN,
        CLEAN.replace("s,go,s", "\ufeffState,Action,Next_State,Probability,Reward\ns,go,s"),
        CLEAN.replace("probability,reward", """"p(s'|s,a)","r(s,a,s')" """),
        CLEAN.replace("0.25", "¼").replace("0.75", "¾").replace("-1.5", "-1.5 ₽"),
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
        ("", "m.csv is empty"),
        ("\n", "no header"),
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
        (CLEAN.replace("-1.5", "3-Jan"), "line 2, column 5: '3-Jan' looks like a date"),
        (CLEAN.replace("0.25", "01. Apr"), "line 2, column 4: '01. Apr' looks like a date"),
        (CLEAN.replace("0.25", "45295"), "line 2, column 4: .* number of a date"),
        (CLEAN.replace("-1.5", '"1,234"'), "line 2, column 5: '1,234' could have decimals or thousands"),
        (CLEAN.replace("reward", "reward,note").replace("-1.5", '-1.5,"tall'), "line 2: a quote is not closed"),
        (CLEAN.replace("go,007", '"g\no",007') + "\n" * 600 + "s,stop,s,1,?", "line 605, state 's', action 'stop'"),
        ("gamma=.9\ngamma=80%\n" + CLEAN, "line 2: the gamma is also given on line 1"),
        ("start = z\n" + CLEAN, "line 1, start: the model has no state 'z'"),
        ("terminals = 007\n" + CLEAN, "cannot hold its terminals"),
        ("objective,min\n" + CLEAN, "line 1, column 1: a table cannot hold the objective"),
        ("a,go,s,1,5\n" + CLEAN, "line 1, column 1: this transition stands above the header"),
        ("a,b\nstate,next_state\nt,a\n", "line 1, column 1: this transition stands above the header"),
        (CLEAN.replace("-1.5", "03/dez"), "looks like a date"),
        (CLEAN + "#s,stop,007,1,5", "line 4.*looks like a comment"),
        ("state,next_state\n0,1.0\n1,2.0\n", "'1.0'.*slip for '1'"),
        ("state;next_state;reward\na;b;1.234\n", "decimals or thousands"),
        ("state\tnext_state\treward\na\tb\t1,234\n", "decimals or thousands"),
    ],
)
def test_a_damaged_or_ambiguous_table_names_the_cause(tmp_path, text, message):
    with pytest.raises(ms.MDPError, match=message):
        loaded(tmp_path, text)


@pytest.mark.parametrize(
    ("cells", "rewards"),
    [
        ("1.234,5 1,234 -1.000.000", ["1234.5", "1.234", "-1000000"]),
        ("1,234.5 1.234 1,000,000", ["1234.5", "1.234", "1000000"]),
        ("1\u00a0234,5 1'234 2,5E-03", ["1234.5", "1234", "0.0025"]),
    ],
)
def test_the_unambiguous_numbers_say_how_the_others_are_meant(tmp_path, cells, rewards):
    text = "state;action;next_state;reward\n" + "".join(f"s;{n};t;{cell}\n" for n, cell in enumerate(cells.split(" ")))
    assert loaded(tmp_path, text) == model_of([("s", str(n), "t", 1, reward) for n, reward in enumerate(rewards)])


@pytest.mark.parametrize("title", ["gamma = 0.9", "# Gamma: 9/10,,,,", "discount factor,0.9", '"γ","0,9"'])
def test_a_setting_above_the_header_counts(tmp_path, title):
    mdp = loaded(tmp_path, f"{title}\nstart,s\n{CLEAN}")
    assert (mdp.gamma * 10, mdp.start) == (9, {"s": 1})


def test_numbers_in_an_extra_column_are_said_to_be_unread(tmp_path):
    with pytest.warns(ms.ReadingNote, match="column 'bonus' are not part"):
        assert loaded(tmp_path, CLEAN.replace("reward", "reward,bonus").replace("-1.5", "-1.5,3")) == MEANING


@pytest.mark.parametrize(
    "title",
    [
        "discount = 0.5\nstart = s",
        "Machine (gamma = 0.5)\nStart state: s",
        "Machine (gamma=1/2; start=s)",
        '"Machine, discount factor (γ): 0,5, start = s, second draft"',
        "Machine with a discount factor of 0.5.\ngamma = 0.5\nstart,s",
        "start = s,gamma = 50%",
        "Machine,,gamma,0.5\n[start: s]",
    ],
)
def test_settings_count_among_other_words(tmp_path, title):
    mdp = loaded(tmp_path, f"{title}\n{CLEAN}")
    assert (mdp.gamma * 2, mdp.start) == (1, {"s": 1})


def test_a_gamma_counts_in_a_comment(tmp_path):
    assert loaded(tmp_path, f"{CLEAN}# gamma = 0.5\n").gamma * 2 == 1


@pytest.mark.parametrize("title", ["Discount store 2024", "Gamma 3000 pump", "Project start: 2024", "Discount, 2024"])
def test_words_that_set_nothing_are_passed_over(tmp_path, title):
    assert loaded(tmp_path, f"{title}\n{CLEAN}") == MEANING


@pytest.mark.parametrize(
    "title", ["discount rate = 0.05", "Shop (discount 5%)", "gamma = 0.9 or 0.5", "gamma = 1 - d", "γ=(1/2)^2"]
)
def test_an_unclear_gamma_is_refused(tmp_path, title):
    with pytest.raises(ms.MDPError, match=r"line 1, column 1: .* may be meant as the model's gamma. Write one number"):
        loaded(tmp_path, f"{title}\n{CLEAN}")


@pytest.mark.parametrize("cell", ['"2,5"', "$5", "5 €", "1/3", "25%", "−2", "½", "(5)", "+1e3", "1 234", "1"])
@pytest.mark.parametrize("others", ["", "n/a"])
def test_a_number_of_any_form_far_down_an_extra_column_is_said_to_be_unread(tmp_path, cell, others):
    rows = "".join(f"s,a{n},t,1,0,{others}\n" for n in range(600))
    with pytest.warns(ms.ReadingNote, match="column 'bonus' are not part"):
        loaded(tmp_path, f"state,action,next_state,p,reward,bonus\n{rows}s,b,t,1,0,{cell}\n")


@pytest.mark.filterwarnings("error")
def test_row_numbers_dates_and_remarks_need_no_note(tmp_path):
    rows = "".join(f"{n + 1},s,a{n},t,1,0,2024-01-03,see page {n}\n" for n in range(600))
    loaded(tmp_path, f"number,state,action,next_state,p,reward,when,remark\n{rows}")


def test_a_symbol_may_be_named_like_a_month(tmp_path):
    text = "state,next_state,p,reward\ns,s,dec,out/10\ns,t,1-dec,3/mag\n"
    assert loaded(tmp_path, text) == model_of([("s", None, "s", "dec", "out/10"), ("s", None, "t", "1 - dec", "3/mag")])


def test_capital_letters_under_a_header_of_letters_are_labels(tmp_path):
    assert loaded(tmp_path, "s,a,s'\nS,A,S'\n") == model_of([("S", "A", "S'", 1, 0)])


def test_the_index_that_pandas_adds_is_passed_over(tmp_path):
    assert loaded(tmp_path, "Unnamed: 0,state,next_state\n0,s,t\n") == model_of([("s", None, "t", 1, 0)])


@pytest.mark.filterwarnings("ignore::mdpsolve.notes.ReadingNote")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
def test_a_short_file_keeps_its_accents(tmp_path, encoding):
    for label in ACCENTED.split():
        (tmp_path / "m.csv").write_bytes(f"state,next_state\n{label},b\n".encode(encoding))
        assert ms.load(tmp_path / "m.csv").states == (label, "b")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_wide_text_without_a_mark_asks_for_its_encoding(tmp_path, encoding):
    (tmp_path / "m.csv").write_bytes(CLEAN.encode(encoding))
    with pytest.raises(ms.MDPError, match="--encoding"):
        ms.load(tmp_path / "m.csv")
    assert ms.load(tmp_path / "m.csv", encoding=encoding) == MEANING


def test_a_code_page_is_a_guess_that_is_shown_and_can_be_overruled(tmp_path):
    (tmp_path / "m.csv").write_bytes(("state,next_state\n" + "\n" * 300_000 + "дом,b\n").encode("cp1251"))
    with pytest.warns(UserWarning, match="wrong in 'äîì'.*--encoding"):
        ms.load(tmp_path / "m.csv")
    assert ms.load(tmp_path / "m.csv", encoding="cp1251").states == ("дом", "b")
    with pytest.raises(ms.MDPError, match="'cp0' is unknown"):
        ms.load(tmp_path / "m.csv", encoding="cp0")


def test_another_code_page_keeps_the_numbers_and_shows_each_doubtful_letter(tmp_path):
    text = "state;next_state;p;reward\ndobrý;dobrý;0,5;–1\u00a0000 €\ndobrý;běh;0,5;3\n"
    (tmp_path / "m.csv").write_bytes(text.encode("cp1250"))
    with pytest.warns(UserWarning, match="'dobrý'.*'bìh'"):
        assert ms.solve(ms.load(tmp_path / "m.csv"), 1).v["dobrý"] == -997


def test_an_accent_is_the_same_in_either_encoding(tmp_path):
    assert loaded(tmp_path, "state,next_state\ncaf\u00e9,cafe\u0301\n").states == ("café",)


def test_no_saved_cell_is_a_spreadsheet_formula(tmp_path):
    mdp = model_of([("=HYPERLINK(1)", "@sum", "+a1", 1, "-r"), ("+a1", "-1", "-x", 1, -2)])
    ms.save(mdp, tmp_path / "m.csv")
    cells = [cell for row in csv.reader((tmp_path / "m.csv").read_text().splitlines()) for cell in row]
    assert [cell for cell in cells if cell[0] in "=+-@"] == ["-1", "-2"]
    assert ms.load(tmp_path / "m.csv") == mdp


def read_in_batches(text):
    listing = csv_file._listing(File("m.csv", text.encode()), lambda titles: titles == ["a", "b", "c"], "")
    return [(line, list(row)) for lines, rows in listing.batches for line, row in zip(lines, rows, strict=True)]


@pytest.mark.parametrize("seed", range(40))
def test_lines_that_are_cut_up_at_once_give_the_rows_of_the_csv_module(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(csv_file, "_LETTERS_AT_ONCE", rng.choice([1, 7, 20, 50]))
    cells = ["1", "22", "x y", ""] * 12 + [" z", '"q,r"', '"u\nv"', "w "]
    widths, endings = [3] * 20 + [0, 1, 2, 4, 7], [rng.choice(["\n", "\r\n"])] * 25 + ["\n", "\r\n", "\r"]
    rows = [rng.choices(cells, k=rng.choice(widths)) for _ in range(150)]
    lines = (",".join(row) + rng.choice(endings) for row in rows if len(row) == 3 or '"u\nv"' not in row)
    text = "a,b,c\n" + "".join(lines) + "1,2,3" * (seed % 2)
    reader, expected = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True), []
    while (line := reader.line_num + 1) and (row := next(reader, None)) is not None:
        expected.append((line, row))
    assert read_in_batches(text) == expected[1:]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("odd", ["", "a\0", "r" * 5000])
def test_cells_that_differ_in_one_byte_at_any_place_stay_apart(ending, odd):
    cells = [stem[:length] + last for stem in ("a" * 30, "é€" * 15) for length in range(30) for last in ("", "b", "c")]
    rows = [[cell, other, odd * (cell == "a")] for cell, other in zip(cells, reversed(cells), strict=True)]
    assert read_in_batches(ending.join(map(",".join, [list("abc"), *rows]))) == list(enumerate(rows, 2))


def test_an_unusual_row_deep_in_plain_lines_is_passed_over_or_named_by_its_line(tmp_path):
    rows = [(f"s{s}", "go", f"s{s + 1}", 1, s % 7) for s in range(3000)]
    header, lines = CLEAN.partition("\n")[0], [",".join(map(str, row)) for row in rows]
    assert loaded(tmp_path, "\n".join([header, *lines[:2000], header, ",,,,", *lines[2000:]])) == model_of(rows)
    with pytest.raises(ms.MDPError, match="line 2002, column 3: the state or the next state is empty"):
        loaded(tmp_path, "\n".join([header, *lines[:2000], "s1,stay,,1,0", *lines[2000:]]))


def test_a_long_table_is_the_model_of_its_rows_with_states_in_their_order(tmp_path):
    rng = random.Random(0)
    rows = [(f"s{s}", a, f"s{rng.randrange(900)}", "1/2", rng.randint(0, 9)) for s in range(800) for a in "xxyy"]
    rng.shuffle(rows)
    lines = [",".join(rng.choice([""] * 4000 + [" "]) + f"{cell}" for cell in row) for row in rows]
    header = CLEAN.partition("\n")[0]
    mdp = loaded(tmp_path, "\n".join([header, *lines[:2000], header, *lines[2000:]]))
    assert mdp == model_of(rows)
    assert list(mdp.states) == list(dict.fromkeys([row[0] for row in rows] + [row[2] for row in rows]))
