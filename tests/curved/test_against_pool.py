"""Verdicts, bounds and maximum entropy on random curved knowledge, against brute force."""

import curved_oracle as oracle
import numpy as np
import pytest
from scipy.special import entr

import setbayes as sb
from setbayes.api.arguments import as_question
from setbayes.model import expressions as ex
from setbayes.model.knowledge import Range
from setbayes.sets.choose import set_of

SURELY, NEARLY = 1e-13, 1e-7  # how far a claim may be off: in the pool, and in a found member


def compare(seed, numbers=oracle.ROUND, seconds=20):
    """Returns the status of the bounds, if there were any."""
    generator = oracle.Generator(seed, numbers)
    kb = sb.parse(generator.text())
    pool = oracle.members(kb.knowledge, oracle.pool_of(len(kb.variables)), SURELY)
    checked = sb.check(kb, time_limit=seconds)
    if checked.consistent is None:
        return "open"
    if not checked.consistent:
        compare_conflict(kb.knowledge, checked)
        return None
    assert_member(kb.knowledge, kb.verdict().member)
    return compare_bounds(kb, generator.question(), pool, seconds)


def assert_member(knowledge, member):
    assert len(oracle.members(knowledge, member.array()[None], NEARLY))


def compare_conflict(knowledge, checked):
    lines = {culprit.line for culprit in checked.conflict}
    guilty = [s for s in knowledge.statements if s.place.line in lines]
    pool = oracle.members(
        knowledge.stating(guilty), oracle.pool_of(len(knowledge.variables)), SURELY
    )
    for claim in (s.claim for s in guilty if isinstance(s.claim, Range)):
        for term in ex.terms_of(claim.subject):
            pool = pool[~np.isnan(oracle.value(term, pool, knowledge.variables))]
    assert not len(pool)
    for statement in guilty if checked.minimal else []:
        others = knowledge.stating(s for s in guilty if s is not statement)
        assert_member(others, set_of(others).verdict().member)


def compare_bounds(kb, text, pool, seconds):
    question = as_question(text, kb.knowledge).subject
    values = oracle.value(question, pool, kb.variables)
    values = values[~np.isnan(values)]
    try:
        answer = sb.bounds(kb, text, time_limit=seconds)
    except sb.UndefinedError:
        assert not len(values)
        return None
    assert answer.lower - 1e-9 <= values.min(initial=np.inf)
    assert answer.upper + 1e-9 >= values.max(initial=-np.inf)
    for witness, reached in zip(answer.witnesses, answer.reached, strict=True):
        assert_member(kb.knowledge, witness)
        [value] = oracle.value(question, witness.array()[None], kb.variables)
        assert value == pytest.approx(reached, abs=1e-9)
    return answer.status


def compare_entropy(seed, seconds=60):
    kb = sb.parse(oracle.Generator(seed).text())
    try:
        if not sb.check(kb) or (guess := sb.select(kb, "maxent", time_limit=seconds)).empty:
            return None
    except sb.OutOfTimeError:
        return "open"
    pool = oracle.members(kb.knowledge, oracle.pool_of(len(kb.variables)), SURELY)
    for part in guess.parts():
        member = part.verdict().member
        assert_member(kb.knowledge, member)
        assert entr(member.array()).sum() >= entr(pool).sum(axis=1).max(initial=0) - 1e-9
    return "tight"


@pytest.mark.parametrize("first", range(0, 100, 20))
def test_random_knowledge(first):
    assert "open" not in [compare(seed) for seed in range(first, first + 20)]


@pytest.mark.parametrize("first", range(0, 40, 10))
def test_random_maximum_entropy(first):
    assert "open" not in [compare_entropy(seed) for seed in range(first, first + 10)]
