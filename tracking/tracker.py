"""Logs to MLflow from a process of its own.

MLflow's import, its database and its writes then overlap the sweep, and its settings and chatter
stay out of the caller's process.
"""

import os
import signal
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context, parent_process
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any, Self

from .records import Cell, Result, Trial
from .settings import ENVIRONMENT

if TYPE_CHECKING:
    from .runs import Runs


class Tracker:
    """Calls are carried out in order. Nothing is written before the first."""

    def __init__(self, home: Path, uri: str | None, experiment: str) -> None:
        self._where = (home, uri, experiment)
        self._pool = ProcessPoolExecutor(1, get_context("spawn"), _begin)
        self._pool.submit(int)  # starts the process, and with it the import
        self._waiting: list[Future[Any]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error and self._waiting:
            for future in self._waiting:
                future.cancel()
            self._call("abandon").exception()
        # Nothing is left to write, and Python takes half a second to unload MLflow.
        for process in self._pool._processes.values():
            process.kill()
        self._pool.shutdown()

    def open(self) -> Future[str]:
        """Make the database and the experiment where there are none. Gives the experiment's id."""
        return self._call("experiment_id")

    def add_trials(self, cell: Cell, trials: Sequence[Trial]) -> None:
        """An error here is not reported: `finish` logs whatever is missing."""
        self._call("add_trials", cell, trials)

    def finish(self, result: Result, contact_sheet: Path | None) -> Future[str]:
        return self._call("finish", result, contact_sheet)

    def _call(self, method: str, *arguments: object) -> Future[Any]:
        future = self._pool.submit(_carry_out, self._where, method, *arguments)
        self._waiting = [*(other for other in self._waiting if not other.done()), future]
        return future


def _begin() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    os.environ.update(ENVIRONMENT)
    Thread(target=_end_with_parent, daemon=True).start()
    from . import runs  # noqa: F401


def _end_with_parent() -> None:
    parent = parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


@cache
def _runs(home: Path, uri: str | None, experiment: str) -> "Runs":
    from .runs import Runs

    return Runs(home, uri, experiment)


def _carry_out(where: tuple[Path, str | None, str], method: str, *arguments: object) -> Any:
    try:
        return getattr(_runs(*where), method)(*arguments)
    except Exception as error:  # as plain text, or the caller would import MLflow to receive it
        raise OSError(str(error)) from None
