//! The store's Lua scripts. Each begins with a `#!lua` line, which makes a Redis that is out of
//! memory reject a writing script before it starts, instead of failing half way through.

use std::sync::LazyLock;

use picas_redis_router::{Script, Scripts};

use super::keys::Keys;
use crate::Slot;

pub static APPEND: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/append.lua")));
pub static WRITE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/write.lua")));
pub static GET: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/get.lua")));
pub static ENDS: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/ends.lua")));
pub static CHECK: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/check.lua")));
static ACL_CHECK: LazyLock<Script> =
    LazyLock::new(|| Script::new(include_str!("lua/acl_check.lua")));

pub fn all(keys: &Keys) -> Scripts {
    let mut acl_check = ACL_CHECK.call(0);
    acl_check.arg(keys.table(Slot::Lobby, "any"));
    Scripts { all: vec![&*APPEND, &*WRITE, &*GET, &*ENDS, &*CHECK, &*ACL_CHECK], acl_check }
}
