"""UAI and BIF files, and converting them."""

from pathlib import Path

import pytest

import setbayes as sb

SPRINKLER = (Path(__file__).parents[2] / "examples" / "sprinkler.bif").read_text()
BAYES = "BAYES\n2\n2 2\n2\n1 0\n2 0 1\n2 0.3 0.7\n4 0.9 0.1 0.2 0.8\n"
CORNERS = "V-CREDAL\n2\n2 2\n2\n1 0\n2 0 1\n4 0.3 0.7 0.5 0.5\n2 0.9 0.1\n4 0.2 0.8 0 1\n"
FACES = "H-CREDAL\n1\n2\n1\n1 0\n4 1 0 -1 0\n2 0.5 -0.3\n"


def ends(kb, question):
    answer = sb.bounds(kb, question)
    return pytest.approx((answer.lower, answer.upper))


def pair(name, states, rows):
    declared = "".join(f"variable {v} {{ type discrete [2] {{ {states} }}; }}\n" for v in name)
    return f"{declared}probability (A) {{ table {rows[0]}; }}\nprobability (B | A) {{ {rows[1]} }}"


def test_a_precise_network_is_plain_inference(write):
    kb = sb.read(write(SPRINKLER, "n.bif"))
    assert ends(kb, "P(Cloudy = yes | Rain = yes)") == (0.28 / 0.34,) * 2
    assert ends(sb.select(kb, "maxent"), "P(Rain = yes)") == (0.34, 0.34)


def test_contamination(write):
    kb = sb.read(write(BAYES, "n.uai"), epsilon=0.1)
    assert ends(kb, "P(x0 = 0)") == (0.27, 0.37)
    assert ends(kb, "P(x1 = 0)") == (0.27 * 0.81 + 0.73 * 0.18, 0.37 * 0.91 + 0.63 * 0.28)


def test_corners_and_faces(write):
    assert ends(sb.read(write(CORNERS, "n.uai")), "P(x1 = 0)") == (0.27, 0.55)
    assert ends(sb.read(write(FACES, "n.uai")), "P(x0 = 0)") == (0.3, 0.5)


def test_blocks_are_in_cremas_order(write):
    blocks = " ".join(f"2 0.{block} 0.{10 - block}" for block in range(1, 7))
    text = f"V-CREDAL 3 2 3 2 3 1 0 1 1 3 0 1 2 2 0.5 0.5 3 0.2 0.3 0.5 {blocks}"
    kb = sb.read(write(text, "n.uai"))
    asked = [f"P(x2 = 0 | x0 = {a} and x1 = {b})" for a in range(2) for b in range(3)]
    assert [a.lower for a in sb.ask(kb, *asked)] == pytest.approx([0.1, 0.5, 0.4, 0.3, 0.2, 0.6])


def test_a_pair_is_matched_by_name(write):
    lower = write(pair("AB", "t, f", ["0.2, 0.7", "(t) 0.5, 0.4; (f) 0.1, 0.8;"]), "lo.bif")
    upper = write(pair("BA", "f, t", ["0.8, 0.3", "(f) 0.9, 0.2; (t) 0.5, 0.6;"]), "up.bif")
    assert ends(sb.read(lower, upper=upper), "P(B = t)") == (0.18, 0.32)
    with pytest.raises(sb.InputError, match="above its upper"):
        sb.read(upper, upper=lower)


@pytest.mark.parametrize(
    ("text", "name", "options", "question"),
    [
        (SPRINKLER, "n.bif", ["--epsilon", "5%"], "P(Rain = yes | Grass = wet)"),
        (CORNERS, "n.uai", [], "P(x0 = 0 | x1 = 1)"),
        (FACES, "n.uai", [], "P(x0 = 1)"),
        ("a: 0.2 <= P(A) <= 0.3\nb: 0.5 <= P(B) <= 0.6", "n.lcn", [], "P(A and B)"),
    ],
)
def test_conversion_keeps_the_answers(cli, write, text, name, options, question):
    assert cli("convert", write(text, name), *options, "-o", "out.kb").status == 0
    before, after = (
        cli("ask", *source, question, "--json").json["answers"][0]
        for source in ([name, *options], ["out.kb"])
    )
    assert after["status"] != "open"
    assert (after["lower"], after["upper"]) == pytest.approx((before["lower"], before["upper"]))


def test_added_statements_and_acts_work_on_a_network(cli, write):
    network = [write(SPRINKLER, "n.bif"), "--epsilon", "0.1", "--with"]
    across = write("P(Grass = wet) <= 0.6; P(Rain = yes) >= 0.4")
    found = cli("ask", *network, across, "P(Rain = yes)", "--json").json["answers"][0]
    assert (found["status"], found["lower"]) == ("tight", pytest.approx(0.4, abs=1e-6))
    acts = write("act stay: 0.5\nact go: Rain = no\nact never: 0.2")
    decided = cli("decide", *network, acts, "--json").json
    assert decided["e_admissible"] == ["go"]


def test_evidence_that_some_members_rule_out():
    kb = sb.parse("graph a -> b; P(a) = 0.5; P(b | a) in [0, 0.2]; P(b | not a) = 0")
    assert ends(kb, "P(a | b)") == (1, 1)


@pytest.mark.parametrize(
    ("text", "name", "line", "cause"),
    [
        (BAYES[:-9], "n.uai", 8, "cut short"),
        (BAYES.replace("4 0.9", "5 0.9"), "n.uai", 8, "must be 4"),
        (BAYES.replace("0.7", "0.6"), "n.uai", 7, "sums to 0.9"),
        (BAYES.replace("1 0\n", "2 1 0\n"), "n.uai", 6, "cycle"),
        ("BAYES 3 99999 99999 2 3 1 0 1 1 3 0 1 2", "n.uai", 1, "over the limit"),
        (SPRINKLER[:-30], "n.bif", 18, "cut short"),
        (SPRINKLER.replace("[2] { on", "[3] { on"), "n.bif", 3, "should have 3 states"),
        (SPRINKLER.replace("  (no) 0.6, 0.4;\n", ""), "n.bif", 7, "lacks the row (no)"),
        (SPRINKLER.replace("0.85", "0.58"), "n.bif", 17, "no distribution"),
    ],
    ids=range(9),
)
def test_bad_files(cli, write, text, name, line, cause):
    error = cli("check", write(text, name), "--json").json["error"]
    assert (error["source"], error["line"]) == (name, line)
    assert cause in error["message"]
