"""What a report is made of. All text is plain; the page, CSV and LaTeX writers escape it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import matplotlib.figure


@dataclass
class Table:
    """Shown on the page and written to `tables/<name>.csv` and `.tex`."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    folded: bool = False


@dataclass
class Figure:
    """Shown on the page and written to `figures/<name>.png` and `.pdf`."""

    name: str
    caption: str
    canvas: matplotlib.figure.Figure


@dataclass
class Section:
    """A heading, then paragraphs, tables and figures in order.

    `headlines` are the sentences that this section adds to the page's opening answer.
    """

    title: str
    blocks: list[str | Table | Figure]
    headlines: list[str] = field(default_factory=list)
