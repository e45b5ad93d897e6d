//! Archives tournaments that are over, and reads them back.

use std::collections::HashMap;

use picas_protocol::record::Placing;
use picas_protocol::{Failure, Name, Player, PlayerId, TournamentId};
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::history::page;
use crate::member::{count, player_in};
use crate::recording::ids;
use crate::{Error, Member, Page, Records};

/// How many players one statement names. With more, it could exceed the limit on parameters.
const PLAYERS_AT_ONCE: usize = 2000;

/// A tournament that is over, with everything that [`Records::archive_tournament`] stores about it.
pub struct FinishedTournament {
    pub id: TournamentId,
    pub name: Name,
    /// How many players its standings have.
    pub players: usize,
    /// Milliseconds since 1970.
    pub ended_at: u64,
    /// Everybody whom its log names, each once.
    pub people: Vec<Finisher>,
    /// Its log, which is stored verbatim. It must not contain players' names.
    pub log: String,
}

/// Somebody who hosted or joined a tournament.
pub struct Finisher {
    pub player: Player,
    /// Their rank and points, if the tournament is to show on their profile.
    pub placing: Option<(usize, u32)>,
}

impl Records {
    /// Stores a tournament, unless it is stored already.
    pub async fn archive_tournament(&self, finished: &FinishedTournament) -> Result<(), Error> {
        let sql = "INSERT INTO tournaments (seq, id, name, players, ended_at, entries) \
            VALUES ((SELECT coalesce(max(seq), 0) + 1 FROM tournaments), $1, $2, $3, $4, $5) \
            ON CONFLICT (id) DO NOTHING RETURNING seq";
        let ended_at = finished.ended_at.cast_signed();
        let insert = (sqlx::query_scalar(sql).bind(finished.id.as_str()))
            .bind(finished.name.as_str())
            .bind(finished.players as i64)
            .bind(ended_at)
            .bind(&finished.log);
        self.write(async |db, _| {
            let Some(seq): Option<i64> = insert.fetch_optional(&mut *db).await? else {
                return Ok(());
            };
            for people in finished.people.chunks(PLAYERS_AT_ONCE) {
                // Counting it as played keeps the row of a guest, whose name the archive now needs.
                let sql = "INSERT INTO players (id, name, created_at, played) VALUES {rows} \
                    ON CONFLICT (id) DO UPDATE SET played = players.played + 1 \
                    WHERE players.kind <> 'deleted' RETURNING id";
                let rows = self.with_placeholders(sql, people.len(), 4);
                let upsert = people.iter().fold(rows, |row, Finisher { player, .. }| {
                    row.bind(player.id.as_str())
                        .bind(player.name.as_str())
                        .bind(ended_at)
                        .bind(1_i64)
                });
                let living = ids(db, upsert).await?;
                let placed = people.iter().filter_map(|one| Some((one.player.id, one.placing?)));
                let placed = placed.filter(|(id, _)| living.contains(id.as_str()));
                let sql = "INSERT INTO placings (player, seq, place, points) VALUES {rows}";
                self.insert(db, (sql, 4), placed, |row, (id, (rank, points))| {
                    row.bind(id.as_str()).bind(seq).bind(rank as i64).bind(i64::from(points))
                })
                .await?;
            }
            Ok(())
        })
        .await
    }

    /// Returns a tournament's log, exactly as it was given in [`FinishedTournament::log`].
    pub async fn tournament_log(&self, id: TournamentId) -> Result<String, Error> {
        let query = sqlx::query_scalar("SELECT entries FROM tournaments WHERE id = $1");
        let found = self.read(async |db| Ok(query.bind(id.as_str()).fetch_optional(db).await?));
        Ok(found.await?.ok_or_else(Failure::no_such_tournament)?)
    }

    /// Gives each of these players their current name. One who has no row is left as they are.
    pub async fn fill_in_names(&self, players: &mut [&mut Player]) -> Result<(), Error> {
        for players in players.chunks_mut(PLAYERS_AT_ONCE) {
            let sql = "SELECT id, kind, name, bot_account FROM players WHERE id IN {rows}";
            let query = self.with_placeholders(sql, 1, players.len());
            let query = players.iter().fold(query, |query, player| query.bind(player.id.as_str()));
            let mut found = HashMap::new();
            for row in self.read(async |db| Ok(query.fetch_all(db).await?)).await? {
                let player = player_in(&row, "id", "")?;
                found.insert(player.id, player);
            }
            for player in players {
                **player = found.get(&player.id).unwrap_or(player).clone();
            }
        }
        Ok(())
    }

    /// Returns up to `limit` of a player's tournaments, newest first, with sequence numbers below `before`.
    pub async fn placings(
        &self,
        player: PlayerId,
        before: Option<i64>,
        limit: u16,
    ) -> Result<Page<Placing>, Error> {
        let sql = "SELECT p.seq, id, name, players, ended_at, place, points \
            FROM (SELECT * FROM placings WHERE player = $1 AND seq < $2 ORDER BY seq DESC LIMIT $3) p \
            JOIN tournaments t ON t.seq = p.seq ORDER BY p.seq DESC";
        let query = (sqlx::query(sql).bind(player.as_str()))
            .bind(before.unwrap_or(i64::MAX))
            .bind(i64::from(limit) + 1);
        self.read(async |db| {
            let rows = query.fetch_all(&mut *db).await?;
            if rows.is_empty() {
                Member::require(db, player).await?;
            }
            page(&rows, limit, placing)
        })
        .await
    }
}

fn placing(row: &AnyRow) -> Result<Placing, Error> {
    let id = row.try_get::<&str, _>("id")?.parse();
    Ok(Placing {
        tournament: id.map_err(|_| Error::damaged("a tournament's id"))?,
        name: row.try_get("name")?,
        rank: count(row, "place")?,
        players: count(row, "players")?,
        points: count(row, "points")?,
        ended_at_ms: count(row, "ended_at")?,
    })
}
