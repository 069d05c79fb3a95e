"""Verdicts, conflicts, bounds and maximum entropy on random small knowledge."""

import random

import numpy as np
import oracle
import pytest
from random_knowledge import Generator

import setbayes as sb
from setbayes.api.arguments import as_question
from setbayes.compile import plan, space
from setbayes.engines.linear import layout
from setbayes.questions.check import winnings
from setbayes.solvers import exact_lp, rational

# Small knowledge never reaches most of the engine, so each variant lowers a threshold.
VARIANTS = {
    "as shipped": [],
    "tree": [(plan, "_ONE_CLIQUE", 0), (rational, "_DENSE_SIZE", 0)],
    "helpers": [(space, "_ONE_TABLE", 2), (space, "_ONE_TANGLED_TABLE", 2), (space, "_LINK", 2)],
    "worlds": [(layout, "_CELLS_ANYWAY", -(10**6))],
    "pivots": [(exact_lp, "_REFINEMENTS", 0)],
}


def compare(seed):
    rng = random.Random(seed)
    generator = Generator(rng, size=rng.randint(2, 4), numeric=rng.random() < 0.3)
    kb = sb.parse(generator.text(rng.randint(1, 5)))
    statements, variables = kb.knowledge.statements, kb.variables
    checked = sb.check(kb)
    assert checked.consistent == oracle.is_consistent(statements, variables)
    if not checked.consistent:
        compare_conflict(checked, statements, variables)
        return
    for text in generator.term(), generator.term():
        compare_bounds(kb, text)
    compare_entropy(kb)


def compare_conflict(checked, statements, variables):
    guilty = [s for s in statements if s.place.line in {c.line for c in checked.conflict}]
    assert not oracle.is_consistent(guilty, variables)
    for statement, culprit in zip(guilty, checked.conflict, strict=True):
        others = [other for other in guilty if other is not statement]
        assert oracle.is_consistent(others, variables)
        expected = oracle.bounds(others, variables, statement.claim.subject)
        assert culprit.could_be == (expected and tuple(map(float, expected)))
    if checked.book:
        conditions = np.array([oracle.values(b.term.given, variables) for b in checked.book.bets])
        gains = np.array(oracle.values(winnings(checked.book.bets), variables))
        gains = gains[conditions.astype(bool).any(axis=0)]
        assert min(gains) > 0
        assert checked.book.gain == (float(min(gains)), float(max(gains)))
        for bet in checked.book.bets:  # the user takes the other side of each at a stated price
            claim = bet.statement.claim
            assert bet.price == (claim.high if bet.stake > 0 else claim.low)


def compare_bounds(kb, text):
    statements, variables = kb.knowledge.statements, kb.variables
    question = as_question(text, kb.knowledge).subject
    expected = oracle.bounds(statements, variables, question)
    if expected is None:
        with pytest.raises(sb.UndefinedError):
            sb.bounds(kb, text)
        return
    answer = sb.bounds(kb, text, explain=True)
    assert (answer.status, answer.fractions) == ("exact", expected)
    for end, (witness, reason) in enumerate(zip(answer.witnesses, answer.reasons, strict=True)):
        point = oracle.probabilities(witness)
        assert sum(point) == 1
        for row, strict, _ in oracle.rows(statements, variables):
            assert oracle.dot(row, point) > 0 if strict else oracle.dot(row, point) >= 0
        assert float(witness.value(question)) == pytest.approx(expected[end], rel=1e-11, abs=1e-11)
        forcing = [s for s in statements if s.lines[0] in reason.lines]
        assert oracle.bounds(forcing, variables, question)[end] == expected[end]


def compare_entropy(kb):
    """At the maximum, no member has a lower expectation of log p than p itself has."""
    rows = oracle.rows(kb.knowledge.statements, kb.variables)
    guess = sb.select(kb, "maxent")
    if guess.empty:
        assert any(strict for _, strict, _ in rows)
        return
    point = guess.members[0].array()
    for row, _, _ in rows:
        assert oracle.dot(row, point) >= -1e-10 * oracle.dot(map(abs, row), point)
    assert not oracle.can_be_positive([int(mass == 0) for mass in point], rows)
    surprise = -np.log(point, out=np.zeros_like(point), where=point > 0)
    most = oracle.simplex(surprise + 1, [row for row, _, _ in rows], [1] * len(point)) - 1
    assert float(most) == pytest.approx(surprise @ point, abs=1e-8)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("first", range(0, 120, 40))
def test_random_knowledge(variant, first, monkeypatch):
    for setting in VARIANTS[variant]:
        monkeypatch.setattr(*setting)
    for seed in range(first, first + 40):
        compare(f"{variant} {seed}")
