"""Is the control plane serving flags, storing reports and making checks?"""

from grafana_foundation_sdk.builders import timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard
from parts import Rows, chart, choices, figure, page, red_from, with_rows
from queries import Sums

REPLICAS = 'job="$job", instance=~"$instance"'


def of(name: str) -> str:
    return f"{name}{{{REPLICAS}}}"


def rate(title: str, description: str, counter: str, by: str) -> timeseries.Panel:
    sums = Sums("transom", REPLICAS, by)
    return sums.chart(title, description, "ops", sums.rate(counter))


def slow(title: str, histogram: str, by: str) -> timeseries.Panel:
    sums = Sums("transom", REPLICAS, by)
    return sums.chart(title, "The 99th percentile.", "s", sums.quantile(0.99, histogram))


def each(title: str, description: str, unit: str, query: str) -> timeseries.Panel:
    return chart(title, description, unit, {"{{instance}}": query})


def build() -> Dashboard:
    board = page("health", "Control plane health", "The replicas, their database, ingest and checks.")
    board.with_variable(choices("instance", 'up{job="$job"}').all_value(".*").label("Replica"))
    down, cut_off = f"sum(1 - {of('up')})", f"sum(1 - {of('transom_database_up')})"
    overdue, killed = f"min({of('transom_check_overdue_seconds')})", f"max({of('transom_killed_flags')})"
    releases = f"count by (version) ({of('transom_build_info')})"
    requests = "http_request_duration_seconds"
    processor = f"rate({of('process_cpu_seconds_total')}[$__rate_interval])"
    files = f"{of('process_open_fds')} / {of('process_max_fds')}"
    rows: Rows = {
        "Now": [
            red_from(figure("Replicas down", "Those that Prometheus cannot scrape.", "none", down), 1),
            red_from(figure("Without the database", "They serve flags from memory.", "none", cut_off), 1),
            red_from(figure("Check overdue", "No guardrail acts without checks.", "s", overdue), 60),
            red_from(figure("Killed flags", "`transom flag list` names them.", "none", killed), 1),
            figure(
                "Streams", "Agents that hear of a change at once.", "short", f"sum({of('transom_streams')})"
            ),
            figure("Release", "Of each replica.", "none", releases, "{{version}}"),
        ],
        "Requests": [
            rate("Requests", "By route.", f"{requests}_count", "route"),
            rate("Replies", "By status.", f"{requests}_count", "code"),
            slow("Time to reply", requests, "route"),
        ],
        "Ingest": [
            rate(
                "Batches", "Agents keep and resend those refused with 503.", "ingest_batches_total", "result"
            ),
            rate("Events", "A rejected event is lost.", "ingest_events_total", "result"),
            each(
                "Queued batches",
                "At 4,096, batches are refused.",
                "short",
                of("transom_ingest_queued_batches"),
            ),
        ],
        "Rollouts": [
            rate("Checks", "One replica makes each.", "checks_total", "result"),
            slow("Time to check", "check_duration_seconds", "instance"),
            rate("Verdicts", "One for each check.", "rollout_decisions_total", "action"),
            each("Revision", "Replicas should agree.", "none", of("transom_revision")),
            each("Streams by replica", "Past 20,000, agents poll.", "short", of("transom_streams")),
            rate("Webhook notices", "Nobody hears of a dropped one.", "webhook_notices_total", "result"),
        ],
        "Processes": [
            each("Processor", "Cores in use.", "short", processor).span(6),
            each("Memory", "Resident.", "bytes", of("process_resident_memory_bytes")).span(6),
            each("Open files", "As a share of the limit.", "percentunit", files).span(6),
            each(
                "Free disk", "SQLite only. Ingest stops at 256 MB.", "decbytes", of("transom_disk_free_bytes")
            ).span(6),
        ],
    }
    return with_rows(board, rows)
