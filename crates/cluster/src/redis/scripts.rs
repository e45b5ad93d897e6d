//! The Lua scripts. Their `#!lua` line makes a full Redis refuse a write before it starts, and
//! never half way.

use std::sync::LazyLock;

use redis::{Cmd, Pipeline};

use super::address::Node;
use super::connection::{Connection, RESPONSE_TIMEOUT, text};
use super::keys::Keys;
use super::refusal;
use crate::store::{Slot, StoreError};

pub static APPEND: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/append.lua")));
pub static WRITE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/write.lua")));
pub static GET: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/get.lua")));
pub static ENDS: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/ends.lua")));
pub static CHECK: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/check.lua")));
static DENIED: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/denied.lua")));

/// Room for an append, so that the commonest command is allocated once.
const USUAL_ARGUMENTS: usize = 8;
const USUAL_BYTES: usize = 384;

pub struct Script {
    source: &'static str,
    sha: String,
}

impl Script {
    fn new(source: &'static str) -> Self {
        Self { source, sha: redis::Script::new(source).get_hash().into() }
    }

    /// The start of a call; its keys and then its arguments follow.
    pub fn call(&self, keys: usize) -> Cmd {
        let mut command = Cmd::with_capacity(USUAL_ARGUMENTS, USUAL_BYTES);
        command.arg("EVALSHA").arg(&self.sha).arg(keys);
        command
    }
}

/// Loads the scripts, and checks that the ACL lets them run to their end: none can roll back.
pub async fn load(connection: &mut Connection, node: &Node, keys: &Keys) -> Result<(), StoreError> {
    let mut commands = Pipeline::new();
    for script in [&APPEND, &WRITE, &GET, &ENDS, &CHECK, &DENIED] {
        commands.cmd("SCRIPT").arg("LOAD").arg(script.source);
    }
    commands.add_command(DENIED.call(0)).arg(keys.table(Slot::Lobby, "any"));
    let mut last = None;
    for reply in connection.send(&commands, RESPONSE_TIMEOUT).await? {
        last = Some(connection.accept(reply)?);
    }
    match last.as_ref().and_then(text) {
        Some(command) => Err(refusal::forbidden(node, &format!("{command} the prefix's keys"))),
        None => Ok(()),
    }
}
