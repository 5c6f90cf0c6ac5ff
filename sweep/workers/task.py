"""The one Ray task. It starts from the standard library, so any node can say what it lacks."""

import pickle
import socket
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any


class UnfitNode(Exception):
    """This node cannot give the results that the driver would."""


def task(versions: dict[str, str], data: Any, request: bytes) -> bytes:
    """A result or a `Failure` for each candidate of the request."""
    for library, wanted in versions.items():
        if (found := release(library)) != wanted:
            raise UnfitNode(
                f"node {socket.gethostname()} has {library} {found}, and this machine has "
                f"{wanted}; install the same version on both"
            )
    try:
        from ray import cloudpickle

        from ..core.outcomes import Failure
        from ..core.sharing import Fold

        work, split, key, candidates = pickle.loads(request)
        for step in (step for candidate in candidates for step in candidate.steps.values()):
            _ = step.kind
        _use_one_thread()
    except ImportError as error:
        raise UnfitNode(
            f"node {socket.gethostname()} lacks a library ({error}); install it there"
        ) from None
    images, labels = data
    try:
        outcomes = work(Fold(images, labels, split, key), candidates)
        return bytes(cloudpickle.dumps(outcomes))  # type: ignore[no-untyped-call]
    except Exception as error:
        if type(error).__name__ == "OutOfMemoryError":  # torch's, on a GPU that others share
            raise MemoryError from None
        return pickle.dumps([Failure.of(error)] * len(candidates))


@cache
def release(library: str) -> str:
    """Its installed version, less the name of the build, such as +cpu."""
    with suppress(PackageNotFoundError):
        return version(library).partition("+")[0]
    return "missing"


@cache
def _use_one_thread() -> None:
    """Sums, and so predictions, would otherwise depend on the size of the machine."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
