# Open to any address on these ports. Narrow them with `to: [{ipBlock: …}]`, and add your
# provider's ports if they differ.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: picas-to-redis
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: picas }
  policyTypes: [Egress]
  egress:
    # Redis, Redis over TLS, and Sentinel.
    - ports: [{ port: 6379 }, { port: 6380 }, { port: 26379 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: picas-to-database
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: picas, app.kubernetes.io/component: lobby }
  policyTypes: [Egress]
  egress:
    - ports: [{ port: 5432 }]
