"""The workers, as the driver sees them. Ray starts with the first task, or never."""

import signal
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from ..config.settings import Settings
from ..core.candidate import Candidate
from ..core.outcomes import Failure
from ..plan import Part
from .private import private_ray
from .task import Work, task


class WorkerLost(Failure):
    """A task took its worker down. That says nothing of the candidate, so its cell fails."""


class Pool(ExitStack):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._task: Any = None
        self._data: dict[str, Any] = {}
        self._resources: dict[str, float] = {}

    @property
    def workers(self) -> int:
        return max(1, int(self._resources.get("CPU", 0)))

    def start(self) -> None:
        if self._task is not None:
            return
        on_terminate = signal.getsignal(signal.SIGTERM)
        self.enter_context(private_ray(self._settings.ray_cpus))
        signal.signal(signal.SIGTERM, on_terminate)  # Ray puts in its own
        import ray

        self._task = ray.remote(max_retries=2, max_calls=0)(task)
        self._resources = ray.cluster_resources()

    async def run(
        self, work: Work, part: Part, candidates: Sequence[Candidate], gpu: bool
    ) -> Sequence[Any]:
        import ray

        faces = part.faces
        if faces.digest not in self._data:
            self._data[faces.digest] = ray.put((faces.images, faces.labels))
        remote = self._task
        if gpu and (share := gpu_share(self._resources)):
            remote = remote.options(num_gpus=share)
        try:
            outcomes: Sequence[Any] = await remote.remote(
                work, self._data[faces.digest], part.split, part.key, candidates
            )
        except ray.exceptions.OutOfMemoryError:
            return [WorkerLost("it ran out of memory")] * len(candidates)
        except ray.exceptions.RayError as error:
            return [WorkerLost(f"its worker died ({type(error).__name__})")] * len(candidates)
        return outcomes


def gpu_share(resources: dict[str, float]) -> float:
    """The fraction of a GPU for each network: up to eight share one, if there are the cores."""
    gpus = resources.get("GPU", 0)
    return 1 / min(8, max(1, resources.get("CPU", 0) // gpus)) if gpus else 0
