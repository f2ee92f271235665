"""What a column's cells mean: missing marks, numbers, dates and categories.

Training and prediction both read cells here, whatever the format, so they cannot disagree.
"""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ueml.data.formats import THOUSANDS_POINT, as_strings, connect

MISSING = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none"}
    | {"\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
_USUAL_MISSING = ("", "?", "NA", "N/A", "NaN", "nan", "NULL", "null", "None")
# Weka and some statistics packages quote this way.
SINGLE_QUOTED = r"^'([^']*)'$"
_NO_TEXT = pa.scalar(None, pa.string())
# Beyond this a value is a stand-in for infinity, and its square would overflow.
_LARGEST = 1e140

# A number, for each decimal mark. The other mark, a space or an apostrophe may group thousands.
_NUMBER = {
    mark: rf"(?i)^[-+]?(((\d+|[1-9]\d{{0,2}}([{other} '’]\d{{2,3}})*[{other} '’]\d{{3}})"
    rf"([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?|inf|infinity)$"
    for mark, other in (".,", ",.")
}
_NUMBER_REWRITES = (
    ("−", "-"),
    (" ?[$€£¥₹%] ?", ""),
    (r"^\((\d.*)\)$", r"-\1"),
    (r"^(\d.*)-$", r"-\1"),
)
_PLAIN_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?")

_DATE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}-\d\d|\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{4}"
    r"|\d\d\.\d\d\.\d\d|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d(\d\d)?|[A-Za-z]{3,9} \d\d?, \d{4})"
    r"([ T]\d\d?:\d\d.*)?$"
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_PLAIN_DATES = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%y", "%d-%b-%Y")
_DATE_QUERY = r"""
    SELECT epoch_us(CASE
        WHEN regexp_matches(cell, '^\d{4}-\d\d$') THEN try_cast(cell || '-01' AS TIMESTAMPTZ)
        WHEN regexp_matches(cell, '^\d{4}')
        THEN try_cast(regexp_replace(cell, '^(\d+)\.(\d+)\.', '\1-\2-') AS TIMESTAMPTZ)
        ELSE try_strptime(cell, $formats)
    END) / 86400e6 FROM cells
"""


def name_key(name: str) -> str:
    """What two spellings of a column's name or a label have in common."""
    # NumPy writes "# " before a header.
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removeprefix("# ")


def looks_like_value(cell: str) -> bool:
    """Whether a cell is a number or a date, and so unlikely to be a column's name."""
    return bool(re.match(_DATE, cell) or re.fullmatch(r"[-+−($€£ ]*[.,]?\d[\d.,eE+\-%)€\s]*", cell))


def to_text(chunk: pa.Array) -> pa.Array:
    try:
        return chunk.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return as_strings(chunk.to_pylist())


def compact(chunk: pa.Array) -> pa.Array:
    """Return float64 if every cell is plainly a number or missing, and otherwise text.

    This is the quick way, which nearly all cells of a large table take.
    """
    if pa.types.is_floating(chunk.type) or pa.types.is_integer(chunk.type):
        return chunk.cast(pa.float64(), safe=False)
    text = to_text(chunk)
    if pa.types.is_decimal(chunk.type):
        return text.cast(pa.float64())
    first = _first_cells(text)
    # A failing cast is slow, so the first cells decide whether to try one.
    written = [cell for cell in first if cell not in _USUAL_MISSING]
    if not all(map(_PLAIN_NUMBER.fullmatch, written)):
        return text
    pointed = [cell for cell in written if "." in cell]
    pointed = pointed or _first_cells(text.filter(pc.match_substring(text, ".")))
    # 1.234 may have a thousands point, which the rest of the file has to settle.
    if pointed and all(map(THOUSANDS_POINT.fullmatch, pointed)):
        return text
    if len(written) == len(first):
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.float64())
    trimmed = pc.ascii_trim_whitespace(text)
    with suppress(pa.ArrowInvalid):
        missing = pc.is_in(trimmed, pa.array(_USUAL_MISSING))
        return pc.if_else(missing, _NO_TEXT, trimmed).cast(pa.float64())
    return text


