"""Optuna in memory, scikit-learn's cross_val_score on every core, and batched MLflow.

There is no `Pipeline(memory=...)`. Even with the decomposition as a cached step of its own,
hashing a fold's images costs about as much as decomposing them, or more.
"""

import optuna
from job import HIGH, LOW, NEIGHBOURS, cross_validated, pooled, run


def scores(job, cell, params, splits):
    return cross_validated(job, cell, params, splits, cores=-1 if len(splits) > 1 else None)


def search(job, cell, splits, seed):
    def objective(trial):
        trial.suggest_float("energy", LOW, HIGH)
        if cell[0] == "f2dpca":
            trial.suggest_categorical("k", NEIGHBOURS)
        return pooled(scores(job, cell, trial.params, splits), splits)

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, job.trials)
    return [(trial.params, trial.value) for trial in study.trials]


if __name__ == "__main__":
    run(search, scores)
