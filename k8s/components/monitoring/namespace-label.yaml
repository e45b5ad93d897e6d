# Makes an overlay's `namespace` apply also to the label of the recording rule in alerts.yaml.
namespace:
  - { kind: PrometheusRule, path: spec/groups/rules/labels/namespace }