def _first_cells(text: pa.Array) -> list[str]:
    return [cell.strip() for cell in text[:50].to_pylist() if cell is not None]


def _comma_to_point(text: pa.Array) -> pa.Array:
    """Rewrite decimal commas, and spoil any cell that has a point already."""
    return pc.replace_substring(pc.replace_substring(text, ".", "_"), ",", ".")


def canonical(text: pa.Array) -> pa.Array:
    """Spell a category one way: 007 and 7.0 are 7, and TRUE is true, as in typed formats."""
    text = pc.replace_substring_regex(text, r"^\+?(-?)0*(\d+)([.,]0+)?$", r"\1\2")
    text = pc.replace_substring_regex(text, r"^(-?\d+\.\d*[1-9])0+$", r"\1")
    lower = pc.utf8_lower(text)
    return pc.if_else(pc.is_in(lower, pa.array(["true", "false"])), lower, text)


@dataclass
class Reading:
    """A column read as numbers or dates."""

    # NaN where a cell is missing or cannot be read.
    values: np.ndarray
    # The distinct cells that cannot be read, and how many rows hold one.
    strays: list[str]
    stray_rows: int
    # The decimal mark or the order of day and month, where the cells prove it.
    spelling: str | None = None
    # A cell that reads two ways, where nothing settles which.
    ambiguous: str | None = None


class Cells:
    """One column of a file, as chunks of text or of numbers."""

    def __init__(self, chunks: Iterable[pa.Array]) -> None:
        self.chunks = list(chunks)
        self.plain = all(chunk.type == pa.float64() for chunk in self.chunks)

    def __len__(self) -> int:
        return sum(map(len, self.chunks))

    @cached_property
    def _text(self) -> tuple[pa.Array, np.ndarray]:
        return self.text()

    def text(self, missing: frozenset[str] = MISSING) -> tuple[pa.Array, np.ndarray]:
        """Return the distinct cells, trimmed, and each row's index among them (-1 if missing)."""
        whole = pa.chunked_array(map(to_text, self.chunks), pa.string())
        distinct = pc.unique(whole)
        tidy = pc.utf8_normalize(distinct, "NFC")
        tidy = pc.utf8_trim(pc.replace_substring_regex(tidy, r"[\s\pZ\x00]+", " "), " ")
        tidy = pc.replace_substring_regex(tidy, SINGLE_QUOTED, r"\1")
        present = pc.invert(pc.is_in(pc.utf8_lower(tidy), pa.array(missing)))
        kept = pc.unique(tidy.filter(present).drop_null())
        return kept, _index(tidy, kept)[_index(whole, distinct)]

    def levels(self) -> tuple[list[str], np.ndarray]:
        """Return the column's categories, sorted, and each row's code (-1 if missing)."""
        distinct, codes = self._text
        spelt = canonical(distinct)
        levels = pc.unique(spelt).sort()
        return levels.to_pylist(), np.append(_index(spelt, levels), np.int32(-1))[codes]

    @cached_property
    def decimal_mark(self) -> str | None:
        """The mark that the column's first cells prove, if any."""
        if self.plain:
            first = self.chunks[0][:1000].to_numpy(zero_copy_only=False)
            return "." if (np.isfinite(first) & (first != np.rint(first))).any() else None
        first = Cells([self.chunks[0][:1000]]).numbers(None)
        return first.spelling if 2 * first.stray_rows < np.isfinite(first.values).sum() else None

    def numbers(self, mark: str | None) -> Reading:
        """Read numbers. `mark` is the decimal mark to use where the column does not prove one."""
        if self.plain:
            values = np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in self.chunks])
            return Reading(_finite(values), [], 0)
        if "," in "".join(_first_cells(to_text(self.chunks[0]))):
            pointed = Cells(compact(_comma_to_point(to_text(chunk))) for chunk in self.chunks)
            if pointed.plain:
                return replace(pointed.numbers(None), spelling=",")
        distinct, codes = self._text
        bare = pc.utf8_normalize(distinct, "NFKC")
        if not pc.match_substring_regex(bare, r"(?i)\d|inf").true_count:
            return _choose(distinct, codes, {".": np.full(len(distinct), np.nan)}, mark)
        for pattern, replacement in _NUMBER_REWRITES:
            bare = pc.replace_substring_regex(bare, pattern, replacement)
        percent = pc.ends_with(distinct, "%").to_numpy(zero_copy_only=False)
        options = {}
        for each, other in (".,", ",."):
            valid = pc.if_else(pc.match_substring_regex(bare, _NUMBER[each]), bare, _NO_TEXT)
            digits = pc.replace_substring_regex(valid, f"[{other} '’]", "")
            values = pc.replace_substring(digits, ",", ".").cast(pa.float64())
            options[each] = values.to_numpy(zero_copy_only=False) / np.where(percent, 100, 1)
        return _choose(distinct, codes, options, mark)

    def dates(self, order: str | None) -> Reading:
        """Read dates as days since 1970, UTC. `order` is "%d/%m" or "%m/%d", as `mark` above."""
        distinct, codes = self._text
        shaped = pc.match_substring_regex(distinct, _DATE)
        options = {"%d/%m": np.full(len(distinct), np.nan)}
        if shaped.true_count:
            with connect() as connection:
                connection.register("cells", pa.table({"cell": pc.if_else(shaped, distinct, None)}))
                for each in ("%d/%m", "%m/%d"):
                    # With points the day always comes first. %Y would take 24 for the year 24.
                    starts = (f"{each}/", f"{each}/".replace("/", "-"), "%d.%m.")
                    dates = [start + year for start in starts for year in ("%y", "%Y")]
                    formats = [date + time for time in _TIMES for date in (*dates, *_PLAIN_DATES)]
                    result = connection.sql(_DATE_QUERY, params={"formats": formats})
                    options[each] = result.to_arrow_table()[0].to_numpy()
        return _choose(distinct, codes, options, order)


