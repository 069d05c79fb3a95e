"""Curved knowledge whose answers are known in closed form, and `.lcn` files."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest

import setbayes as sb
from setbayes.solvers.bilinear import ONE, Draft
from setbayes.solvers.scip import GlobalSolver

TOSSES = "P(a) in [0.1, 0.5]; P(b) = P(a); a independent of b"
CONTRACTION = "b independent of a given c; c independent of a; P(b) >= 0.1"


@pytest.mark.parametrize(
    ("text", "question", "lower", "upper"),
    [
        (TOSSES, "P(a and b)", 0.01, 0.25),
        (TOSSES, "P(a and not b)", 0.09, 0.25),
        ("P(a) * P(b) = 0.25; P(a) = P(b)", "P(a)", 0.5, 0.5),
        ("P(x) = 0.5; P(y) = 0.3", "P(y | x) - P(y | not x)", -0.6, 0.6),
        ("P(y | x) in [0.2, 0.4]; P(y | not x) in [0.1, 0.2]", "P(y | x) / P(y | not x)", 1, 4),
        ("P(y | x) >= P(y | not x); P(x) = 0.5; P(y) = 0.3", "P(y | x)", 0.3, 0.6),
        ("P(a) in [1e-12, 2e-12]; P(b) = P(a); a independent of b", "P(a and b)", 1e-24, 4e-24),
        (CONTRACTION, "P(a | b) - P(a)", 0, 0),
        ("P(c | a iff b) <= 0.2; independent a, b, c", "P(c | a and b)", 0, 0.2),
        ("P(a | b) = 0.5; P(a) = 0.2; a independent of b", "P(b | c) + P(b)", 0, 0),
        (
            "P(a) in [0.1, 0.9]; P(b | a) = 0.7; b independent of a",
            "P(b | not a) * P(b)",
            0.49,
            0.49,
        ),
    ],
)
def test_bounds(text, question, lower, upper):
    answer = sb.bounds(sb.parse(f"var c; {text}"), question)
    assert answer.status != "open"
    assert (answer.lower, answer.upper) == pytest.approx((lower, upper), abs=2e-6 * (upper or 1))


def test_many_tosses_of_one_coin():
    tosses = [f"x{index}" for index in range(8)]
    alike = [f"P({toss}) = P(x0)" for toss in tosses[1:]]
    kb = sb.knowledge("P(x0) in [0.1, 0.9]", f"independent {', '.join(tosses)}", alike)
    answer = sb.bounds(kb, f"P({' + '.join(tosses)} = 3)")
    assert answer.upper == pytest.approx(56 * 3**3 * 5**5 / 8**8, abs=1e-6)


def test_a_ratio_may_have_no_upper_limit(cli, write):
    run = cli("ask", write("P(y | x) = 0.5; P(x) = 0.5"), "P(y | x) / P(y | not x)", "--json")
    [answer] = run.json["answers"]
    assert (run.status, answer["lower"], answer["upper"]) == (0, pytest.approx(0.5), None)


def test_a_conflict_through_an_independence_is_minimal():
    text = "P(a) = 0.5\nP(c) = 0.1\nP(b) = 0.5\na independent of b\nP(a and b) = 0.4"
    checked = sb.check(sb.parse(text))
    assert [culprit.line for culprit in checked.conflict] == [1, 3, 4, 5]
    assert checked.conflict[-1].could_be == pytest.approx((0.25, 0.25))


def test_maximum_entropy_keeps_tied_maxima():
    guess = sb.select(sb.parse("a independent of b; P(a xor b) = 0.18"), "maxent")
    answer = sb.bounds(guess, "P(a)")
    assert (answer.lower, answer.upper) == pytest.approx((0.1, 0.9), rel=1e-9)


def test_maximum_entropy_on_a_network_is_not_that_of_each_row():
    kb = sb.parse("graph a -> b, c; P(b | a) = 1; P(c) = 0.3")
    assert sb.bounds(sb.select(kb), "P(a)").lower == pytest.approx(1 / 3, rel=1e-9)


@pytest.mark.parametrize("rule", ["centroid", "maxent-invariant"])
def test_rules_that_need_a_polytope_are_refused_with_the_reason(rule):
    with pytest.raises(sb.InputError, match="curved by line 1"):
        sb.select(sb.parse(TOSSES), rule)


def test_any_number_of_threads_may_use_the_global_solver():
    """The greatest x · y with x + y = 1."""
    draft = Draft()
    x, y, product = draft.unknowns((3,))
    draft.require([x, y, ONE], [1, 1, -1], equal=True)
    draft.multiply(product, x, y)
    program = draft.done()

    def solved():
        return GlobalSolver(program, program.box, product, -math.inf).run(1e-7).limit

    for _ in range(70):
        with ThreadPoolExecutor(1) as thread:
            assert thread.submit(solved).result() == pytest.approx(0.25, abs=1e-6)


@pytest.mark.parametrize(
    ("sentences", "implied"),
    [
        (["P(A and B)"], ["A independent of B"]),
        (["P(B | A)", "P(C | B)"], ["C independent of A given B"]),
        (["P(A or B | C)"], []),
        (["P(A or B | C) <= 1 ; True"], ["A independent of B given C"]),
    ],
)
def test_the_independences_of_an_lcn_file(cli, write, sentences, implied):
    lines = [f"s{n}: 0 <= {s}" + " <= 1" * (";" not in s) for n, s in enumerate(sentences)]
    assert (
        cli("describe", write("\n".join(lines), "n.lcn"), "--json").json["independences"] == implied
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.1 <= P(A) <= 0.2", "label"),
        ("s: 0.3 <= P(A) <= 0.2", "above the upper"),
        ("s: 0 <= P(A) <= 1\ns: 0 <= P(B) <= 1", "was used on line 1"),
        ("s: 0 <= P(~A) <= 1", "an atom has no"),
        ("s: 0 <= P(A | B | C) <= 1", "stands once"),
    ],
)
def test_bad_lcn_files(write, text, cause):
    with pytest.raises(sb.InputError, match=cause):
        sb.read(write(text, "n.lcn"))


def test_a_conditional_along_a_long_chain_with_a_statement_across_it():
    lines = ["graph " + ", ".join(f"x{i} -> x{i + 1}" for i in range(30))]
    for i in range(30):
        lines += [f"P(x{i + 1} | x{i}) in [0.6, 0.7]", f"P(x{i + 1} | not x{i}) in [0.2, 0.3]"]
    kb = sb.parse("\n".join([*lines, "P(x0) in [0.4, 0.6]", "P(x0 and x29) <= 0.18"]))
    answer = sb.bounds(kb, "P(x30 | x0)")
    assert answer.status == "tight"
    assert (answer.lower, answer.upper) == pytest.approx((1 / 3, 0.3 + 0.4 * 0.18 / 0.4), abs=1e-6)
