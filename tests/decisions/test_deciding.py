"""Decisions on each kind of set, their options, and their limits."""

import random

import numpy as np
import pytest
from decision_oracle import SEEDS
from scipy.optimize import linprog

import setbayes as sb
from benchmarks import knowledge
from setbayes import clock
from setbayes.results.decision import CRITERIA
from setbayes.solvers.screening import ceilings

TOSSES = "P(a) in [0.1, 0.9]; P(b) = P(a); a independent of b\n"
BETS = "act first: a; act other: not a; act flat: 0.7 * (a iff b)"


def kept(decision):
    return {name: getattr(decision, name) for name in CRITERIA}


def test_only_the_hull_of_two_tosses_admits_a_bet_on_their_agreeing(cli, write):
    found = cli("decide", write(TOSSES + BETS), "--explain", "--mixed", "--json").json
    assert found["e_admissible"] == ["first", "other"]
    assert found["e_admissible_in_hull"] == ["first", "other", "flat"]
    assert found["explanation"]["flat"]["only_in_hull"]
    assert found["mixed"]["maximin"] == pytest.approx({"first": 0.5, "other": 0.5})


def test_an_act_that_is_best_at_one_point_of_a_curved_set_is_kept():
    found = sb.decide(sb.parse(TOSSES + BETS.replace("0.7", "1")))
    assert found.e_admissible == ["first", "other", "flat"]


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 4])
def test_a_curved_set_against_a_grid(seed):
    table = np.random.default_rng(seed).integers(0, 100, (4, 4))
    p = np.linspace(0.1, 0.9, 20001)
    values = table @ [p * p, p * (1 - p), p * (1 - p), (1 - p) ** 2]
    found = sb.decide(sb.parse(TOSSES), table)
    behind = values.max(axis=0) - values
    expected = np.array([values.min(axis=1), values.max(axis=1), behind.max(axis=1)]).T
    assert np.allclose([act[:3] for act in found.acts.values()], expected, atol=1e-4)
    assert found.e_admissible == [str(act) for act in range(4) if behind[act].min() < 1e-9]
    points = values[:, ::50]
    mixable = [
        linprog(0 * points[0], points - row, np.zeros(4), [1 + 0 * row], [1]).status == 0
        for row in points
    ]
    assert found.e_admissible_in_hull == [str(act) for act in range(4) if mixable[act]]


def test_a_union_of_millions_of_parts_is_not_listed():
    lines = [f"P(x{i}) <= 0.2 or P(x{i}) >= 0.8" for i in range(24)]
    acts = {"yes": "x0", "no": "not x0", "pass": 0.6}
    found = sb.decide(sb.parse("\n".join(lines)), acts)
    assert (found.e_admissible, found.e_admissible_in_hull) == (["yes", "no"], [*acts])


def test_strict_inequalities_decide_a_tie_on_the_edge():
    acts = {"yes": "a", "no": "not a"}
    assert sb.decide(sb.parse("P(a) >= 0.5"), acts).maximal == ["yes", "no"]
    assert sb.decide(sb.parse("P(a) > 0.5"), acts).maximal == ["yes"]


def test_members_that_rule_the_evidence_out_admit_no_act():
    credal = sb.parse("P(e) in [0, 0.5]; P(h | e) >= 0.8; act bet: h; act against: not h")
    assert sb.decide(credal, given="e").e_admissible == ["bet"]
    assert sb.decide(sb.given(credal, "e")) == sb.decide(credal, given="e")


def test_under_a_best_guess_equal_acts_tie_and_tiny_differences_count():
    credal = sb.parse("P(a or b or c) >= 0.99; P(fire) = 1e-12")
    found = sb.decide(credal, {"on_a": "a", "on_b": "b", "less": "a - 1e-6"}, select="maxent")
    assert all(names == ["on_a", "on_b"] for names in kept(found).values())
    found = sb.decide(credal, {"x": "1 - 2 * fire", "y": "1 - 3 * fire"}, select="maxent")
    assert found.e_admissible == found.maximin == found.minimax_regret == ["x"]


def test_under_a_sampled_centroid_acts_within_its_error_tie():
    credal = sb.parse(
        "P(c | a) in [.2, .7]; P(c | b) in [.2, .7]; P(d or e | c) >= .5; P(a or b) >= .6"
    )
    found = sb.decide(credal, {"on_a": "a", "on_b": "b", "less": "a - 0.05"}, select="centroid")
    assert found.acts["on_a"].status == "estimate"
    assert all(names == ["on_a", "on_b"] for names in kept(found).values())