def _choose(
    distinct: pa.Array, codes: np.ndarray, options: dict[str, np.ndarray], preferred: str | None
) -> Reading:
    """Take the spelling under which most of the distinct cells can be read."""
    read = {spelling: (~np.isnan(values)).sum() for spelling, values in options.items()}
    best = [spelling for spelling in options if read[spelling] == max(read.values())]
    values = options[preferred if preferred in best else best[0]]
    unread = np.isnan(values)
    reading = Reading(
        _finite(np.append(values, np.nan))[codes],
        distinct.filter(unread).to_pylist(),
        int(np.append(unread, False)[codes].sum()),
    )
    if len(best) < len(options):
        reading.spelling = best[0]
    elif preferred is None and (differs := ~unread & (values != options[best[-1]])).any():
        reading.ambiguous = distinct[differs.argmax()].as_py()
    return reading


def _finite(values: np.ndarray) -> np.ndarray:
    values[np.abs(values) > _LARGEST] = np.nan
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
    values += 0.0
    return values


def _index(values: pa.Array | pa.ChunkedArray, among: pa.Array) -> np.ndarray:
    return pc.index_in(values, among).fill_null(-1).to_numpy()


def date_part(days: np.ndarray, part: str) -> np.ndarray:
    """Return each date's index among `DATE_PARTS[part]`, or -1 where it is missing."""
    seconds = np.rint(np.nan_to_num(days) * 86400).astype(np.int64)
    if part == "month":
        codes = seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12
    else:
        # 1 January 1970 was a Thursday.
        codes = (seconds // 86400 + 3) % 7 if part == "weekday" else seconds // 3600 % 24
    return np.where(np.isnan(days), -1, codes).astype(np.int32)


DATE_PARTS = {
    "month": ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
    "weekday": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    "hour": [f"{hour:02}" for hour in range(24)],
}
