# A method written in R, beside two built-in ones. It needs Rscript on the PATH.
repetitions: 10
results_dir: results/examples/in_r
figures_dir: figures/examples/in_r
experiments:
  in_r:
    grid: {N: 300, p: 200, s: 20, signal: [0.2, 0.4, 0.8], threshold: bh}
    methods: [ngcs, ngcs_paper, "config/examples/in_r.R:eigen_f_test"]
