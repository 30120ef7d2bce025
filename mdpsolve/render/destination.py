"""Where a picture or a document is to go. It is checked early, before the long work whose result it is."""

from collections.abc import Sequence
from pathlib import Path

from mdpsolve.errors import MDPError, listed
from mdpsolve.formats.text_files import PathLike, as_path


def destination(path: PathLike, endings: Sequence[str]) -> Path:
    file = as_path(path)
    if file.suffix.lower() not in endings:
        raise MDPError(f"{file}: the name does not say which format it is. End it in one of {listed(endings)}.")
    if not file.parent.is_dir():
        raise MDPError(f"cannot write {file}: its folder does not exist. Make it first.")
    if file.is_dir():
        raise MDPError(f"cannot write {file}: it is a folder. Give a file's name.")
    return file
