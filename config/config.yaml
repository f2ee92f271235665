# The defaults, which are also the demo. Your own file needs only what differs:
#   snakemake --cores 8 --configfile mine.yaml
# config/README.md describes every key.

# Names results/<experiment>/ and the MLflow experiment.
experiment: demo

# Catalogue names, or your tables: {name: churn, path: data/churn.csv, target: Churn}.
datasets: [waveform_generated, breast_cancer, randhie]

# Built-in names, or any scikit-learn classifier: {name: knn, estimator: sklearn.neighbors.KNeighborsClassifier}.
methods: [iid, iid_equal, markov, markov_weighted, full, svm]

# Constructor arguments by method name, such as markov: {n_rounds: 3}.
params: {}

# Rows in each sample. Several sizes give learning curves; `auto` follows the table's size.
sample_sizes: [500]

# The evidence comes from the splits. When time is short, cut seeds.
splits: 10
seeds: 5
test_share: 0.25

# `together` keeps copies of a row on one side of the split; `split` lets them leak.
duplicates: together

# after_split, none, or before_split, which leaks and exists to reproduce the paper.
smote: after_split

# Make every method's probabilities true to the real class share.
calibrate: true

# The score behind the verdict, and the methods that every other one is tested against.
metric: balanced_error
references: [iid, full]
alpha: 0.05

# A sample is enough when its score is surely this close to the all-rows fit's.
tolerance: 0.01

# Refit each data set's recommended method and save it in models/.
models: true

studies: [comparison, bagging]

# Simulated tables of n rows and p columns, subsamples of c·n rows, signal kappa and ridge lambda.
# The first two grids are Chang's Figure 1.
bagging:
  grids:
    - {n: [1000], p: [250], c: [0.6, 0.7, 0.8, 0.9], kappa: [0], lambda: [0]}
    - {n: [2000], p: [250], c: [0.3, 0.5, 0.75], kappa: [0], lambda: [0]}
    - {n: [1000], p: [250], c: [0.25, 0.5, 0.8], kappa: [1], lambda: [0.1]}
  repeats: 20
  n_estimators: 5

# A day is a rise when the price gains more than rise_threshold.
copper: {rise_threshold: 0, folds: 5}
