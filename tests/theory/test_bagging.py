import csv
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit
from scipy.stats import norm

from ueml.theory.bagging import (
    NoFitError,
    existence_boundary,
    misclassification_rate,
    predict_bagging,
)
from ueml.theory.bagging_correlation import mean_cosine
from ueml.theory.bagging_monte_carlo import monte_carlo_eta
from ueml.theory.bagging_quadrature import mean_curvature, mean_sigmoid, proximal

REFERENCE = Path(__file__).parents[3] / "shared" / "spec" / "bagging_reference.csv"


@pytest.mark.skipif(
    not REFERENCE.is_file(), reason="needs the developers' table of reference values"
)
def test_matches_the_reference_table():
    rows = list(csv.DictReader(REFERENCE.read_text().splitlines()))
    assert rows
    for row in rows:
        point = [float(row[key]) for key in ("delta", "c", "kappa", "lambda")]
        for count, suffix in ((1, "M1"), (10, "M10"), (math.inf, "Minf")):
            result = predict_bagging(*point, count)
            names = {name: name for name in ("alpha", "sigma", "gamma", "eta", "correlation")}
            names |= {"mse": f"mse_{suffix}", "misclassification": f"misclass_{suffix}"}
            for name, column in names.items():
                assert getattr(result, name) == pytest.approx(float(row[column]), abs=1e-6)


@pytest.mark.parametrize(
    ("delta", "published", "digits"),
    [(10, (1.1678, 3.3466, 0.9605), 4), (5, (1.499, 4.744, 3.027), 3)],
)
def test_matches_sur_and_candes(delta, published, digits):
    result = predict_bagging(delta, 1, kappa=math.sqrt(5))
    ours = (result.alpha, result.sigma * math.sqrt(delta), result.gamma)
    assert tuple(round(value, digits) for value in ours) == published


def bisect_proximal(v, gamma):
    low, high = v - gamma, v
    for _ in range(60):
        middle = (low + high) / 2
        above = middle + gamma * expit(middle) > v
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return low


@pytest.mark.parametrize(
    "point", [(6, 0.5, 1.5, 0), (0.7, 0.9, 1, 0.2), (8, 0.999, 3, 0), (2.6, 0.3, 0, 0)]
)
def test_solves_the_equations_with_explicit_labels(point):
    delta, c, kappa, lam = point
    result = predict_bagging(*point)
    z = np.linspace(-7, 7, 65)
    weight = norm.pdf(z) / norm.pdf(z).sum()
    truth, noise, fresh = np.meshgrid(z if kappa else [0.0], z, z, indexing="ij", sparse=True)
    mass = (weight[:, None, None] if kappa else 1) * weight[:, None] * weight
    other_noise = result.eta * noise + math.sqrt(1 - result.eta**2) * fresh
    moments = np.zeros(4)
    for label in (0, 1):
        chance = mass * expit((2 * label - 1) * kappa * truth)
        centre = result.alpha * kappa * truth + result.gamma * label
        fitted, other = (
            expit(bisect_proximal(centre + result.sigma * g, result.gamma))
            for g in (noise, other_noise)
        )
        r = label - fitted
        terms = (
            r**2,
            truth * r,
            1 / (1 + result.gamma * fitted * (1 - fitted)),
            r * (label - other),
        )
        moments += [np.sum(chance * term) for term in terms]
    expected = [
        result.sigma**2 / (delta * result.gamma**2),
        lam * result.alpha * kappa,
        1 - 1 / delta + lam * result.gamma,
        result.eta * moments[0] / c,
    ]
    assert moments == pytest.approx(expected, abs=1e-7)


def test_near_the_boundary_equation_5_holds_by_adaptive_quadrature():
    delta = 2.001
    result = predict_bagging(delta, 0.5)
    sigma, gamma = result.sigma, result.gamma

    def mean(function):
        def integrand(w):
            u = brentq(lambda u: u + gamma * expit(u) - w, w - gamma - 1, w + 1, xtol=1e-13)
            return function(u) * math.exp(-0.5 * (w / sigma) ** 2) / sigma / math.sqrt(2 * math.pi)

        points = [-30, 0, 30, gamma - 30, gamma, gamma + 30]
        return quad(integrand, -9 * sigma, 9 * sigma, points=points, limit=200, epsabs=1e-13)[0]

    assert mean(lambda u: expit(u) ** 2) == pytest.approx((sigma / gamma) ** 2 / delta, rel=1e-9)
    stiffness = mean(lambda u: 1 / (1 + gamma * expit(u) * expit(-u)))
    assert stiffness == pytest.approx(1 - 1 / delta, rel=1e-9)


