"""Array types, and the checks that every estimator applies to its input."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]

# gram(rows, columns) gives the inner products between those training images.
Gram = Callable[[Ints | slice, Ints | slice], Floats]
ALL = slice(None)

CHUNK = 2**24  # numbers in a temporary array: 128 MB of float64


def as_stack(X: ArrayLike, shape: tuple[int, ...] | None = None, vectors: bool = False) -> Floats:
    """Return X as finite float64 of shape (n, height, width), or (n, features) if `vectors`.

    `shape` is what one item must look like, once an estimator is fitted.
    """
    stack = np.asarray(X, dtype=np.float64)
    if shape is not None and stack.shape[1:] != shape:
        raise InputError(
            f"expected an array of shape (n, {', '.join(map(str, shape))}), as in training; "
            f"got {stack.shape}"
        )
    if stack.ndim not in ((2, 3) if vectors else (3,)) or not stack.size:
        raise InputError(f"expected images of shape (n, height, width); got {stack.shape}")
    if not np.isfinite(stack).all():
        raise InputError("the images contain NaN or infinity")
    return stack


def encode(y: ArrayLike | None, n: int) -> tuple[NDArray[Any], Ints]:
    """Return the sorted classes among n labels, and each label's index into them."""
    labels = np.asarray(y)
    if labels.shape != (n,):
        raise InputError(f"expected {n} labels, one per image; got shape {labels.shape}")
    classes, codes = np.unique(labels.tolist() if labels.dtype == object else labels, False, True)
    if len(classes) < 2:
        raise InputError("training needs images of at least two people")
    return classes, codes


def flat(X: Floats) -> Floats:
    """One row per image."""
    return X.reshape(len(X), -1)


def chunks(n: int, width: int) -> Iterator[slice]:
    """Slices of range(n) such that `width` numbers per item make a temporary of bounded size."""
    step = max(1, CHUNK // max(1, width))
    return (slice(start, min(start + step, n)) for start in range(0, n, step))


def squared_norms(vectors: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", vectors, vectors))


def squared_distances(products: Floats, row_norms: Floats, column_norms: Floats) -> Floats:
    distances = row_norms[:, None] + column_norms - 2 * products
    return np.maximum(distances, 0, out=distances)
