"""results.csv, folds.csv and predictions.csv."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from .files import atomic
from .records import Cell, Dataset, Manifest, Result

Row = dict[str, Any]

CELL = ("dataset", "projection", "classifier", "protocol", "tune", "variant", "generated")
FIGURES = (
    "accuracy",
    "spread",
    "balanced_accuracy",
    "shape",
    "features",
    "train_ms_per_image",
    "test_ms_per_image",
)
RESULTS = (*CELL, "status", *FIGURES, "params", "model", "run_id", "reason")
FOLDS = (*CELL, "fold", "accuracy", "params", "shape", "train_images", "test_images")
PREDICTIONS = (*CELL, "fold", "image", "person", "predicted", "correct", "rank")


def write_tables(out: Path, manifest: Manifest, results: Sequence[Result]) -> None:
    datasets = {dataset.key: dataset for dataset in manifest.datasets}
    _write(out / "results.csv", RESULTS, map(result_row, results))
    _write(out / "folds.csv", FOLDS, (row for result in results for row in _folds(result)))
    _write(
        out / "predictions.csv",
        PREDICTIONS,
        (row for result in results for row in _predictions(result, datasets[result.cell.data])),
    )


def result_row(result: Result) -> Row:
    row = _names(result.cell) | {
        name: getattr(result, name) for name in ("status", "model", "run_id", "reason")
    }
    if result.status == "ok":
        row |= {name: getattr(result, name) for name in FIGURES}
        row["params"] = json.dumps(result.chosen)
    return row


def _folds(result: Result) -> Iterator[Row]:
    for number, fold in enumerate(result.folds, 1):
        yield _names(result.cell) | {
            "fold": number,
            "accuracy": fold.accuracy,
            "params": json.dumps(fold.params),
            "shape": "x".join(map(str, fold.shape)),
            "train_images": fold.train_size,
            "test_images": len(fold.test),
        }


def _predictions(result: Result, dataset: Dataset) -> Iterator[Row]:
    names = _names(result.cell)
    for number, fold in enumerate(result.folds, 1):
        for image, truth, predicted, rank in zip(
            fold.test, fold.truth, fold.predictions, fold.ranks, strict=True
        ):
            yield names | {
                "fold": number,
                "image": dataset.names[image],
                "person": dataset.people[truth],
                "predicted": dataset.people[predicted],
                "correct": truth == predicted,
                "rank": rank,
            }


def _names(cell: Cell) -> Row:
    variant = json.dumps(cell.variant, ensure_ascii=False) if cell.variant else ""
    return {name: getattr(cell, name) for name in CELL} | {"variant": variant}


def _write(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with atomic(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_as_text(row.get(column)) for column in columns] for row in rows)


def _as_text(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if formula else value
