use picas_cluster::directory;
use picas_cluster::log::{Entry, Seating};
use picas_cluster::message::ToPresence;
use picas_cluster::record::{Record, encode};
use picas_cluster::standing::{REMEMBERED_FOR, STARTING, Standing};
use picas_cluster::store::{Cell, Change, Slot, Write};
use picas_protocol::{Done, ErrorCode, Failure, MatchId, Player};
use picas_rules::{BySeat, Seat};

use crate::Lobby;
use crate::seating::{Meeting, require_unseated};
use crate::service::Setback;

impl Lobby {
    pub(crate) async fn rematch(&self, player: &Player, id: MatchId) -> Result<Done, Setback> {
        let node = &self.0.node;
        let (seating, has_ended) = self.find_match(id).await?;
        let seat = seating.seat_of(player.id).ok_or_else(Failure::not_a_player)?;
        if !has_ended {
            return Err(Failure::new(ErrorCode::MatchLive, "this match has not ended").into());
        }
        let rival = seating.players[seat.rival()].clone();
        let (mut standing, rivals_standing, rivals_nodes) = tokio::try_join!(
            biased;
            Standing::current(node, player.id),
            Standing::current(node, rival.id),
            directory::locate(node, rival.id),
        )?;
        // After the standings: if they show the rematch's seats, this shows the rematch.
        let [granted] = Record::read(node, Slot::Lobby, [Cell::key("rematched", id)]).await?;
        if granted.exists() {
            self.save(&standing, Vec::new()).await?;
            return Ok(Done::default());
        }
        require_unseated(&standing)?;
        if rivals_standing.holdings.seat.is_some() {
            return Err(
                Failure::new(ErrorCode::AlreadyPlaying, "your rival is in another match").into()
            );
        }

        // A rival who asked and then left would lose a match that they never saw.
        if rivals_standing.holdings.rematch == Some(id) && !rivals_nodes.is_empty() {
            let mut pair = BySeat([(player.clone(), standing), (rival, rivals_standing)]);
            if seat == Seat::One {
                pair.0.reverse();
            }
            let changes = vec![Change::PutFor(granted.cell, encode(&true), REMEMBERED_FOR)];
            let meeting = Meeting::Rematch { first: seating.setup.first.rival() };
            self.seat(pair, seating.setup.terms, meeting, Write { guards: Vec::new(), changes })
                .await?;
            return Ok(Done::default());
        }
        standing.holdings.rematch = Some(id);
        let mut write = Write::default();
        standing.save(&mut write, REMEMBERED_FOR);
        // If both ask at once, one of them must start again and see the other.
        rivals_standing.guard(&mut write);
        self.commit(write).await?;
        for to in directory::locate(node, rival.id).await? {
            node.send(to, &ToPresence::RematchOffered { player: rival.id, id });
        }
        Ok(Done::default())
    }

    /// The match's seating, and whether it has ended.
    async fn find_match(&self, id: MatchId) -> Result<(Seating, bool), Setback> {
        let node = &self.0.node;
        let [starting] = Record::read(node, Slot::Lobby, [Cell::row(STARTING, id)]).await?;
        let Some((first, last)) = node.store().ends(node.shard_of(id.as_str()), id).await? else {
            return Ok((starting.value()?.ok_or_else(Failure::no_such_match)?, false));
        };
        let seating = Entry::decode(&first).ok().and_then(|entry| entry.seating);
        let has_ended = Entry::decode(&last).ok().map(|entry| entry.outcome().is_some());
        Ok(seating.zip(has_ended).ok_or_else(Failure::unavailable)?)
    }
}
