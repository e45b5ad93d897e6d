{{- if .Values.monitoring.enabled }}
{{- $metadata := include "picas.metadata" (list . "picas") | fromYaml }}
{{- $_ := mergeOverwrite $metadata.labels .Values.monitoring.labels }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- toYaml $metadata | nindent 2 }}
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
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  groups:
    # PicasAbsent reads this.
    - name: picas-installation
      rules:
        - record: namespace:picas:expected
          expr: vector(1)
          labels: { namespace: {{ quote .Release.Namespace }} }
    {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
