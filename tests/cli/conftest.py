import sys

import pytest

from mdpsolve.cli.main import main


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a command in an empty folder, and gives its exit status, output and errors."""

    def run(command):
        monkeypatch.setattr(sys, "argv", ["mdpsolve", *command.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run