def test_an_empty_selection_is_an_answer(cli, write):
    run = cli("decide", write("P(a) > 0.6; act bet: a"), "--select", "maxent", "--json")
    assert (run.status, run.json["maximal"]) == (0, []) and run.json["empty"]


def test_under_a_pool(cli, write):
    text = "expert x { P(a) <= 0.2 }; expert y { P(a) >= 0.6 }; act yes: a; act no: not a"
    found = cli("decide", write(text), "--pool", "linear", "--weights", "x=3,y=1", "--json").json
    assert (found["acts"]["yes"]["upper"], found["e_admissible"]) == (0.4, ["no"])


def test_a_single_act_and_a_constant_one():
    found = sb.decide(sb.parse("P(a) >= 0.5; act rest: 3"), mixed=True, explain=True)
    assert all(names == ["rest"] for names in kept(found).values())
    assert found.mixed == {"maximin": {"rest": 1}, "minimax_regret": {"rest": 1}}


@pytest.mark.parametrize("ticks", [0, 3, 30, 100, 200, 300, 450])
def test_when_time_runs_out_no_act_is_wrongly_dropped_or_kept(monkeypatch, ticks):
    text = TOSSES.replace("a independent of b", "P(a and b) <= 0.1 or P(a and b) >= 0.6")
    table = np.random.default_rng(1).integers(0, 20, (6, 4))
    whole, credal = sb.decide(sb.parse(text), table), sb.parse(text)
    readings = iter(range(10**9))

    class Time:  # stands still for so many readings, and then jumps past every limit
        monotonic = staticmethod(lambda: 100.0 * (next(readings) > ticks * 10))

    monkeypatch.setattr(clock, "time", Time)
    cut = sb.decide(credal, table, explain=True, mixed=True)
    for name, names in kept(whole).items():
        assert (
            set(kept(cut)[name]) <= set(names) <= {*kept(cut)[name], *cut.undecided.get(name, [])}
        )
    for act, truth in zip(cut.acts.values(), whole.acts.values(), strict=True):
        assert act.lower <= truth.lower and act.upper >= truth.upper and act.regret >= truth.regret
    assert (cut.exit_status == 3 and "Time ran out" in repr(cut)) or kept(cut) == kept(whole)
    assert ticks > 30 or cut.undecided


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_screening_limits_are_safe_and_sharp(seed):
    rng = np.random.default_rng(seed)
    stated = knowledge.rules(5, 6, seed, slack=random.Random(seed).choice([0, 0.05]))
    rows, costs = -knowledge.matrix(5, stated), rng.uniform(-1, 1, (10, 32))
    true = np.array([-linprog(-c, -rows, 0 * rows[:, 0], [[1] * 32], [1]).fun for c in costs])
    level = np.median(true)
    found = ceilings(costs, rows, np.zeros(len(rows), bool), np.ones(32, bool), level, 0)
    assert (found >= true - 1e-9).all() and (found <= np.maximum(true, level) + 1e-3).all()


@pytest.mark.parametrize(
    "acts, options, cause",
    [
        ("", [], "there are no acts"),
        ("act x: rain; act x: 1", [], "'x' is repeated"),
        ("act rain: 1", [], "both an act and a variable"),
        ("act x: snow", [], "'snow' is not in the knowledge"),
        ("act x: 1e200 * 1e200 * rain", [], "rescale it"),
        ("act x: 1", ["--hurwicz", "2"], "between 0 and 1"),
        ("act x: 1", ["--weights", "a=1"], "weights are for a pool"),
        ("act x: 1", ["--pool", "log"], "no experts"),
        ("act x: 1", ["--given", "rain and not rain"], "nothing follows given it"),
    ],
)
def test_bad_input(cli, write, acts, options, cause):
    run = cli("decide", write(f"P(rain) = 0.3\n{acts}"), *options)
    assert run.status == 2 and cause in run.err


@pytest.mark.parametrize("acts", [[], [1, 2], [[1, 2, 3]], 3, {"rain": 1}, {"x": [1, np.nan]}])
def test_bad_arrays(acts):
    with pytest.raises(sb.InputError):
        sb.decide(sb.parse("P(rain) = 0.3"), acts)


def test_inconsistent_knowledge_gets_its_conflict(cli, write):
    run = cli("decide", write("P(a) = 0.3; P(a) = 0.4; act x: a"), "--json")
    assert (run.status, run.json["consistent"]) == (1, False)
