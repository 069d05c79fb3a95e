"""Ranges as bars: the bounds of questions with each rule's guess, and the acts of a decision."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from setbayes.errors import InputError
from setbayes.plots.picture import FAINT, FILL, INK, Picture, guess_style, label, legend, plain
from setbayes.results.answers import Answer
from setbayes.results.decision import CRITERIA, Decision
from setbayes.results.report import digits

BARS = 60  # in one picture
_ROW = 0.5  # inches


def bars_height(count: int) -> float:
    if count > BARS:
        raise InputError(f"a picture holds {BARS} ranges, not {count}; ask fewer at a time")
    return 1.1 + _ROW * count


def _frame(axes: Axes, names: Sequence[str], ends: Sequence[float], unit: bool) -> None:
    """Names to the left. `unit` ranges are shown on all of [0, 1], unless they would vanish."""
    finite = [end for end in ends if math.isfinite(end)] or [0.0]
    low, high = min(finite), max(finite)
    if (
        unit
        and low >= 0
        and high <= 1
        and (high - low > 0.1 or (low == high and 0.01 < low < 0.99))
    ):
        low, high = 0, 1
    margin = 0.04 * (high - low) or 0.5 * abs(low) or 1
    axes.set(xlim=(low - margin, high + margin), ylim=(len(names) - 0.4, -0.6))
    axes.set_yticks(range(len(names)), [label(name, 32) for name in names])
    plain(axes).spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=6)
    axes.grid(axis="x", color="#e3e3e3")


def _notes(axes: Axes, notes: Sequence[str]) -> None:
    """Text to the right of each bar, where it can collide with nothing."""
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(notes)), notes, fontsize=8.5)
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)


def _bar(axes: Axes, row: int, low: float, high: float, least: float = 0, **style: Any) -> None:
    """At `least` that share of the axis wide, where its filling must be seen."""
    left, right = axes.get_xlim()
    low, high = max(low, left), min(high, right)
    width = max(high - low, least * (right - left))
    look: dict[str, Any] = {"facecolor": FILL, "edgecolor": INK, "linewidth": 1 if width else 2.5}
    axes.barh(row, width, 0.56, (low + high - width) / 2, **look | style)


def _range(low: float, high: float) -> str:
    count = next((n for n in (3, 6, 9) if digits(low, n) != digits(high, n)), None)
    return f"{digits(low, count)} to {digits(high, count)}" if count else digits(low, 3)


def draw_answers(axes: Axes, answers: Sequence[Answer]) -> None:
    ends = [end for answer in answers for end in (answer.lower, answer.upper)]
    unit = all(answer.question.lower().startswith("p") for answer in answers)
    _frame(axes, [answer.question for answer in answers], ends, unit)
    _notes(axes, [_range(*answer.shown()) for answer in answers])
    for row, answer in enumerate(answers):
        if answer.status == "open":
            look: dict[str, Any] = {"facecolor": "white", "edgecolor": FAINT, "hatch": "///"}
            _bar(axes, row, answer.lower, answer.upper, label="not yet ruled out", **look)
            if answer.reached[0] is not None and answer.reached[1] is not None:
                _bar(axes, row, answer.reached[0], answer.reached[1])
        else:
            for low, high in answer.pieces or [(answer.lower, answer.upper)]:
                _bar(axes, row, low, high)
        for turn, (rule, guess) in enumerate(answer.selected.items()):
            if isinstance(guess, Answer):  # each rule has a lane, so equal guesses both show
                lane = row + 0.7 * ((turn + 0.5) / len(answer.selected) - 0.5)
                style = guess_style(turn, 6.5 - len(answer.selected) / 3)
                axes.plot([guess.lower, guess.upper], [lane] * 2, label=label(rule), **style)


def answers_picture(answers: Sequence[Answer]) -> Picture:
    picture = Picture(8, bars_height(len(answers)))
    draw_answers(picture.figure.subplots(), answers)
    legend(picture.figure)
    return picture


def decision_picture(decision: Decision) -> Picture:
    if not decision.acts:
        raise InputError("the selection is empty, so there are no ranges to draw; leave it out")
    picture = Picture(8.5, bars_height(len(decision.acts)) + 0.3)
    axes, acts = picture.figure.subplots(), decision.acts
    _frame(axes, list(acts), [end for act in acts.values() for end in act[:2]], unit=False)
    notes = []
    for row, (name, act) in enumerate(acts.items()):
        if name in decision.e_admissible:
            look: dict[str, Any] = {"label": "E-admissible"}
        elif name in decision.undecided.get("e_admissible", []):
            look = {"label": "undecided", "facecolor": "white", "hatch": "..."}
        elif name in decision.e_admissible_in_hull:
            look = {"label": "only in the hull", "facecolor": "white", "hatch": "///"}
        else:
            look = {"label": "never best", "facecolor": "white"}
        _bar(axes, row, act.lower, act.upper, least=0.02, **look)
        picks = [
            key
            for key in ("maximin", "maximax", "minimax_regret", "hurwicz")
            if name in getattr(decision, key)
        ]
        lines = [_range(act.lower, act.upper), ", ".join(CRITERIA[key] for key in picks)]
        notes.append("\n".join(filter(None, lines)))
    _notes(axes, notes)
    axes.set_xlabel("expected utility")
    legend(picture.figure)
    return picture
