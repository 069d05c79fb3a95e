"""Every command works on every kind of set, and no answer depends on the order of the lines."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import setbayes as sb

KINDS = {
    "polytope": ["P(a) in [0.2, 0.6]", "P(b | a) >= 0.7"],
    "open": ["0.2 < P(a) < 0.6", "P(b | a) > 0.7"],
    "alternatives": ["P(a) <= 0.2 or P(a) >= 0.7", "P(b) in [0.4, 0.5]"],
    "experts": ["expert x { P(a) = 0.2; P(b) = 0.5 }", "expert y { P(a) = 0.7 }", "P(b) >= 0.3"],
    "network": ["graph a -> b", "P(a) in [0.2, 0.6]", "P(b | a) = 0.7", "P(b | not a) <= 0.2"],
    "precise": ["graph a -> b", "P(a) = 0.2", "P(b | a) = 0.7", "P(b | not a) = 0.2"],
    "curved": ["P(a) in [0.2, 0.6]", "P(b) = P(a)", "a independent of b"],
    "polynomial": ["P(a) in [0.2, 0.6]", "P(b | a) >= P(b | not a) + 0.1"],
    "mixed": ["a independent of b", "P(a) = 0.3 or P(a and b) = 0.4", "P(b) in [0.5, 0.8]"],
    "masses": ["mass(a) = 0.3", "mass(a or b) = 0.5", "mass(not a) = 0.2"],
}
FLAT = "polytope", "open", "alternatives", "experts", "masses"
ACTS = "act left: 2 * a - b", "act right: b", "act safe: 0.45"
QUESTIONS = "P(b)", "P(a | b)", "P(b | a) - P(b)"
LINES = [
    "ask {} P(a|b) P(b|a)-P(b) --explain",
    "ask {} P(a) --given b --select maxent --plot out.png",
    "check {}",
    "repair {} -o out.kb",
    "decide {} --given b --mixed --explain",
    "decide {} --select maxent",
    "audit {} --odds odds.kb",
    "describe {} --masses",
    "convert {}",
]
FLAT_LINES = [
    "ask {} P(a|b) --select centroid --select maxent-invariant --select centroid-invariant",
    "describe {} --partition --vertices",
    "decide {} --select centroid-invariant",
]


def text_of(kind):
    return "\n".join(["var a, b", *KINDS[kind], *ACTS])


def answers(kb):
    return [end for answer in sb.ask(kb, *QUESTIONS) for end in (answer.lower, answer.upper)]


@pytest.mark.parametrize("kind", KINDS)
def test_every_command_answers(kind, cli, write):
    write("P(a) = 0.45; P(a and b) = 0.05", "odds.kb")
    for line in LINES + FLAT_LINES * (kind in FLAT):
        for as_json in [], ["--json"]:
            run = cli(*line.format(write(text_of(kind))).split(), *as_json)
            assert (run.status, bool(run.out)) == (0, True), (line, run.err)


@pytest.mark.parametrize("kind", KINDS)
def test_no_time_gives_no_wrong_answer(kind, cli, write):
    for line in LINES[:1] + LINES[2:7]:
        write("P(a) = 0.45", "odds.kb")
        run = cli(*line.format(write(text_of(kind))).split(), "--time-limit", 0, "--json")
        assert run.status == 3, line
        for answer in run.json.get("answers", []):
            truth = sb.bounds(sb.parse(text_of(kind)), answer["question"])
            assert answer["lower"] <= truth.reached[0] and answer["upper"] >= truth.reached[1]


@pytest.mark.parametrize("kind", KINDS)
def test_reordered_pickled_and_shared_sets_agree(kind):
    kb, lines = sb.parse(text_of(kind)), list(KINDS[kind])
    lines += [line for line in lines if line.startswith(("P", "graph", "a "))]
    random.Random(0).shuffle(lines)
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(answers, [kb, kb])
    others = sb.parse("\n".join(["var b, a", *lines])), pickle.loads(pickle.dumps(kb))
    for found in second, *map(answers, others):
        assert found == pytest.approx(first, abs=2e-6)
    for made in sb.select(kb), sb.given(kb, "b"), sb.hull(kb):
        if not made.empty:
            before = sb.bounds(made, "P(a)").upper
            assert sb.bounds(pickle.loads(pickle.dumps(made)), "P(a)").upper == pytest.approx(
                before
            )
