//! Two players in a match.

use serde_json::{Value, json};

use super::{Socket, command};
use crate::deployment::Deployment;

/// The usual terms: five distinct digits, positional answers, and a clock that is longer than any
/// test.
pub fn terms() -> Value {
    json!({"length": 5, "repeats": false, "format": "positional", "clock_ms": 300_000})
}

pub fn rated() -> Value {
    let mut terms = terms();
    terms["rated"] = true.into();
    terms
}

/// Starts a match through a private offer, and returns its id. The host has seat 0.
pub async fn start_match(host: &mut Socket, guest: &mut Socket, terms: &Value) -> String {
    let offer = host.make_offer(command::private_offer(terms)).await;
    guest.ok(command::accept(&offer)).await["match"].as_str().expect("a match's id").to_owned()
}

/// Starts a match with the winner in seat 0, and has the loser resign it. Returns its id. In a rated match
/// each guesses first, so that it counts.
pub async fn beat(winner: &mut Socket, loser: &mut Socket, terms: Value) -> String {
    let id = start_match(winner, loser, &terms).await;
    if terms["rated"] == true {
        guess_once_each([winner, loser], &id).await;
    }
    loser.ok(json!({"type": "resign", "match": id})).await;
    id
}

/// Has both players of a new match choose a secret of five digits, and miss the other's once.
pub async fn guess_once_each(mut players: [&mut Socket; 2], id: &str) {
    for player in &mut players {
        player.ok(command::ready(id, Duel::SECRET_A)).await;
    }
    let guess = json!({"type": "guess", "match": id, "index": 0, "digits": Duel::MISS});
    // Out of turn a guess is refused, and a repeat changes nothing. So this works whoever moves first.
    players[0].call(guess.clone()).await;
    players[1].ok(guess.clone()).await;
    players[0].ok(guess).await;
}

/// All eight combinations of length, repeats and format.
pub fn all_terms() -> Vec<Value> {
    let one = |bits: u8| {
        let format = if bits & 4 == 0 { "positional" } else { "totals" };
        json!({"length": 4 + (bits & 1), "repeats": bits & 2 == 0, "format": format, "clock_ms": 300_000})
    };
    (0..8).map(one).collect()
}

/// A match between two new guests, who are on different presence nodes if there are two.
pub struct Duel {
    pub id: String,
    /// The player who moves first.
    pub a: Socket,
    pub b: Socket,
    /// The seats of `a` and of `b`.
    pub seat_a: usize,
    pub seat_b: usize,
    /// The presence nodes of `a` and of `b`.
    pub node_a: usize,
    pub node_b: usize,
    /// The view with which the match began for `a`.
    pub opening: Value,
}

impl Duel {
    pub const SECRET_A: &str = "04179";
    pub const SECRET_B: &str = "86352";
    /// This guess cracks neither secret.
    pub const MISS: &str = "01234";

    /// Starts a match, and stops before the secrets are chosen.
    pub async fn choosing(picas: &Deployment, terms: Value) -> Self {
        Self::between(picas.player("Ana", 0).await, picas.player("Bo", 1).await, terms).await
    }

    /// Does the same for two players who are on nodes 0 and 1. Either may become `a`.
    pub async fn between(mut a: Socket, mut b: Socket, terms: Value) -> Self {
        let id = start_match(&mut a, &mut b, &terms).await;
        let (mut opening, other) = (a.view(&id).await, b.view(&id).await);
        let mut node_a = 0;
        if opening["you"] != opening["first"] {
            (a, b, opening, node_a) = (b, a, other, 1);
        }
        let seat_a = usize::from(opening["you"] == 1);
        Self { id, a, b, seat_a, seat_b: 1 - seat_a, node_a, node_b: 1 - node_a, opening }
    }

    /// Starts a match and chooses both secrets, so that `a` is on turn. The terms must have five
    /// digits.
    pub async fn playing(picas: &Deployment, terms: Value) -> Self {
        let mut duel = Self::choosing(picas, terms).await;
        duel.choose(Self::SECRET_A, Self::SECRET_B).await;
        duel
    }

    /// Starts a match, and has `b` resign it.
    pub async fn ended(picas: &Deployment) -> Self {
        let mut duel = Self::choosing(picas, terms()).await;
        duel.b.ok(duel.command("resign")).await;
        duel.both("ended").await;
        duel
    }

    pub async fn choose(&mut self, secret_a: &str, secret_b: &str) {
        self.a.ok(self.ready(secret_a)).await;
        self.both("readied").await;
        self.b.ok(self.ready(secret_b)).await;
        self.both("readied").await;
    }

    /// Takes the next event of a type from both players. It must be the same for both, except for
    /// the clocks.
    pub async fn both(&mut self, kind: &str) -> Value {
        let test = |message: &Value| message["type"] == kind && message["match"] == self.id;
        let event = self.a.expect_that(kind, test).await;
        let mut other = self.b.expect_that(kind, test).await;
        other["clocks_ms"] = event["clocks_ms"].clone();
        assert_eq!(event, other);
        event
    }

    /// A command that names only the match.
    pub fn command(&self, kind: &str) -> Value {
        json!({"type": kind, "match": self.id})
    }

    pub fn ready(&self, secret: &str) -> Value {
        command::ready(&self.id, secret)
    }

    pub fn guess(&self, index: u64, digits: &str) -> Value {
        json!({"type": "guess", "match": self.id, "index": index, "digits": digits})
    }

    /// Puts two values into an array in the order of the seats.
    pub fn by_seat(&self, of_a: impl Into<Value>, of_b: impl Into<Value>) -> Value {
        let mut pair = vec![of_a.into(), of_b.into()];
        pair.rotate_left(self.seat_a);
        pair.into()
    }
}
