apiVersion: apps/v1
kind: Deployment
metadata:
  name: picas-match
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: match }
  template:
    metadata:
      labels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: match }
    spec:
      containers:
        - name: picas
          args: [match]
          ports:
            - { name: admin, containerPort: 9464 }
          # One thread, and memory for twice --max-matches. No CPU limit: throttling is a pause.
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 512Mi }
      volumes:
        - name: secrets
          projected:
            sources:
              - secret: { name: picas-redis, items: [{ key: url, path: redis-url }] }
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: match }
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: match }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: picas-match
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: match }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: picas-match
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: picas-match }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    # Half, so that one of two pods can carry the other's share.
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 50 }
    # Players who think slowly fill memory first.
    - type: Resource
      resource:
        name: memory
        target: { type: Utilization, averageUtilization: 40 }
  behavior:
    # Each pod that goes hands its matches over.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{ type: Pods, value: 1, periodSeconds: 120 }]
