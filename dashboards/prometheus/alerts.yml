# The windows suit runs of about a minute. Lengthen them for a service that wakes someone up.
groups:
  - name: grandstand
    rules:
      - alert: GrandstandDeliveryLate
        expr: histogram_quantile(0.99, rate(grandstand_gateway_fanout_age_seconds_bucket[30s])) > 1
        for: 10s
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} finishes fanning events out more than 1 s after they were sent."

      # Not the age of the newest event, which also grows between balls.
      - alert: GrandstandBacklogOld
        expr: grandstand_gateway_oldest_undelivered_seconds > 2
        for: 10s
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has viewers that leave events unread for more than 2 s."

      # A few viewers on poor links are always behind.
      - alert: GrandstandViewersBehind
        expr: sum by (run_id) (grandstand_run_behind_viewers) > 0.1 * sum by (run_id) (grandstand_run_viewers)
        for: 10s
        labels: { severity: warning }
        annotations:
          summary: More than a tenth of the viewers are over 1 s behind.

      # A correction makes every viewer resync by design.
      - alert: GrandstandResyncRateHigh
        expr: |
          60 * sum by (run_id) (rate(grandstand_run_resyncs_total{cause!="correction"}[30s]))
            > 0.1 * clamp_min(sum by (run_id) (grandstand_run_viewers), 1)
        for: 10s
        labels: { severity: warning }
        annotations:
          summary: Gaps and reconnects make more than a tenth of the viewers resync each minute.

      # A sound cache misses once or twice a second for each topic, so a small crowd cannot reach 99%.
      - alert: GrandstandSnapshotHitRateLow
        expr: |
          sum without (cache) (rate(grandstand_gateway_snapshot_requests_total{cache="hit"}[30s]))
            / sum without (cache) (rate(grandstand_gateway_snapshot_requests_total{cache=~"hit|miss"}[30s])) < 0.99
          and
          sum without (cache) (rate(grandstand_gateway_snapshot_requests_total{cache="miss"}[30s]))
            > 5 * clamp_min(grandstand_gateway_topics, 1)
        for: 10s
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} passes its snapshot requests on to the engine."

      # Evicting the odd slow viewer is the design at work.
      - alert: GrandstandSlowDropsHigh
        expr: 60 * rate(grandstand_gateway_slow_drops_total[30s]) > 0.01 * grandstand_gateway_viewers
        for: 10s
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} evicts more than 1% of its viewers a minute as too slow."

      # Not increase(), which misses a divergence from before the first scrape. The window outlasts a restart.
      - alert: GrandstandFoldDiverged
        expr: max_over_time(grandstand_engine_fold_divergences_total[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: The engine's incremental fold differed from a full fold of the log.

      - alert: GrandstandWrongDelivery
        expr: sum by (run_id, kind) (grandstand_run_delivery_anomalies_total{kind=~"misrouted|corrupted"}) > 0
        labels: { severity: critical }
        annotations:
          summary: "Viewers got {{ $labels.kind }} events."