def test_many_rows_give_the_classical_limit():
    kappa, delta = 2.0, 1e9
    information = quad(lambda z: norm.pdf(z) * expit(kappa * z) * expit(-kappa * z), -9, 9)[0]
    result = predict_bagging(delta, 0.3, kappa)
    assert (result.alpha, result.eta) == pytest.approx((1, 0.3), abs=1e-6)
    assert result.sigma**2 * delta == pytest.approx(1 / information)


def test_extreme_arguments_give_ordered_finite_answers():
    rng = np.random.default_rng(0)
    for _ in range(60):
        kappa = rng.choice([0, 10 ** rng.uniform(-4, 3)])
        lam = rng.choice([0, 10 ** rng.uniform(-12, 12)])
        edge = existence_boundary(kappa) * (1 + 10 ** rng.uniform(-8, 3))
        delta = 10 ** rng.uniform(-6, 12) if lam else edge
        c = rng.choice([1 - 10 ** rng.uniform(-15, -1), 10 ** rng.uniform(-9, 0)])
        result = predict_bagging(delta, c, kappa, lam, 10)
        assert 0 < result.eta <= c
        assert result.eta - 1e-15 <= result.correlation <= 1
        assert misclassification_rate(kappa, 1) <= result.misclassification <= 0.5
        assert 0 < result.mse < math.inf


def test_eta_rises_to_one_with_the_overlap():
    etas = [predict_bagging(8, c, 3).eta for c in (0.9, 0.99, 0.999, 1 - 1e-6, 1 - 1e-9, 1)]
    assert np.all(np.diff(etas) > 0)
    assert etas[-1] == 1
    assert (1 - etas[3]) / 1e-6 == pytest.approx((1 - etas[2]) / 1e-3, rel=1e-3)


@pytest.mark.parametrize("kappa", [0, 1, 5])
def test_below_the_boundary_the_error_gives_the_smallest_delta(kappa):
    def objective(t):
        z = np.linspace(-9, 9, 2001)
        psi = (1 + (t * z) ** 2) * norm.cdf(-t * z) - t * z * norm.pdf(t * z)
        return np.trapezoid(2 * expit(kappa * z) * psi * norm.pdf(z), z)

    expected = 1 / minimize_scalar(objective).fun
    with pytest.raises(NoFitError, match=f"{expected:.6f}") as caught:
        predict_bagging(expected - 1e-4, 0.5, kappa)
    assert caught.value.smallest_delta == pytest.approx(expected, abs=1e-8)
    assert predict_bagging(expected + 1e-4, 0.5, kappa).sigma > 100
    assert predict_bagging(expected - 1, 0.5, kappa, lam=0.1).sigma < 2


@pytest.mark.parametrize(
    "bad",
    [
        {"delta": -1},
        {"delta": math.nan},
        {"delta": math.inf},
        {"c": 0},
        {"c": 1.1},
        {"kappa": -1},
        {"kappa": math.inf},
        {"lam": -1},
        {"lam": math.nan},
        {"n_estimators": 0},
    ],
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} "):
        predict_bagging(**{"delta": 4, "c": 0.5} | bad)


def test_misclassification_matches_its_integral():
    kappa, cosine = 3.0, 0.8
    slope = cosine / math.sqrt(1 - cosine**2)
    expected = 2 * quad(lambda z: norm.pdf(z) * expit(-kappa * z) * norm.cdf(slope * z), -9, 9)[0]
    assert misclassification_rate(kappa, cosine) == pytest.approx(expected, abs=1e-10)


def test_the_normal_mixture_is_the_sigmoid():
    x = np.linspace(-40, 40, 401)
    assert mean_sigmoid(x, 0) == pytest.approx(expit(x), abs=1e-11)
    assert mean_curvature(x, 0) == pytest.approx(expit(x) * expit(-x), abs=1e-11)


@pytest.mark.parametrize("gamma", [1e-6, 1, 29.4, 1e4])
def test_proximal_converges_where_plain_newton_cycles(gamma):
    v = np.linspace(-2, 3, 501) * (gamma + 10)
    assert proximal(v, gamma) == pytest.approx(bisect_proximal(v, gamma), abs=1e-9)


@pytest.mark.parametrize(
    "point", [(2.05, 0.5125), (6, 0.75), (3, 0.6, 2, 0.01), (2.1, 0.9999), (4, 1)]
)
def test_monte_carlo_scatters_around_the_quadrature(point):
    errors = [monte_carlo_eta(*point, random_state=seed) for seed in range(8)]
    errors = np.array(errors) - predict_bagging(*point).eta
    assert abs(errors.mean()) < 0.008
    assert abs(errors).max() < 0.025


def test_mean_cosine_is_the_mean_over_pairs():
    coefs = np.random.default_rng(0).normal(1, 1, (5, 7))
    unit = coefs / np.linalg.norm(coefs, axis=1, keepdims=True)
    assert mean_cosine(coefs) == pytest.approx((unit @ unit.T)[np.triu_indices(5, 1)].mean())
    assert math.isnan(mean_cosine(coefs[:1]))
