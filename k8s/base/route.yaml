# The page and the socket share an origin. docs/operations.md says what the Gateway must do.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: picas
spec:
  parentRefs:
    - name: picas
  rules:
    - matches:
        - path: { type: PathPrefix, value: /ws }
      backendRefs:
        - { name: picas-presence, port: 80 }
    - matches:
        - path: { type: PathPrefix, value: / }
      backendRefs:
        - { name: picas-lobby, port: 80 }
