{{- if .Values.redis.demo.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "picas.metadata" (list . "picas-redis") | nindent 2 }}
spec:
  # A rolling update would briefly run two separate Redis servers behind one Service.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: picas-redis }
  template:
    metadata:
      labels: { app.kubernetes.io/name: picas-redis }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: redis
          image: {{ quote .Values.redis.demo.image }}
          command: [sh, -c]
          args:
            - >-
              exec redis-server --dir /data --appendonly yes --protected-mode no
              --maxmemory 256mb --maxmemory-policy noeviction
          ports:
            - { name: redis, containerPort: 6379 }
          volumeMounts:
            - { name: data, mountPath: /data }
          resources:
            requests: { cpu: 100m, memory: 64Mi }
            # Twice maxmemory, because Redis forks to rewrite its append-only file.
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          readinessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 1
      volumes:
        # An emptyDir survives a restart of the container, and needs no storage class.
        - { name: data, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  {{- include "picas.metadata" (list . "picas-redis") | nindent 2 }}
spec:
  selector: { app.kubernetes.io/name: picas-redis }
  ports:
    - { name: redis, port: 6379, targetPort: redis }
---
apiVersion: v1
kind: Secret
type: Opaque
metadata:
  {{- include "picas.metadata" (list . .Values.redis.secretName) | nindent 2 }}
data:
  url: {{ b64enc "redis://picas-redis:6379" }}
{{- end }}
