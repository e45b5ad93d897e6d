//! The client's files for one release, ready to serve and to store.

use std::collections::BTreeMap;
use std::io::Read;

use actix_web::web::Bytes;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use flate2::Compression;
use flate2::read::GzDecoder;
use include_dir::{Dir, File, include_dir};
use picas_cluster::record::encode;
use sha2::{Digest, Sha256};

use super::minify::{minify, minify_script};
use crate::compression::gzip;

static WEB: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/web");

pub struct Release {
    /// A hash of all the files, which is part of their URLs.
    pub name: String,
    /// The files, by path.
    pub files: BTreeMap<String, Asset>,
}

pub struct Asset {
    pub plain: Bytes,
    pub gzipped: Bytes,
}

impl Asset {
    fn new(path: &str, contents: &'static [u8]) -> Self {
        let plain: Bytes = match path.rsplit('.').next() {
            Some("js") => minify_script(source(path)).into(),
            Some("css") => minify(source(path)).into(),
            _ => contents.into(),
        };
        Self { gzipped: gzip(&plain, Compression::best()), plain }
    }
}

impl Release {
    /// The release that this binary contains. Type declarations are not part of it.
    pub fn embedded() -> Self {
        let files: BTreeMap<_, _> = files_in(&WEB)
            .into_iter()
            .map(|file| (path_of(file), file.contents()))
            .filter(|(path, _)| !path.ends_with(".d.ts"))
            .map(|(path, contents)| (path.clone(), Asset::new(&path, contents)))
            .collect();
        let digest = files.iter().fold(Sha256::new(), |hash, (path, asset)| {
            hash.chain_update(path).chain_update(&asset.plain)
        });
        Self {
            name: digest.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect(),
            files,
        }
    }

    /// Returns the stored form: a JSON object that maps each path to its gzipped file in base64.
    pub fn pack(&self) -> String {
        encode(
            &self
                .files
                .iter()
                .map(|(path, asset)| (path, BASE64.encode(&asset.gzipped)))
                .collect::<BTreeMap<_, _>>(),
        )
    }

    pub fn unpack(name: &str, packed: &str) -> Option<Self> {
        let asset = |(path, text): (String, String)| {
            let (gzipped, mut plain) = (BASE64.decode(text).ok()?, Vec::new());
            GzDecoder::new(&gzipped[..]).read_to_end(&mut plain).ok()?;
            Some((path, Asset { plain: plain.into(), gzipped: gzipped.into() }))
        };
        let files = serde_json::from_str::<BTreeMap<String, String>>(packed).ok()?;
        Some(Self {
            name: name.into(),
            files: files.into_iter().map(asset).collect::<Option<_>>()?,
        })
    }
}

/// The text of an embedded file as it was written, or nothing if there is no such file.
pub fn source(path: &str) -> &'static str {
    WEB.get_file(path).and_then(File::contents_utf8).unwrap_or_default()
}

/// The paths of the embedded files under a folder.
pub fn sources_in(folder: &str) -> impl Iterator<Item = String> + use<> {
    WEB.get_dir(folder).into_iter().flat_map(files_in).map(path_of)
}

fn path_of(file: &File) -> String {
    file.path().display().to_string()
}

fn files_in(dir: &'static Dir<'static>) -> Vec<&'static File<'static>> {
    dir.files().chain(dir.dirs().flat_map(files_in)).collect()
}
