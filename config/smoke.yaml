# Every rule on a small grid. Git ignores what it writes.
repetitions: 4
block_size: 4
results_dir: results/smoke
figures_dir: figures/smoke

experiments:
  pvalues:
    title: Histograms of p-values
    grid: {N: 200, p: 100, s: 10}
    methods: [ngcs_paper, chi2]
    metrics: [influential_density, null_density]

  selection:
    title: Selection
    caption: A DCSBM with {s} influential columns among {p}.
    grid: {N: 200, p: 100, s: 10, signal: [0.2, 0.5, 1]}
    methods: [ngcs, ngcs_paper, ngcs_laplacian, chi2, moran, anova, laplacian_score, oracle]
    metrics: [average_precision, f1, fdp, recall]
    more_figures:
      selection_column: {width: 3.3, title: false, versus: ngcs_paper, metrics: [f1]}
    claims:
      - {text: The network helps., method: ngcs_paper, metric: average_precision, beats: [chi2]}

  clustering:
    title: Clustering
    task: clustering
    grid: {N: 200, n: 50, s: 10, signal: 1, p: [50, 400]}
    methods: [ngcs_paper, all_columns, if_pca, true_support, ngcs, nac]
    metrics: [error, ari]

  grid:
    title: Selection and prediction
    task: regression
    grid: {model: [sbm, rdpg], N: 150, n: 40, p: [40, 80], beta: [0.3, 0.6], signal_rate: [20, 80]}
    methods: [ngcs, ngcs_paper, chi2, lasso, mcp, scad]
    metrics: [rmse, f1]
    repetitions: 2

  learning_classes:
    title: Classifying Cora's papers without their citations
    task: classification
    generator: labelled
    grid: {dataset: cora, n: [50, 100]}
    methods: [ngcs, ridge_svd20, logistic]
    metrics: [accuracy, confidence]
    repetitions: 2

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
