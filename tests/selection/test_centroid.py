import math
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import oracle
import pytest
from random_knowledge import Generator
from scipy import linalg, optimize, spatial, special

import setbayes as sb
from setbayes.engines.volume import centre
from setbayes.engines.volume.cone import Cone
from setbayes.engines.volume.faces import by_faces
from setbayes.engines.volume.fourier import Integral
from setbayes.engines.volume.frame import frame_of
from setbayes.engines.volume.spline import by_spline


def unused(count):
    return "; var " + ", ".join(f"u{index}" for index in range(count))


def guess(text, question, **settings):
    return sb.bounds(sb.select(sb.parse(text), "centroid", **settings), question)


def by_qhull(rows):
    """The centre of {p: rows @ p >= 0}, from pyramids on Qhull's facets in the set's own plane."""
    size = rows.shape[1]
    rows = np.vstack([rows, np.eye(size)])
    fixed = {"A_ub": -rows, "b_ub": np.zeros(len(rows)), "A_eq": np.ones((1, size)), "b_eq": [1]}
    farthest = np.array([optimize.linprog(-row, **fixed).x for row in rows])
    tight = (rows * farthest).sum(axis=1) < 1e-9
    inner, plane = farthest.mean(axis=0), linalg.null_space(np.vstack([rows[tight], np.ones(size)]))
    if plane.shape[1] < 2:
        along = (farthest @ plane).sum(axis=1)
        return (farthest[along.argmin()] + farthest[along.argmax()]) / 2
    walls = -np.column_stack([rows[~tight] @ plane, rows[~tight] @ inner])
    corners = spatial.HalfspaceIntersection(walls, np.zeros(plane.shape[1])).intersections
    simplices = corners[spatial.ConvexHull(corners, qhull_options="QJ").simplices]
    volumes = abs(np.linalg.det(simplices))
    return inner + plane @ (volumes @ simplices.sum(axis=1) / volumes.sum()) / (len(plane.T) + 1)


@pytest.mark.parametrize("seed", range(25))
def test_small_sets_agree_with_a_triangulation(seed):
    rng = random.Random(seed)
    kb = sb.parse(Generator(rng, 1, rare=0).text(rng.randint(1, 3)))
    while not kb.verdict().consistent:
        kb = sb.parse(Generator(rng, 1, rare=0).text(rng.randint(1, 3)))
    rows = [row for row, _, _ in oracle.rows(kb.knowledge.statements, kb.variables)]
    [member] = sb.select(kb, "centroid").members
    assert member.array() == pytest.approx(by_qhull(np.array(rows, float)), abs=1e-6)


def random_range(rng):
    """A statement on one quantity: often thin, rare, or on top of one of its values."""
    values = np.array(rng.sample([0, 1, 2, 3, 5, 10**6, 10**12, -1, -7], rng.randint(2, 5)), object)
    values, scale = values * 10**15, 10 ** rng.choice([15, 15, 14, 11, 9, 3])
    low = rng.choice(values) + rng.randint(-9, 9) * rng.choice([0, scale, 10**14])
    kind = rng.choice(["=", ">=", "in", "in"])
    rows = [values - low, low + rng.randint(1, 9) * scale - values][: 1 + (kind == "in")]
    body = Cone.of(rows, ["=" if kind == "=" else ">="] * len(rows), len(values)).body
    if not body or not body.live.all() or not len(body.cone.rows) or (rows[0] >= 0).all():
        return random_range(rng)
    return body.cone, np.array([rng.choice([1, 1, 2, 3]) for _ in values], object)


def log_volume(solid):
    return solid.log + math.log(solid.factor.numerator) - math.log(solid.factor.denominator)


@pytest.mark.parametrize("seed", range(40))
def test_the_contour_integral_agrees_with_the_triangulation(seed):
    cone, sizes = random_range(random.Random(seed))
    found, wanted = by_spline(cone, sizes), by_faces(cone, sizes)
    assert found.centre == pytest.approx(wanted.centre.astype(float), rel=1e-9, abs=0)
    assert log_volume(found) == pytest.approx(log_volume(wanted), abs=1e-8)


@pytest.mark.parametrize("count", [3, 6, 10])
def test_an_interval_on_many_worlds_is_a_truncated_beta(count):
    m = 2**count
    mass = [special.betainc(m, a, 0.45) - special.betainc(m, a, 0.1) for a in (m, m + 1)]
    wanted = 1 - mass[1] / mass[0] / 2
    found = guess("P(h) in [0.1, 0.45]" + unused(count), "P(h)")
    assert (found.lower, found.error) == (pytest.approx(wanted, rel=1e-10), None)


