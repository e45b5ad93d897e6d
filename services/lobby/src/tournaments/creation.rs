//! Checks a plan, and stores a new tournament.

use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use picas_protocol::tournament::{Kind, Plan, Tournament};
use picas_protocol::{ErrorCode, Failure, Name, Player, TournamentId};
use picas_rules::{Millis, Terms};
use picas_runtime::limit;
use picas_schema::tournament::definition::Definition;
use picas_schema::tournament::index::{self, Hosted};
use picas_store::Write;
use picas_tournament::System;
use rand::seq::IndexedRandom;
use sha2::{Digest, Sha256};

use super::context::Context;
use crate::api::bad_request;
use crate::error::LobbyError;
use crate::matchmaking::commit;

const MAX_NAME_CHARS: usize = 80;
const MAX_STARTS_IN_MS: i64 = 30 * 24 * 3600 * 1000;
const DEFAULT_LEGS: i64 = 2;
const DEFAULT_PAUSE_MS: i64 = 20_000;

/// The most open tournaments that one player, and one address, can have made.
const MAX_OPEN_PER_HOST: usize = 20;
const MAX_OPEN_PER_ADDRESS: usize = 200;

/// A code has no vowels, so that it spells no word, and none of the characters that look alike.
const CODE_ALPHABET: &[u8] = b"23456789BCDFGHJKMNPQRSTVWXZ";
const CODE_LENGTH: usize = 6;

/// Turns a plan into the definition of a tournament that is created now, with a new code.
pub fn define(cx: &Context, plan: &Plan, host: Option<Player>) -> Result<Definition, Failure> {
    let name = Name::parse_up_to(&plan.name, MAX_NAME_CHARS)
        .map_err(|cause| Failure::new(ErrorCode::InvalidName, cause))?;
    let name = if host.is_some() { cx.name_filter.check(name)? } else { name };
    let terms = Terms::try_from(plan.terms)
        .map_err(|cause| Failure::new(ErrorCode::InvalidTerms, cause))?;
    if terms.is_rated() && host.as_ref().is_some_and(|host| !host.account) {
        return Err(Failure::account_required());
    }
    if terms.is_rated() {
        cx.database.records()?;
    }
    if plan.starts_in_ms.is_some_and(|ms| !(0..=MAX_STARTS_IN_MS).contains(&ms)) {
        return Err(bad_request(format!(
            "starts_in_ms must be from 0 to {MAX_STARTS_IN_MS} (30 days)"
        )));
    }
    let letter = |_| CODE_ALPHABET.choose(&mut *cx.node.rng()).map(|&byte| char::from(byte));
    Ok(Definition {
        name,
        system: system_of(plan)?,
        terms,
        private: plan.private,
        host,
        code: (0..CODE_LENGTH).filter_map(letter).collect(),
        created_at: cx.date(),
        starts_in: plan.starts_in_ms.map(Millis),
    })
}

fn system_of(plan: &Plan) -> Result<System, Failure> {
    let system = match *plan {
        Plan {
            kind: Kind::Arena,
            duration_ms: Some(ms),
            rounds: None,
            legs: None,
            pause_ms: None,
            ..
        } => System::arena(Millis(ms)),
        Plan { kind: Kind::Arena, .. } => {
            return Err(bad_request(
                "an arena needs duration_ms, and has no rounds, legs or pause_ms",
            ));
        }
        Plan { rounds: Some(rounds), duration_ms: None, legs, pause_ms, .. } => {
            let pause = Millis(pause_ms.unwrap_or(DEFAULT_PAUSE_MS));
            System::swiss(rounds, legs.unwrap_or(DEFAULT_LEGS), pause)
        }
        Plan { .. } => return Err(bad_request("a Swiss needs rounds, and has no duration_ms")),
    };
    system.map_err(bad_request)
}

/// Reads a code as people type it, in either letter case and with any spaces or dashes.
pub fn normalise_code(typed: &str) -> Option<String> {
    let code =
        typed.replace(|symbol: char| symbol.is_whitespace() || symbol == '-', "").to_uppercase();
    (code.len() == CODE_LENGTH).then_some(code)
}

/// Stores a tournament. If it has a `limited` address, it counts against that and against its host.
pub async fn create(
    cx: &Context,
    definition: &Definition,
    limited: Option<IpAddr>,
) -> Result<Tournament, LobbyError> {
    let (id, mut write) = (TournamentId::random(&mut *cx.node.rng()), Write::default());
    if let Some((host, address)) = definition.host.as_ref().zip(limited) {
        let address = BASE64.encode(Sha256::digest(address.to_string()));
        for (key, most, name, who) in [
            (host.id.as_str(), MAX_OPEN_PER_HOST, "tournaments_per_host", "you have"),
            (&address, MAX_OPEN_PER_ADDRESS, "tournaments_per_address", "your address has"),
        ] {
            let hosted = Hosted::read(&cx.node, key).await?;
            if hosted.open.len() >= most {
                limit::count_hit(name);
                let message = format!("{who} {most} tournaments open: cancel one first");
                return Err(LobbyError::refused(ErrorCode::TooManyTournaments, message));
            }
            hosted.add(&mut write, id);
        }
    }
    index::add(&mut write, id, definition);
    commit(&cx.node, write).await?;
    Ok(definition.show(id))
}
