"""The parameters of the built-in generators, methods and metrics."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ngcs.study.config.fields import WHOLE
from ngcs.study.datasets import DATASETS


def _parameter(kind: Any, label: str, description: str, **limits: Any) -> Any:
    if kind in (int, float):
        limits |= {"strict": True} | ({"allow_inf_nan": False} if kind is float else {})
    return Annotated[kind, Field(title=label, description=description, **limits), WHOLE]


# The built-ins' parameters: type, axis label, meaning, limits. Defaults are in their signatures.
PARAMETERS = {
    "model": _parameter(
        Literal["sbm", "dcsbm", "rdpg", "sphere"],
        "Model",
        "The network model; `sphere` joins nearby points on the unit sphere in K dimensions.",
    ),
    "N": _parameter(int, "Subjects with a network, N", "Size of Study 1.", ge=10),
    "n": _parameter(int, "Subjects without a network, n", "Size of Study 2.", ge=0),
    "K": _parameter(int, "Hidden dimension, K", "Communities or latent dimensions.", ge=2),
    "degree": _parameter(float, "Mean degree", "Expected mean degree.", gt=0),
    "degree_rate": _parameter(float, "Mean degree / log N", "In place of `degree`.", gt=0),
    "mixing": _parameter(
        float, "Between / within affinity", "B off its unit diagonal; over 1 disassorts.", ge=0
    ),
    "heterogeneity": _parameter(
        float, "Degree heterogeneity, max θ / min θ", "DCSBM's θ is Pareto(1.5) cut off here.", ge=1
    ),
    "concentration": _parameter(
        float, "Dirichlet concentration", "Of RDPG positions; small is nearly one-hot.", ge=0.001
    ),
    "rewired": _parameter(float, "Share of edges rewired", "Moved to random pairs.", ge=0, le=1),
    "edge_weights": _parameter(
        Literal["none", "stray", "lognormal", "pareto", "informative"],
        "Edge weights",
        "One of a million; log-normal (σ = 2); Pareto(1); or 3 within communities and 1 between.",
    ),
    "p": _parameter(int, "Covariates, p", "Number of columns.", ge=2),
    "s": _parameter(int, "Influential covariates, s", "Size of S.", ge=0),
    "beta": _parameter(float, "Sparsity, β", "In place of `s`: s = p^(1 − β).", gt=0, lt=1),
    "signal": _parameter(float, "Signal strength, ‖M‖", "Length of each influential M_j.", ge=0),
    "signal_rate": _parameter(
        float, "Signal, ‖M‖² N / log p", "In place of `signal`: ‖M_j‖² over log p / N.", ge=0
    ),
    "centred": _parameter(bool, "Centred", "Each M_j sums to 0, so every column has mean 0."),
    "noise": _parameter(
        Literal["gaussian", "t3", "lognormal", "poisson", "binary"],
        "Noise",
        "Scaled to mean 0 and variance 1; `binary` is 0.2% dense.",
    ),
    "correlation": _parameter(
        float, "Column correlation", "Of the noise, within blocks of ten columns.", ge=0, lt=1
    ),
    "missing": _parameter(
        Literal["none", "position", "degree"],
        "Gaps follow",
        "Who loses 80% of the cells: a community or a cap of the sphere; the top third by degree.",
    ),
    "confounding": _parameter(
        float,
        "Variation of log depth",
        "From the middle to an end community; on a map, its standard deviation.",
        ge=0,
        le=5,
    ),
    "pattern": _parameter(
        Literal["domain", "foci"], "Pattern", "Half of the map, or three discs of 1.5% each."
    ),
    "fold": _parameter(
        float, "Fold change", "Of an influential gene in its pattern.", gt=0, le=1e6
    ),
    "nulls": _parameter(
        Literal["depth", "shuffled"], "Null genes", "They follow the totals, or ignore them."
    ),
    "null_genes": _parameter(int, "Null genes", "How many join the real ones.", ge=0, le=100_000),
    "logged": _parameter(bool, "Log-normalised", "log(1 + 10,000 count / total) replaces counts."),
    "n2": _parameter(int, "Subjects in Study 2", "Users drawn from outside Study 1.", ge=0),
    "topic": _parameter(int, "Topic", "Taken out of X to be the response.", ge=1, le=10),
    "dataset": _parameter(
        Literal[*DATASETS],
        "Data set",
        "Downloaded, or read from `NGCS_DATA_DIR`.",
    ),
    "network": _parameter(str, "Network", "Path of the network file."),
    "covariates": _parameter(str, "Covariates", "Path of the covariate table."),
    "options": _parameter(
        str, "Reading options", "Options of `ngcs select` for reading, as in `--missing impute`."
    ),
    "columns": _parameter(
        int, "Real columns", "Columns drawn per replicate; by default all.", ge=1
    ),
    "decoys": _parameter(
        int, "Decoys per column", "Shuffled copies of each column.", ge=0, le=1000
    ),
    "unlinked": _parameter(float, "Share unlinked", "Nodes that form Study 2.", ge=0, le=0.9),
    "K_hat": _parameter(
        int, "Eigenvectors used, K̂", "K̂ of the paper's method; by default K.", ge=1
    ),
    "matrix": _parameter(
        Literal["adjacency", "laplacian", "regularized"],
        "Matrix",
        "Whose eigenvectors; `regularized` is the Laplacian with the mean degree added to each.",
    ),
    "directed": _parameter(bool, "Directed", "Left singular vectors of the network as given."),
    "threshold": _parameter(Literal["hc+", "hc", "hc2008", "bh"], "Threshold", "The cut-off rule."),
    "standardize": _parameter(bool, "Standardised", "By default, real columns only."),
    "fdr": _parameter(float, "Target false discovery rate", "Of Benjamini-Hochberg.", gt=0, lt=1),
    "n_components": _parameter(int, "Eigenvectors used", "By default the network decides.", ge=1),
    "adjust": _parameter(bool, "Adjusted", "Adjust for the generator's nuisance columns."),
    "totals": _parameter(bool, "Totals allowed for", "Where the columns are counts with a depth."),
    "impute": _parameter(bool, "Imputed", "Fill missing cells with the column's mean first."),
    "by_degree": _parameter(bool, "Normalised weights", "Divide each edge by √(d_i d_j)."),
    "per_total": _parameter(bool, "Shares", "Divide the counts by their row's total."),
    "neighbours": _parameter(int, "Neighbours", "Of each spot, in Hotspot's own graph.", ge=1),
    "scale": _parameter(bool, "Scaled", "tf-idf for sparse columns, unit variance for dense."),
    "svd": _parameter(int, "Components", "Leading singular vectors of the scaled columns.", ge=1),
    "steps": _parameter(int, "Smoothing steps", "Of the lazy random walk.", ge=0, le=1000),
    "without": _parameter(
        Literal[
            "embedding",
            "sharpening",
            "degree",
            "one_hop",
            "two_hop",
            "one_hop two_hop",
            "foci",
            "learned_weights",
        ],
        "Part left out",
        "For ablations. `one_hop` also leaves the local test, and `two_hop` removes that test.",
    ),
    "permutations": _parameter(int, "Permutations", "The most that one column gets.", ge=19),
    "penalty": _parameter(
        Literal["lasso", "mcp", "scad"], "Penalty", "MCP has γ = 3 and SCAD γ = 3.7."
    ),
    "early_stop": _parameter(bool, "Early stop", "End the path once past its best error."),
    "kept": _parameter(int, "Columns kept", "Length of the ranking's top.", ge=0),
    "power_at": _parameter(float, "Level", "The p-value that counts as a detection.", gt=0, lt=1),
    "alpha": _parameter(float, "Nominal level, α", "The level checked.", gt=0, le=1),
    "interval": _parameter(float, "Nominal coverage", "Of a normal interval.", gt=0, lt=1),
    "bin": _parameter(
        float, "p-value", "Left edge of one bin 0.05 wide; by default all 20.", ge=0, le=0.95
    ),
}
