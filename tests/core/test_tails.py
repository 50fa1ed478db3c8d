"""P-values from shuffles, against laws whose tails are known."""

import numpy as np
import pytest
from scipy import stats

from ngcs.selection.calibrated.tails import tail_probability

LAWS = {
    "normal": stats.norm(),
    "chi2, 1": stats.chi2(1, scale=2**-0.5),
    "chi2, 3": stats.chi2(3, scale=6**-0.5),
    "chi2, 30": stats.chi2(30, scale=60**-0.5),
    "lognormal": stats.lognorm(0.2, scale=5),
}


def pvalues_at(level, law, n_draws, rng, **settings):
    draws = np.sort(law.rvs((300, n_draws), random_state=rng))
    return np.exp(tail_probability(draws, np.full((300, 1), law.isf(level)), **settings)[1])


@pytest.mark.parametrize("is_smooth", [False, True])
def test_pvalues_are_monotone_and_respect_the_counts(rng, is_smooth):
    draws = np.sort(rng.chisquare(3, (1, 4096)).round(1))
    observed = np.linspace(0, 60, 601)[None]
    count, log_p = (x[0] for x in tail_probability(draws, observed, is_smooth=is_smooth))
    np.testing.assert_array_equal(count, [np.sum(draws >= t - 1e-9) for t in observed[0]])
    assert np.all(np.diff(log_p) <= 0)
    count, log_p = count[count > 0], log_p[count > 0]
    least = np.where(is_smooth & (count < 16), stats.gamma(count).ppf(0.02), count + 1) / 4097
    assert np.all(log_p >= np.log(least) - 1e-12)


def test_without_extrapolation_no_pvalue_is_below_one_draw(rng):
    log_p = tail_probability(np.sort(rng.random((1, 64))), np.array([[9.0]]), extrapolate=False)[1]
    assert log_p == pytest.approx(-np.log(65))


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("level", [1e-5, 1e-8])
def test_extrapolated_tail_errs_on_the_safe_side(rng, law, level):
    assert np.mean(np.log(pvalues_at(level, LAWS[law], 2048, rng))) > np.log(level)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("n_draws", [256, 2048])
def test_fitted_tail_holds_its_level(rng, law, n_draws):
    """Each set of draws gives a threshold, and the law says how often the null passes it."""
    law, true_levels = LAWS[law], np.geomspace(0.02, 1e-12, 250)
    draws = np.sort(law.rvs((1500, n_draws), random_state=rng))
    observed = np.tile(law.isf(true_levels), (len(draws), 1))
    pvalues = np.exp(tail_probability(draws, observed, is_smooth=True)[1])
    for level in (1e-3, 1e-4, 1e-5, 1e-6):
        sizes = np.max(true_levels * (pvalues <= level), axis=1) / level
        assert sizes.mean() < 1 + 4 * stats.sem(sizes)


@pytest.mark.parametrize("law", ["normal", "chi2, 30"])
def test_fitted_tail_is_sharper_than_four_times_the_draws(rng, law):
    fitted = pvalues_at(1e-5, LAWS[law], 1024, rng, is_smooth=True)
    assert np.median(fitted) < np.median(pvalues_at(1e-5, LAWS[law], 4096, rng))
