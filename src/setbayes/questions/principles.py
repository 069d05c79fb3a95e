"""Testing the principles of selection by a search for counterexamples."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from setbayes import clock
from setbayes.engines.distributions import Distribution
from setbayes.errors import InputError, LimitError, OutOfTimeError
from setbayes.formats.kb.reader import read_items, read_knowledge, read_question
from setbayes.formats.kb.tokens import Source
from setbayes.model import expressions as ex
from setbayes.questions.trials import Draw, Event, Limit, Sketch, among, events
from setbayes.results.principles import Finding, Principles
from setbayes.results.report import digits, span
from setbayes.selection.rules import Rule
from setbayes.sets.choose import set_of

TRIALS = 40
_NEAR = 1e-6  # values this close, beside five standard errors, count as equal


class _Span(NamedTuple):
    low: float
    high: float
    play: float
    members: Sequence[Distribution] = ()

    def __str__(self) -> str:
        return span(self.low, self.high)

    def times(self, other: _Span) -> _Span:
        return _Span(self.low * other.low, self.high * other.high, self.play + other.play)

    def matches(self, other: _Span) -> bool:
        return max(abs(self.low - other.low), abs(self.high - other.high)) <= self.play + other.play


class _Guess:
    """What a rule picks from some knowledge."""

    def __init__(self, rule: Rule, *lines: str) -> None:
        self.text = "\n".join(lines)
        self.picked = rule(set_of(read_knowledge(read_items(Source(self.text)))))

    def subject(self, question: str) -> ex.Expr:
        return read_question(Source(question), self.picked.knowledge).subject

    def __getitem__(self, question: str) -> _Span | None:
        subject = self.subject(question)
        low, high = (self.picked.maximise(goal) for goal in (ex.negative(subject), subject))
        clock.check()
        if not (low and high):
            return None
        play = _NEAR + 5 * max(low.error or 0, high.error or 0)
        members = [end.member for end in (low, high) if end.member]
        return _Span(-float(low.limit) + 0.0, float(high.limit), play, members)


class _Breach(NamedTuple):
    guess: _Guess
    question: str
    story: str
    others: Sequence[_Guess] = ()


Test = Callable[[Rule, Draw], Iterator[_Breach]]
w, b, c = among("w"), among("b"), among("c")


def _compared(guess: _Guess, question: str, *others: tuple[_Guess, str]) -> Iterator[_Breach]:
    """The question's range should be the product of the ranges of the others."""
    found, parts = guess[question], [other[asked] for other, asked in others]
    wanted = parts[0] if not parts[1:] else parts[0] and parts[1] and parts[0].times(parts[1])
    if not (found.matches(wanted) if found and wanted else found is wanted):
        asked = " times ".join(asked for _, asked in others)
        story = f"is {found or 'undefined'}, but {asked} is {wanted or 'undefined'} under"
        yield _Breach(guess, question, story, [other for other, _ in others])


def _alike(guess: _Guess, other: _Guess, asked: Sequence[str]) -> Iterator[_Breach]:
    for question in asked:
        yield from _compared(guess, question, (other, question))


def _asked(draw: Draw, sketch: Sketch, name: str = "w") -> list[str]:
    return [f"P({among(name)(event)})" for event in draw.questions(sketch.size)]


def relativization(rule: Rule, draw: Draw) -> Iterator[_Breach]:
    inner, outer = draw.sketch(4), draw.sketch(3)
    share = Fraction(draw.rng.randint(1, 9), 10)
    own = tuple(range(inner.size))
    lines = [f"var w: 1..{inner.size + outer.size}", Limit(own, None, share, share).text(w)]
    for sketch, first in (inner, 0), (outer, inner.size):
        given = tuple(range(sketch.size))
        within = [limit._replace(given=limit.given or given) for limit in sketch.limits]
        lines += Sketch(sketch.size, within).lines(_split([(first + at,) for at in given]))
    whole, alone = _Guess(rule, *lines), _Guess(rule, inner.text("w"))
    for event in draw.questions(inner.size):
        yield from _compared(whole, f"P({w(event)} | {w(own)})", (alone, f"P({w(event)})"))


def obstinacy(rule: Rule, draw: Draw) -> Iterator[_Breach]:
    sketch = draw.sketch()
    before = _Guess(rule, sketch.text("w"))
    event = draw.rng.choice(events(sketch.size))
    if not (found := before[f"P({w(event)})"]):
        raise InputError("nothing was picked")
    high = Fraction(min(20, math.ceil(20 * (found.high + found.play))), 20)
    ends = [(None, high), (Fraction(math.floor(20 * max(0, found.low - found.play)), 20), high)]
    added = Limit(event, None, *ends[draw.style == "interval"])
    yield from _alike(_Guess(rule, before.text, added.text(w)), before, _asked(draw, sketch))


