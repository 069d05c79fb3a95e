import itertools
import random
from fractions import Fraction

import numpy as np
import oracle
import pytest

from setbayes.solvers import rational
from setbayes.solvers.corners import cone_generators


@pytest.mark.parametrize("seed", range(20))
def test_sparse_systems_are_solved_exactly(seed):
    rng, size = np.random.default_rng(seed), 70
    density = [0.02, 0.08, 0.3][seed % 3]
    matrix = rng.integers(-9, 10, (size, size)) * (rng.random((size, size)) < density)
    matrix = (matrix + 1000 * np.eye(size, dtype=int))[rng.permutation(size)].astype(object)
    right = rng.integers(-9, 10, size).astype(object)
    numerators, denominator = rational.solve(*matrix.nonzero(), matrix[matrix != 0], right)
    assert list(matrix @ numerators) == list(right * denominator)
    matrix[0] = matrix[1] + 2 * matrix[2]
    assert rational.solve(*matrix.nonzero(), matrix[matrix != 0], right) is None


@pytest.mark.parametrize("seed", range(30))
def test_corners_give_every_optimum_and_none_is_redundant(seed):
    rng = random.Random(seed)
    size = rng.randint(2, 5)
    rows = [[rng.randint(-2, 3) for _ in range(size)] for _ in range(rng.randint(0, 4))]
    rays, lines = cone_generators([*rows, *np.eye(size, dtype=int).tolist()], size)
    assert not lines
    for _ in range(5):
        cost = [rng.randint(1, 9) for _ in range(size)]
        best = max((Fraction(oracle.dot(cost, ray), sum(ray)) for ray in rays), default=0)
        assert best == oracle.simplex(cost, rows, [1] * size)
    for ray in rays:
        tight = [row for row in itertools.chain(rows, np.eye(size)) if not oracle.dot(row, ray)]
        assert np.linalg.matrix_rank(np.array(tight, float)) == size - 1
