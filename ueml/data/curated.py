"""The catalogue's data sets, each read as two classes."""

import gzip
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

Columns = dict[str, np.ndarray]


@dataclass
class Curated:
    inputs: Columns
    is_positive: np.ndarray
    target: str
    # The names of classes 0 and 1.
    labels: tuple[str, str]
    standardise: bool = True


def _named(names: Iterable[str], matrix: np.ndarray) -> Columns:
    return dict(zip(names, matrix.T, strict=True))


def _numbered(stem: str, matrix: np.ndarray) -> Columns:
    return _named((f"{stem} {j + 1}" for j in range(matrix.shape[1])), matrix)


def _headed(path: Path, separator: str = ",") -> Columns:
    header, *lines = path.read_text(encoding="utf-8").splitlines()
    return _named(header.replace('"', "").split(separator), np.loadtxt(lines, delimiter=separator))


def _shipped(package: str, file: str) -> Path:
    """Find a package's data file without importing the package, which takes a second or two."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(package)
    return Path(spec.origin).parent / file


def _heart(path: Path) -> Curated:
    inputs = _headed(path)
    # This copy reverses the Cleveland label: its 1 means no disease.
    return Curated(inputs, inputs.pop("target") == 0, "heart", ("healthy", "disease"))


def _skin(path: Path) -> Curated:
    data = np.loadtxt(path)
    inputs = _named(("blue", "green", "red"), data[:, :3])
    return Curated(inputs, data[:, 3] == 1, "pixel", ("not skin", "skin"))


def _htru2(path: Path) -> Curated:
    data = np.loadtxt(path, delimiter=",")
    moments = ("mean", "deviation", "kurtosis", "skewness")
    names = (f"{curve} {moment}" for curve in ("profile", "DM-SNR") for moment in moments)
    return Curated(_named(names, data[:, :8]), data[:, 8] == 1, "candidate", ("noise", "pulsar"))


def _wine(path: Path) -> Curated:
    inputs = _headed(path, ";")
    return Curated(inputs, inputs.pop("quality") >= 6, "quality", ("below 6", "6 or more"))


def _diabetes(path: Path) -> Curated:
    data = np.loadtxt(path, delimiter=",")
    names = "pregnancies,glucose,blood pressure,skin fold,insulin,BMI,pedigree,age".split(",")  # noqa: SIM905
    return Curated(_named(names, data[:, :8]), data[:, 8] == 1, "diabetes", ("no", "yes"))


def _waves(inputs: np.ndarray, classes: np.ndarray) -> Curated:
    return Curated(_numbered("x", inputs), classes == 0, "wave", ("class 1 or 2", "class 0"))


def _waveform(path: Path) -> Curated:
    data = np.loadtxt(path, delimiter=",")
    return _waves(data[:, :21], data[:, 21])


def _waveform_generated() -> Curated:
    """Breiman's generator: a random mix of two of three triangular waves, plus unit noise."""
    rng, n = np.random.default_rng(1984), 5_000
    waves = np.maximum(6 - np.abs(np.arange(1, 22) - np.array([[7], [15], [11]])), 0)
    classes = rng.integers(3, size=n)
    first, second = np.array([[0, 1], [0, 2], [1, 2]])[classes].T
    mix = rng.random((n, 1))
    return _waves(
        mix * waves[first] + (1 - mix) * waves[second] + rng.normal(size=(n, 21)), classes
    )


def _mnist(*paths: Path) -> Curated:
    def read(files: tuple[Path, ...], header: int) -> np.ndarray:
        contents = (gzip.decompress(file.read_bytes()) for file in files)
        return np.concatenate([np.frombuffer(each, np.uint8, offset=header) for each in contents])

    images, digits = read(paths[::2], 16).reshape(-1, 784), read(paths[1::2], 8)
    inputs = _numbered("pixel", images[digits <= 1] / 255)
    return Curated(inputs, digits[digits <= 1] == 1, "digit", ("0", "1"), standardise=False)


def _elec2(path: Path) -> Curated:
    cells = np.loadtxt(path, str, delimiter=",", skiprows=13)
    names = ("period", "nswprice", "nswdemand", "vicprice", "vicdemand", "transfer")
    inputs = _named(names, cells[:, 2:8].astype(float))
    return Curated(inputs, cells[:, 8] == "UP", "price", ("DOWN", "UP"))


def _splice(path: Path) -> Curated:
    # Every row has all 60 entries, so the LIBSVM indices are just every other number.
    data = np.loadtxt(path.read_text(encoding="utf-8").replace(":", " ").splitlines())
    inputs = _numbered("position", data[:, 2::2])
    return Curated(inputs, data[:, 0] == -1, "site", ("no junction", "junction"))


def _splice_letters(path: Path) -> Curated:
    cells = np.loadtxt(path, str, delimiter=",")
    inputs = _numbered("position", np.array([list(row.strip()) for row in cells[:, 2]]))
    return Curated(inputs, cells[:, 0] != "N", "site", ("no junction", "junction"))


def _copper(path: Path) -> Curated:
    """Each day's range and volume, oldest first, and whether the next day closed higher."""
    high, low, volume, price = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(2, 3, 5, 6))[
        ::-1
    ].T
    inputs = {"volatility": (high - low)[:-1], "volume": volume[:-1]}
    return Curated(inputs, np.diff(price) > 0, "next day", ("not up", "up"))


def _breast_cancer() -> Curated:
    path = _shipped("sklearn", "datasets/data/breast_cancer.csv")
    data = np.loadtxt(path, delimiter=",", skiprows=1)
    traits = ["radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"]
    traits += ["concave points", "symmetry", "fractal dimension"]
    names = (form.format(trait) for form in ("mean {}", "{} error", "worst {}") for trait in traits)
    inputs = _named(names, data[:, :30])
    return Curated(inputs, data[:, 30] == 0, "diagnosis", ("benign", "malignant"))


def _randhie() -> Curated:
    inputs = _headed(_shipped("statsmodels", "datasets/randhie/randhie.csv"))
    return Curated(inputs, inputs.pop("mdvis") == 0, "doctor", ("visited", "no visit"))


# Each takes the paths of its catalogue entry's files.
READERS: dict[str, Callable[..., Curated]] = {
    "heart": _heart,
    "skin": _skin,
    "htru2": _htru2,
    "wine": _wine,
    "diabetes": _diabetes,
    "waveform": _waveform,
    "mnist": _mnist,
    "elec2": _elec2,
    "splice": _splice,
    "splice_letters": _splice_letters,
    "copper": _copper,
    "waveform_generated": _waveform_generated,
    "breast_cancer": _breast_cancer,
    "randhie": _randhie,
}
