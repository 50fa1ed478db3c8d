# Your own network and covariates, with a shuffled copy of each column as a decoy.
# `ngcs simulate --out example` writes these two files.
repetitions: 20
results_dir: results/examples/own_data
figures_dir: figures/examples/own_data
experiments:
  own_data:
    generator: files
    grid: {network: example/edges.csv, covariates: example/study1.csv, K_hat: [2, 5, 10]}
    methods: [ngcs, ngcs_paper, moran]
    metrics: [n_true, n_extra]
