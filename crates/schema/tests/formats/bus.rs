use picas_schema::message::{ToLobby, ToMatch, ToPresence};
use rand::seq::IndexedRandom;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::mutation::{ROUNDS, mutate, seeded};

/// Each message, after the service that it is for.
fn samples() -> Vec<(&'static str, &'static str)> {
    include_str!("bus-1.txt").lines().map(|line| line.split_once(' ').unwrap()).collect()
}

/// Reads a message and writes it again.
fn relay(service: &str, text: &str) -> serde_json::Result<String> {
    fn through<M: Serialize + DeserializeOwned>(text: &str) -> serde_json::Result<String> {
        serde_json::to_string(&serde_json::from_str::<M>(text)?)
    }
    match service {
        "match" => through::<ToMatch>(text),
        "presence" => through::<ToPresence>(text),
        _ => through::<ToLobby>(text),
    }
}

#[test]
fn messages_of_format_1_are_read_and_still_written_so() {
    for (service, text) in samples() {
        assert_eq!(relay(service, text).unwrap(), text);
    }
}

#[test]
fn a_damaged_message_is_refused_or_read() {
    let (mut rng, samples) = (seeded(), samples());
    let mut read = 0;
    for _ in 0..ROUNDS {
        let (service, text) = samples.choose(&mut rng).unwrap();
        if let Ok(written) = relay(service, &mutate(&mut rng, text)) {
            read += 1;
            assert_eq!(relay(service, &written).unwrap(), written);
        }
    }
    assert!((ROUNDS / 20..ROUNDS).contains(&read), "{read} of {ROUNDS} were read");
}
