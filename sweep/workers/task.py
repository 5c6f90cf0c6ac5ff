"""The one Ray task."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from threadpoolctl import threadpool_limits

from ..core.arrays import Floats, Ints
from ..core.candidate import Candidate
from ..core.outcomes import Failure
from ..core.protocols import Split
from ..core.sharing import Fold

Work = Callable[[Fold, Sequence[Candidate]], Sequence[Any]]


def task(
    work: Work, data: tuple[Floats, Ints], split: Split, key: str, candidates: Sequence[Candidate]
) -> Sequence[Any]:
    """A result or a `Failure` for each candidate."""
    _use_one_thread()
    try:
        return work(Fold(*data, split, key), candidates)
    except Exception as error:
        return [Failure.of(error)] * len(candidates)


@cache
def _use_one_thread() -> None:
    """Sums, and so predictions, would otherwise depend on the size of the machine."""
    threadpool_limits(1)
