import itertools
import random
from fractions import Fraction

import oracle
import pytest
from random_knowledge import Generator

import setbayes as sb
from setbayes.formats.kb.reader import read_formula
from setbayes.formats.kb.tokens import Source

FLAT = "var w: 1..4; P(w = 1) >= 0.2; P(w = 2) >= 0.3; P(w = 1) + P(w = 2) <= 0.5"
DIE = "var die: 1..6; " + "; ".join(f"P(die = {face}) = 1/6" for face in range(3, 7))


def chain(relation):
    return "\n".join(f"P(x{index + 1} | x{index}) {relation}" for index in range(40))


@pytest.mark.parametrize(
    ("text", "dimension"),
    [
        (FLAT, 1),
        ("var a, b", 3),
        ("P(a) = 0.4; P(a and b) >= 0.4; P(not a and c) = 0", 2),
        ("P(a) = 0.9 or P(a) <= 0.1", 1),
        ("P(a) = 1e-12; P(a and b) in [0, 1e-30]", 2),
        (chain(">= 0.7"), 2**41 - 1),
        (chain("= 0.7"), 2**41 - 41),
        (chain("= 1"), 41),
        (chain("= 0.7") + "; P(not x1 | x0) = 0.3; P(x0 and x40) = 0", 3 * 2**39 - 41),
        (chain(">= 0.7") + "; P(x1 | x0) <= 0.7", None),
        ("a independent of b", None),
    ],
)
def test_dimension(text, dimension):
    assert sb.describe(sb.parse(text)).dimension == dimension


def test_independences_are_listed(cli, write):
    run = cli("describe", write("graph a -> b -> c\nP(a) = 0.5\nd independent of a"), "--json")
    assert run.json["independences"] == ["graph a -> b, b -> c", "d independent of a"]
    assert (run.status, run.json["worlds"]) == (0, 16)


def test_vertices_are_exact(cli, write):
    found = cli("describe", write(FLAT), "--vertices", "--json").json
    assert found["vertices"] == [[0.2, 0.3, 0.5, 0], [0.2, 0.3, 0, 0.5]]
    assert found["vertex_fractions"][0] == ["1/5", "3/10", "1/2", "0"]


def small(seed):
    rng = random.Random(seed)
    while not (kb := sb.parse(Generator(rng, 2, False).text(2))).verdict().consistent:
        pass
    return kb, rng


@pytest.mark.parametrize("seed", range(15))
def test_the_vertices_reach_every_bound(seed):
    kb, rng = small(seed)
    vertices = sb.describe(kb, vertices=True).vertices
    for _ in range(10):
        cost = [rng.randint(-9, 9) for _ in range(4)]
        assert max(oracle.dot(cost, v) for v in vertices) == sb.bounds(kb, cost).fractions[1]


@pytest.mark.parametrize("seed", range(15))
def test_the_masses_add_up_to_every_lower_probability(seed):
    kb, _ = small(seed)
    masses = sb.describe(kb, masses=True).masses
    focal = [
        (oracle.values(read_formula(Source(event), kb.knowledge), kb.variables), mass)
        for event, mass, _ in masses.focal
    ]
    events = list(itertools.product([0, 1], repeat=4))
    lower = [sb.bounds(kb, event).fractions[0] for event in events]
    for event, bound in zip(events, lower, strict=True):
        assert sum(m for f, m in focal if all(map(Fraction.__le__, f, event))) == bound
    core = sb.from_arrays([[-bit for bit in event] for event in events], [-b for b in lower])
    same = sb.describe(core, vertices=True).vertices == sb.describe(kb, vertices=True).vertices
    assert same or not masses.equals_its_core


@pytest.mark.parametrize(
    ("text", "belief_function", "equals_its_core"),
    [
        (DIE + "; P(die = 1) = 1/12 or P(die = 1) = 3/12", True, False),
        (DIE + "; P(die = 1) in [1/12, 3/12]", True, True),
        (
            "var w: 1..4; " + "; ".join(f"P(w = {i}) in [0.15, 0.4]" for i in range(1, 5)),
            False,
            True,
        ),
        ("P(a) > 0.5", True, False),
        ("var w: 1..3; P(w = 1) >= P(w = 2)", True, False),
        ("P(a) in [0.1, 0.5]; P(b) = 0.3; a independent of b", False, False),
        ("P(a) = 0.1; P(b) = 0.3; a independent of b", True, True),
    ],
)
def test_belief_functions(text, belief_function, equals_its_core):
    masses = sb.describe(sb.parse(text), masses=True).masses
    assert (masses.belief_function, masses.equals_its_core) == (belief_function, equals_its_core)


def test_what_passes_a_limit_is_refused_and_the_rest_is_given(cli, write):
    run = cli("describe", write(chain(">= 0.7")), "--vertices", "--json")
    assert (run.status, run.json["worlds"]) == (3, 2**41)
    assert "at most 256" in run.json["error"]["message"]


def test_curved_and_inconsistent_knowledge(cli, write):
    run = cli("describe", write("a independent of b"), "--partition")
    assert (run.status, "curved by line 1" in run.err) == (2, True)
    run = cli("describe", write("P(a) = 0.1; P(a) = 0.2"), "--json")
    assert (run.status, run.json["consistent"]) == (1, False)
