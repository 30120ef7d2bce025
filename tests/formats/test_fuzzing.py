"""A file that is damaged at random either loads, or raises MDPError."""

import os
import random
import re
from collections import Counter

import pytest

import mdpsolve as ms
from mdpsolve.formats.tables.cells import Damaged
from mdpsolve.formats.tables.local_numbers import LocalNumbers
from mdpsolve.model.numbers.meaning import exact
from tests.formats.support import rewrite_members, workbook
from tests.formats.test_policy_files import LONG
from tests.formats.test_storm import DRN
from tests.formats.test_workbooks import FIX, PAID_RUN, REWARDS, TABLE
from tests.support import model_of

pytestmark = pytest.mark.filterwarnings("ignore::mdpsolve.notes.ReadingNote")

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "300"))
WORDS = (
    "0 1 -1 1.5 1/0 1e999 99999999999999999999 p ** ( ) % , ; . : - = ' \" [ ] { } [] {} null true NaN # & < > \\ "
    '\\ud800 é ² ٣ − $ @ ! * | ? // "a" [[1]] {"a":1} state action reward terminal start id !tuple !!int'
)
PIECES = [*WORDS.split(), " ", "\n", "\r", "\t", "\0", ""]
MODEL = model_of(
    [((0, 1), "a", "t", "p", 1), ((0, 1), "a", "t", "1 - p", 2), ((0, 1), 3, "u", 1, 0), ("u", "a", "t", 1, "1/3")],
    {"t": {"value": 2, "pos": (0, 1)}},
    gamma=0.9,
    start={(0, 1): 0.5, "u": 0.5},
    name="fuzz",
)


def damaged(text, rng):
    parts = re.findall(r'"\w*"|\w+|\s+|.', text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(parts) + 1)
        parts[at : at + rng.choice([0, 1, 1, 1, 1, 3, 12])] = [rng.choice(rng.choice([PIECES, PIECES, parts or [""]]))]
    return "".join(parts)


def fuzz(load, write):
    fates = Counter()
    for seed in range(ROUNDS):
        path = write(random.Random(seed))
        try:
            load(path)
            fates["read"] += 1
        except ms.MDPError:
            fates["refused"] += 1
    assert fates["read"] and fates["refused"]


@pytest.mark.parametrize("name", ["m.yaml", "m.csv", "m.json", "m.graphml", "m.drn", "storm.drn", "p.csv", "p.json"])
def test_text_files(tmp_path, name):
    path = tmp_path / name
    texts = {"storm.drn": DRN, "p.csv": LONG, "p.json": '{"s": {"a": 0.5, "b": "1/2"}, "t": 1}'}
    if name not in texts:
        ms.save(ms.load("student") if name == "m.csv" else MODEL, path, lossy=True)
    text = texts.get(name) or path.read_text()

    def write(rng):
        path.write_bytes(damaged(text, rng).encode(rng.choice(["utf-8"] * 8 + ["utf-16", "cp1252"]), "replace"))
        return path

    options = {"reward": "time", "target": "home"} if name == "storm.drn" else {}
    fuzz(ms.load_policy if name[0] == "p" else lambda path: ms.load(path, **options), write)


def test_workbooks(tmp_path):
    def write(rng):
        sheets = rng.choice([{"M": TABLE}, {"run": PAID_RUN, "fix": FIX, "rewards": REWARDS}])
        others = [None, None, 0.5, "good", "run", "reward", "sum", "=1", "#N/A", *PIECES[:20]]
        rows = {
            title: [[rng.choice(others) if rng.random() < 0.06 else cell for cell in [*row, None]] for row in rows]
            for title, rows in sheets.items()
        }
        path = workbook(tmp_path / "m.xlsx", rows)
        if rng.random() < 0.2:
            rewrite_members(path, lambda _, data: damaged(data.decode(), rng) if rng.random() < 0.2 else data)
        return path

    fuzz(ms.load, write)


def test_numbers():
    def read(text):
        cell = LocalNumbers([text], ";").read(text, is_probability=False)
        exact(text if isinstance(cell, Damaged) else cell)

    fuzz(read, lambda rng: "".join(rng.choices(PIECES[:20] * 3 + PIECES, k=rng.randint(1, 5))))
