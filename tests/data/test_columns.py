"""What each column becomes, what is left out, and what is refused."""

import gzip

import numpy as np
import pandas as pd
import pytest

from ueml.data import formats
from ueml.data.encoding import MAX_LEVELS, Encoder
from ueml.data.sources import load_table
from ueml.data.table import Table
from ueml.errors import UserError

N = 200
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"x": RNG.normal(size=N), "z": RNG.normal(size=N), "y": ["a", *"bbb"] * 50})
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")


@pytest.fixture
def read(tmp_path):
    def read(content=FRAME, file="t.csv", **spec):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        (tmp_path / file).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_table({"name": "t", "path": tmp_path / file, "target": "y"} | spec)

    return read


def test_columns_that_teach_nothing_are_left_out_with_their_reasons(read):
    rng = np.random.default_rng(1)
    frame = FRAME.assign(
        n=np.arange(N),
        CustomerID=rng.integers(10**9, size=N),
        email=[f"u{i}@example.org" for i in range(N)],
        remark=[f"called about bill {i} again" for i in range(N)],
        blank=None,
        country="NZ",
        secret=rng.random(N),
        paid=rng.integers(10**6, size=N),
    )
    schema = read(frame, drop=["Secret"]).schema
    assert [column.name for column in schema.numbers] == ["x", "z", "paid"]
    assert schema.left_out == {
        "n": "row number",
        "CustomerID": "identifier",
        "email": "identifier or free text: most values occur once",
        "remark": "free text",
        "blank": "empty",
        "country": "constant",
        "secret": "listed under `drop`",
    }


def test_rows_with_no_label_are_counted_and_left_out(read):
    table = read(FRAME.assign(y=["", "?", "NA", *FRAME["y"][3:]]))
    assert table.schema.unlabelled == 3
    np.testing.assert_array_equal(table.numbers, FRAME[["x", "z"]][3:])


def test_only_columns_that_give_the_label_away_are_suspected(read):
    positive = FRAME["y"] == "a"
    frame = FRAME.assign(
        score=positive * 9 + FRAME["x"],
        status=np.where(positive, "closed", "open"),
        refund=FRAME["z"].where(positive),
        useful=positive * 1.5 + FRAME["z"],
    )
    assert read(frame).schema.suspected_leaks.keys() == {"score", "status", "refund"}


def test_a_slip_is_missing_but_a_band_makes_a_category_and_both_are_noted(read):
    frame = FRAME.assign(x=["about 3", *FRAME["x"][1:]], rooms=["1", "2", "3", "4", "5+"] * 40)
    table = read(frame)
    np.testing.assert_array_equal(table.numbers[:, 0], [np.nan, *FRAME["x"][1:]])
    assert table.schema.categories[0].levels == ["1", "2", "3", "4", "5+"]
    slip, band = table.schema.notes
    assert "'about 3'" in slip and "'5+'" in band


def test_a_number_that_reads_two_ways_is_noted(read):
    table = read(FRAME[["y"]].assign(x=["1,234", "5,678"] * 100))
    assert table.schema.notes == ["Column 'x': '1,234' reads two ways; it is taken as 1234."]


def test_a_short_row_does_not_turn_decimal_commas_into_separators(read):
    lines = FRAME[["y", "x", "z"]].assign(w=1).to_csv(index=False, sep=";", decimal=",")
    table = read(lines.replace(";1\n", "\n", 5))
    np.testing.assert_array_equal(table.numbers[:, :2], FRAME[["x", "z"]])
    assert table.schema.notes == ["5 of the rows end early; their last cells count as missing."]


def test_dates_that_stand_for_never_are_read(read):
    schema = read(FRAME.assign(end=["0000-01-01", "9999-12-31 23:59:59.999"] * 100)).schema
    assert schema.profile[-1]["summary"].startswith("0000-01-01 to 10000-01-01")


@pytest.mark.parametrize(
    ("classes", "positive", "labels"),
    [
        (["0", "1", "1.0", "1"], None, ["1", "0"]),
        (["0", "1", "1", "1"], 1, ["0", "1"]),
        (["no", "yes", "yes", "yes"], True, ["no", "yes"]),
        (["cat", "dog", "owl", "owl"], "DOG", ["not dog", "dog"]),
        (["None", "+", "None", "None"], None, ["None", "+"]),
        (["-", "+", "-", "-"], None, ["-", "+"]),
    ],
)
def test_the_positive_class(read, classes, positive, labels):
    table = read(FRAME.assign(y=classes * 50), positive=positive)
    assert table.schema.labels == labels
    assert table.y.tolist() == [each == labels[1] for each in classes] * 50


def test_names_and_labels_stay_as_written_through_saving(read, tmp_path):
    names = ["<script>alert(1)</script>", "=SUM($A$1)", 'it\'s "顧客"; --']
    frame = FRAME.replace({"a": "=1+1", "b": "<b>да</b>"}).set_axis(names, axis=1)
    read(frame, target=names[2]).save(tmp_path / "table")
    schema = Table.load(tmp_path / "table").schema
    assert (schema.file_columns, schema.labels) == (names, ["<b>да</b>", "=1+1"])


