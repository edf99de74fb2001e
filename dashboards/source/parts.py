"""The few kinds of panel and variable that the dashboards are made of, on Grafana's own builders."""

from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, statetimeline, timeseries
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model

SOURCE = style.DataSourceRef(type_val="prometheus", uid="${datasource}")

# The same thing has the same colour on every panel.
COLOURS = {
    "{{arm}}": {"treatment": "green", "control": "blue"},
    "{{strategy}}": {
        "summary": "orange",
        "provider": "blue",
        "incremental": "purple",
        "masking": "yellow",
        "fresh_window": "green",
    },
}

# PromQL by its legend.
Queries = dict[str, str]
# Panels by the title of their row.
Rows = dict[str, list[Builder[model.Panel]]]


def page(uid: str, title: str, description: str) -> dashboard.Dashboard:
    others = dashboard.DashboardLink("Transom").type(model.DashboardLinkType.DASHBOARDS).tags(["transom"])
    return (
        dashboard.Dashboard(f"Transom / {title}")
        .uid(f"transom-{uid}")
        .description(description)
        .tags(["transom"])
        .time("now-6h", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(others.keep_time(True))
        .with_variable(dashboard.DatasourceVariable("datasource").label("Prometheus").type("prometheus"))
        .with_variable(choice("job", "transom_build_info").label("Deployment"))
        .annotation(changes("transom_rollout_treated_ratio", "Rollouts that moved", "{{rollout}} moved"))
        .annotation(changes("transom_killed_flags", "Kills", "A flag was killed or revived"))
    )


def with_rows(board: dashboard.Dashboard, rows: Rows) -> dashboard.Dashboard:
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title))
        for panel in panels:
            board.with_panel(panel)
    return board


def choice(label: str, series: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(label)
        .label(label.capitalize())
        .datasource(SOURCE)
        .query(f"label_values({series}, {label})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )


def choices(label: str, series: str) -> dashboard.QueryVariable:
    everything = model.VariableOption(text="All", value="$__all")
    return choice(label, series).multi(True).include_all(True).current(everything)


def changes(gauge: str, name: str, title: str) -> dashboard.AnnotationQuery:
    moved = f'max by (rollout) (changes({gauge}{{job="$job"}}[$__rate_interval])) > 0'
    marks = dashboard.AnnotationQuery().name(name).datasource(SOURCE).enable(True)
    return marks.icon_color("orange").expr(moved).title_format(title)


def chart(title: str, description: str, unit: str, queries: Queries, width: int = 8) -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True).placement(style.LegendPlacement.BOTTOM)
    panel = (
        timeseries.Panel()
        .title(title)
        .description(description)
        .datasource(SOURCE)
        .targets([query.range() for query in numbered(queries)])
        .unit(unit)
        .axis_soft_min(0)
        .line_width(2)
        .legend(legend.display_mode(style.LegendDisplayMode.LIST))
        .tooltip(common.VizTooltipOptions().mode(style.TooltipDisplayMode.MULTI))
        .span(width)
        .height(8)
    )
    for legend_format in queries:
        for name, colour in COLOURS.get(legend_format, {}).items():
            panel.override_by_name(name, coloured(colour))
    return panel


def coloured(colour: str) -> list[model.DynamicConfigValue]:
    return [model.DynamicConfigValue("color", {"mode": "fixed", "fixedColor": colour})]


def figure(title: str, description: str, unit: str, query: str, legend: str = "") -> stat.Panel:
    """The value now; or, given a legend, the legend in its place."""
    targets: list[Builder[Dataquery]] = [target.instant() for target in numbered({legend: query})]
    return (
        stat.Panel()
        .title(title)
        .description(description)
        .datasource(SOURCE)
        .targets(targets)
        .unit(unit)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .text_mode(style.BigValueTextMode.NAME if legend else style.BigValueTextMode.VALUE)
        .color_mode(style.BigValueColorMode.NONE)
        .graph_mode(style.BigValueGraphMode.NONE)
        .span(4)
        .height(4)
    )


def red_from(panel: stat.Panel, value: float) -> stat.Panel:
    steps = [model.Threshold(None, "green"), model.Threshold(value, "red")]
    thresholds = dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps)
    return panel.color_mode(style.BigValueColorMode.VALUE).thresholds(thresholds)


def timeline(title: str, description: str, queries: Queries) -> statetimeline.Panel:
    return (
        statetimeline.Panel()
        .title(title)
        .description(description)
        .datasource(SOURCE)
        .targets([query.range() for query in numbered(queries)])
        .show_value(style.VisibilityMode.NEVER)
        .legend(common.VizLegendOptions().show_legend(False))
        .span(8)
        .height(8)
    )


def numbered(queries: Queries) -> list[prometheus.Dataquery]:
    return [
        prometheus.Dataquery().ref_id(letter).datasource(SOURCE).legend_format(legend).expr(query)
        for letter, (legend, query) in zip(ascii_uppercase, queries.items(), strict=False)
    ]
