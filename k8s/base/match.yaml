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
    # The targets come from the measurements under "Autoscaling" in docs/operations.md. They are
    # amounts and not shares of the requests, so changing a request does not move them.
    - type: Resource
      resource:
        name: cpu
        target: { type: AverageValue, averageValue: 140m }
    # Scale on memory too, because with slow players a pod fills up while its CPU is low.
    - type: Resource
      resource:
        name: memory
        target: { type: AverageValue, averageValue: 64Mi }
  behavior:
    # Scale down slowly, because removing a pod moves its matches to other pods.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{ type: Pods, value: 1, periodSeconds: 120 }]
