"""The names a config can use without a plug-in."""

from typing import Any, NamedTuple


class Generator(NamedTuple):
    use: str
    tasks: tuple[str, ...]
    network: str | None = None
    dataset: str | None = None


class Method(NamedTuple):
    use: str
    family: str
    label: str
    settings: dict[str, Any] = {}
    # A method for one task gives that task's answer itself; a selector serves all three.
    task: str | None = None


class Task(NamedTuple):
    finish: str | None
    default_metrics: tuple[str, ...]


def _generator(name: str) -> str:
    return f"ngcs.study.generators.{name}"


def _method(name: str) -> str:
    return f"ngcs.study.methods.{name}"


TASKS = {
    "selection": Task(None, ("f1", "fdp", "recall")),
    "clustering": Task("ngcs.study.run.tasks:cluster", ("error",)),
    "regression": Task("ngcs.study.run.tasks:regress", ("rmse",)),
}

_MODELS = _generator("simulated:draw_network")
_WEIBO = _generator("weibo:weibo"), ("selection", "regression")
GENERATORS = {
    "simulated": Generator(_generator("simulated:simulated"), tuple(TASKS), _MODELS),
    "counts": Generator(_generator("simulated:counts"), ("selection",), _MODELS),
    "weibo": Generator(*_WEIBO, _generator("weibo:sample_sinanet"), "sinanet"),
    "weibo_simulated": Generator(*_WEIBO, _generator("weibo:simulate_users")),
    "dataset": Generator(_generator("observed:dataset"), ("selection", "clustering")),
    "files": Generator(_generator("observed:files"), ("selection",)),
}

_PAPER, _PENALIZED = _method("paper:ngcs_paper"), _method("penalized:penalized")
_OURS = _method("extension:ngcs")
METHODS = {
    "ngcs": Method(_OURS, "calibrated", "Calibrated NGCS (ours)"),
    "ngcs_adjusted": Method(_OURS, "calibrated", "Ours, nuisance adjusted", {"adjust": True}),
    "ngcs_paper": Method(_PAPER, "paper", "Paper's NGCS"),
    "ngcs_laplacian": Method(_PAPER, "paper", "Paper's NGCS, Laplacian", {"matrix": "laplacian"}),
    "paper_permuted": Method(
        _method("baselines:paper_permuted"), "permuted", "Paper's statistic, permutation null"
    ),
    "moran": Method(_method("baselines:moran"), "paper", "Moran's I"),
    "moran_permuted": Method(
        _method("baselines:moran_permuted"), "permuted", "Moran's I, permutation null"
    ),
    "chi2": Method(_method("paper:chi2"), "paper", "χ² screening"),
    "chi2_mad": Method(_method("paper:chi2_mad"), "paper", "χ² screening, robust scale"),
    "oracle": Method(_method("paper:oracle"), "paper", "Oracle that sees Y"),
    "true_support": Method(_method("paper:true_support"), "paper", "Oracle on the true S"),
    "all_columns": Method(_method("paper:all_columns"), "paper", "All columns"),
    "mean": Method(_method("paper:mean"), "paper", "The mean"),
    "if_pca": Method(_method("if_pca:if_pca"), "paper", "IF-PCA", task="clustering"),
    "lasso": Method(_PENALIZED, "penalized", "Lasso", {"penalty": "lasso"}, "regression"),
    "mcp": Method(_PENALIZED, "penalized", "MCP", {"penalty": "mcp"}, "regression"),
    "scad": Method(_PENALIZED, "penalized", "SCAD", {"penalty": "scad"}, "regression"),
    "glmnet": Method(_method("penalized:glmnet"), "glmnet", "Lasso (glmnet)", task="regression"),
}
WARM_UPS = {family: _method(f"warm_up:{family}") for family in ("paper", "penalized", "calibrated")}

# In the order figures show them, each with the task it needs.
_SELECTION_METRICS = """
    f1 recall missed_from_top power perfect_ranking all_kept n_selected n_true n_extra fdp
    extras_per_log2p any_selected true_in_top influential_density null_density null_rate
    kappa_ratio n_components
"""
_DOWNSTREAM_METRICS = {
    "clustering": "error error_linked error_unlinked accuracy clustering_bound",
    "regression": "rmse regression_bound",
}
METRICS: dict[str, tuple[str, str | None]] = {
    name: (f"ngcs.study.metrics.downstream:{name}", task)
    for task, names in _DOWNSTREAM_METRICS.items()
    for name in names.split()
}
METRICS |= {n: (f"ngcs.study.metrics.selection:{n}", None) for n in _SELECTION_METRICS.split()}
