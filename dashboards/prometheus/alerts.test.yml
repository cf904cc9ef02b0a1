# Run with: promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 2s

tests:
  - name: a late gateway fires, and a prompt or idle one does not
    interval: 2s
    input_series:
      - series: 'grandstand_gateway_fanout_age_seconds_bucket{instance="late", le="1"}'
        values: 0x20
      - series: 'grandstand_gateway_fanout_age_seconds_bucket{instance="late", le="2"}'
        values: 0+2x20
      - series: 'grandstand_gateway_fanout_age_seconds_bucket{instance="late", le="+Inf"}'
        values: 0+2x20
      - series: 'grandstand_gateway_fanout_age_seconds_bucket{instance="prompt", le="1"}'
        values: 0+2x20
      - series: 'grandstand_gateway_fanout_age_seconds_bucket{instance="prompt", le="+Inf"}'
        values: 0+2x20
      - series: 'grandstand_gateway_fanout_age_seconds_bucket{instance="idle", le="1"}'
        values: 5x20
      - series: 'grandstand_gateway_fanout_age_seconds_bucket{instance="idle", le="+Inf"}'
        values: 5x20
    alert_rule_test:
      - alertname: GrandstandDeliveryLate
        eval_time: 30s
        exp_alerts:
          - exp_labels: { severity: critical, instance: late }
            exp_annotations:
              summary: late finishes fanning events out more than 1 s after they were sent.

  - name: a lasting backlog fires, and a moment of one does not
    interval: 2s
    input_series:
      - series: 'grandstand_gateway_oldest_undelivered_seconds{instance="stuck"}'
        values: 0+1x20
      - series: 'grandstand_gateway_oldest_undelivered_seconds{instance="brief"}'
        values: 0x13 3 4
    alert_rule_test:
      - alertname: GrandstandBacklogOld
        eval_time: 30s
        exp_alerts:
          - exp_labels: { severity: warning, instance: stuck }
            exp_annotations:
              summary: stuck has viewers that leave events unread for more than 2 s.

  - name: many viewers that stay behind fire, and a few do not
    interval: 2s
    input_series:
      - series: 'grandstand_run_behind_viewers{run_id="many", group="a"}'
        values: 300x20
      - series: 'grandstand_run_viewers{run_id="many"}'
        values: 1000x20
      - series: 'grandstand_run_behind_viewers{run_id="few", group="a"}'
        values: 50x20
      - series: 'grandstand_run_viewers{run_id="few"}'
        values: 1000x20
    alert_rule_test:
      - alertname: GrandstandViewersBehind
        eval_time: 30s
        exp_alerts:
          - exp_labels: { severity: warning, run_id: many }
            exp_annotations:
              summary: More than a tenth of the viewers are over 1 s behind.

  - name: gaps fire, and corrections or a few reconnects do not
    interval: 2s
    input_series:
      - series: 'grandstand_run_resyncs_total{run_id="gaps", cause="gap"}'
        values: 0+10x20
      - series: 'grandstand_run_viewers{run_id="gaps"}'
        values: 1000x20
      - series: 'grandstand_run_resyncs_total{run_id="sound", cause="correction"}'
        values: 0+1000x20
      - series: 'grandstand_run_resyncs_total{run_id="sound", cause="reconnect"}'
        values: 0+1x20
      - series: 'grandstand_run_viewers{run_id="sound"}'
        values: 1000x20
    alert_rule_test:
      - alertname: GrandstandResyncRateHigh
        eval_time: 30s
        exp_alerts:
          - exp_labels: { severity: warning, run_id: gaps }
            exp_annotations:
              summary: Gaps and reconnects make more than a tenth of the viewers resync each minute.

  - name: no cache fires, and a small crowd, many topics or a good rate does not
    interval: 2s
    input_series:
      - series: 'grandstand_gateway_snapshot_requests_total{instance="uncached", cache="hit"}'
        values: 0+0x20
      - series: 'grandstand_gateway_snapshot_requests_total{instance="uncached", cache="miss"}'
        values: 0+200x20
      - series: 'grandstand_gateway_topics{instance="uncached"}'
        values: 1x20
      - series: 'grandstand_gateway_snapshot_requests_total{instance="small", cache="hit"}'
        values: 0+2x20
      - series: 'grandstand_gateway_snapshot_requests_total{instance="small", cache="miss"}'
        values: 0+2x20
      - series: 'grandstand_gateway_topics{instance="small"}'
        values: 1x20
      - series: 'grandstand_gateway_snapshot_requests_total{instance="spread", cache="hit"}'
        values: 0+200x20
      - series: 'grandstand_gateway_snapshot_requests_total{instance="spread", cache="miss"}'
        values: 0+200x20
      - series: 'grandstand_gateway_topics{instance="spread"}'
        values: 100x20
      - series: 'grandstand_gateway_snapshot_requests_total{instance="busy", cache="hit"}'
        values: 0+20000x20
      - series: 'grandstand_gateway_snapshot_requests_total{instance="busy", cache="miss"}'
        values: 0+20x20
      - series: 'grandstand_gateway_topics{instance="busy"}'
        values: 1x20
    alert_rule_test:
      - alertname: GrandstandSnapshotHitRateLow
        eval_time: 30s
        exp_alerts:
          - exp_labels: { severity: critical, instance: uncached }
            exp_annotations:
              summary: uncached passes its snapshot requests on to the engine.

  - name: many slow drops fire, and a few do not
    interval: 2s
    input_series:
      - series: 'grandstand_gateway_slow_drops_total{instance="many"}'
        values: 0+20x20
      - series: 'grandstand_gateway_viewers{instance="many"}'
        values: 10000x20
      - series: 'grandstand_gateway_slow_drops_total{instance="few"}'
        values: 0+1x20
      - series: 'grandstand_gateway_viewers{instance="few"}'
        values: 10000x20
    alert_rule_test:
      - alertname: GrandstandSlowDropsHigh
        eval_time: 30s
        exp_alerts:
          - exp_labels: { severity: warning, instance: many }
            exp_annotations:
              summary: many evicts more than 1% of its viewers a minute as too slow.

  - name: a divergence fires, even one from before the first scrape and a restart
    interval: 2s
    input_series:
      - series: 'grandstand_engine_fold_divergences_total{run_id="diverged"}'
        values: 1x5 0x15
      - series: 'grandstand_engine_fold_divergences_total{run_id="sound"}'
        values: 0x20
    alert_rule_test:
      - alertname: GrandstandFoldDiverged
        eval_time: 30s
        exp_alerts:
          - exp_labels: { severity: critical, run_id: diverged }
            exp_annotations:
              summary: The engine's incremental fold differed from a full fold of the log.

  - name: one misrouted or corrupted delivery fires, and a duplicate does not
    interval: 2s
    input_series:
      - series: 'grandstand_run_delivery_anomalies_total{run_id="leaky", group="a", kind="misrouted"}'
        values: 0x5 1x15
      - series: 'grandstand_run_delivery_anomalies_total{run_id="leaky", group="a", kind="corrupted"}'
        values: 0x20
      - series: 'grandstand_run_delivery_anomalies_total{run_id="leaky", group="a", kind="duplicated"}'
        values: 3x20
      - series: 'grandstand_run_delivery_anomalies_total{run_id="garbled", group="a", kind="corrupted"}'
        values: 2x20
    alert_rule_test:
      - alertname: GrandstandWrongDelivery
        eval_time: 30s
        exp_alerts:
          - exp_labels: { severity: critical, run_id: leaky, kind: misrouted }
            exp_annotations:
              summary: Viewers got misrouted events.
          - exp_labels: { severity: critical, run_id: garbled, kind: corrupted }
            exp_annotations:
              summary: Viewers got corrupted events.
