//! Sets up TLS for connections to Redis, and explains failed handshakes to the operator.

use std::io;
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{CertificateError, ClientConfig, RootCertStore};
use tokio_rustls::TlsConnector;

use crate::Error::{self, Misconfigured, Unavailable};
use crate::address::Node;

pub fn connector(tls: bool, ca_file: Option<&Path>) -> Result<Option<TlsConnector>, Error> {
    let roots = match (tls, ca_file) {
        (false, None) => return Ok(None),
        // An operator who sets a CA file expects encryption, so do not silently connect without it.
        (false, Some(_)) => {
            return Err(Misconfigured(
                "a Redis CA file needs a URL that starts with rediss".into(),
            ));
        }
        (true, Some(file)) => private_roots(file).map_err(|why| {
            Misconfigured(format!("cannot use the Redis CA file {}: {why}", file.display()))
        })?,
        (true, None) => {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            roots
        }
    };
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is quick to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| Misconfigured(format!("cannot set up TLS: {error}")))?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(Some(Arc::new(config).into()))
}

fn private_roots(file: &Path) -> Result<RootCertStore, Box<dyn std::error::Error>> {
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(&std::fs::read(file)?) {
        roots.add(certificate?)?;
    }
    if roots.is_empty() { Err("it holds no PEM certificate".into()) } else { Ok(roots) }
}

pub fn explain(node: &Node, error: &io::Error) -> Error {
    match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::BadSignature,
        )) => Misconfigured(format!(
            "the certificate of Redis at {node} is not trusted; set the Redis CA file to its issuer"
        )),
        Some(rustls::Error::InvalidCertificate(why)) => {
            Misconfigured(format!("Redis at {node} needs another certificate: {why}"))
        }
        Some(rustls::Error::InvalidMessage(_)) => Misconfigured(format!(
            "Redis at {node} does not speak TLS; start the URL with redis, not rediss"
        )),
        _ => Unavailable(format!("no TLS handshake with Redis at {node}: {error}")),
    }
}
