"""The two eigenproblems, with descending eigenvalues, unit axes and fixed signs."""

import numpy as np
from scipy.linalg import eigh

from ..arrays import Floats
from .base import Basis

RIDGE = 1e-8


def principal_axes(scatter: Floats) -> Basis:
    """The eigenvalues and orthonormal eigenvectors of a scatter matrix."""
    return _descending(*np.linalg.eigh(scatter))


def fisher_axes(between: Floats, within: Floats) -> Basis:
    """Solve between @ axis = value * within @ axis, as a symmetric generalised problem.

    A singular `within` (constant columns, one image per person) gets a ridge of `RIDGE` times
    the mean eigenvalue of the total scatter. A regular one is left as it is.
    """
    ridge = RIDGE * (np.trace(between + within) / len(within) or 1.0)
    if np.linalg.eigvalsh(within)[0] < ridge:
        within = within + ridge * np.eye(len(within))
    values, axes = eigh(between, within)
    return _descending(values, axes / np.linalg.norm(axes, axis=0))


def _descending(values: Floats, axes: Floats) -> Basis:
    axes = axes[:, ::-1]
    largest = axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]
    return np.maximum(values[::-1], 0), axes * np.sign(largest)
