//! Keeps each player's running totals for each kind of terms. A result changes one row of a fixed
//! size for each player, so neither writing nor reading depends on their history.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use picas_protocol::progress::{KindProgress, Progress, Results, Tally};
use picas_protocol::{CodeTerms, PlayerId};
use picas_rules::{Reason, Seat, Terms};
use serde::{Deserialize, Serialize};

use crate::connection::Connection;
use crate::{Error, FinishedMatch, Records};

/// How many of a player's latest matches are compared with those before.
const RECENT: usize = 10;

/// How one player guessed in one match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guessing {
    #[serde(rename = "g")]
    pub guesses: u64,
    #[serde(rename = "t")]
    pub time_ms: u64,
    #[serde(rename = "c")]
    pub contradictions: u64,
}

/// One match of one player. The stored names are short, because the row is rewritten for each result.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Sample {
    #[serde(flatten)]
    guessing: Guessing,
    #[serde(rename = "f")]
    moved_first: bool,
    #[serde(rename = "w")]
    won: bool,
    /// How many guesses it took, if they cracked the secret.
    #[serde(rename = "k", default, skip_serializing_if = "Option::is_none")]
    cracked_in: Option<u64>,
}

/// The `figures` column.
#[derive(Serialize, Deserialize)]
struct Figures {
    terms: CodeTerms,
    earlier: Tally,
    recent: VecDeque<Sample>,
}

impl Sample {
    fn of(result: &FinishedMatch, seat: Seat) -> Self {
        let won = result.outcome.winner == Some(seat);
        Self {
            guessing: result.guessing[seat],
            moved_first: result.setup.first == seat,
            won,
            cracked_in: (won && result.outcome.reason == Reason::Cracked)
                .then_some(result.guesses[seat]),
        }
    }

    fn tally(&self) -> Tally {
        let Guessing { guesses, time_ms, contradictions } = self.guessing;
        let results =
            |counts: bool| Results { played: counts.into(), won: (counts && self.won).into() };
        Tally {
            first: results(self.moved_first),
            second: results(!self.moved_first),
            cracked: self.cracked_in.is_some().into(),
            guesses_to_crack: self.cracked_in.unwrap_or(0),
            guesses,
            time_ms,
            contradictions,
        }
    }
}

impl Figures {
    fn add(&mut self, sample: Sample) {
        self.recent.push_back(sample);
        for old in self.recent.drain(..self.recent.len().saturating_sub(RECENT)) {
            self.earlier += old.tally();
        }
    }
}

fn kind_of(terms: &Terms) -> String {
    format!(
        "{}{}{}",
        terms.length(),
        if terms.repeats() { "r" } else { "d" },
        terms.format().name()
    )
}

fn decode(figures: &str) -> Result<Figures, Error> {
    serde_json::from_str(figures).map_err(|_| Error::damaged("a player's progress"))
}

impl Records {
    pub async fn progress(&self, player: PlayerId) -> Result<Progress, Error> {
        let query =
            sqlx::query_scalar("SELECT figures FROM progress WHERE player = $1 ORDER BY kind");
        let rows: Vec<String> =
            self.read(async |db| Ok(query.bind(player.as_str()).fetch_all(db).await?)).await?;
        let mut kinds = Vec::new();
        for row in rows {
            let Figures { terms, earlier, recent: samples } = decode(&row)?;
            let mut recent = Tally::default();
            samples.iter().for_each(|sample| recent += sample.tally());
            kinds.push(KindProgress { terms, recent, earlier });
        }
        kinds.sort_by_key(|kind| Reverse(kind.recent.matches() + kind.earlier.matches()));
        Ok(Progress { kinds })
    }

    /// Adds each of these seats, of matches that had a winner, to its player's totals.
    pub(crate) async fn add_progress(
        &self,
        db: &mut Connection,
        seats: &[(&FinishedMatch, Seat)],
    ) -> Result<(), Error> {
        let players: BTreeSet<_> =
            seats.iter().map(|(result, seat)| result.players[*seat].id).collect();
        if players.is_empty() {
            return Ok(());
        }
        let sql = "SELECT player, kind, figures FROM progress WHERE player IN {rows}";
        let query =
            players.iter().fold(self.with_placeholders(sql, 1, players.len()), |query, id| {
                query.bind(id.as_str())
            });
        let mut stored = BTreeMap::new();
        for row in query.fetch_all(&mut *db).await? {
            let (player, kind, figures): (String, String, String) = sqlx::FromRow::from_row(&row)?;
            stored.insert((player, kind), figures);
        }
        let mut changed = BTreeMap::new();
        for &(result, seat) in seats {
            let key = (result.players[seat].id.to_string(), kind_of(&result.setup.terms));
            let blank = || Figures {
                terms: result.setup.terms.into(),
                earlier: Tally::default(),
                recent: VecDeque::new(),
            };
            // A damaged row starts afresh, because it must not keep a result from being recorded.
            let known = stored.remove(&key).and_then(|figures| decode(&figures).ok());
            changed
                .entry(key)
                .or_insert_with(|| known.unwrap_or_else(blank))
                .add(Sample::of(result, seat));
        }
        let sql = "INSERT INTO progress (player, kind, figures) VALUES {rows} \
            ON CONFLICT (player, kind) DO UPDATE SET figures = excluded.figures";
        self.insert(db, (sql, 3), changed, |row, ((player, kind), figures)| {
            row.bind(player)
                .bind(kind)
                .bind(serde_json::to_string(&figures).expect("figures are plain data"))
        })
        .await
    }
}
