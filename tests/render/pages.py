"""Awkward labels, and pdflatex."""

import os
import re
import shutil
import subprocess
import unicodedata

import pytest

from tests.support import model_of

_HAS_TIKZ = (
    shutil.which("kpsewhich")
    and not subprocess.run(["kpsewhich", "tikz.sty", "beamer.cls"], capture_output=True).returncode
)
needs_tikz = pytest.mark.skipif(
    not (_HAS_TIKZ and shutil.which("pdftotext")) and not os.environ.get("CI"),
    reason="TikZ, beamer or pdftotext is not installed",
)

LABELS = [
    "a_1 & 50%",
    "café",
    r"\input{x}",
    "#$^~{}",
    "<|>",
    '"q" -- `',
    "Ωα→",
    "状態🙂",
    "",
    "a\nb\x1b",
    "Łódź ñ",
    "[x]*",
]


def compiled(tmp_path, *fragments, document=None):
    """The text and the page count of a PDF that came out with nothing wider or taller than its page."""
    text = "\n\n".join(fragments)
    plain = f"\\documentclass{{article}}\\usepackage{{amsmath}}\\begin{{document}}\n{text}\n\\end{{document}}"
    (tmp_path / "out.tex").write_text(document or plain)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "out.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    assert not re.findall("Overfull.*|Missing character.*", (tmp_path / "out.log").read_text(errors="replace"))
    pages = subprocess.check_output(["pdftotext", "out.pdf", "-"], cwd=tmp_path, text=True)
    return unicodedata.normalize("NFC", pages), pages.count("\f")


def awkward_model(**settings):
    """A ring of states. Each of the labels is a state and an action."""
    labels = [*LABELS, "<script>alert(1)</script>", "$x$", (1, "a"), "long label " * 12]
    following = labels[1:] + labels[:1]
    rows = [(state, state, after, 1, 1) for state, after in zip(labels, following, strict=True)]
    return model_of([*rows, (labels[0], "</script><!--", labels[0], 1, 0)], name="</title><b>$5 & 6%", **settings)
