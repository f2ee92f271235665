# Qian, Xiao and Hu (2023) under their own protocol, and the examples of the other two sources.
# docs/paper.md lists each place where the paper left a choice.
experiment: paper

# Test shares are those of Table 1, and the extra sizes those of Figures 1 to 4.
datasets:
  - {name: heart, test_share: 0.219512}
  - {name: skin, test_share: 0.347091}
  - name: htru2
    test_share: 0.384956
    # Table 1 counts twice the majority class, which only oversampling before the split explains.
    smote: before_split
    sample_sizes: [500, 1000, 1500, 2000, 2500, 3000]
  - {name: wine, test_share: 0.249531}
  - {name: diabetes, test_share: 0.21875, sample_sizes: [100, 200, 300, 400, 500]}
  - {name: waveform, test_share: 0.2, sample_sizes: [500, 800, 1000, 1500, 2000]}
  - {name: mnist, test_share: 0.142857}
  - {name: elec2, test_share: 0.227578, sample_sizes: [500, 1000, 2000, 3000, 4000, 5000]}
  - {name: splice, test_share: 0.25}

methods:
  - iid
  - markov
  # Table 3, the case N < m.
  - {name: markov_m2000, like: markov, sample_sizes: [600, 800, 1000], datasets: [htru2, elec2, waveform]}
  # Tables 4 and 5.
  - {name: svm, sample_sizes: [500], datasets: [mnist, skin, htru2]}
  - {name: random_forest, sample_sizes: [500], datasets: [mnist, skin, htru2]}
  - {name: adaboost, sample_sizes: [500], datasets: [mnist, skin, htru2]}

params:
  markov: {n_rounds: 2, boost: 1.2}
  markov_m2000: {n_rounds: 2, boost: 1.2, pilot_size: 2000}
  svm: {kernel: linear}

# The paper's 50 repeats.
splits: 10
seeds: 5

duplicates: split
smote: none
calibrate: false
metric: error
references: [iid]
models: false
studies: [comparison, claims, chain, excess_risk, bagging, copper]

bagging:
  grids:
    # Chang's Figure 1.
    - {n: [1000], p: [250], c: [0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95]}
    - {n: [2000], p: [250], c: [0.3, 0.4, 0.5, 0.6, 0.75, 0.9]}
    # Signal and ridge, which the paper leaves open.
    - {n: [1000], p: [250], c: [0.25, 0.5, 0.8], kappa: [1, 2], lambda: [0.1, 0.5]}
    - {n: [2000], p: [250], c: [0.5, 0.8], kappa: [1], lambda: [0]}
  repeats: 50
