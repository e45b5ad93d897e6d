# The services talk only through Redis, so none may call another. An overlay opens the way to its
# Redis and database.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: picas-only-dns
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: picas }
  policyTypes: [Ingress, Egress]
  egress:
    # Allow DNS to any address, because a node-local DNS cache cannot be selected as a pod.
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: picas-players
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: picas }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [lobby, presence] }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
