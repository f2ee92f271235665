# What `--config data=FILE target=COLUMN` changes in the defaults. Your own settings win over it.
methods: [iid, iid_equal, markov, markov_weighted, markov_kernel, full, random_forest]
sample_sizes: auto
seeds: auto
studies: [comparison]
