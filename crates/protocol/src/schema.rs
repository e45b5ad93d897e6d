use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::{Message, Request};

/// The JSON Schema of every WebSocket frame, in either direction. HTTP bodies are described in the
/// lobby's OpenAPI document.
pub fn schema() -> Value {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let frames = [generator.subschema_for::<Request>(), generator.subschema_for::<Message>()];
    json!({
        "$schema": generator.settings().meta_schema,
        "title": "Picas protocol, version 1",
        "anyOf": frames,
        "$defs": generator.take_definitions(true),
    })
}
