"""A file as people save it gives the arrays of the clean file."""

import csv
import gzip
import importlib
import zipfile
from decimal import Decimal
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pytest

from ueml.data import formats
from ueml.data.sources import load_table


def customers(n=120):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n),
            "income": rng.normal(2000, 2000, n).round(2),
            # Thousands appear only far down the file.
            "visits": np.sort(rng.integers(1, 200, n)) * 7,
            # Each of these could be a whole number with a thousands mark.
            "ratio": (rng.integers(100, 900, n) * 10 + 3) / 1000,
            "city": rng.choice(["Köln", "New York", "last"], n),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "Churn": rng.choice(["Yes", "No"], n, p=[0.3, 0.7]),
        }
    )
    frame.loc[[0, 70], "income"] = np.nan
    frame.loc[5, "city"] = None
    return frame


FRAME = customers()
GERMAN = {"sep": ";", "decimal": ","}


def text(frame=FRAME, **options):
    return frame.to_csv(index=False, **{"lineterminator": "\n"} | options)


def respelt(column, spell, **options):
    return text(FRAME.assign(**{column: FRAME[column].map(spell, na_action="ignore")}), **options)


def each_cell(form, separator=","):
    return "\n".join(separator.join(map(form.format, line.split(","))) for line in LINES)


def inserted(at, *lines):
    return "\n".join([*LINES[:at], *lines, *LINES[at:]])


CLEAN, BODY = text(), text(header=False)
LINES = CLEAN.splitlines()

VARIANTS = {
    "clean": CLEAN,
    "tabs": text(sep="\t"),
    "bars": text(sep="|"),
    "semicolons": text(sep=";"),
    "aligned": FRAME.replace({"city": {"New York": "New_York"}}).to_string(index=False),
    "decimal commas": text(**GERMAN),
    "quoted decimal commas": text(decimal=","),
    "thousands commas": respelt("visits", "{:,}".format),
    "thousands points": respelt("visits", lambda v: f"{v:,}".replace(",", "."), **GERMAN),
    "currency": respelt("income", lambda v: f"${v:,.2f}" if v > 0 else f"(${-v:,.2f})"),
    "percent": respelt("age", "{}00%".format),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": text(lineterminator="\r\n"),
    "CR": text(lineterminator="\r"),
    "mixed ends": "".join(line + ("\n", "\r\n", "\r")[i % 3] for i, line in enumerate(LINES)),
    "empty rows": "\n\n" + inserted(9, "", ",,,,,,", "  ") + "\n,,,,,,\n\n",
    "title": "Customers in 2024\n\n" + CLEAN,
    "title that names the target": "Churn\n" + CLEAN,
    "padded title": "Customers,,,,,,\nExported,2024-01-31,,,,,\n" + CLEAN,
    "long preamble": "# a remark\n" * 80 + CLEAN,
    "sep line": "sep=;\n" + text(sep=";"),
    "second header": "Person,Person,Use,Use,Place,Time,Outcome\n" + CLEAN,
    "merged second header": "Person,,Use,,Place,,\n" + CLEAN,
    "units": inserted(1, "years,EUR,,,,,"),
    "repeated header": inserted(60, LINES[0]),
    "totals and source": CLEAN + "Total,1,2,3,,,\n\nSource: sales",
    "NumPy header": "# " + CLEAN,
    "years as names": "age,2019,2020,2021,city,joined,Churn\n" + BODY,
    "row numbers": FRAME.to_csv(),
    "R's row names": FRAME.to_csv(index_label=False),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaces": each_cell(" {}  "),
    "quotes": text(quoting=csv.QUOTE_ALL),
    "spaces before quotes": each_cell('"{}"', ", "),
    "single quotes": each_cell("'{}'"),
    **{f"missing as {mark}": text(na_rep=mark) for mark in ("?", "NA", " ", "null", "#N/A", ".")},
    "labels in two cases": CLEAN.replace(",No\n", ",no\n", 9).replace(",Yes\n", ", YES\n", 3),
    **{
        f"dates as {form}": text(date_format=form)
        for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y", "%Y-%m-%dT02:00:00+02:00")
    },
    "fractions of a second": text(date_format="%d/%m/%Y %H:%M:%S.%f"),
}


def read(path, content=None, target="Churn"):
    if content is not None:
        path.write_bytes(content.encode())
    return load_table({"name": "t", "path": path, "target": target})


def assert_is_the_frame(table):
    days = (FRAME["joined"] - pd.Timestamp(0)).dt.days
    np.testing.assert_array_equal(table.numbers, np.c_[FRAME.iloc[:, :4], days])
    city, joined = pd.Categorical(FRAME["city"]).codes, FRAME["joined"].dt
    np.testing.assert_array_equal(table.codes, np.c_[city, joined.month - 1, joined.day_of_week])
    np.testing.assert_array_equal(table.y, FRAME["Churn"] == "Yes")
    assert (table.schema.labels, table.schema.unlabelled) == (["No", "Yes"], 0)


@pytest.mark.parametrize("name", VARIANTS)
def test_delimited_text(tmp_path, name):
    assert_is_the_frame(read(tmp_path / "t.csv", VARIANTS[name]))


@pytest.mark.parametrize(
    "name", ["clean", "title", "second header", "years as names", "thousands points"]
)
def test_the_header_is_found_without_the_targets_name(tmp_path, name):
    assert_is_the_frame(read(tmp_path / "t.csv", VARIANTS[name], "last"))


