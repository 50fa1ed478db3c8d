# One method under two names, a swept method parameter, and scikit-learn estimators named directly.
repetitions: 20
results_dir: results/examples/estimators
figures_dir: figures/examples/estimators
methods:
  too_few: {use: ngcs_paper, K_hat: 2, label: Two eigenvectors, family: paper}
  enough: {use: ngcs_paper, K_hat: 4, label: Four eigenvectors, family: paper}
  ridge: {use: sklearn.linear_model.Ridge, alpha: [10, 1e3]}
experiments:
  estimators:
    task: regression
    grid: {model: rdpg, K: 4, N: 400, n: 100, p: 300, s: 20, centred: false, signal: [0.5, 1, 2, 4]}
    methods: [too_few, enough, ridge, sklearn.neighbors.KNeighborsRegressor]
