import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from ueml.data.catalogue import CATALOGUE, FILES
from ueml.data.curated import READERS
from ueml.data.sources import checksums, load_table
from ueml.errors import UserError

# Rows, inputs and positives, as the data sets' publishers give them.
PUBLISHED = {
    "heart": (1_025, 13, 499),
    "skin": (245_057, 3, 50_859),
    "htru2": (17_898, 8, 1_639),
    "wine": (1_599, 11, 855),
    "diabetes": (768, 8, 268),
    "waveform": (5_000, 21, 1_657),
    "mnist": (5_923 + 6_742 + 980 + 1_135, 784, 6_742 + 1_135),
    "elec2": (45_312, 6, 19_237),
    "splice": (3_175, 60, 1_527),
    "splice_letters": (3_190, 60, 767 + 768),
    "copper": (123, 2, 59),
}


@pytest.fixture
def mirror(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("UEML_DATA_MIRROR", str(real_data))
    monkeypatch.setenv("UEML_CACHE_DIR", str(tmp_path))
    return real_data


def shape(table):
    return len(table), table.numbers.shape[1] + table.codes.shape[1], table.y.sum()


def test_every_entry_has_a_reader_and_every_file_an_entry():
    assert READERS.keys() == CATALOGUE.keys()
    assert FILES.keys() == {name for entry in CATALOGUE.values() for name in entry.files}
    assert PUBLISHED.keys() == {name for name, entry in CATALOGUE.items() if entry.files}


@pytest.mark.parametrize("name", PUBLISHED)
def test_shapes_and_class_counts_are_the_published_ones(mirror, name):
    table = load_table({"name": name})
    assert shape(table) == PUBLISHED[name]
    assert np.isfinite(table.numbers).all()


@pytest.mark.parametrize(
    ("name", "target", "positive"),
    [("heart", "target", 0), ("htru2", "last", 1), ("diabetes", 9, 1), ("waveform", "last", 0)],
)
def test_the_general_reader_agrees_on_the_raw_files(mirror, name, target, positive):
    path = mirror / CATALOGUE[name].files[0]
    raw = load_table({"name": "raw", "path": path, "target": target, "positive": positive})
    curated = load_table({"name": name})
    np.testing.assert_array_equal(raw.numbers, curated.numbers)
    np.testing.assert_array_equal(raw.y, curated.y)
    assert checksums({"name": "raw", "path": path}) == checksums({"name": name})


def test_breast_cancer_is_scikit_learns():
    table, shipped = load_table({"name": "mine", "source": "breast_cancer"}), load_breast_cancer()
    np.testing.assert_array_equal(table.numbers, shipped.data)
    np.testing.assert_array_equal(table.y, shipped.target_names[shipped.target] == "malignant")
    assert [column.name for column in table.schema.numbers] == shipped.feature_names.tolist()


def test_randhie_is_statsmodels():
    from statsmodels.datasets import randhie

    table, shipped = load_table({"name": "randhie"}), randhie.load_pandas()
    np.testing.assert_allclose(table.numbers, shipped.exog)
    np.testing.assert_array_equal(table.y, shipped.endog == 0)


def test_generated_waves_have_the_class_means_of_the_published_ones(mirror):
    tables = [load_table({"name": name}) for name in ("waveform_generated", "waveform")]
    for label in (0, 1):
        means = [table.numbers[table.y == label].mean(axis=0) for table in tables]
        np.testing.assert_allclose(*means, atol=0.2)


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(UserError, match=r"no data set 'htru'\. Did you mean 'htru2'"):
        load_table({"name": "htru"})
