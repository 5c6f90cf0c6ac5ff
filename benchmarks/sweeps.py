"""Whole sweeps beside the scripts that they replace.

    SWEEP_DATA=... python benchmarks/sweeps.py [ROW...] [--repeats N]

Each side is one process from an empty workspace, with the same cores, splits, search space and
trial count. The sides take turns, and medians are compared.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import numpy as np

from sweep.config.composer import Composer
from sweep.config.job import read_job
from sweep.plan import plan
from sweep.tracking.settings import ENVIRONMENT

PEERS = {"Optuna + scikit-learn": Path(__file__).with_name("peers") / "optuna_sklearn.py"}
FIVE, THREE = ("none", "2dpca", "2dsvd", "2dfda", "f2dpca"), ("knn", "cma", "svm")
YALE_B = Path(os.environ.get("SWEEP_DATA", ""), "mat", "YaleB_32x32.mat").resolve()


@dataclass
class Row:
    tune: str
    trials: int = 0
    projections: tuple = ("2dfda",)
    classifiers: tuple = ("svm",)
    data: tuple = ("dataset=orl",)

    @property
    def overrides(self):
        fixed = {"svm": "classifier.C=1", "knn": "classifier.k=1"}
        return [
            *self.data,
            f"projection={','.join(self.projections)}",
            f"classifier={','.join(self.classifiers)}",
            *(fixed[name] for name in self.classifiers if name in fixed),
            f"tune={self.tune}",
            *[f"tune.trials={self.trials}"] * bool(self.trials),
        ]


ROWS = {
    "flat": Row("flat", 100),
    "nested": Row("nested", 100),
    "yaleb": Row("flat", 100, data=("dataset=custom", f"dataset.path={YALE_B}", "protocol=kfold")),
    "grid": Row("nested", 50, FIVE, THREE),
    "untuned": Row("none", 0, FIVE, THREE),
}


def prepare(row, folder):
    """Write the images and splits for the peers, which are thus spared the loading."""
    cell = plan(read_job(Composer(), row.overrides, True).cells)[0][-1]

    def indices(parts):
        return [[part.split.train.tolist(), part.split.test.tolist()] for part in parts]

    splits = {"outer": indices(cell.outer), "inner": list(map(indices, cell.inner))}
    job = vars(row) | splits | {"labels": cell.faces.labels.tolist()}
    (folder / "job.json").write_text(json.dumps(job))
    np.save(folder / "images.npy", cell.faces.images.astype(float))


def timed(command, home):
    variables = os.environ | ENVIRONMENT | {"XDG_CACHE_HOME": str(home / "cache")}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=home, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start, done.stdout


def ours(row, home):
    command = [sys.executable, "-m", "sweep", *row.overrides, f"home={home}", "out=out", "-m"]
    seconds, _ = timed(command, home)
    with (home / "out" / "results.csv").open(encoding="utf-8-sig") as file:
        return seconds, fmean(float(result["accuracy"]) for result in csv.DictReader(file))


def peer(script, job, home):
    seconds, printed = timed([sys.executable, script, job, home], home)
    return seconds, fmean(json.loads(printed.splitlines()[-1]).values())


def measure(row, repeats):
    """Each side's median seconds and its accuracy, averaged over the cells."""
    runs = defaultdict(list)
    with TemporaryDirectory() as job:
        prepare(row, Path(job))
        for _ in range(repeats):
            with TemporaryDirectory() as home:
                runs["sweep"].append(ours(row, Path(home)))
                runs["sweep, stored"].append(ours(row, Path(home)))
            for name, script in PEERS.items():
                with TemporaryDirectory() as home:
                    runs[name].append(peer(script, job, Path(home)))
    return {side: tuple(map(median, zip(*each, strict=True))) for side, each in runs.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", default=["flat"], help=", ".join(ROWS))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| Work | sweep | Again, stored | Fastest peer | Ratio | Accuracy, sweep / peer |")
    print("|---|---|---|---|---|---|")
    for name in arguments.rows:
        sides = measure(ROWS[name], arguments.repeats)
        fastest = min(PEERS, key=sides.get)
        (seconds, accuracy), (theirs, their_accuracy) = sides["sweep"], sides[fastest]
        print(
            f"| {name} | {seconds:.1f} s | {sides['sweep, stored'][0]:.1f} s "
            f"| {theirs:.1f} s ({fastest}) | {theirs / seconds:.1f}x "
            f"| {accuracy:.2%} / {their_accuracy:.2%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
