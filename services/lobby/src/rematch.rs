//! Asking for, declining and starting a rematch.

use picas_cluster::record::Record;
use picas_protocol::http::{Rematch, Stance};
use picas_protocol::{Done, ErrorCode, Failure, MatchId, Player, PlayerId};
use picas_rules::{Outcome, Seat};
use picas_schema::log::{Entry, Seating};
use picas_schema::message::ToPresence;
use picas_schema::player_state::{PlayerState, REMEMBERED_FOR, STARTING};
use picas_schema::{directory, revision};
use picas_store::{Key, Slot, Write};

use crate::Lobby;
use crate::seating::{MatchSource, require_unseated};
use crate::service::LobbyError;

/// Holds the id of a match's rematch.
pub fn rematch_key(id: MatchId) -> Key {
    Key::plain("rematched", id)
}

impl Lobby {
    pub(crate) async fn rematch(&self, player: &Player, id: MatchId) -> Result<Done, LobbyError> {
        let node = &self.0.node;
        let (mut before, seat, outcome) = self.find_own_match(player.id, id).await?;
        before.players[seat] = player.clone();
        if let Some(renamed) = revision::read(node, before.players[seat.rival()].id).await?.player {
            before.players[seat.rival()] = renamed;
        }
        let rival = &before.players[seat.rival()];
        let (mut player_state, rival_state, rivals_nodes) = tokio::try_join!(
            biased;
            PlayerState::current(node, player.id),
            PlayerState::current(node, rival.id),
            directory::locate(node, rival.id),
        )?;
        // After the players' states: if they show the rematch's seats, this shows the rematch.
        if self.rematch_of(id).await?.is_some() {
            self.save(&player_state, Vec::new()).await?;
            return Ok(Done::default());
        }
        require_unseated(&player_state)?;
        if rival_state.commitments.seat.is_some() {
            // A repeat is answered as the first was.
            if player_state.commitments.rematch == Some(id) {
                return Ok(Done::default());
            }
            return Err(
                Failure::new(ErrorCode::AlreadyPlaying, "your rival is in another match").into()
            );
        }

        // A rival who asked and then left would lose a match that they never saw.
        if rival.bot.is_some()
            || rival_state.commitments.rematch == Some(id) && !rivals_nodes.is_empty()
        {
            let player_states = [Some(player_state), rival.bot.is_none().then_some(rival_state)];
            let source = MatchSource::Rematch { of: id, before: &before, outcome };
            self.seat(
                before.players.clone(),
                player_states.into_iter().flatten(),
                before.setup.terms,
                source,
            )
            .await?;
            return Ok(Done::default());
        }
        (player_state.commitments.rematch, player_state.commitments.declined) = (Some(id), None);
        let mut write = Write::default();
        player_state.save(&mut write, REMEMBERED_FOR);
        // If both ask at once, one of them must start again and see the other.
        rival_state.guard(&mut write);
        self.commit(write).await?;
        self.tell(rival.id, &ToPresence::RematchOffered { player: rival.id, id }).await
    }

    pub(crate) async fn decline(&self, player: PlayerId, id: MatchId) -> Result<Done, LobbyError> {
        let node = &self.0.node;
        let (seating, seat, _) = self.find_own_match(player, id).await?;
        let rival = seating.players[seat.rival()].id;
        let (mut player_state, mut rival_state) = tokio::try_join!(biased; PlayerState::read(node, player), PlayerState::read(node, rival))?;
        if self.rematch_of(id).await?.is_some() {
            return Ok(Done::default());
        }
        player_state.commitments.declined = Some(id);
        let mut write = Write::default();
        for player_state in [&mut player_state, &mut rival_state] {
            player_state.commitments.rematch.take_if(|asked| *asked == id);
            player_state.save(&mut write, REMEMBERED_FOR);
        }
        self.commit(write).await?;
        self.tell(rival, &ToPresence::RematchDeclined { player: rival, id }).await
    }

    pub(crate) async fn rematch_stances(&self, id: MatchId) -> Result<Rematch, LobbyError> {
        let node = &self.0.node;
        let (seating, outcome) = self.find_match(id).await?;
        outcome.ok_or_else(Failure::match_live)?;
        let stance = async |seat: Seat| {
            let player = &seating.players[seat];
            let (PlayerState { commitments, .. }, nodes) = tokio::try_join!(biased; PlayerState::current(node, player.id), directory::locate(node, player.id))?;
            Ok::<_, LobbyError>(match () {
                () if player.bot.is_some() => Stance::Here,
                () if commitments.seat.is_some() => Stance::Playing,
                () if commitments.declined == Some(id) => Stance::Declined,
                () if nodes.is_empty() => Stance::Away,
                () if commitments.rematch == Some(id) => Stance::Asked,
                () => Stance::Here,
            })
        };
        let seats = tokio::try_join!(biased; stance(Seat::Zero), stance(Seat::One))?.into();
        Ok(Rematch { seats, next: self.rematch_of(id).await? })
    }

    async fn rematch_of(&self, id: MatchId) -> Result<Option<MatchId>, LobbyError> {
        let [next] = Record::read(&self.0.node, Slot::Lobby, [rematch_key(id)]).await?;
        Ok(next.value()?)
    }

    async fn tell(&self, player: PlayerId, message: &ToPresence) -> Result<Done, LobbyError> {
        directory::send(&self.0.node, player, message).await?;
        Ok(Done::default())
    }

    /// An ended match of this player's.
    async fn find_own_match(
        &self,
        player: PlayerId,
        id: MatchId,
    ) -> Result<(Seating, Seat, Outcome), LobbyError> {
        let (seating, outcome) = self.find_match(id).await?;
        let seat = seating.seat_of(player).ok_or_else(Failure::not_a_player)?;
        Ok((seating, seat, outcome.ok_or_else(Failure::match_live)?))
    }

    /// The match's seating and result, at a cost that does not grow with its log.
    pub(crate) async fn find_match(
        &self,
        id: MatchId,
    ) -> Result<(Seating, Option<Outcome>), LobbyError> {
        let node = &self.0.node;
        let [starting] = Record::read(node, Slot::Lobby, [Key::row(STARTING, id)]).await?;
        let Some((first, last)) =
            node.store().ends(node.shard_of(id.as_str()), id.as_str()).await?
        else {
            return Ok((starting.value()?.ok_or_else(Failure::no_such_match)?, None));
        };
        let seating = Entry::decode(&first).ok().and_then(|entry| entry.seating);
        let outcome = Entry::decode(&last).ok().map(|entry| entry.outcome());
        Ok(seating.zip(outcome).ok_or_else(Failure::unavailable)?)
    }
}
