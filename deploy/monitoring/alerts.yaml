# Prometheus alert rules for any number of Muster services. docs/metrics.md says how to load them.
groups:
  - name: muster-requests
    rules:
      - alert: MusterServerErrors
        expr: |
          sum without (method, status_code) (rate(ray_serve_num_http_requests_total{status_code=~"5.."}[5m]))
            / sum without (method, status_code) (rate(ray_serve_num_http_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $value | humanizePercentage }} of the requests to {{ $labels.application }} fail.'
          description: See `muster explain` and `muster logs`.
      - alert: MusterGrpcErrors
        expr: |
          sum without (method, status_code) (rate(ray_serve_num_grpc_requests_total{status_code=~"StatusCode.(UNKNOWN|INTERNAL|UNAVAILABLE|DATA_LOSS)"}[5m]))
            / sum without (method, status_code) (rate(ray_serve_num_grpc_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $value | humanizePercentage }} of the gRPC calls to {{ $labels.application }} fail.'
          description: See `muster explain` and `muster logs`.
      - alert: MusterRequestsShed
        expr: rate(muster_requests_shed_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The queue of {{ $labels.application }}/{{ $labels.deployment }} is full.'
          description: Add replicas, or raise max_queued_requests.
      - alert: MusterRequestsStuck
        expr: ray_serve_deployment_queued_queries > 0 and ray_serve_num_ongoing_requests_at_replicas == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'Requests wait for {{ $labels.application }}/{{ $labels.deployment }}, and no replica takes them.'
          description: See `muster explain`.

  - name: muster-deployments
    rules:
      - alert: MusterDeployFailed
        expr: ray_serve_application_status == 1
        labels: {severity: warning}
        annotations:
          summary: 'The release of {{ $labels.application }} has failed.'
          description: See `muster explain`. `muster rollback` goes back to the last config.
      - alert: MusterDeploymentUnhealthy
        expr: ray_serve_deployment_status == 2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.application }}/{{ $labels.deployment }} is unhealthy.'
          description: See `muster explain`.
      - alert: MusterRanksVacant
        expr: muster_vacant_ranks{role="active"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'Nothing serves {{ $value }} of the ranks of {{ $labels.application }}/{{ $labels.deployment }}.'
          description: '`muster explain` says what they wait for.'
      - alert: MusterReplicasCrashing
        expr: increase(muster_replica_failures_total[15m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: 'Replicas of {{ $labels.application }}/{{ $labels.deployment }} keep dying.'
          description: '`muster logs` has their last output.'
      - alert: MusterReplicaOutOfMemory
        expr: increase(muster_replica_out_of_memory_kills_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: 'A replica of {{ $labels.application }}/{{ $labels.deployment }} was killed for want of memory.'
          description: Give it more memory, or lower max_ongoing_requests.

  - name: muster-service
    rules:
      - alert: MusterOperatorDown
        expr: up == 0 and on (job, instance) max_over_time(muster_build_info[1d])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'The operator at {{ $labels.instance }} does not answer.'
          description: Requests may still be served, but nothing is watched or failed over.
      - alert: MusterControllerDown
        expr: muster_controller_up{role=~"active|pending"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'The controller of cluster {{ $labels.cluster_id }} does not answer.'
          description: Replicas that die are not replaced. See `muster status`.
      - alert: MusterGatewayDown
        expr: ray_serve_proxy_status == 3
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'The gateway {{ $labels.gateway }} does not answer.'
          description: See its log.
      - alert: MusterFailover
        expr: increase(muster_failovers_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: An unhealthy cluster is being replaced, or just was.
          description: '`muster events` says why.'
      - alert: MusterFailoverAttemptsSpent
        expr: muster_condition{type="FailoverAttemptsSpent"} == 1
        labels: {severity: critical}
        annotations:
          summary: The active cluster is unhealthy, and no failover attempt is left.
          description: See `muster explain`.
      - alert: MusterUpgradeFailed
        expr: muster_condition{type="UpgradeFailed"} == 1
        labels: {severity: warning}
        annotations:
          summary: An upgrade was given up, and the old cluster serves on.
          description: See `muster explain`.
      - alert: MusterUpgradeStalled
        expr: muster_condition{type="UpgradeInProgress"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: An upgrade has been under way for an hour.
          description: '`muster explain` says what it waits for.'
