"""Every criterion, on random small sets, against its definition in fractions."""

import itertools
import random
from fractions import Fraction

import decision_oracle as slow
import oracle
import pytest
from decision_oracle import SEEDS

import setbayes as sb
from setbayes.api.arguments import as_evidence
from setbayes.sets.choose import set_of
from setbayes.sets.listing import MANY

UNITS = [[int(row == column) for column in range(4)] for row in range(4)]
PAYOFFS = [0, 0, 1, 1, 2, 3, -1, Fraction(1, 2), Fraction(3, 2), 1 + Fraction(1, 10**12)]


def problem(seed, experts, acts):
    """A set, perhaps evidence, a payoff table, and the set as the oracle takes it."""
    rng = random.Random(f"{seed} {experts} {acts}")
    while True:
        text, parts = slow.random_set(rng, experts)
        credal, given = sb.parse(text), rng.choice([None, None, "x0 or x1"])
        evidence = oracle.values(as_evidence(given, credal.knowledge), credal.variables)
        if parts := [part for part in parts if oracle.can_be_positive(evidence, part)]:
            table = [[Fraction(rng.choice(PAYOFFS)) for _ in range(4)] for _ in range(acts - 1)]
            middle = [(a + b) / 2 for a, b in zip(*table[:2], strict=True)]
            table.append([entry - rng.choice([0, 0, Fraction(1, 10)]) for entry in middle])
            return credal, given, table, parts, evidence


def expectations(table, worlds):
    masses = [0] * 4
    for world, mass in worlds:
        masses[2 * (not world["x0"]) + (not world["x1"])] = mass
    return [oracle.dot(row, masses) for row in table]


def blended(table, shares):
    total = sum(map(Fraction, shares.values()))
    weights = [Fraction(shares.get(str(act), 0)) / total for act in range(len(table))]
    return [oracle.dot(weights, column) for column in zip(*table, strict=True)]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("experts, acts", [(0, 4), (0, MANY), (2, 4), (2, MANY)])
def test_criteria_and_their_grounds(seed, experts, acts):
    credal, given, table, parts, evidence = problem(seed, experts, acts)
    found = sb.decide(credal, table, given=given, hurwicz=0.3, explain=True)
    numbers, kept = slow.decision(parts, evidence, table, Fraction(3, 10))
    assert {name: getattr(found, name) for name in kept} == kept
    assert [act[:4] for act in found.acts.values()] == [(*map(float, n), "exact") for n in numbers]
    chain = ["e_admissible", "e_admissible_in_hull", "maximal", "interval_undominated"]
    assert all(set(kept[a]) <= set(getattr(found, b)) for a, b in itertools.pairwise(chain))
    for act, grounds in enumerate(found.grounds.values()):
        if str(act) in found.e_admissible_in_hull:
            values = expectations(table, grounds.worlds)
            assert values[act] >= max(values) - (0 if grounds.admissible else 1e-9)
        else:
            behind = slow.minus(table[act], blended(table, grounds.beaten_by))
            assert slow.highest(parts, evidence, behind) < 1e-15


@pytest.mark.parametrize("seed, experts", [(10241, 2), (10477, 1)])
def test_acts_that_are_best_only_at_an_edge_of_an_open_set(seed, experts):
    test_criteria_and_their_grounds(seed, experts, 4)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
