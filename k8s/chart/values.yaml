# The defaults are for a Redis and a PostgreSQL of your own, named in Secrets that you create first.
# The objects have fixed names, so install one release in each namespace. See docs/operations.md.

# One image runs all three services.
image:
  repository: picas
  # By default, the chart's appVersion.
  tag: ""
  # Such as sha256:…, in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # The names of Secrets.
  pullSecrets: []

redis:
  # A Secret whose key `url` holds Redis's URL.
  secretName: picas-redis
  # How many replicas each primary has. A write is acknowledged once this many hold it.
  replicas: 0
  # A Secret whose key `ca.crt` holds the CA of Redis's certificate, in place of the system's.
  caSecretName: ""
  # A Secret with a client certificate, in the keys `tls.crt` and `tls.key`.
  clientCertificateSecretName: ""
  # For trying Picas: run one Redis whose data goes with its pod, and create the Secret above.
  demo:
    enabled: false
    image: docker.io/library/redis:8

database:
  # A Secret whose key `url` holds PostgreSQL's URL. With "", there are only guests and no history.
  secretName: picas-database

token:
  # A Secret whose key `token` holds the keys that sign players' tokens.
  secretName: picas-token
  # For trying Picas: have Kubernetes create that Secret. Uninstalling then logs everyone out.
  generate: false

operator:
  # A Secret whose key `key` holds the operator's keys. With "", the operator's routes are off.
  secretName: ""

webhook:
  # A Secret whose key `secret` holds the secrets that sign webhooks. PICAS_WEBHOOK_URL goes in `settings`.
  secretName: ""

# A prefix such as /games/picas, for the page, the API, the socket and the routes to them.
basePath: ""

# The addresses of the proxy's pods. Without them, all players share the limits of one address.
trustedProxies: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]

# Any other setting that is not a secret, for all three services. For example:
#   PICAS_GRACE: 45s
#   PICAS_OTLP_ENDPOINT: http://collector.tracing:4318
settings: {}

route:
  # HTTPRoute, Ingress or None.
  kind: HTTPRoute
  # With none, the route takes every host.
  hostnames: []
  annotations: {}
  # For an HTTPRoute: the Gateway to attach to, which also holds the certificate.
  parentRefs:
    - name: picas
  # For an Ingress: its class, and the Secret with its certificate.
  ingressClassName: ""
  tlsSecretName: ""

networkPolicy:
  enabled: true
  # Who may call lobby and presence; anyone by default. Admit only the proxy, because a pod that
  # called directly could forge X-Forwarded-For.
  from: []
  # Redis, Redis over TLS, and Sentinel.
  redisPorts: [6379, 6380, 26379]
  databasePorts: [5432]
  # More egress rules for all three services, such as for a JWKS or a collector of traces.
  extraEgress: []

# A PodMonitor and the alerts, for a cluster that has the Prometheus Operator.
monitoring:
  enabled: false
  # The labels that Prometheus selects both on. kube-prometheus-stack needs `release`, with the name
  # of its own Helm release.
  labels: {}
  # Who may call the admin port.
  from:
    - namespaceSelector: {}
      podSelector:
        matchLabels: { app.kubernetes.io/name: prometheus }

# There is no CPU limit, because throttling would pause the process. docs/operations.md explains
# the sizes, and has the measurements behind the autoscalers' targets. Without autoscaling, a
# service has `replicas` pods. With it, that is the minimum.
lobby:
  replicas: 2
  resources:
    requests: { cpu: 500m, memory: 256Mi }
    limits: { memory: 256Mi }
  autoscaling:
    enabled: true
    maxReplicas: 6
    targets: { cpu: 100m }
    scaleDownAfterSeconds: 300

match:
  replicas: 2
  resources:
    requests: { cpu: "1", memory: 512Mi }
    limits: { memory: 512Mi }
  autoscaling:
    enabled: true
    maxReplicas: 20
    targets: { cpu: 140m, memory: 64Mi }
    scaleDownAfterSeconds: 600

presence:
  replicas: 2
  resources:
    requests: { cpu: "1", memory: 512Mi }
    limits: { memory: 512Mi }
  autoscaling:
    enabled: true
    maxReplicas: 20
    targets: { cpu: 200m, memory: 48Mi }
    scaleDownAfterSeconds: 1800

# These apply to the pods of all three services.
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
