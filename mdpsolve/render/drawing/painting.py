"""A scene as PNG or PDF, painted by Matplotlib."""

import math
from functools import cache
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.patches import BoxStyle, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text as TextArtist
from matplotlib.transforms import Affine2D, Transform

from mdpsolve.render.drawing.fonts import RISE, has_glyph, run_size, run_width
from mdpsolve.render.drawing.phrases import Run
from mdpsolve.render.drawing.scene import BASELINE, CORNER, PAPER, Curve, Scene, Shape, Text

_DOTS_PER_INCH, _MOST_PIXELS, _LONGEST_SIDE = 200, 16e6, 16_000
# Whatever the user's own settings are. Hinting would change the widths that the layout relies on.
_SETTINGS: Any = {"text.hinting": "no_hinting", "pdf.fonttype": 42, "savefig.bbox": None, "path.sketch": None}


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


def _paint(figure: Figure, place: Transform, mark: Shape | Curve | Text) -> None:
    def patch(path: Path, fill: str | None, stroke: str | None, weight: float = 0, dashed: bool = False) -> None:
        style = (0, (3 / weight, 2 / weight)) if dashed else "-"
        colours = {"facecolor": fill or "none", "edgecolor": stroke or "none"}
        figure.add_artist(PathPatch(path, linewidth=weight, linestyle=style, transform=place, zorder=1, **colours))

    if isinstance(mark, Shape):
        patch(_outline(mark), mark.fill, mark.stroke, mark.weight, mark.dashed)
    elif isinstance(mark, Curve):
        codes = [Path.MOVETO] + [Path.CURVE4] * (len(mark.points) - 1)
        patch(Path(mark.points, codes), None, mark.stroke, mark.weight, mark.dashed)
        if head := mark.head():
            patch(Path([*head, head[0]], closed=True), mark.stroke, None)
    else:
        x, baseline = mark.centre[0] - mark.width / 2, mark.centre[1] + BASELINE * mark.size
        for run in mark.text:
            # Matplotlib places ink, so a leading space would be lost.
            indent = mark.size * (run_width(run) - run_width(run._replace(text=run.text.lstrip())))
            font, y = _font(run, mark.size * run_size(run)), baseline - mark.size * RISE[run.style]
            text = TextArtist(x + indent, y, run.text.lstrip(), color=mark.colour, fontproperties=font, usetex=False)
            text.set(parse_math=False, transform=place, zorder=1)
            figure.add_artist(text)
            x += mark.size * run_width(run)


def painted(scene: Scene, kind: str) -> bytes:
    """The file, for a `kind` of "png" or "pdf"."""
    width, height, file = scene.width / 72, scene.height / 72, BytesIO()
    resolution = min(_DOTS_PER_INCH, math.sqrt(_MOST_PIXELS / width / height), _LONGEST_SIDE / max(width, height))
    with matplotlib.rc_context(_SETTINGS):
        figure = Figure(figsize=(width, height))
        figure.set_layout_engine("none")
        place = Affine2D().scale(1 / 72, -1 / 72).translate(0, height) + figure.dpi_scale_trans
        for mark in scene.marks:
            _paint(figure, place, mark)
        undated = {"CreationDate": None} if kind == "pdf" else {}
        figure.savefig(file, format=kind, dpi=resolution, facecolor=PAPER, transparent=False, metadata=undated)
    return file.getvalue()
