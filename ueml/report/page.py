"""Writing the page, and each figure and table as files for a paper."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ueml.files import atomic, write_csv, write_text
from ueml.report.blocks import Figure, Section, Table

_DPI = 160
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
    | {char: f"${char}$" for char in "<>|"}
    | {"−": "$-$", "²": "$^2$", "√": r"$\surd$"}
    | {
        char: f"$\\{name}$"
        for char, name in zip(
            "±×·∞≤≥αβγδηκλσ",
            (
                "pm",
                "times",
                "cdot",
                "infty",
                "le",
                "ge",
                "alpha",
                "beta",
                "gamma",
                "delta",
                "eta",
                "kappa",
                "lambda",
                "sigma",
            ),
            strict=True,
        )
    }
)
_NUMBER = re.compile(r"[-−+]?[\d.,]+\S*( [±/] [\d.]+)*|all|")


def write_page(folder: Path, title: str, sections: list[Section], settings: str) -> list[str]:
    """Write `report.html`, `figures/` and `tables/`, and return the page's opening answer."""
    images = {}
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Figure):
            images[block.name] = _write_figure(block, folder / "figures")
        elif isinstance(block, Table):
            write_csv(folder / "tables" / f"{block.name}.csv", block.header, block.rows)
            write_text(folder / "tables" / f"{block.name}.tex", latex(block))
    answer = [line for section in sections for line in section.headlines]
    loader = FileSystemLoader(Path(__file__).parent)
    templates = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        title=title,
        answer=answer,
        sections=sections,
        images=images,
        settings=settings,
        alignment=_alignment,
        cell=_cell,
    )
    write_text(folder / "report.html", page)
    return answer


def _write_figure(figure: Figure, folder: Path) -> str:
    png = folder / f"{figure.name}.png"
    with atomic(png) as scratch:
        figure.canvas.savefig(scratch, dpi=_DPI)
    figure.canvas.set_layout_engine(None)  # The PDF reuses the layout, which is the slow part.
    with atomic(folder / f"{figure.name}.pdf") as scratch:
        figure.canvas.savefig(scratch, metadata={"CreationDate": None})
    return base64.b64encode(png.read_bytes()).decode()


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def _alignment(table: Table) -> str:
    """Return "r" for each column of numbers, and "l" for each of text."""
    return "".join(
        "r" if all(_NUMBER.fullmatch(_cell(row[column])) for row in table.rows) else "l"
        for column in range(len(table.header))
    )


def latex(table: Table) -> str:
    """Return the table for a LaTeX document that loads booktabs."""

    def line(cells: Sequence[object]) -> str:
        return " & ".join(_cell(cell).translate(_LATEX) for cell in cells) + r" \\"

    caption = re.sub(r"^Table \d+\. ", "", table.caption)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption.translate(_LATEX)}}}",
        rf"\begin{{tabular}}{{{_alignment(table)}}}",
        *(r"\toprule", line(table.header), r"\midrule", *map(line, table.rows), r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
