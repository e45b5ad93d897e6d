apiVersion: v2
name: picas
description: A server for a two-player code-breaking duel, whose matches outlive any crash
type: application
# Both are the version in Cargo.toml, which tests/deploy/run checks.
version: 0.1.0
appVersion: 0.1.0
# The suffix admits the versions that cloud providers report, such as 1.30.4-gke.1.
kubeVersion: ">=1.30.0-0"