@pytest.mark.parametrize("target", ["churn", " CHURN", 7, "7"])
def test_the_target_in_another_case_or_by_position(tmp_path, target):
    assert_is_the_frame(read(tmp_path / "t.csv", CLEAN, target))


def test_a_target_named_by_a_number(tmp_path):
    assert_is_the_frame(read(tmp_path / "t.csv", CLEAN.replace("Churn", "2024"), 2024))


@pytest.mark.parametrize(
    "content",
    [BODY, "Customers\n" + BODY, text(header=False, **GERMAN), "0,1,2,3,4,5,6\n" + BODY],
    ids=["plain", "title", "German", "numbered"],
)
def test_no_header(tmp_path, content):
    assert_is_the_frame(read(tmp_path / "t.csv", content, "last"))


@pytest.mark.parametrize("rows", ["red,big,yes\nblue,small,no\n", "0,1,2\n1,0,1\n"])
def test_no_header_keeps_a_first_row_that_could_be_one(tmp_path, rows):
    assert len(read(tmp_path / "t.csv", rows * 15, "last")) == 30


@pytest.mark.parametrize("name", ["thousands points", "empty rows", "totals and source"])
def test_batches_change_nothing(tmp_path, monkeypatch, name):
    monkeypatch.setattr(formats, "_BATCH_ROWS", 61)
    assert_is_the_frame(read(tmp_path / "t.csv", VARIANTS[name]))


def test_gzip_under_an_awkward_name(tmp_path):
    path = tmp_path / "año=1 [a]*'.CSV.GZ"
    path.write_bytes(gzip.compress(CLEAN.encode()))
    assert_is_the_frame(read(path))


def test_prose_may_span_lines_and_be_long(tmp_path):
    notes = [f'Call {i}, "urgent"\n' + "a, b, c, d, e, f, g, h\n" * 5 + "end" for i in range(120)]
    notes[3] += "x" * 200_000
    table = read(tmp_path / "t.csv", text(FRAME.assign(notes=notes)))
    assert_is_the_frame(table)
    assert table.schema.left_out == {"notes": "free text"}


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.astype({"city": "category", "Churn": "category"}).convert_dtypes(),
        FRAME.assign(ratio=FRAME["ratio"].astype(str).map(Decimal), joined=FRAME["joined"].dt.date),
        FRAME.assign(joined=FRAME["joined"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        FRAME.assign(tags=[[i] for i in range(120)]).set_axis(np.arange(120) ** 3),
    ],
    ids=["plain", "categories", "decimals", "time zone", "lists and an index"],
)
def test_parquet(tmp_path, frame):
    frame.to_parquet(tmp_path / "t.parquet")
    assert_is_the_frame(read(tmp_path / "t.parquet"))


def test_arff(tmp_path):
    header = """% A remark
@RELATION customers
@attribute age integer
@attribute 'yearly income' real
@attribute visits numeric
@attribute ratio numeric
@attribute city {Köln, 'New York', last}
@ATTRIBUTE joined DATE "yyyy-MM-dd"
@attribute Churn {Yes,No}
@data
"""
    body = text(header=False, na_rep="?").replace("New York", "'New York'")
    assert_is_the_frame(read(tmp_path / "t.arff", header + body))


def write_workbook(path, sheets):
    """The least xlsx file that holds these rows, so that the tests need no writer library."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        if isinstance(value, pd.Timestamp):
            return f'<c t="d"><v>{value.isoformat()}</v></c>'
        return "<c/>" if pd.isna(value) else f"<c><v>{value}</v></c>"

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationship Id="{{}}" Type="{office}/{{}}" Target="{{}}.xml"/>'.format
    listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    links = "".join(link(name, "worksheet", f"worksheets/{name}") for name in sheets)
    parts = {
        "_rels/.rels": f"<Relationships>{link(1, 'officeDocument', 'xl/workbook')}</Relationships>",
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>',
    }
    for name, rows in sheets.items():
        data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        parts[f"xl/worksheets/{name}.xml"] = f"<worksheet><sheetData>{data}</sheetData></worksheet>"
    with zipfile.ZipFile(path, "w") as book:
        for name, content in parts.items():
            book.writestr(name, content)


@pytest.mark.parametrize("typed_as_text", [False, True])
def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path, typed_as_text):
    frame = FRAME.copy()
    if typed_as_text:
        frame["income"] = frame["income"].map(lambda v: str(v).replace(".", ","))
        frame["visits"] = frame["visits"].map(lambda v: f"{v:,}".replace(",", "."))
    rows = [["Customers"], [], list(frame), *frame.itertuples(index=False)]
    write_workbook(tmp_path / "t.xlsx", {"cover": [["Confidential"]], "data": rows})
    table = read(tmp_path / "t.xlsx")
    assert_is_the_frame(table)
    assert table.schema.notes == [
        "Read 'data', the largest sheet.",
        "Skipped a row above the header: 'Customers'.",
    ]


@pytest.mark.parametrize(("name", "target"), [("anes96", "vote"), ("spector", "GRADE")])
def test_tables_that_statsmodels_ships(name, target):
    module = importlib.import_module(f"statsmodels.datasets.{name}")
    table = load_table({"path": f"{module.__path__[0]}/{name}.csv", "target": target})
    shipped = module.load_pandas().data
    np.testing.assert_array_equal(table.numbers, shipped[[c.name for c in table.schema.numbers]])
    np.testing.assert_array_equal(table.y, shipped[target])
