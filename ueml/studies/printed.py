"""What Qian, Xiao and Hu (2023) print. Errors are percentages, as (mean, standard deviation)."""

# Table 1: training rows, test rows, inputs.
SHAPES = {
    "heart": (800, 225, 13),
    "skin": (160_000, 85_057, 3),
    "htru2": (20_000, 12_518, 8),
    "wine": (1_200, 399, 11),
    "diabetes": (600, 168, 8),
    "waveform": (4_000, 1_000, 21),
    "mnist": (60_000, 10_000, 784),
    "elec2": (35_000, 10_312, 6),
    "splice": (20_000, 43_500, 60),
}

SIZE = 500
# Table 2: iid, then Markov.
ERRORS = {
    "heart": ((20.94, 0.98), (19.90, 1.07)),
    "skin": ((8.92, 0.48), (8.86, 0.54)),
    "htru2": ((17.38, 1.71), (14.65, 1.45)),
    "wine": ((24.91, 1.40), (24.34, 1.38)),
    "diabetes": ((35.25, 1.61), (30.00, 1.22)),
    "waveform": ((17.42, 2.19), (12.48, 1.67)),
    "mnist": ((0.51, 0.10), (0.49, 0.09)),
    "elec2": ((26.83, 0.68), (25.89, 0.36)),
    "splice": ((12.85, 5.12), (9.30, 3.77)),
}

# Figures 1 to 4. Figures 5 to 8 show the 50 repeats at each list's last size.
CURVE_SIZES = {
    "htru2": (1000, 1500, 2000, 2500, 3000),
    "waveform": (500, 800, 1000, 1500, 2000),
    "elec2": (1000, 2000, 3000, 4000, 5000),
    "diabetes": (100, 200, 300, 400, 500),
}

# Table 3, the case N < m, under the method names of config/paper.yaml.
FEWER_CELLS = (("iid", 2000), *(("markov_m2000", size) for size in (600, 800, 1000)))
FEWER_ERRORS = {
    "htru2": ((16.18, 0.94), (9.54, 0.55), (10.23, 0.47), (11.10, 0.65)),
    "elec2": ((26.94, 0.28), (25.53, 0.21), (25.55, 0.20), (25.49, 0.25)),
    "waveform": ((15.41, 0.76), (8.48, 0.42), (8.42, 0.42), (8.28, 0.33)),
}

# Table 4.
RIVALS = ("markov", "iid", "svm", "random_forest", "adaboost")
RIVAL_ERRORS = {
    "mnist": (0.4054, 0.5201, 0.6374, 0.7292, 0.4657),
    "skin": (6.6451, 9.2786, 7.6901, 3.1789, 4.4347),
    "htru2": (10.2353, 14.5536, 13.5935, 11.6205, 11.9470),
}

# Table 5, markov against each rival: statistic, p-value, winner.
SIGNED_RANKS = {
    ("iid", "mnist"): (109.0, 6.1e-4, "markov"),
    ("iid", "skin"): (0.0, 7.5e-10, "markov"),
    ("iid", "htru2"): (0.0, 7.5e-10, "markov"),
    ("random_forest", "mnist"): (0.0, 7.5e-10, "markov"),
    ("random_forest", "skin"): (0.0, 7.5e-10, "random_forest"),
    ("random_forest", "htru2"): (0.0, 7.5e-10, "markov"),
    ("adaboost", "mnist"): (302.5101, 5.3e-4, "markov"),
    ("adaboost", "skin"): (0.0, 7.5e-10, "adaboost"),
    ("adaboost", "htru2"): (0.0, 7.5e-10, "markov"),
}
