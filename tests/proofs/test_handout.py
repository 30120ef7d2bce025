import re
import subprocess
import sys
from dataclasses import replace

import pytest
import sympy as sp

from proofs.checker.terms import Largest, Total
from proofs.citations import citations
from proofs.command import run
from proofs.formulas import latex, statement_latex
from proofs.handout import handout
from proofs.notation import Y, a, gamma, n, pi, q, s
from tests.proofs.changes import exponent_changes, proved, sections, sign_changes, stating, verdicts
from tests.support import ROOT, needs_tex


def test_every_proof_holds():
    assert {verdict.result.title: verdict.fault for verdict in verdicts() if verdict.fault} == {}


def test_the_command_writes_the_handout_and_prints_what_the_manual_shows(tmp_path):
    command = [sys.executable, "-m", "proofs", "--output", tmp_path / "notes.tex"]
    printed = subprocess.check_output(command, cwd=ROOT, text=True).replace(str(tmp_path / "notes.tex"), "proofs.tex")
    assert (tmp_path / "notes.tex").read_text() == handout(sections(), verdicts())
    shown = re.search(r"```text\n(.*?)```", (ROOT / "docs" / "proofs.md").read_text(), re.DOTALL)[1]
    first, last = shown.split("...\n")
    assert printed.startswith(first)
    assert printed.endswith(last)


def test_a_failed_proof_is_named_and_nothing_is_written(tmp_path, capsys):
    setting, expectation, *_ = sections()
    broken = replace(expectation, results=[replace(stating("v from q"), proof=[])])
    assert run([setting, broken], ["--output", str(tmp_path / "notes.tex")]) == 1
    assert "FAILED  State values from action values: the steps do not lead to" in capsys.readouterr().out
    assert not list(tmp_path.iterdir())


def test_a_file_that_cannot_be_written_is_no_traceback(tmp_path, capsys):
    assert run(sections()[:2], ["--output", str(tmp_path / "missing" / "notes.tex")]) == 2
    assert "Cannot write" in capsys.readouterr().err


def test_every_checked_line_is_printed_in_order():
    rest = handout(sections(), verdicts())
    for verdict in proved():
        for checked in verdict.steps:
            _, found, rest = rest.partition(latex(checked.step.term) + r" \tag*{\reason{")
            assert found, (verdict.result.title, checked.step.term)


def test_a_changed_sign_or_exponent_shows_in_print():
    for verdict in proved():
        for term in (checked.step.term for checked in verdict.steps):
            assert latex(term) not in map(latex, [*sign_changes(term), *exponent_changes(term)])


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("v from q", r"v_{\pi}(s) = \sum_{a} \pi(a \mid s)\, q_{\pi}(s, a)"),
        ("Bellman for v_*", r"v_*(s) = \max_{a} \sum_{s', r} p(s', r \mid s, a)\, \bigl[r + \gamma\, v_*(s')\bigr]"),
        ("contraction", r"\lVert T u - T w \rVert \le \gamma\, \lVert u - w \rVert"),
        ("monotone", r"(T u)(s) \le (T w)(s)"),
        ("mean", r"V_{N}(s) = \frac{1}{N}\, \sum_{k = 1}^{N} g_{k}(s)"),
        ("SARSA", r"G^{(1)}_{t} = R_{t + 1} + \gamma\, Q(S_{t + 1}, A_{t + 1})"),
    ],
)
def test_a_claim_reads_as_in_the_books(claim, expected):
    assert statement_latex(stating(claim).claims[claim]) == expected


def test_brackets_keep_a_term_s_meaning():
    with sp.evaluate(False):
        terms = [Y - (gamma - n), Y * -gamma, (1 - gamma) ** n, Total(a, Y) * gamma, Largest(a, q(pi, s, a) + Y)]
    assert list(map(latex, terms)) == [
        r"Y - (\gamma - n)",
        r"Y\, (-\gamma)",
        r"(1 - \gamma)^{n}",
        r"(\sum_{a} Y)\, \gamma",
        r"\max_{a} \bigl[q_{\pi}(s, a) + Y\bigr]",
    ]


def test_a_proof_lists_what_is_cited_under_it_however_indirectly():
    cited = citations(verdicts())
    assert cited["The Bellman operators are contractions"] == []
    assert cited["The improvement inequality"] == ["Law of total expectation"]
    assert cited["Infinitely many steps are Monte Carlo"] == ["Induction"]
    assert "Banach's fixed point theorem" in cited["Optimal action values"]


@needs_tex
def test_the_handout_compiles_with_nothing_too_wide(tmp_path):
    (tmp_path / "notes.tex").write_text(handout(sections(), verdicts()))
    subprocess.run(["pdflatex", "-halt-on-error", "notes.tex"], cwd=tmp_path, input=b"", check=True)
    assert not re.findall("Overfull.*|Missing character.*|.*Warning.*", (tmp_path / "notes.log").read_text("latin-1"))
    text = " ".join(subprocess.check_output(["pdftotext", "notes.pdf", "-"], cwd=tmp_path, text=True).split())
    assert text.count("Holds for any size.") == len(proved())
    assert "(Law of total expectation; not checked)" in text
