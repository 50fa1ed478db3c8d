"""Figures, drawn from tables made up to fit their configs."""

import json
from itertools import combinations, product

import matplotlib as mpl
import polars as pl
import pytest
from matplotlib.text import Text

from ngcs.study.config.parse import ConfigError, read_yaml
from ngcs.study.config.plan import Plan
from ngcs.study.present.plots.draw import draw, font_size, save_figure
from ngcs.study.present.plots.theme import styles, write_theme


@pytest.fixture(scope="module")
def theme(tmp_path_factory):
    write_theme(path := tmp_path_factory.mktemp("theme") / "theme.json")
    return path


def made_up(spec, mean=0.5, mcse=0.01, **more):
    grid = spec["grid"] | more | {"method": list(spec["methods"]), "metric": list(spec["metrics"])}
    rows = pl.DataFrame(list(product(*grid.values())), schema=list(grid), orient="row")
    return rows.with_columns(mean=mean, sd=0.1, mcse=mcse, n_reps=50.0)


@pytest.fixture
def drawn(theme):
    def figure_of(config, table=made_up):
        spec = json.loads(json.dumps(Plan(config).figures["e"]))
        with mpl.rc_context(json.loads(theme.read_bytes()) | {"font.size": font_size(spec)}):
            figure = draw(spec, table(spec))
            figure.draw_without_rendering()
        return figure

    return figure_of


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


@pytest.mark.parametrize("signal", [1, [0.1, 0.2, 0.4]])
def test_a_column_wide_figure_is_legible(small, drawn, signal):
    methods = ["ngcs", "ngcs_paper", "ngcs_laplacian", "chi2", "moran_permuted", "oracle"]
    grid = {"signal": signal, "model": ["sbm", "dcsbm", "rdpg"]}
    figure = drawn(small(grid, methods, figure={"width": 3.3}))
    assert figure.get_figwidth() == 3.3
    assert min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()) >= 7
    parts = [part.get_tightbbox() for part in (*figure.axes, *figure.legends, *figure.texts)]
    assert all(box.x0 >= -1 and box.x1 <= figure.bbox.x1 + 1 for box in parts)
    assert not any(a.padded(-1).overlaps(b) for a, b in combinations(parts, 2))
    assert min(axes.bbox.width for axes in figure.axes) > 0.7 * figure.dpi


def test_a_method_that_only_scores_is_given_no_threshold_rule(small, drawn, plug_in):
    use = plug_in("def spread(data): ...") + "spread"
    config = small({"signal": [1, 2]}, ["chi2", use], metrics=["average_precision", "f1"])
    figure = drawn(config, lambda spec: made_up(spec).remove(method="spread", metric="f1"))
    assert not any("[" in label for label in legend(figure))
    assert "spread [own rule]" in legend(drawn(config))


def test_order_labels_colours_and_no_title(small, drawn):
    grid = {"signal": [0.1, 0.2], "model": ["sbm", "rdpg", "dcsbm"]}
    keys = {"order": ["chi2"], "colours": {"chi2": "red"}, "labels": {"chi2": "_$x$", "sbm": "A"}}
    config = small(grid, ["ngcs_paper", "chi2"], metrics=["f1"], figure=keys)
    figure = drawn(config | {"style": {"title": False, "labels": {"f1": "F"}}})
    assert legend(figure) == ["_$x$", "Paper's NGCS"]
    assert [axes.get_title() for axes in figure.axes] == ["A", "RDPG", "DCSBM"]
    assert (figure.axes[0].lines[0].get_color(), figure.axes[0].get_ylabel()) == ("red", "F")
    assert figure.get_suptitle() == ""
    assert drawn(config).get_suptitle().strip() == "e"


def test_the_legend_says_when_threshold_rules_differ(small, drawn):
    def names(metric, **grid):
        grid |= {"signal": [0.1, 0.2]}
        return legend(drawn(small(grid, ["ngcs", "ngcs_paper"], metrics=[metric])))

    assert names("f1") == ["Calibrated NGCS [BH]", "Paper's NGCS [HC+]"]
    plain = ["Calibrated NGCS", "Paper's NGCS"]
    assert names("f1", threshold="bh") == names("missed_from_top") == plain


