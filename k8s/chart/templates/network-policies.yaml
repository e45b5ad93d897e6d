{{- define "picas.policy" -}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "picas.metadata" . | nindent 2 }}
{{- end }}

{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{ include "picas.policy" (list . "picas-only-dns") }}
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: picas }
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
{{ include "picas.policy" (list . "picas-players") }}
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: picas }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [lobby, presence] }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
      {{- with $policy.from }}
      from: {{ toJson . }}
      {{- end }}
{{ include "picas.policy" (list . "picas-to-redis") }}
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: picas }
  policyTypes: [Egress]
  egress:
    {{- if .Values.redis.demo.enabled }}
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: picas-redis }
      ports: [{ port: 6379 }]
    {{- else }}
    - ports:
        {{- range $policy.redisPorts }}
        - port: {{ . }}
        {{- end }}
    {{- end }}
{{- if .Values.redis.demo.enabled }}
{{ include "picas.policy" (list . "picas-redis") }}
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: picas-redis }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: picas }
      ports: [{ port: 6379 }]
{{- end }}
{{- if .Values.database.secretName }}
{{ include "picas.policy" (list . "picas-to-database") }}
spec:
  podSelector:
    matchLabels: {{ include "picas.selector" "lobby" }}
  policyTypes: [Egress]
  egress:
    - ports:
        {{- range $policy.databasePorts }}
        - port: {{ . }}
        {{- end }}
{{- end }}
{{- if .Values.monitoring.enabled }}
{{ include "picas.policy" (list . "picas-scraping") }}
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: picas }
  policyTypes: [Ingress]
  ingress:
    - from: {{ toJson .Values.monitoring.from }}
      ports: [{ port: admin }]
{{- end }}
{{- with $policy.extraEgress }}
{{ include "picas.policy" (list $ "picas-extra-egress") }}
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: picas }
  policyTypes: [Egress]
  egress: {{ toJson . }}
{{- end }}
{{- end }}
