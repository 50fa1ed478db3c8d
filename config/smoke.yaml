# Every rule on a small grid. Git ignores what it writes.
repetitions: 4
block_size: 4
results_dir: results/smoke
figures_dir: figures/smoke

experiments:
  selection:
    title: Selection
    caption: A DCSBM with N = 200, p = 100 and s = 10.
    grid: {N: 200, p: 100, s: 10, signal: [0.2, 0.5, 1]}
    methods: [ngcs, ngcs_paper, ngcs_laplacian, chi2, moran, oracle]

  clustering:
    title: Clustering
    task: clustering
    grid: {N: 200, n: 50, s: 10, signal: 1, p: [50, 400]}
    methods: [ngcs_paper, all_columns, if_pca, true_support]

  weibo_regression:
    title: Weibo regression, with few fake columns
    task: regression
    generator: weibo
    grid: &weibo {topic: 6, p: 100, n2: [100, 300]}
    methods: [ngcs, ngcs_paper, lasso, mcp, scad]
    metrics: [rmse, n_selected, n_true]
    slides_layout: true
    reference: config/slides_weibo.csv

  weibo_simulated:
    title: Simulated data of the Weibo study's shape
    task: regression
    generator: weibo_simulated
    grid: *weibo
    methods: [ngcs_paper, lasso, mcp, scad]
    metrics: [rmse, n_selected, n_true]
    slides_layout: true
