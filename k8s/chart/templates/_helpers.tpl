{{- define "picas.labels" -}}
app.kubernetes.io/part-of: picas
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | quote }}
{{- end }}

{{/* Takes the root context and the object's name. */}}
{{- define "picas.metadata" -}}
{{- $root := index . 0 -}}
name: {{ index . 1 | quote }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "picas.labels" $root | nindent 2 }}
{{- end }}

{{/* Takes the service's name. */}}
{{- define "picas.selector" -}}
{ app.kubernetes.io/name: picas, app.kubernetes.io/component: {{ . }} }
{{- end }}

{{- define "picas.image" -}}
{{- if .Values.image.digest -}}
{{ .Values.image.repository }}@{{ .Values.image.digest }}
{{- else -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}
{{- end }}

{{- define "picas.basePath" -}}
{{ .Values.basePath | trimSuffix "/" }}
{{- end }}

{{/*
The settings that all three services get. They are part of each pod's template and not of a
ConfigMap, so a pod of the old revision keeps its own settings if it restarts during a rollout.
*/}}
{{- define "picas.settings" -}}
PICAS_LISTEN: 0.0.0.0:8080
PICAS_ADMIN_LISTEN: 0.0.0.0:9464
PICAS_REDIS_FILE: /run/secrets/picas/redis-url
{{- with .Values.trustedProxies }}
PICAS_TRUSTED_PROXIES: {{ join "," . | quote }}
{{- end }}
{{- with .Values.redis.replicas }}
PICAS_REDIS_REPLICAS: {{ quote . }}
{{- end }}
{{- if .Values.redis.caSecretName }}
PICAS_REDIS_CA: /run/secrets/picas/redis-ca.crt
{{- end }}
{{- if .Values.redis.clientCertificateSecretName }}
PICAS_REDIS_CERT: /run/secrets/picas/redis.crt
PICAS_REDIS_KEY: /run/secrets/picas/redis.key
{{- end }}
{{- with include "picas.basePath" . }}
PICAS_BASE_PATH: {{ quote . }}
{{- end }}
{{- range $name, $value := .Values.settings }}
{{- /* `quote` alone would write a million as 1e+06. */}}
{{ $name }}: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
{{- end }}
{{- end }}
