# The default study. README.md in this folder explains every key.
seed: 2025
repetitions: 50
block_size: 25
results_dir: results
figures_dir: figures

methods:
  no_embedding: {use: ngcs, without: embedding, family: calibrated, label: No embedding test}
  no_sharpening: {use: ngcs, without: sharpening, family: calibrated, label: Embedding not sharpened}
  no_degree: {use: ngcs, without: degree, family: calibrated, label: Embedding without degree}
  no_one_hop: {use: ngcs, without: one_hop, family: calibrated, label: No one-hop statistic}
  no_local: {use: ngcs, without: two_hop, family: calibrated, label: No local test}
  fixed_weights: {use: ngcs, without: learned_weights, family: calibrated, label: Equal weights}

experiments:
  # ---- The paper's experiments. Our method runs on the same data, and has figures of its own. ----

  pvalues:
    part: paper
    title: 1. The network sharpens p-values
    claim: Null p-values are uniform, and the network gives a significant gain in power (K = 3).
    caption: >-
      Histograms of p-values on a DCSBM with N = 1000, p = 1200, s = 50, K = 3 and ‖M‖ = 0.2.
      The first panel is the power of the two tests, and the second their calibration.
    grid:
      signal: 0.2
      bin: &bins
        [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95]
    methods: [ngcs_paper, chi2]
    metrics: [influential_density, null_density]
    block_size: 50
    figure: {kind: histogram, x: bin}

  eigenvectors:
    part: paper
    title: 2a. p-values with too few or too many eigenvectors
    claim: With K̂ < K power is lost but still beats X alone; with K̂ > K the loss is not significant.
    caption: The setting of the first experiment, in which K = 3, with fewer and more eigenvectors.
    grid: {signal: 0.2, K_hat: [1, 2, 3, 4, 6, 10, 15, 20], bin: *bins}
    methods: [ngcs_paper, chi2]
    metrics: [influential_density, null_density, power]
    block_size: 50
    figure:
      kind: histogram
      x: bin
      where: {K_hat: [1, 2, 3, 10]}
      metrics: [influential_density, null_density]
    more_figures:
      eigenvectors_power:
        title: 2b. Power against the number of eigenvectors
        caption: The share of influential columns with p ≤ 0.01. The true K is 3.
        x: K_hat
        where: {bin: 0}
        metrics: [power]

  selection:
    part: paper
    title: 3a. Selection on three network models
    claim: The network-guided statistic outperforms the others, and HCT selects almost perfectly.
    caption: >-
      N = 1000, p = 1200, s = 50 and mean degree 20. The paper's methods and the oracle are given
      the true K and are cut by HC+.
    grid:
      model:
        SBM (K = 2): {model: sbm, K: 2}
        DCSBM (K = 3): {model: dcsbm, K: 3}
        RDPG (K = 4): {model: rdpg, K: 4}
      signal: [0.1, 0.18, 0.27, 0.4, 0.7]
    methods: [ngcs_paper, ngcs_laplacian, chi2, oracle, ngcs, moran]
    metrics: [fdp, recall, f1, perfect_ranking, all_kept, n_extra, missed_from_top]
    figure:
      methods: &selectors [ngcs_paper, ngcs_laplacian, chi2, oracle]
      metrics: [fdp, recall, f1]
    more_figures:
      selection_recovery:
        title: 3b. Sure screening and extra columns
        methods: *selectors
        metrics: [perfect_ranking, all_kept, n_extra]
      extension_selection:
        part: extension
        title: A. Our selector on the paper's models
        caption: >-
          The data of experiment 3. Ours is not given K. It and Moran's I are cut by
          Benjamini-Hochberg at 0.05, and the others by HC+; the misses from the top s compare the
          rankings alone.
        methods: [ngcs, moran, ngcs_paper, ngcs_laplacian, oracle]
        level: {fdp: 0.05}
        metrics: [f1, fdp, missed_from_top]

  phase:
    part: paper
    title: 4a. Phase diagram of sure screening
    claim: >-
      If κ_A ≥ max(16(1 − β), 14) log p, every influential column ranks first with high
      probability, and HCT keeps all of S with O(log² p) extras.
    caption: >-
      The paper's NGCS with N = 500, K = 3 and mean degree 25. The theorem promises success above
      the dashed line, where the mean of the measured κ_A meets its condition.
    grid:
      N: 500
      degree: 25
      model: [sbm, dcsbm, rdpg]
      p: [200, 600, 1800]
      beta: [0.2, 0.4, 0.6, 0.8]
      signal_rate: [8, 13, 20, 32, 50, 80, 130]
    methods: [ngcs_paper]
    metrics: [perfect_ranking, all_kept, extras_per_log2p, kappa_ratio]
    figure: &phase {kind: phase, x: beta, y: signal_rate, rows: p, overlay: kappa_ratio, metrics: [perfect_ranking]}
    more_figures:
      phase_kept: {<<: *phase, title: 4b. Phase diagram of keeping all of S, metrics: [all_kept]}
      phase_extras:
        title: 4c. Extra columns against log² p
        caption: >-
          Null columns that HC+ keeps at the strongest signal, which is above the theorem's
          boundary. If they are of order log² p, the curves do not rise.
        x: p
        rows: model
        log: xy
        where: {signal_rate: 130}
        metrics: [extras_per_log2p]

  oracle_gap:
    part: paper
    title: 4d. Distance from the supervised oracle
    claim: With a degree of order log N, NGCS achieves the rate of supervised learning.
    caption: >-
      p = 400, s = 20, K = 3, ‖M‖² = 10 log p / N and mean degree 3 log N. At the same rate, the
      gap to the oracle does not widen with N.
    grid: {model: [sbm, dcsbm, rdpg], N: [125, 250, 500, 1000, 2000, 4000], degree_rate: 3, p: 400, s: 20, signal_rate: 10}
    methods: [ngcs_paper, oracle, chi2]
    metrics: [missed_from_top]
    block_size: 50
    figure: {log: x}

  thresholds:
    part: paper
    title: 5a. Where each threshold cuts
    claim: The network-guided statistic largely improves power, and HCT is almost optimal.
    caption: >-
      True columns against columns kept, on a DCSBM with N = 1000, p = 1200, K = 3 and s = 50.
      Markers show the mean stopping point of each rule.
    grid:
      strength:
        No signal: {s: 0}
        ‖M‖ = 0.2: {signal: 0.2}
        ‖M‖ = 0.3: {signal: 0.3}
      threshold: [hc+, hc, hc2008, bh]
      kept: [0, 10, 20, 30, 40, 45, 50, 55, 60, 70, 85, 100, 125, 150, 200, 250]
    methods: *selectors
    metrics: [true_in_top, n_selected, n_true, any_selected]
    block_size: 50
    figure: {kind: cuts, x: kept, where: {strength: [‖M‖ = 0.2, ‖M‖ = 0.3]}, metrics: [true_in_top]}
    more_figures:
      thresholds_no_signal:
        title: 5b. What each threshold keeps from pure noise
        caption: No column is influential. Higher Criticism always selects something.
        x: threshold
        where: {strength: No signal, kept: 0}
        metrics: [n_selected, any_selected]

  clustering:
    part: paper
    title: 6. Clustering error against the number of covariates
    claim: NG-Clu's error is that of clustering on the s true columns, and is bounded as drawn.
    caption: DCSBM with K = 3, N = 800, n = 200, s = 50, ‖M‖ = 0.45 and mean degree 20.
    task: clustering
    grid: {N: 800, n: 200, signal: 0.45, p: [100, 400, 1000, 2000, 4000]}
    methods: [ngcs_paper, all_columns, chi2, if_pca, true_support, ngcs, moran]
    metrics: [error, error_linked, error_unlinked, clustering_bound]
    figure:
      log: x
      methods: [ngcs_paper, all_columns, chi2, if_pca, true_support]
      metrics: [error]
      overlay: clustering_bound
    more_figures:
      extension_clustering:
        part: extension
        title: B. Clustering with Study 1's edges
        caption: >-
          The data of experiment 6. Ours also uses the edges when it labels Study 1, which the
          oracle on the true S does not. Moran's I selects for the paper's clustering step.
        log: x
        methods: [ngcs, moran, ngcs_paper, true_support]
        metrics: [error_linked, error_unlinked]

  regression:
    part: paper
    title: 7. Regression error against signal strength
    claim: NG-Reg's error is of the order of a regression on n samples and the s true columns.
    caption: >-
      RDPG with K = 10, N = 800, n = 200, p = 1000, s = 50 and mean degree 20. The error is taken
      on Study 1 against the noiseless response, which has variance 1.
    task: regression
    grid: {model: rdpg, K: 10, N: 800, n: 200, p: 1000, centred: false, signal: [0.4, 0.8, 1.6, 3.2, 6.4, 12.8]}
    methods: [ngcs_paper, lasso, mcp, scad, all_columns, true_support, mean, ngcs, moran]
    metrics: [rmse, regression_bound]
    block_size: 50
    figure:
      log: x
      methods: [ngcs_paper, lasso, mcp, scad, all_columns, true_support, mean]
      overlay: regression_bound
    more_figures:
      extension_regression:
        part: extension
        title: C. Regression with Study 1's rows and shrinkage
        caption: The data of experiment 7. Moran's I selects for the paper's regression step.
        log: x
        methods: [ngcs, moran, ngcs_paper, true_support, mean]
        metrics: [rmse]

  weibo_selection:
    part: paper
    title: 8a. Weibo topics recovered
    claim: NGCS recovers the influential topics among 2,990 fake columns; the table has 8 at K̂ = 10.
    caption: >-
      2,000 Sinanet users, with their ten topic shares among 3,000 columns. χ² screening is shown
      on raw columns and on columns scaled by their median absolute deviation, where it detects
      that the topics, unlike the fakes, are not normal.
    generator: weibo
    grid: {K_hat: [1, 2, 4, 6, 8, 10, 15, 20]}
    methods: [ngcs_paper, ngcs_laplacian, chi2, chi2_mad, ngcs, moran]
    metrics: [n_true, n_extra, fdp]
    block_size: 50
    figure:
      methods: &weibo_selectors [ngcs_paper, ngcs_laplacian, chi2, chi2_mad]
      metrics: [n_true, fdp]
    more_figures:
      weibo_methods:
        title: 8b. Weibo methods compared with ten eigenvectors
        where: {K_hat: 10}
        methods: *weibo_selectors
        metrics: [n_true, fdp]
      extension_weibo_selection:
        part: extension
        title: D. Weibo topics recovered by our selector
        caption: The data of experiment 8. The paper's method has K̂ = 10; ours chooses its own.
        where: {K_hat: 10}
        methods: [ngcs, moran, ngcs_paper]
        metrics: [n_true, n_extra]

  weibo_regression:
    part: paper
    title: 9a. Weibo regression
    claim: NG-Reg's RMSE falls from 0.25 to 0.11, while Lasso, MCP and SCAD stay near 0.19.
    caption: >-
      The response is the share of topic 6 plus noise of standard deviation 0.5, and the other nine
      topics hide among 3,000 columns. Hollow markers are the slides' numbers.
    task: regression
    generator: weibo
    grid: &weibo_grid {topic: 6, n2: [100, 150, 200, 250, 300, 350, 400, 450, 500]}
    methods: [ngcs_paper, lasso, mcp, scad, mean, ngcs, moran]
    metrics: [rmse, n_selected, n_true]
    slides_layout: true
    reference: config/slides_weibo.csv
    figure:
      methods: &regressions [ngcs_paper, lasso, mcp, scad]
    more_figures:
      extension_weibo_regression:
        part: extension
        title: E. Weibo regression with our selector
        caption: The data of experiment 9. Moran's I selects for the paper's regression step.
        methods: [ngcs, moran, ngcs_paper, mean]
        metrics: [rmse]

  weibo_simulated:
    part: paper
    title: 9b. Simulated data of the Weibo study's shape
    caption: >-
      Simulated, not Sinanet: Dirichlet topic shares and an RDPG network of the same size and mean
      degree. It needs no download.
    task: regression
    generator: weibo_simulated
    grid: *weibo_grid
    methods: *regressions
    metrics: [rmse, n_selected, n_true]
    slides_layout: true

  # ---- Our extension. ----

  calibration:
    part: extension
    title: F. Calibration across noise laws and graphs
    caption: >-
      QQ plots of the p-values of 1,000 null columns a replicate, with constant columns left out.
      A valid test stays on or below the diagonal. The paper's method standardises its columns.
    grid:
      graph:
        Homogeneous: {model: sbm, N: 400, degree: 10}
        Hub-heavy: {N: 400, degree: 6, heterogeneity: 50}
        Disconnected: {N: 400, degree: 2, mixing: 0}
        Small (N = 50): {N: 50, degree: 6}
      noise: [gaussian, t3, lognormal, poisson, binary]
      p: 1000
      s: 0
      standardize: true
      alpha: [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
    methods: [ngcs, ngcs_paper, moran]
    metrics: [null_rate, any_selected]
    figure: {x: alpha, rows: graph, log: xy, level: {null_rate: diagonal}, metrics: [null_rate]}

  real_networks:
    part: extension
    title: G. Power and false discoveries on real networks
    caption: &decoys >-
      Each replicate mixes 200 real columns with a shuffled copy of each. Power is the share of
      real columns with p ≤ 0.01, and means little for a test whose decoys pass that level more
      than 1% of the time. All methods are cut by Benjamini-Hochberg at 0.05, and K̂ = 10. The
      permutation tests stop at 199 shuffles, which is enough for power but limits what they select.
    generator: dataset
    grid: {dataset: [cora, chameleon, facebook_pages], columns: 200, alpha: 0.01, threshold: bh}
    methods: [ngcs, ngcs_paper, paper_permuted, moran, moran_permuted]
    metrics: &decoy_metrics [power, null_rate, fdp]
    repetitions: 10
    block_size: 5
    figure: &nominal {level: {fdp: 0.05, null_rate: 0.01}}

  olfactory_bulb:
    part: extension
    title: H. Power and false discoveries on the olfactory bulb
    caption: >-
      As on the other real networks, with 500 genes a replicate. Adjusting for sequencing depth
      removes the genes whose pattern is only that of the depth.
    generator: dataset
    grid: {dataset: olfactory_bulb, columns: 500, alpha: 0.01, threshold: bh}
    methods: [ngcs, ngcs_adjusted, ngcs_paper, paper_permuted, moran, moran_permuted]
    metrics: *decoy_metrics
    figure: *nominal
    repetitions: 10

  cora_clustering:
    part: extension
    title: I. Clustering Cora with a fifth of its papers unlinked
    caption: Error against Cora's seven subjects. The unlinked papers lose their citations.
    task: clustering
    generator: dataset
    grid: {dataset: cora, K: 7, decoys: 0, unlinked: 0.2}
    methods: [ngcs, ngcs_paper, moran, all_columns]
    metrics: [accuracy, error_linked, error_unlinked]
    repetitions: 10

  misspecification:
    part: extension
    title: J. Hubs, sparsity, rewired edges and other departures
    caption: >-
      One departure at a time from a DCSBM with N = 600, p = 400, s = 40, K = 3, mean degree 20
      and max θ / min θ = 5. The paper's methods and the oracle are given the true K and are cut by
      HC+, which promises no false discovery rate; ours and Moran's I are cut by Benjamini-Hochberg
      at 0.05. Moran's I is one-sided, so it cannot see a disassortative pattern.
    grid:
      N: 600
      p: 400
      s: 40
      signal: 0.3
      departure:
        Baseline: {}
        Hubs, θ ratio 20: {heterogeneity: 20}
        Hubs, θ ratio 100: {heterogeneity: 100}
        Degree 10: {degree: 10}
        Degree 5: {degree: 5}
        Rewired 20%: {rewired: 0.2}
        Rewired 50%: {rewired: 0.5}
        Disassortative: {mixing: 8}
        Correlated columns: {correlation: 0.7}
    methods: [ngcs, ngcs_paper, ngcs_laplacian, moran, oracle]
    metrics: [missed_from_top, recall, fdp]
    figure: {level: {fdp: 0.05}}
    block_size: 50

  nuisance:
    part: extension
    title: K. Counts whose depth follows the communities
    caption: >-
      Poisson counts with N = 500, p = 200 and s = 20. Without adjustment every column relates to
      the network through the depth. All methods are cut by Benjamini-Hochberg at 0.05.
    generator: counts
    grid: {N: 500, p: 200, s: 20, signal: 0.4, confounding: [0, 0.1, 0.3], threshold: bh}
    methods: [ngcs, ngcs_adjusted, ngcs_paper]
    metrics: [recall, fdp]
    figure: {level: {fdp: 0.05}}
    block_size: 50

  ablation:
    part: extension
    title: L. Our selector with each part left out, on the paper's models
    caption: >-
      N = 600, p = 400, s = 40 and mean degree 12. Lower is better. The selector weighs three
      tests: embedding, one-hop and local. Without the one-hop statistic its test goes, and the
      local test keeps only its two-hop term.
    grid:
      model:
        SBM: {model: sbm}
        DCSBM: {model: dcsbm}
        RDPG: {model: rdpg}
        RDPG, M not centred: {model: rdpg, centred: false}
      N: 600
      p: 400
      s: 40
      degree: 12
      signal: 0.35
    methods: &ablations [ngcs, no_embedding, no_sharpening, no_degree, no_one_hop, no_local, fixed_weights]
    metrics: [missed_from_top]

  ablation_real:
    part: extension
    title: M. Our selector with each part left out, on real networks
    caption: The share of 500 real columns with p ≤ 0.01. Higher is better. The parts are those of L.
    generator: dataset
    grid: {dataset: [cora, chameleon], columns: 500, decoys: 0}
    methods: *ablations
    metrics: [power]
    repetitions: 10
