"""Maximum entropy where its value is known in closed form."""

import math

import numpy as np
import pytest

import setbayes as sb
from benchmarks.knowledge import rules, text
from setbayes.engines.linear import curvature


def guess(source, question):
    return sb.bounds(sb.select(sb.parse(source), "maxent"), question).lower


@pytest.mark.parametrize(
    ("source", "question", "expected"),
    [
        ("P(a) = 1e-9; P(b) = 4e-9", "P(a and b)", 4e-18),
        ("P(a) = 1e-200; P(b | a) = 0.3", "P(a and b)", 3e-201),
        ("P(a) = 0.999999999999", "P(not a)", 1e-12),
        ("P(a) = 0.5; P(a and b) = 0.499999999999", "P(a and not b)", 1e-12),
        ("P(a) = 0.5; P(a and b) >= 0.5 - 1e-30", "P(a and not b)", 1e-30),
        ("P(a) = 0.1; P(b) = 0.2; P(a or b) = 0.3", "P(a and b)", 0),
        ("var x: 0, 1, 2, 5; E(x) = 5", "P(x = 2)", 0),
        ("P(b | a) = 1", "P(a)", 1 / 3),
        ("P(b | a) = 0.5; var c: 1..3", "P(a and c = 1)", 1 / 6),
        ("P(a) >= 0.5; P(a) <= 0.5; P(b) > 0.5 - 1e-14", "P(a and b)", 0.25),
        ("var x: 1..6; E(x) = 4.5", "P(x = 6)", 0.347494065774),
        # A zero that follows only through a rare conditional changes the common worlds.
        ("P(a and not b) = 0.7; P(a) <= 0.7; P(b | a iff b) >= 1e-12", "P(b)", 0.3),
        # The multipliers reach 1e11.
        ("P(a) = 1e-12; P(not b | c) - 0.5 * P(not a | c) >= 0.500000000001", "P(a)", 1e-12),
    ],
)
def test_closed_forms(source, question, expected):
    assert guess(source, question) == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("source", ["P(a) > 0.6", "P(a) > 0.5", "P(a | b) < 0.2"])
def test_an_open_edge_has_no_maximum(source):
    assert "line 1" in sb.select(sb.parse(source)).empty


def test_helper_variables_add_no_entropy():
    names = [f"x{i}" for i in range(30)]
    above = sum(math.comb(30, k) for k in range(20, 31))
    share = math.comb(30, 20) / above
    count = " + ".join(names)
    source = f"var {', '.join(names)}; P({count} >= 20) = 0.5"
    assert guess(source, f"P({count} = 20)") == pytest.approx(share / 2, rel=1e-10)


@pytest.mark.parametrize("slack", [0, 0.05])
def test_the_sparse_newton_system_agrees_with_the_dense(slack, monkeypatch):
    kb = sb.parse(text(14, rules(14, 25, 3, 4, slack)))
    dense = sb.select(kb).members[0].array()
    monkeypatch.setattr(curvature, "_DENSE_WORK", -math.inf)
    assert np.allclose(sb.select(kb).members[0].array(), dense, rtol=1e-9, atol=0)


def test_a_tree_that_is_too_wide_is_refused_with_its_width():
    with pytest.raises(sb.LimitError, match=r"width \d+"):
        sb.select(sb.parse(text(60, rules(60, 120, 1))))
