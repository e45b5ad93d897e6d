"""The chart and the Kustomize overlays are valid, and describe the same objects."""

import json
import re
import shutil
import subprocess
import tempfile
import tomllib
import unittest
from pathlib import Path

import yaml

from servers import REPOSITORY

CHART = REPOSITORY / "k8s/chart"
HERE = Path(__file__).parent
DEMO = f"--values={CHART}/values-demo.yaml"
PRODUCTION = f"--values={HERE}/production-values.yaml"
INGRESS = "--set=route.kind=Ingress,route.ingressClassName=nginx,route.tlsSecretName=picas-tls"
CUSTOM_KINDS = {"HTTPRoute", "PodMonitor", "PrometheusRule"}
# Not the overlays' own namespace, to show that nothing depends on that name.
NAMESPACE = "staging"

EVERY_OPTION = """
image: { digest: "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef", pullSecrets: [registry] }
redis: { caSecretName: redis-ca, clientCertificateSecretName: redis-client }
operator: { secretName: picas-operator }
webhook: { secretName: picas-webhook }
settings: { PICAS_MAX_MATCHES: 1000000, PICAS_TRACE_RATIO: 0.5, PICAS_NO_GUESTS: true, PICAS_GRACE: 45s }
route: { kind: Ingress, hostnames: [a.example.com, b.example.com], annotations: { team: games } }
networkPolicy: { extraEgress: [{ ports: [{ port: 4318 }] }] }
match: { replicas: 3, autoscaling: { enabled: false } }
podAnnotations: { team: games }
podLabels: { team: games }
nodeSelector: { pool: games }
tolerations: [{ key: games, operator: Exists }]
affinity: { nodeAffinity: {} }
priorityClassName: high
"""


class Refused(Exception):
    pass


def run(*command, text=""):
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    if result.returncode:
        raise Refused(result.stdout + result.stderr)
    return result.stdout


def parse(text):
    objects = [found for found in yaml.safe_load_all(text) if found]
    return {f"{found['kind']}/{found['metadata']['name']}": found for found in objects}


def helm(*flags, values=""):
    return parse(run("helm", "template", "picas", CHART, "-n", NAMESPACE, "--values=-", *flags, text=values))