@pytest.mark.parametrize("experts, acts", [(0, 3), (0, MANY), (2, 3)])
def test_randomised_acts_reach_their_value_and_none_does_better(seed, experts, acts):
    credal, given, table, parts, evidence = problem(seed, experts, acts)
    mixes = sb.decide(credal, table, given=given, mixed=True).mixes
    closed = [[(row, False, None) for row, _, _ in part] for part in parts]
    hair = Fraction(1, 10**8)

    act, value = blended(table, mixes["maximin"].shares), Fraction(mixes["maximin"].value)
    assert abs(slow.highest(parts, evidence, [-entry for entry in act]) + value) < hair
    assert slow.in_hull(closed, evidence, [[value + hair - u for u in row] for row in table])

    act = blended(table, mixes["minimax_regret"].shares)
    value = Fraction(mixes["minimax_regret"].value)
    regret = max(slow.highest(parts, evidence, slow.minus(row, act)) for row in table)
    assert abs(regret - value) < hair
    if acts < MANY:  # some mixture of (member, act to compare with) hurts every act that much
        pairs = [(part, best) for part in closed for best in table]
        width = len(evidence)
        rows = [
            ([0] * (k * width) + row + [0] * ((len(pairs) - 1 - k) * width), False, None)
            for k, (part, _) in enumerate(pairs)
            for row, _, _ in part
        ]
        for row in table:
            gaps = (zip(evidence, slow.minus(best, row), strict=True) for _, best in pairs)
            rows.append(([e * (g - value + hair) for gap in gaps for e, g in gap], False, None))
        assert oracle.can_be_positive(evidence * len(pairs), rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_hull_admits_what_its_column_says(seed):
    credal, given, table, _, _ = problem(seed, 2, 3)
    direct, convex = (sb.decide(s, table, given=given) for s in (credal, sb.hull(credal)))
    assert convex.e_admissible == convex.e_admissible_in_hull == direct.e_admissible_in_hull
    assert (convex.acts, convex.maximal) == (direct.acts, direct.maximal)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_finite_set_decides_as_its_experts_do(seed):
    rng = random.Random(seed)
    counts = [[rng.randint(0, 3) + (world == 0) for world in range(4)] for _ in range(3)]
    rows = [[Fraction(count, sum(row)) for count in row] for row in counts]
    table = [[rng.choice(PAYOFFS) for _ in range(4)] for _ in range(MANY)]
    finite = sb.from_distributions(rows, variables={"x0": [True, False], "x1": [True, False]})
    experts = set_of(finite.knowledge)
    for given in None, "x0":
        assert sb.decide(finite, table, given=given) == sb.decide(experts, table, given=given)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("experts", [0, 2, 3])
def test_audits(seed, experts):
    rng = random.Random(f"{seed} {experts}")
    text, parts = slow.random_set(rng, experts)
    credal, everywhere = sb.parse(text), [1] * 4
    events = rng.sample(["x0", "x1", "x0 and x1", "x0 xor x1"], rng.randint(1, 3))
    ends = sb.bounds(credal, f"P({rng.choice(events)}) + {rng.randint(0, 1)} * P(x1)").witnesses
    share = rng.choice([0, Fraction(1, 2), Fraction(1, 2), 1])
    masses = [
        share * a + (1 - share) * b for a, b in zip(*map(oracle.probabilities, ends), strict=True)
    ]
    masses = masses if rng.random() < 0.8 else [Fraction(1, 4)] * 4
    truths = [oracle.values(as_evidence(e, credal.knowledge), credal.variables) for e in events]
    gains = [[entry - oracle.dot(truth, masses) for entry in truth] for truth in truths]
    found = sb.audit(
        credal, {e: oracle.dot(t, masses) for e, t in zip(events, truths, strict=True)}
    )

    fair = gains + [[-entry for entry in gain] for gain in gains]
    assert found.member == slow.in_set(parts, everywhere, fair)
    assert found.in_hull == slow.in_hull(parts, everywhere, fair)
    if found.book:
        stakes = [bet.stake for bet in found.book.bets]
        columns = [oracle.values(bet.term.quantity, credal.variables) for bet in found.book.bets]
        cost = oracle.dot(stakes, [bet.price for bet in found.book.bets])
        gain = [oracle.dot(stakes, world) - cost for world in zip(*columns, strict=True)]
        low, high = (
            -slow.highest(parts, everywhere, [-g for g in gain]),
            slow.highest(parts, everywhere, gain),
        )
        assert low >= 0 < high and max(map(abs, stakes)) == 1
        assert found.book.gain == (float(low), float(high))
    elif not found.member:  # interior: a mixture with something of every part, off every face
        inside = [
            [(row, oracle.can_be_positive(row, part), None) for row, _, _ in part]
            + [(row, True, None) for row in UNITS if oracle.can_be_positive(row, part)]
            for part in parts
        ]
        assert slow.exists(inside, everywhere, lambda _: fair)
