"""A batch's results against the column that varies, or else against the row."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from setbayes.batch.work import Job, Line
from setbayes.errors import InputError
from setbayes.formats.tables import Row
from setbayes.plots.picture import FILL, INK, Picture, guess_style, label, legend, plain
from setbayes.results.report import Json

ROWS = 4000  # beyond these, only every second, fourth, .. row is kept
PANELS = 8
_UNSORTED = 100  # rows: more are too many to tell apart, and are sorted to show their spread


class _Kept(NamedTuple):
    position: int
    numbers: dict[str, float]
    found: Json


class Sweep:
    """Collects a batch's rows as they stream by."""

    def __init__(self, job: Job) -> None:
        self.job, self._kept = job, list[_Kept]()
        self._seen, self._stride = 0, 1
        self._questions = job.template.question_texts() if job.command == "ask" else []
        if len(self._questions) > PANELS:
            raise InputError(f"a sweep holds {PANELS} questions; ask fewer at a time")

    def add(self, rows: Sequence[Row], lines: Sequence[Line]) -> None:
        for row, line in zip(rows, lines, strict=True):
            if self._seen % self._stride == 0:
                with suppress(InputError, OverflowError):
                    numbers = {name: float(row.number(c)) for name, c in self.job.columns.items()}
                    self._kept.append(_Kept(self._seen, numbers, json.loads(line.text)))
            self._seen += 1
            if len(self._kept) > ROWS:
                self._stride *= 2
                self._kept = [kept for kept in self._kept if kept.position % self._stride == 0]

    def picture(self) -> Picture:
        kept = self._kept
        varying = [name for name in self.job.columns if len({k.numbers[name] for k in kept}) > 1]
        if self.job.command == "check" and len(varying) == 2:
            picture = self._map(*varying)
        else:
            picture = self._panels(varying[0] if len(varying) == 1 else None)
        if self._stride > 1:
            picture.figure.suptitle(f"one row in {self._stride}, of {self._seen:,}", fontsize=9)
        legend(picture.figure)
        return picture

    def _map(self, across: str, up: str) -> Picture:
        picture = Picture(6.4, 5.4)
        axes = plain(picture.figure.subplots())
        size = _marker_size(len(self._kept))
        looks = {True: ("consistent", "o", FILL), False: ("inconsistent", "x", INK)}
        for verdict, (name, marker, colour) in looks.items():
            chosen = [k.numbers for k in self._kept if k.found.get("consistent") is verdict]
            xs, ys = ([numbers[name] for numbers in chosen] for name in (across, up))
            axes.plot(xs, ys, marker, color=colour, markersize=size, label=name)
        axes.set(xlabel=label(across), ylabel=label(up))
        return picture

    def _panels(self, swept: str | None) -> Picture:
        count = len(self._questions) or 1
        picture = Picture(8, 1.2 + 2.2 * count)
        for index, axes in enumerate(picture.figure.subplots(count, squeeze=False)[:, 0]):
            kept = sorted(self._kept, key=lambda k: k.numbers[swept]) if swept else self._kept
            xs = np.array([k.numbers[swept] if swept else k.position + 1 for k in kept])
            found = [k.found for k in kept]
            ranked = bool(self._questions) and not swept and len(kept) > _UNSORTED
            if ranked:
                found.sort(key=lambda row: np.nan_to_num(_ends([_answer(row, index)])).tolist())
            plain(axes).grid(color="#e3e3e3")
            if self._questions:
                self._bounds(axes, xs, found, index, joined=bool(swept))
            else:
                self._verdicts(axes, xs, found)
            axes.set_xlabel(
                label(swept or ("rows, in the order of their bounds" if ranked else "row"))
            )
            axes.locator_params(axis="x", nbins=8, integer=not swept)
        return picture

    def _bounds(
        self, axes: Axes, xs: np.ndarray, found: list[Json], index: int, joined: bool
    ) -> None:
        answers = [_answer(row, index) for row in found]
        low, high = _ends(answers)
        size = _marker_size(len(xs))
        if joined:
            axes.fill_between(xs, low, high, color=FILL, label="bounds")
        else:
            axes.vlines(xs, low, high, FILL, linewidth=1.5 * size, label="bounds")
        for end in low, high:
            axes.plot(xs, end, ".-" if joined else "_", color=INK, markersize=size, linewidth=1)
        for turn, rule in enumerate(self.job.rules):
            guesses = _ends([answer.get("selected", {}).get(rule, {}) for answer in answers])
            style = guess_style(turn, max(size, 4 * joined))
            style["linestyle"] = ":" if joined else "none"
            every = max(1, len(xs) // 20) if joined else 1
            for end in guesses:
                axes.plot(xs, end, label=label(rule), markevery=(turn % every, every), **style)
        clashing = [x for x, row in zip(xs, found, strict=True) if row.get("consistent") is False]
        if clashing:
            foot, place = [0.0] * len(clashing), axes.get_xaxis_transform()
            axes.plot(
                clashing, foot, "x", color=INK, transform=place, clip_on=False, label="inconsistent"
            )
        axes.set_ylabel(label(self._questions[index], 24, 3))

    def _verdicts(self, axes: Axes, xs: np.ndarray, found: list[Json]) -> None:
        key = "consistent" if self.job.command == "check" else "distance"
        values = np.array([row.get(key) for row in found], float)
        axes.plot(xs, values, "o", color=INK, markersize=_marker_size(len(xs)))
        if key == "consistent":
            axes.set_yticks([0, 1], ["inconsistent", "consistent"])
            axes.set_ylim(-0.5, 1.5)
        else:
            axes.set_ylabel("distance of the repair")


def _answer(row: Json, index: int) -> Json:
    return row["answers"][index] if "answers" in row else {}


def _ends(parts: Sequence[Json]) -> list[np.ndarray]:
    """Not a number, which leaves a gap, where a row has no value."""
    return [np.array([part.get(end) for part in parts], float) for end in ("lower", "upper")]


def _marker_size(count: int) -> float:
    return float(np.clip(60 / np.sqrt(count + 1), 2.5, 5))
