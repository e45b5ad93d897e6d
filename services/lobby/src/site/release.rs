//! The client's files, as one release has them.

use std::collections::BTreeMap;
use std::io::{Read, Write};

use actix_web::web::Bytes;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use include_dir::{Dir, File, include_dir};
use picas_cluster::record::encode;
use sha2::{Digest, Sha256};

static WEB: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/web");

pub struct Release {
    pub name: String,
    /// By path.
    pub files: BTreeMap<String, Asset>,
}

pub struct Asset {
    pub plain: Bytes,
    pub gzipped: Bytes,
}

impl Release {
    pub fn embedded() -> Self {
        let asset = |file: &'static File| {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
            let gzipped = encoder.write_all(file.contents()).and_then(|()| encoder.finish());
            let gzipped = gzipped.expect("writing to memory can't fail").into();
            (file.path().display().to_string(), Asset { plain: file.contents().into(), gzipped })
        };
        let files: BTreeMap<_, _> = files_in(&WEB).into_iter().map(asset).collect();
        let digest = files.iter().fold(Sha256::new(), |hash, (path, it)| {
            hash.chain_update(path).chain_update(&it.plain)
        });
        Self {
            name: digest.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect(),
            files,
        }
    }

    /// The stored form: a JSON object of each path's file, gzipped, in base64.
    pub fn pack(&self) -> String {
        encode(
            &self
                .files
                .iter()
                .map(|(path, it)| (path, BASE64.encode(&it.gzipped)))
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

pub fn template() -> &'static str {
    text_of("index.html")
}

/// The modules that `main.js` needs before it can run.
pub fn first_modules() -> Vec<String> {
    let (mut found, mut read) = (vec!["main.js".to_owned()], 0);
    while let Some(module) = found.get(read).cloned() {
        read += 1;
        // Prettier ends each static import with its path, at the end of a line that is no comment.
        let lines = text_of(&module)
            .lines()
            .filter(|line| line.starts_with("import ") || line.starts_with("} from "));
        for relative in lines.filter_map(|line| line.strip_suffix("\";")?.rsplit('"').next()) {
            let mut path: Vec<_> = module.split('/').collect();
            path.pop();
            for step in relative.split('/').filter(|&step| step != ".") {
                match step {
                    ".." => path.truncate(path.len().saturating_sub(1)),
                    step => path.push(step),
                }
            }
            let path = path.join("/");
            if !found.contains(&path) {
                found.push(path);
            }
        }
    }
    found.split_off(1)
}

fn text_of(path: &str) -> &'static str {
    WEB.get_file(path).and_then(File::contents_utf8).unwrap_or_default()
}

fn files_in(dir: &'static Dir<'static>) -> Vec<&'static File<'static>> {
    dir.files().chain(dir.dirs().flat_map(files_in)).collect()
}
