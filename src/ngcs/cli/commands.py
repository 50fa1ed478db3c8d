"""What each subcommand does once its inputs are read."""

import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ngcs.cli import summary
from ngcs.cli.load import Studies, input_paths, load_studies
from ngcs.cli.progress import step
from ngcs.inputs.errors import InputError, counted
from ngcs.io.output import check_outputs, to_csv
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
    check_outputs(outputs, input_paths(options))
    if options.method == "paper" and options.nuisance:
        raise InputError("--method paper cannot adjust for --nuisance.")
    if options.method != "paper" and (options.laplacian or options.directed):
        raise InputError("--laplacian and --directed need --method paper.")
    studies = load_studies(options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            tables, results, selection, facts = _analyse(studies, options)
        except ValueError as error:
            cause = getattr(error, "command_message", error)
            raise InputError(f"{studies.linked.source}: {cause}") from error
    facts += [("Warning", text) for text in dict.fromkeys(str(item.message) for item in caught)]
    contents = {path: to_csv(table, path) for path, table in tables.items() if path}
    if options.report:
        from ngcs.cli.report import render_report

        with step("Writing the report"):
            contents[options.report] = render_report(
                studies.linked, studies.network, selection, _settings(studies, options), facts
            )
    write_files(contents)
    facts.append(("Wrote", ", ".join(map(str, outputs)) or "nothing; --out FILE saves the result"))
    return summary.render(facts, results)


def _settings(studies: Studies, options: Namespace) -> dict[str, Any]:
    return {
        "method": options.method,
        "n_components": options.components,
        "threshold": options.threshold or ("hc+" if options.method == "paper" else "bh"),
        "fdr": options.fdr,
        "nuisance": studies.nuisance,
        "matrix": "laplacian" if options.laplacian else "adjacency",
        "directed": options.directed,
        "random_state": options.seed,
    }


def _analyse(
    studies: Studies, options: Namespace
) -> tuple[dict[Path, pl.DataFrame], pl.DataFrame, Selection, summary.Facts]:
    """The table for each output path, the ranked covariates, the selection and the summary."""
    linked, settings = studies.linked, _settings(studies, options)
    if options.components and options.components >= linked.n_rows:
        raise InputError(
            f"--components (K̂) is {options.components}, but must be below the number of nodes, "
            f"{linked.n_rows}."
        )
    with step(f"Testing {counted(linked.n_columns, 'column')}"):
        selection = select_covariates(linked.values, studies.network, **settings)
    subjects, extra = None, {}
    found: summary.Facts = []
    if options.command == "cluster":
        with step("Clustering"):
            subjects, found = _cluster(studies, selection, options)
    elif options.command == "regress":
        with step("Fitting the regression"):
            subjects, extra["coefficient"], found = _regress(studies, selection)
    results = results_table(selection, linked.labels, linked.skipped, **extra)
    facts = studies.facts + summary.describe_selection(results, settings, selection.n_components)
    tables = {options.selected: results, options.out: results if subjects is None else subjects}
    return tables, results, selection, facts + found


def _subjects(studies: Studies) -> pl.DataFrame:
    return pl.concat(
        pl.DataFrame({"id": table.ids, "study": _STUDY_NAMES[role]})
        for role, table in studies.tables.items()
    )


def _cluster(
    studies: Studies, selection: Selection, options: Namespace
) -> tuple[pl.DataFrame, summary.Facts]:
    from ngcs.transfer.clustering import cluster_subjects

    unlinked = studies.tables.get("unlinked")
    labels = cluster_subjects(
        studies.linked.values,
        studies.network,
        selection,
        options.clusters,
        X_unlinked=None if unlinked is None else unlinked.values,
        random_state=options.seed,
    )
    sizes = ", ".join(f"{size:,}" for size in np.bincount(labels))
    return _subjects(studies).with_columns(cluster=labels), [("Clusters", f"of sizes {sizes}")]


def _regress(
    studies: Studies, selection: Selection
) -> tuple[pl.DataFrame, np.ndarray, summary.Facts]:
    from ngcs.transfer.regression import fit_response

    assert studies.response is not None
    known = np.flatnonzero(~np.isnan(studies.response))
    training = studies.tables.get("unlinked", studies.linked).take_rows(known)
    coef, intercept = fit_response(
        training.values, studies.response[known], studies.linked.values, selection
    )
    used = np.flatnonzero(coef)
    predictions = [table.values[:, used] @ coef[used] for table in studies.tables.values()]
    fit = f"on {counted(len(known), 'row')}, intercept {intercept:.6g}"
    if n_unknown := len(studies.response) - len(known):
        fit += f"; {counted(n_unknown, 'row')} without a response only predicted"
    subjects = _subjects(studies).with_columns(prediction=np.concatenate(predictions) + intercept)
    return subjects, coef, [("Fitted", fit)]
