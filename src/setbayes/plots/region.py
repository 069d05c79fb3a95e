"""The set itself: on the plane of two questions, or on the triangle of three that sum to 1."""

import math
from collections.abc import Callable, Sequence

from matplotlib.axes import Axes

from setbayes.plots.picture import FILL, INK, Picture, guess_style, label, legend, plain
from setbayes.plots.ranges import bars_height, draw_answers
from setbayes.questions.shadow import Point, Shadow
from setbayes.results.answers import Answer

_HEIGHT = 4.8  # inches


def region_picture(shadow: Shadow, answers: Sequence[Answer], with_bars: bool) -> Picture:
    """Two answers make a plane, and three a triangle."""
    heights = [bars_height(len(answers)) - 0.6] * with_bars + [_HEIGHT]
    picture = Picture(8 if with_bars else 6.4, sum(heights) + 0.5)
    panels = picture.figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    if with_bars:
        draw_answers(panels[0].subplots(), answers)
    axes = panels[-1].subplots()
    place = (_triangle if len(answers) == 3 else _plane)(axes, answers)
    for outline in shadow.hull:
        xs, ys = zip(*map(place, outline + outline[:1]), strict=True)
        axes.plot(xs, ys, "--", color=INK, linewidth=1, label="its hull")
    for outline in shadow.parts:
        _part(axes, list(map(place, outline)))
    for turn, rule in enumerate(answers[0].selected):
        across, up = (answer.selected[rule] for answer in answers[:2])
        if isinstance(across, Answer) and isinstance(up, Answer) and _is_point(across, up):
            x, y = place((across.lower, up.lower))
            style = guess_style(turn, 6 + 3 * turn)  # a later rule shows behind an equal one
            axes.plot(x, y, label=label(rule), linestyle="none", zorder=4 - turn / 10, **style)
    legend(picture.figure)
    return picture


def _is_point(*guesses: Answer) -> bool:
    return all(math.isclose(g.lower, g.upper, rel_tol=1e-6, abs_tol=g.error or 0) for g in guesses)


def _part(axes: Axes, outline: list[Point]) -> None:
    xs, ys = zip(*outline, strict=True)
    if max(xs) - min(xs) <= 1e-4 * max(map(abs, xs)) and max(ys) - min(ys) <= 1e-4 * max(
        map(abs, ys)
    ):
        axes.plot(xs[0], ys[0], "o", color=INK, markersize=5, label="a member", clip_on=False)
    axes.fill(xs, ys, facecolor=FILL, edgecolor="none", label="the set")
    axes.plot([*xs, xs[0]], [*ys, ys[0]], color=INK, linewidth=1.8)


def _plane(axes: Axes, answers: Sequence[Answer]) -> Callable[[Point], Point]:
    plain(axes).set(xlabel=label(answers[0].question, 55), ylabel=label(answers[1].question, 45))
    axes.set_box_aspect(0.8)
    axes.margins(0.08)
    axes.locator_params(nbins=6)
    axes.grid(color="#e3e3e3")
    return lambda point: point


def _triangle(axes: Axes, answers: Sequence[Answer]) -> Callable[[Point], Point]:
    """Each question is 1 at its corner. The lines inside are 0.2 apart."""

    def place(point: Point) -> Point:
        third = 1 - point[0] - point[1]
        return point[1] + third / 2, third * math.sqrt(3) / 2

    for level in 0.0, 0.2, 0.4, 0.6, 0.8:
        rest = 1 - level
        for ends in (
            [(level, 0), (level, rest)],
            [(0, level), (rest, level)],
            [(rest, 0), (0, rest)],
        ):
            xs, ys = zip(*map(place, ends), strict=True)
            axes.plot(xs, ys, color="#dcdcdc" if level else "#666666", linewidth=0.8, zorder=0.5)
    corners = [(0, -0.03, "top"), (1, -0.03, "top"), (0.5, 0.89, "bottom")]
    for answer, (x, y, side) in zip(answers, corners, strict=True):
        axes.text(x, y, label(f"{answer.question} = 1", 26, 3), ha="center", va=side)
    axes.set(xlim=(-0.25, 1.25), ylim=(-0.14, 1.0), aspect="equal")
    axes.set_axis_off()
    return place
