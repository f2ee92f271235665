from ueml.report.blocks import Figure, Table
from ueml.report.copper import section
from ueml.studies.copper import run_copper


def test_tables_and_plots_show_the_same_counts_beside_the_books(real_data):
    blocks = section(run_copper(real_data / "CU.csv")).blocks
    printed, _, ours, *_ = next(block for block in blocks if isinstance(block, Table)).rows
    assert printed[1:] == ["-0.124", "0.453", "-0.121", "0.497", "78 of 121", "58 of 64"]
    every, long_only, *_ = next(block for block in blocks if isinstance(block, Figure)).canvas.axes
    for axes, cell in zip((every, long_only), ours[-2:], strict=True):
        tops = [segment[1, 1] for segment in axes.collections[0].get_segments()]
        assert f"{tops.count(1)} of {len(tops)}" == cell
