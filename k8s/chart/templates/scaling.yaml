{{- range $name := list "lobby" "match" "presence" }}
{{- $service := index $.Values $name }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "picas.metadata" (list $ (print "picas-" $name)) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{ include "picas.selector" $name }}
{{- if $service.autoscaling.enabled }}
{{- if gt (int $service.replicas) (int $service.autoscaling.maxReplicas) }}
{{- fail (printf "%s.replicas is above %s.autoscaling.maxReplicas" $name $name) }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "picas.metadata" (list $ (print "picas-" $name)) | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: picas-{{ $name }} }
  minReplicas: {{ $service.replicas }}
  maxReplicas: {{ $service.autoscaling.maxReplicas }}
  metrics:
    {{- range $resource, $target := $service.autoscaling.targets }}
    - type: Resource
      resource:
        name: {{ $resource }}
        target: { type: AverageValue, averageValue: {{ quote $target }} }
    {{- end }}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: {{ $service.autoscaling.scaleDownAfterSeconds }}
      policies: [{ type: Pods, value: 1, periodSeconds: 120 }]
{{- end }}
{{- end }}
