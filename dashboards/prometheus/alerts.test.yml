# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a rollback is told
    interval: 1m
    input_series:
      - series: 'transom_rollout_state{job="transom", instance="a", rollout="r", state="running"}'
        values: 1x5 0x90
      - series: 'transom_rollout_state{job="transom", instance="a", rollout="r", state="rolled_back"}'
        values: 0x5 1x90
    alert_rule_test:
      - alertname: TransomRolloutRolledBack
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: transom, rollout: r, severity: warning }
            exp_annotations:
              summary: "r was rolled back in the last hour."
              runbook_url: docs/guides/runbook.md#transomrolloutrolledback

  - name: an old rollback is not
    interval: 1m
    input_series:
      - series: 'transom_rollout_state{job="transom", instance="a", rollout="r", state="running"}'
        values: 1x5 0x90
      - series: 'transom_rollout_state{job="transom", instance="a", rollout="r", state="rolled_back"}'
        values: 0x5 1x90
    alert_rule_test:
      - alertname: TransomRolloutRolledBack
        eval_time: 80m
        exp_alerts: []

  - name: an alarm is told
    interval: 1m
    input_series:
      - series: 'transom_rollout_alarm{job="transom", instance="a", rollout="r"}'
        values: 0x5 1x60
    alert_rule_test:
      - alertname: TransomRolloutAlarm
        eval_time: 7m
        exp_alerts:
          - exp_labels: { job: transom, rollout: r, severity: critical }
            exp_annotations:
              summary: "The newest sessions under r are failing, and it was not rolled back."
              runbook_url: docs/guides/runbook.md#transomrolloutalarm

  - name: an alarm that has ended is not
    interval: 1m
    input_series:
      - series: 'transom_rollout_alarm{job="transom", instance="a", rollout="r"}'
        values: 1x60 0x30
    alert_rule_test:
      - alertname: TransomRolloutAlarm
        eval_time: 70m
        exp_alerts: []

  - name: an approval has been due for an hour
    interval: 1m
    input_series:
      - series: 'transom_rollout_reason{job="transom", instance="a", rollout="r", reason="awaiting_approval"}'
        values: 1x90
    alert_rule_test:
      - alertname: TransomRolloutNeedsAPerson
        eval_time: 70m
        exp_alerts:
          - exp_labels: { job: transom, rollout: r, reason: awaiting_approval, severity: warning }
            exp_annotations:
              summary: "r holds: awaiting_approval."
              runbook_url: docs/guides/runbook.md#transomrolloutneedsaperson

  - name: a stage that bakes needs nobody
    interval: 1m
    input_series:
      - series: 'transom_rollout_reason{job="transom", instance="a", rollout="r", reason="baking"}'
        values: 1x90
    alert_rule_test:
      - alertname: TransomRolloutNeedsAPerson
        eval_time: 70m
        exp_alerts: []

  - name: a rollout runs with no reports
    interval: 1m
    input_series:
      - series: 'transom_rollout_state{job="transom", instance="a", rollout="r", state="running"}'
        values: 1x90
      - series: 'transom_ingest_batches_total{job="transom", instance="a", result="stored"}'
        values: 7x90
    alert_rule_test:
      - alertname: TransomRolloutHearsNothing
        eval_time: 70m
        exp_alerts:
          - exp_labels: { job: transom, rollout: r, severity: warning }
            exp_annotations:
              summary: "r is running, and no agent has reported for an hour."
              runbook_url: docs/guides/runbook.md#transomrollouthearsnothing

  - name: one idle replica is no silence
    interval: 1m
    input_series:
      - series: 'transom_rollout_state{job="transom", instance="a", rollout="r", state="running"}'
        values: 1x90
      - series: 'transom_ingest_batches_total{job="transom", instance="a", result="stored"}'
        values: 7x90
      - series: 'transom_ingest_batches_total{job="transom", instance="b", result="stored"}'
        values: 0+1x90
    alert_rule_test:
      - alertname: TransomRolloutHearsNothing
        eval_time: 70m
        exp_alerts: []

  - name: a fifth of turns fail
    interval: 1m
    input_series:
      - series: 'transom_turns_total{job="transom", instance="a", strategy="fresh_window", outcome="failed"}'
        values: 0+20x30
      - series: 'transom_turns_total{job="transom", instance="a", strategy="fresh_window", outcome="ok"}'
        values: 0+80x30
    alert_rule_test:
      - alertname: TransomTurnsAreFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: transom, strategy: fresh_window, severity: critical }
            exp_annotations:
              summary: "Over 10% of turns fail under fresh_window."
              runbook_url: docs/guides/runbook.md#transomturnsarefailing

  - name: turns are judged across replicas, where a fiftieth fail
    interval: 1m
    input_series:
      - series: 'transom_turns_total{job="transom", instance="a", strategy="fresh_window", outcome="failed"}'
        values: 0+20x30
      - series: 'transom_turns_total{job="transom", instance="b", strategy="fresh_window", outcome="ok"}'
        values: 0+980x30
    alert_rule_test:
      - alertname: TransomTurnsAreFailing
        eval_time: 20m
        exp_alerts: []

  - name: a fifth of compactions fail
    interval: 1m
    input_series:
      - series: 'transom_compactions_total{job="transom", instance="a", strategy="fresh_window", outcome="failed"}'
        values: 0+20x30
      - series: 'transom_compactions_total{job="transom", instance="a", strategy="fresh_window", outcome="ok"}'
        values: 0+80x30
    alert_rule_test:
      - alertname: TransomCompactionsAreFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: transom, strategy: fresh_window, severity: critical }
            exp_annotations:
              summary: "Over 5% of compactions fail under fresh_window."
              runbook_url: docs/guides/runbook.md#transomcompactionsarefailing

  - name: compactions are judged across replicas, where a fiftieth fail
    interval: 1m
    input_series:
      - series: 'transom_compactions_total{job="transom", instance="a", strategy="fresh_window", outcome="failed"}'
        values: 0+20x30
      - series: 'transom_compactions_total{job="transom", instance="b", strategy="fresh_window", outcome="ok"}'
        values: 0+980x30
    alert_rule_test:
      - alertname: TransomCompactionsAreFailing
        eval_time: 20m
        exp_alerts: []

  - name: no replica answers
    interval: 1m
    input_series:
      - series: 'up{job="transom", instance="a"}'
        values: 0x20
      - series: 'up{job="transom", instance="b"}'
        values: 0x20
    alert_rule_test:
      - alertname: TransomIsDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: transom, severity: critical }
            exp_annotations:
              summary: "No replica of transom can be scraped."
              runbook_url: docs/guides/runbook.md#transomisdown

  - name: one replica is left
    interval: 1m
    input_series:
      - series: 'up{job="transom", instance="a"}'
        values: 0x20
      - series: 'up{job="transom", instance="b"}'
        values: 1x20
    alert_rule_test:
      - alertname: TransomIsDown
        eval_time: 10m
        exp_alerts: []

  - name: one replica of two stays down
    interval: 1m
    input_series:
      - series: 'up{job="transom", instance="a"}'
        values: 0x20
      - series: 'up{job="transom", instance="b"}'
        values: 1x20
    alert_rule_test:
      - alertname: TransomReplicaIsDown
        eval_time: 14m
        exp_alerts:
          - exp_labels: { job: transom, instance: a, severity: warning }
            exp_annotations:
              summary: "a cannot be scraped."
              runbook_url: docs/guides/runbook.md#transomreplicaisdown

  - name: a replica restarts
    interval: 1m
    input_series:
      - series: 'up{job="transom", instance="a"}'
        values: 1x10 0x3 1x10
      - series: 'up{job="transom", instance="b"}'
        values: 1x20
    alert_rule_test:
      - alertname: TransomReplicaIsDown
        eval_time: 14m
        exp_alerts: []

  - name: the database stays away
    interval: 1m
    input_series:
      - series: 'transom_database_up{job="transom", instance="a"}'
        values: 1x5 0x20
    alert_rule_test:
      - alertname: TransomDatabaseIsUnreachable
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: transom, instance: a, severity: critical }
            exp_annotations:
              summary: "a cannot reach the database."
              runbook_url: docs/guides/runbook.md#transomdatabaseisunreachable

  - name: one read fails
    interval: 1m
    input_series:
      - series: 'transom_database_up{job="transom", instance="a"}'
        values: 1x9 0 1x9
    alert_rule_test:
      - alertname: TransomDatabaseIsUnreachable
        eval_time: 10m
        exp_alerts: []

  - name: checks fall ever later
    interval: 1m
    input_series:
      - series: 'transom_check_overdue_seconds{job="transom", instance="a"}'
        values: 0+60x20
    alert_rule_test:
      - alertname: TransomChecksHaveStopped
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: transom, severity: critical }
            exp_annotations:
              summary: "No check has ended in time, so no guardrail can act."
              runbook_url: docs/guides/runbook.md#transomcheckshavestopped

  - name: no check has ever succeeded
    interval: 1m
    input_series:
      - series: 'transom_checks_total{job="transom", instance="a", result="failed"}'
        values: 0+1x20
      - series: 'transom_checks_total{job="transom", instance="a", result="ok"}'
        values: 0x20
    alert_rule_test:
      - alertname: TransomChecksHaveStopped
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: transom, severity: critical }
            exp_annotations:
              summary: "No check has ended in time, so no guardrail can act."
              runbook_url: docs/guides/runbook.md#transomcheckshavestopped

  - name: only a replica that is cut off thinks so
    interval: 1m
    input_series:
      - series: 'transom_check_overdue_seconds{job="transom", instance="a"}'
        values: 0+60x20
      - series: 'transom_check_overdue_seconds{job="transom", instance="b"}'
        values: 0x20
    alert_rule_test:
      - alertname: TransomChecksHaveStopped
        eval_time: 15m
        exp_alerts: []

  - name: a replica is stuck on a revision
    interval: 1m
    input_series:
      - series: 'transom_revision{job="transom", instance="a"}'
        values: 4x20
      - series: 'transom_revision{job="transom", instance="b"}'
        values: 4 5x20
    alert_rule_test:
      - alertname: TransomReplicasDisagree
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: transom, severity: critical }
            exp_annotations:
              summary: "A replica serves old flags, so a kill may miss some agents."
              runbook_url: docs/guides/runbook.md#transomreplicasdisagree

  - name: a replica is a moment behind each change
    interval: 1m
    input_series:
      - series: 'transom_revision{job="transom", instance="a"}'
        values: 4+1x20
      - series: 'transom_revision{job="transom", instance="b"}'
        values: 5+1x20
    alert_rule_test:
      - alertname: TransomReplicasDisagree
        eval_time: 15m
        exp_alerts: []

  - name: the queue is full for half of the batches
    interval: 1m
    input_series:
      - series: 'transom_ingest_batches_total{job="transom", instance="a", result="stored"}'
        values: 0+50x30
      - series: 'transom_ingest_batches_total{job="transom", instance="a", result="overloaded"}'
        values: 0+50x30
    alert_rule_test:
      - alertname: TransomReportsAreRefused
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: transom, severity: warning }
            exp_annotations:
              summary: "Over 5% of batches or events are refused."
              runbook_url: docs/guides/runbook.md#transomreportsarerefused

  - name: a resent batch is no refusal
    interval: 1m
    input_series:
      - series: 'transom_ingest_batches_total{job="transom", instance="a", result="stored"}'
        values: 0+50x30
      - series: 'transom_ingest_batches_total{job="transom", instance="a", result="duplicate"}'
        values: 0+50x30
    alert_rule_test:
      - alertname: TransomReportsAreRefused
        eval_time: 20m
        exp_alerts: []

  - name: the disk fills
    interval: 1m
    input_series:
      - series: 'transom_disk_free_bytes{job="transom", instance="a"}'
        values: 900000000x30
    alert_rule_test:
      - alertname: TransomDiskIsNearlyFull
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: transom, instance: a, severity: warning }
            exp_annotations:
              summary: "a has under 1 GB free, and ingest stops at 256 MB."
              runbook_url: docs/guides/runbook.md#transomdiskisnearlyfull

  - name: the disk has room
    interval: 1m
    input_series:
      - series: 'transom_disk_free_bytes{job="transom", instance="a"}'
        values: 2000000000x30
    alert_rule_test:
      - alertname: TransomDiskIsNearlyFull
        eval_time: 20m
        exp_alerts: []

  - name: the fleet's token has three days left
    interval: 1m
    input_series:
      - series: 'transom_token_expiry_timestamp_seconds{job="transom", instance="a", role="agent"}'
        values: 259200x90
    alert_rule_test:
      - alertname: TransomTokenExpiresSoon
        eval_time: 70m
        exp_alerts:
          - exp_labels: { job: transom, role: agent, severity: warning }
            exp_annotations:
              summary: "An agent token has expired, or will within a week."
              runbook_url: docs/guides/runbook.md#transomtokenexpiressoon

  - name: it has thirty
    interval: 1m
    input_series:
      - series: 'transom_token_expiry_timestamp_seconds{job="transom", instance="a", role="agent"}'
        values: 2592000x90
    alert_rule_test:
      - alertname: TransomTokenExpiresSoon
        eval_time: 70m
        exp_alerts: []

  - name: a notice is dropped
    interval: 1m
    input_series:
      - series: 'transom_webhook_notices_total{job="transom", instance="a", result="dropped"}'
        values: 0x5 1x20
    alert_rule_test:
      - alertname: TransomWebhookDropsNotices
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: transom, severity: warning }
            exp_annotations:
              summary: "A notice did not reach the webhook."
              runbook_url: docs/guides/runbook.md#transomwebhookdropsnotices

  - name: all are delivered
    interval: 1m
    input_series:
      - series: 'transom_webhook_notices_total{job="transom", instance="a", result="dropped"}'
        values: 0x25
      - series: 'transom_webhook_notices_total{job="transom", instance="a", result="delivered"}'
        values: 0+1x25
    alert_rule_test:
      - alertname: TransomWebhookDropsNotices
        eval_time: 10m
        exp_alerts: []