def _joined(rule: Rule, draw: Draw) -> tuple[Sketch, Sketch, _Guess]:
    """Up to eight worlds together, so that the centroid is exact."""
    one = draw.sketch(4)
    other = draw.sketch(8 // one.size)
    return one, other, _Guess(rule, one.text("b"), other.text("c"))


def _rectangles(rule: Rule, one: Sketch, other: Sketch, both: _Guess) -> Iterator[_Breach]:
    left, right = _Guess(rule, one.text("b")), _Guess(rule, other.text("c"))
    for x, y in itertools.product(events(one.size)[:4], events(other.size)[:4]):
        yield from _compared(
            both, f"P({b(x)} and {c(y)})", (left, f"P({b(x)})"), (right, f"P({c(y)})")
        )


def weak_independence(rule: Rule, draw: Draw) -> Iterator[_Breach]:
    yield from _rectangles(rule, *_joined(rule, draw))


def strong_independence(rule: Rule, draw: Draw) -> Iterator[_Breach]:
    """Besides the ranges of weak independence, every member that is picked must be a product."""
    one, other, both = _joined(rule, draw)
    yield from _rectangles(rule, one, other, both)
    for x, y in itertools.product(range(one.size), range(other.size)):
        question = f"P({b((x,))} and {c((y,))}) - P({b((x,))}) * P({c((y,))})"
        agreement = both[f"P({b((x,))} iff {c((y,))})"]
        for member in agreement.members if agreement else ():
            value = member.value(both.subject(question))
            if agreement and value and abs(float(value)) > agreement.play:
                yield _Breach(both, question, f"is {digits(value)} in a picked member, and not 0")


def irrelevant_information(rule: Rule, draw: Draw) -> Iterator[_Breach]:
    one, _, both = _joined(rule, draw)
    yield from _alike(both, _Guess(rule, one.text("b")), _asked(draw, one, "b"))


def dimension_independence(rule: Rule, draw: Draw) -> Iterator[_Breach]:
    sketch = draw.sketch()
    nothing = Limit((sketch.size,), None, ex.ZERO, ex.ZERO)
    wider = _Guess(rule, Sketch(sketch.size + 1, [*sketch.limits, nothing]).text("w"))
    yield from _alike(wider, _Guess(rule, sketch.text("w")), _asked(draw, sketch))


def language_invariance(rule: Rule, draw: Draw) -> Iterator[_Breach]:
    sketch = draw.sketch(4)
    wider = _Guess(rule, sketch.text("w"), "var unused")
    yield from _alike(wider, _Guess(rule, sketch.text("w")), _asked(draw, sketch))


def _split(parts: Sequence[Event]) -> Callable[[Event], str]:
    return lambda event: w(tuple(world for coarse in event for world in parts[coarse]))


def representation_independence(rule: Rule, draw: Draw) -> Iterator[_Breach]:
    """The same sketch under two embeddings. In one, an impossible world may stand for something."""
    sketch = draw.sketch(4)
    guesses, spellings = [], []
    for spare in draw.style == "any" and draw.growth and draw.rng.randrange(2), 0:
        parts = draw.splitting(sketch.size)
        size = parts[-1][-1] + 1
        lines = [*sketch.lines(_split(parts)), *[f"P(w = {size + 1}) = 0"] * spare]
        guesses.append(_Guess(rule, f"var w: 1..{size + spare}", *lines))
        spellings.append(_split(parts))
    for event in draw.questions(sketch.size):
        one, other = (f"P({spell(event)})" for spell in spellings)
        yield from _compared(guesses[0], one, (guesses[1], other))


def interior(rule: Rule, draw: Draw) -> Iterator[_Breach]:
    """On the rim, some statement's term or some world is at an end of its range."""
    sketch = draw.sketch()
    guess, whole = _Guess(rule, sketch.text("w")), _Guess(lambda credal: credal, sketch.text("w"))
    terms = [limit.term(w) for limit in sketch.limits]
    for question in [*terms, *_asked(draw, sketch)]:
        found, allowed = guess[question], whole[question]
        if found and allowed and allowed.low < allowed.high:
            room = min(found.low - allowed.low, allowed.high - found.high)
            if room <= _NEAR / 1000:
                yield _Breach(guess, question, f"is {found}, which touches the rim of {allowed}")


TESTS: Sequence[Test] = (
    relativization,
    obstinacy,
    strong_independence,
    weak_independence,
    irrelevant_information,
    dimension_independence,
    language_invariance,
    representation_independence,
    interior,
)


def principles(rules: Mapping[str, Rule], trials: int, seed: int) -> Principles:
    """All rules meet the same trials, and take turns, so that a time limit cuts all alike."""
    findings = {name: {test.__name__: Finding() for test in TESTS} for name in rules}
    try:
        for trial, name, test in itertools.product(range(trials), rules, TESTS):
            principle, found = test.__name__, findings[name]
            if found[principle].holds is not False:
                clock.progress(f"trial {trial + 1} of {principle} under {name}")
                draw = Draw(random.Random(f"{seed} {principle} {trial}"), trial)
                found[principle] = _tried(found[principle], test, name, rules[name], draw)
    except OutOfTimeError as error:
        return Principles(findings, error)
    return Principles(findings)


def _tried(before: Finding, test: Test, name: str, rule: Rule, draw: Draw) -> Finding:
    clock.check()
    with suppress(InputError, LimitError):  # the rule refuses this knowledge
        breach = next(test(rule, draw), None)
        if not breach:
            return Finding(True, before.trials + 1)
        others = tuple(other.text for other in breach.others)
        heading = [f"{name} breaks {test.__name__}: its {breach.question} {breach.story}"]
        heading += ["    " + text.replace("\n", "; ") for text in others]
        comments = [f"# {line}" for text in heading for line in text.splitlines()]
        text = "\n".join([*comments, breach.guess.text, f"ask {breach.question}"])
        return Finding(False, before.trials + 1, text, others)
    clock.check()
    return before
