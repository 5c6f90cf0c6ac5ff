"""A projection of your own, beside the YAML file that names it: projection/diapca.yaml."""

import numpy as np

import sweep


class DiagonalPCA(sweep.Projection):
    """2DPCA with axes learned from sheared images, whose columns mix rows and columns.

    In the manner of Zhang, Zhou and Chen 2006. Row i moves `shear` * i pixels to the left.
    """

    def __init__(self, energy=0.9, components=None, shear=1):
        super().__init__(energy, components)
        self.shear = shear

    def _decompose(self, X, codes):
        """Every axis, best first, from images (n, height, width) and their people's numbers."""
        _, height, width = X.shape
        columns = (np.arange(width) + self.shear * np.arange(height)[:, None]) % width
        sheared = np.take_along_axis(X - X.mean(axis=0), columns[None], axis=2)
        rows = sheared.reshape(-1, width)
        values, axes = np.linalg.eigh(rows.T @ rows)
        return [(values[::-1], axes[:, ::-1])]

    def _project(self, X):
        """The features on the axes that were kept: (n, height, axes)."""
        return X @ self.axes_[0]
