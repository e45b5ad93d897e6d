# What the three Deployments have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  # Wait before counting a pod as available, so that a release that crashes soon after it starts
  # stops the rollout.
  minReadySeconds: 5
  strategy:
    rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 }
  template:
    spec:
      automountServiceAccountToken: false
      # Kubernetes would add PICAS_… variables for each Service, which could be taken for settings.
      enableServiceLinks: false
      # This covers the preStop pause and the 18 s that a drain may take, with some to spare.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: picas
          image: picas
          envFrom:
            - configMapRef: { name: picas }
          volumeMounts:
            - { name: secrets, mountPath: /run/secrets/picas, readOnly: true }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          # Fails only if the service's thread is stuck, never because of Redis.
          livenessProbe:
            httpGet: { path: /livez, port: admin }
            periodSeconds: 5
            timeoutSeconds: 4
            failureThreshold: 6
          # /readyz fails after 10 s without Redis, and this probe adds 20 s before the pod leaves
          # its Service, so a Redis failover removes no pod. Meanwhile the pod answers 503, and the
          # proxy or the client tries again.
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 10
