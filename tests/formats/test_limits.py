"""Input past each limit is refused, by a process that has a fraction of the memory which reading it would take."""

import gzip
import os
import subprocess
import sys

import pytest

from mdpsolve.formats.text_files import LARGEST_FILE
from tests.formats.support import rewrite_members, workbook

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")

UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (700 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import mdpsolve as ms
for path in sys.argv[1:]:
    try:
        print(ms.load(path))
    except ms.MDPError as error:
        print(ascii(str(error)))
"""
ENTITIES = (
    '<!DOCTYPE x [<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12)) + "]>"
)
ALIASES = "a: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"k{n}: &a{n + 1} [{f'*a{n}, ' * 8}]\n" for n in range(12))
TABLE = "state,next_state,reward\na,b,"
TEXTS = {
    "deep.yaml": ("[" * 10**6, "nesting"),
    "aliases.yaml": (ALIASES, "aliases"),
    "deep.json": ("[" * 10**6, "nesting"),
    "deep_label.json": (f'{{"edges": [{{"source": 0, "target": {"[" * 200}{"]" * 200}}}]}}', "30 deep"),
    "integer.json": ("9" * 10**6, "thousands of digits"),
    "power.json": ('{"edges": [{"source": 0, "target": 1, "reward": 1e999999999}]}', "too large"),
    "deep.graphml": ("<graphml>" + "<a>" * 10**6, "nesting"),
    "entities.graphml": (ENTITIES + "<graphml>&e12;</graphml>", "XML entities"),
    "outside.graphml": ('<!DOCTYPE x [<!ENTITY e SYSTEM "deep.yaml">]><graphml>&e;</graphml>', "XML entities"),
    "digits.csv": (TABLE + "9" * 200_000, "too large"),
    "cell.csv": (TABLE + "9" * 10**7, "field larger"),
    "tower.csv": (TABLE + "9**9**9**9", "too large"),
    "terms.csv": (TABLE + "(a+b+c+d+e)**999", "too large"),
    "brackets.csv": (TABLE + "(" * 4000, "too large"),
    "power.drn": ("@type: DTMC\n@model\nstate 0\naction 0\n0 : 1e999999999", "too large"),
}


def test_input_past_each_limit_is_refused_under_a_cap_on_memory(tmp_path):
    expected = {name: message for name, (_, message) in TEXTS.items()}
    for name, (text, _) in TEXTS.items():
        (tmp_path / name).write_text(text)

    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(LARGEST_FILE + 1)  # a hole, which takes no room on the disk
    (tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(bytes(2**24)) * 200)
    # Packed loosely enough to pass the limit on compression, so that only the limit on size is left.
    (tmp_path / "large.csv.gz").write_bytes(gzip.compress(bytes(2**24) + os.urandom(80_000)) * 130)
    expected |= {"large.csv": "2 GiB", "bomb.csv.gz": "200 times", "large.csv.gz": "2 GiB"}

    def book(name, change):
        path = workbook(tmp_path / name, {"M": [["state", "next_state"], ["a", "b"]]})
        rewrite_members(path, lambda member, data: change(data) if member.endswith("sheet1.xml") else data)

    far_cells = b'<row><c r="XFD9"><v>1</v></c></row>' * 10_000
    book("bomb.xlsx", lambda data: data + b" " * 2**26)
    book("entities.xlsx", lambda data: ENTITIES.encode() + data.replace(b"<sheetData>", b"<sheetData>&e12;"))
    book("wide.xlsx", lambda data: data.replace(b"</sheetData>", far_cells + b"</sheetData>"))
    expected |= {"bomb.xlsx": "200 times", "entities.xlsx": "XML entities", "wide.xlsx": "50,000,000 cells"}

    command = [sys.executable, "-c", UNDER_A_CAP, *(tmp_path / name for name in expected)]
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    assert run.returncode == 0, run.stderr
    for (name, message), said in zip(expected.items(), run.stdout.splitlines(), strict=True):
        assert name in said
        assert message in said
