"""Ridge regression on the columns and the views, in which the labels decide what to trust.

A prior gives each view, all columns, and the relevant columns a variance, in units of the noise's.
Several priors are averaged by their evidence, each over every strength of shrinkage.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from ngcs._compute.arrays import Matrix, dense_columns
from ngcs._compute.progress import stage
from ngcs._compute.threads import own_threads
from ngcs.transfer.design import Design, JoinedDesign, centred_kernel, scaled_columns
from ngcs.transfer.embedding import Embedding, Rows

# Priors with the shares of their parts fixed, and their log odds beforehand. Those that trust the
# network come first; they have few dimensions, and so cost little when they are wrong.
_FIXED_PRIORS = {
    ("far",): 0,
    ("spectral",): 0,
    ("spectral", "factors"): 0,
    ("latent",): 0,
    ("relevant",): -1.5,
    ("all",): -1.5,
}
# The prior whose shares are fitted to the labels has an advantage that it must pay back.
_FITTED_LOG_ODDS = -1.5
# Each part's share has a Dirichlet prior with this exponent, so that none is dropped outright.
_SHARE_PRIOR = 0.25
_FITTING_STEPS = 12
_WELL_CONDITIONED = 1e5
_SQUEEZED = 25
# Ratios of explained to unexplained variance, averaged over under a uniform prior on R².
_SIGNAL_TO_NOISE = np.exp(np.linspace(-8, 20, 57))
# More labelled rows than this choose the prior on a sample, and are fitted by iteration.
_EXACT_ROWS = 1000
_HELD_OUT_ROWS = 5000
_RIDGE_STEPS = 150


class RidgeFit(NamedTuple):
    """Coefficients and prior variances of the scaled columns, then of the features."""

    coefficients: np.ndarray
    prior: np.ndarray
    checked: np.ndarray  # the rows that have held-out predictions
    held_out: np.ndarray


@own_threads()
@stage("Fitting the labels")
def fit_ridge(embedding: Embedding, rows: Rows, targets: np.ndarray) -> RidgeFit:
    """Regress each column of `targets` on `rows`, with one prior for all of them."""
    if len(targets) <= _EXACT_ROWS:
        return _averaged(embedding, rows, targets)
    order = np.random.default_rng(0).permutation(len(targets))
    checked, rest = np.split(order, [min(len(order) // 5, _HELD_OUT_ROWS)])
    prior = _averaged(embedding, rows.take(rest[:_EXACT_ROWS]), targets[rest[:_EXACT_ROWS]]).prior
    # A sample can miss many small effects that all the rows would show.
    wider = prior + 0.1 * _parts(embedding, rows)["all"]
    training, testing = rows.take(rest), rows.take(checked)
    trials = []
    for trial in (prior, wider):
        coefficients = _iterated(training, targets[rest], trial)
        offset = targets[rest].mean(axis=0) - training.mean() @ coefficients
        trials.append(RidgeFit(coefficients, trial, checked, testing.times(coefficients) + offset))
    best = min(trials, key=lambda fit: np.sum((fit.held_out - targets[checked]) ** 2))
    return best._replace(coefficients=_iterated(rows, targets, best.prior, best.coefficients))


def _parts(embedding: Embedding, rows: Rows) -> dict[str, np.ndarray]:
    """For each part, prior variances that give the response a variance of 1."""
    variances, n_features = embedding.variances, len(embedding.centre)
    # A wild cell in Study 1 squeezes its column's other values; the labelled rows show by how much.
    here = (rows.columns * rows.columns).mean(axis=0) - rows.columns.mean(axis=0) ** 2
    is_squeezed = ~embedding.scaling.in_bag & (here > 1e-18) & (_SQUEEZED * here < variances)
    weights = np.ones(len(variances))
    weights[is_squeezed] = variances.max() / here[is_squeezed]
    parts = {"all": np.r_[weights / max(variances.sum(), 1e-9), [0] * n_features]}
    if (total := embedding.relevance @ variances) > 0:
        parts["relevant"] = np.r_[weights * embedding.relevance / total, [0] * n_features]
    for name, span in embedding.views.items():
        parts[name] = np.zeros(len(variances) + n_features)
        parts[name][len(variances) :][span] = 1
    return parts


def _averaged(embedding: Embedding, rows: Rows, targets: np.ndarray) -> RidgeFit:
    n_rows, n_columns = rows.columns.shape
    mean = targets.mean(axis=0)
    centred = targets - mean
    parts = _parts(embedding, rows)
    if not centred.any():
        nothing = 0 * parts["all"]
        return RidgeFit(np.outer(nothing, mean), nothing, np.arange(n_rows), targets)
    features = rows.features - rows.features.mean(axis=0)
    kernels = {name: features[:, s] @ features[:, s].T for name, s in embedding.views.items()}
    for name in parts.keys() - kernels.keys():
        kernels[name] = _kernel(rows.columns, parts[name][:n_columns])
    fitted = _fitted_shares(np.array([kernels[name] for name in parts]), centred)
    priors = [(dict(zip(parts, fitted, strict=True)), _FITTED_LOG_ODDS)]
    for names, log_odds in _FIXED_PRIORS.items():
        if len(parts) > 1 and all(name in parts for name in names):
            priors.append((dict.fromkeys(names, 1 / len(names)), log_odds))

    variances, spectra, log_weights = [], [], []
    for shares, log_odds in priors:
        variance = np.sum([share * parts[name] for name, share in shares.items()], axis=0)
        if np.count_nonzero(variance[:n_columns]) > n_rows // 4:
            kernel = sum(share * kernels[name] for name, share in shares.items())
            squares, axes = linalg.eigh(kernel, driver="evd", overwrite_a=True, check_finite=False)
        else:
            on_columns, on_features = map(np.flatnonzero, np.split(variance, [n_columns]))
            thin = np.hstack([dense_columns(rows.columns, on_columns), features[:, on_features]])
            thin = (thin - thin.mean(axis=0)) * np.sqrt(variance[variance > 0])
            axes, sizes, _ = np.linalg.svd(thin, full_matrices=False)
            squares = sizes**2
        kept = squares > 1e-13 * squares.max()
        variances.append(variance)
        spectra.append((squares[kept], axes[:, kept]))
        log_weights.append(log_odds + _log_evidence(*spectra[-1], centred))

    coefficients, prior, residuals = np.outer(0 * parts["all"], mean), 0 * parts["all"], 0 * centred
    for weights, variance, (squares, axes) in zip(
        special.softmax(log_weights), variances, spectra, strict=True
    ):
        if (total := weights.sum()) < 1e-6:
            continue
        gain = weights @ (_SIGNAL_TO_NOISE[:, None] / (1 + np.outer(_SIGNAL_TO_NOISE, squares)))
        alignment = axes.T @ centred
        coefficients += variance[:, None] * rows.transposed_times(axes * gain @ alignment)
        prior += total * variance * np.exp(weights @ np.log(_SIGNAL_TO_NOISE) / total)
        shrinkage = gain * squares / total
        freedom = np.maximum(1 - 1 / n_rows - axes**2 @ shrinkage, 1e-12)
        residuals += total * (centred - axes * shrinkage @ alignment) / freedom[:, None]
    return RidgeFit(coefficients, prior, np.arange(n_rows), targets - residuals)


def _kernel(columns: Matrix, variances: np.ndarray) -> np.ndarray:
    used = np.flatnonzero(variances)
    return centred_kernel(columns[:, used] * np.sqrt(variances[used]))


def _fitted_shares(kernels: np.ndarray, centred: np.ndarray) -> np.ndarray:
    """The parts' shares at the posterior mode, by MacKay's fixed point."""
    n_rows, n_targets = centred.shape
    double = kernels.reshape(len(kernels), -1)
    single, diagonals = double.astype(np.float32), np.einsum("kii->ki", kernels)
    variances = np.full(len(kernels), 1 / len(kernels))
    for _ in range(_FITTING_STEPS if len(kernels) > 1 else 0):
        # The trace bounds the condition number. Single precision takes half the time.
        flat = single if variances @ diagonals.sum(axis=1) < _WELL_CONDITIONED else double
        covariance = (variances.astype(flat.dtype) @ flat).reshape(n_rows, -1).T
        covariance[np.diag_indices(n_rows)] += 1
        factorise, solve, invert = linalg.get_lapack_funcs(("potrf", "potrs", "potri"), [flat])
        factor = factorise(covariance, overwrite_a=True)[0]
        dual = solve(factor, centred)[0]
        upper = invert(factor, overwrite_c=True)[0]  # of the inverse; the rest is zero
        noise = np.sum(centred * dual) / ((n_rows - 1) * n_targets)
        found = variances * (flat @ (dual @ dual.T).ravel()) / noise + 2 * _SHARE_PRIOR
        expected = n_targets * (2 * (flat @ upper.T.ravel()) - diagonals @ upper.diagonal())
        expected += 2 * (_SHARE_PRIOR * len(kernels) + 1) / (1 + variances.sum())
        variances = np.minimum(found / expected, _SIGNAL_TO_NOISE[-1])
    return variances / variances.sum()


def _log_evidence(squares: np.ndarray, axes: np.ndarray, centred: np.ndarray) -> np.ndarray:
    """For each signal-to-noise ratio, times its prior, with the noise's variance integrated out."""
    n_rows, n_targets = centred.shape
    alignment = np.sum((axes.T @ centred) ** 2, axis=1) / np.sum(centred**2)
    gain = 1 + np.outer(_SIGNAL_TO_NOISE, squares)
    residual = max(1 - alignment.sum(), 1e-14) + (1 / gain) @ alignment
    log_prior = np.log(_SIGNAL_TO_NOISE) - 2 * np.log1p(_SIGNAL_TO_NOISE)
    return log_prior - n_targets / 2 * (np.log(gain).sum(axis=1) + (n_rows - 1) * np.log(residual))


def _iterated(
    rows: Rows, targets: np.ndarray, prior: np.ndarray, start: np.ndarray | None = None
) -> np.ndarray:
    n_columns = rows.columns.shape[1]
    scale = np.sqrt(prior) + 1e-15
    # Turned to its own axes, the dense block suits the solver's diagonal preconditioner.
    head = rows.features[:: len(targets) // 10_000 + 1] * scale[n_columns:]
    turn = np.linalg.eigh(head.T @ head)[1]
    design = JoinedDesign(
        Design(scaled_columns(rows.columns, scale[:n_columns])),
        Design(rows.features @ (scale[n_columns:, None] * turn)),
    )
    if start is not None:
        start = start / scale[:, None]
        start[n_columns:] = turn.T @ start[n_columns:]
    solution = design.ridge(targets, 1, _RIDGE_STEPS, start).astype(np.float64)
    solution[n_columns:] = turn @ solution[n_columns:]
    return scale[:, None] * solution
