# What the three Deployments have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  # A release that crashes soon after it starts stops the rollout.
  minReadySeconds: 5
  strategy:
    rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 }
  template:
    spec:
      automountServiceAccountToken: false
      # The variables of a Service named picas-… would look like settings.
      enableServiceLinks: false
      # The pause before the stop, the 18 s that a drain may take, and some to spare.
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
          # /readyz fails after 10 s without Redis, so a pod leaves its Service after 30 s. Until
          # then it answers 503 and the Ingress tries the next; a failover takes no pod out.
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 10
