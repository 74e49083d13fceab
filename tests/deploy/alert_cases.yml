# For `promtool test rules`. In each case one instance is faulty and one is sound.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="grantpath", instance="faulty"}', values: 0x10}
      - {series: 'up{job="grantpath", instance="sound"}', values: 1x10}
    alert_rule_test:
      - alertname: GrantpathDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: grantpath, instance: faulty}
            exp_annotations: &down {summary: "The service is down, or refuses Prometheus's key."}
      - alertname: GrantpathDown # the series have ended, so there is no target at all
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: grantpath}
            exp_annotations: *down

  - interval: 1m
    input_series:
      - {series: 'grantpath_requests_total{instance="faulty", route="/infer"}', values: 0+1000x20}
      - {series: 'grantpath_requests_total{instance="sound", route="/infer"}', values: 0+1000x20}
      - {series: 'grantpath_errors_total{instance="faulty", reason="internal"}', values: 0+20x20}
      - {series: 'grantpath_errors_total{instance="faulty", reason="overloaded"}', values: 0+20x20}
      - {series: 'grantpath_errors_total{instance="sound", reason="internal"}', values: 0+5x20}
      - {series: 'grantpath_errors_total{instance="sound", reason="overloaded"}', values: 0+5x20}
      - {series: 'grantpath_errors_total{instance="sound", reason="invalid_input"}', values: 0+500x20}
    alert_rule_test:
      - alertname: GrantpathErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, instance: faulty}
            exp_annotations: {summary: More than 1% of requests end in a 500.}
      - alertname: GrantpathShedding
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: faulty}
            exp_annotations: {summary: More than 1% of requests get a 429.}

  - interval: 1m
    input_series:
      - {series: 'grantpath_request_seconds_bucket{instance="faulty", route="/infer", le="1"}', values: 0+90x20}
      - {series: 'grantpath_request_seconds_bucket{instance="faulty", route="/infer", le="5"}', values: 0+100x20}
      - {series: 'grantpath_request_seconds_bucket{instance="faulty", route="/infer", le="+Inf"}', values: 0+100x20}
      - {series: 'grantpath_request_seconds_bucket{instance="sound", route="/infer", le="1"}', values: 0+98x20}
      - {series: 'grantpath_request_seconds_bucket{instance="sound", route="/infer", le="5"}', values: 0+100x20}
      - {series: 'grantpath_request_seconds_bucket{instance="sound", route="/infer", le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - alertname: GrantpathSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: faulty}
            exp_annotations: {summary: More than 5% of /infer calls take over a second.}

  - interval: 1m
    input_series:
      - {series: 'up{instance="labelled", expected_device="cuda"}', values: 1x20}
      - {series: 'grantpath_model_workers{instance="labelled", device="cpu"}', values: 1x20}
      - {series: 'grantpath_model_workers{instance="fell-back", device="cuda"}', values: 1x5 0x14}
      - {series: 'grantpath_model_workers{instance="fell-back", device="cpu"}', values: 0x5 1x14}
      - {series: 'grantpath_model_workers{instance="sound", device="cpu"}', values: 1x20}
      - {series: 'grantpath_model_workers{instance="sound-gpu", device="cuda"}', values: 1x20}
    alert_rule_test:
      - alertname: GrantpathOnCpu
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: labelled}
            exp_annotations: &on_cpu {summary: The model runs on the CPU where CUDA was expected.}
          - exp_labels: {severity: warning, instance: fell-back}
            exp_annotations: *on_cpu

  - interval: 1m
    input_series:
      - {series: 'grantpath_reloads_total{instance="faulty", outcome="refused"}', values: 0x5 1x5}
      - {series: 'grantpath_reloads_total{instance="sound", outcome="loaded"}', values: 0x5 1x5}
    alert_rule_test:
      - alertname: GrantpathReloadRefused
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: faulty, outcome: refused}
            exp_annotations: {summary: "The bundle or the keys' file is faulty, and a restart would fail."}

  - interval: 1m
    input_series:
      - {series: 'grantpath_dev_ir_rate{job="too-few"}', values: 0.1x90}
      - {series: 'grantpath_predictions_total{job="too-few", kind="IR"}', values: 0+3x90}
      - {series: 'grantpath_predictions_total{job="too-few", kind="NIR"}', values: 0+97x90}
      - {series: 'grantpath_dev_ir_rate{job="too-many"}', values: 0.1x90}
      - {series: 'grantpath_predictions_total{job="too-many", kind="IR"}', values: 0+20x90}
      - {series: 'grantpath_predictions_total{job="too-many", kind="NIR"}', values: 0+80x90}
      - {series: 'grantpath_dev_ir_rate{job="sound"}', values: 0.1x90}
      - {series: 'grantpath_predictions_total{job="sound", kind="IR"}', values: 0+12x90}
      - {series: 'grantpath_predictions_total{job="sound", kind="NIR"}', values: 0+88x90}
      - {series: 'grantpath_predictions_total{job="sound", kind="unknown"}', values: 0+900x90}
      - {series: 'grantpath_dev_ir_rate{job="quiet"}', values: 0.1x90}
      - {series: 'grantpath_predictions_total{job="quiet", kind="IR"}', values: 0+1x90}
      - {series: 'grantpath_predictions_total{job="quiet", kind="NIR"}', values: 0+1x90}
    alert_rule_test:
      - alertname: GrantpathIrRateDrift
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, job: too-few}
            exp_annotations: &drift
              summary: The share of proposals flagged as interdisciplinary is far from the model's share on dev.
          - exp_labels: {severity: warning, job: too-many}
            exp_annotations: *drift
