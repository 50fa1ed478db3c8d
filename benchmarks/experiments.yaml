# The paper's experiments as plain_study.py scripts them. The first metric is the one compared.
experiments:
  pvalues:
    grid: {signal: 0.2}
    methods: [ngcs_paper, chi2]
    metrics: [power, influential_density, null_density]
  eigenvectors:
    grid: {signal: 0.2, K_hat: [1, 2, 3, 4, 6, 10, 15, 20]}
    methods: [ngcs_paper, chi2]
    metrics: [power, influential_density, null_density]
  selection:
    grid:
      model: {SBM: {model: sbm, K: 2}, DCSBM: {model: dcsbm, K: 3}, RDPG: {model: rdpg, K: 4}}
      signal: [0.1, 0.18, 0.27, 0.4, 0.7]
    methods: [ngcs_paper, ngcs_laplacian, chi2, oracle]
    metrics: [recall]
  phase:
    grid:
      N: 500
      degree: 25
      model: [sbm, dcsbm, rdpg]
      p: [200, 600, 1800]
      beta: [0.2, 0.4, 0.6, 0.8]
      signal_rate: [8, 13, 20, 32, 50, 80, 130]
    methods: [ngcs_paper]
    metrics: [all_kept]
  oracle_gap:
    grid:
      model: [sbm, dcsbm, rdpg]
      N: [125, 250, 500, 1000, 2000, 4000]
      degree_rate: 3
      p: 400
      s: 20
      signal_rate: 10
    methods: [ngcs_paper, oracle, chi2]
    metrics: [missed_from_top]
  thresholds:
    grid:
      strength: {none: {s: 0}, weak: {signal: 0.2}, strong: {signal: 0.3}}
      threshold: [hc+, hc, hc2008, bh]
    methods: [ngcs_paper, ngcs_laplacian, chi2, oracle]
    metrics: [n_true]
  clustering:
    task: clustering
    grid: {N: 800, n: 200, signal: 0.45, p: [100, 400, 1000, 2000, 4000]}
    methods: [ngcs_paper, all_columns, chi2, if_pca, true_support]
    metrics: [error]
  regression:
    task: regression
    grid:
      {model: rdpg, K: 10, N: 800, n: 200, p: 1000, centred: false, signal: [0.4, 0.8, 1.6, 3.2, 6.4, 12.8]}
    methods: [ngcs_paper, all_columns, true_support]
    metrics: [rmse]
  weibo_selection:
    generator: weibo
    grid: {K_hat: [1, 2, 4, 6, 8, 10, 15, 20]}
    methods: [ngcs_paper, ngcs_laplacian, chi2, chi2_mad]
    metrics: [n_true]
  weibo_regression:
    task: regression
    generator: weibo
    grid: {topic: 6, n2: [100, 150, 200, 250, 300, 350, 400, 450, 500]}
    methods: [ngcs_paper]
    metrics: [rmse]
