//! The HTTP client with which the lobby calls the host platform.

use std::error::Error;
use std::sync::Arc;

use reqwest::ClientBuilder;
use rustls::{ClientConfig, RootCertStore};
use tokio::task::spawn_blocking;

/// A client for this URL, which trusts the system's certificates.
pub(crate) async fn builder(url: &str) -> Result<ClientBuilder, Box<dyn Error + Send + Sync>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(
        spawn_blocking(rustls_native_certs::load_native_certs).await?.certs,
    );
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is quick to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(reqwest::Client::builder()
        .tls_backend_preconfigured(tls)
        .https_only(url.starts_with("https:"))
        .user_agent("picas"))
}

/// Formats an error with its chain of sources. reqwest's own message says only that the request
/// failed, and the sources say why.
pub(crate) fn with_causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
