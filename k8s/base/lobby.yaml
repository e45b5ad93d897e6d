apiVersion: apps/v1
kind: Deployment
metadata:
  name: picas-lobby
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: lobby }
  template:
    metadata:
      labels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: lobby }
    spec:
      containers:
        - name: picas
          args: [lobby]
          env:
            - { name: PICAS_TOKEN_SECRET_FILE, value: /run/secrets/picas/token }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: admin, containerPort: 9464 }
          # There is no CPU limit, because throttling would pause the process. docs/operations.md
          # explains the sizes.
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 256Mi }
          # The proxy must stop sending clients here before the drain begins.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
      volumes:
        - name: secrets
          projected:
            sources:
              - secret: { name: picas-redis, items: [{ key: url, path: redis-url }] }
              - secret: { name: picas-token, items: [{ key: token, path: token }] }
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: lobby }
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: lobby }
---
apiVersion: v1
kind: Service
metadata:
  name: picas-lobby
spec:
  selector: { app.kubernetes.io/name: picas, app.kubernetes.io/component: lobby }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: picas-lobby
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: lobby }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: picas-lobby
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: picas-lobby }
  minReplicas: 2
  maxReplicas: 6
  metrics:
    # The targets come from the measurements under "Autoscaling" in docs/operations.md. They are
    # amounts and not shares of the requests, so changing a request does not move them.
    - type: Resource
      resource:
        name: cpu
        target: { type: AverageValue, averageValue: 100m }
  behavior:
    # Lobbies keep no state of their own, so they can be scaled down sooner.
    scaleDown:
      stabilizationWindowSeconds: 300
      policies: [{ type: Pods, value: 1, periodSeconds: 120 }]
