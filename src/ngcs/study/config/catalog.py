"""The names a config can use without a plug-in."""

from typing import Any, Literal, NamedTuple


class Generator(NamedTuple):
    use: str
    tasks: tuple[str, ...]
    network: str | None = None
    dataset: str | None = None


class Method(NamedTuple):
    use: str
    # Picks the warm-up that compiles its kernels.
    family: str
    label: str
    settings: dict[str, Any] = {}
    # The tasks it answers itself. A selector names none, and serves them all.
    tasks: tuple[str, ...] = ()
    # An optional package that it imports.
    requires: str | None = None
    # Whether it runs when only the paper's part is made.
    paper: bool = False
    # Whether it sees the truth, and so is not ranked.
    oracle: bool = False


class Task(NamedTuple):
    finish: str | None
    default_metrics: tuple[str, ...]


class Scale(NamedTuple):
    """How to read a metric. `cut` says that it depends on a selector's threshold rule."""

    better: Literal["higher", "lower"] | None = None
    low: float | None = 0
    high: float | None = None
    cut: bool = False


_SELECTION, _CLUSTERING = ("selection",), ("clustering",)
_REGRESSION, _CLASSIFICATION = ("regression",), ("classification",)
_PREDICTION = _REGRESSION + _CLASSIFICATION

TASKS = {
    "selection": Task(None, ("f1", "fdp", "recall")),
    "clustering": Task("ngcs.study.run.tasks:cluster", ("error",)),
    "regression": Task("ngcs.study.run.tasks:regress", ("rmse",)),
    "classification": Task("ngcs.study.run.tasks:classify", ("accuracy",)),
}


def _generator(name: str) -> str:
    return f"ngcs.study.generators.{name}"


_MODELS = _generator("simulated:draw_network")
_WEIBO = _generator("weibo:weibo"), _SELECTION + _REGRESSION
GENERATORS = {
    "simulated": Generator(
        _generator("simulated:simulated"), _SELECTION + _CLUSTERING + _REGRESSION, _MODELS
    ),
    "counts": Generator(_generator("simulated:counts"), _SELECTION, _MODELS),
    "spots": Generator(_generator("tissue:spots"), _SELECTION),
    "weibo": Generator(*_WEIBO, _generator("weibo:sample_sinanet"), "sinanet"),
    "weibo_simulated": Generator(*_WEIBO, _generator("weibo:simulate_users")),
    "dataset": Generator(_generator("observed:dataset"), _SELECTION + _CLUSTERING),
    "labelled": Generator(_generator("observed:labelled"), _PREDICTION),
    "olfactory_bulb": Generator(
        _generator("tissue:olfactory_bulb"), _SELECTION, dataset="olfactory_bulb"
    ),
    "files": Generator(_generator("observed:files"), _SELECTION),
}


def _method(name: str, label: str, *, family: str = "paper", **facts: Any) -> Method:
    """`facts` holds the fields of `Method`, and the settings that the name stands for."""
    fields = {key: facts.pop(key) for key in Method._fields if key in facts}
    return Method(f"ngcs.study.methods.{name}", family, label, facts, **fields)


def _ours(label: str, **settings: Any) -> Method:
    return _method("extension:ngcs", label, family="calibrated", **settings)


def _penalty(label: str) -> Method:
    facts: dict[str, Any] = {"family": "penalized", "tasks": _REGRESSION, "paper": True}
    return _method("penalized:penalized", label, penalty=label.lower(), **facts)


def _clusterer(name: str, label: str) -> Method:
    return _method(f"communities:{name}", label, tasks=_CLUSTERING)


def _ridge(label: str, **settings: Any) -> Method:
    return _method("supervised:ridge", label, tasks=_PREDICTION, **settings)


