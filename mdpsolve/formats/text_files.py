"""Whole files in and out, within the limits on their size. A name that ends in .gz is compressed."""

import codecs
import gzip
import io
import os
import re
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from mdpsolve.errors import MDPError, listed, quoted
from mdpsolve.notes import note

PathLike = str | os.PathLike[str]

LARGEST_FILE = 2**31
# Models shrink to about a tenth. Files that are made to fill the memory shrink to a thousandth.
MOST_COMPRESSION = 200
_SMALL_ENOUGH_AT_ANY_COMPRESSION = 2**25
_PIECE = 2**22

_WESTERN = "windows-1252"
_RESAVE = "Save the file as text with the encoding UTF-8, or pass its encoding= (--encoding)."
_ACCENTED_WORD = re.compile(r"[A-Za-z]{0,20}[^\x00-\x7f]\w{0,20}")


@dataclass(frozen=True)
class File:
    """The unpacked bytes of a file, and their encoding if it is known."""

    name: str
    data: bytes
    encoding: str | None = None

    def _decoded(self) -> tuple[str, str]:
        """The text, and the encoding in which it was read."""
        if self.encoding is not None:
            try:
                return self.data.decode(self.encoding).removeprefix("\ufeff"), self.encoding
            except (LookupError, TypeError):
                raise MDPError(f"the encoding {quoted(self.encoding)} is unknown. Give one such as 'cp1251'.") from None
            except ValueError as error:
                line = self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
                raise MDPError(f"{self.name}, line {line}: this is not text in {self.encoding}. {_RESAVE}") from None
        from bs4 import UnicodeDammit

        # This follows a byte-order mark, or else the list. Libraries that go by statistics misread short files.
        found = UnicodeDammit(self.data, user_encodings=["utf-8", _WESTERN])
        text, encoding = found.unicode_markup or "", found.original_encoding or "utf-8"
        if text and (found.contains_replacement_characters or not encoding.startswith(("utf", _WESTERN))):
            raise MDPError(f"{self.name} is not text in Unicode or Windows-1252. {_RESAVE}")
        if encoding == _WESTERN:
            words = listed(list(dict.fromkeys(_ACCENTED_WORD.findall(text))))
            note(
                f"{self.name} is not Unicode, and was read as Windows-1252. If a letter is wrong in {words}, "
                "pass the file's code page, as in encoding='cp1251' (--encoding cp1251)."
            )
        return text, encoding

    def text(self) -> str:
        return self._decoded()[0]

    def lines(self) -> TextIO:
        """The text line by line, with each ending kept. This holds no second copy of a large UTF-8 file."""
        text, encoding = self._decoded()
        data = self.data if encoding == "utf-8" else text.encode(errors="replace")
        return io.TextIOWrapper(io.BytesIO(data.removeprefix(codecs.BOM_UTF8)), "utf-8", newline="")


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise MDPError(f"expected a path, not {quoted(path)}. Give a file name as text or as a Path.")
    return Path(path)


def kind_of(path: Path) -> str:
    """The ending that names the format, such as ".csv"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def check_size(name: object, size: int, packed_size: int = 0) -> None:
    if size > LARGEST_FILE:
        raise MDPError(f"{name} holds more than {LARGEST_FILE >> 30} GiB, which is the limit. Use a smaller model.")
    if packed_size and size > max(MOST_COMPRESSION * packed_size, _SMALL_ENOUGH_AT_ANY_COMPRESSION):
        raise MDPError(
            f"{name} unpacks to over {MOST_COMPRESSION} times its size, which is the limit. "
            "If it really is a model, keep it as an uncompressed file."
        )


def read_file(path: Path, encoding: str | None = None) -> File:
    try:
        with path.open("rb") as file:
            check_size(path, os.fstat(file.fileno()).st_size)
            data = io.BytesIO()
            while piece := file.read(_PIECE):
                data.write(piece)
                check_size(path, data.tell())  # a pipe does not tell its size
        content = _unpacked(path, data.getvalue()) if _compressed(path) else data.getvalue()
    except MDPError:
        raise
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise MDPError(f"cannot read {path}: {error}. Compress it again, or take .gz off its name.") from None
    except (OSError, ValueError) as error:
        raise MDPError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}. Check the path.") from None
    return File(str(path), content, encoding)


def _unpacked(path: Path, packed: bytes) -> bytes:
    """Measured first and kept only then, so that a file past the limit takes no memory."""
    with gzip.open(io.BytesIO(packed)) as stream:
        while stream.read(_PIECE):
            check_size(path, stream.tell(), len(packed))
        stream.seek(0)
        return stream.read()


def read_text(path: Path) -> str:
    return read_file(path).text()


def write_text(path: Path, text: str) -> None:
    plain = text.encode()
    data = gzip.compress(plain, compresslevel=6) if _compressed(path) else plain
    check_size(f"nothing was saved, as it could not be read again: {path}", len(plain), len(data))
    write_bytes(path, data)


def write_bytes(path: Path, data: bytes) -> None:
    """Write beside the target and then rename, so that it is always either the old file or the whole new one."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{os.urandom(8).hex()}.partial")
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
