"""Runs independent jobs here, on several cores, or on a Dask cluster. The results come in the jobs' order."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, TypeAlias, TypeVar

from isu.errors import Error, needed

T = TypeVar("T")
Workers: TypeAlias = int | str  # a number of processes, or a scheduler's address


def spread(function: Callable[..., T], jobs: Sequence[tuple[Any, ...]], workers: Workers = 1) -> Iterator[T]:
    if workers == 1 or (isinstance(workers, int) and len(jobs) < 2):
        yield from (function(*job) for job in jobs)
        return
    with ExitStack() as stack:
        if isinstance(workers, str):
            try:
                client = stack.enter_context(needed("distributed", "cluster").Client(workers, timeout=10))
                client.wait_for_workers(1, timeout=30)
            except (OSError, ValueError) as error:
                raise Error(f"there is no Dask cluster with a worker at {workers}: {error}") from None
            # As bytes, or the scheduler would load every agent too.
            dump = needed("cloudpickle", "cluster").dumps
            futures = [client.submit(_unpacked, dump((function, job)), pure=False) for job in jobs]
            results = (future.result() for future in futures)
        else:
            joblib = needed("joblib", "simulation")
            parallel = stack.enter_context(joblib.Parallel(workers, return_as="generator", batch_size=1))
            results = parallel(joblib.delayed(function)(*job) for job in jobs)
        yield from results


def _unpacked(data: bytes) -> Any:
    function, job = needed("cloudpickle", "cluster").loads(data)
    return function(*job)
