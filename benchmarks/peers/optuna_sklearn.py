"""Optuna in memory, scikit-learn's cross_val_score on every core, and batched MLflow."""

import optuna
from job import HIGH, LOW, NEIGHBOURS, pipeline, pooled, run
from sklearn.model_selection import cross_val_score


def scores(job, cell, params, splits):
    jobs = -1 if len(splits) > 1 else None
    return cross_val_score(pipeline(cell, params), job.images, job.labels, cv=splits, n_jobs=jobs)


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
