# The default study. README.md in this folder explains every key.
seed: 2025
repetitions: 50
block_size: 50
results_dir: results
figures_dir: figures

methods:
  normalized_permuted: {use: moran_permuted, by_degree: true, label: "Moran's I, normalised, permutation null"}
  regularized_100: {use: paper_permuted, matrix: regularized, K_hat: 100, label: "Regularised Laplacian, K̂ = 100, permutation null"}
  hotspot_6: {use: hotspot, neighbours: 6, label: "Hotspot, 6 neighbours"}
  sparkx_shares: {use: sparkx, per_total: true, label: SPARK-X on shares of the total}
  kmeans_50: {use: kmeans, svd: 50, label: "k-means, no network, 50 components"}
  no_totals: {use: ngcs, totals: false, label: Totals ignored}
  imputed: {use: ngcs, impute: true, label: Gaps filled with the mean}
  no_embedding: {use: ngcs, without: embedding, label: No embedding test}
  no_sharpening: {use: ngcs, without: sharpening, label: Embedding not sharpened}
  no_degree: {use: ngcs, without: degree, label: Embedding without degree}
  no_one_hop: {use: ngcs, without: one_hop, label: No one-hop statistic}
  no_local: {use: ngcs, without: two_hop, label: No local test}
  no_foci: {use: ngcs, without: foci, label: No term for small foci}
  fixed_weights: {use: ngcs, without: learned_weights, label: Equal weights}

