"""The `models` command."""

from mdpsolve.formats.files import bundled_models, load
from mdpsolve.model.number_text import exact_text
from mdpsolve.render.terminal import columns


def models() -> None:
    """List the bundled models."""
    rows = []
    for name in bundled_models():
        mdp = load(name)
        gamma = "" if mdp.gamma is None else exact_text(mdp.gamma)
        rows.append([name, str(len(mdp.states)), gamma, ", ".join(map(str, mdp.symbols)), mdp.source or ""])
    print(columns(["model", "states", "gamma", "symbols", "source"], rows, ["states"]))
