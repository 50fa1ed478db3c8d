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

  eigenvectors:
    part: paper
    title: Too few or too many eigenvectors
    claim: With K̂ < K power is lost but still beats X alone; with K̂ > K the loss is not significant.
    grid: {N: 1000, p: 1200, s: 50, K: 3, signal: 0.2, K_hat: [1, 2, 3, 4, 6, 10]}
    methods: [ngcs_paper, chi2]
    metrics: [power, influential_density]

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
    metrics: [true_in_top, n_selected, n_true, any_selected]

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

  weibo_selection:
    part: paper
    title: Weibo topics recovered
    claim: NGCS recovers the influential topics among 2,990 fake columns; the table has 8 at K̂ = 10.
    generator: weibo
    grid: {N: 2000, p: 3000, K_hat: [1, 2, 4, 6, 10, 20]}
    methods: [ngcs_paper, ngcs_laplacian, ngcs_directed, chi2, chi2_mad]
    metrics: [n_true, n_extra, fdp]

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
    figure:
      methods: [ngcs_paper, lasso, mcp, scad]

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

  oracle_gap:
    part: check
    title: Distance from the supervised oracle
    claim: With a degree of order log N, NGCS achieves the rate of supervised learning.
    grid: {model: [sbm, dcsbm, rdpg], N: [125, 500, 2000, 4000], degree_rate: 3, p: 400, s: 20, signal_rate: 10}
    methods: [ngcs_paper, oracle, chi2]
    metrics: [missed_from_top]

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

  manifold:
    part: check
    title: Points on a sphere, joined to those nearby
    claim: The spectral information is useful beyond these models, for example on manifold data.
    grid: {model: sphere, K: 3, K_hat: 4, N: 600, p: 400, s: 40, threshold: bh, signal: [0.15, 0.22, 0.3, 0.45]}
    methods: [ngcs, ngcs_paper, anova, moran_normalized, chi2, oracle]
    metrics: [average_precision, recall, fdp]
    repetitions: 20

  noise:
    part: check
    title: Power under noise that is not normal
    grid: {N: 600, p: 400, s: 40, signal: 0.27, threshold: bh, noise: [gaussian, t3, lognormal, poisson]}
    methods: [ngcs, ngcs_paper, ngcs_regularized, anova, chi2, oracle]
    metrics: [average_precision, recall, fdp]
    repetitions: 20

  # ---- The extension: selection. ----

  selection_opponents:
    part: extension
    title: Selection against the strongest opponents
    grid: {model: *models, N: 1000, p: 1200, s: 50, threshold: bh, signal: [0.1, 0.18, 0.27, 0.4]}
    methods: [ngcs, ngcs_paper, ngcs_regularized, anova, moran_normalized, laplacian_score, oracle]
    metrics: [average_precision, f1, fdp, recall, missed_from_top]
    repetitions: 20

  weibo_opponents:
    part: extension
    title: Weibo topics against the strongest opponents
    generator: weibo
    grid: {N: 2000, p: 3000, threshold: bh}
    methods: [ngcs, ngcs_paper, ngcs_regularized, anova, moran, moran_normalized, laplacian_score]
    metrics: [average_precision, n_true, n_extra]
    repetitions: 20

  real_networks:
    part: extension
    title: Power and false discoveries on real networks
    generator: dataset
    grid: {dataset: [cora, chameleon, facebook_pages], columns: 200, alpha: 0.01, threshold: bh}
    methods: [ngcs, ngcs_paper, paper_permuted, regularized_100, moran_normalized, moran_permuted, normalized_permuted, laplacian_score]
    metrics: [average_precision, power, null_rate, fdp]
    repetitions: 5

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

  depth:
    part: extension
    title: Counts whose totals follow the map
    generator: spots
    grid: {N: 500, p: 400, s: 40, fold: 1.5, nulls: [depth, shuffled], logged: [false, true], alpha: 0.01, threshold: bh}
    methods: [ngcs, no_totals, ngcs_adjusted, moran_normalized]
    metrics: [power, null_rate, fdp]
    repetitions: 10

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

  olfactory_bulb:
    part: extension
    title: Genes with a pattern in the olfactory bulb
    generator: olfactory_bulb
    grid: {null_genes: 1000, nulls: [depth, shuffled], alpha: 0.01, threshold: bh}
    methods: *spatial
    metrics: [n_true, null_rate, fdp]
    repetitions: 3

  nuisance:
    part: extension
    title: Counts whose depth follows the communities
    generator: counts
    grid: {N: 500, p: 200, s: 20, signal: 0.4, confounding: [0, 0.1, 0.3], threshold: bh}
    methods: [ngcs, no_totals, ngcs_adjusted, ngcs_paper]
    metrics: [recall, fdp]
    repetitions: 10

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

  ablation_real:
    part: extension
    title: The selector with each part left out, on real networks
    generator: dataset
    grid: {dataset: [cora, chameleon], columns: 500, decoys: 0}
    methods: *ablations
    metrics: [power]
    repetitions: 5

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

  learning_responses:
    part: extension
    title: Predicting a response for subjects without edges
    task: regression
    generator: labelled
    grid: {dataset: [chameleon, twitch_de], n: *labels}
    methods: [ngcs, ngcs_no_network, ridge_raw, ridge_scaled, ridge_svd20, ridge_svd100]
    metrics: [r2, coverage]
    repetitions: 10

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

  real_cluster_count:
    part: extension
    title: The number of clusters chosen on real networks
    task: clustering
    generator: dataset
    grid: {data: *labelled_networks, decoys: 0, unlinked: 0.2}
    methods: [ngcs_auto]
    metrics: [n_clusters, nmi]
    repetitions: 2

  clustering_opponents:
    part: extension
    title: Clustering a DCSBM against the strongest opponents
    task: clustering
    grid: {N: 800, n: 200, p: 400, s: 50, signal: 0.45, K: [2, 3, 5], degree: [8, 20]}
    methods: [ngcs, ngcs_auto, ngcs_paper, network_only, score, casc, nac, smoothed_kmeans, kmeans]
    metrics: [error, error_linked, error_unlinked, ari, found_k]
    repetitions: 20
