# The three services. An overlay adds the image, Redis, and the Secrets `picas-redis` (key `url`) and
# `picas-token` (key `token`). It needs Kubernetes 1.30 or later, and the Gateway API unless the
# overlay adds the ingress component.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - namespace.yaml
  - lobby.yaml
  - match.yaml
  - presence.yaml
  - route.yaml
  - network-policies.yaml

labels:
  - pairs: { app.kubernetes.io/part-of: picas }

# The generated name includes a hash of the content, so changing a setting restarts the pods.
configMapGenerator:
  - name: picas
    literals:
      - PICAS_LISTEN=0.0.0.0:8080
      - PICAS_ADMIN_LISTEN=0.0.0.0:9464
      - PICAS_REDIS_FILE=/run/secrets/picas/redis-url
      # The proxy's pods. Without this, all players share the limits of one address.
      - PICAS_TRUSTED_PROXIES=10.0.0.0/8,172.16.0.0/12,192.168.0.0/16

patches:
  - path: every-service.yaml
    target: { kind: Deployment }
