"""The tutorial's commands, in order and in one folder. Doctest runs its Python."""

import doctest
import re
import shlex
import subprocess
import sys

from tests.support import ROOT


def test_the_commands_print_what_the_tutorial_shows(tmp_path):
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"as `(\S+\.yaml)`:\n\n```yaml\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(text)
    for session in re.findall("```console\n(.*?)```", page, re.DOTALL):
        for command, shown in (part.split("\n", 1) for part in session.split("$ mdpsolve ")[1:]):
            arguments = [sys.executable, "-m", "mdpsolve", *shlex.split(command)]
            printed = subprocess.check_output(arguments, cwd=tmp_path, encoding="utf-8")
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed
    assert {"machine.png", "machine.html", "sheet-key.tex"} <= {path.name for path in tmp_path.iterdir()}
