"""Ridge and logistic regression on Study 2. They may scale by Study 1, but never see its edges."""

from typing import Any

import numpy as np
from scipy import sparse

from ngcs.study.arrays import dense, unit_rows
from ngcs.study.data import Data, Result
from ngcs.study.methods.features import components, scaled

# Ridge penalties tried, as multiples of the mean squared length of a centred row.
_PENALTIES = np.geomspace(1e-2, 1e3, 16)


def ridge(data: Data, task: str, scale: bool = True, svd: int | None = None) -> Result:
    """Ridge regression, of class indicators if need be, tuned by leave-one-out error."""
    training, test = _features(data, scale, svd)
    if task == "regression":
        return Result(prediction=_ridge(training, data.z[:, None], test)[:, 0])
    classes = np.unique(data.z)
    fitted = _ridge(training, 1.0 * (data.z[:, None] == classes), test)
    return Result(prediction=classes[fitted.argmax(axis=1)])


def logistic(data: Data, svd: int | None = None) -> Result:
    """Multinomial logistic regression with a ridge penalty."""
    training, test = _features(data, True, svd)
    # Of 3, 10, 100 and 1,000, these do best on average over the four labelled data sets.
    return logistic_classes(training, data.z, test, C=10 if svd else 100)


def logistic_classes(training: Any, classes: np.ndarray, test: Any, C: float = 10) -> Result:
    """Each test row's likeliest class and its probability. `C` is for rows of length 1."""
    from sklearn.linear_model import LogisticRegression

    if len(np.unique(classes)) == 1 or not (size := (training * training).sum()):
        values, counts = np.unique(classes, return_counts=True)
        return Result(prediction=np.full(test.shape[0], values[counts.argmax()]))
    if sparse.issparse(training):  # A column that is empty here gets no coefficient.
        seen = np.unique(training.indices)
        training, test = training[:, seen], test[:, seen]
    model = LogisticRegression(C=C * training.shape[0] / size, tol=1e-3, max_iter=1000)
    probabilities = model.fit(training, classes).predict_proba(test)
    return Result(
        prediction=model.classes_[probabilities.argmax(axis=1)],
        confidence=probabilities.max(axis=1),
    )


def with_study_2(data: Data, labels: np.ndarray) -> np.ndarray:
    """Labels of both studies. Those of Study 1 alone are carried over by logistic regression."""
    if data.X2 is None or len(labels) > data.X.shape[0]:
        return labels
    fit = logistic_classes(scaled(data, data.X), labels, scaled(data, data.X2))
    return np.concatenate([labels, fit.prediction])


def _features(data: Data, scale: bool, svd: int | None) -> list[Any]:
    studies = [data.X2, data.X_test]
    if svd is None:
        return [scaled(data, rows) for rows in studies] if scale else studies
    scores = [components(data, rows, svd) for rows in studies]
    # A text's length says little of its topic; a measurement's size may be the point.
    return [unit_rows(part) for part in scores] if sparse.issparse(data.X) else scores


def _ridge(training: Any, responses: np.ndarray, test: Any) -> np.ndarray:
    """Fitted in the space of the rows, with an intercept that is not penalised."""
    n, mean = len(responses), responses.mean(axis=0)
    gram = dense(training @ training.T)
    gram = gram - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True) + gram.mean()
    squares, axes = np.linalg.eigh(gram)
    aligned = axes.T @ (responses - mean)
    penalties = _PENALTIES * (squares.mean() or 1)

    def left_out_error(penalty: float) -> float:
        kept = squares / (squares + penalty)
        residuals = responses - mean - axes @ (kept[:, None] * aligned)
        return np.mean((residuals / (1 - 1 / n - axes**2 @ kept)[:, None]) ** 2)

    dual = axes @ (aligned / (squares + min(penalties, key=left_out_error))[:, None])
    coef = training.T @ dual
    return mean + test @ coef - training.mean(axis=0) @ coef
