"""k-means: Lloyd's iteration from greedy k-means++ starts (Arthur and Vassilvitskii, 2007)."""

import numpy as np

from ngcs._compute.compiler import kernel

# So many rows place the centres as well as a million.
_MOST_ROWS = 20_000
_MOST_STEPS = 300
# A run ends when the centres' squared move is below this share of a coordinate's mean variance.
_TOLERANCE = 1e-4
_STRIP = 256  # points that meet every centre while they are in the cache


def kmeans(
    points: np.ndarray,
    n_clusters: int,
    rng: np.random.Generator,
    n_starts: int = 10,
    most_rows: int = _MOST_ROWS,
) -> np.ndarray:
    """Each row's cluster in the tightest of `n_starts` runs on at most `most_rows` rows.

    With fewer distinct rows than clusters, some clusters stay empty.

    Examples
    --------
    >>> labels = kmeans(np.array([[0.0], [0.1], [5.0]]), 2, np.random.default_rng(0))
    >>> bool(labels[0] == labels[1] != labels[2])
    True
    """
    labels = np.zeros(len(points), np.intp)
    if not (size := np.abs(points).max(initial=0)):
        return labels
    n_axes = points.shape[1]
    coordinates = sample = np.zeros((n_axes + -n_axes % 4, len(points)))  # read four at a time
    np.divide(points.T, size, out=coordinates[:n_axes])
    if len(points) > most_rows:
        sample = coordinates.take(rng.choice(len(points), most_rows, replace=False), axis=1)
    tolerance = _TOLERANCE * sample[:n_axes].var(axis=1).mean()
    draws = rng.random((n_starts, n_clusters, 2 + int(np.log(n_clusters))))
    starts = [_spread_centres(sample, uniform) for uniform in draws]
    best = np.argmin([_lloyd(sample, centres, tolerance) for centres in starts])
    _assign(coordinates, starts[best], labels, np.empty(len(labels)))
    return labels


@kernel(fastmath=True)
def _assign(
    coordinates: np.ndarray, centres: np.ndarray, labels: np.ndarray, distances: np.ndarray
) -> None:
    """Fill in each point's nearest centre, and its squared distance from it."""
    squares = np.empty(_STRIP)
    for first in range(0, len(labels), _STRIP):
        strip = slice(first, first + _STRIP)
        nearest, least = labels[strip], distances[strip]
        for k in range(len(centres)):
            for i in range(len(least)):
                squares[i] = 0
            for axis in range(0, len(coordinates), 4):
                a, b, c, d = centres[k, axis : axis + 4]
                w, x = coordinates[axis][strip], coordinates[axis + 1][strip]
                y, z = coordinates[axis + 2][strip], coordinates[axis + 3][strip]
                for i in range(len(w)):
                    squares[i] += (w[i] - a) ** 2 + (x[i] - b) ** 2
                    squares[i] += (y[i] - c) ** 2 + (z[i] - d) ** 2
            for i in range(len(least)):
                if k == 0 or squares[i] < least[i]:
                    nearest[i], least[i] = k, squares[i]


@kernel(fastmath=True)
def _spread_centres(coordinates: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """Each centre is the best of a few points, drawn by squared distance from those before it."""
    n_axes, n_points = coordinates.shape
    centres, trial = np.empty((len(uniform), n_axes)), np.empty((1, n_axes))
    labels, weights = np.empty(n_points, np.intp), np.ones(n_points)
    distances, best, total = np.empty(n_points), np.empty(n_points), float(n_points)
    for k in range(len(uniform)):
        least = -1.0
        for draw in uniform[k, : 1 if k == 0 else uniform.shape[1]]:
            point, left = 0, draw * total - weights[0]
            while left >= 0 and point < n_points - 1:
                point += 1
                left -= weights[point]
            for axis in range(n_axes):
                trial[0, axis] = coordinates[axis, point]
            _assign(coordinates, trial, labels, distances)
            spread = 0.0
            for i in range(n_points):
                distances[i] = min(distances[i], weights[i]) if k else distances[i]
                spread += distances[i]
            if least < 0 or spread < least:
                least, best, distances = spread, distances, best
                for axis in range(n_axes):
                    centres[k, axis] = trial[0, axis]
        total, weights, best = least, best, weights
    return centres


@kernel(fastmath=True)
def _lloyd(coordinates: np.ndarray, centres: np.ndarray, tolerance: float) -> float:
    """Move `centres` to their clusters' means until they rest; return the sum of squares."""
    n_axes, n_points = coordinates.shape
    labels, distances = np.empty(n_points, np.intp), np.empty(n_points)
    _assign(coordinates, centres, labels, distances)
    sums, sizes = np.zeros(centres.shape), np.zeros(len(centres))
    counted = np.full(n_points, -1)
    for _ in range(_MOST_STEPS):
        for i in range(n_points):
            if labels[i] != counted[i]:  # after the first step, few points change sides
                for k, sign in ((counted[i], -1), (labels[i], 1)):
                    if k >= 0:
                        sizes[k] += sign
                        for axis in range(n_axes):
                            sums[k, axis] += sign * coordinates[axis, i]
                counted[i] = labels[i]
        move = 0.0
        for k in range(len(centres)):
            # An empty cluster starts again at the point that is served worst.
            farthest = 0 if sizes[k] else distances.argmax()
            for axis in range(n_axes):
                mean = sums[k, axis] / sizes[k] if sizes[k] else coordinates[axis, farthest]
                move += (mean - centres[k, axis]) ** 2
                centres[k, axis] = mean
        _assign(coordinates, centres, labels, distances)
        if move <= tolerance:
            break
    return distances.sum()
