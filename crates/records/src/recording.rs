//! Records the results of matches exactly once. Each batch is one transaction, which skips the
//! matches that are already in the database.

use std::collections::{HashMap, HashSet};

use picas_protocol::{MatchId, Player, TournamentId};
use picas_rules::{BySeat, Outcome, PairedBy, Seat, Setup};
use sqlx::Row;

use crate::connection::Connection;
use crate::database::Statement;
use crate::rating::PlayerRating;
use crate::{Error, Guessing, Records};

/// PostgreSQL compresses a row only if it is about this long, so a shorter log is padded with spaces.
/// It then takes less room, and every release can still read it.
const COMPRESSED_FROM_BYTES: usize = 2048;

/// A match that has ended, with everything that [`Records::record`] stores about it.
#[derive(Clone)]
pub struct FinishedMatch {
    pub id: MatchId,
    pub players: BySeat<Player>,
    pub setup: Setup,
    pub outcome: Outcome,
    pub guesses: BySeat<u64>,
    pub guessing: BySeat<Guessing>,
    pub tournament: Option<TournamentId>,
    pub paired_by: PairedBy,
    /// The operator's label for the match.
    pub tag: Option<String>,
    /// When the match started, in milliseconds since 1970. `ended_at` has the same unit.
    pub started_at: u64,
    pub ended_at: u64,
    /// The match's log, which is stored verbatim. It must not contain players' names, because
    /// deleting a player does not rewrite it.
    pub log: String,
}

/// A result that is not yet in the database, with its sequence number and, if it is rated, both
/// players' ratings before and after it.
pub(crate) struct NewResult<'a> {
    pub seq: i64,
    pub result: &'a FinishedMatch,
    pub ratings: Option<[BySeat<PlayerRating>; 2]>,
}

/// The amounts that one batch adds to one player's counts of matches, wins and losses.
struct TotalsDelta<'a> {
    first_seen: &'a FinishedMatch,
    player: &'a Player,
    played: i64,
    wins: i64,
    losses: i64,
}

impl FinishedMatch {
    /// The winner, if the match counts towards wins and losses. Matches against bots do not.
    pub(crate) fn winner_between_people(&self) -> Option<Seat> {
        self.outcome.winner.filter(|_| self.players.0.iter().all(|player| player.bot.is_none()))
    }
}

impl Records {
    /// The most results in one call to [`Self::record`]. With more, a statement could exceed the
    /// database's limit on parameters.
    pub const MAX_BATCH: usize = 1000;

    /// Records up to [`Self::MAX_BATCH`] results, in order, with a fixed number of statements.
    /// Returns how many were new.
    pub async fn record(&self, results: &[FinishedMatch]) -> Result<usize, Error> {
        if results.is_empty() {
            return Ok(0);
        }
        self.write(async |db, counters| {
            let known = self.with_placeholders(
                "SELECT id FROM matches WHERE id IN {rows}",
                1,
                results.len(),
            );
            let mut known =
                ids(db, results.iter().fold(known, |query, result| query.bind(result.id.as_str())))
                    .await?;
            let new = results.iter().filter(|result| known.insert(result.id.to_string()));
            let entry = |(seq, result)| NewResult { seq, result, ratings: None };
            let mut entries: Vec<_> = (counters.last_seq + 1..).zip(new).map(entry).collect();
            let Some(last_seq) = entries.last().map(|entry| entry.seq) else { return Ok(0) };

            let people = self.update_totals(db, &entries).await?;
            self.rate_all(db, &mut entries, &people).await?;
            self.insert_matches(db, &entries, &people).await?;
            let decided = entries.iter().filter(|entry| entry.result.outcome.winner.is_some());
            let mut seats: Vec<_> =
                decided.flat_map(|entry| Seat::BOTH.map(|seat| (entry.result, seat))).collect();
            seats.retain(|(result, seat)| people.contains(result.players[*seat].id.as_str()));
            self.add_progress(db, &seats).await?;
            sqlx::query("UPDATE ledger SET last_seq = $1").bind(last_seq).execute(db).await?;
            Ok(entries.len())
        })
        .await
    }