def test_methods_are_named_on_the_axis_and_intervals_stay_possible(small, drawn):
    config = small(methods=["chi2", "ngcs_paper"], metrics=["f1"])
    [axes] = drawn(config, lambda spec: made_up(spec, mean=0.9, mcse=0.2)).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == [
        "χ² screening",
        "Paper's NGCS",
    ]
    assert axes.collections[0].get_segments()[0][:, 0] == pytest.approx([0.5, 1])


def test_each_method_has_its_own_legible_heat_map(small, drawn):
    grid = {"s": "unset", "beta": [0.05, 0.15, 0.25, 0.45, 0.65, 0.85], "signal": [1, 2]}
    keys = {"kind": "phase", "x": "beta", "y": "signal", "width": 3.3}
    figure = drawn(small(grid, ["chi2", "ngcs_paper"], metrics=["f1"], figure=keys))
    maps = [axes for axes in figure.axes if axes.images]
    assert [axes.get_title() for axes in maps] == ["χ² screening", "Paper's NGCS"]
    boxes = [label.get_window_extent() for label in maps[0].get_xticklabels()]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_close_values_on_a_narrow_logarithmic_axis_do_not_collide(small, drawn):
    grid = {"N": [100, 450, 500], "model": ["sbm", "rdpg"]}
    axes = drawn(small(grid, metrics=["f1"], figure={"log": "x", "width": 3.3})).axes[0]
    boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_metric_with_bins_is_a_histogram(small, drawn):
    config = small(metrics=["null_density"])
    [axes] = drawn(config, lambda spec: made_up(spec, bin=["0.5", "0", "0.25", "0.75"])).axes
    assert list(axes.patches[0].get_data().edges) == [0, 0.25, 0.5, 0.75, 1]


def test_paired_differences_have_the_methods_sign(small, drawn):
    gaps = pl.DataFrame({"method": ["chi2"], "versus": ["moran"], "metric": ["f1"]})
    gaps = gaps.with_columns(mean=0.25, sd=0.1, mcse=0.01, n_reps=9.0)
    for versus, expected in (("moran", 0.25), ("chi2", -0.25)):
        config = small(methods=["chi2", "moran"], metrics=["f1"], figure={"versus": versus})
        assert list(drawn(config, lambda _: gaps).axes[0].lines[0].get_xdata()) == [expected]


def test_marks_and_captions_follow_the_grid(small, drawn):
    keys = {"caption": "With p = {p} and K = {K} in {0, 1}.", "figure": {"mark": {"True K": "K"}}}
    config = small({"K": 4, "K_hat": [1, 9], "s": "unset", "beta": 0.5}, **keys)
    caption = Plan(config).figures["e"]["caption"]
    assert caption.startswith("With p = 40 and K = 4 in {0, 1}. Settings: Model = DCSBM; N = 120;")
    assert "K̂ = 1, 9" in caption
    assert "; s = " not in caption
    [mark] = [line for line in drawn(config).axes[0].lines if line.get_label() == "True K"]
    assert list(mark.get_xdata()) == [4, 4]


def test_the_pdf_has_no_type_3_font_and_no_date(small, theme, tmp_path):
    spec = Plan(small({"p": [40, 50]})).figures["e"]
    made_up(spec).write_csv(table := tmp_path / "table.csv")
    save_figure(spec, table, None, theme, [str(pdf := tmp_path / "figure.pdf")])
    assert b"/CIDFontType2" in pdf.read_bytes()
    assert b"/Type3" not in pdf.read_bytes()
    assert b"CreationDate" not in pdf.read_bytes()


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ({"colours": {"chi2": "reddish"}}, "not a colour"),
        ({"labels": {"chi": "A"}}, "Did you mean 'chi2'"),
        ({"x": "p", "rows": "p"}, "must all differ"),
        ({"mark": {"Here": "p"}}, "one value"),
        ({"versus": "chi2"}, "no other method"),
    ],
)
def test_mistakes_are_refused_before_the_run(small, figure, message):
    with pytest.raises(ConfigError, match=message):
        Plan(small({"p": [40, 50]}, ["chi2"], figure=figure))


def test_the_standard_figures_tell_their_methods_apart_and_claim_none_as_ours(root):
    for spec in Plan(read_yaml(root / "config/config.yaml")).figures.values():
        chosen = styles(spec["methods"], spec["colours"]).values()
        assert len({style["color"] for style in chosen}) == len(chosen)
        words = " ".join([spec["title"], *(method["label"] for method in spec["methods"].values())])
        assert not {"our", "ours", "(ours)", "ours,"} & set(words.lower().split())