METHODS = {
    "ngcs": _ours("Calibrated NGCS"),
    "ngcs_adjusted": _ours("NGCS, nuisance adjusted", adjust=True),
    "ngcs_auto": _method(
        "extension:ngcs_auto", "Calibrated NGCS, K chosen", family="calibrated", tasks=_CLUSTERING
    ),
    "ngcs_no_network": _method(
        "extension:ngcs_no_network",
        "Same model, no network",
        family="calibrated",
        tasks=_PREDICTION,
    ),
    "ngcs_paper": _method("paper:ngcs_paper", "Paper's NGCS", paper=True),
    "ngcs_laplacian": _method(
        "paper:ngcs_paper", "Paper's NGCS, Laplacian", matrix="laplacian", paper=True
    ),
    "ngcs_directed": _method(
        "paper:ngcs_paper", "Paper's NGCS, directed", directed=True, paper=True
    ),
    "ngcs_regularized": _method(
        "paper:ngcs_paper", "Paper's NGCS, regularised Laplacian", matrix="regularized"
    ),
    "paper_permuted": _method("baselines:paper_permuted", "Paper's statistic, permutation null"),
    "anova": _method("baselines:anova", "Spectral clustering, then ANOVA"),
    "moran": _method("baselines:moran", "Moran's I"),
    "moran_normalized": _method("baselines:moran", "Moran's I, normalised", by_degree=True),
    "moran_permuted": _method("baselines:moran_permuted", "Moran's I, permutation null"),
    "laplacian_score": _method("baselines:laplacian_score", "Laplacian score"),
    "hotspot": _method("spatial:hotspot", "Hotspot", requires="hotspot"),
    "sparkx": _method("spatial:sparkx", "SPARK-X"),
    "chi2": _method("paper:chi2", "χ² screening", paper=True),
    "chi2_mad": _method("paper:chi2_mad", "χ² screening, robust scale", paper=True),
    "oracle": _method("paper:oracle", "Oracle that sees Y", paper=True, oracle=True),
    "true_support": _method("paper:true_support", "Oracle on the true S", paper=True, oracle=True),
    "all_columns": _method("paper:all_columns", "All columns", paper=True),
    "mean": _method("paper:mean", "The mean", paper=True),
    "if_pca": _method("if_pca:if_pca", "IF-PCA", tasks=_CLUSTERING, paper=True),
    "network_only": _clusterer("network_only", "The network alone"),
    "score": _clusterer("score", "SCORE"),
    "casc": _clusterer("casc", "CASC"),
    "nac": _clusterer("nac", "NAC"),
    "smoothed_kmeans": _clusterer("smoothed_kmeans", "k-means, smoothed features"),
    "kmeans": _clusterer("kmeans", "k-means, no network"),
    "lasso": _penalty("Lasso"),
    "mcp": _penalty("MCP"),
    "scad": _penalty("SCAD"),
    "glmnet": _method(
        "penalized:glmnet", "Lasso (glmnet)", family="glmnet", tasks=_REGRESSION, requires="glmnet"
    ),
    "ridge_raw": _ridge("Ridge, raw columns", scale=False),
    "ridge_scaled": _ridge("Ridge, scaled columns"),
    "ridge_svd20": _ridge("Ridge, 20 components", svd=20),
    "ridge_svd100": _ridge("Ridge, 100 components", svd=100),
    "logistic": _method("supervised:logistic", "Logistic, scaled columns", tasks=_CLASSIFICATION),
    "logistic_svd100": _method(
        "supervised:logistic", "Logistic, 100 components", svd=100, tasks=_CLASSIFICATION
    ),
}
WARM_UPS = {
    family: f"ngcs.study.methods.warm_up:{family}"
    for family in ("paper", "penalized", "calibrated")
}

_RANKING_GAIN, _RANKING_LOSS = Scale("higher", 0, 1), Scale("lower", 0, 1)
_GAIN, _LOSS = Scale("higher", 0, 1, cut=True), Scale("lower", 0, 1, cut=True)
_SELECTION_METRICS = {
    "average_precision": _RANKING_GAIN,
    "f1": _GAIN,
    "recall": _GAIN,
    "missed_from_top": _RANKING_LOSS,
    "power": _RANKING_GAIN,
    "perfect_ranking": _RANKING_GAIN,
    "all_kept": _GAIN,
    "n_selected": Scale(cut=True),
    "n_true": Scale("higher", cut=True),
    "n_extra": Scale("lower", cut=True),
    "fdp": _LOSS,
    "extras_per_log2p": Scale("lower", cut=True),
    "any_selected": Scale(high=1, cut=True),
    "true_in_top": Scale("higher"),
    "influential_density": Scale(),
    "null_density": Scale(),
    "null_rate": Scale(high=1),
    "kappa_ratio": Scale(),
    "n_components": Scale(),
}
_DOWNSTREAM_METRICS = {
    "error": (_CLUSTERING, _LOSS),
    "error_linked": (_CLUSTERING, _LOSS),
    "error_unlinked": (_CLUSTERING, _LOSS),
    "accuracy": (_CLUSTERING + _CLASSIFICATION, _GAIN),
    "ari": (_CLUSTERING, Scale("higher", -1, 1, cut=True)),
    "nmi": (_CLUSTERING, _GAIN),
    "n_clusters": (_CLUSTERING, Scale(low=1)),
    "found_k": (_CLUSTERING, Scale(high=1)),
    "clustering_bound": (_CLUSTERING, Scale()),
    "rmse": (_REGRESSION, Scale("lower", cut=True)),
    "r2": (_REGRESSION, Scale("higher", None, 1, cut=True)),
    "coverage": (_REGRESSION, Scale(high=1)),
    "regression_bound": (_REGRESSION, Scale()),
    "confidence": (_CLASSIFICATION, Scale(high=1)),
    "overconfidence": (_CLASSIFICATION, Scale(low=-1, high=1)),
}
# Name -> its function, and the tasks it applies to (all, if it names none).
METRICS: dict[str, tuple[str, tuple[str, ...]]] = {
    name: (f"ngcs.study.metrics.downstream:{name}", tasks)
    for name, (tasks, _) in _DOWNSTREAM_METRICS.items()
} | {name: (f"ngcs.study.metrics.selection:{name}", ()) for name in _SELECTION_METRICS}
METRIC_SCALES = {
    name: scale for name, (_, scale) in _DOWNSTREAM_METRICS.items()
} | _SELECTION_METRICS
