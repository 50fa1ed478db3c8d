# A standard experiment with a method of your own, and the built-in covariates on your own network.
repetitions: 10
results_dir: results/examples/extends
figures_dir: figures/examples/extends
experiments:
  smaller:
    extends: selection
    grid: {N: 300, p: 200, s: 20}
    add_methods: ["config/examples/plug_ins.py:neighbour_correlation"]
  caves:
    network_model: config/examples/plug_ins.py:caves
    grid: {N: 300, p: 200, s: 20, signal: 0.5, bridges: [100, 1000, 3000]}
    methods: [ngcs, ngcs_paper, oracle]
