"""Hydra's Optuna sweeper and Ray launcher: batches of a trial for each core, on one Ray."""

import json
import sys
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

import hydra
import ray
from hydra.core.hydra_config import HydraConfig
from job import HIGH, LOW, NEIGHBOURS, accuracy, run
from local_ray import cores, scores, shared


def search(job, cell, splits, seed):
    reference, folder = shared(job), Path(mkdtemp(dir=Path.cwd()))

    @hydra.main(version_base="1.3")
    def sweep(config):
        params = {name: value or None for name, value in config.items()}
        score = accuracy(ray.get(reference), cell, params, splits)
        # The sweeper hands back only the best trial.
        (folder / f"{HydraConfig.get().job.num}.json").write_text(json.dumps([params, score]))
        return score

    overrides = [
        "hydra/sweeper=optuna",
        "hydra/launcher=ray",
        "hydra/hydra_logging=disabled",
        "hydra/job_logging=disabled",
        "hydra.output_subdir=null",
        f"hydra.sweep.dir='{folder}'",
        "hydra.sweeper.direction=maximize",
        f"hydra.sweeper.sampler.seed={seed}",
        f"hydra.sweeper.n_trials={job.trials}",
        f"hydra.sweeper.n_jobs={cores()}",
        f"+energy=interval({LOW},{HIGH})",
    ]
    if cell[0] == "f2dpca":  # 0 stands for None, which the sweeper cannot pass on
        overrides.append(f"+k={','.join(str(k or 0) for k in NEIGHBOURS)}")
    with patch.object(sys, "argv", [__file__, "--multirun", *overrides]):
        sweep()
    return [json.loads((folder / f"{trial}.json").read_text()) for trial in range(job.trials)]


if __name__ == "__main__":
    run(search, scores)
