"""The Numba decorator that every kernel uses."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def njit(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile on first call, release the GIL, and cache the code on disk where that is possible.

    Use as `@njit` or with Numba's options, as in `@njit(fastmath=...)`.
    """
    if function is None:
        return partial(njit, **options)
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # Numba found neither the package's folder nor the user's cache writable.
        return numba.njit(function, **options)
