# Tables, figures, leaderboards and the report.

import json

from ngcs.study.config.presentation import CHAPTERS
from ngcs.study.config.views import design_view

VIEWS = {name: design_view(name, plan.study, design) for name, design in plan.designs.items()}


def published(experiment):
    return VIEWS[experiment]["reference"] or []


def drawn_from(wildcards):
    figure = plan.figures[wildcards.figure]
    return f"{RESULTS}/{'differences' if figure['versus'] else 'tables'}/{figure['experiment']}.csv"


rule aggregate:
    input:
        shards=lambda wildcards: plan.shards(wildcards.experiment),
        published=lambda wildcards: published(wildcards.experiment),
    output:
        table=report(
            f"{RESULTS}/tables/{{experiment}}.csv",
            caption="../report/table.rst",
            category="Tables",
            labels={"experiment": "{experiment}"},
        ),
        markdown=f"{RESULTS}/tables/{{experiment}}.md",
        latex=f"{RESULTS}/tables/{{experiment}}.tex",
        differences=f"{RESULTS}/differences/{{experiment}}.csv",
        standings=f"{RESULTS}/standings/{{experiment}}.csv",
    log:
        f"{RESULTS}/logs/aggregate/{{experiment}}.log",
    params:
        view=lambda wildcards: json.dumps(VIEWS[wildcards.experiment]),
        code=source_digest("ngcs.study.present.experiment:write_experiment"),
    script:
        "../scripts/aggregate.py"


rule theme:
    output:
        f"{RESULTS}/compiled/theme.json",
    log:
        f"{RESULTS}/logs/theme.log",
    params:
        code=source_digest("ngcs.study.present.plots.theme:write_theme"),
    script:
        "../scripts/theme.py"


rule plot:
    input:
        theme=rules.theme.output[0],
        table=drawn_from,
        published=lambda wildcards: published(plan.figures[wildcards.figure]["experiment"]),
    output:
        report(
            f"{FIGURES}/{{figure}}.png",
            caption="../report/figure.rst",
            category=lambda wildcards: CHAPTERS[plan.figures[wildcards.figure]["part"]],
            labels=lambda wildcards: {"figure": plan.figures[wildcards.figure]["title"]},
        ),
        f"{FIGURES}/{{figure}}.pdf",
    log:
        f"{RESULTS}/logs/plot/{{figure}}.log",
    params:
        figure=lambda wildcards: json.dumps(plan.figures[wildcards.figure]),
        caption=lambda wildcards: plan.figures[wildcards.figure]["caption"],
        code=source_digest("ngcs.study.present.plots.draw:save_figure"),
    script:
        "../scripts/plot.py"


rule html_report:
    input:
        plan.outputs(plan.active),
        rules.record.output.timing,
        rules.record.output.failures,
        manifest=rules.record.output.manifest,
    output:
        page=f"{RESULTS}/report.html",
        claims=f"{RESULTS}/claims.csv",
        leaderboard=f"{RESULTS}/leaderboard.csv",
        markdown=f"{RESULTS}/leaderboard.md",
        latex=f"{RESULTS}/leaderboard.tex",
    log:
        f"{RESULTS}/logs/html_report.log",
    params:
        # In a plain string, Snakemake would take a caption's {N} for a wildcard.
        views=lambda wildcards: json.dumps(VIEWS),
        figures=lambda wildcards: json.dumps(plan.figures),
        code=source_digest("ngcs.study.present.report:write_report"),
        template=file_digest(Path(ngcs.study.__file__).parent / "present/report.html.j2"),
    script:
        "../scripts/html_report.py"
