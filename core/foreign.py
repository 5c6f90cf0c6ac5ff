"""Adapters that give any scikit-learn style estimator the interface of sweep's own."""

import random
import sys
from copy import deepcopy
from dataclasses import dataclass
from inspect import signature
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from .arrays import Floats, Ints, flat
from .candidate import Params, Step, locate
from .classifiers import Classifier
from .errors import TrainingFailed
from .estimator import Estimator
from .outcomes import Failure
from .projections.base import Basis, Projection


class Adapter(Estimator):
    """Fits a copy of `estimator` on one flat row per image, as scikit-learn does.

    It is given matrices instead if its tags ask for them, or if it raises on rows and is not
    `stock`. That order is the safe one: code for matrices fails on rows at its first use of a third
    axis, whereas code for rows often runs on matrices, and means something else.
    """

    action: ClassVar[str]

    def __init__(self, estimator: Any = None, seed: int = 0, stock: bool = False) -> None:
        self.estimator = estimator
        self.seed = seed
        self.stock = stock

    def check_params(self) -> None:
        for name in ("fit", self.action):
            if not hasattr(self.estimator, name):
                raise TypeError(f"{type(self.estimator).__name__} has no {name} method")
        if hasattr(self.estimator, "_parameter_constraints"):
            self.estimator._validate_params()

    def _learn(self, X: Floats, codes: Ints) -> None:
        tagged = isinstance(self.estimator, BaseEstimator)
        rows = not (tagged and get_tags(self.estimator).input_tags.three_d_array)
        try:
            self._attempt(X, codes, rows)
        except MemoryError:
            raise
        except Exception as first:
            if self.stock or not rows or X.ndim == 2:
                raise
            try:
                self._attempt(X, codes, rows=False)
            except MemoryError:
                raise
            except Exception as second:
                on_rows, on_matrices = Failure.of(first).reason, Failure.of(second).reason
                if on_rows == on_matrices:
                    raise
                raise TrainingFailed(
                    f"given a flat row per image, {on_rows}; given matrices, {on_matrices}"
                ) from second

    def _attempt(self, X: Floats, codes: Ints, rows: bool) -> None:
        _seed_everything(self.seed)
        self.rows_, self.fitted_ = rows, deepcopy(self.estimator)
        self.fitted_.fit(self._given(X), codes.copy())
        self._apply(X[:2])

    def _given(self, X: Floats) -> Floats:
        """A copy, since the estimator may write in it."""
        return (flat(X) if self.rows_ else X).copy()

    def _apply(self, X: Floats) -> Any:
        _seed_everything(self.seed)
        output = getattr(self.fitted_, self.action)(self._given(X))
        output = output.toarray() if issparse(output) else np.asarray(output)
        if output.shape[:1] != (len(X),):
            raise TrainingFailed(f"{self.action} gave shape {output.shape} for {len(X)} images")
        return output


class AdaptedProjection(Adapter, Projection):
    action = "transform"
    sizing = ()
    supervised = True

    def _decompose(self, X: Floats, codes: Ints) -> list[Basis]:
        self._learn(X, codes)
        return []

    def _project(self, X: Floats) -> Floats:
        features = np.asarray(self._apply(X), dtype=np.float64)
        if not np.isfinite(features).all():
            raise TrainingFailed("transform gave NaN or infinity")
        return features if features.ndim == 3 else flat(features)


class AdaptedClassifier(Adapter, Classifier):
    """`predict` decides. Any finer scores only order the runners-up."""

    action = "predict"

    def rank_scores(self, X: Floats, scores: Floats) -> Floats | None:
        for name in ("decision_function", "predict_proba"):
            if hasattr(self.fitted_, name):
                finer = np.asarray(getattr(self.fitted_, name)(self._given(X)), dtype=float)
                if finer.shape == scores.shape and not np.isnan(finer).any():
                    return np.where(scores > 0, np.inf, finer)
        return None

    def _fit(self, X: Floats, codes: Ints) -> None:
        self._learn(X, codes)

    def _scores(self, X: Floats) -> Floats:
        chosen = self._apply(X).reshape(-1, 1) == np.arange(len(self.classes_))
        if len(chosen) != len(X) or not chosen.any(axis=1).all():
            raise TrainingFailed(
                "predict must give each image one of the labels that fit was given"
            )
        return np.asarray(chosen, dtype=float)


# For each group: its base class, the methods that a sweep goes round, and its adapter.
GROUPS: dict[str, tuple[type, tuple[str, ...], type[Adapter]]] = {
    "projection": (Projection, ("fit", "fit_transform"), AdaptedProjection),
    "classifier": (Classifier, ("fit", "predict", "class_scores"), AdaptedClassifier),
}


@dataclass(frozen=True)
class AdaptedStep(Step):
    group: str
    seed: int

    @property
    def kind(self) -> Any:
        return GROUPS[self.group][2]

    def build(self) -> Any:
        _seed_everything(self.seed)
        stock = self.target.startswith("sklearn.")
        return self.kind(locate(self.target)(**self.params), self.seed, stock)


def step_for(group: str, target: str, params: Params, seed: int) -> Step:
    """The step that makes `target`, with the sweep's seed where it has no `random_state`.

    A subclass of sweep's own that replaces a method which a sweep would go round is adapted too.
    """
    origin, (base, bypassed, _) = locate(target), GROUPS[group]
    declared = signature(origin).parameters.get("random_state")
    if params.get("random_state", declared.default if declared else 0) is None:
        params = params | {"random_state": seed}
    if isinstance(origin, type) and issubclass(origin, base):
        authors = {getattr(origin, name).__module__.partition(".")[0] for name in bypassed}
        if authors <= {"sweep", "sklearn"}:
            return Step(target, params)
    return AdaptedStep(target, params, group, seed)


def _seed_everything(seed: int) -> None:
    """For estimators that draw from a global generator."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
