"""Numbers and lists as the report writes them."""

from collections.abc import Sequence

_RATES = ("error", "balanced_error", "precision", "recall", "f1")


def number(metric: str, value: float | None) -> str:
    """Write a score or a difference for a table: rates in percent, the others as they are."""
    if value is None:
        return ""
    return f"{100 * value:z.2f}" if metric in _RATES else f"{value:z.4f}"


def level(metric: str, value: float) -> str:
    return number(metric, value) + "%" * (metric in _RATES)


def gap(metric: str, value: float) -> str:
    return number(metric, value) + " points" * (metric in _RATES)


def scale(metric: str) -> int:
    return 100 if metric in _RATES else 1


def unit(metric: str) -> str:
    return " (%)" if metric in _RATES else ""


def p_value(value: float | None) -> str:
    return "" if value is None else f"{value:.2g}" if value < 0.01 else f"{value:.3f}"


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def rows(size: int) -> str:
    return f"{size:,}" if size else "all"
