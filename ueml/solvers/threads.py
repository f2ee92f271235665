"""Threads for passes over a table, within the limits that the user has set."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

Map = Callable[..., Iterator[Any]]

_controller = cache(ThreadpoolController)
_borrowed = threading.Lock()


@contextmanager
def threaded_map() -> Iterator[Map]:
    """Yield a `map` that uses as many threads as BLAS and OpenMP may, and hold BLAS to one.

    That follows OMP_NUM_THREADS and threadpoolctl. The threads end with the block, so a later fork
    is safe. BLAS's limit belongs to the process: while one fit has borrowed its threads, a fit in
    another thread runs on its own thread alone.
    """
    if not _borrowed.acquire(blocking=False):
        yield map
        return
    try:
        count = min((pool["num_threads"] for pool in _controller().info()), default=1)
        if count == 1:
            yield map
            return
        with _controller().limit(limits=1, user_api="blas"), ThreadPoolExecutor(count) as pool:
            yield pool.map
    finally:
        _borrowed.release()
