# Has the Prometheus Operator scrape every MusterService, in any namespace. Only the operator that
# leads a service listens on this port, so no series comes twice.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: muster
spec:
  namespaceSelector:
    any: true
  selector:
    matchLabels:
      muster.dev/role: operator
  podMetricsEndpoints:
    - port: metrics
      relabelings:
        - sourceLabels: [__meta_kubernetes_pod_label_muster_dev_service]
          targetLabel: muster_service
        # A service's series go on when another Pod becomes its operator.
        - sourceLabels: [__meta_kubernetes_namespace, __meta_kubernetes_pod_label_muster_dev_service]
          separator: /
          targetLabel: instance
        - action: labeldrop
          regex: pod