@pytest.mark.parametrize(
    ("text", "question", "value"),
    [
        ("P(h) in [0.6, 0.9]" + unused(40), "P(h) - 0.6", 0.24 / (0.2 * 2**40)),
        ("P(h) in [1e-12, 3e-12]" + unused(2000), "P(h)", 3e-12),
        ("P(h) in [0.2, 0.9]" + unused(300), "P(h)", 0.5),
        ("P(a | b) >= 0.7" + unused(60), "P(b)", 0.5),
        ("P(a) = 0.3; P(b | a) = 0.5; P(b | not a) = 0.5", "P(b)", 0.5),
        ("P(" + " and ".join(f"x{i}" for i in range(100)) + ") = 0.5", "P(x0)", 0.75),
        ("E(" + " + ".join(f"x{i}" for i in range(60)) + ") = 20", "P(x7)", 1 / 3),
    ],
)
def test_single_statements_are_exact_on_any_number_of_worlds(text, question, value):
    if "x0" in text:
        text = (
            "var " + ", ".join(f"x{i}" for i in range(100 if "x99" in text else 60)) + "; " + text
        )
    found = guess(text, question)
    assert found.error is None
    assert found.lower == pytest.approx(value, rel=1e-3 if "-" in question else 1e-9, abs=0)


NINE = "var w: 1..9; "
KNOWN = [
    NINE + "P(w <= 3) >= 0.5; E(w) <= 4; P(w = 1 | w < 6) in [0.1, 0.3]; P(w > 7) >= P(w = 2)",
    NINE + "var v; E(w) = 4; P(w in {2, 5}) in [0.3, 0.3000001]; P(v) = 0; P(w = 1) <= 1e-9"
    "; P(w > 5) <= 0.2",
    "var a, b, c; var n: 1, 2; P(a) = 0.7; P(b | a) = 0.2; P(c and n = 1 | a or b) = 0.2",
]


def exactly(text, question, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(centre, "FEW", 16)
        return guess(text, question).lower


@pytest.mark.parametrize("text", KNOWN)
def test_errors_are_honest(text, monkeypatch):
    question = "P(w = 4 | w > 2)" if "var w" in text else "P(c | b)"
    kb, truth = sb.parse(text), exactly(text, question, monkeypatch)
    monkeypatch.setattr(centre, "FEW", 0)
    width = (whole := sb.bounds(kb, question)).upper - whole.lower
    answers = [sb.bounds(sb.select(kb, "centroid", seed=seed), question) for seed in range(60)]
    assert all(a.status == "estimate" and 0 < a.error <= 1e-3 * width for a in answers)
    scores = np.array([(answer.lower - truth) / answer.error for answer in answers])
    assert (abs(scores) < 2).mean() > 0.85
    assert 0.7 < np.sqrt((scores**2).mean()) < 1.3


def test_the_fourier_integral_gives_the_volume():
    rows = [[3, -1, -2, 1], [-1, 2, 1, -1], [1, 1, -4, 0]]
    cone, sizes = Cone.of(rows, ["=", ">=", ">="], 4), np.array([2, 3, 1, 2], object)
    integral = Integral(frame_of(cone, sizes.astype(float)), np.random.default_rng(0))
    masses, wanted = integral.replicates().mean(axis=0), by_faces(cone, sizes)
    assert masses / masses.sum() == pytest.approx(wanted.centre.astype(float), abs=3e-3)
    volume = math.exp(integral.log_scale(cone)) * masses.sum() / 7
    assert volume == pytest.approx(wanted.factor, rel=0.02)


@pytest.mark.parametrize("count", [12, 40, 400])
def test_vast_classes_tend_to_the_greatest_sum_of_logs(count):
    text = "P(a) >= 0.7; P(b) = 0.4; P(a and b) in [0.1, 0.9]" + unused(count)
    cells = lambda t: np.array([t, 0.7 - t, 0.4 - t, t - 0.1])  # noqa: E731
    wanted = optimize.brentq(lambda t: [1, -1, -1, 1] @ (1 / cells(t)), 0.11, 0.39, xtol=1e-14)
    found = guess(text, "P(a and b)")
    assert found.lower == pytest.approx(wanted, abs=2.0**-count + 5 * found.error)


def test_an_answer_depends_on_the_seed_and_on_nothing_asked_before():
    kb = sb.parse(KNOWN[0])
    fresh, used = (sb.select(kb, "centroid", seed=3) for _ in range(2))
    sb.bounds(used, "P(w = 8 | w > 7)")
    copy = pickle.loads(pickle.dumps(fresh))
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda s: sb.bounds(s, "E(w)"), [fresh, fresh, used, copy]))
    assert len({(answer.lower, answer.upper) for answer in answers}) == 1
    assert answers[0].lower != guess(KNOWN[0], "E(w)", seed=4).lower


def test_an_error_out_of_reach_leaves_the_answer_open():
    picked = sb.select(sb.parse(KNOWN[0]), "centroid", error=1e-9)
    answer = sb.bounds(picked, "P(w = 4)", time_limit=0.3)
    assert answer.status == "open"
    assert answer.lower < guess(KNOWN[0], "P(w = 4)", error=1e-4).lower < answer.upper


