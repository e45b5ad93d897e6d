# For trying Picas: guests only, on one Redis whose data goes with its pod.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: picas

resources:
  - ../../base
  - redis.yaml
  - token.yaml

# For a cluster that has no Gateway API:
# components: [../../components/ingress]

images:
  - { name: picas, newName: picas, newTag: dev }

# The URL has no password, because a network policy restricts access to this Redis.
secretGenerator:
  - name: picas-redis
    literals: [url=redis://picas-redis:6379]

patches:
  # Small enough for a laptop.
  - target: { kind: Deployment, name: picas-(lobby|match|presence) }
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources/requests
        value: { cpu: 100m, memory: 32Mi }
  - target: { kind: HorizontalPodAutoscaler }
    patch: |
      - { op: replace, path: /spec/maxReplicas, value: 4 }
