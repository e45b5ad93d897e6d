# Kubernetes fills this Secret in, so each demo has a key of its own and none is committed. The
# account has no rights, and nothing runs as it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: picas-token
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: picas-token
  annotations:
    kubernetes.io/service-account.name: picas-token
