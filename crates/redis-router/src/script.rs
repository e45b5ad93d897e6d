//! Lua scripts, which every connection loads before its first call.

use redis::{Cmd, Pipeline};

use crate::address::Node;
use crate::connection::{Connection, RESPONSE_TIMEOUT, text};
use crate::{Error, rejection};

/// Room for a small call, so that it is allocated once.
const USUAL_ARGUMENTS: usize = 8;
const USUAL_BYTES: usize = 384;

pub struct Script {
    source: &'static str,
    sha: String,
}

impl Script {
    pub fn new(source: &'static str) -> Self {
        Self { source, sha: redis::Script::new(source).get_hash().into() }
    }

    /// The start of a call; its keys and then its arguments follow.
    pub fn call(&self, keys: usize) -> Cmd {
        let mut command = Cmd::with_capacity(USUAL_ARGUMENTS, USUAL_BYTES);
        command.arg("EVALSHA").arg(&self.sha).arg(keys);
        command
    }
}

pub struct Scripts {
    pub all: Vec<&'static Script>,
    /// A call that answers with the name of a command that the scripts need and the ACL denies, if
    /// there is one. A script can't roll back, so it must not be stopped half way.
    pub acl_check: Cmd,
}

impl Scripts {
    pub(crate) async fn load(&self, connection: &mut Connection, node: &Node) -> Result<(), Error> {
        let mut commands = Pipeline::new();
        for script in &self.all {
            commands.cmd("SCRIPT").arg("LOAD").arg(script.source);
        }
        commands.add_command(self.acl_check.clone());
        let mut last = None;
        for reply in connection.send(&commands, RESPONSE_TIMEOUT).await? {
            last = Some(connection.accept(reply)?);
        }
        match last.as_ref().and_then(text) {
            Some(command) => {
                Err(rejection::forbidden(node, &format!("{command} the prefix's keys")))
            }
            None => Ok(()),
        }
    }
}
