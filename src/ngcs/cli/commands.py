"""What each subcommand does once its inputs are read."""

import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ngcs._compute.progress import stage
from ngcs.cli import summary
from ngcs.inputs.encoding import Encoder
from ngcs.inputs.errors import InputError, counted
from ngcs.inputs.study import Study
from ngcs.io.options import reading_keywords
from ngcs.io.output import check_outputs, to_csv
from ngcs.io.reader import read_study
from ngcs.io.source import Source
from ngcs.io.writing import write_files
from ngcs.selection import Selection, select_covariates
from ngcs.selection.results import results_table

_STUDY_NAMES = {"linked": "1", "unlinked": "2", "new": "new"}


def run(options: Namespace) -> str:
    """Do the work, write the files, and return the summary to print."""
    if options.command == "simulate":
        from ngcs.cli.simulate import write_example

        return write_example(options.out, options.seed)
    outputs = [path for path in (options.out, options.selected, options.report) if path]
    check_outputs(outputs, _input_paths(options))
    if options.method == "paper" and options.nuisance:
        raise InputError("--method paper cannot adjust for --nuisance.")
    if options.method != "paper" and (options.laplacian or options.directed):
        raise InputError("--laplacian and --directed need --method paper.")
    study = load(options)
    network = study.adjacency(options.directed)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            tables, results, selection, facts = _analyse(study, network, options)
        except ValueError as error:
            cause = getattr(error, "command_message", error)
            raise InputError(f"{study.linked.source}: {cause}") from error
    facts += [("Warning", text) for text in dict.fromkeys(str(item.message) for item in caught)]
    contents = {path: to_csv(table, path) for path, table in tables.items() if path}
    if options.report:
        from ngcs.cli.report import render_report

        with stage("Writing the report"):
            contents[options.report] = render_report(
                study.linked,
                network,
                selection,
                _settings(study, options),
                facts,
                study.coordinates,
            )
    write_files(contents)
    facts.append(("Wrote", ", ".join(map(str, outputs)) or "nothing; --out FILE saves the result"))
    return summary.render(facts, results)


def load(options: Namespace) -> Study:
    return read_study(
        options.covariates,
        options.network,
        coordinates=options.coordinates,
        response=options.response,
        unlinked=options.unlinked,
        new=options.predict,
        **reading_keywords(options),
    )


def _input_paths(options: Namespace) -> list[Path]:
    names = [options.network, options.coordinates, options.covariates, *(options.nuisance or ())]
    names += [options.totals, options.unlinked, options.predict, options.response]
    return [source.path for name in names if name and (source := Source.find(name))]


def _settings(study: Study, options: Namespace) -> dict[str, Any]:
    return {
        "method": options.method,
        "n_components": options.components,
        "threshold": options.threshold or ("hc+" if options.method == "paper" else "bh"),
        "fdr": options.fdr,
        **study.selector_inputs,
        "matrix": "laplacian" if options.laplacian else "adjacency",
        "directed": options.directed,
        "random_state": options.seed,
    }


def _analyse(
    study: Study, network: Any, options: Namespace
) -> tuple[dict[Path, pl.DataFrame], pl.DataFrame, Selection, summary.Facts]:
    """The table for each output path, the ranked covariates, the selection and the summary."""
    linked, settings = study.linked, _settings(study, options)
    if options.components and options.components >= linked.n_rows:
        raise InputError(
            f"--components (K̂) is {options.components}, but must be below the number of nodes, "
            f"{linked.n_rows}."
        )
    with linked.naming_cells(
        command="The paper's method needs --missing drop-columns or drop-rows."
    ):
        selection = select_covariates(linked.values, network, **settings)
    subjects, extra = None, {}
    found: summary.Facts = []
    if options.command == "cluster":
        with stage("Clustering"):
            subjects, found = _cluster(study, network, selection, options)
    elif options.command == "regress":
        with stage("Fitting the regression"):
            subjects, extra["coefficient"], found = _regress(study, selection)
    results = results_table(selection, linked.labels, linked.skipped, **extra)
    facts = summary.describe_study(study, network, options.directed)
    facts += [("Totals", selection.totals_note)] * bool(selection.totals_note)
    facts += summary.describe_selection(results, settings, selection.n_components)
    tables = {options.selected: results, options.out: results if subjects is None else subjects}
    return tables, results, selection, facts + found


def _subjects(study: Study) -> pl.DataFrame:
    return pl.concat(
        pl.DataFrame({"id": table.ids, "study": _STUDY_NAMES[role]})
        for role, table in study.tables.items()
    )


def _cluster(
    study: Study, network: Any, selection: Selection, options: Namespace
) -> tuple[pl.DataFrame, summary.Facts]:
    from ngcs.transfer.clustering import cluster_subjects

    encoder = Encoder.fit(study.linked)
    numbers = {role: encoder.transform(table) for role, table in study.tables.items()}
    labels = cluster_subjects(
        numbers["linked"],
        network,
        replace(selection, support=selection.support[encoder.origin]),
        options.clusters,
        X_unlinked=numbers.get("unlinked"),
        random_state=options.seed,
    )
    sizes = ", ".join(f"{size:,}" for size in np.bincount(labels))
    return _subjects(study).with_columns(cluster=labels), [("Clusters", f"of sizes {sizes}")]


def _regress(study: Study, selection: Selection) -> tuple[pl.DataFrame, np.ndarray, summary.Facts]:
    from ngcs.transfer.regression import fit_response

    assert study.response is not None
    known = np.flatnonzero(~np.isnan(study.response))
    encoder = Encoder.fit(study.linked)
    numbers = {role: encoder.transform(table) for role, table in study.tables.items()}
    training = numbers.get("unlinked", numbers["linked"])[known]
    selection = replace(selection, support=selection.support[encoder.origin])
    coef, intercept = fit_response(training, study.response[known], numbers["linked"], selection)
    used = np.flatnonzero(coef)
    predictions = [values[:, used] @ coef[used] for values in numbers.values()]
    fit = f"on {counted(len(known), 'row')}, intercept {intercept:.6g}"
    if n_unknown := len(study.response) - len(known):
        fit += f"; {counted(n_unknown, 'row')} without a response only predicted"
    subjects = _subjects(study).with_columns(prediction=np.concatenate(predictions) + intercept)
    by_column = np.where(study.linked.categorical, np.nan, np.bincount(encoder.origin, coef))
    return subjects, by_column, [("Fitted", fit)]
