"""A pose graph: the poses that best fit measured steps between them, by sparse Gauss-Newton."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from sensors.poses.geometry import relative, wrapped

OUTLIER = 12.0
"""A doubtful edge has a quarter of its weight at this chi-square, and soon none beyond."""
DRAWS = 100
"""Of the posterior, to estimate each pose's deviation within about 7%."""


class Edges(NamedTuple):
    """Each is the pose of `second` in the frame of `first`."""

    first: np.ndarray
    second: np.ndarray
    step: np.ndarray
    information: np.ndarray
    doubtful: np.ndarray
    """Whether it may be false. Such an edge fades where the others contradict it."""

    @classmethod
    def chain(cls, poses: np.ndarray, deviations: np.ndarray) -> Edges:
        """From each pose to the next, with these standard deviations."""
        nodes, information = np.arange(len(poses)), np.eye(3) / deviations[:, None] ** 2
        return cls(nodes[:-1], nodes[1:], relative(poses[:-1], poses[1:]), information, nodes[1:] < 0)

    def joined(self, rows: Sequence[tuple[int, int, np.ndarray, np.ndarray]]) -> Edges:
        """With more edges, all doubtful."""
        if not rows:
            return self
        columns = [*zip(*rows, strict=True), [True] * len(rows)]
        return Edges(*(np.concatenate(pair) for pair in zip(self, columns, strict=True)))

    def errors(self, poses: np.ndarray) -> np.ndarray:
        errors = relative(poses[self.first], poses[self.second]) - self.step
        errors[:, 2] = wrapped(errors[:, 2])
        return errors

    def chi_square(self, poses: np.ndarray) -> np.ndarray:
        errors = self.errors(poses)
        return np.einsum("ei,eij,ej->e", errors, self.information, errors)

    def weights(self, poses: np.ndarray) -> np.ndarray:
        """By Geman and McClure's loss."""
        return np.where(self.doubtful, (1 + self.chi_square(poses) / OUTLIER) ** -2, 1.0)


def optimise(poses: np.ndarray, edges: Edges, iterations: int = 10) -> np.ndarray:
    """The first pose stays where it is."""
    poses = poses.copy()
    for _ in range(iterations if len(poses) > 1 else 0):
        jacobian, errors = _linearised(poses, edges)
        change = _factors(jacobian).solve(-(jacobian.T @ errors)).reshape(-1, 3)
        poses[1:] += change
        if np.abs(change).max() < 2e-3:
            break
    return poses


def deviations(poses: np.ndarray, edges: Edges, rng: np.random.Generator) -> np.ndarray:
    """Of each pose's x, y and yaw, given the first. Inverting the whole matrix would take quadratic time."""
    variance = np.zeros_like(poses)
    if len(poses) > 1:
        jacobian, _ = _linearised(poses, edges)
        factors = _factors(jacobian)
        for _ in range(DRAWS):
            draw = factors.solve(jacobian.T @ rng.standard_normal(jacobian.shape[0]))
            variance[1:] += draw.reshape(-1, 3) ** 2
    return np.sqrt(variance / DRAWS)


def _factors(jacobian: sparse.csc_array) -> Any:
    normal = (jacobian.T @ jacobian).tocsc()
    return splu(normal, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})


def _linearised(poses: np.ndarray, edges: Edges) -> tuple[sparse.csc_array, np.ndarray]:
    """The whitened errors, and their derivatives by every pose but the first."""
    ahead, left, _ = relative(poses[edges.first], poses[edges.second]).T
    cos, sin, zero = np.cos(poses[edges.first, 2]), np.sin(poses[edges.first, 2]), np.zeros(len(ahead))
    blocks = np.array(
        [
            [-cos, -sin, left, cos, sin, zero],
            [sin, -cos, -ahead, -sin, cos, zero],
            [zero, zero, zero - 1, zero, zero, zero + 1],
        ]
    ).transpose(2, 0, 1)
    roots = np.linalg.cholesky(edges.information + 1e-6 * np.eye(3)).transpose(0, 2, 1)
    roots = roots * np.sqrt(edges.weights(poses))[:, None, None]
    columns = np.hstack([3 * nodes[:, None] + np.arange(3) for nodes in (edges.first, edges.second)])
    entries = (roots @ blocks).ravel(), columns.repeat(3, axis=0).ravel(), np.arange(0, blocks.size + 1, 6)
    jacobian = sparse.csr_array(entries, shape=(3 * len(ahead), poses.size)).tocsc()[:, 3:]
    return jacobian, (roots @ edges.errors(poses)[..., None]).ravel()
