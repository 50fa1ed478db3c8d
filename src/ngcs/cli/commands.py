"""What each subcommand does once its inputs are read."""

import warnings
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ngcs._compute.progress import stage
from ngcs.cli import summary
from ngcs.cli.errors import naming
from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.study import Study
from ngcs.io.options import reading_keywords
from ngcs.io.output import check_outputs, to_csv
from ngcs.io.reader import read_study
from ngcs.io.source import Source
from ngcs.io.writing import write_files
from ngcs.selection import Selection, select_covariates
from ngcs.selection.results import results_table

if TYPE_CHECKING:
    from ngcs.cli.fitting import Fit

_MOST_CLASSES = 200


def run(options: Namespace) -> str:
    """Do the work, write the files, and return the summary to print."""
    if options.command == "simulate":
        from ngcs.cli.simulate import write_example

        return write_example(options.out, options.seed)
    if options.command == "predict":
        from ngcs.cli.predict import predict

        return predict(options)
    return _analyse(options)


def _analyse(options: Namespace) -> str:
    named = options.out, options.selected, options.report, options.save
    outputs = [path for path in named if path]
    check_outputs(outputs, _input_paths(options))
    if options.method == "paper" and options.nuisance:
        raise InputError("--method paper cannot adjust for --nuisance.")
    if options.method != "paper" and (options.laplacian or options.directed):
        raise InputError("--laplacian and --directed need --method paper.")
    study = load(options)
    if options.command == "classify":
        _check_classes(study, options.response)
    network, settings = study.adjacency(options.directed), _settings(study, options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        selection, fit = _select_and_fit(study, network, settings, options)
    linked, extra = study.linked, fit.per_covariate if fit else {}
    results = results_table(selection, linked.labels, linked.skipped, **extra)
    facts = summary.describe_study(study, network, options.directed)
    facts += [("Totals", selection.totals_note)] * bool(selection.totals_note)
    facts += summary.describe_selection(results, settings, selection.n_components)
    facts += fit.facts if fit else []
    facts += [("Warning", text) for text in dict.fromkeys(str(item.message) for item in caught)]
    findings = fit.findings if fit else None

    tables = {options.selected: results, options.out: fit.subjects if fit else results}
    contents: dict[Path, str | bytes] = {
        path: to_csv(table, path) for path, table in tables.items() if path
    }
    if fit and options.save:
        contents[options.save] = fit.model_file()
    if options.report:
        from ngcs.cli.report import render_report

        with stage("Writing the report"):
            contents[options.report] = render_report(
                linked, network, selection, settings, facts, study.coordinates, findings
            )
    write_files(contents)
    facts += findings.facts() if findings else []
    facts.append(("Wrote", ", ".join(map(str, outputs)) or "nothing; --out FILE saves the result"))
    return summary.render(facts, results)


def load(options: Namespace) -> Study:
    return read_study(
        options.covariates,
        options.network,
        coordinates=options.coordinates,
        response=options.response,
        labels=options.command == "classify",
        unlinked=options.unlinked,
        new=options.predict,
        **reading_keywords(options),
    )


def _check_classes(study: Study, name: str) -> None:
    assert study.response is not None
    sizes = Counter(label for label in study.response if label is not None)
    where = f"{study.tables.get('unlinked', study.linked).source}: --response {name!r}"
    if len(sizes) == 1:
        raise InputError(f"{where} has only the class {examples(sizes)}, and two are needed.")
    if len(sizes) > _MOST_CLASSES or 2 * list(sizes.values()).count(1) > sizes.total():
        raise InputError(
            f"{where} has {len(sizes):,} classes in {sizes.total():,} rows: {examples(sizes)}. "
            f"At most {_MOST_CLASSES} are taken, and most rows must share their class with "
            "another. For a measurement, use ngcs regress."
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


def _select_and_fit(
    study: Study, network: Any, settings: dict[str, Any], options: Namespace
) -> "tuple[Selection, Fit | None]":
    linked = study.linked
    for name, count in (("components (K̂)", options.components), ("clusters", options.clusters)):
        if isinstance(count, int) and count >= linked.n_rows:
            raise InputError(
                f"{linked.source}: --{name} is {count}, but must be below the number of nodes, "
                f"{linked.n_rows}."
            )
    with naming(linked):
        selection = select_covariates(linked.values, network, **settings)
    if options.command == "select":
        return selection, None
    from ngcs.cli.fitting import fit_model

    with naming(study.tables.get("unlinked", linked)):
        return selection, fit_model(study, selection, options)
