# The values with which the chart gives the same objects as k8s/overlays/production.
image: { repository: registry.example.com/picas }
redis: { replicas: 1 }
trustedProxies: [10.0.0.0/8]
route:
  hostnames: [picas.example.com]
  parentRefs: [{ name: public, namespace: gateway }]
networkPolicy:
  from:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: gateway }
monitoring:
  labels: { release: kube-prometheus-stack }
