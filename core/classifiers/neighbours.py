"""Nearest-neighbour classifiers."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from ..arrays import Floats, Gram, chunks, squared_distances, squared_norms
from ..errors import Unsuitable
from ..limits import Limit, one_of, whole
from ..memberships import nearest
from .base import ProductClassifier


class KNN(ProductClassifier):
    """A vote of the k nearest training images. A tie goes to the class with the nearest one.

    `metric` is "frobenius" (Ergin et al. 2021, Eq. 11) or "columns", the sum of the Euclidean
    distances between the feature matrices' columns (Yang et al. 2004).
    """

    limits: ClassVar[Mapping[str, Limit]] = {
        "k": whole(1),
        "metric": one_of("frobenius", "columns"),
    }

    def __init__(self, k: int = 1, metric: str = "frobenius") -> None:
        self.k = k
        self.metric = metric

    @property
    def needs_only_products(self) -> bool:
        return self.metric == "frobenius"

    def product_scores(self, products: Floats, norms: Floats) -> Floats:
        return self._vote(squared_distances(products, norms, self.norms_))

    def _learn(self, gram: Gram) -> None:
        if self.k > len(self.codes_):
            raise Unsuitable(f"k={self.k} is more than the {len(self.codes_)} training images")

    def _scores(self, X: Floats) -> Floats:
        if self.needs_only_products or X.ndim == 2:
            return super()._scores(X)
        gallery = self.gallery_.reshape(-1, *self.input_shape_)
        parts = chunks(len(X), len(gallery))
        return np.concatenate([self._vote(column_distances(X[part], gallery)) for part in parts])

    def _vote(self, distances: Floats) -> Floats:
        """Votes, less up to half a vote for how far each class's nearest image is."""
        order = np.argsort(self.codes_, kind="stable")
        starts = np.searchsorted(self.codes_[order], np.arange(len(self.classes_)))
        closest = np.minimum.reduceat(distances[:, order], starts, axis=1)
        scores: Floats = -0.5 * closest / closest.max(axis=1, keepdims=True).clip(min=1e-300)
        voters = self.codes_[nearest(distances, self.k)]
        np.add.at(scores, (np.arange(len(scores))[:, None], voters), 1)
        return scores


def column_distances(probes: Floats, gallery: Floats) -> Floats:
    """The summed distances between matching columns: (m, h, d), (n, h, d) -> (m, n)."""
    total = np.zeros((len(probes), len(gallery)))
    for a, b in zip(probes.transpose(2, 0, 1), gallery.transpose(2, 0, 1), strict=True):
        total += np.sqrt(squared_distances(a @ b.T, squared_norms(a), squared_norms(b)))
    return total
