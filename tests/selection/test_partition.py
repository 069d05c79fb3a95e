import itertools
import random
from fractions import Fraction

import oracle
import pytest
from random_knowledge import Generator

import setbayes as sb
from setbayes.compile.classes import Classes
from setbayes.compile.space import Space
from setbayes.engines.volume import blocks, cone
from setbayes.formats.kb.reader import read_formula
from setbayes.formats.kb.tokens import Source
from setbayes.selection.shape import shape_of


def consistent(seed, size=3, numeric=False, closed=True):
    rng = random.Random(seed)
    generator = Generator(rng, size, numeric)
    while True:
        text = generator.text(rng.randint(1, 4))
        lines = text.split("\n", 1)
        if closed:
            text = lines[0] + "\n" + lines[1].replace("< ", "<= ").replace(") > ", ") >= ")
        if (kb := sb.parse(text)).verdict().consistent:
            return kb, generator


def pairwise(kb):
    """Two worlds share a block if the set stays the same when each row gives both the worse of
    their coefficients."""
    rows = oracle.rows(kb.knowledge.statements, kb.variables)

    def together(i, j):
        worse = (
            [-min(row[i], row[j]) if k in (i, j) else -entry for k, entry in enumerate(row)]
            for row, _, _ in rows
            if row[i] != row[j]
        )
        return not any(oracle.can_be_positive(gamble, rows) for gamble in worse)

    worlds = range(kb.knowledge.worlds)
    return {frozenset(j for j in worlds if together(i, j)) for i in worlds}


def described(kb):
    """The blocks, by reading their formulas back."""
    found = set()
    for block in sb.describe(kb, partition=True).partition:
        truths = oracle.values(read_formula(Source(block.formula), kb.knowledge), kb.variables)
        assert sum(truths) == block.worlds
        found.add(frozenset(itertools.compress(itertools.count(), truths)))
    return found


@pytest.mark.parametrize("seed", range(30))
def test_the_partition_agrees_with_the_pairwise_method(seed, monkeypatch):
    kb, _ = consistent(seed, *[(3, False), (1, True)][seed % 2])
    if seed % 3 == 0:
        monkeypatch.setattr(cone, "_SAMPLE", 2)
    assert described(kb) == pairwise(kb)


@pytest.mark.parametrize("seed", range(20))
def test_the_method_for_unions_agrees_with_that_for_polytopes(seed):
    shape = shape_of(consistent(seed, closed=False)[0])
    one = blocks.coarsest(shape.cones, shape.classes.sizes).labels
    two = blocks.coarsest(shape.cones * 2, shape.classes.sizes).labels
    assert (one[:, None] == one).tolist() == (two[:, None] == two).tolist()


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("P(plants or animals) <= 0.9", ["plants or animals", "not plants and not animals"]),
        ("P(a) <= 0.3; P(a and b) <= 0.5", ["a", "not a"]),
        ("P(a) > 0", ["a", "not a"]),
        ("var w: 1..3; 2 * P(w = 1) + P(w = 2) > 0", ["w in {1, 2}", "w = 3"]),
        ("P(a) <= 0.5 or P(a) >= 0.5", ["true"]),
        ("P(a) < 0.5 or P(a) > 0.5", ["a", "not a"]),
        ("P(a) <= 0.2 or P(a) >= 0.7; P(b) <= 0.5 or P(b) > 0.1", ["a", "not a"]),
        ("P(a xor b xor c xor d) >= 0.6", ["a xor b xor c xor d", "not (a xor b xor c xor d)"]),
        ("var only: 1", ["true"]),
    ],
)
def test_blocks_belong_to_the_set_and_read_well(text, formulas):
    found = sb.describe(sb.parse(text), partition=True).partition
    assert sorted(block.formula for block in found) == sorted(formulas)


