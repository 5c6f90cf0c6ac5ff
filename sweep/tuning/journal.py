"""Optuna's storage, as a copy of finished trials for the dashboard. No study runs from it."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import optuna
from filelock import FileLock
from optuna.storages import BaseStorage, JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial

from ..plan import Plan
from ..tracking.records import Trial
from .study import STATES, distribution


class Journal:
    def __init__(self, home: Path, url: str | None) -> None:
        self._path, self._url = home / "optuna.log", url
        # Unlike Optuna's own, this lock is freed when its holder is killed.
        self._lock = FileLock(home / "optuna.lock")

    def copy(self, plan: Plan, index: int, trials: Sequence[Trial]) -> None:
        """Make the stored copy of the plan's `index`-th study begin with these trials."""
        which = f"fold {index}" if index else "final"
        name = f"{plan.cell.name}: {which} [{plan.lineage[:8]}]"
        with self._lock:
            self._mend()
            study = self._study(name)
            stored = study.get_trials(deepcopy=False)
            if any(not _same(a, b) for a, b in zip(stored, trials, strict=False)):
                optuna.delete_study(study_name=name, storage=self._storage)  # a failure was retried
                study, stored = self._study(name), []
            study.add_trials(_freeze(plan, trial) for trial in trials[len(stored) :])

    @cached_property
    def _storage(self) -> BaseStorage:
        if self._url:
            return optuna.storages.RDBStorage(self._url)
        return JournalStorage(JournalFileBackend(str(self._path), self._lock))  # type: ignore[arg-type]

    def _study(self, name: str) -> optuna.Study:
        try:
            return optuna.load_study(study_name=name, storage=self._storage)
        except KeyError:
            return optuna.create_study(study_name=name, storage=self._storage, direction="maximize")

    def _mend(self) -> None:
        """Cut off a last line that a crash tore: with more after it, the file would not open."""
        if self._path.exists() and self._path.stat().st_size:
            with self._path.open("rb+") as file:
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":
                    file.seek(0)
                    file.truncate(file.read().rfind(b"\n") + 1)


def _same(stored: FrozenTrial, trial: Trial) -> bool:
    return stored.state == STATES[trial.state] and stored.params == trial.params


def _freeze(plan: Plan, trial: Trial) -> FrozenTrial:
    notes = {"features": trial.features, "reason": trial.reason}
    return optuna.trial.create_trial(
        state=STATES[trial.state],
        value=trial.accuracy,
        params=trial.params,
        distributions={name: distribution(plan.space[name]) for name in trial.params},
        user_attrs={name: note for name, note in notes.items() if note},
    )
