"""A linear question's bounds are met at a corner, or by sending each mass to its best world."""

import random
from fractions import Fraction

import pytest

import setbayes as sb


def shares(rng, count):
    parts = [rng.randint(0, 4) for _ in range(count - 1)] + [1]
    return [Fraction(part, sum(parts)) for part in parts]


@pytest.mark.parametrize("seed", range(30))
def test_corners(seed):
    rng = random.Random(seed)
    size = rng.randint(2, 6)
    corners = [shares(rng, size) for _ in range(rng.randint(1, 8))]
    listed = ", ".join(f"({', '.join(map(str, corner))})" for corner in corners)
    kb = sb.parse(f"var w: 1..{size}; P(w) in hull {{{listed}}}")
    for _ in range(4):
        payoffs = [rng.randint(-5, 5) for _ in range(size)]
        means = [sum(p * q for p, q in zip(corner, payoffs, strict=True)) for corner in corners]
        assert sb.bounds(kb, payoffs).fractions == (min(means), max(means))


@pytest.mark.parametrize("seed", range(30))
def test_masses(seed):
    rng = random.Random(seed)
    events = [rng.sample(range(7), rng.randint(1, 4)) for _ in range(rng.randint(1, 7))]
    masses = list(zip(events, shares(rng, len(events)), strict=True))
    kb = sb.parse("\n".join(["var w: 0..6", *(f"mass(w in {set(e)}) = {m}" for e, m in masses)]))
    for _ in range(4):
        payoffs = [rng.randint(-5, 5) for _ in range(7)]
        expected = [sum(m * end(payoffs[w] for w in e) for e, m in masses) for end in (min, max)]
        assert sb.bounds(kb, payoffs).fractions == tuple(expected)


def test_corners_hold_given_their_condition():
    kb = sb.parse("P(rain) = 0.5; P(a, b | rain) in hull {(0.2, 0.3, 0.5, 0), (0.6, 0.2, 0.2, 0)}")
    assert sb.bounds(kb, "P(a and rain)").fractions == (Fraction(1, 4), Fraction(2, 5))


def test_a_conflict_names_every_mass_line():
    checked = sb.check(sb.parse("mass(a) = 0.5\nP(b) = 0.1\nmass(a or b) = 0.5\nP(a) <= 0.4"))
    assert [culprit.line for culprit in checked.conflict] == [1, 3, 4]
