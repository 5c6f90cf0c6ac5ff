"""Reaching databases, and finding or making MLflow's and its experiment."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .files import atomic
from .settings import sqlite_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient

DATABASE, DRAFT = "mlflow.db", "draft.db"
CELL = "sweep.cell"  # the tag that ties a run to its cell

# No wait for a server that is gone lasts for more than some seconds.
POSTGRESQL = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 20_000}
ARTIFACT_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
}


def engine_options(url: str) -> dict[str, Any]:
    """SQLAlchemy's options for a database, once it has let us in. No error shows the password."""
    from sqlalchemy import create_engine, exc, make_url, pool

    try:
        parts = make_url(url)
    except (exc.ArgumentError, ValueError):
        parts = None
    # After a bare @, the rest of a password would be looked up, and shown, as a host's name.
    if not parts or (parts.host and url.count("@") > 1):
        raise OSError(
            "its URL must read like postgresql://user:password@host/database, with %40 for any "
            "other @"
        )
    limits = POSTGRESQL if parts.get_backend_name() == "postgresql" else {}
    arguments = {name: value for name, value in limits.items() if name not in parts.query}
    try:
        create_engine(parts, connect_args=arguments, poolclass=pool.NullPool).connect().close()
    except ImportError as error:
        raise OSError(f"{error}; PostgreSQL's driver comes with sweep's cluster extra") from None
    except exc.DBAPIError as error:
        raise OSError(str(error.orig)) from None
    return {"connect_args": arguments, "pool_pre_ping": True}


def open_experiment(home: Path, uri: str | None, name: str) -> tuple["MlflowClient", str]:
    """A client and an experiment id. Without a `uri`, the database is the workspace's own."""
    from mlflow import MlflowClient, MlflowException

    database, artifacts = home / DATABASE, _artifacts(home)
    if uri is None:
        _prepare(database)
    if uri is not None and uri.startswith(("postgresql", "mysql", "mssql")):
        engine_options(uri)  # MLflow would go on trying a wrong password for minutes
    client = MlflowClient(uri or sqlite_uri(database))
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        served = uri is not None and uri.startswith("http")
        try:
            return client, client.create_experiment(name, None if served else artifacts)
        except MlflowException:  # a sweep in another workspace may just have made it
            if (experiment := client.get_experiment_by_name(name)) is None:
                raise
    if experiment.lifecycle_stage != "active":
        client.restore_experiment(experiment.experiment_id)
    if uri is None and experiment.artifact_location != artifacts:
        _follow_move(database, experiment.artifact_location, artifacts)
    return client, experiment.experiment_id


def finished_run(home: Path, experiment: str, cell: str) -> str | None:
    """The id of a cell's complete run in the workspace's database, without importing MLflow."""
    query = """
        SELECT run_uuid
        FROM tags JOIN runs USING (run_uuid) JOIN experiments e USING (experiment_id)
        WHERE key = ? AND value = ? AND status = 'FINISHED' AND runs.lifecycle_stage = 'active'
            AND e.name = ? AND e.artifact_location = ? AND e.lifecycle_stage = 'active'
    """
    with suppress(sqlite3.Error), _connect(home / DATABASE) as connection:
        for (run_id,) in connection.execute(query, (CELL, cell, experiment, _artifacts(home))):
            return str(run_id)
    return None


def checkpoint(home: Path) -> None:
    """Empty the write-ahead log into the workspace's database, which can then be copied alone."""
    with suppress(sqlite3.Error), _connect(home / DATABASE) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _artifacts(home: Path) -> str:
    return (home / "artifacts").as_uri()


def _connect(database: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{database.as_uri()}?mode=rw", timeout=1, uri=True))


def _prepare(database: Path) -> None:
    """Make the workspace's database. Waiting for the disk at each commit would double its cost."""
    from mlflow import MlflowClient
    from sqlalchemy import Engine, event

    if not event.contains(Engine, "connect", _wait_less):
        event.listen(Engine, "connect", _wait_less)
    if not database.exists():
        with atomic(database) as scratch:  # MLflow cannot finish migrations that were cut short
            MlflowClient(sqlite_uri(draft := scratch.with_name(DRAFT))).search_experiments()
            with _connect(draft) as source, closing(sqlite3.connect(scratch)) as copy:
                source.backup(copy)
                copy.execute("PRAGMA journal_mode = WAL")


def _wait_less(connection: sqlite3.Connection, _: object) -> None:
    if connection.execute("PRAGMA database_list").fetchone()[2].endswith(DRAFT):
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
    elif connection.execute("PRAGMA journal_mode").fetchone() == ("wal",):
        connection.execute("PRAGMA synchronous = NORMAL")  # as safe there against corruption


def _follow_move(database: Path, old: str, new: str) -> None:
    """MLflow keeps absolute paths. Point them at a workspace that was moved or copied."""
    with closing(sqlite3.connect(database)) as connection, connection:
        for table, column in ARTIFACT_COLUMNS.items():
            connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))
