import json
import tracemalloc

import numpy as np
import pytest
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ueml.data.encoding import MAX_LEVELS, Encoder
from ueml.data.table import Column, Schema, Table


def make_table(numbers=None, codes=None, levels=()):
    n = len(numbers if numbers is not None else codes)
    numbers = np.empty((n, 0)) if numbers is None else np.array(numbers, float)
    codes = np.empty((n, 0), np.int32) if codes is None else np.array(codes, np.int32)
    schema = Schema(
        [Column(f"x{j}") for j in range(numbers.shape[1])],
        [Column(f"c{j}", levels=list(map(str, each))) for j, each in enumerate(levels)],
        "y",
        ["no", "yes"],
    )
    return Table(numbers, codes, np.zeros(n, np.int8), schema)


@pytest.mark.parametrize("seed", range(3))
def test_matches_scikit_learn_fitted_on_the_training_rows(seed):
    rng = np.random.default_rng(seed)
    numbers = rng.normal([0, 1e9, -3], [1, 0.5, 1e-6], (50_000, 3))
    numbers[rng.random(len(numbers)) < 0.1, 1] = np.nan
    codes = rng.integers(0, 4, (len(numbers), 2))
    table = make_table(numbers, codes, ["abcd", "wxyz"])
    train, test = np.split(rng.permutation(len(table)), [30_000])
    expected = np.column_stack(
        [
            np.nan_to_num(StandardScaler().fit(numbers[train]).transform(numbers[test])),
            np.isnan(numbers[test, 1]),
            OneHotEncoder(sparse_output=False).fit(codes[train]).transform(codes[test]),
        ]
    )
    encoder = Encoder.fit(table, train)
    X = encoder.transform(table, test, out=np.full(expected.shape, 7, np.float32))
    np.testing.assert_allclose(X, expected, atol=1e-4)
    np.testing.assert_allclose(encoder.scales[:3], np.nanstd(numbers[train], axis=0), rtol=1e-6)
    assert encoder.names[2:5] == ["x2", "x1 is missing", "c0 = a"]
    assert encoder.discrete.tolist() == [False] * 3 + [True] * 9
    design = np.column_stack([np.ones(len(X)), X[:, ~encoder.redundant]])
    assert np.linalg.matrix_rank(design) == design.shape[1] == 11


def test_constant_empty_and_wild_columns_are_harmless():
    table = make_table([[0.1, np.nan, 1], [0.1, np.nan, 2], [0.1, np.nan, 3], [9, 9, 1e140]])
    X = Encoder.fit(table, np.arange(3)).transform(table, np.arange(4))
    assert not X[:, :2].any()
    assert np.isfinite(X**2).all()


def test_rare_and_unseen_levels_are_pooled_and_missing_is_a_level():
    table = make_table(codes=np.c_[[0, 0, 0, -1, -1, -1, 1, 2, 3]], levels=["abc"])
    encoder = Encoder.fit(table, np.arange(7))
    assert encoder.names == ["c0 = a", "c0 is missing", "c0 = (any other)"]
    assert encoder.transform(table, np.array([0, 3, 6, 7, 8])).argmax(1).tolist() == [0, 1, 2, 2, 2]
    assert not Encoder.fit(table, np.arange(6)).transform(table, np.array([7, 8])).any()


def test_a_category_of_50000_levels_stays_narrow():
    codes = np.random.default_rng(0).zipf(1.1, (200_000, 1)) % 50_000
    table = make_table(codes=codes, levels=[range(50_000)])
    encoder = Encoder.fit(table, np.arange(len(table)))
    assert 10 < encoder.width <= MAX_LEVELS + 1
    assert (encoder.transform(table, np.arange(1000)).sum(axis=1) == 1).all()


def test_saved_table_and_encoder_give_the_same_matrix_with_no_large_temporary(tmp_path):
    rng = np.random.default_rng(0)
    table = make_table(rng.normal(size=(100_000, 20)), rng.integers(-1, 2, (100_000, 1)), ["ab"])
    table.time = np.arange(len(table), dtype=float)
    table.save(tmp_path)
    loaded, rows = Table.load(tmp_path), np.arange(len(table))
    assert loaded.schema == table.schema
    assert loaded.group is None
    np.testing.assert_array_equal(loaded.time, table.time)
    expected = Encoder.fit(table, rows).transform(table, rows)
    out = np.empty_like(expected)
    tracemalloc.start()
    encoder = Encoder.from_dict(json.loads(json.dumps(Encoder.fit(loaded, rows).to_dict())))
    encoder.transform(loaded, rows, out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(out, expected)
    assert peak < table.numbers.nbytes / 4
