"""Pools and hulls are sets like any other."""

import itertools
import math
import pickle
import random
from fractions import Fraction

import decision_oracle as slow
import numpy as np
import oracle
import pytest
from decision_oracle import SEEDS
from random_knowledge import Generator

import setbayes as sb
from setbayes.api.arguments import as_question
from setbayes.model.linearity import as_term

TWO_EVENTS = {"a": [True, False], "b": [True, False]}
ROWS = [[0.1, 0.2, 0.3, 0.4], [0.45, 0.05, 0.1, 0.4]]
INDEPENDENT = """
expert low  { P(a) = 0.1; P(b) = 0.1; a independent of b }
expert high { P(a) = 0.9; P(b) = 0.9; P(a | b) = 0.9 }
"""


def value(credal, question):
    answer = sb.bounds(credal, question)
    assert answer.upper - answer.lower < 1e-6
    return answer.lower


def test_only_the_linear_pool_commutes_with_marginalising():
    joint = sb.from_distributions(ROWS, variables=TWO_EVENTS)
    marginal = sb.from_distributions([[0.3, 0.7], [0.5, 0.5]], variables={"a": [True, False]})
    linear, log = (
        [value(sb.pool(credal, how, [1, 3]), "P(a)") for credal in (joint, marginal)]
        for how in ("linear", "log")
    )
    assert linear == [0.45, 0.45]
    product = np.power(ROWS[0], 0.25) * np.power(ROWS[1], 0.75)
    assert log[0] == pytest.approx(product[:2].sum() / product.sum(), rel=1e-12)
    assert abs(log[0] - log[1]) > 0.01


def test_a_logarithmic_pool_keeps_rare_events():
    experts = sb.parse("expert ann { P(a) = 1e-20 }; expert bob { P(a) = 1e-10 }")
    assert value(sb.pool(experts, "log"), "P(a)") == pytest.approx(1e-15, rel=1e-9, abs=0)


def test_a_range_on_a_rare_event_is_still_a_range():
    experts = sb.parse("expert ann { P(a) in [1e-20, 2e-20] }; expert bob { P(a) = 0 }")
    assert sb.bounds(sb.pool(experts), "P(a)").fractions == (Fraction("5e-21"), Fraction("1e-20"))
    with pytest.raises(sb.InputError, match="'ann' allows several"):
        sb.pool(experts, "log")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("pooled", [True, False])
def test_restricted_bounds_against_one_program_for_all_experts(seed, pooled):
    rng = random.Random(seed)
    generator = Generator(rng, 2, numeric=False)
    while True:
        text, parts = slow.random_set(rng, 2)
        added = sb.parse(generator.text(rng.randint(0, 2))).knowledge.statements
        credal = sb.parse(text)
        demands = oracle.rows(added, credal.variables)
        if not any(strict for part in parts for _, strict, _ in part):
            break
    rows = [(row + [0] * 4, False, None) for row, _, _ in parts[0]]
    rows += [([0] * 4 + row, False, None) for row, _, _ in parts[1]]
    rows += [(row * 2, strict, None) for row, strict, _ in demands]
    if pooled:  # the second expert has twice the mass of the first
        rows += [([2 * sign] * 4 + [-sign] * 4, False, None) for sign in (1, -1)]
    restricted = (sb.pool(credal, weights=[1, 2]) if pooled else sb.hull(credal)).restrict(added)

    wanted = [[1] * 8, *(row for row, strict, _ in rows if strict)]
    consistent = all(oracle.can_be_positive(row, rows) for row in wanted)
    assert restricted.verdict().consistent == consistent
    question = generator.term()
    term = as_term(as_question(question, credal.knowledge).subject)
    quantity, condition = (oracle.values(part, credal.variables) * 2 for part in term.operands)
    if consistent and oracle.can_be_positive(condition, rows):
        answer = sb.bounds(restricted, question)
        high = slow.highest([rows], condition, quantity)
        assert answer.fractions == (-slow.highest([rows], condition, [-q for q in quantity]), high)
        for row, strict, _ in demands:
            gains = [oracle.dot(row, oracle.probabilities(member)) for member in answer.witnesses]
            assert min(gains) > 0 if strict else min(gains) >= 0


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_a_pool_of_experts_with_alternatives_is_not_their_hull(seed):
    rng = random.Random(seed)
    tenths = [[Fraction(n, 10) for n in rng.sample(range(11), 3)] for _ in range(2)]
    blocks = (" or ".join(f"P(a) = {p}" for p in options) for options in tenths)
    pooled = sb.pool(sb.parse("expert x {{ {} }}; expert y {{ {} }}".format(*blocks)))
    sums = {(p + q) / 2 for p, q in itertools.product(*tenths)}
    for price in rng.sample([Fraction(n, 20) for n in range(21)], 4):
        found = sb.audit(pooled, {"a": price})
        assert (found.member, found.in_hull) == (price in sums, min(sums) <= price <= max(sums))
        if price >= min(sums):
            below = pooled.restrict(sb.parse(f"P(a) <= {price}").knowledge.statements)
            assert sb.bounds(below, "P(a)").fractions[1] == max(p for p in sums if p <= price)


def test_a_best_guess_from_a_pool_is_one_of_its_members():
    experts = "expert x { P(a) <= 0.2 or P(a) >= 0.9 }; expert y { P(a) = 0.4 }"
    pooled = sb.pool(sb.parse(experts))  # P(a) in [0.2, 0.3] or in [0.65, 0.7]
    assert value(sb.select(pooled, "maxent"), "P(a)") == pytest.approx(0.65)
    assert sb.select(pooled, "centroid").empty


