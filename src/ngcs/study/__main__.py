"""``python -m ngcs.study``: tools that work beside the Snakemake workflow."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from ngcs.study import use_one_thread

if TYPE_CHECKING:
    from ngcs.study.config.plan import Plan


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    # As in a job, so that the numbers are the job's. It must come before NumPy's import.
    use_one_thread()
    from ngcs.study.config.parse import ConfigError, read_yaml
    from ngcs.study.config.plan import Plan
    from ngcs.study.config.reference import reference_page

    if options.command == "reference":
        print(reference_page(), end="")
        return
    files = [options.configfile] if options.configfile else []
    try:
        config = read_yaml(options.configfile) if files else {}
        plan = Plan(config | {"only": [options.experiment]}, files=files)
    except (ConfigError, OSError, yaml.YAMLError) as error:
        sys.exit(str(error))
    options.run(plan, options)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m ngcs.study")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("reference", help="print config/README.md")
    replay = commands.add_parser("replay", help="run one replicate, letting any error through")
    export = commands.add_parser("export", help="write one replicate's data as CSV files")
    needed = commands.add_parser("repetitions", help="say how many a standard error needs")
    for command, run in ((replay, _replay), (export, _export), (needed, _repetitions)):
        command.add_argument("experiment")
        command.add_argument("--configfile", help="by default the standard study's")
        command.set_defaults(run=run)
    for command in (replay, export):
        command.add_argument("replicate", type=int, help="counted from 0, as in failures.csv")
        command.add_argument("where", nargs="*", help="keep only these, as in method=lasso n2=100")
    export.add_argument("--out", type=Path, required=True, help="a new or empty folder")
    needed.add_argument("target", type=float, help="the Monte Carlo standard error wanted")
    return parser


def _where(plan: "Plan", options: argparse.Namespace) -> dict[str, str]:
    if plan.skipped:
        sys.exit(plan.notice())
    where = dict(item.partition("=")[::2] for item in options.where)
    known = ["method", *plan.designs[options.experiment].grid]
    for name in where.keys() - known:
        sys.exit(f"{options.experiment} does not sweep {name}. Choose from: {', '.join(known)}.")
    return where


def _replay(plan: "Plan", options: argparse.Namespace) -> None:
    from ngcs.study.run.replay import replay_replicate

    where, line = _where(plan, options), None
    for line in replay_replicate(plan.job(options.experiment), options.replicate, where):
        print(line, flush=True)
    if line is None:
        sys.exit(f"Nothing in {options.experiment} has {' '.join(options.where)}.")


def _export(plan: "Plan", options: argparse.Namespace) -> None:
    from ngcs.study.run.export import export_data
    from ngcs.study.run.replay import draw_scenario, in_words, scenarios_at

    job = plan.job(options.experiment)
    if len(scenarios := scenarios_at(job, _where(plan, options))) != 1:
        grid, swept = plan.designs[options.experiment].grid, job["generator"]["variants"][0]
        choices = "; ".join(f"{key} from {grid[key]}" for key in swept["columns"])
        sys.exit(f"{len(scenarios)} grid points match. Name one as key=value, with {choices}.")
    if options.out.is_file() or any(options.out.glob("*")):
        sys.exit(f"{options.out} is in use. Give --out a new or empty folder.")
    files = export_data(draw_scenario(job, scenarios[0], options.replicate), options.out)
    heading = f"{options.experiment}, replicate {options.replicate}"
    print(f"{heading} {in_words(scenarios[0]['columns'])}".strip(), *files, sep="\n  ")


def _repetitions(plan: "Plan", options: argparse.Namespace) -> None:
    from ngcs.study.files import read_table
    from ngcs.study.run.precision import repetitions_needed

    if not options.target > 0:
        sys.exit("The target must be above 0.")
    table = Path(plan.table(options.experiment))
    needed = repetitions_needed(read_table(table), options.target) if table.is_file() else {}
    if not needed:
        sys.exit(f"Run {options.experiment} with a few repetitions first, to make {table}.")
    print(f"Repetitions for a standard error of at most {options.target:g} in every row:")
    for metric, (count, where) in needed.items():
        print(f"  {metric}: {count:,} (set by {where})")


if __name__ == "__main__":
    main()
