# The paper's data under the default protocol, with every method and equal row budgets.
experiment: audit

datasets:
  - heart # Its copies stay on one side of the split, as they do by default.
  - skin
  - htru2
  - wine
  - diabetes
  - waveform
  - mnist
  - {name: elec2, time: row}
  - {name: splice, source: splice_letters}

# At size N the samplers fit 3N rows in all, and so do iid_equal and the other classifiers.
methods:
  - iid
  - iid_equal
  - markov
  - markov_weighted
  - osmac
  - lcc
  - full
  - least_squares
  - bagged
  - {name: markov_kernel, sample_sizes: [500]}
  - {name: svm, rows: equal, sample_sizes: [500]}
  - {name: random_forest, rows: equal, sample_sizes: [500]}
  - {name: adaboost, rows: equal, sample_sizes: [500]}

sample_sizes: [100, 500, 2000]
references: [iid, iid_equal, full]
models: false
studies: [comparison, ranks]
