"""Finding or making the MLflow database and experiment."""

import sqlite3
from contextlib import closing
from pathlib import Path

from mlflow import MlflowClient

from .files import atomic
from .settings import sqlite_uri

ARTIFACT_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
}


def open_experiment(home: Path, uri: str | None, name: str) -> tuple[MlflowClient, str]:
    """A client and an experiment id. Without a `uri`, the database is the workspace's own."""
    database, artifacts = home / "mlflow.db", (home / "artifacts").as_uri()
    if uri is None and not database.exists():
        with atomic(database) as scratch:  # MLflow cannot finish migrations that were cut short
            MlflowClient(sqlite_uri(scratch)).search_experiments()
    client = MlflowClient(uri or sqlite_uri(database))
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        served = uri is not None and uri.startswith("http")
        return client, client.create_experiment(name, None if served else artifacts)
    if experiment.lifecycle_stage != "active":
        client.restore_experiment(experiment.experiment_id)
    if uri is None and experiment.artifact_location != artifacts:
        _follow_move(database, experiment.artifact_location, artifacts)
    return client, experiment.experiment_id


def _follow_move(database: Path, old: str, new: str) -> None:
    """MLflow keeps absolute paths. Point them at a workspace that was moved or copied."""
    with closing(sqlite3.connect(database)) as connection, connection:
        for table, column in ARTIFACT_COLUMNS.items():
            connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))
