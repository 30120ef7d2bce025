"""A scene as SVG, with its text as text."""

from collections.abc import Iterable
from html import escape

from mdpsolve.render.drawing.fonts import RISE, run_size
from mdpsolve.render.drawing.scene import BASELINE, CORNER, PAPER, Curve, Mark, Point, Scene, Shape, Text

_FONTS = "STIXGeneral,'Times New Roman',Times,'Liberation Serif','Nimbus Roman',serif"


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _pen(mark: Shape | Curve) -> str:
    dashes = ' stroke-dasharray="3 2"' if mark.dashed else ""
    return f'stroke="{mark.stroke}" stroke-width="{mark.weight:g}"{dashes}' if mark.stroke else ""


def _shape(shape: Shape, tag: str) -> str:
    (x, y), across, down = shape.centre, shape.width / 2, shape.height / 2
    paint = f'fill="{shape.fill or "none"}" {_pen(shape)}{tag}'
    if shape.form == "ellipse":
        return f'<ellipse cx="{x:.1f}" cy="{y:.1f}" rx="{across:.1f}" ry="{down:.1f}" {paint}/>'
    size = f'width="{shape.width:.1f}" height="{shape.height:.1f}"' + f' rx="{CORNER:g}"' * (shape.form == "rounded")
    return f'<rect x="{x - across:.1f}" y="{y - down:.1f}" {size} {paint}/>'


def _curve(curve: Curve, tag: str) -> str:
    line = f'<path d="M{_points(curve.points[:1])}C{_points(curve.points[1:])}" fill="none" {_pen(curve)}/>'
    head = f'<polygon points="{_points(curve.head())}" fill="{curve.stroke}"/>' if curve.tip else ""
    return f"<g{tag}>{line}{head}</g>"


def _text(text: Text, tag: str) -> str:
    spans, risen = [], 0.0
    for run in text.text:
        style = ' font-style="italic"' if run.style == "italic" else ""
        style += f' font-size="{text.size * run_size(run):.1f}"' if RISE[run.style] else ""
        style += f' dy="{text.size * (risen - RISE[run.style]):.1f}"' if risen != RISE[run.style] else ""
        spans.append(f"<tspan{style}>{escape(run.text)}</tspan>" if style else escape(run.text))
        risen = RISE[run.style]
    x, y = text.centre
    # The reader's font may be wider than the one that was measured.
    fit = f' textLength="{text.width:.1f}" lengthAdjust="spacingAndGlyphs"'
    tag += f' data-room="{text.room:g}"' if tag and text.room else ""
    place = f'x="{x:.1f}" y="{y + BASELINE * text.size:.1f}" font-size="{text.size:.1f}"'
    return f'<text {place} fill="{text.colour}"{fit}{tag}>{"".join(spans)}</text>'


def _mark(mark: Mark, tagged: bool) -> str:
    tag = f' data-{mark.tag.role}="{mark.tag.number}"' if tagged and mark.tag else ""
    if isinstance(mark, Text):
        return _text(mark, tag)
    return _shape(mark, tag) if isinstance(mark, Shape) else _curve(mark, tag)


def to_svg(scene: Scene, description: str, tagged: bool = False) -> str:
    """`tagged` keeps the marks' tags as data attributes, for a script to find them by."""
    width, height = f"{scene.width:.1f}", f"{scene.height:.1f}"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
            f'viewBox="0 0 {width} {height}" font-family="{_FONTS}" text-anchor="middle" role="img">',
            f"<title>{escape(description)}</title>",
            f'<rect width="{width}" height="{height}" fill="{PAPER}"/>',
            *(_mark(mark, tagged) for mark in scene.marks),
            "</svg>",
        ]
    )
