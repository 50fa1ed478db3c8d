# A generator, a method and a metric of your own, each one function in plug_ins.py.
repetitions: 20
results_dir: results/examples/plug_ins
figures_dir: figures/examples/plug_ins
experiments:
  ring:
    generator: config/examples/plug_ins.py:ring
    grid: {amplitude: [0.1, 0.3, 0.6, 1], waves: [1, 12]}
    methods: [ngcs, ngcs_paper, "config/examples/plug_ins.py:neighbour_correlation"]
    metrics: [recall, "config/examples/plug_ins.py:precision"]
