{{- /* The manifests in k8s/base give the reasons for the figures here. */}}
{{- range $name := list "lobby" "match" "presence" }}
{{- $service := index $.Values $name }}
{{- $isPublic := ne $name "match" }}
{{- $database := and (eq $name "lobby") $.Values.database.secretName }}
{{- $operator := and (eq $name "lobby") $.Values.operator.secretName }}
{{- $webhook := and (eq $name "lobby") $.Values.webhook.secretName }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "picas.metadata" (list $ (print "picas-" $name)) | nindent 2 }}
spec:
  {{- if not $service.autoscaling.enabled }}
  replicas: {{ $service.replicas }}
  {{- end }}
  minReadySeconds: 5
  strategy:
    rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 }
  selector:
    matchLabels: {{ include "picas.selector" $name }}
  template:
    metadata:
      labels:
        {{- merge (include "picas.selector" $name | fromYaml) $.Values.podLabels | toYaml | nindent 8 }}
      {{- with $.Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with index $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: picas
          image: {{ include "picas.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [{{ $name }}]
          env:
            {{- range $setting, $value := include "picas.settings" $ | fromYaml }}
            - { name: {{ $setting }}, value: {{ quote $value }} }
            {{- end }}
            {{- if $isPublic }}
            - { name: PICAS_TOKEN_SECRET_FILE, value: /run/secrets/picas/token }
            {{- end }}
            {{- if $operator }}
            - { name: PICAS_OPERATOR_KEY_FILE, value: /run/secrets/picas/operator-key }
            {{- end }}
            {{- if $webhook }}
            - { name: PICAS_WEBHOOK_SECRET_FILE, value: /run/secrets/picas/webhook-secret }
            {{- end }}
            {{- if $database }}
            - { name: PICAS_DATABASE_FILE, value: /run/secrets/database/url }
            {{- end }}
          ports:
            {{- if $isPublic }}
            - { name: http, containerPort: 8080 }
            {{- end }}
            - { name: admin, containerPort: 9464 }
          resources:
            {{- toYaml $service.resources | nindent 12 }}
          volumeMounts:
            - { name: secrets, mountPath: /run/secrets/picas, readOnly: true }
            {{- if $database }}
            - { name: database, mountPath: /run/secrets/database, readOnly: true }
            {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          livenessProbe:
            httpGet: { path: /livez, port: admin }
            periodSeconds: 5
            timeoutSeconds: 4
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 10
          {{- if $isPublic }}
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          {{- end }}
      volumes:
        - name: secrets
          projected:
            sources:
              - secret: { name: {{ quote $.Values.redis.secretName }}, items: [{ key: url, path: redis-url }] }
              {{- with $.Values.redis.caSecretName }}
              - secret: { name: {{ quote . }}, items: [{ key: ca.crt, path: redis-ca.crt }] }
              {{- end }}
              {{- with $.Values.redis.clientCertificateSecretName }}
              - secret:
                  name: {{ quote . }}
                  items: [{ key: tls.crt, path: redis.crt }, { key: tls.key, path: redis.key }]
              {{- end }}
              {{- if $isPublic }}
              - secret: { name: {{ quote $.Values.token.secretName }}, items: [{ key: token, path: token }] }
              {{- end }}
              {{- with $operator }}
              - secret: { name: {{ quote . }}, items: [{ key: key, path: operator-key }] }
              {{- end }}
              {{- with $webhook }}
              - secret: { name: {{ quote . }}, items: [{ key: secret, path: webhook-secret }] }
              {{- end }}
        {{- with $database }}
        - name: database
          secret: { secretName: {{ quote . }} }
        {{- end }}
      topologySpreadConstraints:
        {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{ include "picas.selector" $name }}
        {{- end }}
{{- end }}
