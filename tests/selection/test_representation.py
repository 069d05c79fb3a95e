"""Embeddings, and the principles that rules keep."""

from fractions import Fraction

import pytest

import setbayes as sb

J = "var w: a1, a2, a3, a4; P(w = a1 or w = a2) >= 0.6; P(w = a4) = 0"
H = "var v: b1, b2; P(v = b1) >= 0.6"
F = {"c": {"c1": "w in {a1, a2}", "c2": "w = a3", "c3": "w = a4"}}
G = {"c": {"c1": "v = b1", "c2": "v = b2", "c3": "false"}}


def image(text, rule, embedding):
    projected = sb.project(sb.select(sb.parse(text), rule), embedding)
    answers = sb.ask(projected, "P(c = c1)", "P(c = c2)", "P(c = c3)")
    assert all(answer.lower == pytest.approx(answer.upper) for answer in answers)
    return [answer.lower for answer in answers]


def test_example_4_7():
    assert sb.are_variants(sb.parse(J), F, sb.parse(H), G)
    assert image(J, "maxent-invariant", F) == pytest.approx([0.6, 0.4, 0])
    assert image(H, "maxent-invariant", G) == pytest.approx([0.6, 0.4, 0])
    assert image(J, "maxent", F) == pytest.approx([2 / 3, 1 / 3, 0])


@pytest.mark.parametrize(
    "text", [J + "; P(w = a1) >= 0.1", J.replace(">=", ">"), J.removesuffix("= 0") + "<= 0.2"]
)
def test_sets_that_say_more_or_less_are_not_variants(text):
    assert not sb.are_variants(sb.parse(text), F, sb.parse(H), G)


def test_translation_is_the_pull_back():
    coarse = sb.parse("P(life) <= 0.9; P(water | life) = 1; ask P(life)")
    meanings = {"life": "plants or animals"}
    fine = sb.translate(coarse, meanings)
    assert {variable.name for variable in fine.variables} == {"plants", "animals", "water"}
    assert sb.ask(fine)[0].upper == sb.bounds(fine, "P(plants)").upper == 0.9
    kept = {"water": "water"}
    assert sb.are_variants(coarse, {"life": "life"} | kept, fine, meanings | kept)


def test_every_kind_of_statement_translates():
    coarse = sb.parse("var c: c1, c2, c3; P(c) in hull {(0.2, 0.8, 0), (0.6, 0.4, 0)}")
    fine = sb.translate(coarse, F, into="var w: a1, a2, a3, a4")
    assert sb.bounds(fine, "P(w = a3)").fractions == (Fraction(2, 5), Fraction(4, 5))
    network = sb.parse("graph a -> b -> c; P(a) = .5; P(c | b) = .2; P(c | not b) = .2")
    answer = sb.bounds(sb.translate(network, {"b": "x or y"}), "P(a and c)")
    assert (answer.lower, answer.upper) == pytest.approx((0.1, 0.1), abs=1e-6)


def test_a_projection_is_a_set_like_any_other():
    fine = sb.parse("P(a) = 0.5; P(b) = 0.5; P(c) >= 0.2")
    coarse = sb.project(fine, {"n": {0: "a + b = 0", 1: "a + b = 1", 2: "a + b = 2"}})
    assert sb.bounds(coarse, "E(n)").fractions == (1, 1)
    assert sb.bounds(coarse, "P(n = 1)").witnesses[1].array().tolist() == [0, 1, 0]
    assert sb.describe(coarse, vertices=True).vertices == [(0.5, 0, 0.5), (0, 1, 0)]
    assert sb.bounds(sb.select(coarse, "centroid"), "P(n = 1)").lower == 0.5
    assert sb.bounds(sb.select(coarse, "maxent"), "P(n = 1)").lower == pytest.approx(1 / 3)


def test_formulas_must_make_a_partition():
    with pytest.raises(sb.InputError, match="not so where a and b"):
        sb.project(sb.parse("var a, b"), {"x": {1: "a", 2: "b", 3: "not a and not b"}})


# In the order: relativization, obstinacy, strong and weak independence, irrelevant information,
# dimension independence, language invariance, representation independence, interior.
TABLE = {
    "maxent": "+++++++--",
    "centroid": "+----+--+",
    "maxent-invariant": "+--+++++-",
    "centroid-invariant": "+----+++-",
}


def test_table_1_is_computed(cli, write):
    found = cli("principles", "--trials", 10, "--json").json
    signs = {r: "".join("-+"[f["holds"]] for f in found[r].values()) for r in found}
    assert signs == TABLE
    for rule, findings in found.items():
        for example in filter(None, (finding["counterexample"] for finding in findings.values())):
            if " * " not in example:
                run = cli("ask", write(example), "--select", rule, "--json")
                claimed = example.split(" is ")[1].strip("[").split(",")[0]
                guess = run.json["answers"][0]["selected"][rule]
                assert guess["lower"] == pytest.approx(float(claimed), abs=1e-6)


def test_a_rule_of_the_users_own_is_tested():
    def everything(credal):
        return credal

    found = sb.principles(everything, trials=6)["everything"]
    assert (found["language_invariance"].holds, found["language_invariance"].trials) == (True, 6)
    assert found["interior"].holds is False
    assert sb.parse(found["interior"].counterexample).knowledge.questions


def test_a_rule_that_refuses_every_trial_is_not_said_to_hold():
    def never(credal):
        raise sb.InputError("no")

    assert {finding.holds for finding in sb.principles(never, trials=2)["never"].values()} == {None}
