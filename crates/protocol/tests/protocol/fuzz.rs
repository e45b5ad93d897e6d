//! Seeded input that is arbitrary or nearly valid. `PICAS_TEST_SEED=N` replays a failure.

use picas_protocol::{Command, ErrorCode, MAX_MESSAGE_BYTES, Name, Request};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::commands::examples;

const ROUNDS: usize = 10_000;

fn seeded() -> StdRng {
    let seed = std::env::var("PICAS_TEST_SEED")
        .map_or_else(|_| rand::random(), |seed| seed.parse().unwrap());
    println!("replay with PICAS_TEST_SEED={seed}");
    StdRng::seed_from_u64(seed)
}

/// A frame must either be refused as `bad_message`, or parse to a request that is unchanged by
/// serializing and parsing it again.
fn check(text: &str) -> Result<Option<i64>, Option<i64>> {
    match Request::parse(text) {
        Ok(request) => {
            assert_eq!(
                Request::parse(&json!(request).to_string()).as_ref(),
                Ok(&request),
                "{text}"
            );
            match &request.command {
                Command::Offer { terms, .. } => _ = picas_rules::Terms::try_from(*terms),
                Command::Ready { secret: code, .. } | Command::Guess { digits: code, .. } => {
                    _ = code.0.parse::<picas_rules::Code>();
                }
                _ => {}
            }
            Ok(request.id)
        }
        Err((id, failure)) => {
            assert_eq!(failure.code, ErrorCode::BadMessage, "{text}");
            Err(id)
        }
    }
}

fn any_text(rng: &mut StdRng) -> String {
    let likely: Vec<char> =
        "{}[]\",:\\ \n\0-+.eE0189０９aeu\u{301}\u{200D}\u{202E}".chars().collect();
    let length = rng.random_range(0..40);
    let mut symbol =
        || if rng.random_bool(0.8) { *likely.choose(rng).unwrap() } else { rng.random() };
    (0..length).map(|_| symbol()).collect()
}

fn any_value(rng: &mut StdRng) -> Value {
    let text = any_text(rng);
    let values = json!([
        null,
        true,
        0,
        -1,
        4,
        1.5,
        1e300,
        u64::MAX,
        i64::MIN,
        "",
        "ping",
        text,
        [],
        [text],
        {}
    ]);
    values.as_array().unwrap().choose(rng).unwrap().clone()
}

#[test]
fn arbitrary_text_is_refused_or_read() {
    let mut rng = seeded();
    for _ in 0..ROUNDS {
        assert!(check(&any_text(&mut rng)).is_err());
    }
}

#[test]
fn a_command_with_a_few_bytes_changed_is_refused_or_read() {
    let (mut rng, examples) = (seeded(), examples());
    let mut read = 0;
    for _ in 0..ROUNDS {
        let mut bytes = examples.choose(&mut rng).unwrap().0.to_string().into_bytes();
        for _ in 0..rng.random_range(1..4) {
            let place = rng.random_range(0..bytes.len());
            match rng.random_range(0..3) {
                0 => bytes[place] = rng.random(),
                1 => bytes.insert(place, bytes[place]),
                _ => _ = bytes.remove(place),
            }
        }
        read += usize::from(check(&String::from_utf8_lossy(&bytes)).is_ok());
    }
    assert!((1..ROUNDS).contains(&read), "{read} of {ROUNDS} were read");
}

#[test]
fn a_command_with_one_field_changed_keeps_its_id() {
    let (mut rng, examples) = (seeded(), examples());
    for _ in 0..ROUNDS {
        let mut frame = examples.choose(&mut rng).unwrap().0.clone();
        let in_terms = frame.get("terms").is_some() && rng.random();
        let fields = if in_terms { &mut frame["terms"] } else { &mut frame };
        let fields = fields.as_object_mut().unwrap();
        let key = fields.keys().choose(&mut rng).unwrap().clone();
        match rng.random_bool(0.8) {
            true => fields.insert(key, any_value(&mut rng)),
            false => fields.remove(&key),
        };
        frame["id"] = 7.into();
        assert!(matches!(check(&frame.to_string()), Ok(Some(7)) | Err(Some(7))), "{frame}");
    }
}

#[test]
fn the_deepest_nesting_that_fits_in_a_message_is_refused() {
    let depth = MAX_MESSAGE_BYTES / 2 - 20;
    let nested = format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(check(&format!(r#"{{"type":"ready","secret":{nested}}}"#)).is_err());
}

#[test]
fn a_name_that_was_accepted_is_accepted_again_unchanged() {
    let mut rng = seeded();
    for name in (0..ROUNDS).filter_map(|_| Name::parse(&any_text(&mut rng)).ok()) {
        assert_eq!(Name::parse(name.as_str()).as_ref(), Ok(&name));
    }
}
