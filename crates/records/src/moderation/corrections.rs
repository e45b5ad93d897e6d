//! Annuls matches, and gives losers their points back. Both take a match's own rating change off the
//! player's current rating. Later matches are not rated again.

use picas_protocol::moderation::AuditAction;
use picas_protocol::record::{CorrectionKind, MatchRecord};
use picas_protocol::{Failure, MatchId, PlayerId};
use picas_rules::Format;
use sqlx::Row;

use super::Judge;
use crate::connection::Connection;
use crate::database::{Counters, now};
use crate::history::{record, select_matches};
use crate::member::wire_name;
use crate::rating_update::StoredRating;
use crate::{Error, Member, Records};

/// How many matches one transaction refunds. No result is recorded while it runs.
const REFUNDS_AT_ONCE: usize = 25;

impl Records {
    /// Makes a match count for nobody, and returns it as it then stands.
    pub async fn annul(&self, id: MatchId, judge: &Judge<'_>) -> Result<MatchRecord, Error> {
        self.write(async |db, counters| {
            let query = select_matches!("m.seq", "matches m", "WHERE m.id = $1").bind(id.as_str());
            let row = query.fetch_optional(&mut *db).await?.ok_or_else(Failure::no_such_match)?;
            let (seq, played) = (row.try_get("seq")?, record(&row)?);
            if played.annulled {
                return Ok(played);
            }
            let [zero, one] = played.players.each_ref().map(|player| player.id);
            // A moderator may annul another's match, but not one of their own.
            if let Some(own) = judge.moderator.filter(|own| [zero, one].contains(own)) {
                judge.require_power_over(&Member::require(db, own).await?)?;
            }
            if let Some(winner) = played
                .result
                .winner
                .filter(|_| played.players.iter().all(|player| player.bot.is_none()))
            {
                let [winner, loser] = if winner == 0 { [zero, one] } else { [one, zero] };
                for (sql, player) in [
                    ("UPDATE players SET wins = wins - 1 WHERE id = $1 AND wins > 0", winner),
                    ("UPDATE players SET losses = losses - 1 WHERE id = $1 AND losses > 0", loser),
                ] {
                    sqlx::query(sql).bind(player.as_str()).execute(&mut *db).await?;
                }
            }
            self.correct(db, counters, seq, &played, CorrectionKind::Annulled, judge).await?;
            judge.log_with_match(db, AuditAction::Annul, zero, Some((id, one)), "").await?;
            Ok(MatchRecord { annulled: true, ratings: None, ..played })
        })
        .await
    }

    /// Refunds the losers of some of this player's rated wins, with sequence numbers below `before`. Returns
    /// how many, and the `before` of the next call if one is needed.
    pub async fn refund_victims(
        &self,
        cheat: PlayerId,
        before: i64,
        judge: &Judge<'_>,
    ) -> Result<(usize, Option<i64>), Error> {
        let query = select_matches!(
            "m.seq",
            "plays p JOIN matches m ON m.seq = p.seq",
            "WHERE p.player = $1 AND p.seq < $2 AND corrected IS NULL AND after0 IS NOT NULL \
             AND $1 = CASE winner WHEN 0 THEN player0 ELSE player1 END ORDER BY p.seq DESC LIMIT $3"
        );
        let query = query.bind(cheat.as_str()).bind(before).bind(REFUNDS_AT_ONCE as i64);
        self.write(async |db, counters| {
            judge.require_power_over(&Member::require(db, cheat).await?)?;
            let (rows, mut last) = (query.fetch_all(&mut *db).await?, None);
            for row in &rows {
                let seq = *last.insert(row.try_get("seq")?);
                self.correct(db, counters, seq, &record(row)?, CorrectionKind::Refunded, judge)
                    .await?;
            }
            if !rows.is_empty() {
                judge.log(db, AuditAction::Refund, cheat, &rows.len().to_string()).await?;
            }
            Ok((rows.len(), last.filter(|_| rows.len() == REFUNDS_AT_ONCE)))
        })
        .await
    }

    /// Changes the ratings, marks the match, and adds the correction to the feed.
    async fn correct(
        &self,
        db: &mut Connection,
        counters: &mut Counters,
        seq: i64,
        played: &MatchRecord,
        kind: CorrectionKind,
        judge: &Judge<'_>,
    ) -> Result<(), Error> {
        let mut changes = [0.0; 2];
        for (seat, rating) in played.ratings.into_iter().flatten().enumerate() {
            if kind == CorrectionKind::Annulled || played.result.winner != Some(seat as u8) {
                changes[seat] = rating.before - rating.after;
                self.shift_rating(db, seq, played, seat, changes[seat], kind).await?;
            }
        }
        counters.last_seq += 1;
        sqlx::query("UPDATE ledger SET last_seq = $1")
            .bind(counters.last_seq)
            .execute(&mut *db)
            .await?;
        let mark = sqlx::query("UPDATE matches SET corrected = $1 WHERE seq = $2");
        mark.bind(wire_name(kind)).bind(seq).execute(&mut *db).await?;
        sqlx::query("INSERT INTO corrections VALUES ($1, $2, $3, $4, $5, $6, $7)")
            .bind(counters.last_seq)
            .bind(seq)
            .bind(wire_name(kind))
            .bind(judge.reason)
            .bind(now())
            .bind(changes[0])
            .bind(changes[1])
            .execute(db)
            .await?;
        Ok(())
    }

    /// Adds `change` to a seat's rating, and to its graph from this match on. An annulled match also leaves
    /// the graph, the count of matches and the winner's list of rivals.
    async fn shift_rating(
        &self,
        db: &mut Connection,
        seq: i64,
        played: &MatchRecord,
        seat: usize,
        change: f64,
        kind: CorrectionKind,
    ) -> Result<(), Error> {
        let format =
            Format::try_from(played.terms.format).map_err(|_| Error::damaged("a match"))?;
        let key @ (player, _) = (played.players[seat].id, format);
        // A deleted player has no rating.
        let Some(StoredRating { mut rating, mut rivals, unchosen_at }) =
            self.load_ratings(db, [player].into()).await?.remove(&key)
        else {
            return Ok(());
        };
        let about_rating = |sql| sqlx::query(sql).bind(player.as_str()).bind(format.name());
        rating.glicko.rating += change;
        let shift = about_rating(
            "UPDATE rating_points SET rating = rating + $3 WHERE player = $1 AND format = $2 AND seq >= $4",
        );
        shift.bind(change).bind(seq).execute(&mut *db).await?;
        if kind == CorrectionKind::Annulled {
            let remove = about_rating(
                "DELETE FROM rating_points WHERE player = $1 AND format = $2 AND seq = $3",
            );
            remove.bind(seq).execute(&mut *db).await?;
            let latest = about_rating(
                "SELECT deviation, rated_at FROM rating_points WHERE player = $1 AND format = $2 ORDER BY seq DESC LIMIT 1",
            );
            let Some(latest) = latest.fetch_optional(&mut *db).await? else {
                about_rating("DELETE FROM ratings WHERE player = $1 AND format = $2")
                    .execute(db)
                    .await?;
                return Ok(());
            };
            (rating.glicko.deviation, rating.rated_at) = (latest.try_get(0)?, latest.try_get(1)?);
            rating.games -= 1;
            if played.result.winner == Some(seat as u8) {
                rivals.retain(|rival| rival != played.players[1 - seat].id.as_str());
            }
        }
        self.save_ratings(db, [(key, StoredRating { rating, rivals, unchosen_at })].into()).await
    }
}
