# Alerts on what tare serve exports. After a change, run: promtool test rules alerts.test.yml
groups:
  - name: tare-programs
    rules:
      # A program that crashes before its first scrape starts at 1, which increase() misses. So a
      # series that is new counts too, unless the exporter itself was not being scraped.
      # An unhandled SIGTERM and _exit count as crashes: leave out programs that end in those ways.
      - alert: TareProcessCrashed
        expr: >-
          increase(tare_serve_crashes_total[10m]) > 0
          or ((tare_serve_crashes_total > 0 unless tare_serve_crashes_total offset 10m)
          and on (job, instance) tare_serve_scrape_duration_seconds offset 10m)
        labels:
          severity: warning
        annotations:
          summary: >-
            A process of {{ $labels.program }} has crashed; tare dump beside the exporter
            at {{ $labels.instance }} shows its last values

      # The figure is a bound of the tracker, so one with no bound of 300 s or more never fires.
      - alert: TareRequestsStuck
        expr: tare_serve_in_flight_older_than_seconds >= 300
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.program }} has had a request open in {{ $labels.tracker }}
            for over {{ $value | humanizeDuration }}

      - alert: TareEngineSpilling
        expr: rate(tare_engine_spilled_bytes_total[5m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            Engine {{ $labels.engine }} of {{ $labels.program }} keeps spilling,
            now at {{ $value | humanize1024 }}B/s

      # Timing was asked for and did not come back. Timing that is switched off is no fault.
      - alert: TareDeviceTimingUnavailable
        expr: >-
          rate(tare_checkpoint_device_receipts_total{outcome=~"unavailable|not_reported"}[10m]) > 0
          or rate(tare_device_timer_receipts_total{outcome=~"unavailable|not_reported"}[10m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.program }} gets no device time for
            {{ or $labels.checkpoint $labels.timer }} ({{ $labels.outcome }})

  - name: tare-exporter
    rules:
      # Any target that has shown the exporter's metrics, whatever its job is called. One that
      # has not for a day can be known only by its job's name.
      - alert: TareExporterDown
        expr: >-
          up == 0 and on (job, instance)
          (last_over_time(tare_serve_scrape_duration_seconds[1d]) or up{job=~"(.*/)?tare"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            tare serve at {{ $labels.instance }} does not answer; ten minutes after it stops,
            the counts of processes that exit are lost

      - alert: TareSeriesMissing
        expr: >-
          tare_serve_skipped_segments + tare_serve_incomplete_segments
          + tare_serve_conflicting_series + increase(tare_serve_dropped_series_total[30m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: tare serve at {{ $labels.instance }} leaves out some segments or series

      - alert: TareTotalsNotSaved
        expr: increase(tare_serve_save_failures_total[2m]) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: tare serve at {{ $labels.instance }} can't save its totals, so segments pile up
