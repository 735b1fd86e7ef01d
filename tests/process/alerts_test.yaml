# For `promtool test rules`: the alerts whose expressions are more than a threshold.
rule_files: [../../deploy/monitoring/alerts.yaml]
tests:
  - name: only the application with many server errors alerts, and only once it has lasted
    interval: 1m
    input_series:
      - {series: 'ray_serve_num_http_requests_total{application="a", method="GET", status_code="200"}', values: 0+90x20}
      - {series: 'ray_serve_num_http_requests_total{application="a", method="GET", status_code="500"}', values: 0+5x20}
      - {series: 'ray_serve_num_http_requests_total{application="a", method="OTHER", status_code="5xx"}', values: 0+5x20}
      - {series: 'ray_serve_num_http_requests_total{application="b", method="GET", status_code="404"}', values: 0+99x20}
      - {series: 'ray_serve_num_http_requests_total{application="b", method="GET", status_code="503"}', values: 0+1x20}
    alert_rule_test:
      - {eval_time: 3m, alertname: MusterServerErrors}
      - eval_time: 10m
        alertname: MusterServerErrors
        exp_alerts:
          - exp_labels: {application: a, severity: critical}
            exp_annotations:
              summary: 10% of the requests to a fail.
              description: See `muster explain` and `muster logs`.

  - name: a queue that moves is not stuck
    interval: 1m
    input_series:
      - {series: 'ray_serve_deployment_queued_queries{application="a", deployment="Busy"}', values: 9x20}
      - {series: 'ray_serve_num_ongoing_requests_at_replicas{application="a", deployment="Busy"}', values: 5x20}
      - {series: 'ray_serve_deployment_queued_queries{application="a", deployment="Gone"}', values: 1x20}
      - {series: 'ray_serve_num_ongoing_requests_at_replicas{application="a", deployment="Gone"}', values: 0x20}
    alert_rule_test:
      - eval_time: 10m
        alertname: MusterRequestsStuck
        exp_alerts:
          - exp_labels: {application: a, deployment: Gone, severity: critical}
            exp_annotations:
              summary: Requests wait for a/Gone, and no replica takes them.
              description: See `muster explain`.

  - name: a target that is down alerts only if it was a Muster
    interval: 1m
    input_series:
      - {series: 'up{job="models", instance="ours"}', values: 1 1 0x20}
      - {series: 'muster_build_info{job="models", instance="ours"}', values: 1 1 stale}
      - {series: 'up{job="models", instance="other"}', values: 0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: MusterOperatorDown
        exp_alerts:
          - exp_labels: {job: models, instance: ours, severity: critical}
            exp_annotations:
              summary: The operator at ours does not answer.
              description: Requests may still be served, but nothing is watched or failed over.

  - name: a new operator, whose counts begin again, is no failover
    interval: 1m
    input_series:
      - {series: muster_failovers_total, values: 2x20 0x20}
    alert_rule_test:
      - {eval_time: 25m, alertname: MusterFailover}
