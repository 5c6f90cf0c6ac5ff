"""Ray Tune with OptunaSearch: a trial on each core, in reused actors, with no logs of its own."""

import os
from pathlib import Path

import optuna
import ray
from job import HIGH, LOW, NEIGHBOURS, accuracy, run
from local_ray import cores, scores, shared
from ray import tune
from ray.tune.search.optuna import OptunaSearch

os.environ |= {"TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1", "TUNE_GLOBAL_CHECKPOINT_S": "inf"}


def search(job, cell, splits, seed):
    reference = shared(job)

    class Trial(tune.Trainable):
        def step(self):
            return {"score": accuracy(ray.get(reference), cell, self.config, splits), "done": True}

        def reset_config(self, config):
            return True

    space = {"energy": tune.uniform(LOW, HIGH)}
    if cell[0] == "f2dpca":
        space["k"] = tune.choice(NEIGHBOURS)
    results = tune.Tuner(
        Trial,
        param_space=space,
        tune_config=tune.TuneConfig(
            metric="score",
            mode="max",
            search_alg=OptunaSearch(sampler=optuna.samplers.TPESampler(seed=seed)),
            num_samples=job.trials,
            max_concurrent_trials=cores(),
            reuse_actors=True,
        ),
        run_config=tune.RunConfig(
            storage_path=str(Path("tune").resolve()),
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            verbose=0,
        ),
    ).fit()
    return [(result.config, result.metrics["score"]) for result in results]


if __name__ == "__main__":
    run(search, scores)
