"""One replicate in this process, for debugging or for export."""

from collections.abc import Iterator

from ngcs.study.data import Data
from ngcs.study.files import agree, parse
from ngcs.study.run import runner


def scenarios_at(job: runner.Job, where: dict[str, str]) -> list[dict]:
    return [one for one in job["generator"]["variants"] if _matches(one["columns"], where)]


def draw_scenario(job: runner.Job, scenario: dict, replicate: int) -> Data:
    alone = job | {"generator": job["generator"] | {"variants": [scenario]}}
    return runner.draw_data(job, scenario, replicate, runner.draw_networks(alone, replicate))


def replay_replicate(job: runner.Job, replicate: int, where: dict[str, str]) -> Iterator[str]:
    """Lines that name each call that matches `where`, and then give its metrics."""
    for scenario in scenarios_at(job, where):
        data = draw_scenario(job, scenario, replicate)
        for method, variant in runner.variants_at(job["methods"], scenario["columns"]):
            columns = scenario["columns"] | variant["columns"] | {"method": method["name"]}
            if _matches(columns, where):
                yield in_words(columns)
                result = runner.apply_method(job, method, variant, data, replicate)
                for metric, own in runner.variants_at(job["metrics"], columns):
                    for at, value in runner.measure(job, metric, own, data, result, replicate):
                        yield "  " + f"{in_words(at)} {metric['name']}: {value:.12g}".lstrip()


def in_words(columns: dict) -> str:
    return " ".join(f"{name}={value}" for name, value in columns.items())


def _matches(columns: dict, where: dict[str, str]) -> bool:
    return agree(*({k: parse(v) for k, v in one.items()} for one in (columns, where)))
