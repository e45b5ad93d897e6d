# The page and the socket share an origin. The annotations are for ingress-nginx;
# docs/operations.md says what any other controller must do.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: picas
  labels: { app.kubernetes.io/part-of: picas }
  annotations:
    # Presence pings an idle socket every 8 s, so these time-outs are not reached even while a
    # player thinks for a long time.
    nginx.ingress.kubernetes.io/proxy-read-timeout: "120"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "120"
    nginx.ingress.kubernetes.io/proxy-connect-timeout: "2"
    # A pod that is full, draining or cut off from Redis answers 503, so try another.
    nginx.ingress.kubernetes.io/proxy-next-upstream: error timeout http_503
    nginx.ingress.kubernetes.io/proxy-next-upstream-tries: "3"
spec:
  rules:
    - http:
        paths:
          - path: /ws
            pathType: Prefix
            backend:
              service: { name: picas-presence, port: { name: http } }
          - path: /
            pathType: Prefix
            backend:
              service: { name: picas-lobby, port: { name: http } }
