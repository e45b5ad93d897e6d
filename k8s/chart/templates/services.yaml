{{- range $name := list "lobby" "presence" }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "picas.metadata" (list $ (print "picas-" $name)) | nindent 2 }}
spec:
  selector: {{ include "picas.selector" $name }}
  ports:
    - name: http
      port: 80
      targetPort: http
      {{- if eq $name "presence" }}
      appProtocol: kubernetes.io/ws
      {{- end }}
{{- end }}
