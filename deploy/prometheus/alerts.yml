groups:
  - name: grantpath
    rules:
      - alert: GrantpathDown
        expr: up{job="grantpath"} == 0 or absent(up{job="grantpath"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The service is down, or refuses Prometheus's key.

      - alert: GrantpathErrors
        expr: |
          sum by (instance) (rate(grantpath_errors_total{reason="internal"}[5m]))
            / sum by (instance) (rate(grantpath_requests_total{route=~"/infer.*"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: More than 1% of requests end in a 500.

      - alert: GrantpathSlow
        expr: |
          histogram_quantile(0.95,
            sum by (instance, le) (rate(grantpath_request_seconds_bucket{route="/infer"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than 5% of /infer calls take over a second.

      - alert: GrantpathShedding
        expr: |
          sum by (instance) (rate(grantpath_errors_total{reason="overloaded"}[5m]))
            / sum by (instance) (rate(grantpath_requests_total{route=~"/infer.*"}[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More than 1% of requests get a 429.

      # CUDA is expected where the target's label says so, or where it was in use within the last day.
      - alert: GrantpathOnCpu
        expr: |
          sum by (instance) (grantpath_model_workers{device="cpu"}) > 0
            and on (instance) (
              up{expected_device="cuda"} or max_over_time(grantpath_model_workers{device="cuda"}[1d]) > 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The model runs on the CPU where CUDA was expected.

      - alert: GrantpathReloadRefused
        expr: increase(grantpath_reloads_total{outcome="refused"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The bundle or the keys' file is faulty, and a restart would fail.

      # Off by half the model's own rate, and by three points at least. Under 500 answers that could be chance.
      - alert: GrantpathIrRateDrift
        expr: |
          abs(
            sum by (job) (increase(grantpath_predictions_total{kind="IR"}[6h]))
              / sum by (job) (increase(grantpath_predictions_total{kind=~"IR|NIR"}[6h]))
            - avg by (job) (grantpath_dev_ir_rate)
          ) > clamp_min(avg by (job) (grantpath_dev_ir_rate) / 2, 0.03)
          and sum by (job) (increase(grantpath_predictions_total{kind=~"IR|NIR"}[6h])) >= 500
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The share of proposals flagged as interdisciplinary is far from the model's share on dev.
