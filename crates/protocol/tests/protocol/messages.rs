//! What the server sends.

use picas_protocol::{Done, ErrorCode, Failure, Message, Name, Offer, Player, Reason, View};
use picas_rules::{self as rules, BySeat, Cause, Event, Format, Match, Millis, Outcome, Seat};
use serde_json::{Value, json};

const MATCH: &str = "MMMMMMMMMMMMMMMMMMMMMM";
const ANA: &str = "AAAAAAAAAAAAAAAAAAAAAA";
const BO: &str = "BBBBBBBBBBBBBBBBBBBBBB";

#[track_caller]
fn check(message: Message, frame: Value) {
    assert_eq!(serde_json::to_value(&message).unwrap(), frame);
    assert_eq!(serde_json::from_str::<Message>(&frame.to_string()).unwrap(), message);
}

fn players() -> BySeat<Player> {
    let player =
        |(id, name): (&str, &str)| Player::guest(id.parse().unwrap(), Name::parse(name).unwrap());
    BySeat([(ANA, "Ana"), (BO, "Bo")].map(player))
}

fn new_match(format: Format) -> Match {
    let terms = rules::Terms::new(5, true, format, Millis(300_000)).unwrap();
    Match::new(rules::Setup::new(terms, Millis(30_000), Seat::One))
}

fn tell(duel: &mut Match, now: i64, event: Event) -> Message {
    duel.apply(Millis(now), &event).unwrap();
    Message::event(MATCH.parse().unwrap(), &duel.announce(&event, Millis(now)).unwrap())
}

fn readied(seat: Seat, secret: &str) -> Event {
    let secret = rules::Secret::new(secret.parse().unwrap());
    Event::Readied { seat, secret, left: Millis(299_000) }
}

/// A match in which seat 1 has just made the first guess, and the message that told of it.
fn after_one_guess(format: Format) -> (Match, Message) {
    let mut duel = new_match(format);
    tell(&mut duel, 1_000, readied(Seat::Zero, "11234"));
    tell(&mut duel, 1_000, readied(Seat::One, "00417"));
    let code = "51111".parse().unwrap();
    let told =
        tell(&mut duel, 3_000, Event::Guessed { seat: Seat::One, code, left: Millis(297_000) });
    (duel, told)
}

