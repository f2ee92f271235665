"""Side-by-side timing and Markdown tables for the benchmark scripts."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence


def best_times(
    contenders: Mapping[str, Callable[[], object]], *, repeats: int = 5, budget: float = 2.0
) -> dict[str, float]:
    """Return each contender's shortest wall time in seconds.

    They take turns, so that a busy moment hits all alike. Each runs `repeats` times, or until it
    has used `budget` seconds. Call compiled code once beforehand.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(repeats):
        for name, run in contenders.items():
            if sum(times[name]) < budget:
                started = time.perf_counter()
                run()
                times[name].append(time.perf_counter() - started)
    return {name: min(taken) for name, taken in times.items()}


def duration(seconds: float) -> str:
    """Return a time to three digits, in ms below one second."""
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
