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
          # Sized for one thread and twice --max-matches, to allow for taking over a dead node's
          # matches. There is no CPU limit, because throttling would pause the process.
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
    # Aim for half load, so that if one of two pods dies the other can carry both shares.
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 50 }
    # Scale on memory too, because with slow players it runs out before CPU does.
    - type: Resource
      resource:
        name: memory
        target: { type: Utilization, averageUtilization: 40 }
  behavior:
    # Scale down slowly, because removing a pod moves its matches to other pods.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{ type: Pods, value: 1, periodSeconds: 120 }]
