"""Either/or and experts, against listing every way to settle them."""

import itertools
import random
from fractions import Fraction

import numpy as np
import oracle
import pytest
from random_knowledge import Generator

import setbayes as sb
from setbayes.api.arguments import as_question
from setbayes.model.knowledge import AllOf, AnyOf, Statement
from setbayes.sets.polytope import Polytope


def ways(claim):
    """Each way to make the claim true, as a list of ranges."""
    if isinstance(claim, AnyOf):
        return [way for part in claim.claims for way in ways(part)]
    if isinstance(claim, AllOf):
        return [[*itertools.chain(*way)] for way in itertools.product(*map(ways, claim.claims))]
    return [[claim]]


def leaves(statements, kb):
    """The consistent ones; none at all if some expert has none."""
    found = []
    for expert in kb.knowledge.experts or [None]:
        claims = AllOf(tuple(s.claim for s in statements if s.expert in (None, expert)))
        own = [[*map(Statement, way)] for way in ways(claims)]
        own = [leaf for leaf in own if oracle.is_consistent(leaf, kb.variables)]
        if not own:
            return []
        found += own
    return found


def random_text(rng, generator):
    def line(depth=2):
        if not depth or rng.random() < 0.3:
            return generator.statement()
        word = " or " if depth == 2 or rng.random() < 0.4 else " and "
        return "(" + word.join(line(depth - 1) for _ in range(2)) + ")"

    lines = [line() for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.3:
        lines[1:] = [f"expert {name} {{\n{line(1)}\n{line(1)}\n}}" for name in ("ann", "bob")]
    return "\n".join([generator.declarations(), *lines])


def compare(seed):
    rng = random.Random(seed)
    generator = Generator(rng, size=2, numeric=False, rare=0.05)
    kb = sb.parse(random_text(rng, generator))
    statements = kb.knowledge.statements
    expected, checked = leaves(statements, kb), sb.check(kb)
    assert checked.consistent == bool(expected)
    if not expected:
        guilty = [s for s in statements if s.place.line in {c.line for c in checked.conflict}]
        assert not leaves(guilty, kb)
        assert all(leaves([s for s in guilty if s is not dropped], kb) for dropped in guilty)
        return
    compare_bounds(kb, expected, generator.term())
    compare_entropy(kb, expected)


def compare_bounds(kb, expected, text):
    question = as_question(text, kb.knowledge).subject
    ranges = sorted(
        filter(None, (oracle.bounds(leaf, kb.variables, question) for leaf in expected))
    )
    if not ranges:
        with pytest.raises(sb.UndefinedError):
            sb.bounds(kb, text)
        return
    pieces = [list(ranges[0])]
    for low, high in ranges:
        if low > pieces[-1][1]:
            pieces.append([low, high])
        pieces[-1][1] = max(high, pieces[-1][1])
    answer = sb.bounds(kb, text, explain=True)
    assert answer.fractions == (pieces[0][0], pieces[-1][1])
    assert isinstance(kb, Polytope) or answer.pieces == [tuple(map(float, p)) for p in pieces]
    for end, reason in enumerate(answer.reasons):
        forcing = [s for s in kb.knowledge.statements if s.lines[0] in reason.lines]
        alone = [oracle.bounds(leaf, kb.variables, question) for leaf in leaves(forcing, kb)]
        assert (min, max)[end](r[end] for r in alone if r) == answer.fractions[end]


def compare_entropy(kb, expected):
    def points(credal):
        return {tuple(member.array().round(8)) for member in credal.members}

    def entropy(point):
        return -sum(mass * np.log(mass) for mass in point if mass)

    guesses = [sb.select(Polytope(kb.knowledge.stating(leaf))) for leaf in expected]
    if not any(guess.empty for guess in guesses):
        heights = [entropy(guess.members[0].array()) for guess in guesses]
        best = [
            g for g, height in zip(guesses, heights, strict=True) if height > max(heights) - 1e-13
        ]
        assert points(sb.select(kb)) == set().union(*map(points, best))


@pytest.mark.parametrize("first", range(0, 150, 50))
def test_random_unions(first):
    for seed in range(first, first + 50):
        compare(seed)


def test_alternatives_are_not_listed():
    lines = [f"P(e{i}) <= 0.1 or P(e{i}) >= 0.7; P(e{i + 1} | e{i}) >= 0.9" for i in range(40)]
    answer = sb.bounds(sb.parse("\n".join([*lines, "P(e0) >= 0.2"])), "P(e40)")
    assert (answer.status, answer.pieces) == ("exact", [(0.63, 1.0)])


def test_a_conflict_is_found_behind_unrelated_alternatives():
    lines = [f"P(e{i}) = 0.2 or P(e{i}) = 0.7" for i in range(40)]
    kb = sb.parse("\n".join([*lines, "P(a) = 0.5", "P(a) <= 0.1 or P(a) >= 0.9"]))
    assert [culprit.line for culprit in sb.check(kb).conflict] == [41, 42]


def test_an_alternative_does_not_survive_by_making_its_condition_impossible():
    kb = sb.parse("P(a | b) = 0.9; P(a | b) = 0.1 or P(c) = 0.5")
    assert sb.bounds(kb, "P(c)").pieces == [(0.5, 0.5)]


def test_an_open_alternative_does_not_hide_the_maximum_of_a_closed_one():
    assert sb.bounds(sb.select(sb.parse("P(a) > 0.5 or P(a) <= 0.5")), "P(a)").upper == 0.5
    assert sb.select(sb.parse("P(a) != 0.5")).empty


def test_only_conditions_that_no_expert_allows_are_impossible():
    kb = sb.parse("P(c) = 0; P(a | b) = 0.3; P(a | c) = 0.3; expert x { P(b) = 0 }; expert y { }")
    assert sb.check(kb).impossible == ("c",)


def test_a_set_from_distributions_is_not_their_hull():
    credal = sb.from_distributions([[0.1, 0.9], [2 / 3, 1 / 3]])
    assert sb.bounds(credal, "P(w = 0)").pieces == [(0.1, 0.1), (pytest.approx(2 / 3),) * 2]
    assert sb.bounds(sb.select(credal), [1, 0]).lower == pytest.approx(2 / 3)
    with pytest.raises(sb.InputError, match="row 1 is no distribution"):
        sb.from_distributions([[0.5, 0.5], [0.5, 0.6]])


@pytest.mark.parametrize("seed", range(25))
def test_entropy_on_a_hull_agrees_with_entropy_on_its_faces(seed):
    rng = random.Random(seed)
    counts = [[rng.randint(0, 5) ** 2 for _ in range(4)] + [1] for _ in range(rng.randint(2, 6))]
    rows = [[Fraction(count, sum(row)) for count in row] for row in counts]
    corners = ", ".join(f"({', '.join(map(str, row))})" for row in rows)
    [expected] = sb.select(sb.parse(f"var w: 0..4; P(w) in hull {{{corners}}}")).members
    [found] = sb.select(sb.hull(sb.from_distributions(rows))).members
    assert found.array() == pytest.approx(expected.array(), rel=1e-9, abs=0)


def test_entropy_after_evidence_is_not_evidence_after_entropy():
    kb = sb.parse("P(a and e) = 0.1")
    assert sb.bounds(sb.select(sb.given(kb, "e")), "P(a)").lower == pytest.approx(0.5)
    assert sb.bounds(sb.given(sb.select(kb), "e"), "P(a)").lower == pytest.approx(0.25)


def test_a_sum_over_many_either_or_lines():
    lines = [f"P(x{i}) = 0.2 or P(x{i}) = 0.7" for i in range(24)]
    total = f"E({' + '.join(f'x{i}' for i in range(24))})"
    [answer] = sb.ask(sb.parse("\n".join(lines)), total, select="maxent")
    assert (answer.status, answer.lower, answer.upper) == ("exact", 4.8, 16.8)
    assert [low for low, _ in answer.pieces] == pytest.approx([4.8 + n / 2 for n in range(25)])
    assert answer.selected["maxent"].lower == pytest.approx(16.8)


@pytest.mark.parametrize("seed", range(30))
def test_groups_settled_apart_agree_with_one_search(seed):
    rng, lines, summands = random.Random(seed), [], []
    for names in ["a", "b"], ["c", "d"], ["f", "g"]:
        generator = Generator(rng, 2, numeric=False)
        generator.names = names
        lines += [f"({generator.statement()}) or ({generator.statement()})", generator.statement()]
        summands.append(f"{rng.choice([1, -2])} * P({generator.formula()})")
    text, question = "\n".join(["var a, b, c, d, f, g", *lines]), " + ".join(summands)
    apart, linked = sb.parse(text), sb.parse(text + "\nP(a and c and f) >= 0")
    if not sb.check(linked):
        assert not sb.check(apart)
        return
    one, other = (sb.ask(kb, question, select="maxent")[0] for kb in (apart, linked))
    assert (one.fractions, one.pieces) == (other.fractions, other.pieces)
    guesses = one.selected["maxent"], other.selected["maxent"]
    ends = [() if isinstance(guess, str) else (guess.lower, guess.upper) for guess in guesses]
    assert ends[0] == pytest.approx(ends[1])


def test_a_sum_over_a_chain_of_either_or_lines():
    kb = sb.parse("\n".join(f"P(x{i}) <= 0.2 or P(x{i + 1}) <= 0.3" for i in range(24)))
    total = as_question(f"E({' + '.join(f'x{i}' for i in range(24))})", kb.knowledge).subject
    assert kb.maximise(total).limit == Fraction(29, 2)
