# Scraping and alerts, for a cluster that has the Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - scraping.yaml
  - alerts.yaml

configurations:
  - namespace-label.yaml
