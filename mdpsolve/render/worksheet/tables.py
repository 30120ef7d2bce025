"""The tables of a worksheet. They break across pages, and one that is too wide becomes several."""

from collections.abc import Iterator, Sequence

from mdpsolve.render.latex import DOCUMENT_WIDTH
from mdpsolve.render.tex_layout import Box, lines_of

BLANK = Box(r"\hspace{4.5em}", 4.5)
_PADDING, _WIDEST_CELL = 1.3, 19.0


def _cell(box: Box) -> str:
    lines, _ = lines_of(box, _WIDEST_CELL)
    if len(lines) == 1:
        return f"${box.tex}$" if box.tex else ""
    return r"$\begin{array}[t]{@{}l@{}}" + r" \\ {}".join(lines) + r"\end{array}$"


def _groups(widths: Sequence[float]) -> Iterator[list[int]]:
    """Each group of columns starts with the first, which names the rows."""
    group = [0]
    for column in range(1, len(widths)):
        if len(group) > 1 and sum(widths[k] for k in [*group, column]) > DOCUMENT_WIDTH:
            yield group
            group = [0]
        group.append(column)
    yield group


def table(header: Sequence[Box], rows: Sequence[Sequence[Box]]) -> str:
    columns = zip(header, *rows, strict=True)
    widths = [min(max(box.width for box in column), _WIDEST_CELL) + _PADDING for column in columns]

    def part(group: list[int]) -> str:
        head, *body = (" & ".join(_cell(row[k]) for k in group) + r" \\ \hline" for row in (header, *rows))
        lines = [rf"\begin{{longtable}}{{|l|{'c|' * (len(group) - 1)}}} \hline", head + r" \endhead", *body]
        return "\n".join([r"{\renewcommand{\arraystretch}{1.4}", *lines, r"\end{longtable}}"])

    return "\n".join(map(part, _groups(widths)))
