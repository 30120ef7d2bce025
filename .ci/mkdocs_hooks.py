"""The parts of the site that come from outside docs/: the README as its first page, and the reference's entries."""

import re
from pathlib import Path

from mkdocs.structure.files import File

import mdpsolve as ms

ROOT = Path(__file__).resolve().parents[1]
OUTSIDE_LINK = re.compile(r"(?<=\]\()\.\./([^)#]+)")
SECTIONS = {
    "model": "Models",
    "formats": "Reading and saving",
    "solvers": "Solving",
    "bellman": "Equations",
    "learning": "Learners",
    "verify": "Verdicts",
    "render": "Tables, LaTeX and pictures",
    "errors": "Errors",
    "notes": "Warnings",
}
"""The reference's heading for each layer of the package."""


def _place_in_site(path):
    return "index.md" if path == "README.md" else f"source/{path}.txt"


def _reference():
    entries = {layer: [] for layer in SECTIONS}
    for name in sorted(ms.__all__, key=str.lower):
        module = getattr(ms, name).__module__
        entries[module.split(".")[1]].append(f"::: {module}.{name}")
    return "\n\n".join(line for layer, heading in SECTIONS.items() for line in (f"## {heading}", *entries[layer]))


def on_files(files, config):
    linked = {path for page in files.documentation_pages() for path in OUTSIDE_LINK.findall(page.content_string)}
    for path in linked | {"README.md"}:
        text = (ROOT / path).read_text(encoding="utf-8")
        files.append(File.generated(config, _place_in_site(path), content=text.replace("](docs/", "](")))


def on_page_markdown(markdown, page, **_):
    markdown = OUTSIDE_LINK.sub(lambda link: _place_in_site(link[1]), markdown)
    return f"{markdown}\n{_reference()}" if page.file.src_uri == "reference.md" else markdown
