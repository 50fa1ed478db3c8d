import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit
from sklearn.utils.estimator_checks import parametrize_with_checks

from ngcs.penalized import PENALTIES, PenalizedCV, cross_validate, fold_labels

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 60))
Y = X[:, 3] + RNG.normal(size=40)
BLOCKS = np.arange(40) // 10


@parametrize_with_checks([PenalizedCV(penalty) for penalty in PENALTIES])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("cv", "groups", "labels"),
    [
        (4, None, fold_labels(40, 4, random_state=7)),
        (None, None, fold_labels(40, 5, random_state=7)),
        (KFold(4), None, BLOCKS),
        (list(KFold(4).split(X)), None, BLOCKS),
        (PredefinedSplit(BLOCKS), None, BLOCKS),
        (BLOCKS, None, BLOCKS),
        (list("a" * 10 + "b" * 10 + "c" * 10 + "d" * 10), None, BLOCKS),
        (GroupKFold(4), BLOCKS, BLOCKS),
    ],
)
def test_every_form_of_cv_gives_the_fit_on_its_folds(cv, groups, labels):
    model = PenalizedCV("scad", cv=cv, random_state=7).fit(X, Y, groups)
    fit = cross_validate(X, Y, folds=labels)["scad"]
    assert model.cv_errors_ == pytest.approx(fit.cv_errors)
    assert model.lambda_ == fit.lambda_
    assert_array_equal(model.predict(X), fit.predict(X))


def test_masked_cells_are_refused():
    hidden, model = np.ma.masked_greater(X, 2), PenalizedCV().fit(np.ma.array(X), Y)
    with pytest.raises(ValueError, match="X has masked cells"):
        model.predict(hidden)
    with pytest.raises(ValueError, match="X has masked cells"):
        model.fit(hidden, Y)
    with pytest.raises(ValueError, match="y has masked cells"):
        model.fit(X, np.ma.masked_greater(Y, 0))


def test_groups_are_never_ignored_silently():
    with pytest.raises(ValueError, match="GroupKFold"):
        PenalizedCV().fit(X, Y, groups=BLOCKS)
