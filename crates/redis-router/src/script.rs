//! Lua scripts, which each pipeline loads into its server when it connects.

use redis::{Cmd, Pipeline};

use crate::address::Node;
use crate::connection::{Connection, text};
use crate::timeout::RESPONSE_TIMEOUT;
use crate::{Error, rejection};

/// The initial capacity of a script call, chosen so that a typical call needs no reallocation.
const USUAL_ARGUMENTS: usize = 8;
const USUAL_BYTES: usize = 384;

/// A Lua script, with the SHA-1 hash by which `EVALSHA` calls it.
pub struct Script {
    source: &'static str,
    sha: String,
}

impl Script {
    pub fn new(source: &'static str) -> Self {
        Self { source, sha: redis::Script::new(source).get_hash().into() }
    }

    /// Starts an `EVALSHA` command for a call with this many keys. The caller appends the keys, and
    /// then the arguments.
    pub fn call(&self, keys: usize) -> Cmd {
        let mut command = Cmd::with_capacity(USUAL_ARGUMENTS, USUAL_BYTES);
        command.arg("EVALSHA").arg(&self.sha).arg(keys);
        command
    }
}

/// All the Lua scripts that a client may call, and a check that its Redis user may run them.
pub struct Scripts {
    pub all: Vec<&'static Script>,
    /// Builds a command that is run on each new connection, with a key that has the given hash tag.
    /// If the ACL denies any command that the scripts use, it must reply with that command's name.
    ///
    /// This is checked up front because Redis does not roll back a script that fails half way.
    pub acl_check: Box<dyn Fn(u32) -> Cmd>,
}

impl Scripts {
    pub(crate) async fn load(&self, connection: &mut Connection) -> Result<(), Error> {
        let mut commands = Pipeline::new();
        for script in &self.all {
            commands.cmd("SCRIPT").arg("LOAD").arg(script.source);
        }
        let replies = connection.send(&commands, RESPONSE_TIMEOUT).await?;
        replies.into_iter().try_for_each(|reply| connection.check_reply(reply).map(drop))
    }

    /// `tag` must hash to one of the server's slots. If the server can't serve that slot just now,
    /// the check is left out, so that it never keeps the server's other slots from being used.
    pub(crate) async fn check_acl(
        &self,
        connection: &mut Connection,
        node: &Node,
        tag: u32,
    ) -> Result<(), Error> {
        let reply = connection.send_one(&(self.acl_check)(tag)).await?;
        match connection.check_reply(reply).as_ref().map(text) {
            Ok(Some(command)) => {
                Err(rejection::forbidden(node, &format!("{command} the prefix's keys")))
            }
            Err(refusal @ Error::Misconfigured(_)) => Err(refusal.clone()),
            Ok(None) | Err(Error::Unavailable(_)) => Ok(()),
        }
    }
}