    /// Adds the results to each player's totals, creating their row if necessary. Returns the ids
    /// of the players who were updated, which excludes bots and deleted players.
    async fn update_totals(
        &self,
        db: &mut Connection,
        entries: &[NewResult<'_>],
    ) -> Result<HashSet<String>, Error> {
        let mut deltas = HashMap::new();
        for (result, seat) in
            entries.iter().flat_map(|entry| Seat::BOTH.map(|seat| (entry.result, seat)))
        {
            let (player, winner) = (&result.players[seat], result.winner_between_people());
            let blank = TotalsDelta { first_seen: result, player, played: 0, wins: 0, losses: 0 };
            if player.bot.is_none() {
                let delta = deltas.entry(player.id).or_insert(blank);
                delta.played += 1;
                delta.wins += i64::from(winner == Some(seat));
                delta.losses += i64::from(winner == Some(seat.rival()));
            }
        }
        if deltas.is_empty() {
            return Ok(HashSet::new());
        }
        let sql = "INSERT INTO players (id, name, created_at, played, wins, losses) VALUES {rows} \
            ON CONFLICT (id) DO UPDATE SET played = players.played + excluded.played, \
            wins = players.wins + excluded.wins, losses = players.losses + excluded.losses \
            WHERE players.kind <> 'deleted' RETURNING id";
        let upsert =
            deltas.values().fold(self.with_placeholders(sql, deltas.len(), 6), |row, delta| {
                let row = row.bind(delta.player.id.as_str()).bind(delta.player.name.as_str());
                row.bind(delta.first_seen.started_at.cast_signed())
                    .bind(delta.played)
                    .bind(delta.wins)
                    .bind(delta.losses)
            });
        ids(db, upsert).await
    }

    async fn insert_matches(
        &self,
        db: &mut Connection,
        entries: &[NewResult<'_>],
        people: &HashSet<String>,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO matches (seq, id, length, repeats, format, clock_ms, rated, first_seat, \
            winner, reason, started_at, ended_at, tournament, tag, player0, guesses0, before0, after0, \
            player1, guesses1, before1, after1) VALUES {rows}";
        self.insert(db, (sql, 22), entries, bind_match).await?;
        let sql = "INSERT INTO logs (seq, entries) VALUES {rows}";
        let width = if self.address().is_sqlite() { 0 } else { COMPRESSED_FROM_BYTES };
        self.insert(db, (sql, 2), entries, |row, entry| {
            row.bind(entry.seq).bind(format!("{:width$}", entry.result.log))
        })
        .await?;
        let plays = entries
            .iter()
            .flat_map(|entry| entry.result.players.0.iter().map(|player| (player.id, entry.seq)));
        let plays = plays.filter(|(player, _)| people.contains(player.as_str()));
        let sql = "INSERT INTO plays (player, seq) VALUES {rows}";
        self.insert(db, (sql, 2), plays, |row, (player, seq)| row.bind(player.as_str()).bind(seq))
            .await
    }
}

fn bind_match(row: Statement, NewResult { seq, result, ratings }: &NewResult) -> Statement {
    let Setup { terms, first, .. } = result.setup;
    let row = row
        .bind(*seq)
        .bind(result.id.as_str())
        .bind(i64::from(terms.length()))
        .bind(i64::from(terms.repeats()))
        .bind(terms.format().name())
        .bind(terms.clock().0)
        .bind(i64::from(terms.is_rated()))
        .bind(first as i64)
        .bind(result.outcome.winner.map(|seat| seat as i64))
        .bind(result.outcome.reason.name())
        .bind(result.started_at.cast_signed())
        .bind(result.ended_at.cast_signed())
        .bind(result.tournament.map(|id| id.to_string()))
        .bind(result.tag.clone());
    Seat::BOTH.into_iter().fold(row, |row, seat| {
        row.bind(result.players[seat].id.as_str())
            .bind(result.guesses[seat].cast_signed())
            .bind(ratings.map(|[before, _]| before[seat].glicko.rating))
            .bind(ratings.map(|[_, after]| after[seat].glicko.rating))
    })
}

pub(crate) async fn ids(db: &mut Connection, query: Statement) -> Result<HashSet<String>, Error> {
    Ok(query.fetch_all(db).await?.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>()?)
}
