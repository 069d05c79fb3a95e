import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import setbayes as sb

COIN = "P(heads) in [0.6, 0.9]"
ELECTION = "var vote: PDP, NUP; P(vote = PDP) >= 0.05; P(vote = NUP) >= 0.55"
RAKING = "var r, c\nP(r) = 0.4\nP(c) = 0.6"


def picked(text, rule, question, **settings):
    return sb.bounds(sb.select(sb.parse(text), rule, **settings), question)


@pytest.mark.parametrize(
    ("text", "rule", "question", "low", "high"),
    [
        (COIN, "centroid", "P(heads)", "3/4", "3/4"),
        (COIN + "; var quarter", "centroid", "P(heads)", "35/48", "35/48"),
        (COIN + "; var quarter", "centroid-invariant", "P(heads and quarter)", "0", "3/4"),
        (COIN + "; var quarter", "likelihood-interval", "P(heads and quarter)", "0", "3/4"),
        (
            "P(a) in [.2, .4]; P(b | a) in [.5, .9]",
            "likelihood-interval",
            "P(a and b)",
            ".21",
            ".21",
        ),
        ("P(a) in [0.2, 0.6]; P(a) in [0.4, 0.8]", "likelihood-interval", "P(a)", "1/2", "1/2"),
        ("P(a) in [0.2, 0.6]; P(a and b) = 0.5", "likelihood-interval", "P(a)", "1/2", "1/2"),
        ("P(b) = 0; P(a | b) in [0.2, 0.6]", "likelihood-interval", "P(a)", "0", "1"),
        (ELECTION, "likelihood-count", "P(vote = PDP)", "1/12", "1/12"),
        ("P(a) >= 0.2; P(not a and b) >= 0.1", "likelihood-count", "P(b)", "1/3", "1"),
    ],
)
def test_exact_guesses(text, rule, question, low, high):
    assert picked(text, rule, question).fractions == (Fraction(low), Fraction(high))


@pytest.mark.parametrize("seed", range(12))
def test_clashing_frequencies_meet_at_the_greatest_likelihood(seed):
    rng = np.random.default_rng(seed)
    events = [rng.permutation(np.arange(4) < rng.integers(1, 4)) for _ in range(5)]
    values = np.array(events) @ rng.dirichlet([3] * 4)
    lows = np.floor(100 * values * rng.random(5)) / 100
    highs = np.ceil(100 * (values + 0.2 * (1 - values) * rng.random(5))) / 100
    terms = [f"P(w in {{{', '.join(map(str, event.nonzero()[0]))}}})" for event in events]
    lines = [f"{t} in [{low}, {high}]" for t, low, high in zip(terms, lows, highs, strict=True)]
    middles = (lows + highs) / 2
    samples = middles * (1 - middles) / (highs - lows) ** 2

    def loss(p):
        t = (events @ p).clip(1e-9, 1 - 1e-9)
        return -samples @ (middles * np.log(t) + (1 - middles) * np.log(1 - t)) / samples.sum()

    rows = optimize.LinearConstraint(events, lows, highs), optimize.LinearConstraint([1] * 4, 1, 1)
    options = {"method": "SLSQP", "bounds": [(0, 1)] * 4, "tol": 1e-15}
    wanted = events @ optimize.minimize(loss, [0.25] * 4, constraints=rows, **options).x
    guess = sb.select(sb.parse("\n".join(["var w: 0..3", *lines])), "likelihood-interval")
    found = sb.ask(guess, *terms)
    assert [a.lower for a in found] == [a.upper for a in found] == pytest.approx(wanted, abs=1e-5)


def test_an_irrational_optimum_is_not_called_exact():
    rule = sb.likelihood(
        {"P(a)": 1, "P(b)": 1, "P(not a and not b)": 1, "P(a xor b)": 1, "P(a and b)": 2}
    )
    assert picked("var a, b; P(a and not b) = 0.1", rule, "P(b)").status == "tight"


def test_a_model_of_the_users_own():
    tosses = sb.likelihood(lambda credal: [(sb.P("heads"), 7), ("P(not heads)", 3)])
    assert picked(COIN, tosses, "P(heads)").fractions == (Fraction(7, 10),) * 2
    assert picked(COIN, sb.likelihood({"P(heads)": 1}), "P(heads)").lower == 0.9
    assert "approached" in sb.select(sb.parse("P(heads) < 0.5"), tosses).empty
    assert "counted" in sb.select(sb.parse("P(heads) = 0"), tosses).empty


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        ("P(a) in [0.1, 0.2]\nP(b) >= 0.5", "likelihood-interval", 2),
        ("var x: 1..3\nE(x) in [1.5, 2]", "likelihood-interval", 2),
        ("P(a) in [0.1, 0.2] or P(a) in [0.5, 0.6]", "likelihood-interval", 1),
        (COIN, "likelihood-count", 1),
        ("P(a) >= 0.1\nP(b) >= 0.2", "likelihood-count", 2),
    ],
)
def test_likelihood_rules_refuse_what_they_have_no_story_for(text, rule, line):
    with pytest.raises(sb.InputError, match="no story") as refusal:
        sb.select(sb.parse(text), rule)
    assert refusal.value.line == line


def test_frequencies_that_clash_across_conditions_are_refused():
    text = "P(a) in [0.4, 0.6]; P(b | a) in [0.4, 0.6]; P(a and b) in [0.1, 0.2]"
    with pytest.raises(sb.LimitError, match="several peaks"):
        sb.select(sb.parse(text), "likelihood-interval")


