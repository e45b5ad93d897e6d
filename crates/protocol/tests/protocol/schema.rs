//! The published JSON Schema follows the types.

use std::collections::HashSet;

use std::path::Path;

use serde_json::Value;

use crate::commands::examples;

#[test]
fn the_published_schema_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/protocol.schema.json");
    let schema = picas_protocol::schema();
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(&path, format!("{schema:#}\n")).unwrap();
    }
    let published: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    assert!(
        published == schema,
        "docs/protocol.schema.json is out of date: run UPDATE_SCHEMA=1 cargo test -p picas-protocol"
    );
}

#[test]
fn the_schema_names_every_command_and_no_catch_all() {
    let schema = picas_protocol::schema();
    let variants = schema["$defs"]["Request"]["oneOf"].as_array().unwrap();
    let named: HashSet<_> =
        variants.iter().map(|variant| variant["properties"]["type"]["const"].clone()).collect();
    let sent: HashSet<_> = examples().iter().map(|(frame, _)| frame["type"].clone()).collect();
    assert_eq!(named, sent);
    assert!(!schema.to_string().contains("\"unknown\""));
}
