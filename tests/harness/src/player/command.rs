//! The commands that start a match, as JSON.

use serde_json::{Value, json};

pub fn hello(token: &str) -> Value {
    json!({"type": "hello", "token": token})
}

pub fn offer(terms: &Value) -> Value {
    json!({"type": "offer", "terms": terms})
}

pub fn private_offer(terms: &Value) -> Value {
    json!({"type": "offer", "terms": terms, "private": true})
}

pub fn accept(offer: &str) -> Value {
    json!({"type": "accept", "offer": offer})
}

pub fn ready(id: &str, secret: &str) -> Value {
    json!({"type": "ready", "match": id, "secret": secret})
}
