"""How wide text is. Pictures are laid out for STIX, which comes with Matplotlib and has the widths of Times."""

import unicodedata
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font

from mdpsolve.render.drawing.phrases import Phrase, Run

SCRIPT_SIZE = 0.72
RISE = {"roman": 0.0, "italic": 0.0, "below": -0.18, "above": 0.36}
"""Of a run's baseline, in em."""
_MEASURING_SIZE = 100


@cache
def _font(italic: bool) -> FT2Font:
    name = "STIXGeneralItalic.ttf" if italic else "STIXGeneral.ttf"
    font = FT2Font(str(Path(matplotlib.get_data_path(), "fonts", "ttf", name)))
    font.set_size(_MEASURING_SIZE, 72)
    return font


def has_glyph(character: str, italic: bool) -> bool:
    return bool(_font(italic).get_char_index(ord(character)))


@cache
def _advance(character: str, italic: bool) -> float:
    if not has_glyph(character, italic):
        return 0.0 if unicodedata.combining(character) else 1.05
    return _font(italic).load_char(ord(character)).linearHoriAdvance / 2**16 / _MEASURING_SIZE


def run_size(run: Run) -> float:
    return SCRIPT_SIZE if RISE[run.style] else 1.0


def run_width(run: Run) -> float:
    """In em."""
    return run_size(run) * sum(_advance(character, run.style == "italic") for character in run.text)


@lru_cache(maxsize=4096)
def width_of(text: Phrase) -> float:
    return sum(map(run_width, text))
