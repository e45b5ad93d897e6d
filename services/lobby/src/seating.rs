//! The one write that starts a match.

use picas_cluster::conduct;
use picas_cluster::log::Seating;
use picas_cluster::message::{Mail, ToMatch};
use picas_cluster::record::encode;
use picas_cluster::standing::{Holdings, REMEMBERED_FOR, STARTING, Standing, Ticket};
use picas_cluster::store::{Cell, Change, Slot, Write};
use picas_protocol::{ErrorCode, Failure, MatchId, OfferId, Player, Series};
use picas_rules::{BySeat, Outcome, Seat, Setup, Terms};
use rand::RngExt;

use crate::arrangement::Claim;
use crate::offer::offer_cell;
use crate::rematch::rematch_cell;
use crate::seek::seek_cell;
use crate::service::Setback;
use crate::{Lobby, metrics};

/// How two players came to meet.
#[derive(Clone, Copy)]
pub enum Meeting<'a> {
    /// Seat one accepted this offer of seat zero's.
    Offer {
        id: OfferId,
        private: bool,
    },
    Seek,
    Practice,
    /// The operator asked for it.
    Arranged(&'a Claim),
    /// The players keep the seats that they had.
    Rematch {
        of: MatchId,
        before: &'a Seating,
        outcome: Outcome,
    },
}

impl Lobby {
    /// Seats both players and withdraws all else that they had open. A bot has no standing.
    pub(crate) async fn seat(
        &self,
        players: BySeat<Player>,
        standings: impl IntoIterator<Item = Standing>,
        terms: Terms,
        meeting: Meeting<'_>,
    ) -> Result<MatchId, Setback> {
        let node = &self.0.node;
        let id = self.draw_match_id().await?;
        let first = if node.rng().random() { Seat::Zero } else { Seat::One };
        let setup = Setup { terms, grace: self.0.settings.grace.into(), first };
        let at = node.time_of_day().as_millis() as u64;
        let (series, recorded) = (Series::default(), self.0.settings.records.is_some());
        let mut seating = Seating { players, setup, at, public: false, series, recorded };
        let ticket = Ticket { id, players: seating.player_ids(), accepted: None, practice: None };
        let (mut tickets, mut write) = (BySeat([ticket; 2]), Write::default());
        let via = match meeting {
            Meeting::Offer { id, private } => {
                (seating.public, tickets[Seat::One].accepted) = (!private, Some(id));
                "offer"
            }
            Meeting::Seek => {
                seating.public = true;
                "seek"
            }
            Meeting::Practice => {
                tickets[Seat::Zero].practice = Some(terms);
                "practice"
            }
            Meeting::Arranged(claim) => {
                claim.add_to(&mut write, id, &seating.players);
                "operator"
            }
            Meeting::Rematch { of, before, outcome } => {
                seating.setup.first = before.setup.first.rival();
                (seating.public, seating.series) = (before.public, before.series);
                if let Some(winner) = outcome.winner {
                    seating.series.played += 1;
                    seating.series.wins[winner as usize] += 1;
                }
                write.changes.push(Change::PutFor(rematch_cell(of), encode(&id), REMEMBERED_FOR));
                "rematch"
            }
        };
        for mut standing in standings {
            write.changes.extend(withdraw(&mut standing));
            standing.holdings = Holdings::default();
            standing.holdings.seat = seating.seat_of(standing.player).map(|seat| tickets[seat]);
            standing.save(&mut write, REMEMBERED_FOR);
        }
        write.changes.push(Change::Put(Cell::row(STARTING, id), encode(&seating)));
        self.commit(write).await?;
        metrics::PAIRED.with_label_values(&[via]).inc();
        // If this is lost, the owner finds the row by itself within a second.
        if let Some(owner) = node.owner(id) {
            node.send(owner, &ToMatch { id, mail: Mail::Wake });
        }
        Ok(id)
    }

    /// Whether the player may ask for a match on these terms, and among strangers if it is `public`.
    pub(crate) async fn require_eligible(
        &self,
        player: &Player,
        terms: Terms,
        public: bool,
    ) -> Result<(), Setback> {
        if terms.is_rated() && !player.account {
            return Err(Failure::account_required().into());
        }
        if terms.is_rated() {
            self.records()?;
        }
        if public && let Some(left) = conduct::pause_left(&self.0.node, player.id).await? {
            let message = "you have left too many matches: wait, or play a friend or a bot";
            return Err(Failure {
                code: ErrorCode::Paused,
                ..Failure::rate_limited(message, left)
            }
            .into());
        }
        Ok(())
    }

    /// Stores one player's standing, together with `changes`.
    pub(crate) async fn save(
        &self,
        standing: &Standing,
        changes: Vec<Change>,
    ) -> Result<(), Setback> {
        let mut write = Write { guards: Vec::new(), changes };
        standing.save(&mut write, REMEMBERED_FOR);
        self.commit(write).await
    }

    pub(crate) async fn commit(&self, write: Write) -> Result<(), Setback> {
        self.0.node.store().write(Slot::Lobby, write).await?.then_some(()).ok_or(Setback::Raced)
    }
}

/// Takes the player's offers and seek out of their standing, and returns the deletion of their rows.
pub fn withdraw(standing: &mut Standing) -> Vec<Change> {
    let seek = standing.holdings.seek.take().map(|_| seek_cell(standing.player));
    let offers =
        standing.holdings.offers.drain(..).map(|offer| offer_cell(offer.id, offer.private));
    offers.chain(seek).map(Change::Delete).collect()
}

pub fn require_unseated(standing: &Standing) -> Result<(), Failure> {
    match standing.holdings.seat {
        Some(_) => {
            Err(Failure::new(ErrorCode::AlreadyPlaying, "you are in a live match: finish it first"))
        }
        None => Ok(()),
    }
}
