{{- $route := .Values.route }}
{{- $base := include "picas.basePath" . }}
{{- if eq $route.kind "HTTPRoute" }}
{{- if or $route.ingressClassName $route.tlsSecretName }}
{{- fail "route.ingressClassName and route.tlsSecretName need route.kind=Ingress" }}
{{- end }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "picas.metadata" (list . "picas") | nindent 2 }}
  {{- with $route.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  parentRefs:
    {{- toYaml $route.parentRefs | nindent 4 }}
  {{- with $route.hostnames }}
  hostnames: {{ toJson . }}
  {{- end }}
  rules:
    - matches:
        - path: { type: PathPrefix, value: {{ $base }}/ws }
      backendRefs:
        - { name: picas-presence, port: 80 }
    - matches:
        - path: { type: PathPrefix, value: {{ $base | default "/" }} }
      backendRefs:
        - { name: picas-lobby, port: 80 }
{{- else if eq $route.kind "Ingress" }}
{{- $forIngressNginx := dict
  "nginx.ingress.kubernetes.io/proxy-read-timeout" "120"
  "nginx.ingress.kubernetes.io/proxy-send-timeout" "120"
  "nginx.ingress.kubernetes.io/proxy-connect-timeout" "2"
  "nginx.ingress.kubernetes.io/proxy-next-upstream" "error timeout http_503"
  "nginx.ingress.kubernetes.io/proxy-next-upstream-tries" "3"
}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "picas.metadata" (list . "picas") | nindent 2 }}
  annotations:
    {{- mergeOverwrite $forIngressNginx $route.annotations | toYaml | nindent 4 }}
spec:
  {{- with $route.ingressClassName }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $route.tlsSecretName }}
  tls:
    - secretName: {{ quote . }}
      hosts: {{ toJson $route.hostnames }}
  {{- end }}
  rules:
    {{- range $route.hostnames | default (list "") }}
    - http:
        paths:
          - path: {{ $base }}/ws
            pathType: Prefix
            backend:
              service: { name: picas-presence, port: { name: http } }
          - path: {{ $base | default "/" }}
            pathType: Prefix
            backend:
              service: { name: picas-lobby, port: { name: http } }
      {{- with . }}
      host: {{ quote . }}
      {{- end }}
    {{- end }}
{{- end }}