@pytest.mark.parametrize(
    "question, upper",
    [("P(a and b) - P(a) * P(b)", 0.04), ("P(b | a) - P(b)", 0.6 - 2 * math.sqrt(0.05))],
)
def test_the_hull_of_two_tosses_lets_them_depend_on_each_other(question, upper):
    tosses = sb.parse("P(a) in [0.1, 0.5]; P(b) = P(a); a independent of b")
    answer = sb.bounds(sb.hull(tosses), question)
    assert answer.status == "tight"
    assert (answer.lower, answer.upper) == pytest.approx((0, upper), abs=1e-6)


def test_a_question_that_is_not_linear_on_a_pool_of_ranges():
    experts = sb.parse("expert x { P(a) in [0.1, 0.2] }; expert y { P(a) in [0.6, 1] }")
    answer = sb.bounds(sb.pool(experts), "P(a) * P(not a)")
    assert (answer.lower, answer.upper) == pytest.approx((0.35 * 0.65, 0.25), abs=1e-6)


def test_a_pool_of_curved_experts_holds_only_sums_of_their_members():
    coin = "P(b) = P(a); a independent of b"
    experts = f"{coin}; expert x {{ P(a) in [0.1, 0.5] }}; expert y {{ P(a) = 0.5 }}"
    pooled = sb.pool(sb.parse(experts))
    assert sb.audit(pooled, "P(a) = 0.4; P(a and b) = 0.17").member
    found = sb.audit(pooled, "P(a) = 0.4; P(a and b) = 0.18")
    assert (found.member, found.in_hull, found.book) == (False, True, None)


APART = "P(a) <= 0.2 or P(a) >= 0.8"


@pytest.mark.parametrize(
    "common, x, y, how, broken",
    [
        ("P(a) = 0.2 or P(a) = 0.8", "P(a) < 0.5", "P(a) > 0.5", "linear", True),
        (APART, "P(b) = 0", "P(b) = 1", "linear", True),
        (APART, "P(a) < 0.5", "P(a) < 0.1", "linear", False),
        ("P(a) = 0.5", "P(b) = 0.3; P(b | a) = 0.1", "P(b) = 0.7; P(b | a) = 0.9", "log", True),
        ("a independent of b", "P(a) = 0.3; P(b) < 0.2", "P(a) = 0.3; P(b) > 0.6", "linear", False),
        ("graph a, b", "P(b) <= 0.2", "P(b) >= 0.6", "linear", True),
    ],
)
def test_whether_a_pool_breaks_a_common_statement(common, x, y, how, broken):
    experts = sb.parse(f"{common}; expert x {{ {x} }}; expert y {{ {y} }}")
    assert sb.broken(experts, sb.pool(experts, how)).to_json() == {"broken": [common] * broken}


def test_a_statement_is_held_by_an_expert_whose_lines_imply_it():
    experts = sb.parse(INDEPENDENT)
    assert sb.broken(experts, sb.pool(experts)).broken == ["a independent of b"]
    assert sb.broken(experts, sb.pool(experts, "log")).broken == []
    experts = sb.parse(INDEPENDENT.replace("P(a | b) = 0.9", "P(a | b) = 0.95"))
    assert sb.broken(experts, sb.pool(experts)).broken == []


def test_pooling_before_evidence_differs_from_pooling_after():
    experts = sb.parse(INDEPENDENT)
    assert value(sb.given(sb.pool(experts), "b"), "P(a)") == pytest.approx(0.82)
    assert value(sb.pool(sb.given(experts, "b")), "P(a)") == pytest.approx(0.5)


def test_pools_and_hulls_can_be_pickled():
    experts = sb.parse("expert x { P(a) in [0.1, 0.2] }; expert y { P(a) = 0.6 or P(a) = 1 }")
    for credal, upper in (sb.pool(experts), 0.6), (sb.hull(experts), 1):
        assert sb.bounds(credal, "P(a)").upper == upper
        assert sb.bounds(pickle.loads(pickle.dumps(credal)), "P(a)").upper == upper


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--weights", "ann=-1,bob=2"], "'ann' is negative"),
        (["--weights", "ann=1,cy=2"], "no expert is named 'cy'"),
        (["--weights", "ann=1"], "'bob' has no weight"),
        (["--weights", "ann=0,bob=0"], "all the weights are 0"),
        (["--weights", "ann=1,ann=2"], "given twice"),
        (["--weights", "0.3,0.7"], "names no expert"),
        (["--weights", "ann=x,bob=1"], "not a number"),
        (["--how", "log"], "share no possible world"),
    ],
)
def test_bad_pools(cli, write, arguments, cause):
    run = cli("pool", write("expert ann { P(a) = 0 }; expert bob { P(a) = 1 }"), *arguments)
    assert run.status == 2 and cause in run.err


def test_the_command(cli, write):
    run = cli("pool", write(INDEPENDENT), "--weights", "low=1, high=3", "P(a)", "--json")
    assert math.isclose(run.json["answers"][0]["lower"], 0.7)
    assert (run.status, run.json["broken"]) == (0, ["a independent of b"])
    assert "no experts" in cli("pool", write("P(a) = 0.5")).err
    assert cli("pool", write("expert x { P(a) = 0; P(a) = 1 }")).status == 1
