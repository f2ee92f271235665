import csv

from ueml.report.blocks import Figure, Section, Table
from ueml.report.page import write_page
from ueml.report.style import panels

NAMES = ["<script>alert(1)</script>", "=SUM(A1)", 'say "$x_{1}^$"', r"\input{secret}"]


def test_users_text_stays_text(tmp_path):
    figure, (axes,) = panels()
    axes.set_yticks(range(4), NAMES)
    table = Table("names", NAMES[0], ["Name", "Value"], [[name, -1.5] for name in NAMES])
    blocks = [NAMES[0], table, Figure("names", NAMES[2], figure)]
    write_page(tmp_path, NAMES[0], [Section(NAMES[0], blocks, NAMES)], NAMES[0])
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert 'src="data:image/png' in page
    with (tmp_path / "tables/names.csv").open() as stream:
        assert list(csv.reader(stream))[2] == ["'=SUM(A1)", "-1.5"]
    assert r"\input" not in (tmp_path / "tables/names.tex").read_text()
    assert (tmp_path / "figures/names.pdf").read_bytes().startswith(b"%PDF")
