import numpy as np
import pytest
from scipy import stats

from ngcs.selection.thresholds import THRESHOLDS, apply_threshold, log_qvalues


def plain_cut(pvalues, rule):
    p, best = len(pvalues), (-np.inf, None)
    for j, value in enumerate(sorted(pvalues)[: p // 2], start=1):
        spread = j / p if rule == "hc2008" else value
        score = np.sqrt(p) * (j / p - value) / np.sqrt(spread * (1 - spread))
        if score > best[0] and (rule != "hc+" or value > 1 / p):
            best = score, value
    return best[1]


@pytest.mark.parametrize("rule", ["hc", "hc+", "hc2008"])
def test_higher_criticism_matches_its_definition(rng, rule):
    for _ in range(20):
        pvalues = rng.random(301) ** np.where(np.arange(301) < 30, 8, 1)
        kept = apply_threshold(np.log(pvalues), rule)
        np.testing.assert_array_equal(kept, pvalues <= plain_cut(pvalues, rule))


def test_hc_plus_keeps_the_tiny_pvalues_when_no_index_qualifies():
    kept = apply_threshold(np.array([-900, -800, -50, -40, -0.5]), "hc+")
    assert kept.tolist() == [True, True, True, True, False]


def test_qvalues_match_scipy_and_survive_underflow(rng):
    pvalues = rng.random(200) ** 3
    expected = stats.false_discovery_control(pvalues)
    np.testing.assert_allclose(np.exp(log_qvalues(np.log(pvalues))), expected)
    np.testing.assert_allclose(log_qvalues(np.array([-5000, -1.0])), [np.log(2) - 5000, -1])


@pytest.mark.parametrize("rule", THRESHOLDS)
def test_untested_columns_do_not_count(rng, rule):
    log_p = 3 * np.log(rng.random(100))
    padded = apply_threshold(np.r_[log_p, np.full(400, np.nan)], rule)
    np.testing.assert_array_equal(padded, np.r_[apply_threshold(log_p, rule), np.zeros(400)])
    assert not apply_threshold(np.full(3, np.nan), rule).any()
