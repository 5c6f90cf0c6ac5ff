"""The linear support vector machine."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from ..arrays import ALL, Floats, Gram, chunks
from ..limits import POSITIVE, Limit
from .base import ProductClassifier

# Past this many images the Gram matrix exceeds 1 GB, and libsvm computes products as it goes.
LARGEST_GRAM = 11_000


class SVM(ProductClassifier):
    """A linear SVM for each pair of people, and a vote. Ergin et al. 2021, Eq. 21.

    libsvm solves it. As there, a tied vote goes to the class that sorts first.
    """

    limits: ClassVar[Mapping[str, Limit]] = {"C": POSITIVE}

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def product_scores(self, products: Floats, norms: Floats) -> Floats:
        parts = chunks(len(products), len(self.classes_) ** 2)
        return np.concatenate([self._votes(products[part][:, self.support_]) for part in parts])

    def _learn(self, gram: Gram) -> None:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            if len(self.codes_) <= LARGEST_GRAM:
                svc = SVC(C=self.C, kernel="precomputed").fit(gram(ALL, ALL), self.codes_)
            else:
                svc = SVC(C=self.C, kernel="linear").fit(self.gallery_, self.codes_)
        sign = -1 if len(self.classes_) == 2 else 1  # scikit-learn negates the two-class model
        self.support_, self.support_counts_ = svc.support_, svc.n_support_
        self.dual_, self.intercepts_ = sign * svc.dual_coef_, sign * svc.intercept_

    def _votes(self, products: Floats) -> Floats:
        """How many of its duels each class wins, from products with the support vectors."""
        count = len(self.classes_)
        ends = np.cumsum(self.support_counts_)
        # pull[i, :, j]: what class i's vectors add to its duel with the j-th of the other classes
        pull = np.stack(
            [
                products[:, start:end] @ self.dual_[:, start:end].T
                for start, end in zip(ends - self.support_counts_, ends, strict=True)
            ]
        )
        first, second = np.triu_indices(count, 1)
        margins = pull[first, :, second - 1] + pull[second, :, first] + self.intercepts_[:, None]
        winners = np.where(margins > 0, first[:, None], second[:, None])
        cells = winners + count * np.arange(len(products))
        votes = np.bincount(cells.ravel(), minlength=count * len(products))
        return votes.reshape(-1, count).astype(float)
