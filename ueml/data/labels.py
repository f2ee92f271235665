"""From the target column to two classes."""

from typing import Any

import numpy as np
import pyarrow as pa

from ueml.data.cells import MISSING, Cells, canonical, name_key
from ueml.errors import UserError, suggest

MIN_ROWS = 20
# A quarter of the rows are for testing, and each class must be on both sides.
MIN_CLASS_ROWS = 4
# YAML turns these words into booleans before we see them.
_YAML_WORDS = {True: ("true", "yes", "on", "1"), False: ("false", "no", "off", "0")}


def read_labels(cells: Cells, positive: Any, where: str) -> tuple[np.ndarray, list[str]]:
    """Return each row's class (0, 1, or -1 for no label) and the names of classes 0 and 1."""
    # "None" is a usual name for a class, and so is "-" beside "+".
    distinct, codes = cells.text(MISSING - {"none", "-"})
    if "+" not in distinct.to_pylist():
        distinct, codes = cells.text(MISSING - {"none"})
    spellings, keys = distinct.to_pylist(), _keys(distinct)
    if len(set(map(name_key, keys))) == 2:
        keys = list(map(name_key, keys))
    tally = np.bincount(codes[codes >= 0], minlength=len(keys))
    names: dict[str, str] = {}
    counts = dict.fromkeys(keys, 0)
    for i in np.argsort(-tally, kind="stable"):
        names.setdefault(keys[i], spellings[i])
        counts[keys[i]] += int(tally[i])

    listing = ", ".join(f"{names[key]!r} ({counts[key]:,})" for key in list(names)[:6])
    listing += ", ..." if len(names) > 6 else ""
    if tally.sum() < MIN_ROWS:
        raise UserError(
            f"{where} has too few labelled rows: {tally.sum()}, and at least {MIN_ROWS} are needed."
        )
    if len(names) == 1:
        raise UserError(f"{where} has only one class, {listing}. Two classes are needed.")
    if positive is not None:
        chosen = _find_class(positive, names)
        if chosen is None:
            raise UserError(
                f"{where} has no class {str(positive)!r} to be `positive`; it has {listing}."
                + suggest(str(positive), list(names.values())[:1000])
            )
    elif len(names) > 2:
        raise UserError(
            f"{where} has {len(names):,} classes, not two: {listing}. Set `positive` to the class "
            "to tell from all the others, or name another `target`."
        )
    else:
        chosen = min(sorted(names, reverse=True), key=counts.__getitem__)

    others = [name for key, name in names.items() if key != chosen]
    labels = [others[0] if len(others) == 1 else f"not {names[chosen]}", names[chosen]]
    y = np.array([*(key == chosen for key in keys), -1], np.int8)[codes]
    for label, count in zip(labels, np.bincount(y[y >= 0]), strict=True):
        if count < MIN_CLASS_ROWS:
            raise UserError(
                f"{where} has too few rows of class {label!r}: {count}, and at least "
                f"{MIN_CLASS_ROWS} are needed to put some in both the training and the test rows."
            )
    return y, labels


def _keys(text: pa.Array) -> list[str]:
    return canonical(text).to_pylist()


def _find_class(positive: Any, names: dict[str, str]) -> str | None:
    words = _YAML_WORDS[positive] if isinstance(positive, bool) else (str(positive).strip(),)
    folded = {name_key(key): key for key in names}
    for word in _keys(pa.array(words)):
        if key := word if word in names else folded.get(name_key(word)):
            return key
    return None
