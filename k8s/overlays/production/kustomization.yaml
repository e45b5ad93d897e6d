# For a managed Redis and PostgreSQL. Change the lines marked "yours", and create the Secrets
# picas-redis, picas-database and picas-token first: docs/operations.md has the commands.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: picas

resources:
  - ../../base
  - network-policies.yaml

components:
  # An Ingress in place of the HTTPRoute:
  # - ../../components/ingress
  # The game under a prefix, such as /games/picas:
  # - ../../components/base-path
  # Scraping and alerts, with the Prometheus Operator:
  # - ../../components/monitoring

images:
  - name: picas
    newName: registry.example.com/picas # yours
    newTag: 0.1.0 # yours

configMapGenerator:
  - name: picas
    behavior: merge
    literals:
      # A write is acknowledged once this many replicas hold it. A failover loses nothing only if
      # that is all of them, and play then waits while any one Redis server is down. See "Replicas"
      # in docs/promises.md.
      - PICAS_REDIS_REPLICAS=1 # yours: how many replicas each primary has
      - PICAS_TRUSTED_PROXIES=10.0.0.0/8 # yours: the addresses of the proxy's pods

patches:
  - path: database.yaml
  - target: { kind: HTTPRoute }
    patch: |
      - op: replace
        path: /spec/parentRefs
        value:
          - { name: public, namespace: gateway } # yours: the Gateway
      - op: add
        path: /spec/hostnames
        value: [picas.example.com] # yours
  # This applies only with the ingress component.
  - target: { kind: Ingress }
    patch: |
      - op: add
        path: /spec/ingressClassName
        value: nginx # yours
      - op: add
        path: /spec/rules/0/host
        value: picas.example.com # yours
      - op: add
        path: /spec/tls
        value:
          - hosts: [picas.example.com] # yours
            secretName: picas-tls
  # Admit only the proxy. A pod that reached lobby or presence directly could forge
  # X-Forwarded-For and claim any client address.
  - target: { kind: NetworkPolicy, name: picas-players }
    patch: |
      - op: add
        path: /spec/ingress/0/from
        value:
          - namespaceSelector:
              matchLabels:
                kubernetes.io/metadata.name: gateway # yours: where the proxy's pods run
  # This applies only with the monitoring component. kube-prometheus-stack ignores a PodMonitor or a
  # PrometheusRule that lacks the label `release` with the name of its own Helm release.
  - target: { group: monitoring.coreos.com }
    patch: |
      - op: add
        path: /metadata/labels
        value:
          release: kube-prometheus-stack # yours
