"""A private copy of the disk, made as it is used, so that a program reads the user's files and changes none.

The program works in the copy of its own folder, where `__file__` points too. This holds for the rest of the process,
and keeps accidents away; a program that means to get round it can.
"""

import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_CHANGES = ("os.remove", "os.rmdir", "os.rename", "os.truncate", "os.link", "os.symlink", "os.chmod", "shutil.rmtree")
_LOOKS = ("os.listdir", "os.scandir", "os.chdir")
_PROCESSES = ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.startfile")
_LARGEST_LISTED = 10**7


class PrivateFiles:
    def __init__(self, scratch: Path, home: Path) -> None:
        self._scratch, self._anchor = scratch.resolve(), Path(home.anchor)
        self._root, self._home = self._scratch / "disk", home
        self._fetched: set[Path] = set()
        self._is_fetching = False

    def copy_of(self, real: Path) -> Path:
        return self._root / real.relative_to(real.anchor)

    def original(self, path: str | Path) -> Path:
        whole = Path(os.path.abspath(path))  # noqa: PTH100 (resolve would look at the disk, and so come back here)
        return self._anchor / whole.relative_to(self._root) if whole.is_relative_to(self._root) else whole

    def _fetch(self, path: object, with_contents: bool = False) -> None:
        if self._is_fetching or not isinstance(path, str | bytes | os.PathLike):
            return
        real = self.original(os.fsdecode(path))
        if real == Path(os.path.abspath(os.fsdecode(path))):  # noqa: PTH100
            return
        self._is_fetching = True
        try:
            with suppress(OSError, ValueError):
                for each in (*reversed(real.parents), real):
                    self._fetch_one(each)
                for each in real.iterdir() if with_contents else ():
                    if each.stat().st_size < _LARGEST_LISTED:
                        self._fetch_one(each)
        finally:
            self._is_fetching = False

    def _fetch_one(self, real: Path) -> None:
        """Only once, so that what the program deletes stays deleted."""
        if real not in self._fetched:
            self._fetched.add(real)
            if real.is_dir():
                self.copy_of(real).mkdir(parents=True, exist_ok=True)
            elif real.is_file():
                shutil.copyfile(real, self.copy_of(real))

    def _fetch_from_above(self, path: object) -> None:
        """A script in `scripts/` is run from the top of its project, and names its files from there."""
        if isinstance(path, str | os.PathLike) and not (name := Path(path)).is_absolute() and not self._is_fetching:
            with suppress(OSError, ValueError):
                if len(name.parts) > 1 and not name.exists() and (found := self._home.parent / name).is_file():
                    self._make_room(name)
                    shutil.copyfile(found, name)

    def _protect(self, path: object) -> None:
        if isinstance(path, str | bytes | os.PathLike) and (name := os.fsdecode(path)) != os.devnull:
            whole = Path(name).resolve()
            if not whole.is_relative_to(self._scratch) and whole.exists():
                raise PermissionError(f"{name} may not be changed by a program that is being verified")

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._fetch(arguments[0])
            if arguments[2] & _WRITING:
                self._protect(arguments[0])
                self._make_room(arguments[0])
            else:
                self._fetch_from_above(arguments[0])
        elif event in _LOOKS:
            self._fetch(arguments[0] or ".", with_contents=event != "os.chdir")
        elif event == "os.mkdir" and not isinstance(arguments[0], int):
            self._fetch(Path(os.fsdecode(arguments[0])).parent)
        elif event in _CHANGES:
            for path in arguments[:2]:
                self._fetch(path)
                self._protect(path)
        elif event in _PROCESSES:
            raise PermissionError("a program that is being verified may not start another")

    def _make_room(self, path: object) -> None:
        """A file is often handed in without the folder that it saves to."""
        if isinstance(path, str | os.PathLike) and (folder := Path(path).resolve().parent).is_relative_to(self._root):
            folder.mkdir(parents=True, exist_ok=True)

    def enter(self) -> None:
        real_stat = os.stat

        def stat(path: Any, **options: Any) -> os.stat_result:
            self._fetch(path)
            return real_stat(path, **options)

        self.copy_of(self._home).mkdir(parents=True)
        os.chdir(self.copy_of(self._home))
        tempfile.tempdir = str(self._scratch)
        os.stat = stat  # it alone raises no audit event
        sys.addaudithook(self._audit)
