"""What to do about missing and infinite cells."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import missing_cells
from ngcs.inputs.errors import InputError, counted
from ngcs.inputs.table import Table


def complete_rows(*tables: Table) -> np.ndarray:
    gaps = np.concatenate([missing_cells(table.values)[0] for table in tables])
    if not len(rows := np.setdiff1d(np.arange(tables[0].n_rows), gaps)):
        raise InputError(f"{tables[0].source}: every row has a missing cell, so none is left.")
    return rows


def resolve_missing(
    tables: dict[str, Table], policy: str
) -> tuple[dict[str, Table], np.ndarray, str]:
    """The tables under a policy, which of their columns stay, and what was done."""
    first, resolved = tables["linked"], {}
    gaps = np.concatenate([missing_cells(table.values)[1] for table in tables.values()])
    dropped = np.unique(gaps if policy == "drop-columns" else gaps[:0])
    if not len(kept := np.setdiff1d(np.arange(first.n_columns), dropped)):
        raise InputError(f"{first.source}: every column has a missing cell, so none is left.")
    if not gaps.size:
        return tables, kept, ""
    skipped = first.skipped + [(first.labels[j], "missing values") for j in dropped]
    remedy = "Choose --missing impute, --missing drop-columns or --missing drop-rows."
    for role, table in tables.items():
        table = replace(table.take_columns(kept), skipped=skipped)
        if policy == "impute":  # the selector needs the gaps; what follows it fills them
            table = replace(table, values=table.values.astype(float))
            cells = table.values.data if sparse.issparse(table.values) else table.values
            cells[np.isinf(cells)] = np.nan
        table.finite("Correct it, or make it NaN to mark it as missing.", remedy, policy != "error")
        resolved[role] = table
    done = f"{counted(len(dropped), 'column')} dropped" if len(dropped) else ""
    done = done or "each column is tested on its observed rows"
    return resolved, kept, f"{counted(gaps.size, 'cell')}; {done}"
