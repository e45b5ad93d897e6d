use std::sync::{Arc, LazyLock};

use rustls::{ClientConfig, RootCertStore};

/// The TLS configuration that trusts the system's certificate authorities, or those in
/// `SSL_CERT_FILE`. It is built once, on first use.
static CONFIG: LazyLock<Arc<ClientConfig>> =
    LazyLock::new(|| trusting(rustls_native_certs::load_native_certs().certs));

/// Returns the TLS configuration for a URL. An unencrypted URL gets one with no certificates, which
/// avoids the time it takes to load them.
pub(crate) fn config(url: &str) -> Arc<ClientConfig> {
    let is_secure = url.starts_with("https:") || url.starts_with("wss:");
    if is_secure { CONFIG.clone() } else { trusting(Vec::new()) }
}

fn trusting(authorities: Vec<rustls::pki_types::CertificateDer>) -> Arc<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(authorities);
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is quick to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    builder
        .expect("ring has the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth()
        .into()
}
