import numpy as np
import pytest

from ueml.data.split import Split, split_units, stratified_split, time_splits
from ueml.errors import UserError


@pytest.mark.parametrize("seed", range(5))
def test_a_split_is_a_stratified_partition(seed, tmp_path):
    y = (np.random.default_rng(seed).random(1003) < 0.1).astype(np.int8)
    split = stratified_split(y, np.arange(len(y)), 0.25, seed)
    assert sorted([*split.train, *split.test]) == list(range(len(y)))
    for label in (0, 1):
        assert (y[split.test] == label).sum() == pytest.approx((y == label).sum() / 4, abs=0.5)
    split.save(tmp_path / "0.npy")
    stored = Split.load(tmp_path / "0.npy")
    assert (list(stored.train), list(stored.test)) == (list(split.train), list(split.test))


def test_copies_stay_together_unless_their_pattern_is_common(make_table):
    values = np.r_[np.tile(np.arange(1, 301), 3), np.zeros(100)]
    values[values == 7] = np.nan
    table = make_table(np.arange(1000) % 2, values)
    split = stratified_split(table.y, split_units(table, True), 0.25, 0)
    train, test = (set(np.nan_to_num(values[rows], nan=7)) for rows in (split.train, split.test))
    assert train & test == {0}
    assert len(np.unique(split_units(table, False))) == 1000


def test_groups_stay_whole_and_a_copy_joins_two_groups(make_table):
    values, group = np.arange(400.0), np.arange(400) // 4
    values[4] = values[0]
    table = make_table(np.arange(400) % 2, values, group=group)
    units = split_units(table, True)
    assert len(set(units[:8])) == 1
    split = stratified_split(table.y, units, 0.25, 1)
    assert not set(group[split.train]) & set(group[split.test])


def test_uneven_groups_give_the_test_side_its_share_of_positives():
    rng = np.random.default_rng(0)
    units = np.repeat(np.arange(500), rng.geometric(0.1, 500))
    y = (rng.random(len(units)) < rng.random(500)[units]).astype(np.int8)
    shares = [y[stratified_split(y, units, 0.25, seed).test].mean() for seed in range(200)]
    assert np.mean(shares) == pytest.approx(y.mean(), abs=0.005)


def test_one_positive_group_is_refused():
    y = np.repeat([1, 0, 0, 0], 10)
    with pytest.raises(UserError, match="1 independent positive"):
        stratified_split(y, np.arange(40) // 10, 0.25, 0)


def test_time_blocks_cover_the_last_half_and_train_on_the_past():
    time = np.random.default_rng(0).permutation(1000) // 2
    splits = time_splits(np.arange(1000) % 2, time)
    assert [len(split.test) for split in splits] == [100] * 5
    assert [len(split.train) for split in splits] == [500, 600, 700, 800, 900]
    assert all(time[split.train].max() < time[split.test].min() for split in splits)
    with pytest.raises(UserError, match="too few distinct"):
        time_splits(np.arange(1000) % 2, time // 250)
