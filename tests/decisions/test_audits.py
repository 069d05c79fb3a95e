"""Posted odds against each kind of set."""

import pandas as pd
import pytest

import setbayes as sb

TOSSES = "P(a) in [0.1, 0.5]; P(b) = P(a); a independent of b"


def outcome(found):
    return found.member, found.in_hull, bool(found.book)


@pytest.mark.parametrize("low, high", [(0.1, 0.5), (0.2, 0.9)])
def test_an_even_mixture_of_two_coins_is_booked(low, high):
    tosses = sb.parse(TOSSES.replace("0.1, 0.5", f"{low}, {high}"))
    both, one = (low**2 + high**2) / 2, (low * (1 - low) + high * (1 - high)) / 2
    found = sb.audit(tosses, [round(p, 6) for p in (both, one, one, 1 - both - 2 * one)])
    assert outcome(found) == (False, True, True)
    assert found.book.gain[0] > -1e-6 and found.book.gain[1] > 0.01


def test_odds_inside_the_hull_lose_only_to_an_opponent_who_learns():
    found = sb.audit(sb.parse(TOSSES), [0.11, 0.19, 0.19, 0.51])
    assert outcome(found) == (False, True, False) and "learns" in repr(found)
    assert sb.audit(sb.parse(TOSSES), [0.09, 0.21, 0.21, 0.49]).member


@pytest.mark.parametrize(
    "text, odds, expected, gain",
    [
        ("P(a) <= 1e-12", "P(a) = 2e-12", (False, False, True), (1e-12, 2e-12)),
        ("P(a) > 0.5", "P(a) = 0.5", (False, False, True), (0, 0.5)),
        ("P(a) = 0 or P(a) = 1", "P(a) = 1e-30", (False, True, False), None),
        ("0.2 < P(a) < 0.3 or P(a) = 0.7", "P(a) = 0.2", (False, False, True), (0, 0.5)),
        ("P(a and b) >= 0.8 * P(b)", "P(a | b) = 0.3", (False, False, True), (0, 0.7)),
        ("var a; P(b) = 0", "P(a | b) = 0.3", (True, True, False), None),
        ("var die: 1..6; E(die) >= 4", "E(die) = 3.5", (False, False, True), (0.5, 2.5)),
    ],
)
def test_edges(text, odds, expected, gain):
    found = sb.audit(sb.parse(text), odds)
    assert (outcome(found), found.book and found.book.gain) == (expected, gain)


def test_incoherent_prices_get_their_sure_loss_book(cli, write):
    odds = write("P(a) = 0.6\nP(not a) = 0.6", "odds.kb")
    run = cli("audit", write("P(a) >= 0.5"), "--odds", odds, "--json")
    assert (run.status, run.json["member"], run.json["coherent"]) == (0, False, False)
    assert run.json["sure_gain"] == run.json["book"]["gain"] == {"lower": 0.2, "upper": 0.2}
    assert [bet["stake"] for bet in run.json["book"]["bets"]] == [-1, -1]


def test_every_way_to_give_the_odds(write):
    credal = sb.parse("var sky: clear, grey; let fine = sky = clear; P(fine) <= 0.5")
    sky = sb.variable("sky", ["clear", "grey"])
    for odds in [
        "P(fine) = 0.6",
        sb.P(sky == "clear") == 0.6,
        {"sky = clear": "60%"},
        sb.knowledge(sb.P(sky == "clear") == 0.6),
        write("event,probability\nfine,0.6\n", "odds.csv"),
        pd.DataFrame({"event": ["fine"], "probability": [0.6]}),
    ]:
        assert sb.audit(credal, odds).book.gain == (0.1, 0.6)


@pytest.mark.parametrize(
    "odds, cause",
    [
        ("P(rain) >= 0.3", "line 1, column 1: 'P(rain) >= 0.3' is not a posted price"),
        ("P(rain) = 0.3\nP(snow) = 0.1", "line 2, column 1: 'snow' of the odds is not in"),
        ("var rain", "no price is posted"),
        ("expert x { P(rain) = 0.3 }", "not a posted price"),
    ],
)
def test_bad_odds(cli, write, odds, cause):
    run = cli("audit", write("P(rain) <= 0.5"), "--odds", write(odds, "odds.kb"))
    assert run.status == 2 and cause in run.err


def test_when_time_runs_out_nothing_is_claimed():
    credal, odds = sb.parse(TOSSES), sb.parse("P(a) = 0.3")
    found = sb.audit(credal, odds, time_limit=0)
    assert (found.member, found.exit_status) == (None, 3) and "learns" not in repr(found)
