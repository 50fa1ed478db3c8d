"""`cluster`, `regress` and `classify`: the model that follows the selection."""

import warnings
from argparse import Namespace
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from ngcs._compute.progress import stage
from ngcs.cli.findings import Findings, describe_groups
from ngcs.cli.predict import predictions
from ngcs.cli.summary import Facts
from ngcs.inputs.column import parse_numbers
from ngcs.inputs.errors import counted, examples
from ngcs.inputs.study import Study
from ngcs.inputs.table import Table
from ngcs.selection import Selection
from ngcs.transfer.explain import (
    Comparison,
    compare_clusters,
    compare_predictions,
    linear_coefficients,
)
from ngcs.transfer.linked import LinkedStudy
from ngcs.transfer.model_file import SavedModel, encode_model

_STUDY_NAMES = {"linked": "1", "unlinked": "2", "new": "new"}


@dataclass(frozen=True)
class Fit:
    saved: SavedModel
    subjects: pl.DataFrame
    facts: Facts
    findings: Findings
    per_covariate: dict[str, np.ndarray] = field(default_factory=dict)

    def model_file(self) -> bytes:
        return encode_model(self.saved)


def fit_model(study: Study, selection: Selection, options: Namespace) -> Fit:
    table = study.linked
    linked = LinkedStudy(table.values, study.weights, selection, study.nuisance, table.n_levels)
    fit = {"cluster": _cluster, "regress": _regress, "classify": _classify}[options.command]
    with stage("Fitting"):
        return fit(study, linked, options)


def _cluster(study: Study, linked: LinkedStudy, options: Namespace) -> Fit:
    unlinked = study.tables.get("unlinked")
    clusters = linked.clusters(options.clusters, unlinked and unlinked.values, options.seed)
    labels, numbers = clusters.labels, list(range(len(clusters.model.offset)))
    saved = SavedModel("cluster", clusters.model, study.columns, numbers)
    subjects = _subjects(study, saved).rename({"prediction": "cluster"})
    # The fit's own answers use Study 1's edges too, which the model for new rows cannot.
    answers = zip(subjects.columns[2:], [labels, *clusters.probabilities.T], strict=True)
    subjects = subjects.with_columns(
        pl.Series(name, np.r_[own, subjects[name][len(own) :]]) for name, own in answers
    )
    sizes = np.bincount(labels, minlength=len(numbers))
    found = "of sizes " + ", ".join(f"{size:,}" for size in sizes)
    if options.clusters == "auto":
        found = f"{len(numbers)} (chosen from the data), {found}"
    comparison = None
    if len(numbers) > 1 and not options.no_comparison:
        with stage("Comparing"), warnings.catch_warnings(action="ignore"):
            comparison = compare_clusters(linked, clusters, options.seed)
    groups = describe_groups(study.linked, labels[: study.linked.n_rows], numbers, sizes)
    findings = Findings(comparison, "cluster", groups, is_same_model=options.method != "paper")
    return Fit(saved, subjects, [("Clusters", found)], findings)


def _regress(study: Study, linked: LinkedStudy, options: Namespace) -> Fit:
    labelled, response, left = _labelled(study)
    saved = SavedModel("regress", linked.regression(labelled.values, response), study.columns)
    coefficients, intercept = linear_coefficients(saved.model, linked.X)
    fitted = f"on {counted(len(response), 'row')}, intercept {intercept:.6g}{left}"
    comparison = _compared(linked, labelled, response, options)
    findings = Findings(comparison, is_same_model=options.method != "paper")
    extra = {"coefficient": coefficients}
    return Fit(saved, _subjects(study, saved), [("Fitted", fitted)], findings, extra)


def _classify(study: Study, linked: LinkedStudy, options: Namespace) -> Fit:
    labelled, labels, left = _labelled(study)
    classes = sorted(set(labels))
    numbers, is_word = parse_numbers(classes)
    if not is_word.any():
        classes = [classes[k] for k in np.argsort(numbers, kind="stable")]
    code = {name: k for k, name in enumerate(classes)}
    codes = np.array([code[label] for label in labels])
    sizes = np.bincount(codes)
    if lone := [name for name, size in zip(classes, sizes, strict=True) if size == 1]:
        warnings.warn(f"One row is too few to learn a class from: {examples(lone)}.", stacklevel=1)
    saved = SavedModel(
        "classify", linked.classifier(labelled.values, codes), study.columns, classes
    )
    largest = sizes.max() / len(codes)
    fitted = (
        f"on {counted(len(codes), 'row')} in {len(classes)} classes, "
        f"the largest {largest:.0%} of them{left}"
    )
    groups = describe_groups(labelled, codes, classes, sizes)
    guessing = "always naming the largest class", largest
    findings = Findings(_compared(linked, labelled, codes, options), "class", groups, guessing)
    return Fit(saved, _subjects(study, saved), [("Fitted", fitted)], findings)


def _labelled(study: Study) -> tuple[Table, Any, str]:
    """The rows that have a response, that response, and a remark on the other rows."""
    response = study.response
    assert response is not None
    known = np.flatnonzero([value is not None and value == value for value in response])
    n_left = len(response) - len(known)
    remark = f"; {counted(n_left, 'row')} without a response only predicted" * bool(n_left)
    return study.tables.get("unlinked", study.linked).take_rows(known), response[known], remark


def _compared(
    linked: LinkedStudy, labelled: Table, y: np.ndarray, options: Namespace
) -> Comparison | None:
    if options.no_comparison:
        return None
    classify = options.command == "classify"
    with warnings.catch_warnings(action="ignore"):  # the real fit has already given them
        comparison = compare_predictions(
            linked, labelled.values, y, classify=classify, random_state=options.seed
        )
    if comparison is None:
        warnings.warn("The responses are too few, or too alike, to cross-validate.", stacklevel=1)
    return comparison


def _subjects(study: Study, saved: SavedModel) -> pl.DataFrame:
    return pl.concat(
        predictions(saved, table).insert_column(
            1, pl.Series("study", [_STUDY_NAMES[role]] * table.n_rows)
        )
        for role, table in study.tables.items()
    )
