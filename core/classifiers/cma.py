"""The common matrix approach."""

from math import prod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ..arrays import Floats, Gram, Ints, as_stack, encode, flat, squared_norms
from ..errors import InputError, Unsuitable
from .base import ProductClassifier

# Directions this much weaker than the images are rounding error, as between repeated images.
RANK_TOLERANCE = 1e-12


class CMA(ProductClassifier):
    """The class whose affine hull is nearest. Ergin et al. 2021, Eq. 14 to 20.

    What is left of a probe after removing a class's difference subspace, less that class's
    common matrix, is the probe's offset from the hull. Each class is learned from its own
    images alone, so `enrol` refits no other.
    """

    def enrol(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Add images of new or known people."""
        check_is_fitted(self)
        vectors = flat(as_stack(X, self.input_shape_, vectors=True))
        new = np.asarray(y)
        if new.shape != (len(vectors),):
            raise InputError(f"expected {len(vectors)} labels, one per image; got {new.shape}")
        gallery = np.concatenate([self.gallery_, vectors])
        classes, codes = encode([*self.classes_[self.codes_].tolist(), *new], len(gallery))
        known = dict(zip(self.classes_.tolist(), self.hulls_, strict=True))
        changed = set(codes[-len(vectors) :])
        hulls = []
        for code, label in enumerate(classes.tolist()):
            if code in changed or label not in known:
                own = gallery[codes == code]
                hulls.append(self._hull(own @ own.T))
            else:
                hulls.append(known[label])
        self.gallery_, self.norms_ = gallery, squared_norms(gallery)
        self.classes_, self.codes_, self.hulls_ = classes, codes, hulls
        return self

    def product_scores(self, products: Floats, norms: Floats) -> Floats:
        scores = np.empty((len(products), len(self.classes_)))
        for code, (rows, (basis, with_mean)) in enumerate(
            zip(self._members(), self.hulls_, strict=True)
        ):
            own = products[:, rows]
            to_mean = norms - 2 * own.mean(axis=1) + with_mean.mean()
            scores[:, code] = squared_norms((own - with_mean) @ basis) - to_mean
        return scores

    def _learn(self, gram: Gram) -> None:
        self.hulls_ = [self._hull(gram(rows, rows)) for rows in self._members()]

    def _members(self) -> list[Ints]:
        order = np.argsort(self.codes_, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.codes_))[:-1])

    def _hull(self, gram: Floats) -> tuple[Floats, Floats]:
        """One class's difference subspace, and each of its images' product with their mean.

        The subspace comes as the weights (images, rank) that combine the images into an
        orthonormal basis of it.
        """
        with_mean = gram.mean(axis=0)
        values, vectors = np.linalg.eigh(gram - with_mean - with_mean[:, None] + with_mean.mean())
        spanned = values > RANK_TOLERANCE * np.trace(gram)
        if spanned.sum() >= prod(self.input_shape_):
            raise Unsuitable(
                f"one person's {len(gram)} images span all {prod(self.input_shape_)} features, "
                "so CMA puts every image at distance zero; keep more axes"
            )
        basis = vectors[:, spanned] / np.sqrt(values[spanned])
        return basis - basis.mean(axis=0), with_mean
