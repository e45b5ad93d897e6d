//! The OpenAPI document.

use picas_protocol::http::Problem;
use picas_runtime::BasePath;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::operation::{Bearer, Operation, is_unit};

/// The document, while operations are being added to it.
pub struct Document {
    generator: SchemaGenerator,
    paths: Map<String, Value>,
}

impl Document {
    pub fn new() -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|settings| settings.definitions_path = "/components/schemas".into());
        Self { generator: settings.into_generator(), paths: Map::new() }
    }

    pub fn add<Q, B, A>(&mut self, operation: &Operation)
    where
        Q: JsonSchema + 'static,
        B: JsonSchema + 'static,
        A: JsonSchema + 'static,
    {
        let Operation { method, path, summary, status, bearer, header, media_type } = operation;
        let required = |name, place| json!({"name": name, "in": place, "required": true, "schema": {"type": "string"}});
        let in_path = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let mut parameters: Vec<_> = in_path.map(|name| required(name, "path")).collect();
        parameters.extend(header.map(|name| required(name, "header")));
        parameters.extend(self.in_query::<Q>());

        let mut answer = json!({"description": status.canonical_reason()});
        if !is_unit::<A>() {
            answer["content"] = self.content::<A>(media_type);
        }
        let refusal = json!({
            "description": "A refusal",
            "content": self.content::<Problem>("application/problem+json"),
        });
        let mut described = json!({
            "summary": summary,
            "parameters": parameters,
            "security": match bearer {
                Bearer::Nobody => json!([]),
                Bearer::PlayerIfAny => json!([{}, {"player": []}]),
                Bearer::Player | Bearer::PlayerEvenIfBanned => json!([{"player": []}]),
                Bearer::Operator => json!([{"operator": []}]),
                Bearer::PlayerOrOperator | Bearer::Moderator => json!([{"player": []}, {"operator": []}]),
            },
            "responses": {status.as_str(): answer, "default": refusal},
        });
        if !is_unit::<B>() {
            described["requestBody"] = json!({"content": self.content::<B>("application/json")});
        }
        let methods = self.paths.entry(format!("/api/v1{path}")).or_insert_with(|| json!({}));
        methods[method.as_str().to_lowercase()] = described;
    }

    pub fn finish(mut self, base_path: &BasePath) -> String {
        let bearer = |what| json!({"type": "http", "scheme": "bearer", "description": what});
        let mut document = json!({
            "openapi": "3.1.0",
            "info": {"title": "Picas", "version": "1"},
            "paths": self.paths,
            "components": {
                "schemas": self.generator.take_definitions(true),
                "securitySchemes": {
                    "player": bearer("A guest's or an account's token"),
                    "operator": bearer("One of the keys in PICAS_OPERATOR_KEY"),
                },
            },
        });
        if !base_path.is_root() {
            document["servers"] = json!([{"url": base_path.to_string()}]);
        }
        format!("{document:#}\n")
    }

    fn content<T: JsonSchema>(&mut self, media_type: &str) -> Value {
        json!({media_type: {"schema": self.generator.subschema_for::<T>()}})
    }

    fn in_query<Q: JsonSchema>(&mut self) -> Vec<Value> {
        let object = Q::json_schema(&mut self.generator).to_value();
        let describe = |(name, schema): (&String, &Value)| {
            let required =
                object["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
            json!({"name": name, "in": "query", "required": required, "schema": without_null(schema)})
        };
        object["properties"].as_object().into_iter().flatten().map(describe).collect()
    }
}

/// Removes `null` from an optional parameter's schema. A query string can't hold a null, so such a
/// parameter is simply left out.
fn without_null(schema: &Value) -> Value {
    let mut schema = schema.get("anyOf").map_or(schema, |choices| &choices[0]).clone();
    if let Some(first) = schema["type"].get(0).cloned() {
        schema["type"] = first;
    }
    schema
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_methods_on_one_path_are_both_described() {
        let mut document = Document::new();
        document.add::<(), (), ()>(&Operation::get("/thing", "Read it"));
        document.add::<(), (), ()>(&Operation::post("/thing", "Make one"));
        let document: Value = serde_json::from_str(&document.finish(&BasePath::default())).unwrap();
        let methods = &document["paths"]["/api/v1/thing"];
        assert_eq!(methods["get"]["summary"], "Read it");
        assert_eq!(methods["post"]["summary"], "Make one");
    }
}