def raked(table):
    for _ in range(200):
        table = table * (np.array([0.4, 0.6]) / table.sum(axis=1))[:, None]
        table = table * [0.6, 0.4] / table.sum(axis=0)
    return table[0, 0]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("r,c,count\ntrue,true,1\ntrue,false,2\nfalse,true,3\nfalse,false,4\n", "p.csv"),
        ("\ufeffC;R;Probability\r\nTRUE;yes;0,1\r\n0;1;0,2\r\n1;0;0,3\r\n0;0;0,4\r\n", "p.csv"),
        ("r,c,site,n\n1,1,x,1\n1,0,x,2\n0,1,x,3\n0,0,x,1\n0,0,y,3\n", "p.csv"),
        ("event,given,probability\nr,,0.3\nc,r,1/3\nc,not r,3/7\n", "p.csv"),
        ("P(c) = 0.4; P(r | c) = 1/4; P(r | not c) = 1/3", "p.kb"),
        ("graph z -> r -> c; P(z) = 0.5; P(r | z) = 0.2; P(r | not z) = 0.4\n"
         "P(c | r) = 1/3; P(c | not r) = 3/7", "p.kb"),
    ],
)  # fmt: skip
def test_a_prior_is_raked_to_the_statements(cli, write, content, name):
    run = cli("ask", write(RAKING), "P(r and c)", "--prior", write(content, name), "--json")
    found = run.json["answers"][0]["selected"]["maxent"]["lower"]
    assert found == pytest.approx(raked(np.array([[1, 2], [3, 4]])), rel=1e-9)


def test_priors_from_python():
    frame = pd.DataFrame({"r": [True, True, False, False], "c": [1, 0, 1, 0], "count": range(1, 5)})
    point = sb.from_distributions(
        [[0.1, 0.2, 0.3, 0.4]], variables=dict.fromkeys("rc", (True, False))
    )
    for prior in frame, [1, 2, 3, 4], point, point.members[0]:
        found = picked(RAKING, "maxent", "P(r and c)", prior=prior).lower
        assert found == pytest.approx(raked(np.array([[1, 2], [3, 4]])), rel=1e-9)
    loose = picked("var r, c; P(r) <= 0.9", "maxent-invariant", "P(r and c)", prior=frame)
    assert (loose.lower, loose.upper) == (0, pytest.approx(0.3))


def test_zeros_that_exclude_every_member_are_named(cli, write):
    prior = write("r,c,count\ntrue,true,1\nfalse,false,1\n", "p.csv")
    run = cli("ask", write(RAKING + "\nP(r or c) <= 0.9"), "P(r)", "--prior", prior, "--json")
    reason = run.json["answers"][0]["selected"]["maxent"]["empty"]
    assert run.status == 0
    assert all(part in reason for part in ["line 2", "line 3", "P(not r and c) = 0"])
    assert "line 4" not in reason


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        ("r,c,count\ntrue,maybe,1\n", "p.csv", "line 2, column 2: 'maybe' is not a value of c"),
        ("r,c,count\ntrue,true,-1\n", "p.csv", "negative"),
        ("r,c,count\n", "p.csv", "no row"),
        ("r,c\ntrue,true\n", "p.csv", "needs a column"),
        ("r,cc,count\ntrue,true,1\n", "p.csv", "rename it 'c'"),
        ("P(r) = 0.5; var c", "p.kb", "single distribution"),
        ("P(r) = 0.5; P(r) = 0.6", "p.kb", "inconsistent"),
        ("P(other) = 0.5", "p.kb", "shares no variable"),
        ("var r: 1..2; P(r = 1) = 0.5", "p.kb", "other values"),
    ],
)
def test_a_bad_prior_is_explained(cli, write, content, name, words):
    run = cli("ask", write(RAKING), "P(r)", "--prior", write(content, name))
    assert (run.status, words in run.err) == (2, True)


def test_any_bytes_as_a_prior_give_an_answer_or_a_message(cli, write):
    rng, knowledge = random.Random(0), write(RAKING + "\nvar x: 1, 2.5; var y: a, 1")
    for _ in range(60):
        table = bytearray(b"r,c,x,y,count\ntrue,true,1,a,1\ntrue,false,2.5,1,2\nfalse,true,1,a,3\n")
        for _ in range(rng.randint(1, 3)):
            table[rng.randrange(len(table))] = rng.choice(b'\0\xff\n,;"-0e9 x')
        run = cli("ask", knowledge, "P(r)", "--prior", write(bytes(table), "p.csv"))
        assert run.status in (0, 2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--select", "centriod"], "choose from"),
        (["--select", "centroid", "--error", "0"], "above 0"),
        (["--select", "centroid", "--error", "nan"], "above 0"),
        (["--select", "centroid", "--seed", "-1"], "--seed"),
        (["--select", "centroid", "--prior", "p.csv"], "only maxent"),
    ],
)
def test_bad_settings_are_explained(cli, write, options, words):
    run = cli("ask", write(COIN), "P(heads)", *options)
    assert (run.status, words in run.err) == (2, True)


def test_a_rule_of_the_users_own_may_return_an_array_or_nothing():
    assert picked(COIN, lambda credal: [0.8, 0.2], "P(heads)").lower == 0.8
    assert sb.select(sb.parse(COIN), sb.invariant(lambda credal: None)).empty
    with pytest.raises(sb.InputError, match="no invariant variant"):
        sb.invariant("likelihood-count")
