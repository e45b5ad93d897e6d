use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::{Message, Request, http, review};

/// The JSON Schema of every frame and body. The root accepts a frame in either direction.
pub fn schema() -> Value {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let frames = [generator.subschema_for::<Request>(), generator.subschema_for::<Message>()];
    generator.subschema_for::<http::NewGuest>();
    generator.subschema_for::<http::Credentials>();
    generator.subschema_for::<http::OfferPage>();
    generator.subschema_for::<http::RowPage>();
    generator.subschema_for::<http::Activity>();
    generator.subschema_for::<http::LiveMatches>();
    generator.subschema_for::<http::Rematch>();
    generator.subschema_for::<review::Review>();
    generator.subschema_for::<review::Timeline>();
    generator.subschema_for::<http::Problem>();
    json!({
        "$schema": generator.settings().meta_schema,
        "title": "Picas protocol, version 1",
        "anyOf": frames,
        "$defs": generator.take_definitions(true),
    })
}
