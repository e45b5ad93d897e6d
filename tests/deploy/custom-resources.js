// Checks a JSON list of custom resources, on standard input, against their published schemas.
import { readFileSync } from "node:fs";
import { HTTPRoute } from "@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/HTTPRoute";
import { PodMonitor } from "@kubernetes-models/prometheus-operator/monitoring.coreos.com/v1/PodMonitor";
import { PrometheusRule } from "@kubernetes-models/prometheus-operator/monitoring.coreos.com/v1/PrometheusRule";

const models = { HTTPRoute, PodMonitor, PrometheusRule };
for (const resource of JSON.parse(readFileSync(0, "utf8"))) {
  new models[resource.kind](resource).validate();
}
