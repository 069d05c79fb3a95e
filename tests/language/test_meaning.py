"""What text means, however it is spelled."""

import random
from fractions import Fraction

import oracle
import pytest
from lark import Lark
from random_knowledge import Generator

import setbayes as sb
from setbayes.api.arguments import as_question
from setbayes.formats.kb.syntax import GRAMMAR, _Fed
from setbayes.model.wording import show, show_claim

VOCABULARY = 'var a, b, c; var die: 1..6; var size: small, "very large"; var other: "very large", x'


def truth(formula):
    known = sb.parse(VOCABULARY).knowledge
    return oracle.values(as_question(f"E({formula})", known).subject.quantity, known.variables)


def ends(text, question, **options):
    return sb.bounds(sb.parse(text, **options), question).fractions


@pytest.mark.parametrize(
    ("formula", "same"),
    [
        ("not a and b", "(not a) and b"),
        ("a or b and c", "a or (b and c)"),
        ("a xor b and c", "a xor (b and c)"),
        ("a or b xor c", "a or (b xor c)"),
        ("a implies b or c", "not a or b or c"),
        ("a implies b implies c", "a implies (b implies c)"),
        ("a iff b implies c", "a iff (b implies c)"),
        ("a iff b iff c", "(a iff b) iff c"),
        ("not die = 1", "die != 1"),
        ("!a & ~b ∨ ¬c", "NOT a And not b OR not c"),
        ("a -> b <-> c", "(a implies b) iff c"),
        ("die ≥ 5 ∧ die ≠ 6", "die = 5"),
        ("2 <= die < 5", "die in {2, 3, 4}"),
        ("die in [2, 4]", "die in {2..4}"),
        ("3 = die", "die == 3.0"),
        ("a = b", "a iff b"),
        ("a = TRUE", "a"),
        ("a + b + c >= 2", "a and b or a and c or b and c"),
        ("size = other", "size = 'very large' and other = “very large”"),
        ("-die * 2 - 1 - a", "0 - (2 * die + 1 + a)"),
        ("die / 2 / 3", "die * (1/6)"),
        ("6 / die", "6 * (1 / die)"),
        ("`a`", "a"),
    ],
)
def test_spellings_and_precedence(formula, same):
    assert truth(formula) == truth(same)
    assert len(set(truth(formula))) > 1


@pytest.mark.parametrize(
    ("statement", "low", "high"),
    [
        ("P(a) in [.1, 40 %]", "1/10", "2/5"),
        ("0.4 >= P(a) > 1e-1", "1/10", "2/5"),
        ("P(a) = 1/4 ± 0.15", "1/10", "2/5"),
        ('label: p(a) ≥ 0.1 @weight 1/2; "a label": P(a) <= 0.4 @fixed # note', "1/10", "2/5"),
        ("P(a\n  # still open\n) in [0.1,\n 0.4]", "1/10", "2/5"),
        ("\ufeffP(a)\u00a0>= 0.1\r\n\r\nP(a) <= 0.4\r", "1/10", "2/5"),
        ("P(a) >= 0.1 and 2 * P(a) <= 0.8", "1/10", "2/5"),
        ("P(a, b) >= 0.1; P(a given b) <= 0.4; P(b) = 1", "1/10", "2/5"),
        ("let rate = 0.1; let chance = P(a); rate <= chance <= 4 * rate", "1/10", "2/5"),
        ("P(p) = 0.1; P(e) = 0.4; P(p) <= P(a) <= P(e)", "1/10", "2/5"),
        ("P(act) = 0.1; P(mass) = 0.4; graph: P(act) <= P(a) <= P(mass)", "1/10", "2/5"),
        ("P(a or s = OR) <= 0.4; var s: IN, OR", "0", "2/5"),
        ("P(बारिश) = 0.1; P(e\u0301t) = 0.4; P(बारिश) <= P(a) <= P(\u00e9t)", "1/10", "2/5"),
    ],
)
def test_statements(statement, low, high):
    assert ends(statement, "P(a)") == (Fraction(low), Fraction(high))


@pytest.mark.parametrize(
    ("statement", "low", "high"),
    [
        ("P(a) = 0.30", "0.295", "0.305"),
        ("P(a) in [20%, 0.4]", "0.195", "0.45"),
        ("0.5 * P(a) = 0.1", "0.1", "0.3"),
        ("P(a) in [1/3, 1]", "1/3", "1"),
        ("P(a) = 0", "0", "0"),
        ("P(a) = 2e-9", "1.5e-9", "2.5e-9"),
    ],
)
def test_rounding_widens_only_decimal_constants(statement, low, high):
    assert ends(statement, "P(a)", rounded=True) == (Fraction(low), Fraction(high))


def test_variables_are_ordered_as_first_met():
    kb = sb.parse("P(b | c) = 0.5; var a; var c")
    assert [variable.name for variable in kb.variables] == ["b", "c", "a"]


def test_a_formula_of_five_thousand_terms():
    formula = " or ".join(f"x{index}" for index in range(5000))
    assert ends(f"P({formula}) = 0.3", "P(x7)") == (0, Fraction(3, 10))


def test_a_long_chain_of_definitions():
    lets = "".join(f"let s{i + 1} = s{i} and (s{i} or b)\n" for i in range(1500))
    assert ends(f"let s0 = a\n{lets}P(s1500) = 0.3", "P(a)") == (Fraction(3, 10),) * 2


def test_wording_reads_back():
    for seed in range(200):
        generator = Generator(random.Random(seed))
        known = sb.parse(generator.text(1)).knowledge
        again = sb.parse(f"{generator.declarations()}; {show_claim(known.statements[0].claim)}")
        assert oracle.rows(again.knowledge.statements, known.variables) == oracle.rows(
            known.statements, known.variables
        ), show(known.statements[0].claim.subject)


def test_the_grammar_has_no_conflicts():
    assert Lark(GRAMMAR, parser="lalr", lexer=_Fed, strict=True).rules