def test_group_and_time_are_no_inputs(read):
    days = pd.date_range("1970-01-01", periods=N)
    table = read(FRAME.assign(who=["p", "q", "p", None] * 50, day=days), group="who", time="day")
    assert table.numbers.shape == (N, 2) and table.codes.shape == (N, 0)
    assert table.group[:8].tolist() == [0, 1, 0, 2, 0, 1, 0, 3]
    np.testing.assert_array_equal(table.time, np.arange(N))


def test_five_thousand_columns(read):
    X = np.random.default_rng(2).integers(-99, 99, (20, 5_000)) / 4
    frame = pd.DataFrame(X).add_prefix("x").rename(columns={"x0": "y"})
    frame["y"] = [0, 1] * 10
    np.testing.assert_array_equal(read(frame).numbers, X[:, 1:])


def test_fifty_thousand_levels(read):
    shops = np.r_[np.arange(50_000), np.arange(60_000) % 150]
    table = read(pd.DataFrame({"shop": np.char.add("s", shops.astype(str)), "y": shops % 2}))
    levels = np.array(table.schema.categories[0].levels)
    np.testing.assert_array_equal(levels[table.codes[:, 0]], [f"s{shop}" for shop in shops])
    assert Encoder.fit(table, np.arange(len(table))).width == MAX_LEVELS + 1


def with_row(row, at=150, content=CLEAN):
    lines = content.splitlines()
    return "\n".join([*lines[:at], row, *lines[at:]])


HEADLESS = CLEAN.partition("\n")[2]
GZIPPED = gzip.compress(CLEAN.encode())
REFUSALS = [
    (FRAME.rename(columns={"y": "Churn"}), {"target": "chrun"}, "Did you mean 'Churn'"),
    (FRAME, {"target": "outcome"}, "Its columns are 'x', 'z', 'y'"),
    (FRAME.rename(columns={"y": "007"}), {"target": 7}, "'007'.*config file"),
    (FRAME, {"target": None}, "needs a `target`"),
    (HEADLESS, {}, "no header, so give a position from 1 to 3"),
    (FRAME, {"drop": ["w"]}, "no column 'w' for `drop`"),
    (FRAME, {"group": "y"}, "both `target` and `group`"),
    (FRAME, {"group": "x", "time": "x"}, "both `group` and `time`"),
    (FRAME.assign(t="soon"), {"time": "t"}, "must hold dates or numbers, not 'soon'"),
    (FRAME.assign(t=FRAME["x"][1:]), {"time": "t"}, "no time in 1 of the rows"),
    (FRAME.assign(y="a"), {}, "only one class"),
    (FRAME.assign(y=[*"abcd"] * 50), {}, "4 classes.*Set `positive`"),
    (FRAME, {"positive": "c"}, r"no class 'c'.*'b' \(150\), 'a' \(50\)"),
    (FRAME[:19], {}, "too few labelled rows: 19"),
    (FRAME.assign(y=["a"] * 3 + ["b"] * 197), {}, "too few rows of class 'a': 3"),
    (FRAME.assign(x=1, z=None), {}, "(?s)no column to learn from.*x: constant.*z: empty"),
    (FRAME.assign(d=["01/02/2024", "03/04/2024"] * 100), {}, "'d'.*ambiguous.*YYYY-MM-DD"),
    ("", {}, "has no rows"),
    ("x,z,y\n", {}, "a header but no rows"),
    (with_row("1,2,3,a"), {}, "row 150 has more than 3 cells"),
    (with_row("1,2,3,a", 9, HEADLESS), {"target": "last"}, "row 10 has more than 3 cells"),
    (with_row('1,"2,a'), {}, "quote before '2,a' is not closed"),
    (with_row("1,2,ö").encode("latin-1"), {}, "not UTF-8"),
    (CLEAN.encode("utf-16"), {}, "not UTF-8"),
    ("1 1:0.5 3:2\n-1 2:1 4:1\n", {}, "LIBSVM"),
    (GZIPPED[:-99], {"file": "t.csv.gz"}, "Cannot read"),
    (GZIPPED[:10] + b"\xff" * 99, {"file": "t.csv.gz"}, "Cannot read"),
    (b"PK", {"file": "t.zip"}, "unpack it"),
    ("{}", {"file": "t.json"}, "save the table as CSV"),
    (CLEAN, {"file": "t.xlsx"}, "not a workbook"),
    (CLEAN, {"file": "t.parquet"}, "not a parquet file"),
    (CLEAN, {"file": "t.arff"}, "Invalid layout of the ARFF file"),
    ("1," * 10_000 + "1", {}, "10,001 columns, and the limit is 10,000"),
]


@pytest.mark.parametrize(("content", "spec", "message"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_a_refusal_names_the_file_and_the_cause(read, tmp_path, content, spec, message):
    with pytest.raises(UserError, match=message) as caught:
        read(content, **spec)
    assert str(tmp_path) in str(caught.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"There is no file .*absent\.csv"):
        load_table({"path": tmp_path / "absent.csv", "target": "y"})


@pytest.mark.parametrize("file", ["t.csv", "t.csv.gz"])
def test_too_many_cells_are_refused_before_the_file_is_parsed(read, monkeypatch, file):
    monkeypatch.setattr(formats, "MAX_CELLS", 100_000)
    monkeypatch.setattr(formats, "connect", None)
    content = (CLEAN * 500).encode()
    with pytest.raises(UserError, match="the limit is 100,000"):
        read(gzip.compress(content, 1) if file.endswith("gz") else content, file)
