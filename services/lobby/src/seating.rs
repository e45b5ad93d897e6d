//! The one write that starts a match.

use picas_cluster::log::Seating;
use picas_cluster::message::{Mail, ToMatch};
use picas_cluster::record::encode;
use picas_cluster::standing::{REMEMBERED_FOR, STARTING, Standing, Ticket};
use picas_cluster::store::{Cell, Change, Slot, Write};
use picas_protocol::{ErrorCode, Failure, MatchId, OfferId, Player};
use picas_rules::{BySeat, Seat, Setup, Terms};
use rand::RngExt;

use crate::offer::offer_cell;
use crate::service::Setback;
use crate::{Lobby, metrics};

/// How two players came to meet.
#[derive(Clone, Copy)]
pub enum Meeting {
    /// Seat one accepted this offer of seat zero's.
    Offer(OfferId),
    Rematch {
        first: Seat,
    },
}

impl Lobby {
    /// Seats both players and withdraws all else that they had open, together with `write`.
    pub(crate) async fn seat(
        &self,
        pair: BySeat<(Player, Standing)>,
        terms: Terms,
        meeting: Meeting,
        mut write: Write,
    ) -> Result<MatchId, Setback> {
        let node = &self.0.node;
        let id = MatchId::random(&mut *node.rng());
        let drawn = if node.rng().random() { Seat::Zero } else { Seat::One };
        let (first, accepted, via) = match meeting {
            Meeting::Offer(offer) => (drawn, Some(offer), "offer"),
            Meeting::Rematch { first } => (first, None, "rematch"),
        };
        let setup = Setup { terms, grace: self.0.settings.grace.into(), first };
        let seating = Seating { players: BySeat::from_fn(|seat| pair[seat].0.clone()), setup };
        for (seat, (_, mut standing)) in Seat::BOTH.into_iter().zip(pair.0) {
            let withdrawn = std::mem::take(&mut standing.holdings).offers;
            write.changes.extend(
                withdrawn.iter().map(|offer| Change::Delete(offer_cell(offer.id, offer.private))),
            );
            let accepted = accepted.filter(|_| seat == Seat::One);
            standing.holdings.seat = Some(Ticket { id, players: seating.player_ids(), accepted });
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

pub fn require_unseated(standing: &Standing) -> Result<(), Failure> {
    match standing.holdings.seat {
        Some(_) => {
            Err(Failure::new(ErrorCode::AlreadyPlaying, "you are in a live match: finish it first"))
        }
        None => Ok(()),
    }
}
