"""Progress: a live bar on a terminal, and plain lines anywhere else."""

from datetime import timedelta
from time import monotonic
from typing import Self

from rich import progress
from rich.console import Console

from .tracking.records import Result

LINE_EVERY = 5.0  # seconds, or a twentieth of the time so far if that is longer


class Progress:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.BarColumn(),
            progress.TextColumn("{task.description}"),
            console=console,
            transient=True,
        )
        self._task = self._bar.add_task("starting", total=None)
        self._total = self._done = 0
        self._started = self._printed = monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def begin(self, steps: int) -> None:
        self._total = steps
        if not steps:
            self._console.print("Every result is stored already.")
        elif self._console.is_interactive:
            self._bar.start()

    def advance(self, steps: int) -> None:
        if not self._done:  # starting Ray says nothing about the pace
            self._started = monotonic()
        self._done += steps

    def tick(self) -> None:
        now = monotonic()
        if self._console.is_interactive and self._done:
            self._bar.update(
                self._task, total=self._total, completed=self._done, description=self._status(now)
            )
        elif self._done and now - self._printed >= max(LINE_EVERY, (now - self._started) / 20):
            self._printed = now
            self._console.print(self._status(now))

    def ended(self, result: Result) -> None:
        ok = result.status == "ok"
        outcome = f"{result.accuracy:.2%}" if ok else f"{result.status}: {result.reason}"
        self._console.print(f"{result.cell.name}: {outcome}")

    def _status(self, now: float) -> str:
        left = (now - self._started) * (self._total - self._done) / self._done
        return f"{self._done:,} of {self._total:,} steps, {timedelta(seconds=round(left))} left"
