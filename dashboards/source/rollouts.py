"""Is this rollout the cause?"""

from grafana_foundation_sdk.builders import timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models.dashboard import Panel
from parts import Rows, chart, choice, choices, coloured, figure, page, timeline, with_rows
from queries import RAN, Sums

ROLLOUT = 'job="$job", rollout="$rollout"'
ARMS = Sums("transom_rollout", f'{ROLLOUT}, arm!="excluded"', "arm")
HARM = ["failed_turns", "cancelled_turns", "overflows", "task_success", "cost", "cache_hits", "latency"]
FORGETTING = ["repeated_calls", "retrieval_misses", "blind_windows"]


def level(name: str, by: str = "rollout") -> str:
    """Every replica shows the same gauges, so they are not summed."""
    return f"max by ({by}) (transom_rollout_{name}{{{ROLLOUT}}})"


def guardrail() -> timeseries.Panel:
    gauges = {name: name.replace(" ", "_") for name in ["estimate", "lower bound", "upper bound", "limit"]}
    where = f'{ROLLOUT}, metric="$metric"'
    queries = {
        legend + " ({{kind}})": f"max by (kind) (transom_guardrail_{gauge}{{{where}}})"
        for legend, gauge in gauges.items()
    }
    meaning = (
        "How much worse treatment is in the current stage; for a ceiling, treatment's own value. "
        "It passes when the upper bound is within the limit. It rolls back when the estimate is over the "
        "limit and the lower bound is over 0; for a ceiling, over the ceiling."
    )
    panel = chart("Guardrail: $metric", meaning, "short", queries).repeat("metric").max_per_row(3)
    for query, colour in zip("ABCD", ["green", "super-light-green", "super-light-green", "red"], strict=True):
        panel.override_by_query(query, coloured(colour))
    return panel


def goal() -> timeseries.Panel:
    queries = {
        name + " ({{metric}})": f"max by (metric) (transom_goal_{name.replace(' ', '_')}{{{ROLLOUT}}})"
        for name in ["gain", "lower bound", "upper bound", "target"]
    }
    meaning = "How much better treatment is. It passes when the lower bound is over the target."
    return chart("Goal", meaning, "short", queries)


def build() -> Dashboard:
    board = page(
        "rollouts", "Rollouts", "Where a rollout stands, its guardrails, and treatment beside control."
    )
    board.with_variable(choice("rollout", 'transom_rollout_stage{job="$job"}'))
    board.with_variable(choices("metric", f"transom_guardrail_status{{{ROLLOUT}}}").label("Guardrail"))

    state, reason = f"{level('state', 'state')} == 1", level("reason", "reason")
    everyone = {"{{rollout}}": 'max by (rollout) (transom_rollout_treated_ratio{job="$job"})'}
    figures = [
        figure("State", "Where it is in its life.", "none", state, "{{state}}"),
        figure("Reason", "`transom rollout status` gives it in words.", "none", reason, "{{reason}}"),
        figure("Stage", "After a rollback, the one that it had reached.", "none", level("stage")),
        figure("Treated", "The share of its audience.", "percentunit", level("treated_ratio")),
        figure("Baked", "The stage's age, less time paused or unchecked.", "s", level("stage_age_seconds")),
        figure("Bake", "How long the stage is to bake.", "s", level("stage_bake_seconds")),
    ]
    history: list[Builder[Panel]] = [
        chart(
            "Every rollout's reach", "The share of its audience that each treats.", "percentunit", everyone
        ),
        timeline("Reasons", "Why it stood where it did.", {"{{reason}}": reason}),
        chart(
            "Units", "Users or sessions heard from in the stage.", "short", {"{{arm}}": level("units", "arm")}
        ),
    ]
    volume = [
        ARMS.chart("Turns", "A minute.", "short", ARMS.per_minute("turns_total")),
        ARMS.chart("Compactions", "A minute.", "short", ARMS.per_minute("compactions_total", RAN)),
        ARMS.chart("Window switches", "A minute.", "short", ARMS.per_minute("window_switches_total")),
    ]
    money = [
        ARMS.chart("Dollars", "An hour.", "currencyUSD", f"3600 * {ARMS.rate('dollars_total')}"),
        ARMS.chart("Unpriced turns", "A minute.", "short", ARMS.per_minute("unpriced_turns_total")),
    ]
    by_arm = f'max by (metric, arm) (transom_rollout_metric_value{{{ROLLOUT}, metric=~"$metric"}})'
    guarded = chart(
        "Guarded metrics",
        "Over the stage so far, your own included.",
        "short",
        {"{{metric}}, {{arm}}": by_arm},
    )
    rows: Rows = {
        "Where it stands": [*figures, *history],
        "Guardrails": [guardrail()],
        "The gain": [goal(), ARMS.metric("dollars_per_turn"), *money, guarded],
        "Treatment beside control": [ARMS.metric(name) for name in HARM],
        "Forgetting": [ARMS.metric(name) for name in FORGETTING],
        "Volume": [*volume],
    }
    return with_rows(board, rows)