#[test]
fn replies() {
    let id = MATCH.parse().unwrap();
    check(Message::Ok { id: 7, done: Done::default() }, json!({"type": "ok", "id": 7}));
    check(
        Message::Ok { id: 7, done: Done { r#match: Some(id), ..Done::default() } },
        json!({"type": "ok", "id": 7, "match": MATCH}),
    );
    check(
        Message::Ok { id: 7, done: Done { offer: Some(ANA.parse().unwrap()), ..Done::default() } },
        json!({"type": "ok", "id": 7, "offer": ANA}),
    );
    check(
        Message::Error { id: Some(7), failure: Failure::new(ErrorCode::NotYourTurn, "wait") },
        json!({"type": "error", "id": 7, "code": "not_your_turn", "message": "wait"}),
    );
    let failure =
        Failure { retry_after_ms: Some(50), ..Failure::new(ErrorCode::RateLimited, "no") };
    check(
        Message::Error { id: None, failure },
        json!({"type": "error", "code": "rate_limited", "message": "no", "retry_after_ms": 50}),
    );
}

#[test]
fn welcome_and_rematch_offered() {
    let (id, player) = (MATCH.parse().unwrap(), players()[Seat::Zero].clone());
    let terms = new_match(Format::Totals).setup().terms.into();
    let offers = vec![Offer {
        id: BO.parse().unwrap(),
        player: player.clone(),
        terms,
        private: true,
        away: false,
        to: None,
        expires_in_ms: None,
    }];
    check(
        Message::Welcome {
            player,
            r#match: None,
            last_match: Some(id),
            offers,
            seek: None,
            token: "t".into(),
        },
        json!({
            "type": "welcome", "player": {"id": ANA, "name": "Ana"},
            "match": null, "last_match": MATCH, "token": "t", "seek": null,
            "offers": [{
                "id": BO, "player": {"id": ANA, "name": "Ana"}, "private": true,
                "terms": {"length": 5, "repeats": true, "format": "totals", "clock_ms": 300_000},
            }],
        }),
    );
    check(
        Message::RematchOffered { r#match: id },
        json!({"type": "rematch_offered", "match": MATCH}),
    );
}

#[test]
fn a_view() {
    let (mut duel, _) = after_one_guess(Format::Positional);
    tell(&mut duel, 3_000, Event::Away { seat: Seat::One, pause: None });
    let view = duel.view(Some(Seat::Zero), Millis(4_000));
    let marks = ["absent", "exact", "present", "absent", "absent"];
    check(
        Message::Match { view: View::new(MATCH.parse().unwrap(), &players(), &view).into() },
        json!({"type": "match", "view": {
            "id": MATCH, "seq": 4, "grace_ms": 30_000,
            "terms": {"length": 5, "repeats": true, "format": "positional", "clock_ms": 300_000},
            "phase": "playing", "you": 0, "first": 1, "turn": 0,
            "clocks_ms": [298_000, 297_000], "running": [true, false], "result": null,
            "series": {"played": 0, "wins": [0, 0]}, "tournament": null,
            "seats": [
                {"player": {"id": ANA, "name": "Ana"}, "ready": true, "grace_left_ms": null,
                 "secret": "11234", "row_count": 0, "rows": []},
                {"player": {"id": BO, "name": "Bo"}, "ready": true, "grace_left_ms": 29_000,
                 "secret": null, "row_count": 1,
                 "rows": [{"index": 0, "digits": "51111", "marks": marks}]},
            ],
        }}),
    );
}

#[test]
fn a_guess_in_each_format() {
    let frame = |answer: Value| {
        let mut frame = json!({
            "type": "guessed", "match": MATCH, "seq": 3, "phase": "playing", "turn": 0,
            "clocks_ms": [299_000, 297_000], "running": [true, false], "grace_left": [null, null],
            "seat": 1, "index": 0, "digits": "51111",
        });
        frame.as_object_mut().unwrap().extend(answer.as_object().unwrap().clone());
        frame
    };
    let marks = ["absent", "exact", "present", "absent", "absent"];
    check(after_one_guess(Format::Positional).1, frame(json!({"marks": marks})));
    check(after_one_guess(Format::Totals).1, frame(json!({"exact": 1, "present": 1})));
}

#[test]
fn the_other_events() {
    let (mut duel, seat) = (new_match(Format::Totals), Seat::One);
    check(
        tell(&mut duel, 1_000, readied(Seat::Zero, "00417")),
        json!({"type": "readied", "match": MATCH, "seq": 1, "phase": "choosing", "turn": null,
            "clocks_ms": [299_000, 299_000], "running": [false, true], "grace_left": [null, null],
            "seat": 0}),
    );
    check(
        tell(&mut duel, 2_000, Event::Away { seat, pause: None }),
        json!({"type": "away", "match": MATCH, "seq": 2, "phase": "choosing", "turn": null,
            "clocks_ms": [299_000, 298_000], "running": [false, true], "grace_left": [null, 30_000],
            "seat": 1, "grace_left_ms": 30_000}),
    );
    check(
        tell(&mut duel, 3_000, Event::Back { seat }),
        json!({"type": "back", "match": MATCH, "seq": 3, "phase": "choosing", "turn": null,
            "clocks_ms": [299_000, 297_000], "running": [false, true], "grace_left": [null, null],
            "seat": 1}),
    );
    let credit = Event::Credit { seat, ms: Millis(500), cause: Cause::Takeover, pause: None };
    check(
        tell(&mut duel, 3_000, credit),
        json!({"type": "clocks", "match": MATCH, "seq": 4, "phase": "choosing", "turn": null,
            "clocks_ms": [299_000, 297_500], "running": [false, true], "grace_left": [null, null],
            "seat": 1, "credit_ms": 500, "cause": "takeover"}),
    );
    check(
        tell(&mut duel, 400_000, Event::Ended(Outcome::win(Seat::Zero, rules::Reason::Timeout))),
        json!({"type": "ended", "match": MATCH, "seq": 5, "phase": "ended", "turn": null,
            "clocks_ms": [299_000, 0], "running": [false, false], "grace_left": [null, null],
            "result": {"winner": 0, "reason": "timeout"}, "secrets": ["00417", null]}),
    );
}

#[test]
fn every_reason_has_its_name() {
    use rules::Reason::*;
    let names = ["cracked", "timeout", "resigned", "forfeit", "void", "aborted"];
    for (reason, name) in
        [Cracked, Timeout, Resigned, Forfeit, Void, Aborted].into_iter().zip(names)
    {
        let result = picas_protocol::MatchResult::from(Outcome { winner: None, reason });
        assert_eq!(json!(result), json!({"winner": null, "reason": name}));
    }
}

#[test]
fn a_client_reads_what_a_later_release_may_send() {
    let read = |frame: Value| serde_json::from_str::<Message>(&frame.to_string()).unwrap();
    assert_eq!(read(json!({"type": "later", "anything": [1]})), Message::Unknown);
    assert_eq!(
        read(json!({"type": "error", "code": "later", "message": "no", "later": 1})),
        Message::Error { id: None, failure: Failure::new(ErrorCode::Unknown, "no") },
    );
    assert_eq!(serde_json::from_value::<Reason>(json!("later")).unwrap(), Reason::Unknown);
}
