"""What a repair moves, and what it writes."""

from pathlib import Path

import pytest

import setbayes as sb

CLASH = "# forecasts\r\nP(a) = 20%   # mine\r\nP(a and b) in [0.4, 0.5]\r\n"


@pytest.mark.parametrize(
    ("text", "after", "distance"),
    [
        ("P(a) = 0.2\nP(a and b) = 0.4", [(0.3, 0.3)] * 2, 0.02),
        ("P(a) = 0.2 @weight 3\nP(a and b) = 0.4", [(0.25, 0.25)] * 2, 0.03),
        ("P(a) = 0.2 @fixed\nP(a and b) in [0.4, 0.9]", [(0.2, 0.9)], 0.04),
        ("P(a | b) = 0.9\nP(a | b) = 0.1", [(0.5, 0.5)] * 2, 0.32),
        ("P(a) = 2e-12\nP(a and b) = 4e-12", [(3e-12, 3e-12)] * 2, 2e-24),
        ("P(a) = 0.2", [], 0),
    ],
)
def test_nearest_numbers(text, after, distance):
    repair = sb.repair(sb.parse(text))
    assert [change.after for change in repair.changes] == after
    assert (repair.distance, repair.least) == (pytest.approx(distance, abs=0), True)
    assert sb.check(repair.repaired)


@pytest.mark.parametrize(
    "text",
    [
        "P(a) = 0.5; P(b) = 0.5; P(a and b) = 0.4; a independent of b",
        "P(a) = 0.5\nP(a) <= 0.3 or P(a) >= 0.9",
        "P(a) <= 0.5\nexpert ann { P(a and b) = 0.6 }\nexpert bob { P(a) = 0.1 }",
        "P(a) > 0.5\nP(a) < 0.5",
    ],
)
def test_any_kind_of_knowledge_is_written_back_consistent(cli, write, text):
    assert cli("repair", write(text), "-o", "out.kb").status == 0
    assert cli("check", "out.kb").status == 0


def test_comments_layout_and_spelling_are_kept(cli, write):
    assert cli("repair", write(CLASH), "-o", "out.kb").status == 0
    assert Path("out.kb").read_bytes().decode() == CLASH.replace("20%", "30%").replace("0.4", "0.3")
    assert Path("knowledge.kb").read_bytes().decode() == CLASH


def test_a_table_is_written_as_it_was_saved(cli, write):
    table = '\ufeffMy rules;;\r\nEvent;Probability;Note\r\na;0,2;"x;y"\r\na and b;0,4;\r\n'
    assert cli("repair", write(table, "r.csv"), "-o", "out.csv").status == 0
    assert Path("out.csv").read_bytes().decode() == table.replace("0,2", "0,3").replace(
        "0,4", "0,3"
    )


def test_an_lcn_file_stays_one(cli, write):
    text = "s1: 0.1 <= P(A) <= 0.2\ns2: 0.4 <= P(A and B) <= 0.5 ; True\n"
    assert cli("repair", write(text, "n.lcn"), "-o", "out.lcn").status == 0
    assert Path("out.lcn").read_text() == text.replace("0.2", "0.3").replace("0.4", "0.3")


def test_fixed_lines_that_conflict_are_named(cli, write):
    run = cli("repair", write("P(a) = 0.2 @fixed\nP(b) = 1\nP(a) = 0.3 @fixed"), "--json")
    assert (run.status, [culprit["line"] for culprit in run.json["conflict"]]) == (1, [1, 3])


def test_an_added_file_is_never_overwritten(cli, write):
    added = write("P(a) = 0.9", "more.kb")
    assert cli("repair", write(CLASH), "--with", added, "-o", added).status == 2
    assert Path(added).read_text() == "P(a) = 0.9"
