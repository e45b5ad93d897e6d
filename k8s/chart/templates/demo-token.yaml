{{- if .Values.token.generate }}
# Kubernetes fills this Secret in, so each demo has a key of its own and none is committed. The
# account has no rights, and nothing runs as it.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "picas.metadata" (list . .Values.token.secretName) | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  {{- include "picas.metadata" (list . .Values.token.secretName) | nindent 2 }}
  annotations:
    kubernetes.io/service-account.name: {{ quote .Values.token.secretName }}
{{- end }}
