"""Tables as people save them."""

import csv
from fractions import Fraction

import pandas as pd
import pytest

import setbayes as sb

CLEAN = "event,given,lower,upper\na,,0.2,0.25\nb,a,0.8,0.9\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "Rules of 2026,,,\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        " Upper , EVENT ,Lower,Given,comment\n25 %,a,20%,,x\n90%,b,4/5,a,\n",
        'event,given,lower,upper\n"a","","0,2","0,25"\nb,a,"0,8","0,9"',
    ],
    ids=range(7),
)
def test_respellings_give_the_same_answer(write, text):
    answer = sb.bounds(sb.read(write(text, "r.csv")), "P(a and b)")
    assert answer.fractions == (Fraction(16, 100), Fraction(225, 1000))


def test_a_dataframe_is_a_table(write):
    frame = pd.read_csv(write(CLEAN, "r.csv"))
    assert sb.bounds(sb.read(frame), "P(a and b)").upper == 0.225


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        (CLEAN.replace("0.8", "high"), (3, 3), "not a number"),
        (CLEAN.replace("0.9", "90"), (3, 4), "90%"),
        (CLEAN.replace("b,a", "b and,a"), (3, 1), "stops after"),
        (CLEAN.replace("given", "condition"), (1, 2), "would be ignored"),
        (CLEAN.replace("0.25", "0,25"), (2, None), "5 cells"),
        ("event,weight\na,1", (1, None), "needs the columns"),
        (CLEAN.encode("utf-16"), (1, 1), "UTF-8"),
    ],
    ids=range(7),
)
def test_errors_give_the_row_and_the_column(write, text, place, cause):
    with pytest.raises(sb.InputError, match=cause) as raised:
        sb.read(write(text, "r.csv"))
    assert (raised.value.line, raised.value.column) == place


def test_raking_keeps_the_odds_ratio_and_reads_back_as_a_prior(cli, write):
    prior = write("a,b,count\nyes,yes,40\nyes,no,10\nno,yes,20\nno,no,30", "prior.csv")
    margins = write("P(a) = 0.3; P(b) = 0.6")
    assert cli("ask", margins, "--prior", prior, "--table", "raked.csv").status == 0
    cells = pd.read_csv("raked.csv").probability
    assert (cells[0] + cells[1], cells[0] * cells[3] / cells[1] / cells[2]) == pytest.approx(
        (0.3, 6)
    )
    again = sb.select(sb.read(margins), prior="raked.csv")
    assert sb.bounds(again, "P(a and b)").lower == pytest.approx(cells[0])
    assert cli("ask", margins, "--prior", prior, "--table", prior).status == 2


def test_a_written_cell_is_never_a_formula(write):
    sb.write_table(sb.select(sb.parse('var x: "=1+1", "-2", plain')), path := write("", "t.csv"))
    with open(path, newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["x", "'=1+1", "-2", "plain"]


def test_a_set_with_several_members_is_no_table(write):
    with pytest.raises(sb.InputError, match="several"):
        sb.write_table(sb.parse("P(a) >= 0.5"), write("", "t.csv"))
