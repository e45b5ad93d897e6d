apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: picas
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: picas }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [lobby, match, presence] }
  podMetricsEndpoints:
    - port: admin
      interval: 10s
      # The labels that the alerts and dashboards need.
      relabelings:
        - { targetLabel: job, replacement: picas }
        - targetLabel: component
          sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
        - { targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name] }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: picas-scraping
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: picas }
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels: { app.kubernetes.io/name: prometheus }
      ports: [{ port: admin }]
