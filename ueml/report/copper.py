"""The Copper ETF study's part of the report."""

from typing import Any

import numpy as np
from scipy.special import logit

from ueml.report.blocks import Figure, Section, Table
from ueml.report.style import INK, PALETTE, panels
from ueml.studies.copper import BOOK, BOOK_LONG_ONLY, BOOK_WEIGHTS, MODELS

_NAMES = {
    "book_weights": "The book's weights on these days",
    "least_squares": "Least squares",
    "maximum_likelihood": "Maximum likelihood",
    "majority": "Majority class",
}


def section(result: dict[str, Any]) -> Section:
    """Return the section for a result of `run_copper`."""
    settings, dates = result["settings"], result["dates"]
    threshold = settings["rise_threshold"]
    verdict = _verdict(result)
    blocks: list[str | Table | Figure] = [
        "Nicolas (Scala for Machine Learning) predicts whether the Copper ETF closes higher the "
        f"next day{f', by more than {threshold:g},' if threshold else ''} from a day's volatility "
        f"and volume, with a logistic curve fitted by least squares. {sum(result['rises'])} of the "
        f"{len(dates)} days from {dates[0]} to {dates[-1]} are followed by such a rise. A model "
        f"calls a rise where its probability exceeds {0.5 + settings['margin']:g}.",
        verdict,
        _book_table(result),
        _figure(result),
        _validation_table(result),
    ]
    if count := result["metrics"]["unfinished_fits"]:
        blocks.append(
            f"{count} of the fits reached no optimum, as on days that are separable or all of one "
            "kind. They call each day by the weights that they stopped at."
        )
    return Section("Copper ETF", blocks, [verdict])


def _verdict(result: dict[str, Any]) -> str:
    walk, metrics = result["scores"]["walk_forward"], result["metrics"]
    ours = walk["least_squares"]
    finding = "predicts the next day's rise" if result["predicts"] else "shows no power to predict"
    return (
        f"The book's Copper ETF model {finding}: trained on past days alone, it calls "
        f"{ours['right']} of {ours['days']} days right ({ours['accuracy']:.0%}; 95% interval "
        f"{metrics['accuracy_low']:.0%} to {metrics['accuracy_high']:.0%}), against "
        f"{walk['majority']['right']} for the majority class (one-sided p = "
        f"{metrics['p_majority']:.2g} that it does better, and {metrics['p_association']:.2g} that "
        "its calls go with the rises)."
    )


def _book_table(result: dict[str, Any]) -> Table:
    printed = [
        "Printed in the book",
        *(f"{value:.3f}" for value in (*BOOK_WEIGHTS, BOOK["rms"])),
        *("{right} of {days}".format(**counts) for counts in (BOOK, BOOK_LONG_ONLY)),
    ]
    rows = [printed]
    for model, name in _NAMES.items():
        score = result["scores"]["training"][model]
        numbers = (f"{value:.4f}" for value in (*result["weights"][model], result["rms"][model]))
        counts = ("{right} of {days}".format(**score), "{caught} of {rises}".format(**score))
        rows.append([name, *numbers, *counts])
    header = ["Fit", "Intercept", "Volatility", "Volume", "RMS", "Right", "Long only"]
    caption = (
        "The book's test, on the training days. Its long-only case counts the rising days alone, "
        "so it is recall: calling a rise every day would get them all."
    )
    return Table("copper_book", caption, header, rows)


def _validation_table(result: dict[str, Any]) -> Table:
    schemes = {"k_fold": f"{result['settings']['folds']}-fold", "walk_forward": "Walk-forward"}
    rows = []
    for scheme, title in schemes.items():
        for model in MODELS:
            score = result["scores"][scheme][model]
            rates = [score[key] for key in ("accuracy", "precision", "recall", "f1")]
            cells = ["" if rate is None else f"{rate:.3f}" for rate in rates]
            rows.append([title, _NAMES[model], "{right} of {days}".format(**score), *cells])
    header = ["Validation", "Model", "Right", "Accuracy", "Precision", "Recall", "F1"]
    caption = (
        "Scores on days that the fit and the scaling have not seen, pooled over the days. Folds "
        "are consecutive blocks, so they also train on later days. Walk-forward starts a third of "
        "the way in, and refits each day on the earlier ones. Precision is blank where a model "
        "never calls a rise."
    )
    return Table("copper_validation", caption, header, rows)


def _figure(result: dict[str, Any]) -> Figure:
    rises, features = np.array(result["rises"]), np.array(result["features"])
    hits = np.array(result["calls"]["training"]["least_squares"]) == rises
    days = np.arange(1, len(rises) + 1)
    canvas, (every, long_only, plane, walk) = panels(4, columns=2, size=(4.4, 2.4))

    for axes, shown, title in ((every, days > 0, "All days"), (long_only, rises, "Long only")):
        heights = np.where(hits[shown], 1, -1)
        axes.vlines(
            days[shown], 0, heights, [PALETTE[int(height < 0)] for height in heights], lw=1.3
        )
        axes.set_yticks([-1, 1], ["miss", "hit"])
        axes.set(title=f"{title}: {hits[shown].sum()} of {shown.sum()}", xlabel="Trading day")

    plane.plot(*features[rises].T, "^", markersize=3.5, color=PALETTE[2], label="rise")
    plane.plot(*features[~rises].T, "v", markersize=3.5, color=PALETTE[3], label="no rise")
    intercept, volatility, volume = result["weights"]["least_squares"]
    cut = logit(0.5 + result["settings"]["margin"])
    plane.plot((cut - intercept - volume * np.array([0, 1])) / volatility, [0, 1], color=INK, lw=1)
    plane.set(title="The fitted boundary", xlabel="Volatility (scaled)", ylabel="Volume (scaled)")
    plane.set_xlim(-0.03, 1.03)
    plane.legend(fontsize=7, frameon=True)

    walk.axhline(0, color=INK, linewidth=0.6)
    for model, style in zip(MODELS, ("-", "--", ":"), strict=True):
        calls = result["calls"]["walk_forward"][model]
        lead = np.cumsum(np.where(calls == rises[-len(calls) :], 1, -1))
        walk.plot(days[-len(calls) :], lead, style, label=_NAMES[model])
    walk.set(title="Walk-forward", xlabel="Trading day", ylabel="Hits less misses")
    walk.legend(fontsize=7)
    caption = (
        "Above, the book's plots of the least-squares fit's hits and misses on its training days. "
        "Below, its boundary, and each model's running score on days that it has not seen."
    )
    return Figure("copper", caption, canvas)
