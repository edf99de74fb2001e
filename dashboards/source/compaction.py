"""What does each strategy cost, and what does it forget?"""

from grafana_foundation_sdk.builders import timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard
from parts import Rows, choices, page, with_rows
from queries import RAN, Sums

STRATEGIES = Sums("transom", 'job="$job", model=~"$model"', "strategy")


def count(title: str, counter: str, by: str = "strategy", only: str = "") -> timeseries.Panel:
    sums = STRATEGIES.split(by)
    return sums.chart(title, f"A minute, by {by}.", "short", sums.per_minute(counter, only))


def typical(title: str, histogram: str, unit: str) -> timeseries.Panel:
    return STRATEGIES.chart(title, "The mean.", unit, STRATEGIES.mean(histogram))


def worst(title: str, histogram: str, unit: str) -> timeseries.Panel:
    return STRATEGIES.chart(title, "The 95th percentile.", unit, STRATEGIES.quantile(0.95, histogram))


def build() -> Dashboard:
    purpose = "The strategies side by side. They serve different users: only a rollout compares them fairly."
    board = page("compaction", "Compaction and retrieval", purpose)
    board.with_variable(choices("model", 'transom_turns_total{job="$job"}').all_value(".*"))
    metric, by_model = STRATEGIES.metric, STRATEGIES.split("model").metric
    rows: Rows = {
        "Compaction": [
            count("Compactions run", "compactions_total", only=RAN),
            count("What started them", "compactions_total", "trigger"),
            count("Window switches", "window_switches_total", "trigger"),
            typical("Tokens before", "compaction_before_tokens", "short"),
            typical("Tokens after", "compaction_after_tokens", "short"),
            count("Summary tokens", "compaction_output_tokens_total"),
            metric("compactions"),
            metric("failed_compactions"),
            worst("Time to compact", "compaction_duration_seconds", "s"),
        ],
        "Cost": [
            metric("dollars_per_turn"),
            metric("cost"),
            metric("cache_hits"),
            count("Tokens", "tokens_total", "kind"),
        ],
        "Forgetting": [metric("retrieval_misses"), metric("blind_windows"), metric("repeated_calls")],
        "Retrieval": [
            count("Retrievals", "retrievals_total", "tool"),
            worst("Time to retrieve", "retrieval_duration_seconds", "s"),
            worst("Tokens retrieved", "retrieval_tokens", "short"),
        ],
        "Turns": [
            metric("failed_turns"),
            metric("cancelled_turns"),
            metric("overflows"),
            metric("task_success"),
            metric("identifiers_lost"),
            metric("latency"),
            worst("Slow turns", "turn_duration_seconds", "s"),
        ],
        "By model": [by_model("failed_turns"), by_model("repeated_calls"), by_model("cost")],
    }
    return with_rows(board, rows)
