//! The two binaries, and how a node goes from one to the other.

use std::fmt;
use std::path::PathBuf;

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::http::request;
use picas_harness::process::{Process, Signal, binary};
use picas_harness::wait::eventually;
use serde_json::Value;

/// How many nodes of each service a cluster has.
pub const NODES: usize = 2;

#[derive(Clone, Copy)]
pub enum Release {
    /// The last release.
    Old,
    /// This tree.
    New,
}

impl Release {
    pub fn other(self) -> Self {
        match self {
            Self::Old => Self::New,
            Self::New => Self::Old,
        }
    }

    pub fn binary(self) -> PathBuf {
        match self {
            Self::Old => std::env::var_os("PICAS_RELEASED_BIN")
                .and_then(|path| PathBuf::from(path).canonicalize().ok())
                .expect("PICAS_RELEASED_BIN names no file: start this with tests/upgrade/run"),
            Self::New => binary(),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Old => "old",
            Self::New => "new",
        })
    }
}

/// Removes fields that the last release lacks, and checks that they said nothing.
pub fn remove_unset(object: &mut Value, fields: &[&str]) {
    for field in fields {
        let value = object.as_object_mut().expect("an object").remove(*field);
        assert!(
            matches!(value, None | Some(Value::Null | Value::Bool(false))),
            "{field}: {value:?}"
        );
    }
}

/// A cluster whose lobbies are of the same release as its match nodes.
pub fn plan(matches: Release, presence: Release) -> DeploymentBuilder {
    DeploymentBuilder::new(Shape::Cluster { lobbies: NODES, presences: NODES, matches: NODES })
        .binary("lobby", matches.binary())
        .binary("match", matches.binary())
        .binary("presence", presence.binary())
}

/// Drains a node, and starts a release in its place, on the same ports.
pub async fn replace(node: &mut Process, release: Release) {
    drain(node).await;
    node.restart_as(&release.binary()).await;
}

/// Sends SIGTERM, and waits for a clean exit.
pub async fn drain(node: &mut Process) {
    assert_all_was_readable(node).await;
    node.signal(Signal::SIGTERM);
    // A node's counters end with it, so they are read for as long as it answers.
    eventually("the node to drain", async || {
        if let Ok(response) = request("GET", &node.admin_url("/metrics")).send().await
            && let Ok(metrics) = response.text().await
        {
            assert_none_unreadable(node, &metrics);
        }
        (!node.is_running()).then_some(())
    })
    .await;
    assert!(node.exit().await.success(), "a {} node failed to drain", node.command());
}

/// Sends SIGKILL, once the node's counters have been read.
pub async fn kill(node: &mut Process) {
    assert_all_was_readable(node).await;
    node.kill().await;
}

/// Checks the counters of the nodes that are still running, at the end of a test.
pub async fn assert_every_node_could_read(picas: &Deployment) {
    for node in picas.processes() {
        assert_all_was_readable(node).await;
    }
}

async fn assert_all_was_readable(node: &Process) {
    assert_none_unreadable(node, &node.metrics().await);
}

fn assert_none_unreadable(node: &Process, metrics: &str) {
    let series: Vec<_> =
        metrics.lines().filter(|line| line.starts_with("picas_unreadable_total{")).collect();
    assert!(
        !series.is_empty() && series.iter().all(|line| line.ends_with(" 0")),
        "a {} node must report that nothing was unreadable: {series:?}",
        node.command()
    );
}
