"""Apply a model to rows: one just fitted, or for `ngcs predict` one that was saved."""

from argparse import Namespace

import numpy as np
import polars as pl

from ngcs._compute.arrays import missing_cells, require_finite
from ngcs._compute.progress import stage
from ngcs.cli.errors import naming
from ngcs.cli.summary import render_facts
from ngcs.inputs.errors import counted
from ngcs.inputs.missing import complete_rows, resolve_missing
from ngcs.inputs.table import Table
from ngcs.io.output import check_outputs, to_csv
from ngcs.io.reader import read_rows
from ngcs.io.source import Source
from ngcs.io.writing import write_files
from ngcs.transfer.model_file import SavedModel, read_model


def predictions(saved: SavedModel, table: Table) -> pl.DataFrame:
    """Each row's id and prediction, with its standard deviation or its probabilities."""
    model, X = saved.model, table.values
    with stage("Predicting"), naming(table):
        if saved.task == "regress":
            columns = {"prediction": model.scores(X)[:, 0], "sd": model.standard_deviations(X)}
        else:
            probabilities = model.probabilities(X)
            columns = {"prediction": np.array(saved.classes)[probabilities.argmax(axis=1)]}
            for name, column in zip(saved.classes, probabilities.T, strict=True):
                columns[f"probability_{name}"] = column
    return pl.DataFrame({"id": table.ids, **columns})


def predict(options: Namespace) -> str:
    """Run ``ngcs predict``, and return the summary to print."""
    saved = read_model(options.model)
    check_outputs([options.out], [options.model, Source.parse(options.covariates).path])
    table, description = read_rows(
        options.covariates, saved.columns, header=options.header, transpose=options.transpose
    )
    fitted = f"{saved.task} on {counted(len(saved.columns.names), 'covariate')}"
    facts = [("Model", f"{options.model}: {fitted}"), ("New rows", description)]
    if n_incomplete := len(np.unique(missing_cells(table.values)[0])):
        treatment = "dropped" if options.missing == "drop-rows" else "filled with Study 1's means"
        facts.append(("Missing", f"{counted(n_incomplete, 'incomplete row')} {treatment}"))
        table = _resolved(table, options.missing)
    write_files({options.out: to_csv(predictions(saved, table), options.out)})
    return render_facts([*facts, ("Wrote", str(options.out))])


def _resolved(table: Table, policy: str) -> Table:
    if policy == "drop-rows":
        return table.take_rows(complete_rows(table))
    if policy == "impute":
        return resolve_missing({"linked": table}, policy)[0]["linked"]
    with table.naming_cells(command="Choose --missing impute or --missing drop-rows."):
        require_finite(table.values, allow_nan=policy == "keep")
    return table
