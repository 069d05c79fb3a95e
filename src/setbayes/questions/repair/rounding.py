"""From windows to exact numbers, as short as they can be, that are still consistent."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction

from setbayes import clock
from setbayes.engines.repair.dials import Dial, Window
from setbayes.errors import LimitError
from setbayes.model import expressions as ex
from setbayes.model.knowledge import Range
from setbayes.model.links import connected
from setbayes.questions.repair.conflicts import Conflict, Opinions
from setbayes.questions.repair.search import Aim

_ROUNDS = 8
_LONGEST = 10**40  # denominator of a point value; it stays a narrow range rather than pass this


def exact_setting(opinions: Opinions, aims: Mapping[Dial, Aim]) -> dict[Dial, Window]:
    """Try the simplest numbers, and go through those that conflict one at a time.

    The windows themselves are consistent, so they are the answer if time runs out.
    """
    windows = {dial: aim.window(dial) for dial, aim in aims.items()}
    setting = {dial: (_simplest(dial, aim),) * 2 for dial, aim in aims.items()}
    blamed: list[Conflict] = []
    with suppress(LimitError):
        for _ in range(_ROUNDS):
            clock.progress("making the numbers exact")
            conflicts = opinions.conflicts(setting)
            if not conflicts:
                return setting
            blamed += conflicts
            for part in connected(blamed, lambda c: (d for k in c.clauses for d in k.dials)):
                if any(conflict in conflicts for conflict in part):
                    setting |= _one_by_one(opinions.only(part), aims)
    return windows


def _one_by_one(opinions: Opinions, aims: Mapping[Dial, Aim]) -> dict[Dial, Window]:
    """The smallest changes go first, so that a number which need not move does not."""
    dials = {d: None for held in opinions.held for c in held for d in c.dials if d in aims}
    setting = {dial: aims[dial].window(dial) for dial in dials}
    for dial in sorted(dials, key=lambda dial: abs(aims[dial].target - dial.stated)):
        for value in _candidates(opinions, dial, aims[dial], setting):
            if value.denominator < _LONGEST * dial.stated.denominator and not opinions.conflicts(
                setting | {dial: (value, value)}
            ):
                setting[dial] = value, value
                break
    return setting


def _candidates(
    opinions: Opinions, dial: Dial, aim: Aim, setting: Mapping[Dial, Window]
) -> Iterator[Fraction]:
    """The simplest number, and then some from the range that the dial's subject can take."""
    yield _simplest(dial, aim)
    low, high = setting[dial]
    for clauses in opinions.held:
        for clause in clauses:
            if dial in clause.dials and isinstance(clause.claim, Range):
                credal, subject = opinions.set_of(clauses, setting), clause.claim.subject
                if dial.outward <= 0 and (top := credal.maximise(subject)):
                    high = Fraction(min(high, top.limit))
                if dial.outward >= 0 and (bottom := credal.maximise(ex.negative(subject))):
                    low = Fraction(max(low, -bottom.limit))
    if low <= high:
        nearest = min(max(aim.target, low), high)
        play = min(aim.play, abs(nearest - dial.stated) / 10**7 or aim.play)
        near = max(low, nearest - play), min(high, nearest + play)
        yield _shortest(*near, nearest)
        yield _shortest((3 * near[0] + near[1]) / 4, (near[0] + 3 * near[1]) / 4, nearest)
    yield from setting[dial]


def _simplest(dial: Dial, aim: Aim) -> Fraction:
    """The stated number, or one too simple to be so near by chance, or else a rounding."""
    low, high = aim.window(dial)
    if low <= dial.stated <= high:
        return dial.stated
    decimal = _shortest(low, high, aim.target)
    fraction = aim.target.limit_denominator(math.isqrt(int(1 / (high - low or 1)) // 100) or 1)
    if decimal.denominator * (high - low) < Fraction(1, 20):
        return decimal
    if not dial.outward:
        return fraction if low <= fraction <= high else decimal
    # An end is rounded outward, which can only help.
    middle = dial.allowed(aim.target + dial.outward * aim.play / 4)
    return _shortest(middle, high, middle) if dial.outward > 0 else _shortest(low, middle, middle)


def _shortest(low: Fraction, high: Fraction, near: Fraction) -> Fraction:
    """The decimal with fewest digits between the two, and of those the nearest."""
    step = Fraction(1)
    while low < high and math.ceil(low / step) > math.floor(high / step):
        step /= 10
    if low == high:
        return low
    return min(max(round(near / step), math.ceil(low / step)), math.floor(high / step)) * step
