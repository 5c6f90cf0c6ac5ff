"""What every peer script has in common: the data, the splits, the pipelines and the logging.

The projections and CMA are sweep's own estimators, so that no peer is slowed by a worse copy of
the mathematics. The other classifiers are scikit-learn's.
"""

import json
import sys
import time
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import sweep

LOW, HIGH = 0.5, 0.99
NEIGHBOURS = [None, 1, 3, 9]  # as in conf/projection/f2dpca.yaml
PROJECTIONS = {
    "none": sweep.Identity,
    "2dpca": sweep.TwoDPCA,
    "2dsvd": sweep.TwoDSVD,
    "2dfda": sweep.TwoDFDA,
    "f2dpca": sweep.FuzzyTwoDPCA,
}
CLASSIFIERS = {
    "knn": lambda: KNeighborsClassifier(1, algorithm="brute"),
    "cma": sweep.CMA,
    "svm": lambda: SVC(kernel="linear"),
}


def flatten(features):
    return features.reshape(len(features), -1)


def pipeline(cell, params):
    projection, classifier = PROJECTIONS[cell[0]](**params), CLASSIFIERS[cell[1]]()
    return make_pipeline(projection, FunctionTransformer(flatten), classifier)


@dataclass(eq=False)
class Job:
    """Read from the folder that benchmarks/sweeps.py prepared, with the images already loaded."""

    folder: Path

    def __post_init__(self):
        spec = json.loads((self.folder / "job.json").read_text())
        self.tune, self.trials = spec["tune"], spec["trials"]
        self.cells = list(product(spec["projections"], spec["classifiers"]))
        self.outer = [tuple(map(np.array, split)) for split in spec["outer"]]
        self.inner = [[tuple(map(np.array, split)) for split in fold] for fold in spec["inner"]]
        self.images = np.load(self.folder / "images.npy")
        self.labels = np.array(spec["labels"])


def cross_validated(job, cell, params, splits, cores=None):
    """A fit that fails, as CMA's does on very few features, scores 0."""
    model, data = pipeline(cell, params), (job.images, job.labels)
    try:
        return cross_val_score(model, *data, cv=splits, n_jobs=cores, error_score=0)
    except ValueError as error:
        if "fits failed" not in str(error):
            raise
        return np.zeros(len(splits))


def accuracy(job, cell, params, splits):
    """A trial's score, on one core."""
    return pooled(cross_validated(job, cell, params, splits), splits)


def run(search, scores):
    """Evaluate every cell, log to MLflow, and print each cell's accuracy as JSON.

    `search(job, cell, splits, seed)` gives (params, accuracy) for each trial, and
    `scores(job, cell, params, splits)` the accuracy on each split.
    """
    import mlflow
    from mlflow.entities import Metric, Param

    job, home = Job(Path(sys.argv[1])), Path(sys.argv[2])
    mlflow.set_tracking_uri(f"sqlite:///{home}/mlflow.db")
    client = mlflow.MlflowClient()
    experiment = client.create_experiment("peer", str(home / "artifacts"))

    def log(run_id, params, metrics):
        now = int(time.time() * 1000)
        client.log_batch(
            run_id,
            [Metric(name, value, now, step) for name, step, value in metrics],
            [Param(name, str(value)) for name, value in params.items()],
        )

    def best(trials):
        return max(trials, key=lambda trial: (trial[1], -trial[0]["energy"]))[0]

    found = {}
    for cell in job.cells:
        tuned = job.tune != "none" and cell[0] != "none"
        trials = search(job, cell, job.outer, 0) if tuned else []
        chosen = best(trials) if tuned else {}
        if tuned and job.tune == "nested":
            folds = [
                scores(job, cell, best(search(job, cell, inner, seed)), [outer])[0]
                for seed, (outer, inner) in enumerate(zip(job.outer, job.inner, strict=True), 1)
            ]
        else:
            folds = scores(job, cell, chosen, job.outer)
        found[" + ".join(cell)] = overall = pooled(folds, job.outer)
        with mlflow.start_run(experiment_id=experiment, run_name=" + ".join(cell)) as parent:
            tags = {"mlflow.parentRunId": parent.info.run_id}
            for params, value in trials:
                child = client.create_run(experiment, tags=tags).info.run_id
                log(child, params, [("accuracy", 0, value)])
                client.set_terminated(child)
            per_fold = [("fold_accuracy", step, value) for step, value in enumerate(folds)]
            log(parent.info.run_id, chosen, [("accuracy", 0, overall), *per_fold])
            mlflow.sklearn.log_model(
                pipeline(cell, chosen).fit(job.images, job.labels),
                name="model",
                serialization_format="cloudpickle",
                pip_requirements=["scikit-learn"],
            )
    print(json.dumps(found))


def pooled(accuracies, splits):
    return float(np.average(accuracies, weights=[len(test) for _, test in splits]))
