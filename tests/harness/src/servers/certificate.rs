//! A private certificate authority.

use std::fs;
use std::path::{Path, PathBuf};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

/// Writes a new authority's `ca.pem` into `dir`, and returns its path. Beside it go `server.pem`
/// and `server.key`, which it has signed for `host` alone.
pub fn certificate_authority(dir: &Path, host: &str) -> PathBuf {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Picas test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();

    let key = KeyPair::generate().unwrap();
    let server = CertificateParams::new([host.to_owned()]).unwrap();
    let server = server.signed_by(&key, &authority).unwrap();

    fs::write(dir.join("server.key"), key.serialize_pem()).unwrap();
    fs::write(dir.join("server.pem"), server.pem()).unwrap();
    fs::write(dir.join("ca.pem"), authority.pem()).unwrap();
    dir.join("ca.pem")
}
