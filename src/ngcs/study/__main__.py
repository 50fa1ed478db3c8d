"""``python -m ngcs.study``: replay one replicate, or print the config reference."""

import argparse
import sys

import yaml

from ngcs.study import use_one_thread


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m ngcs.study")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("reference", help="print config/README.md")
    replay = commands.add_parser("replay", help="run one replicate, letting any error through")
    replay.add_argument("experiment")
    replay.add_argument("replicate", type=int, help="counted from 0, as in failures.csv")
    replay.add_argument("where", nargs="*", help="keep only these, as in method=lasso n2=100")
    replay.add_argument("--configfile", default="config/config.yaml")
    options = parser.parse_args(arguments)

    # As in a job, so that the numbers are the job's. It must come before NumPy's import.
    use_one_thread()
    from ngcs.study.config.parse import ConfigError
    from ngcs.study.config.reference import reference_page
    from ngcs.study.run.replay import read_plan, replay_replicate

    if options.command == "reference":
        print(reference_page(), end="")
        return
    try:
        plan = read_plan(options.configfile, options.experiment)
    except (ConfigError, OSError, yaml.YAMLError) as error:
        sys.exit(str(error))
    where = dict(item.partition("=")[::2] for item in options.where)
    if not replay_replicate(plan, options.experiment, options.replicate, where):
        sys.exit(plan.notice() or f"Nothing in {options.experiment} has {' '.join(options.where)}.")


if __name__ == "__main__":
    main()
