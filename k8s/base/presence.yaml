apiVersion: apps/v1
kind: Deployment
metadata:
  name: picas-presence
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: presence }
  template:
    metadata:
      labels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: presence }
    spec:
      containers:
        - name: picas
          args: [presence]
          env:
            - { name: PICAS_TOKEN_SECRET_FILE, value: /run/secrets/picas/token }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: admin, containerPort: 9464 }
          # Sized for one thread and --max-sockets sockets. There is no CPU limit, because
          # throttling would pause the process.
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 512Mi }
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
            matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: presence }
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: presence }
---
apiVersion: v1
kind: Service
metadata:
  name: picas-presence
spec:
  selector: { app.kubernetes.io/name: picas, app.kubernetes.io/component: presence }
  ports:
    # Some Gateways pass a WebSocket upgrade on only to a port that declares this protocol.
    - { name: http, port: 80, targetPort: http, appProtocol: kubernetes.io/ws }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: picas-presence
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: presence }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: picas-presence
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: picas-presence }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    # The targets come from the measurements under "Autoscaling" in docs/operations.md. They are
    # amounts and not shares of the requests, so changing a request does not move them.
    - type: Resource
      resource:
        name: cpu
        target: { type: AverageValue, averageValue: 200m }
    # Scale on memory too, because with slow players a pod fills up while its CPU is low.
    - type: Resource
      resource:
        name: memory
        target: { type: AverageValue, averageValue: 48Mi }
  behavior:
    # Scale down slowly, because removing a pod makes its players reconnect.
    scaleDown:
      stabilizationWindowSeconds: 1800
      policies: [{ type: Pods, value: 1, periodSeconds: 120 }]
