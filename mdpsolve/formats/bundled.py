"""The models that come with the package."""

from pathlib import Path

COMPUTED = "car_rental"
"""The one model that is too large for a file. The module of this name computes it."""


def bundled_files() -> dict[str, Path]:
    # A wheel has the folder beside this file; a checkout has it at the top.
    here = Path(__file__).parent
    folder = here / "models" if (here / "models").is_dir() else here.parents[1] / "models"
    return {path.stem: path for path in folder.glob("*.yaml")}
