"""One replicate in this process, for debugging."""

from ngcs.study.config.parse import read_yaml
from ngcs.study.config.plan import Plan
from ngcs.study.files import agree, parse
from ngcs.study.run import runner


def read_plan(path: str, experiment: str) -> Plan:
    return Plan(read_yaml(path) | {"only": experiment}, default="config/config.yaml")


def replay_replicate(plan: Plan, experiment: str, replicate: int, where: dict[str, str]) -> bool:
    """Print the metrics of every call that matches `where`; return whether there was one."""
    design = plan.designs[experiment]
    if plan.skipped or not where.keys() <= {"method", *design.grid}:
        return False

    def wanted(columns: dict) -> bool:
        return agree(*({k: parse(v) for k, v in one.items()} for one in (columns, where)))

    found = False
    for job in design.jobs.values():
        populations = runner.draw_networks(job, replicate)
        for scenario in job["generator"]["variants"]:
            for method, variant in runner.variants_at(job["methods"], scenario["columns"]):
                columns = scenario["columns"] | variant["columns"] | {"method": method["name"]}
                if wanted(columns):
                    found = True
                    print(*(f"{name}={value}" for name, value in columns.items()), flush=True)
                    data = runner.draw_data(job, scenario, replicate, populations)
                    result = runner.apply_method(job, method, variant, data, replicate)
                    for metric, own in runner.variants_at(job["metrics"], columns):
                        value = runner.measure(job, metric, own, data, result, replicate)
                        if value is not None:
                            at = (f"{name}={v}" for name, v in own["columns"].items())
                            print(" ", *at, f"{metric['name']}: {value:.12g}")
    return found
