"""Long and wide knowledge: windows and generated worlds against a program on the whole tree."""

import random
from fractions import Fraction

import pytest

import setbayes as sb
from benchmarks.knowledge import rules, text
from setbayes.engines.linear import layout, peak, system
from setbayes.engines.membership import satisfies


@pytest.fixture
def always_long(monkeypatch):
    for name in "_LONG_STATEMENTS", "_LONG_CLIQUES", "_LONG_CELLS":
        monkeypatch.setattr(system, name, 0)


def narrow(seed, slack=0.05):
    return text(70, rules(70, 100, seed, 4, slack))


@pytest.mark.parametrize("seed", range(6))
def test_windows_agree_with_the_whole_tree(seed, request):
    rng = random.Random(seed)
    first, source = rng.randrange(66), narrow(seed, 0.05 * (seed % 3))
    source += "\nP(x5 or x6) > 0" * (seed == 1) + "\nP(r) = 1e-12; P(x30 | r) = 0.9" * (seed == 2)
    questions = [f"P(x{first} and not x{first + 1})", f"P(x{first} | x{first + 2})", "P(x0 | x69)"]
    expected = sb.ask(sb.parse(source), *questions)
    request.getfixturevalue("always_long")
    kb = sb.parse(source)
    found = sb.ask(kb, *questions, explain=True)
    assert any("near the question" in answer.reasons[0].method for answer in found)
    for answer, whole in zip(found, expected, strict=True):
        assert answer.status in ("tight", "exact")
        assert answer.lower <= whole.lower and whole.upper <= answer.upper
        assert (answer.lower, answer.upper) == pytest.approx((whole.lower, whole.upper), rel=1e-7)
    witness = found[1].witnesses[1]
    assert sb.bounds(witness, questions[1]).lower == pytest.approx(found[1].upper, rel=1e-7)
    assert all(satisfies(witness, statement.claim) for statement in kb.knowledge.statements)


@pytest.mark.usefixtures("always_long")
@pytest.mark.parametrize(
    "planted",
    [
        "P(r) = 0.3\nP(r and x31) >= 0.4",
        "P(r | x3) <= 1e-11\nP(r and x3 and x4) = 5e-11",
        "P(r | x3) <= 0.5\nP(r | x3) >= 0.5000000000001",
        "P(r | x3) <= 0.5\nP(r | x3) > 0.5",
        "P(r and x3) = 0.1\nP(r and x3) = 0.10000000000000001",
        "P(x3 | r) = 0.5\nP(x3 | r) = 0.6",
    ],
)
def test_a_conflict_planted_in_long_knowledge(planted):
    checked = sb.check(sb.parse(f"{narrow(1)}\n{planted}"))
    assert [culprit.line for culprit in checked.conflict] == [102, 103]


@pytest.mark.usefixtures("always_long")
def test_a_condition_that_long_knowledge_rules_out():
    kb = sb.parse(narrow(1) + "\nP(r) = 0.1; P(r and x3) = 0.1; P(x4 | r and not x3) = 0.2")
    assert sb.check(kb).impossible == ("r and not x3",)
    with pytest.raises(sb.UndefinedError):
        sb.bounds(kb, "P(x9 | r and not x3)")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("question", ["P(x1 and not x2)", "P(x1 or x7 | x2)"])
def test_generated_worlds_agree_with_listed_cells(seed, question, monkeypatch):
    source = text(10, rules(10, 25, seed))
    monkeypatch.setattr(layout, "_CELLS_ANYWAY", 10**6)
    expected = sb.bounds(sb.parse(source), question)
    monkeypatch.setattr(layout, "_CELLS_ANYWAY", -(10**6))
    assert sb.bounds(sb.parse(source), question).fractions == expected.fractions
    monkeypatch.setattr(peak, "_EXACT_CELLS", 0)  # proofs now need the integer program
    answer = sb.bounds(sb.parse(source), question)
    assert answer.lower <= expected.lower and expected.upper <= answer.upper
    assert answer.reached == pytest.approx(expected.reached, abs=1e-7)
    assert answer.status != "open"


def test_unconnected_parts_are_not_assumed_independent():
    kb = sb.parse("\n".join(f"P(x{i}) = 0.3" for i in range(40)))
    count = " + ".join(f"x{i}" for i in range(40))
    assert sb.bounds(kb, f"P({count} >= 20)").fractions == (0, Fraction(12, 20))
    assert sb.bounds(kb, f"P({count} >= 10)").fractions == (Fraction(3, 31), 1)


def test_many_symptoms_of_one_cause():
    lines = (f"P(s{i} | d) in [0.7, 0.8]; P(s{i} | not d) in [0.1, 0.2]" for i in range(400))
    answer = sb.bounds(sb.parse("\n".join(["P(d) = 0.1", *lines])), "P(d | s1 and s300)")
    assert (answer.lower, answer.upper) == pytest.approx((0.04 / 0.22, 1))
