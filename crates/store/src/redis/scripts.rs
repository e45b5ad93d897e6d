//! The store's Lua scripts. Every call names a key, because some managed services require one.
//!
//! The scripts that write have the flag `allow-oom`, so they run even when Redis is above its
//! `maxmemory`. Otherwise no match could end and no result could be recorded, and so no memory would
//! ever be freed. The lobby bounds the excess, by starting no match while Redis is full.

use std::rc::Rc;
use std::sync::LazyLock;

use picas_redis_router::{Script, Scripts};

use super::keys::Keys;

pub static APPEND: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/append.lua")));
pub static WRITE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/write.lua")));
pub static GET: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/get.lua")));
pub static ENDS: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/ends.lua")));
pub static CHECK: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/check.lua")));
pub static ROOM: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("lua/room.lua")));
static ACL_CHECK: LazyLock<Script> =
    LazyLock::new(|| Script::new(include_str!("lua/acl_check.lua")));

pub fn all(keys: Rc<Keys>) -> Scripts {
    let acl_check = Box::new(move |tag| {
        let mut command = ACL_CHECK.call(1);
        command.arg(keys.check(tag));
        command
    });
    Scripts { all: vec![&*APPEND, &*WRITE, &*GET, &*ENDS, &*CHECK, &*ROOM, &*ACL_CHECK], acl_check }
}
