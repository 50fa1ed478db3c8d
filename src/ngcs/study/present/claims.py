"""Checking a config's claims against an experiment's tables."""

from typing import Any, NamedTuple

import polars as pl

from ngcs.study.present import frames, phrases
from ngcs.study.present.phrases import View
from ngcs.study.present.ranking import SIGN, margin

Claim = dict[str, Any]
EXPLANATION = (
    "Each check runs at every grid point that the claim covers. To beat a method is to lead it "
    "in a paired t-test at 5%, so a tie counts against the claim. A bound is not refuted if some "
    "means miss it but their simultaneous 95% intervals all reach it."
)


class Finding(NamedTuple):
    verdict: str
    check: str
    evidence: str


def check(claim: Claim, view: View, table: pl.DataFrame, gaps: pl.DataFrame) -> Finding:
    """Whether a claim held, with the check in words and its least favourable point."""
    if absent := {claim["method"], *claim["versus"]} - view["methods"].keys():
        return Finding("not checked", "", f"This run leaves out {', '.join(sorted(absent))}.")
    words = _in_words(claim, view)
    points, keys = _points(claim, view, table, gaps)
    if points.is_empty():
        return Finding("not checked", words, "The tables have no point that it covers.")
    if claim["beats"] and points["mcse"].has_nulls():
        return Finding("not checked", words, "A test needs two replicates.")
    mean = pl.col("mean")
    if claim["beats"]:
        room = SIGN[view["metrics"][claim["metric"]]["better"]] * mean
        error = margin("mcse", "n_reps")
        held = room > error
    else:
        room = pl.min_horizontal(mean - pl.col("at_least"), pl.col("at_most") - mean)
        # Point by point, a bound that is met exactly would be refuted somewhere by chance.
        error = margin("mcse", "n_reps", jointly=len(points)).fill_null(0)
        held = room >= 0
    points = points.with_columns(held=held, stands=room + error >= 0, room=room)
    passed, refuted = points["held"].sum(), (~points["stands"]).sum()
    if passed == len(points):
        verdict = "held"
    elif not (claim["beats"] or refuted):
        verdict = "not refuted"
    else:
        verdict = "partly held" if passed else "did not hold"
    worst = points.sort("stands", "room", maintain_order=True).row(0, named=True)
    where = [phrases.setting({key: worst[key] for key in keys}, view)]
    if claim["versus"]:
        where.append(f"against {view['methods'][worst['versus']]['label']}")
    places = phrases.decimals([worst["mean"], worst["mcse"] or 0], [worst["mcse"]])
    least = ", ".join(
        filter(None, [phrases.estimate(worst["mean"], worst["mcse"], places), *where])
    )
    good, bad = ("Ahead", "behind") if claim["beats"] else ("Met", "refuted")
    counts = f"{good} at {passed} of {len(points)} points, {bad} at {refuted}."
    evidence = f"{counts} Least favourable: {least}."
    return Finding(verdict, words, evidence if len(points) > 1 else f"{least}.")


def _points(
    claim: Claim, view: View, table: pl.DataFrame, gaps: pl.DataFrame
) -> tuple[pl.DataFrame, list[str]]:
    """The quantity that the claim is about, with its bounds, and the parameters it varies with."""
    shown = view["grid"] | claim["where"]
    own = frames.within(table, shown).filter(method=claim["method"])
    points = own.with_columns(versus=pl.lit(""))
    if claim["versus"]:
        points = frames.within(frames.both_ways(gaps), shown).filter(
            frames.among("versus", claim["versus"]), method=claim["method"]
        )
    points = points.filter(metric=claim["metric"])
    bounds = {key: claim[key] for key in ("at_least", "at_most")}
    others = [name for name in (*claim["given"], *bounds.values()) if name in view["metrics"]]
    grid = frames.varied(points, shown) | frames.varied(
        own.filter(frames.among("metric", others)), shown
    )
    grid |= {key: shown[key] for key in (claim["along"], *bounds.values()) if key in shown}
    points, own, keys = frames.spread(points, grid), frames.spread(own, grid), list(grid)
    for name in dict.fromkeys(others):
        values = own.filter(metric=name).select(*keys, "method", pl.col("mean").alias(f"={name}"))
        points = points.join(values, [*keys, "method"], maintain_order="left")
    points = points.filter(True, *(pl.col(f"={k}") >= least for k, least in claim["given"].items()))
    for key, bound in bounds.items():
        named = pl.col(f"={bound}" if bound in others else str(bound))
        value = named if isinstance(bound, str) else pl.lit(bound)
        points = points.with_columns(value.cast(pl.Float64).alias(key))
    if along := claim["along"]:
        keys.remove(along)
        start, end = (points.filter(pl.col(along) == grid[along][i]) for i in (0, -1))
        # The tables do not say how the two ends covary, so they count as independent.
        points = end.join(
            start, [*keys, "versus"], suffix="_0", maintain_order="left"
        ).with_columns(
            mean=pl.col("mean") - pl.col("mean_0"),
            mcse=(pl.col("mcse") ** 2 + pl.col("mcse_0") ** 2).sqrt(),
        )
    return points, keys


def _in_words(claim: Claim, view: View) -> str:
    def named(bound: float | str) -> str:
        if isinstance(bound, float):
            return f"{bound:g}"
        return view["metrics"].get(bound, {}).get("label") or phrases.parameter_label(bound, view)

    labels = phrases.method_labels(view, [claim["metric"]])
    rivals = ", ".join(labels[name] for name in claim["versus"])
    words = f"{named(claim['metric'])}: {labels[claim['method']]}"
    if rivals:
        words += f" {'beats' if claim['beats'] else 'minus'} {rivals}"
    if along := claim["along"]:
        values = (view["grid"] | claim["where"])[along]
        ends = [phrases.setting({along: values[i]}, view) for i in (0, -1)]
        words += f", change from {ends[0]} to {ends[1]},"
    signs = {"at_least": "≥", "at_most": "≤"}
    words += " and".join(
        f" {s} {named(claim[k])}" for k, s in signs.items() if claim[k] is not None
    )
    conditions = [f"{named(metric)} ≥ {least:g}" for metric, least in claim["given"].items()]
    conditions += [
        " or ".join([phrases.setting({key: first}, view), *(view["values"][v] for v in others)])
        for key, (first, *others) in claim["where"].items()
        if key != along
    ]
    return f"{words}{', for ' * bool(conditions)}{'; '.join(conditions)}."
