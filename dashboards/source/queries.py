"""PromQL over the counters, which are summed across replicas."""

from dataclasses import dataclass

from grafana_foundation_sdk.builders import timeseries
from parts import chart

# A compaction that the host vetoed did not run.
RAN = 'outcome!="vetoed"'
FAILED = 'outcome="failed"'
CANCELLED = 'outcome="cancelled"'
FAILED_OR_FELL_BACK = 'outcome=~"failed|fallback"'


@dataclass(frozen=True)
class Sums:
    """Rates of the counters under one prefix, narrowed by `where` and split by one label."""

    prefix: str
    where: str
    by: str

    def rate(self, name: str, only: str = "") -> str:
        selector = ", ".join(filter(None, [self.where, only]))
        return f"sum by ({self.by}) (rate({self.prefix}_{name}{{{selector}}}[$__rate_interval]))"

    def per_minute(self, name: str, only: str = "") -> str:
        return f"60 * {self.rate(name, only)}"

    def mean(self, histogram: str) -> str:
        return f"{self.rate(f'{histogram}_sum')} / {self.rate(f'{histogram}_count')}"

    def quantile(self, share: float, histogram: str) -> str:
        buckets = Sums(self.prefix, self.where, f"{self.by}, le").rate(f"{histogram}_bucket")
        return f"histogram_quantile({share}, {buckets})"

    def split(self, label: str) -> "Sums":
        return Sums(self.prefix, self.where, label)

    def chart(self, title: str, description: str, unit: str, query: str) -> timeseries.Panel:
        return chart(title, description, unit, {f"{{{{{self.by}}}}}": query})

    def metric(self, name: str) -> timeseries.Panel:
        """The chart of a metric that a guardrail can watch. Its description starts with that name."""
        meaning, unit, query = self.metrics()[name]
        return self.chart(name.replace("_", " ").capitalize(), f"`{name}`: {meaning}", unit, query)

    def metrics(self) -> dict[str, tuple[str, str, str]]:
        """A test holds each of these to the value that the control plane computes."""
        rate, share = self.rate, "percentunit"
        turns, compactions = rate("turns_total"), rate("compactions_total", RAN)
        cached, sent = rate("tokens_total", 'kind="cached"'), rate("tokens_total", 'kind!="output"')
        succeeded = rate("tasks_total", 'outcome="ok"')
        consulted = f"{rate('consulted_windows_total')} / ({rate('window_switches_total')} > 0)"
        return {
            "failed_turns": ("per turn.", share, f"{rate('turns_total', FAILED)} / {turns}"),
            "cancelled_turns": ("per turn.", share, f"{rate('turns_total', CANCELLED)} / {turns}"),
            "overflows": (
                "requests refused as too long, per turn.",
                share,
                f"{rate('overflows_total')} / {turns}",
            ),
            "cost": ("input-token equivalents per turn.", "short", f"{rate('cost_tokens_total')} / {turns}"),
            "dollars_per_turn": (
                "the model's bill. It has a gap while over 1% of turns have no price.",
                "currencyUSD",
                f"{rate('dollars_total')} / {turns} and {rate('unpriced_turns_total')} <= 0.01 * {turns}",
            ),
            "latency": ("a turn's mean duration.", "ms", f"1000 * {self.mean('turn_duration_seconds')}"),
            "compactions": ("per turn.", "short", f"{compactions} / {turns}"),
            "cache_hits": ("cached tokens per input token.", share, f"{cached} / {sent}"),
            "task_success": (
                "among tasks that the host judged.",
                share,
                f"{succeeded} / {rate('tasks_total')}",
            ),
            "failed_compactions": (
                "those that made no window, or fell back.",
                share,
                f"{rate('compactions_total', FAILED_OR_FELL_BACK)} / {compactions}",
            ),
            "identifiers_lost": (
                "paths, symbols, URLs and ids that the new window lacks, per compaction.",
                "short",
                self.mean("compaction_lost_identifiers"),
            ),
            "retrieval_misses": (
                "looked, and did not find.",
                share,
                f"{rate('retrieval_misses_total')} / {rate('retrievals_total')}",
            ),
            "blind_windows": (
                "did not look: fresh windows with no retrieval.",
                share,
                f"clamp_min(1 - {consulted}, 0)",
            ),
            "repeated_calls": (
                "did it again: tool calls that repeat one of an earlier window.",
                share,
                f"{rate('repeated_calls_total')} / {rate('tool_calls_total')}",
            ),
        }