def test_classes_are_counted_without_listing_the_worlds():
    names = [f"x{index}" for index in range(40)]
    kb = sb.parse(f"var {', '.join(names)}; let many = {' + '.join(names)} > 20; P(many) >= 0.9")
    found = {b.formula: b.worlds for b in sb.describe(kb, partition=True).partition}
    assert found == {"many": (2**40 - 137846528820) // 2, "not many": (2**40 + 137846528820) // 2}


@pytest.mark.parametrize("seed", range(10))
def test_classes_agree_with_the_listed_worlds(seed, monkeypatch):
    monkeypatch.setattr("setbayes.compile.space._ONE_TABLE", 4)  # so that helpers take part
    monkeypatch.setattr("setbayes.compile.space._LINK", 4)
    generator = Generator(random.Random(seed), 4)
    kb = sb.parse(generator.declarations())
    formulas = [read_formula(Source(generator.formula(3)), kb.knowledge) for _ in range(3)]
    space = Space(kb.variables)
    classes = Classes.of(space, [space.gamble(formula) for formula in formulas])
    labels = classes.of_worlds().tolist()
    truths = list(zip(*(oracle.values(formula, kb.variables) for formula in formulas), strict=True))
    assert len(set(truths)) == len(set(zip(labels, truths, strict=True))) == classes.count
    assert classes.sizes.tolist() == [labels.count(label) for label in range(classes.count)]


@pytest.mark.parametrize("seed", range(15))
def test_an_invariant_selection_answers_like_the_statements_that_pin_its_blocks(seed):
    kb, generator = consistent(seed, 2, True, closed=False)
    picked = sb.select(kb, sb.invariant(lambda credal: credal.verdict().member))
    formulas = [block.formula for block in sb.describe(kb, partition=True).partition]
    pins = [f"P({f}) = {sb.bounds(picked, f'P({f})').fractions[0]}" for f in formulas]
    same = sb.parse("\n".join([generator.declarations(), *pins]))
    for question in (generator.term() for _ in range(6)):
        try:
            wanted = sb.bounds(same, question)
        except sb.UndefinedError:
            with pytest.raises(sb.UndefinedError):
                sb.bounds(picked, question)
        else:
            found = sb.bounds(picked, question)
            assert found.fractions == wanted.fractions
            assert [sb.bounds(w, question).lower for w in found.witnesses] == list(found.reached)


def test_the_identity_has_itself_as_its_invariant_variant():
    kb = sb.parse("P(a or b) in [0.2, 0.6] or P(a or b) = 0.9; P(c) >= 0.5")
    same = sb.select(kb, sb.invariant(lambda credal: credal))
    for question in "P(a | c)", "P(a or b | c)", "P(not a | b or not c)":
        assert sb.bounds(same, question).fractions == sb.bounds(kb, question).fractions


def test_invariant_selections_take_evidence_statements_and_any_question():
    kb = sb.parse("P(plants or animals) <= 0.9")
    picked = sb.select(kb, "maxent-invariant")
    after = sb.bounds(picked, "P(animals)", given="not plants")
    assert (after.lower, after.upper, after.status) == (0, pytest.approx(0.5), "tight")
    product = sb.bounds(picked, "P(plants) * P(animals)")
    assert (product.upper, product.status) == (pytest.approx(0.25), "tight")
    for least, fits in (Fraction(1, 2), True), (Fraction(51, 100), False):
        more = sb.parse(f"var plants, animals; P(plants) >= {least}").knowledge.statements
        assert picked.restrict(more).verdict().consistent == fits
    assert sb.bounds(sb.select(picked, "maxent"), "P(plants)").lower == pytest.approx(1 / 3)


def test_a_sampled_invariant_selection_carries_its_error():
    kb = sb.parse("var w: 1..12; var v; E(w) <= 5; P(w in {2, 3, 7}) >= 0.4")
    coarse = sb.parse("var w: 1..12; E(w) <= 5; P(w in {2, 3, 7}) >= 0.4")
    found = sb.bounds(sb.select(kb, "centroid-invariant"), "P(w = 1 and v)")
    wanted = sb.bounds(sb.select(coarse, "centroid", error=1e-4, seed=5), "P(w = 1)")
    assert (found.status, found.lower) == ("estimate", 0)
    assert found.upper == pytest.approx(wanted.upper, abs=4 * found.error)
