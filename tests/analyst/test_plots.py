import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import sparse

from ngcs import NGCS, plots, shuffle
from ngcs.selection.results import format_log10


@pytest.fixture
def selector(study):
    return NGCS().fit(study.table.assign(flat=0), network=study.A)


def drawn(ax, label):
    return next(line for line in ax.lines if line.get_label().startswith(label))


def test_plots_draw_the_result_on_the_given_axes(selector):
    axes = Figure().subplots(4)
    functions = plots.plot_spectrum, plots.plot_pvalues, plots.plot_qq, plots.plot_threshold
    assert [plot(selector, ax) for plot, ax in zip(functions, axes, strict=True)] == list(axes)
    spectrum, histogram, qq, threshold = axes
    assert len(drawn(spectrum, "Used").get_ydata()) == selector.n_components_
    assert sum(bar.get_height() for bar in histogram.patches) == 4
    assert drawn(qq, "Kept").get_ydata() == pytest.approx(-np.log10(selector.pvalues_[:1]))
    assert drawn(threshold, "Cut").get_xdata()[0] == 1.5


@pytest.mark.parametrize("n_components", [1, 3])
def test_covariate_is_the_colour_and_its_name_is_not_mathtext(study, n_components):
    table = study.table.rename(columns={"signal": r"$\bad{$"})
    selector = NGCS(n_components=n_components).fit(table, network=study.A)
    ax = plots.plot_covariate(selector, table, r"$\bad{$", Figure().subplots())
    ax.figure.savefig("covariate.png")
    np.testing.assert_array_equal(np.sort(ax.collections[0].get_array()), np.sort(study.X[:, 0]))


def test_report_of_only_constant_columns(study, ngcs):
    (0 * study.table).to_csv("table.csv")
    assert "0 tested" in ngcs("--report report.html").summary


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_decoys_keep_each_columns_values_and_storage(study, storage, monkeypatch):
    X = study.X * (study.X > 0.5)
    monkeypatch.setattr(shuffle, "select_covariates", lambda decoys, *_, **__: decoys)
    decoys = shuffle.shuffle_check(storage(X), study.A, n_decoys=8)
    assert sparse.issparse(decoys) == (storage is not np.array)
    decoys = sparse.csr_array(decoys).toarray()
    np.testing.assert_array_equal(np.sort(decoys, axis=0), np.sort(X, axis=0).repeat(2, axis=1))
    assert (decoys[:, ::2] != decoys[:, 1::2]).any(axis=0).all()


def test_probabilities_round_up_into_the_exponent():
    assert format_log10(np.log10(9.99e-6)) == "1.0e-5"
