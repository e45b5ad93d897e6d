//! Seeded damage to JSON. `PICAS_TEST_SEED=N` replays a failure.

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

pub const ROUNDS: usize = 10_000;

pub fn seeded() -> StdRng {
    let seed =
        std::env::var("PICAS_TEST_SEED").map_or(rand::random(), |text| text.parse().unwrap());
    println!("replay with PICAS_TEST_SEED={seed}");
    StdRng::seed_from_u64(seed)
}

/// Arbitrary bytes, or the text with one byte or one value changed.
pub fn mutate(rng: &mut StdRng, text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    match (rng.random_range(0..6), serde_json::from_str(text)) {
        (0, _) => rng.fill(&mut bytes[..]),
        (1, _) | (_, Err(_)) => bytes[rng.random_range(0..text.len())] = rng.random(),
        (_, Ok(mut value)) => {
            replace_a_value(rng, &mut value);
            return value.to_string();
        }
    }
    String::from_utf8_lossy(&bytes).into()
}

fn replace_a_value(rng: &mut StdRng, value: &mut Value) {
    let goes_deeper = rng.random_bool(0.95);
    let inner = match value {
        Value::Array(items) if goes_deeper => items.iter_mut().choose(rng),
        Value::Object(fields) if goes_deeper => fields.values_mut().choose(rng),
        _ => None,
    };
    if let Some(inner) = inner {
        return replace_a_value(rng, inner);
    }
    let odd = json!([
        0,
        1,
        2,
        -1,
        i64::MAX,
        i64::MIN,
        u64::MAX,
        0.5,
        null,
        true,
        "",
        "01234",
        "1111",
        "ñ",
        [],
        {}
    ]);
    *value = odd.as_array().unwrap().choose(rng).unwrap().clone();
}
