# Serves the game under a prefix, which the proxy passes on unchanged. Replace /games/picas
# throughout, and list this component after the ingress component if you use both.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

configMapGenerator:
  - name: picas
    behavior: merge
    literals: [PICAS_BASE_PATH=/games/picas]

patches:
  - target: { kind: HTTPRoute }
    patch: |
      - { op: replace, path: /spec/rules/0/matches/0/path/value, value: /games/picas/ws }
      - { op: replace, path: /spec/rules/1/matches/0/path/value, value: /games/picas }
  - target: { kind: Ingress }
    patch: |
      - { op: replace, path: /spec/rules/0/http/paths/0/path, value: /games/picas/ws }
      - { op: replace, path: /spec/rules/0/http/paths/1/path, value: /games/picas }
