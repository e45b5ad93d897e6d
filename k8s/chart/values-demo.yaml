# For trying Picas: guests only, on one Redis whose data goes with its pod, and small enough for a laptop.
image: { tag: dev }
redis:
  demo: { enabled: true }
database: { secretName: "" }
token: { generate: true }

lobby: &small
  resources:
    requests: { cpu: 100m, memory: 32Mi }
  autoscaling: { maxReplicas: 4 }
match: *small
presence: *small
