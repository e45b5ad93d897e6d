//! Opens the store that a tool works on: Redis, or the data folder of a `picas serve`.

use std::path::PathBuf;

use clap::Args;
use picas_cluster::ClusterInspector;
use picas_store::{Backend, Store};
use picas_store::{embedded, redis};

use crate::store_flags::RedisFlags;

// The flags that tell a tool which store to work on.
#[derive(Args)]
pub struct Target {
    #[command(flatten)]
    pub redis: RedisFlags,
    /// Without --redis: the folder of the embedded store. Its server may be running
    #[arg(long, env = "PICAS_DATA_DIR", value_name = "DIR", default_value = "picas-data")]
    pub data_dir: PathBuf,
}

impl Target {
    pub fn open(&self) -> Result<Backend, String> {
        match self.redis.settings()? {
            Some(settings) => redis::connect(settings).map_err(|cause| cause.to_string()),
            None => embedded::open_existing(&self.data_dir).map_err(|cause| cause.to_string()),
        }
    }
}

/// Returns an inspector for the cluster. It fails if no node has ever used the store, because that
/// usually means a mistyped key prefix or database number.
pub async fn inspect(store: &dyn Store) -> Result<ClusterInspector<'_>, String> {
    let never_used = "no Picas has used this store: check the URL and --key-prefix";
    ClusterInspector::new(store).await.map_err(|cause| cause.to_string())?.ok_or(never_used.into())
}
