import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import sparse

from ngcs import NGCS, plots, shuffle
from ngcs.cli.report import render_report
from ngcs.inputs.covariates import as_table
from ngcs.networks.neighbours import nearest_neighbor_network
from ngcs.selection import select_covariates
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


def test_a_covariate_is_drawn_on_the_coordinates_that_were_fitted(rng):
    points, X = rng.random((200, 2)), rng.normal(size=(200, 3))
    X[:20, 1] = np.nan
    selector = NGCS().fit(X, coordinates=points)
    ax = plots.plot_covariate(selector, X, 1, Figure().subplots())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x", "y")
    drawn = np.column_stack([ax.collections[0].get_offsets(), ax.collections[0].get_array()])
    expected = np.column_stack([points, X[:, 1]])[20:]
    np.testing.assert_array_equal(
        drawn[np.argsort(drawn[:, 0])], expected[np.argsort(expected[:, 0])]
    )


@pytest.mark.parametrize(("totals", "verdict"), [("auto", "passed"), (None, "failed")])
def test_the_report_checks_depth(rng, totals, verdict):
    points = rng.random((200, 2))
    table = as_table(rng.poisson(np.exp(2 * points[:, :1]), (200, 30)))
    network, settings = nearest_neighbor_network(points), {"totals": totals}
    selection = select_covariates(table.values, network, **settings)
    page = render_report(table, network, selection, settings, [], points)
    assert f"The depth check {verdict}" in page
    assert "The shuffle check passed" in page
