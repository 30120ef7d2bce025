"""The examples in the manual that doctest does not run: commands and model files."""

import doctest
import re
import shlex
import subprocess
import sys

import pytest

import mdpsolve as ms
from tests.support import ROOT

# The tutorial's steps build on each other, so it has a test of its own.
PAGES = [ROOT / "README.md", *sorted(set((ROOT / "docs").glob("*.md")) - {ROOT / "docs" / "tutorial.md"})]


def blocks(language):
    return [text for page in PAGES for text in re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


SESSIONS = [part.split("\n", 1) for text in blocks("console") for part in text.split("$ mdpsolve ")[1:]]
FILES = [(language, text) for language in ("yaml", "csv") for text in blocks(language)]


@pytest.mark.parametrize(("command", "shown"), SESSIONS, ids=[command for command, _ in SESSIONS])
def test_a_command_prints_what_the_manual_shows(tmp_path, command, shown):
    run = subprocess.run([sys.executable, "-m", "mdpsolve", *shlex.split(command)], cwd=tmp_path, capture_output=True)
    printed = run.stdout.decode()
    assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize(("language", "text"), FILES, ids=[language for language, _ in FILES])
def test_a_model_file_in_the_manual_has_a_solution(tmp_path, language, text):
    (tmp_path / f"model.{language}").write_text(text)
    assert ms.solve(ms.load(tmp_path / f"model.{language}"), 0.9).policy


def test_the_interface_page_has_every_public_name():
    page = (ROOT / "docs" / "interface.md").read_text()
    assert [name for name in ms.__all__ if not re.search(rf"\b{name}\b", page)] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "docs" / "tutorial.md"], ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_a_heading(page):
    for file, _, anchor in (link.partition("#") for link in re.findall(r"\]\(((?!http)[^) ]+)\)", page.read_text())):
        target = page.parent / file if file else page
        assert target.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
