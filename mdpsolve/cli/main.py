"""The `mdpsolve` command. Exit status 0 is done or pass, 1 is another verdict, 2 is bad input, and 130 is Ctrl-C."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from mdpsolve.errors import MDPError

_MODULES = {
    "solve": "solving",
    "evaluate": "solving",
    "budget": "solving",
    "occupancy": "analysis",
    "stationary": "analysis",
    "successors": "analysis",
    "hitting": "analysis",
    "regret": "analysis",
    "iterate": "analysis",
    "latex": "typesetting",
    "explain": "explaining",
    "worksheet": "worksheets",
    "regions": "regions",
    "learn": "learning",
    "curve": "curves",
    "improve": "checking",
    "check": "checking",
    "verify": "verifying",
    "convert": "model_files",
    "draw": "pictures",
    "report": "report",
    "models": "model_files",
}
"""Where each command is. Only the module of the one that runs is imported."""


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("mdpsolve", version("mdpsolve"))
        raise typer.Exit


def _general(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")] = False,
) -> None:
    """Exact solutions and Bellman equations of finite Markov decision processes."""


def _app(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_general)
    for name in () if arguments == ["--version"] else _MODULES.keys() & arguments[:1] or _MODULES:
        from mdpsolve.cli.look import with_look  # the version does not wait for the libraries

        app.command()(with_look(getattr(import_module(f"mdpsolve.cli.{_MODULES[name]}"), name)))
    return app


def main() -> None:
    # Loading the libraries makes many objects and no garbage. Going through them costs a tenth of a short run.
    gc.disable()
    app = _app(sys.argv[1:])
    gc.freeze()
    gc.enable()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="mdpsolve")
    except MDPError as error:
        from mdpsolve.render.text.terminal import printable

        print("error:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        os._exit(2)  # an orderly exit would try the failed output again
