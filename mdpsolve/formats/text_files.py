"""Whole text files in and out. A name that ends in .gz is compressed."""

import gzip
import os
import secrets
import shutil
import zlib
from pathlib import Path

from mdpsolve.errors import MDPError, quoted

PathLike = str | os.PathLike[str]

LARGEST_FILE = 2**30


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise MDPError(f"expected a path, not {quoted(path)}. Give a file name as text or as a Path.")
    return Path(path)


def kind_of(path: Path) -> str:
    """The ending that names the format, such as ".csv"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def read_text(path: Path) -> str:
    try:
        with gzip.open(path) if _compressed(path) else path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except (OSError, EOFError, zlib.error, ValueError) as error:
        raise MDPError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}. Check the path.") from None
    if len(data) > LARGEST_FILE:
        raise MDPError(f"{path} holds more than 1 GiB of text, which is the limit. Use a smaller model.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise MDPError(f"{path}, line {line}: the text is not UTF-8. Save the file with the encoding UTF-8.") from None


def write_text(path: Path, text: str) -> None:
    write_bytes(path, gzip.compress(text.encode(), compresslevel=6) if _compressed(path) else text.encode())


def write_bytes(path: Path, data: bytes) -> None:
    """Write beside the target and then rename, so that it is always either the old file or the whole new one."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        try:
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise MDPError(f"cannot write {path}: {error.strerror}. Nothing was changed.") from None
