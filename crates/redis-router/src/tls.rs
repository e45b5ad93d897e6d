//! Sets up TLS for connections to Redis, and explains failed handshakes to the operator.

use std::cell::RefCell;
use std::io;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{CertificateError, ClientConfig, RootCertStore};
use tokio_rustls::TlsConnector;

use crate::Error::{self, Misconfigured, Unavailable};
use crate::address::{Address, Node};

type Cause = Box<dyn std::error::Error>;

static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots.into()
});

/// The PEM files for TLS. They are read again for each connection, so they can be renewed in place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TlsFiles {
    /// The certificates to trust in place of the system's.
    pub ca: Option<PathBuf>,
    /// The client's certificate, and then its private key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

pub struct Tls {
    files: TlsFiles,
    /// The files' contents when they were last read.
    contents: RefCell<Vec<Vec<u8>>>,
    /// It is kept while the files are unchanged, because it holds the sessions that can be resumed.
    last_good: RefCell<TlsConnector>,
}

impl Tls {
    /// Checks that the files can be used. Returns `None` if the URL asks for no TLS.
    pub fn new(address: &Address, files: TlsFiles) -> Result<Option<Self>, Error> {
        if address.tls {
            let contents = files.contents().into();
            return Ok(Some(Self { contents, last_good: files.connector()?.into(), files }));
        }
        // An operator who gives such a file expects encryption, so do not connect without it.
        let why = "a Redis CA file or client certificate needs a URL that starts with rediss";
        if files == TlsFiles::default() { Ok(None) } else { Err(Misconfigured(why.into())) }
    }

    /// If the files can't be used now, as when only one of a pair has been replaced, their last
    /// usable contents are.
    pub fn connector(&self) -> TlsConnector {
        let earlier = self.contents.replace(self.files.contents());
        if earlier != *self.contents.borrow() {
            match self.files.connector() {
                Ok(connector) => *self.last_good.borrow_mut() = connector,
                Err(error) => tracing::warn!(%error, "keeping the earlier TLS files for Redis"),
            }
        }
        self.last_good.borrow().clone()
    }
}

impl TlsFiles {
    fn contents(&self) -> Vec<Vec<u8>> {
        let identity = self.identity.iter().flat_map(|(certificate, key)| [certificate, key]);
        self.ca.iter().chain(identity).map(|file| std::fs::read(file).unwrap_or_default()).collect()
    }

    fn connector(&self) -> Result<TlsConnector, Error> {
        let roots = match &self.ca {
            Some(file) => private_roots(file).map_err(unusable("CA file", file))?.into(),
            None => SYSTEM_ROOTS.clone(),
        };
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is quick to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Misconfigured(format!("cannot set up TLS: {error}")))?
            .with_root_certificates(roots);
        let config = match &self.identity {
            Some((certificate, key)) => {
                let chain = certificates(certificate)
                    .map_err(unusable("client certificate", certificate))?;
                private_key(key)
                    .and_then(|key| Ok(builder.with_client_auth_cert(chain, key)?))
                    .map_err(unusable("client key", key))?
            }
            None => builder.with_no_client_auth(),
        };
        Ok(Arc::new(config).into())
    }
}

fn unusable(what: &str, file: &Path) -> impl FnOnce(Cause) -> Error {
    move |why| Misconfigured(format!("cannot use the Redis {what} {}: {why}", file.display()))
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, Cause> {
    let found: Vec<_> =
        CertificateDer::pem_slice_iter(&std::fs::read(file)?).collect::<Result<_, _>>()?;
    if found.is_empty() { Err("it holds no PEM certificate".into()) } else { Ok(found) }
}

fn private_key(file: &Path) -> Result<PrivateKeyDer<'static>, Cause> {
    PrivateKeyDer::from_pem_slice(&std::fs::read(file)?)
        .map_err(|_| "it holds no unencrypted PEM key".into())
}

fn private_roots(file: &Path) -> Result<RootCertStore, Cause> {
    let mut roots = RootCertStore::empty();
    for certificate in certificates(file)? {
        roots.add(certificate)?;
    }
    Ok(roots)
}

/// The names for which a server's certificate may be, in the order in which they are tried.
///
/// Redis announces its servers by IP address, while a managed service's certificate names only the
/// host in the URL. So a server that Redis has announced may show a certificate for either.
pub fn server_names(address: &Address, node: &Node) -> Vec<ServerName<'static>> {
    let is_ip = |node: &Node| node.host.parse::<IpAddr>().is_ok();
    let is_announced = is_ip(node) && !address.nodes.contains(node);
    let in_url = address.nodes.iter().filter(|seed| is_announced && !is_ip(seed));
    let mut names: Vec<_> =
        in_url.chain([node]).filter_map(|node| node.host.to_string().try_into().ok()).collect();
    names.dedup();
    names
}

pub fn is_wrong_name(error: &io::Error) -> bool {
    use CertificateError::{NotValidForName, NotValidForNameContext};
    matches!(
        error.get_ref().and_then(|cause| cause.downcast_ref()),
        Some(rustls::Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }))
    )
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
