# Has the Prometheus Operator scrape the generators, for the dashboard "Picas: load test".
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: picas-load
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: picas-load }
  podMetricsEndpoints:
    - port: metrics
      interval: 10s
      # The alerts read the job `picas`, and must not take a generator that has ended for a dead node.
      relabelings:
        - { targetLabel: job, replacement: picas-load }