@pytest.mark.parametrize(
    ("text", "question", "value"),
    [
        ("P(a) in [0.1, 0.4] or P(a) in [0.3, 0.5] or P(a) = 0.9", "P(a)", "3/10"),
        ("P(a) = 0.1 or P(a) = 0.2 or P(a) = 0.3 or P(a) = 0.3", "P(a)", "1/5"),
        ("P(a) <= 0.2 or P(a) in [0.3, 0.9]", "P(a)", "19/40"),
        ("P(a) < 0.5 or P(a) > 0.5", "P(a)", None),
        ("P(a) <= 0.2 or P(a) >= 0.8", "P(a)", None),
        ("expert x { P(a) <= 0.6 }; expert y { P(a) in [0.5, 0.8] }", "P(a)", "2/5"),
    ],
)
def test_unions(text, question, value):
    picked = sb.select(sb.parse(text), "centroid")
    if value is None:
        assert "outside" in picked.empty
    else:
        assert sb.bounds(picked, question).fractions == (Fraction(value),) * 2


def test_parts_in_different_planes_weigh_by_euclidean_length():
    ends = [[(0.5, 0.5, 0), (0.5, 0, 0.5)], [(0, 0.5, 0.5), (0.75, 0.125, 0.125)]]
    text = "var w: 1..3; " + " or ".join(f"P(w) in hull {{{a}, {b}}}" for a, b in ends)
    lengths = np.array([math.dist(*pair) for pair in ends])
    wanted = lengths @ np.mean(ends, axis=1) / lengths.sum()
    assert guess(text, "P(w = 1)").lower == pytest.approx(wanted[0], rel=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        NINE + "P(w <= 3) in [0.1, 0.5] or P(w <= 3) in [0.4, 0.6]",
        NINE + "E(w) >= 5.2 or (P(w <= 2) >= 0.3 and P(w in {2, 3}) <= 0.2) or P(w > 4) >= 0.4",
    ],
)
def test_unions_of_many_dimensions(text, monkeypatch):
    found = guess(text, "P(w = 1)")
    truth = exactly(text, "P(w = 1)", monkeypatch)
    assert found.lower == pytest.approx(truth, abs=4 * (found.error or 1e-10))


def test_points_count_equally():
    rows = [[0.1, 0.9], [0.3, 0.7], [0.3, 0.7], [0.5, 0.5]]
    assert sb.bounds(sb.select(sb.from_distributions(rows), "centroid"), [1, 0]).lower == 0.3
    assert sb.select(sb.from_distributions(rows[:2]), "centroid").empty


def test_samples_are_uniform_members():
    draws = sb.sample(sb.parse("P(a) >= 0.5; P(a and b) <= 0.9; P(not a and b) = 0"), 4000, seed=1)
    square = np.random.default_rng(0).dirichlet([1, 1, 1], 400_000)
    inside = square[(square[:, 2] <= 0.5) & (square[:, 0] <= 0.9)]
    assert draws.sum(axis=1) == pytest.approx(1)
    assert not draws[:, 2].any() and draws[:, 3].max() <= 0.5 and draws[:, 0].max() <= 0.9
    for level in 0.1, 0.5, 0.9:
        wanted = np.quantile(inside, level, axis=0)
        assert np.quantile(draws[:, [0, 1, 3]], level, axis=0) == pytest.approx(wanted, abs=0.02)


def test_samples_of_a_union_a_point_and_everything():
    draws = sb.sample(sb.parse("P(a) <= 0.1 or P(a) >= 0.7"), 2000)[:, 0]
    assert (draws <= 0.1).mean() == pytest.approx(0.25, abs=0.04)
    assert sb.sample(sb.parse("P(a) = 0.3"), 2) == pytest.approx(np.array([[0.3, 0.7]] * 2))
    assert sb.sample(sb.parse("var a"), 2000)[:, 0].var() == pytest.approx(1 / 12, rel=0.1)


def test_refusals_give_the_reason():
    with pytest.raises(sb.InputError, match="curved by line 2"):
        sb.select(sb.parse("P(a) = 0.5\na independent of b"), "centroid")
    wide = sb.parse("\n".join(f"P(x{index}) >= 0.6" for index in range(30)))
    with pytest.raises(sb.LimitError, match=r"1073741824 worlds .* limit of 262144"):
        sb.select(wide, "centroid")


def test_like_variables_get_like_guesses_where_one_world_takes_much_of_the_mass():
    kb = sb.parse("\n".join(f"P(x{v}) in [0.2, 0.4]" for v in range(11)))
    answers = sb.ask(kb, *(f"P(x{v})" for v in range(11)), select="centroid", error=1e-3)
    guesses = [answer.selected["centroid"] for answer in answers]
    middle = np.mean([guess.lower for guess in guesses])
    assert 0.39 < middle < 0.4
    assert all(abs(guess.lower - middle) < 4 * guess.error for guess in guesses)
