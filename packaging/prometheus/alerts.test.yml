# Run with: promtool test rules alerts.test.yml
rule_files:
  - alerts.yml
evaluation_interval: 1m

tests:
  - name: a crash fires for ten minutes, even before its first scrape, and a saved one does not
    interval: 1m
    input_series:
      - {series: 'tare_serve_scrape_duration_seconds{instance="a"}', values: 1x40}
      - {series: 'tare_serve_crashes_total{instance="a",program="api"}', values: 0x19 1x20}
      - {series: 'tare_serve_crashes_total{instance="a",program="brief"}', values: _x20 1x20}
      - {series: 'tare_serve_crashes_total{instance="a",program="sound"}', values: _x20 0x20}
      - {series: 'tare_serve_crashes_total{instance="a",program="old"}', values: 3x40}
      - {series: 'tare_serve_scrape_duration_seconds{instance="back"}', values: _x20 1x20}
      - {series: 'tare_serve_crashes_total{instance="back",program="old"}', values: _x20 3x20}
    alert_rule_test:
      - {alertname: TareProcessCrashed, eval_time: 19m, exp_alerts: []}
      - alertname: TareProcessCrashed
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, program: api}
            exp_annotations:
              summary: >-
                A process of api has crashed; tare dump beside the exporter
                at a shows its last values
          - exp_labels: {severity: warning, instance: a, program: brief}
            exp_annotations:
              summary: >-
                A process of brief has crashed; tare dump beside the exporter
                at a shows its last values
      - {alertname: TareProcessCrashed, eval_time: 31m, exp_alerts: []}

  - name: a request that stays open for five minutes is stuck, and a slow one is not
    interval: 1m
    input_series:
      - series: tare_serve_in_flight_older_than_seconds{program="broker",tracker="fetches"}
        values: 0 30 60 180 180 300 300 300 0
      - series: tare_serve_in_flight_older_than_seconds{program="broker",tracker="commits"}
        values: 180x8
    alert_rule_test:
      - {alertname: TareRequestsStuck, eval_time: 5m, exp_alerts: []}
      - alertname: TareRequestsStuck
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, program: broker, tracker: fetches}
            exp_annotations:
              summary: broker has had a request open in fetches for over 5m 0s
      - {alertname: TareRequestsStuck, eval_time: 8m, exp_alerts: []}

  - name: steady spilling fires, and one burst does not
    interval: 1m
    input_series:
      - series: tare_engine_spilled_bytes_total{program="db",engine="steady"}
        values: 0+62914560x30
      - series: tare_engine_spilled_bytes_total{program="db",engine="burst"}
        values: 0 0 1000000000x28
    alert_rule_test:
      - {alertname: TareEngineSpilling, eval_time: 10m, exp_alerts: []}
      - alertname: TareEngineSpilling
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, program: db, engine: steady}
            exp_annotations:
              summary: Engine steady of db keeps spilling, now at 1MiB/s

  - name: missing device time fires, and timing that is off or was missed once does not
    interval: 1m
    input_series:
      - series: tare_checkpoint_device_receipts_total{program="llm",checkpoint="kv",operation="capture",outcome="unavailable"}
        values: 0+5x30
      - series: tare_checkpoint_device_receipts_total{program="llm",checkpoint="kv",operation="restore",outcome="unavailable"}
        values: 0 0 1x28
      - series: tare_checkpoint_device_receipts_total{program="llm",checkpoint="kv",operation="restore",outcome="not_requested"}
        values: 0+5x30
      - series: tare_device_timer_receipts_total{program="llm",timer="attention",outcome="not_reported"}
        values: 0+5x30
      - series: tare_device_timer_receipts_total{program="llm",timer="attention",outcome="measured"}
        values: 0+5x30
    alert_rule_test:
      - {alertname: TareDeviceTimingUnavailable, eval_time: 10m, exp_alerts: []}
      - alertname: TareDeviceTimingUnavailable
        eval_time: 20m
        exp_alerts:
          - exp_labels:
              {severity: warning, program: llm, checkpoint: kv, operation: capture, outcome: unavailable}
            exp_annotations:
              summary: llm gets no device time for kv (unavailable)
          - exp_labels: {severity: warning, program: llm, timer: attention, outcome: not_reported}
            exp_annotations:
              summary: llm gets no device time for attention (not_reported)

  - name: an exporter that stays down fires, and a restart does not
    interval: 1m
    input_series:
      - {series: 'up{job="tare",instance="down"}', values: 1 0x10}
      - {series: 'up{job="tare",instance="restarted"}', values: 1x6 0 0 1}
    alert_rule_test:
      - alertname: TareExporterDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: tare, instance: down}
            exp_annotations:
              summary: >-
                tare serve at down does not answer; ten minutes after it stops,
                the counts of processes that exit are lost

  - name: an exporter fires under any job, and another target of that job does not
    interval: 1m
    input_series:
      - {series: 'up{job="pods",instance="ours"}', values: 1 0x20}
      - {series: 'tare_serve_scrape_duration_seconds{job="pods",instance="ours"}', values: 1 stale}
      - {series: 'up{job="pods",instance="other"}', values: 1 0x20}
    alert_rule_test:
      - alertname: TareExporterDown
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: critical, job: pods, instance: ours}
            exp_annotations:
              summary: >-
                tare serve at ours does not answer; ten minutes after it stops,
                the counts of processes that exit are lost

  - name: an exporter that skips a segment or can't save fires, and a sound one does not
    interval: 1m
    input_series:
      - {series: 'tare_serve_skipped_segments{instance="bad"}', values: 1x20}
      - {series: 'tare_serve_incomplete_segments{instance="bad"}', values: 0x20}
      - {series: 'tare_serve_conflicting_series{instance="bad"}', values: 0x20}
      - {series: 'tare_serve_dropped_series_total{instance="bad"}', values: 0x20}
      - {series: 'tare_serve_save_failures_total{instance="bad"}', values: 0+60x20}
      - {series: 'tare_serve_skipped_segments{instance="sound"}', values: 0x20}
      - {series: 'tare_serve_incomplete_segments{instance="sound"}', values: 0x20}
      - {series: 'tare_serve_conflicting_series{instance="sound"}', values: 0x20}
      - {series: 'tare_serve_dropped_series_total{instance="sound"}', values: 0x20}
      - {series: 'tare_serve_save_failures_total{instance="sound"}', values: 3x20}
    alert_rule_test:
      - alertname: TareSeriesMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: tare serve at bad leaves out some segments or series
      - alertname: TareTotalsNotSaved
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations:
              summary: tare serve at bad can't save its totals, so segments pile up
