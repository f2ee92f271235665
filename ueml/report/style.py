"""One look for every figure."""

import math

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import LogLocator

# Okabe and Ito's colour-blind-safe palette, then Tol's muted one.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#882255", "#999933", "#44AA99", "#AA4499", "#117733", "#777777"),
)
INK = "#222222"
# Matplotlib's own font lacks East Asian and Indic scripts; it borrows glyphs from those installed.
_WIDER_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai", "Droid Sans Fallback"),
    *("Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)

matplotlib.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 10,
        "font.family": ["DejaVu Sans", *sorted(set(_WIDER_FONTS) & set(get_font_names()))],
        "font.size": 9,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        # A dollar sign in a user's column name is not the start of a formula.
        "text.parse_math": False,
    }
)


def panels(
    count: int = 1, columns: int = 3, size: tuple[float, float] = (3.4, 2.8)
) -> tuple[Figure, list[Axes]]:
    """Return a figure with `count` panels of `size` inches, at most `columns` to a row."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def log_axis(axes: Axes, which: str = "x") -> None:
    """Make an axis logarithmic, with plain numbers at the ticks."""
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_data_interval()
    if low > 0 and high < 40 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:,g}")
    axis.set_minor_formatter("")
