groups:
  - name: transom-rollouts
    rules:
      - alert: TransomRolloutRolledBack
        expr: |
          max by (job, rollout) (transom_rollout_state{state="rolled_back"}) == 1
          and on (job, rollout)
          max by (job, rollout) (max_over_time(transom_rollout_state{state!="rolled_back"}[1h])) == 1
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.rollout }} was rolled back in the last hour."
          runbook_url: docs/guides/runbook.md#transomrolloutrolledback

      - alert: TransomRolloutAlarm
        expr: max by (job, rollout) (transom_rollout_alarm) == 1
        labels: { severity: critical }
        annotations:
          summary: "The newest sessions under {{ $labels.rollout }} are failing, and it was not rolled back."
          runbook_url: docs/guides/runbook.md#transomrolloutalarm

      - alert: TransomRolloutNeedsAPerson
        expr: |
          max by (job, rollout, reason) (transom_rollout_reason{
            reason=~"awaiting_(approval|promotion|turns)|cannot_finish|guardrail_no_data|replayed_evidence|sample_ratio_mismatch|suspect_slice|too_little_traffic|users_opting_out"
          })
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.rollout }} holds: {{ $labels.reason }}."
          runbook_url: docs/guides/runbook.md#transomrolloutneedsaperson

      - alert: TransomRolloutHearsNothing
        expr: |
          max by (job, rollout) (transom_rollout_state{state="running"}) == 1
          and on (job)
          sum by (job) (rate(transom_ingest_batches_total{result="stored"}[30m])) == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.rollout }} is running, and no agent has reported for an hour."
          runbook_url: docs/guides/runbook.md#transomrollouthearsnothing

  - name: transom-agents
    rules:
      - alert: TransomTurnsAreFailing
        expr: |
          sum by (job, strategy) (increase(transom_turns_total{outcome="failed"}[10m])) > 10
          and
          sum by (job, strategy) (rate(transom_turns_total{outcome="failed"}[10m]))
            / sum by (job, strategy) (rate(transom_turns_total[10m])) > 0.1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Over 10% of turns fail under {{ $labels.strategy }}."
          runbook_url: docs/guides/runbook.md#transomturnsarefailing

      - alert: TransomCompactionsAreFailing
        expr: |
          sum by (job, strategy) (increase(transom_compactions_total{outcome="failed"}[10m])) > 10
          and
          sum by (job, strategy) (rate(transom_compactions_total{outcome="failed"}[10m]))
            / sum by (job, strategy) (rate(transom_compactions_total{outcome!="vetoed"}[10m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Over 5% of compactions fail under {{ $labels.strategy }}."
          runbook_url: docs/guides/runbook.md#transomcompactionsarefailing

  - name: transom-control-plane
    rules:
      - alert: TransomIsDown
        expr: max by (job) (up{job=~"transom.*"}) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No replica of {{ $labels.job }} can be scraped."
          runbook_url: docs/guides/runbook.md#transomisdown

      - alert: TransomReplicaIsDown
        expr: up{job=~"transom.*"} == 0 and on (job) max by (job) (up) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          runbook_url: docs/guides/runbook.md#transomreplicaisdown

      - alert: TransomDatabaseIsUnreachable
        expr: transom_database_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database."
          runbook_url: docs/guides/runbook.md#transomdatabaseisunreachable

      - alert: TransomChecksHaveStopped
        expr: |
          min by (job) (transom_check_overdue_seconds) > 300
          or
          sum by (job) (increase(transom_checks_total{result="failed"}[10m])) > 1
            unless sum by (job) (increase(transom_checks_total{result="ok"}[10m])) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No check has ended in time, so no guardrail can act."
          runbook_url: docs/guides/runbook.md#transomcheckshavestopped

      - alert: TransomReplicasDisagree
        expr: |
          max by (job) (transom_revision offset 5m) > min by (job) (transom_revision)
          and
          max by (job) (transom_revision) > min by (job) (transom_revision)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "A replica serves old flags, so a kill may miss some agents."
          runbook_url: docs/guides/runbook.md#transomreplicasdisagree

      - alert: TransomReportsAreRefused
        expr: |
          sum by (job) (rate(transom_ingest_batches_total{result!~"stored|duplicate"}[10m]))
            / sum by (job) (rate(transom_ingest_batches_total[10m])) > 0.05
          or
          sum by (job) (rate(transom_ingest_events_total{result="rejected"}[10m]))
            / sum by (job) (rate(transom_ingest_events_total[10m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over 5% of batches or events are refused."
          runbook_url: docs/guides/runbook.md#transomreportsarerefused

      - alert: TransomDiskIsNearlyFull
        expr: transom_disk_free_bytes < 1e9
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has under 1 GB free, and ingest stops at 256 MB."
          runbook_url: docs/guides/runbook.md#transomdiskisnearlyfull

      - alert: TransomTokenExpiresSoon
        expr: |
          min by (job, role) (transom_token_expiry_timestamp_seconds{role="agent"}) - time() < 7 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "An {{ $labels.role }} token has expired, or will within a week."
          runbook_url: docs/guides/runbook.md#transomtokenexpiressoon

      - alert: TransomWebhookDropsNotices
        expr: sum by (job) (increase(transom_webhook_notices_total{result="dropped"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "A notice did not reach the webhook."
          runbook_url: docs/guides/runbook.md#transomwebhookdropsnotices
