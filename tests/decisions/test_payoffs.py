"""Payoff tables in each of their layouts."""

import random
from contextlib import suppress

import pandas as pd
import pytest

import setbayes as sb

KNOWLEDGE = "var sky: clear, grey; var wind; P(sky = grey) in [0.2, 0.6]; P(wind) = 0.5\n"
ACTS = "act walk: 10 - 12.5 * (sky = grey); act stay: 4"
TABLES = [
    "act,sky = clear,sky = grey\nwalk,10,-2.5\nstay,4,4\n",
    ",grey,clear\nwalk,-2.5,10\nstay,4,4\n",
    "\ufeffPayoffs for today\r\n\r\nAct;clear;grey;\r\nwalk;10;-2,5;\r\nstay;4;4;\r\n",
    "sky,walk,stay\nclear,10,4\ngrey,-2.5,4\n",
    "walk,stay,sky\n10,4,clear\n-2.5,4,grey\n",
    "sky,wind,walk,stay\nclear,TRUE,10,4\nclear,FALSE,10,4\ngrey,1,-2.5,4\ngrey,0,-2.5,4\n",
    "state,walk,stay\nsky = clear,10,4\nnot sky = clear,-2.5,4\n",
    ",walk,stay\nclear,10,4\ngrey,-2.5,4\n",
    "act,sky,utility\nwalk,clear,10\nwalk,grey,-2.5\nstay,clear,4\nstay,grey,4\n",
    "act,utility\nwalk,10 - 12.5 * (sky = grey)\nstay,4\n",
]


@pytest.mark.parametrize("table", TABLES)
def test_every_layout_gives_the_same_acts(cli, write, table):
    run = cli("decide", write(KNOWLEDGE), "--payoffs", write(table, "payoffs.csv"), "--json")
    assert run.json == sb.decide(sb.parse(KNOWLEDGE + ACTS)).to_json()


def test_a_data_frame():
    frame = pd.DataFrame({"clear": [10, 4], "grey": [-2.5, 4]}, index=["walk", "stay"])
    for table in frame, frame.T:
        assert sb.decide(sb.parse(KNOWLEDGE), table) == sb.decide(sb.parse(KNOWLEDGE + ACTS))


@pytest.mark.parametrize(
    "table, line, cause",
    [
        ("act,clear,grey\n", 1, "has no acts"),
        ("act,clear,grey\nx,1,2\nx,3,4\n", 3, "'x' is repeated"),
        ("sky,x,x\nclear,1,2\ngrey,3,4\n", 1, "'x' is repeated"),
        ("act,clear,grey\nwind,1,2\n", 2, "both an act and a variable"),
        ("act,clear,grey\n,1,2\n", 2, "has no name"),
        ("act,clear,grey\nx,1,\n", 2, "'grey' is empty"),
        ("act,snow,not snow\nx,1,2\n", 1, "'snow' is not in the knowledge"),
        ("act,wind,sky = grey\nx,1,2\n", 1, "overlaps 'wind'"),
        ("act,wind\nx,1\n", 1, "no payoff for 'not wind'"),
        ("sky,x\nclear,1\nblue,2\n", 3, "'blue' is not a value of sky"),
        ("sky,x\nclear,1\nclear,2\n", 3, "overlaps"),
        ("sky,wnd,x\nclear,true,1\nclear,false,2\ngrey,true,1\ngrey,false,2\n", 1, "'wnd'"),
        ("act,snow,utility\nx,true,1\n", 1, "'snow' is no variable"),
    ],
)
def test_bad_tables(cli, write, table, line, cause):
    run = cli("decide", write(KNOWLEDGE), "--payoffs", write(table, "payoffs.csv"), "--json")
    assert (run.status, run.json["error"]["line"]) == (2, line) and cause in run.err


def test_any_bytes_give_a_decision_or_our_own_error(write):
    rng, credal, decided = random.Random(0), sb.parse(KNOWLEDGE), 0
    for _ in range(300):
        data = bytearray(rng.choice(TABLES).encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 6)] = rng.choice(
                [b",", b"\n", b'"', b"", b"1", b"\xff", b"act"]
            )
        with suppress(sb.InputError):
            decided += bool(sb.decide(credal, write(bytes(data), "payoffs.csv")).maximal)
    assert decided


@pytest.mark.parametrize("table", ["ACT,DRY,Wet\ngo,3,1", "Summer,go\nDRY,3\nwet,1"])
def test_states_may_be_in_another_letter_case(write, table):
    kb = sb.parse("var summer: dry, wet; P(summer = dry) = 0.5")
    assert sb.decide(kb, write(table, "payoffs.csv")).acts["go"].lower == 2
