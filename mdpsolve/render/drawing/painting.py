"""A scene as PNG or PDF, painted by Matplotlib."""

import math
from functools import cache
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.patches import BoxStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from mdpsolve.render.drawing.fonts import RISE, has_glyph, run_size, run_width
from mdpsolve.render.drawing.phrases import Run
from mdpsolve.render.drawing.scene import BASELINE, CORNER, PAPER, Curve, Scene, Shape, Text

_DOTS_PER_INCH, _MOST_PIXELS, _LONGEST_SIDE = 200, 16e6, 16_000
# Whatever the user's own settings are. Hinting would change the widths that the layout relies on.
_SETTINGS: Any = {"text.hinting": "no_hinting", "pdf.fonttype": 42, "savefig.bbox": None}


@cache
def _family_with(character: str) -> str:
    """An installed font that has a character which STIX lacks."""
    fonts = (font for font in fontManager.ttflist if font.style == "normal" and "Last Resort" not in font.name)
    return next((font.name for font in fonts if get_font(font.fname).get_char_index(ord(character))), "STIXGeneral")


def _font(run: Run, size: float) -> FontProperties:
    italic = run.style == "italic"
    others = sorted({_family_with(character) for character in run.text if not has_glyph(character, italic)})
    return FontProperties(
        family=["STIXGeneral", *others], style="italic" if italic else "normal", weight="normal", size=size
    )


def _outline(shape: Shape) -> Path:
    (x, y), across, down = shape.centre, shape.width / 2, shape.height / 2
    if shape.form == "ellipse":
        return Path.unit_circle().transformed(Affine2D().scale(across, down).translate(x, y))
    style = BoxStyle.Round(0, CORNER) if shape.form == "rounded" else BoxStyle.Square(0)
    return style(x - across, y - down, shape.width, shape.height, 1)


class _Painter(Artist):
    """Paints straight onto the renderer. An artist for each mark would take several times as long."""

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self._scene = scene

    def draw(self, renderer: Any) -> None:
        unit = renderer.points_to_pixels(1)
        place = Affine2D().translate(0, -self._scene.height).scale(unit, -unit)
        for mark in self._scene.marks:
            if isinstance(mark, Shape):
                _paint(renderer, place, _outline(mark), mark.fill, mark)
            elif isinstance(mark, Curve):
                _paint(
                    renderer,
                    place,
                    Path(mark.points, [Path.MOVETO] + [Path.CURVE4] * (len(mark.points) - 1)),
                    None,
                    mark,
                )
                if head := mark.head():
                    _paint(renderer, place, Path([*head, head[0]], closed=True), mark.stroke, None)
            else:
                _write(renderer, place, mark)


def _paint(renderer: Any, place: Affine2D, path: Path, fill: str | None, outline: Shape | Curve | None) -> None:
    pen = renderer.new_gc()
    pen.set_linewidth(outline.weight if outline and outline.stroke else 0)
    if outline and outline.stroke:
        pen.set_foreground(outline.stroke)
        pen.set_dashes(0, [3, 2] if outline.dashed else None)
    renderer.draw_path(pen, path, place, fill and to_rgb(fill))
    pen.restore()


def _write(renderer: Any, place: Affine2D, text: Text) -> None:
    pen, left = renderer.new_gc(), text.centre[0] - text.width / 2
    pen.set_foreground(text.colour)
    for run in text.text:
        # Matplotlib places ink, so a leading space would be lost.
        words = run._replace(text=run.text.lstrip())
        left += text.size * run_width(run)
        x, y = place.transform(
            (left - text.size * run_width(words), text.centre[1] + text.size * (BASELINE - RISE[run.style]))
        )
        y = renderer.get_canvas_width_height()[1] - y if renderer.flipy() else y
        if words.text:
            renderer.draw_text(pen, x, y, words.text, _font(run, text.size * run_size(run)), 0)
    pen.restore()


def painted(scene: Scene, kind: str) -> bytes:
    """The file, for a `kind` of "png" or "pdf"."""
    width, height, file = scene.width / 72, scene.height / 72, BytesIO()
    resolution = min(_DOTS_PER_INCH, math.sqrt(_MOST_PIXELS / width / height), _LONGEST_SIDE / max(width, height))
    with matplotlib.rc_context(_SETTINGS):
        figure = Figure(figsize=(width, height))
        figure.set_layout_engine("none")
        figure.add_artist(_Painter(scene))
        undated = {"CreationDate": None} if kind == "pdf" else {}
        figure.savefig(file, format=kind, dpi=resolution, facecolor=PAPER, transparent=False, metadata=undated)
    return file.getvalue()
