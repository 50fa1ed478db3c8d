# A new experiment with no code: two lists make the figure's axis and panels.
repetitions: 20
results_dir: results/examples/noise
figures_dir: figures/examples/noise
experiments:
  noise:
    grid: {N: 400, p: 3e2, beta: 0.5, signal_rate: [5, 10, 20, 40], noise: [gaussian, t3, lognormal]}
    methods: [ngcs, ngcs_paper, moran]
    metrics: [recall, fdp]
    figure: {log: x}