def kustomize(overlay, *components):
    """Builds an overlay, with the given components uncommented as an operator would do it."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(REPOSITORY / "k8s", folder, dirs_exist_ok=True)
        path = Path(folder, "overlays", overlay, "kustomization.yaml")
        text = path.read_text().replace("\nnamespace: picas\n", f"\nnamespace: {NAMESPACE}\n")
        for component in components:
            text, count = re.subn(rf"# (.*\.\./components/{component})", r"\1", text)
            assert count == 1, f"{overlay} does not offer {component}"
        path.write_text(text)
        return parse(run("kustomize", "build", path.parent))


def container(deployment):
    return deployment["spec"]["template"]["spec"]["containers"][0]


def settings(deployment):
    return {variable["name"]: variable["value"] for variable in container(deployment).get("env", [])}


def comparable(objects):
    """Removes the differences that come from the two tools, and that change nothing in a pod."""
    kept = {}
    for name, found in objects.items():
        if found["kind"] in ("Namespace", "ConfigMap"):
            continue
        labels = found["metadata"].pop("labels", {})
        found["metadata"]["labels"] = {key: labels[key] for key in labels if "/" not in key}
        if found["kind"] == "Deployment":
            main = container(found)
            main["env"] = settings(found)
            for source in main.pop("envFrom", []):
                main["env"] |= objects[f"ConfigMap/{source['configMapRef']['name']}"]["data"]
            main.setdefault("imagePullPolicy", "IfNotPresent")
            main["volumeMounts"].sort(key=lambda mount: mount["name"])
            found["spec"]["template"]["spec"]["volumes"].sort(key=lambda volume: volume["name"])
        kept[name] = found
    # Kustomize adds a hash to the name of the Secret that it generates.
    text = re.sub(r"picas-redis-[a-z0-9]{10}", "picas-redis", json.dumps(kept))
    return yaml.safe_dump(json.loads(text))


def validate(objects):
    """Checks against the oldest Kubernetes that is supported, and a recent one."""
    custom = [found for found in objects.values() if found["kind"] in CUSTOM_KINDS]
    run("node", HERE / "custom-resources.js", text=json.dumps(custom))
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        yaml.safe_dump_all((found for found in objects.values() if found not in custom), file)
        file.flush()
        for version in ("1.30", "1.34"):
            run("kubernetes-validate", "--strict", "--quiet", "--kubernetes-version", version, file.name)


class Agreement(unittest.TestCase):
    maxDiff = None

    def check(self, chart, overlay, route):
        self.assertEqual({"HTTPRoute/picas", "Ingress/picas"} & set(chart), {f"{route}/picas"})
        self.assertEqual(comparable(chart), comparable(overlay))

    def test_demo(self):
        self.check(helm(DEMO), kustomize("demo"), "HTTPRoute")

    def test_demo_with_an_ingress(self):
        self.check(helm(DEMO, "--set=route.kind=Ingress"), kustomize("demo", "ingress"), "Ingress")

    def test_production(self):
        self.check(helm(PRODUCTION), kustomize("production"), "HTTPRoute")

    def test_production_with_monitoring_under_a_prefix(self):
        chart = helm(PRODUCTION, "--set=monitoring.enabled=true,basePath=/games/picas/")
        self.check(chart, kustomize("production", "monitoring", "base-path"), "HTTPRoute")
        for kind in ("PodMonitor", "PrometheusRule"):
            self.assertEqual(chart[f"{kind}/picas"]["metadata"]["labels"]["release"], "kube-prometheus-stack")
        rules = chart["PrometheusRule/picas"]["spec"]
        self.assertEqual(rules["groups"][0]["rules"][0]["labels"], {"namespace": NAMESPACE})
        with tempfile.NamedTemporaryFile("w") as file:
            yaml.safe_dump(rules, file)
            file.flush()
            run("promtool", "check", "rules", file.name)

    def test_production_with_an_ingress_under_a_prefix(self):
        chart = helm(PRODUCTION, INGRESS, "--set=basePath=/games/picas")
        self.check(chart, kustomize("production", "ingress", "base-path"), "Ingress")


class Validity(unittest.TestCase):
    def test_the_overlays(self):
        validate(kustomize("demo", "ingress"))
        validate(kustomize("production", "monitoring"))

    def test_a_wrong_route_is_noticed(self):
        route = helm()["HTTPRoute/picas"]
        route["spec"]["rules"][0]["matches"][0]["path"]["type"] = "Prefix"
        with self.assertRaisesRegex(Refused, "allowed values"):
            validate({"route": route})


class Chart(unittest.TestCase):
    def test_with_no_values_it_lints_and_has_the_three_services_on_this_version(self):
        run("helm", "lint", "--strict", CHART)
        version = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["workspace"]["package"]["version"]
        self.assertEqual(yaml.safe_load((CHART / "Chart.yaml").read_text())["version"], version)
        objects = helm()
        for service in ("lobby", "match", "presence"):
            self.assertEqual(container(objects[f"Deployment/picas-{service}"])["image"], f"picas:{version}")

    def test_options_that_the_overlays_lack(self):
        objects = helm(values=EVERY_OPTION)
        validate(objects)
        lobby, match = objects["Deployment/picas-lobby"], objects["Deployment/picas-match"]
        expected = {"PICAS_MAX_MATCHES": "1000000", "PICAS_TRACE_RATIO": "0.5", "PICAS_NO_GUESTS": "true"}
        self.assertLessEqual(expected.items(), settings(match).items())
        self.assertRegex(container(match)["image"], "^picas@sha256:")
        self.assertEqual(match["spec"]["replicas"], 3)
        self.assertNotIn("HorizontalPodAutoscaler/picas-match", objects)
        self.assertIn("NetworkPolicy/picas-extra-egress", objects)
        self.assertEqual(len(objects["Ingress/picas"]["spec"]["rules"]), 2)

        # Each service mounts exactly the secret files that its settings name.
        for deployment, count in ((lobby, 7), (match, 4)):
            sources = deployment["spec"]["template"]["spec"]["volumes"][0]["projected"]["sources"]
            mounted = {f"/run/secrets/picas/{item['path']}" for source in sources for item in source["secret"]["items"]}
            named = {value for value in settings(deployment).values() if value.startswith("/run/secrets/picas/")}
            self.assertEqual((mounted, len(mounted)), (named, count))

    def test_a_mistaken_value_is_refused_by_name(self):
        for flag, named in {
            "replicaCount=3": "replicaCount",
            "lobby.replicas=0": "lobby.replicas",
            "lobby.replicas=7": "maxReplicas",
            "route.kind=Gateway": "route.kind",
            "route.tlsSecretName=picas-tls": "route.kind=Ingress",
            "basePath=games": "basePath",
            "settings.GRACE=1s": "GRACE",
            "settings.PICAS_TOKEN_SECRET=hunter2": "PICAS_TOKEN_SECRET",
        }.items():
            with self.subTest(flag), self.assertRaisesRegex(Refused, named):
                helm(f"--set={flag}")


class Dashboards(unittest.TestCase):
    def test_every_query_reads_one_namespace(self):
        text = "".join(path.read_text() for path in (REPOSITORY / "deploy/grafana/dashboards").iterdir())
        queries = [json.loads(query) for query in re.findall(r'"expr": (".*?[^\\]")', text)]
        self.assertGreater(len(queries), 40)
        for query in queries:
            self.assertNotRegex(query, r'\b(picas|process)_\w+\b(?!\{namespace="\$namespace")')
