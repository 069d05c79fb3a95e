"""A figure that saves itself and shows in a notebook. No global state of matplotlib is used."""

import io
import textwrap
import warnings
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from setbayes.formats.files import PathLike, write_atomically
from setbayes.formats.outputs import picture_format
from setbayes.results.report import printable

INK, FILL, FAINT = "#1b2a41", "#a9c0da", "#8a8a8a"
MARKERS = "oDs^vP*X"


class Picture:
    """`figure` is a matplotlib Figure, to be changed at will."""

    def __init__(self, width: float, height: float) -> None:
        self.figure = Figure(figsize=(width, height), dpi=150, layout="constrained")

    def save(self, path: PathLike) -> None:
        """As PNG, SVG or PDF, by the extension."""
        write_atomically(path, self._drawn(picture_format(path)))

    def _drawn(self, kind: str) -> bytes:
        page = io.BytesIO()
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            self.figure.savefig(page, format=kind, metadata=undated, facecolor="white")
        return page.getvalue()

    def _repr_png_(self) -> bytes:
        return self._drawn("png")

    def __repr__(self) -> str:
        return "<a picture; see .save(path) and .figure>"


def label(text: str, width: int = 40, lines: int = 2) -> str:
    """Users' text, wrapped and cut to size. A dollar sign would otherwise start mathematics."""
    wrapped = textwrap.wrap(printable(text), width, max_lines=lines, placeholder=" …")
    return "\n".join(wrapped).replace("$", r"\$")


def plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    return axes


def guess_style(turn: int, size: float) -> dict[str, Any]:
    """Rules differ in shape, and alternately hollow and solid."""
    marker, face = MARKERS[turn % len(MARKERS)], INK if turn % 2 else "white"
    return {"marker": marker, "markersize": size, "color": INK, "markerfacecolor": face}


def legend(figure: Figure) -> None:
    """Below everything, with each name once."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        entries |= dict(zip(names, handles, strict=True))
    if entries:
        columns = max(1, int(figure.get_figwidth() * 11 // (8 + max(map(len, entries)))))
        figure.legend(
            list(entries.values()),
            list(entries),
            loc="outside lower center",
            ncols=columns,
            frameon=False,
        )
