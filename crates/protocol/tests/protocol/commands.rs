//! What a client may send, and what is refused.

use picas_protocol::{Command, Digits, ErrorCode, Format, Level, MatchId, Phrase, Request, Terms};
use picas_rules::InvalidTerms;
use serde_json::{Value, json};

const TERMS: Terms =
    Terms { length: 5, repeats: true, format: Format::Positional, clock_ms: 300_000, rated: false };

/// One of each command, with its exact form.
pub fn examples() -> Vec<(Value, Command)> {
    let terms = json!({"length": 5, "repeats": true, "format": "positional", "clock_ms": 300_000});
    let (id, code) = (|| "m".to_owned(), || Digits("00417".into()));
    vec![
        (json!({"type": "hello", "token": "t"}), Command::Hello { token: "t".into() }),
        (json!({"type": "ping"}), Command::Ping),
        (
            json!({"type": "offer", "terms": terms, "private": true}),
            Command::Offer { terms: TERMS, private: true },
        ),
        (json!({"type": "cancel", "offer": "m"}), Command::Cancel { offer: id() }),
        (json!({"type": "accept", "offer": "m"}), Command::Accept { offer: id() }),
        (json!({"type": "seek", "terms": terms}), Command::Seek { terms: TERMS }),
        (
            json!({"type": "challenge", "player": "m", "terms": terms}),
            Command::Challenge { player: id(), terms: TERMS },
        ),
        (
            json!({"type": "decline_challenge", "offer": "m"}),
            Command::DeclineChallenge { offer: id() },
        ),
        (
            json!({"type": "say", "match": "m", "phrase": "good_game"}),
            Command::Say { r#match: id(), phrase: Phrase::GoodGame },
        ),
        (json!({"type": "unseek"}), Command::Unseek),
        (
            json!({"type": "practice", "terms": terms, "level": "hard"}),
            Command::Practice { terms: TERMS, level: Level::Hard, keep_seek: false },
        ),
        (
            json!({"type": "ready", "match": "m", "secret": "00417"}),
            Command::Ready { r#match: id(), secret: code() },
        ),
        (
            json!({"type": "guess", "match": "m", "index": 3, "digits": "00417"}),
            Command::Guess { r#match: id(), index: 3, digits: code() },
        ),
        (json!({"type": "resign", "match": "m"}), Command::Resign { r#match: id() }),
        (json!({"type": "rematch", "match": "m"}), Command::Rematch { r#match: id() }),
        (json!({"type": "decline", "match": "m"}), Command::Decline { r#match: id() }),
        (json!({"type": "watch", "match": "m"}), Command::Watch { r#match: id() }),
        (json!({"type": "unwatch", "match": "m"}), Command::Unwatch { r#match: id() }),
        (json!({"type": "join", "tournament": "m"}), Command::Join { tournament: id() }),
        (json!({"type": "leave", "tournament": "m"}), Command::Leave { tournament: id() }),
    ]
}

#[test]
fn every_command_has_its_exact_form_with_an_id_or_without() {
    for (mut frame, command) in examples() {
        for id in [None, Some(7), Some(0), Some(-1), Some(i64::MAX)] {
            if let Some(id) = id {
                frame["id"] = id.into();
            }
            let request = Request { id, command: command.clone() };
            assert_eq!(serde_json::to_value(&request).unwrap(), frame);
            assert_eq!(Request::parse(&frame.to_string()), Ok(request));
        }
    }
}

#[test]
fn optional_fields_have_defaults_and_unknown_ones_are_ignored() {
    let text = r#"{"type":"offer","later":[1],
        "terms":{"length":5,"repeats":true,"format":"positional","clock_ms":300000,"later":1}}"#;
    let command = Command::Offer { terms: TERMS, private: false };
    assert_eq!(Request::parse(text), Ok(Request { id: None, command }));
}

#[test]
fn a_bad_message_echoes_its_id_whenever_one_can_be_read() {
    for (text, id) in [
        ("", None),
        ("ping", None),
        ("[]", None),
        (r#"["ping"]"#, None),
        ("null", None),
        (r#"{"type":"ping","id":7"#, None),
        (r#"{"type":"ping"} {"type":"ping"}"#, None),
        (r#"{"type":"ping","id":"7"}"#, None),
        (r#"{"type":"ping","id":7.5}"#, None),
        (r#"{"id":7}"#, Some(7)),
        (r#"{"type":"dance","id":7}"#, Some(7)),
        (r#"{"type":"PING","id":7}"#, Some(7)),
        (r#"{"type":1,"id":7}"#, Some(7)),
        (r#"{"type":null,"id":7}"#, Some(7)),
        (r#"{"type":"hello","id":7}"#, Some(7)),
        (r#"{"type":"resign","match":5,"id":7}"#, Some(7)),
        (r#"{"type":"ready","match":"m","secret":null,"id":7}"#, Some(7)),
        (r#"{"type":"guess","match":"m","digits":"1234","id":7}"#, Some(7)),
        (r#"{"type":"guess","match":"m","index":-1,"digits":"1234","id":7}"#, Some(7)),
        (r#"{"type":"guess","match":"m","index":"0","digits":"1234","id":7}"#, Some(7)),
        (r#"{"type":"offer","terms":{"length":"4"},"id":7}"#, Some(7)),
    ] {
        let (echoed, failure) = Request::parse(text).expect_err(text);
        assert_eq!((echoed, failure.code), (id, ErrorCode::BadMessage), "{text}");
    }
}

#[test]
fn a_number_for_a_code_is_told_of_leading_zeros_and_is_not_quoted() {
    for text in [
        r#"{"type":"ready","match":"m","secret":90417}"#,
        r#"{"type":"guess","match":"m","index":0,"digits":90417}"#,
    ] {
        let (_, failure) = Request::parse(text).unwrap_err();
        assert_eq!(failure.code, ErrorCode::BadMessage);
        assert!(failure.message.contains("leading zeros"), "{failure}");
        assert!(!failure.message.contains("90417"), "{failure}");
    }
}

#[test]
fn a_command_does_not_print_its_code() {
    let request = Request::parse(r#"{"type":"ready","match":"m","secret":"90417"}"#).unwrap();
    assert!(!format!("{request:?}").contains("90417"));
}

#[test]
fn well_typed_terms_out_of_range_are_read_and_then_refused() {
    for (field, value, refusal) in [
        ("length", json!(3), InvalidTerms::Length),
        ("length", json!(-4), InvalidTerms::Length),
        ("length", json!(260), InvalidTerms::Length),
        ("format", json!("colours"), InvalidTerms::Format),
        ("clock_ms", json!(4_999), InvalidTerms::Clock),
        ("clock_ms", json!(-1), InvalidTerms::Clock),
        ("clock_ms", json!(i64::MAX), InvalidTerms::Clock),
    ] {
        let mut frame = json!({"type": "offer", "terms": TERMS});
        frame["terms"][field] = value;
        let Command::Offer { terms, .. } = Request::parse(&frame.to_string()).unwrap().command
        else {
            panic!("{frame} is an offer");
        };
        assert_eq!(picas_rules::Terms::try_from(terms), Err(refusal), "{frame}");
    }
}

#[test]
fn an_id_is_22_random_letters_and_digits() {
    let id = MatchId::random(&mut rand::rng());
    assert_ne!(id, MatchId::random(&mut rand::rng()));
    assert_eq!(id.to_string().parse(), Ok(id));
    for text in ["", "short", &"a".repeat(23), &"é".repeat(11), &"{".repeat(22)] {
        assert!(text.parse::<MatchId>().is_err(), "{text}");
    }
}
