"""A fitted model with its preprocessing, saved as a folder of `model.json` and `arrays.npz`."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from . import classifiers, projections, state
from .arrays import Floats
from .candidate import Candidate
from .data import Preprocessing
from .errors import InputError
from .estimator import Estimator
from .paths import typed_path
from .sharing import Fold

FORMAT = 1


@dataclass(frozen=True)
class Model:
    """Names the person in raw images."""

    preprocessing: Preprocessing
    projection: projections.Projection
    classifier: classifiers.Classifier
    people: list[str]
    generated: bool = False  # whether it was trained on generated faces

    def predict(self, images: Sequence[Any] | NDArray[Any]) -> NDArray[np.str_]:
        """A name for each image: a Pillow image or an array, grey or colour, of any size."""
        return self.predict_preprocessed(self.preprocessing.apply(images))

    def save(self, folder: Path) -> None:
        arrays: state.Arrays = {}
        description = {
            "format": FORMAT,
            "people": self.people,
            "generated": self.generated,
            "preprocessing": asdict(self.preprocessing),
            "projection": _describe(self.projection, arrays),
            "classifier": _describe(self.classifier, arrays),
        }
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(folder / "arrays.npz", allow_pickle=False, **arrays)
        (folder / "model.json").write_text(json.dumps(description), encoding="utf-8")

    def predict_preprocessed(self, images: Floats) -> NDArray[np.str_]:
        """A name for each image that `preprocessing` has been applied to."""
        codes = self.classifier.predict(self.projection.transform(images))
        return np.take(self.people, codes)


def fit_steps(
    fold: Fold, candidates: Sequence[Candidate]
) -> list[tuple[projections.Projection, classifiers.Classifier]]:
    """Each candidate's estimators, fitted on the fold's training images."""
    images, labels = fold.images[fold.split.train], fold.labels[fold.split.train]
    return [
        (p := fold.projection(c), c.classifier.build().fit(p.transform(images), labels))
        for c in candidates
    ]


def load_model(folder: str | Path, code: str | Path | None = None) -> Model:
    """Read a saved model. Nothing in its files is run as code.

    A model of your own class loads only if `code` names the folder that holds its module.
    """
    folder = typed_path(folder)
    folder = next(folder.glob("data/*/model.json"), folder / "model.json").parent  # MLflow's layout
    try:
        saved = json.loads((folder / "model.json").read_bytes())
        if saved["format"] > FORMAT:
            raise InputError(f"the model {folder} was saved by a later sweep; upgrade to read it")
        with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
            return Model(
                Preprocessing(**saved["preprocessing"]),
                _rebuild(saved["projection"], projections, arrays, code),
                _rebuild(saved["classifier"], classifiers, arrays, code),
                saved["people"],
                saved["generated"],
            )
    except InputError:
        raise
    except (OSError, EOFError, BadZipFile, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder} is not a whole sweep model ({error}); "
            "give a folder from the `model` column of results.csv"
        ) from error


def _describe(estimator: Estimator, arrays: state.Arrays) -> dict[str, Any]:
    kind = type(estimator)
    return {
        "class": kind.__name__,
        "module": None if kind.__module__.startswith(f"{__package__}.") else kind.__module__,
        "params": estimator.get_params(),
        "state": state.export(estimator, arrays),
    }


def _rebuild(saved: dict[str, Any], family: Any, arrays: Any, code: str | Path | None) -> Any:
    name, module = saved["class"], saved["module"]
    kind = getattr(_own_module(module, code) if module else family, name, None)
    if not (isinstance(kind, type) and issubclass(kind, Estimator)):
        raise ValueError(f"no method is called {name}")
    estimator = kind(**saved["params"])
    state.restore(estimator, saved["state"], arrays)
    return estimator


def _own_module(name: str, code: str | Path | None) -> ModuleType:
    folder = None if code is None else str(typed_path(code).resolve())
    if folder is None or not PathFinder.find_spec(name.partition(".")[0], [folder]):
        raise InputError(
            f"this model needs your module {name}; name the folder that holds it, with --code "
            "for predict, code= for load_model, or SWEEP_CODE for MLflow"
        )
    sys.path.insert(0, folder)
    try:
        return import_module(name)
    finally:
        sys.path.remove(folder)
