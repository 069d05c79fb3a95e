"""A local maximum of the entropy to full precision, by sequential quadratic programming."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.curved.climbing import Climber, tangent

_STEPS = 120
_SHARP = 1e-11  # the last step, as a share of each probability


class Entropy(NamedTuple):
    """gains · x - Σ counts · x log x. A family's cells count 1, and its parents' cells -1."""

    counts: Array
    gains: Array

    def at(self, point: Array) -> float:
        logs = np.log(point, out=np.zeros(len(point)), where=point > 0)
        return float(self.gains @ point - (self.counts * point) @ logs)


def summit(climber: Climber, entropy: Entropy, point: Array) -> Array | None:
    """From a feasible point, through feasible points. None if it does not converge."""
    program, cells = climber.program, entropy.counts != 0
    multipliers = np.zeros(program.height + len(program.result))
    for _ in range(_STEPS):
        clock.check()
        step, multipliers = _newton_step(climber, entropy, point, multipliers)
        change = np.abs(step[cells]) / np.where(point > 0, point, 1e-3)[cells]
        if change.max(initial=0) <= _SHARP:
            return point
        before = entropy.at(point)
        for share in 0.25 ** np.arange(12):
            trial = climber.settled(point + share * step, point[:0])
            if trial is not None and entropy.at(trial) >= before - 1e-13 * (1 + abs(before)):
                break
        else:
            return None
        point = trial
    return None


def _newton_step(
    climber: Climber, entropy: Entropy, point: Array, multipliers: Array
) -> tuple[Array, Array]:
    """The step, and the new multipliers of the rows and products.

    Unknowns are measured in the square roots of their units, where the entropy's curvature is 1.
    """
    program, (counts, gains) = climber.program, entropy
    near = tangent(program, point, climber.scales)
    units = np.sqrt(near.units) * (program.box.low < program.box.high)
    rows = np.zeros((len(near.equal), len(point)))
    np.add.at(rows, (near.rows, near.columns), near.values * (units / near.units)[near.columns])
    lengths = np.linalg.norm(rows, axis=1)
    lengths[lengths == 0] = 1
    rows, prices = rows / lengths[:, None], lengths * near.sizes

    # A cell at 0 has an infinite slope. A steep one is enough to raise it if it can rise.
    slopes = gains - counts * (1 + np.log(np.where(point > 0, point, 1e-16 * near.units)))
    curvature = np.diag(counts / np.where(point > 0, point, 1e-3 * near.units))
    bent = multipliers[program.height :]
    np.add.at(curvature, (program.left, program.right), bent)
    np.add.at(curvature, (program.right, program.left), bent)
    curvature *= np.outer(units, units)
    active = rows[~near.equal & (multipliers > 0)]
    curvature += 10 * active.T @ active  # no step goes there, but it hides harmless saddles

    low = np.where(counts != 0, np.maximum(point / 100, program.box.low), program.box.low)
    with np.errstate(divide="ignore", invalid="ignore"):
        room = np.concatenate([point - low, program.box.high - point]) / np.tile(units, 2)
    walls = np.vstack([np.eye(len(point)), -np.eye(len(point))])[np.isfinite(room)]
    room = np.concatenate([(near.excess / lengths)[~near.equal], room[np.isfinite(room)]])
    known = np.where(near.equal, multipliers * prices, 0)
    step, on_equalities, on_others = _quadratic(
        curvature,
        slopes * units + known @ rows,
        np.vstack([rows[near.equal], np.eye(len(point))[units == 0]]),
        np.vstack([rows[~near.equal], walls]),
        room.clip(0),
    )
    known[near.equal] += on_equalities[: near.equal.sum()]
    known[~near.equal] = on_others[: (~near.equal).sum()]
    return step * units, known / prices


def _quadratic(
    curvature: Array, slopes: Array, level: Array, rising: Array, room: Array
) -> tuple[Array, Array, Array]:
    """Maximise slopes · d - d · curvature · d / 2 with level · d = 0 and rising · d + room ≥ 0.

    Curvature of the wrong sign is turned over. What is left is a least-distance problem, whose
    dual is non-negative least squares, which copes with redundant rows (Lawson and Hanson).
    """
    outer, strengths, inner = np.linalg.svd(level)
    rank = int((strengths > 1e-11).sum())
    free = inner[rank:].T
    clock.check()
    bends, axes = np.linalg.eigh(free.T @ curvature @ free)
    basis = free @ axes / np.sqrt(np.abs(bends).clip(1e-6))
    best, faces = basis.T @ slopes, rising @ basis
    lengths = np.linalg.norm(faces, axis=1)
    felt = np.linalg.norm(rising @ free, axis=1) > 1e-10
    pushes = np.zeros(len(room))
    if felt.any():
        clock.check()
        matrix = np.vstack([faces[felt].T, -(room + faces @ best)[felt]]) / lengths[felt]
        weights = nnls(matrix, np.eye(len(matrix))[-1], maxiter=30 * matrix.shape[1])[0]
        pushes[felt] = weights / lengths[felt] / max(1 - matrix[-1] @ weights, 1e-300)
    step = basis @ (best + pushes @ faces)
    rest = curvature @ step - slopes - pushes @ rising
    return step, outer[:, :rank] @ (inner[:rank] @ rest / strengths[:rank]), pushes