experiments:
  # ---- What the slides show. ----

  pvalues:
    part: paper
    title: The network sharpens p-values
    claim: Null p-values are uniform, and the network gives a significant gain in power (K = 3).
    grid: {N: 1000, p: 1200, s: 50, K: 3, signal: 0.2}
    methods: [ngcs_paper, chi2]
    metrics: [influential_density, null_density]
    caption: The first row is the power of the two tests, and the second their calibration.
    figure: {kind: histogram, columns: method}
    leaderboard: false
    claims:
      - text: Null p-values are uniform.
        method: ngcs_paper
        metric: null_density
        at_least: 0.9
        at_most: 1.1

  eigenvectors:
    part: paper
    title: Too few or too many eigenvectors
    claim: With K̂ < K power is lost but still beats X alone; with K̂ > K the loss is not significant.
    grid: {N: 1000, p: 1200, s: 50, K: 3, signal: 0.2, K_hat: [1, 2, 3, 4, 6, 10]}
    methods: [ngcs_paper, chi2]
    metrics: [power, influential_density]
    caption: Power is the share of influential columns with p ≤ 0.01.
    figure: {metrics: [power], mark: {True K: K}}
    more_figures:
      eigenvectors_pvalues:
        title: p-values with too few or too many eigenvectors
        caption: Histograms of the influential columns' p-values.
        kind: histogram
        metrics: [influential_density]
        where: {K_hat: [1, 2, 3, 10]}
    leaderboard: false
    claims:
      - text: With K̂ < K, the network still beats X alone.
        method: ngcs_paper
        metric: power
        where: {K_hat: [1, 2]}
        beats: [chi2]
      - text: With K̂ > K, the loss of power is not significant.
        method: ngcs_paper
        metric: power
        where: {K_hat: [3, 10]}
        along: K_hat
        at_least: 0

  selection:
    part: paper
    title: Selection on three network models
    claim: The network-guided statistic outperforms the others, and HCT selects almost perfectly.
    grid:
      model: &models
        SBM (K = 2): {model: sbm, K: 2}
        DCSBM (K = 3): {model: dcsbm, K: 3}
        RDPG (K = 4): {model: rdpg, K: 4}
      N: 1000
      p: 1200
      s: 50
      signal: [0.1, 0.18, 0.27, 0.4, 0.7]
    methods: [ngcs_paper, ngcs_laplacian, chi2, oracle]
    metrics: [average_precision, f1, fdp, recall, missed_from_top, all_kept, n_extra]
    caption: The paper's methods and the oracle are given the true K.
    figure: {metrics: [f1, fdp, recall], log: x}
    claims:
      - text: The network-guided statistic outperforms screening without the network.
        method: ngcs_paper
        metric: average_precision
        beats: [chi2]
      - text: HCT selects almost perfectly once the signal is strong.
        method: ngcs_paper
        metric: f1
        where: {signal: 0.7}
        at_least: 0.95

  thresholds:
    part: paper
    title: Where each threshold cuts
    claim: The network-guided statistic largely improves power, and HCT is almost optimal.
    grid:
      N: 1000
      p: 1200
      K: 3
      strength:
        No signal: {s: 0}
        ‖M‖ = 0.2: {signal: 0.2}
        ‖M‖ = 0.3: {signal: 0.3}
      threshold: [hc+, hc, hc2008, bh]
      kept: [0, 10, 20, 30, 40, 50, 60, 80, 100, 150, 250]
    methods: [ngcs_paper, ngcs_laplacian, chi2, oracle]
    metrics: [true_in_top, n_selected, n_true, any_selected, f1]
    caption: >-
      Each curve follows one ranking down its columns. The markers are where each rule stops on
      average.
    figure: {kind: cuts, x: kept, where: {strength: [‖M‖ = 0.2, ‖M‖ = 0.3]}, metrics: [true_in_top]}
    more_figures:
      thresholds_no_signal:
        title: What each threshold keeps from pure noise
        caption: No column is influential, so whatever is selected is a false discovery.
        x: threshold
        where: {strength: No signal}
        metrics: [n_selected, any_selected]
    leaderboard: false
    claims:
      - text: The network-guided ranking finds more influential columns in its top s.
        method: ngcs_paper
        metric: true_in_top
        where: {strength: [‖M‖ = 0.2, ‖M‖ = 0.3], kept: 50, threshold: hc+}
        beats: [chi2]
      - text: HCT is almost optimal, so the rule of 2008 does not select much better.
        method: ngcs_paper
        metric: f1
        where: {strength: [‖M‖ = 0.2, ‖M‖ = 0.3], threshold: [hc2008, hc+]}
        along: threshold
        at_least: -0.05

  clustering:
    part: paper
    title: Clustering error against the number of covariates
    claim: NG-Clu's error is that of clustering on the s true columns, and is bounded as drawn.
    task: clustering
    grid:
      N: 800
      n: 200
      s: 50
      K: 3
      p: [100, 400, 1000, 3000]
      signal: [0.27, 0.45]
    methods: [ngcs_paper, all_columns, chi2, if_pca, true_support]
    metrics: [error, clustering_bound]
    caption: The error is taken over both studies.
    figure: {log: x, overlay: clustering_bound}
    claims:
      - text: NG-Clu's error is that of clustering on the s true columns.
        method: ngcs_paper
        metric: error
        versus: [true_support]
        at_most: 0.02

  regression:
    part: paper
    title: Regression error against signal strength
    claim: NG-Reg's error is of the order of a regression on n samples and the s true columns.
    task: regression
    grid:
      model: rdpg
      K: 10
      n: 200
      p: 1000
      s: 50
      study_1:
        N = 800, mean degree 20: {N: 800, degree: 20, centred: false}
        N = 100, mean degree 5: {N: 100, degree: 5, centred: true}
      signal: [1.6, 3.2, 6.4, 12.8]
    methods: [ngcs_paper, lasso, mcp, scad, all_columns, true_support, mean, ngcs, ridge_scaled]
    metrics: [rmse, regression_bound]
    block_size: 25
    caption: The error is taken on Study 1 against the noiseless response, which has variance 1.
    figure: {log: x, overlay: regression_bound}
    claims:
      - text: NG-Reg's error is about that of a regression on the s true columns.
        method: ngcs_paper
        metric: rmse
        versus: [true_support]
        at_most: 0.05
      - text: NG-Reg predicts better than the penalised regressions.
        method: ngcs_paper
        metric: rmse
        beats: [lasso, mcp, scad]

  weibo_selection:
    part: paper
    title: Weibo topics recovered
    claim: NGCS recovers the influential topics among 2,990 fake columns; the table has 8 at K̂ = 10.
    generator: weibo
    grid: {N: 2000, p: 3000, K_hat: [1, 2, 4, 6, 10, 20]}
    methods: [ngcs_paper, ngcs_laplacian, ngcs_directed, chi2, chi2_mad]
    metrics: [n_true, n_extra, fdp]
    caption: >-
      Sinanet users' ten topic shares among {p} columns. On a robust scale, χ² screening detects that
      the topics, unlike the fake columns, are not normal.
    figure: {metrics: [n_true, fdp], log: x}
    leaderboard: false
    claims:
      - text: With K̂ = 10, NGCS recovers eight of the ten topics.
        method: ngcs_paper
        metric: n_true
        where: {K_hat: 10}
        at_least: 8

  weibo_regression:
    part: paper
    title: Weibo regression
    claim: NG-Reg's RMSE falls from 0.25 to 0.11, while Lasso, MCP and SCAD stay near 0.19.
    task: regression
    generator: weibo
    grid: {N: 2000, p: 3000, topic: 6, n2: [100, 150, 200, 250, 300, 350, 400, 450, 500]}
    methods: [ngcs_paper, lasso, mcp, scad, mean, ngcs]
    metrics: [rmse, n_selected, n_true]
    slides_layout: true
    reference: config/slides_weibo.csv
    block_size: 10
    caption: >-
      The response is the share of topic {topic} plus noise, and the other nine topics hide among {p}
      columns. Hollow markers are the slides' numbers.
    figure: {methods: [ngcs_paper, lasso, mcp, scad], columns: method}
    more_figures:
      extension_weibo_regression:
        part: extension
        title: Weibo regression with the calibrated selector
        caption: Hollow markers are the slides' numbers.
        methods: [ngcs, ngcs_paper, lasso, mean]
        metrics: [rmse]
    claims:
      - text: NG-Reg's RMSE falls to 0.11 with 500 subjects.
        method: ngcs_paper
        metric: rmse
        where: {n2: 500}
        at_most: 0.115
      - text: From 200 subjects on, NG-Reg predicts better than Lasso, MCP and SCAD.
        method: ngcs_paper
        metric: rmse
        where: {n2: [200, 250, 300, 350, 400, 450, 500]}
        beats: [lasso, mcp, scad]

  # ---- Checks of what the slides claim but do not show. ----

  grid:
    part: check
    title: Selection and prediction over models, p, β and signal
    claim: The network lets NGCS find columns that a regression on Study 2 alone cannot.
    task: regression
    grid:
      model: [sbm, dcsbm, rdpg]
      N: 300
      n: 60
      K: 3
      degree: 20
      p: [100, 200, 400]
      beta: [0.3, 0.5, 0.7]
      signal_rate: [8, 20, 50]
    methods: [ngcs, ngcs_paper, chi2, lasso, mcp, scad]
    metrics: [rmse, f1, fdp, recall, average_precision]
    block_size: 10
    caption: Prediction error at the largest p; the tables have the whole grid.
    figure: {x: signal_rate, rows: beta, where: {p: 400}, metrics: [rmse], log: x}
    more_figures:
      grid_selection:
        title: Selection over models, β and signal
        caption: Selection at the largest p; the tables have the whole grid.
        x: signal_rate
        rows: beta
        where: {p: 400}
        metrics: [f1]
        labels: {ngcs: Calibrated NGCS, ngcs_paper: Paper's NGCS}
        log: x
      grid_dimension:
        title: Selection and prediction as p grows
        caption: The middle sparsity and signal.
        x: p
        where: {beta: 0.5, signal_rate: 20}
        metrics: [f1, rmse]
        log: x
    claims:
      - text: NGCS selects better than regressions on Study 2 alone.
        method: ngcs_paper
        metric: f1
        beats: [lasso, mcp, scad]
      - text: NG-Reg predicts better than regressions on Study 2 alone.
        method: ngcs_paper
        metric: rmse
        beats: [lasso, mcp, scad]

  phase:
    part: check
    title: Phase diagram of sure screening
    claim: >-
      If κ_A ≥ max(16(1 − β), 14) log p, every influential column ranks first with high
      probability, and HCT keeps all of S with O(log² p) extras.
    grid:
      model: [sbm, dcsbm, rdpg]
      N: 300
      degree: 25
      K: 3
      p: [400, 1600]
      beta: [0.05, 0.1, 0.2, 0.4, 0.6, 0.8]
      signal_rate: [13, 20, 32, 50, 80, 130]
    methods: [ngcs_paper]
    metrics: [perfect_ranking, all_kept, extras_per_log2p, kappa_ratio]
    caption: >-
      The paper's NGCS. The theorem promises success above the dashed line, where the mean of the
      measured κ_A meets its condition.
    figure:
      kind: phase
      x: beta
      y: signal_rate
      rows: p
      overlay: kappa_ratio
      metrics: [perfect_ranking, all_kept]
    more_figures:
      phase_extras:
        title: Extra columns against log² p
        caption: Null columns that HC+ keeps. If they are of order log² p, the lines do not rise.
        x: p
        hue: beta
        log: xy
        where: {signal_rate: 130}
        metrics: [extras_per_log2p]
    leaderboard: false
    claims:
      - text: Above the theorem's boundary, every influential column ranks first.
        method: ngcs_paper
        metric: perfect_ranking
        given: {kappa_ratio: 1}
        at_least: 0.9
      - text: Above the boundary, HCT keeps all of S.
        method: ngcs_paper
        metric: all_kept
        given: {kappa_ratio: 1}
        at_least: 0.9
      - text: Above the boundary, the extra columns grow no faster than log² p.
        method: ngcs_paper
        metric: extras_per_log2p
        given: {kappa_ratio: 1}
        along: p
        at_most: 0

  oracle_gap:
    part: check
    title: Distance from the supervised oracle
    claim: With a degree of order log N, NGCS achieves the rate of supervised learning.
    grid: {model: [sbm, dcsbm, rdpg], N: [125, 500, 2000, 4000], degree_rate: 3, p: 400, s: 20, signal_rate: 10}
    methods: [ngcs_paper, oracle, chi2]
    metrics: [missed_from_top]
    caption: If NGCS has the oracle's rate, the gap between them does not widen with N.
    figure: {log: x}
    leaderboard: false
    claims:
      - text: The gap to the supervised oracle does not widen with N.
        method: ngcs_paper
        metric: missed_from_top
        versus: [oracle]
        along: N
        at_most: 0

  weibo_topics:
    part: check
    title: Weibo regression on each of the ten topics
    claim: NG-Reg predicts a user's position on a given topic.
    task: regression
    generator: weibo
    grid: {N: 2000, p: 3000, n2: 300, topic: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
    methods: [ngcs, ngcs_paper, mean]
    metrics: [rmse]
    repetitions: 8
    caption: Each topic in turn is the response. Left of zero, a method beats predicting the mean.
    figure: {kind: points, versus: mean}
    claims:
      - text: NG-Reg predicts every topic better than the mean does.
        method: ngcs_paper
        metric: rmse
        beats: [mean]

  weibo_simulated:
    part: check
    title: Simulated data of the Weibo study's shape
    task: regression
    generator: weibo_simulated
    grid: {N: 2000, p: 3000, topic: 6, n2: [100, 300]}
    methods: [ngcs_paper, lasso, mcp, scad, glmnet]
    metrics: [rmse, n_selected, n_true]
    repetitions: 10
    slides_layout: true
    caption: >-
      Simulated, not Sinanet: Dirichlet topic shares and an RDPG network of the same size and mean
      degree. It needs no download.
    figure: {x: method}
    leaderboard: false

  manifold:
    part: check
    title: Points on a sphere, joined to those nearby
    claim: The spectral information is useful beyond these models, for example on manifold data.
    grid: {model: sphere, K: 3, K_hat: 4, N: 600, p: 400, s: 40, threshold: bh, signal: [0.15, 0.22, 0.3, 0.45]}
    methods: [ngcs, ngcs_paper, anova, moran_normalized, chi2, oracle]
    metrics: [average_precision, recall, fdp]
    repetitions: 20
    figure: {level: {fdp: 0.05}}
    claims:
      - text: On a manifold, the network's eigenvectors still beat screening without them.
        method: ngcs_paper
        metric: average_precision
        beats: [chi2]

  noise:
    part: check
    title: Power under noise that is not normal
    grid: {N: 600, p: 400, s: 40, signal: 0.27, threshold: bh, noise: [gaussian, t3, lognormal, poisson]}
    methods: [ngcs, ngcs_paper, ngcs_regularized, anova, chi2, oracle]
    metrics: [average_precision, recall, fdp]
    repetitions: 20
    figure: {level: {fdp: 0.05}}
    claims:
      - text: NGCS beats screening without the network whatever the noise.
        method: ngcs_paper
        metric: average_precision
        beats: [chi2]

  # ---- The extension: selection. ----

  selection_opponents:
    part: extension
    title: Selection against the strongest opponents
    grid: {model: *models, N: 1000, p: 1200, s: 50, threshold: bh, signal: [0.1, 0.18, 0.27, 0.4]}
    methods: [ngcs, ngcs_paper, ngcs_regularized, anova, moran_normalized, laplacian_score, oracle]
    metrics: [average_precision, f1, fdp, recall, missed_from_top]
    repetitions: 20
    caption: >-
      The calibrated selector is not given K; the other spectral methods are. The Laplacian score only
      ranks, so it has no F1 score or false discoveries.
    figure: {metrics: [average_precision, f1, fdp], level: {fdp: 0.05}, log: x}
    claims:
      - text: The calibrated selector ranks better than every opponent.
        method: ngcs
        metric: average_precision
        beats: all
      - &controls_fdr
        text: It holds the false discovery rate at 0.05.
        method: ngcs
        metric: fdp
        at_most: 0.05

  weibo_opponents:
    part: extension
    title: Weibo topics against the strongest opponents
    generator: weibo
    grid: {N: 2000, p: 3000, threshold: bh}
    methods: [ngcs, ngcs_paper, ngcs_regularized, anova, moran, moran_normalized, laplacian_score]
    metrics: [average_precision, n_true, n_extra]
    repetitions: 20
    caption: Sinanet users' ten topic shares among {p} columns.

  real_networks:
    part: extension
    title: Power and false discoveries on real networks
    generator: dataset
    grid: {dataset: [cora, chameleon, facebook_pages], columns: 200, alpha: 0.01, threshold: bh}
    methods: [ngcs, ngcs_paper, paper_permuted, regularized_100, moran_normalized, moran_permuted, normalized_permuted, laplacian_score]
    metrics: [average_precision, power, null_rate, fdp]
    repetitions: 5
    caption: >-
      Each replicate mixes {columns} real columns with a shuffled copy of each. Power is the share of
      real columns with p ≤ 0.01, and means little for a test whose decoys pass that level too often.
      The permutation tests' few shuffles are enough for power, but limit what they select.
    figure: {x: method, level: {null_rate: 0.01}, metrics: [average_precision, power, null_rate]}
    claims:
      - text: On real networks the calibrated selector ranks better than every opponent.
        method: ngcs
        metric: average_precision
        beats: all
      - &valid
        text: At most 1% of the null columns have p ≤ 0.01.
        method: ngcs
        metric: null_rate
        at_most: 0.01

  calibration:
    part: extension
    title: Calibration across noise laws and graphs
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
      threshold: bh
      alpha: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
    methods: [ngcs, ngcs_paper, moran]
    metrics: [null_rate, any_selected]
    repetitions: 20
    caption: >-
      QQ plots of the null columns' p-values, with constant columns left out. A valid test stays on or
      below the diagonal.
    figure: {x: alpha, rows: graph, log: xy, level: {null_rate: diagonal}, metrics: [null_rate]}
    leaderboard: false
    claims:
      - text: The calibrated p-values are valid for every noise law and graph.
        method: ngcs
        metric: null_rate
        at_most: alpha

  misspecification:
    part: extension
    title: Hubs, sparsity, rewired edges and other departures
    grid:
      N: 600
      p: 400
      s: 40
      signal: 0.3
      threshold: bh
      departure:
        Baseline: {}
        Hubs, θ ratio 100: {heterogeneity: 100}
        Degree 10: {degree: 10}
        Degree 5: {degree: 5}
        Rewired 50%: {rewired: 0.5}
        Disassortative: {mixing: 8}
        Correlated columns: {correlation: 0.7}
    methods: &selectors [ngcs, ngcs_paper, ngcs_regularized, anova, moran_normalized, oracle]
    metrics: [average_precision, missed_from_top, recall, fdp]
    repetitions: 20
    caption: >-
      One departure at a time. The other spectral methods and the oracle are given the true K. Moran's I
      is one-sided, so it cannot see a disassortative pattern.
    figure: {x: departure, metrics: [average_precision, recall, fdp], level: {fdp: 0.05}}
    claims: [*controls_fdr]

  weights:
    part: extension
    title: Stray, irrelevant and informative edge weights
    grid:
      model: sbm
      N: 600
      p: 400
      s: 40
      degree: 12
      signal: 0.3
      threshold: bh
      edge_weights: [none, stray, lognormal, pareto, informative]
    methods: *selectors
    metrics: [average_precision, power, fdp]
    repetitions: 20
    figure:
      x: edge_weights
      labels: {none: No weights, stray: One stray weight, pareto: Pareto, informative: Informative}
      level: {fdp: 0.05}
    claims:
      - text: One stray weight costs the calibrated selector no power.
        method: ngcs
        metric: power
        where: {edge_weights: [none, stray]}
        along: edge_weights
        at_least: -0.02

  missing:
    part: extension
    title: Skewed columns whose gaps follow the network
    grid:
      gaps:
        A community: {missing: position}
        High degree: {missing: degree}
        A region: {model: sphere, missing: position}
      N: 400
      p: 200
      s: 20
      noise: lognormal
      signal: 0.12
      alpha: 0.01
      threshold: bh
    methods: [ngcs, imputed, moran_normalized]
    metrics: [power, null_rate, fdp]
    repetitions: 10
    caption: Power means little for a test whose null columns pass the level too often.
    figure: &nominal {x: method, level: {fdp: 0.05, null_rate: 0.01}}
    leaderboard: false
    claims: [*valid]

  depth:
    part: extension
    title: Counts whose totals follow the map
    generator: spots
    grid: {N: 500, p: 400, s: 40, fold: 1.5, nulls: [depth, shuffled], logged: [false, true], alpha: 0.01, threshold: bh}
    methods: [ngcs, no_totals, ngcs_adjusted, moran_normalized]
    metrics: [power, null_rate, fdp]
    repetitions: 10
    caption: Power means little for a test whose null genes pass the level too often.
    figure:
      <<: *nominal
      labels: &null_genes {depth: Null genes follow the total, shuffled: Shuffled null genes}
    leaderboard: false
    claims: [*valid]

  patterns:
    part: extension
    title: Broad domains and small foci planted in counts
    generator: spots
    grid:
      planted:
        Domain, 250 spots: {pattern: domain, N: 250, fold: 1.8}
        Domain, 1,000 spots: {pattern: domain, N: 1000, fold: 1.4}
        Domain, 5,000 spots: {pattern: domain, N: 5000, fold: 1.2}
        Foci, 250 spots: {pattern: foci, N: 250, fold: 3}
        Foci, 1,000 spots: {pattern: foci, N: 1000, fold: 2}
        Foci, 5,000 spots: {pattern: foci, N: 5000, fold: 1.5}
      p: 300
      s: 30
      alpha: 0.01
      threshold: bh
    methods: &spatial [ngcs, hotspot, hotspot_6, sparkx, sparkx_shares]
    metrics: [average_precision, power, null_rate, fdp]
    repetitions: 10
    caption: Power means little for a test whose null genes pass the level too often.
    figure: {x: planted, metrics: [average_precision, power, null_rate], level: {null_rate: 0.01}}
    claims:
      - text: The calibrated selector ranks planted genes as well as the spatial tools.
        method: ngcs
        metric: average_precision
        versus: [hotspot, hotspot_6, sparkx, sparkx_shares]
        at_least: -0.02

  olfactory_bulb:
    part: extension
    title: Genes with a pattern in the olfactory bulb
    generator: olfactory_bulb
    grid: {null_genes: 1000, nulls: [depth, shuffled], alpha: 0.01, threshold: bh}
    methods: *spatial
    metrics: [n_true, null_rate, fdp]
    repetitions: 3
    caption: The real genes count as influential, so their count means little where null genes pass too often.
    figure: {<<: *nominal, labels: *null_genes}
    leaderboard: false
    claims: [*valid]

  nuisance:
    part: extension
    title: Counts whose depth follows the communities
    generator: counts
    grid: {N: 500, p: 200, s: 20, signal: 0.4, confounding: [0, 0.1, 0.3], threshold: bh}
    methods: [ngcs, no_totals, ngcs_adjusted, ngcs_paper]
    metrics: [recall, fdp]
    repetitions: 10
    caption: Without adjustment, every column relates to the network through the depth.
    figure: {level: {fdp: 0.05}}
    leaderboard: false
    claims: [*controls_fdr]

  ablation:
    part: extension
    title: The selector with each part left out, on the paper's models
    grid:
      model:
        DCSBM: {model: dcsbm}
        RDPG, M not centred: {model: rdpg, centred: false}
      N: 600
      p: 400
      s: 40
      degree: 12
      signal: 0.35
    methods: &ablations [ngcs, no_embedding, no_sharpening, no_degree, no_one_hop, no_local, fixed_weights]
    metrics: [missed_from_top]
    repetitions: 20
    caption: Paired differences from the whole selector. To the right of zero, the part helps.
    figure: {versus: ngcs}
    leaderboard: false

  ablation_counts:
    part: extension
    title: The selector with each part left out, on foci planted in counts
    generator: spots
    grid: {pattern: foci, N: 1000, fold: 2, p: 300, s: 30}
    methods: [ngcs, no_embedding, no_one_hop, no_local, no_foci]
    metrics: [power]
    repetitions: 20
    caption: Paired differences from the whole selector. To the left of zero, the part helps.
    figure: {versus: ngcs}
    leaderboard: false

  ablation_real:
    part: extension
    title: The selector with each part left out, on real networks
    generator: dataset
    grid: {dataset: [cora, chameleon], columns: 500, decoys: 0}
    methods: *ablations
    metrics: [power]
    repetitions: 5
    caption: Paired differences from the whole selector. To the left of zero, the part helps.
    figure: {versus: ngcs}
    leaderboard: false

  # ---- The extension: prediction and clustering. ----

  learning_classes:
    part: extension
    title: Classifying subjects without edges
    task: classification
    generator: labelled
    grid: {dataset: [cora, flickr, facebook_pages, actor], n: &labels [50, 100, 200, 350, 500]}
    methods: [ngcs, ngcs_no_network, ridge_raw, ridge_scaled, ridge_svd20, ridge_svd100, logistic, logistic_svd100]
    metrics: [accuracy, confidence, overconfidence]
    repetitions: 10
    block_size: 5
    figure: {metrics: [accuracy], log: x, share: false, labels: &labelled {n: Labelled subjects}}
    more_figures:
      learning_confidence:
        title: Confidence against accuracy
        caption: At zero, a method's class probabilities are right on average.
        metrics: [overconfidence]
        level: {overconfidence: 0}
        log: x
        labels: *labelled
    leaderboard: {by: dataset}
    claims:
      - text: The network's embedding classifies better than every opponent.
        method: ngcs
        metric: accuracy
        beats: all

  learning_responses:
    part: extension
    title: Predicting a response for subjects without edges
    task: regression
    generator: labelled
    grid: {dataset: [chameleon, twitch_de], n: *labels}
    methods: [ngcs, ngcs_no_network, ridge_raw, ridge_scaled, ridge_svd20, ridge_svd100]
    metrics: [r2, coverage]
    repetitions: 10
    figure: {log: x, share: false, level: {coverage: 0.9}, labels: *labelled}
    leaderboard: {by: dataset}
    claims:
      - text: The network's embedding predicts better than every opponent.
        method: ngcs
        metric: r2
        beats: all
      - text: Its 90% intervals cover about 90%.
        method: ngcs
        metric: coverage
        at_least: 0.87
        at_most: 0.93

  real_clustering:
    part: extension
    title: Clustering real networks with a fifth of the nodes unlinked
    task: clustering
    generator: dataset
    grid:
      data: &labelled_networks
        Cora: {dataset: cora, K: 7}
        Flickr: {dataset: flickr, K: 9}
        Facebook pages: {dataset: facebook_pages, K: 4}
        Actor: {dataset: actor, K: 5}
      decoys: 0
      unlinked: 0.2
    methods: [ngcs, ngcs_paper, network_only, score, casc, nac, smoothed_kmeans, kmeans, kmeans_50]
    metrics: [accuracy, ari, nmi]
    repetitions: 10
    block_size: 5
    caption: Agreement with each data set's classes. The unlinked nodes lose their edges.
    figure: {metrics: [accuracy, nmi], share: false}
    leaderboard: {by: data}
    claims:
      - text: On real networks, the calibrated NG-Clu beats every opponent.
        method: ngcs
        metric: accuracy
        beats: all

  real_cluster_count:
    part: extension
    title: The number of clusters chosen on real networks
    task: clustering
    generator: dataset
    grid: {data: *labelled_networks, decoys: 0, unlinked: 0.2}
    methods: [ngcs_auto]
    metrics: [n_clusters, nmi]
    caption: The data sets have {K} classes, in this order.
    repetitions: 2
    leaderboard: false

  clustering_opponents:
    part: extension
    title: Clustering a DCSBM against the strongest opponents
    task: clustering
    grid: {N: 800, n: 200, p: 400, s: 50, signal: 0.45, K: [2, 3, 5], degree: [8, 20]}
    methods: [ngcs, ngcs_auto, ngcs_paper, network_only, score, casc, nac, smoothed_kmeans, kmeans]
    metrics: [error, error_linked, error_unlinked, ari, found_k]
    repetitions: 20
    caption: The error is taken over both studies. All but the method that chooses K are told it.
    figure: {x: method, columns: K, metrics: [error]}
    claims:
      - text: On a DCSBM, the calibrated NG-Clu beats every opponent.
        method: ngcs
        metric: error
        beats: [ngcs_paper, network_only, score, casc, nac, smoothed_kmeans, kmeans]
