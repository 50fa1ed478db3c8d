"""Keep a fitted estimator in the command's model file."""

import os
from pathlib import Path

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ngcs.estimators.transfer import NGClassifier, NGClu, NGReg
from ngcs.io.writing import write_files
from ngcs.transfer.model_file import SavedModel, encode_model, read_model


def save_model(estimator: NGReg | NGClassifier | NGClu, path: str | os.PathLike[str]) -> None:
    """Write a file for :func:`load_model` or ``ngcs predict``. It holds no pickle and no rows."""
    check_is_fitted(estimator)
    if isinstance(estimator, NGClassifier):
        task, classes = "classify", np.array(estimator.classes_.tolist()).tolist()
    elif isinstance(estimator, NGClu):
        task, classes = "cluster", list(range(estimator.n_clusters_))
    elif isinstance(estimator, NGReg):
        task, classes = "regress", []
    else:
        raise TypeError(f"Only NGReg, NGClassifier and NGClu are saved, not {estimator!r}.")
    saved = SavedModel(task, estimator.model_, estimator._columns, classes)
    write_files({Path(path): encode_model(saved)})


def load_model(path: str | os.PathLike[str]) -> NGReg | NGClassifier | NGClu:
    """An estimator that predicts as the saved one did.

    What describes the training data (``selector_``, ``labels_``, ``coef_``) is not in the file.
    """
    saved = read_model(path)
    estimator: NGReg | NGClassifier | NGClu = NGReg()
    if saved.task == "classify":
        estimator = NGClassifier()
        estimator.classes_ = np.array(saved.classes)
    elif saved.task == "cluster":
        estimator = NGClu(len(saved.classes))
        estimator.n_clusters_ = len(saved.classes)
    estimator.model_ = saved.model
    estimator._remember(saved.columns)
    return estimator
