# Tables, figures, the slides' table and the report.


def published(experiment):
    return plan.study.experiments[experiment].reference or []


rule aggregate:
    input:
        lambda wildcards: plan.shards(wildcards.experiment),
    output:
        table=report(
            f"{RESULTS}/tables/{{experiment}}.csv",
            caption="../report/table.rst",
            category="Tables",
            labels={"experiment": "{experiment}"},
        ),
        differences=f"{RESULTS}/differences/{{experiment}}.csv",
    params:
        grid=lambda wildcards: list(plan.designs[wildcards.experiment].grid),
        code=source_digest("ngcs.study.present.summary:write_summaries"),
    script:
        "../scripts/aggregate.py"


rule theme:
    output:
        f"{RESULTS}/compiled/theme.json",
    params:
        code=source_digest("ngcs.study.present.plots.theme:write_theme"),
    script:
        "../scripts/theme.py"


rule plot:
    input:
        theme=rules.theme.output[0],
        table=lambda wildcards: f"{RESULTS}/tables/{plan.figures[wildcards.figure]['experiment']}.csv",
        published=lambda wildcards: published(plan.figures[wildcards.figure]["experiment"]),
    output:
        report(
            f"{FIGURES}/{{figure}}.png",
            caption="../report/figure.rst",
            category=lambda wildcards: CHAPTERS[plan.figures[wildcards.figure]["part"]],
            labels=lambda wildcards: {"figure": plan.figures[wildcards.figure]["title"]},
        ),
        f"{FIGURES}/{{figure}}.pdf",
    params:
        figure=lambda wildcards: as_param(plan.figures[wildcards.figure]),
        caption=lambda wildcards: plan.figures[wildcards.figure]["caption"],
        code=source_digest("ngcs.study.present.plots.draw:save_figure"),
    script:
        "../scripts/plot.py"


rule slides_table:
    input:
        table=f"{RESULTS}/tables/{{experiment}}.csv",
        published=lambda wildcards: published(wildcards.experiment),
    output:
        markdown=f"{RESULTS}/tables/{{experiment}}.md",
        latex=f"{RESULTS}/tables/{{experiment}}.tex",
    params:
        title=lambda wildcards: plan.figures[wildcards.experiment]["title"],
        labels=lambda wildcards: as_param(plan.figures[wildcards.experiment]["methods"]),
        code=source_digest("ngcs.study.present.slides:write_slides_tables"),
    script:
        "../scripts/slides_table.py"


rule html_report:
    input:
        plan.outputs(plan.active),
        rules.record.output.timing,
        rules.record.output.failures,
        manifest=rules.record.output.manifest,
    output:
        f"{RESULTS}/report.html",
    params:
        figures=as_param(plan.figures),
        code=source_digest("ngcs.study.present.report:write_report"),
        template=file_digest(Path(ngcs.study.__file__).parent / "present/report.html.j2"),
    script:
        "../scripts/html_report.py"
