//! Asking for, declining and starting a rematch.

use std::rc::Rc;

use picas_cluster::Node;
use picas_protocol::http::{Rematch, RematchState};
use picas_protocol::{Done, ErrorCode, Failure, MatchId, Player, PlayerId};
use picas_rules::{Outcome, Seat};
use picas_schema::log::Seating;
use picas_schema::message::ToPresence;
use picas_schema::player_state::{PlayerState, REMEMBERED_FOR};
use picas_schema::{directory, rematch, revision};
use picas_store::Write;

use super::seating::{MatchStarter, require_allowed};
use super::writes::{commit, require_unseated, save};
use crate::error::LobbyError;
use crate::matches::find_match;

/// Rematches. One starts when both players of an ended match have asked for it.
pub struct Rematches {
    pub(super) node: Node,
    pub(super) starter: Rc<MatchStarter>,
}

impl Rematches {
    pub async fn request(&self, player: &Player, id: MatchId) -> Result<Done, LobbyError> {
        let node = &self.node;
        let (mut before, seat, outcome) = self.find_own_match(player.id, id).await?;
        before.players[seat] = player.clone();
        revision::update_names(node, &mut before.players.0).await?;
        let rival = &before.players[seat.rival()];
        let (mut state, rival_state, rivals_nodes) = tokio::try_join!(
            biased;
            PlayerState::current(node, player.id),
            PlayerState::current(node, rival.id),
            directory::locate(node, rival.id),
        )?;
        // This is read after the players' states. So if those show seats in the rematch, the link is
        // found too, and the seats are not mistaken for those of another match.
        if rematch::find(node, id).await?.is_some() {
            save(&self.node, &state, Vec::new()).await?;
            return Ok(Done::default());
        }
        require_unseated(&state)?;
        before
            .players
            .0
            .iter()
            .try_for_each(|one| require_allowed(one, before.setup.terms, before.public))?;
        if revision::is_blocked(node, [player.id, rival.id]).await? {
            return Ok(Done::default());
        }
        if rival_state.commitments.seat.is_some() {
            // A repeated request gets the same answer as the first.
            if state.commitments.rematch == Some(id) {
                return Ok(Done::default());
            }
            return Err(LobbyError::refused(
                ErrorCode::AlreadyPlaying,
                "your rival is in another match",
            ));
        }

        // The rival must be online, or they would lose a match that they never saw start.
        if rival.bot.is_some()
            || rival_state.commitments.rematch == Some(id) && !rivals_nodes.is_empty()
        {
            let states = [Some(state), rival.bot.is_none().then_some(rival_state)];
            self.start(id, &before, outcome, states.into_iter().flatten().collect()).await?;
            return Ok(Done::default());
        }
        let own = &mut state.commitments;
        (own.rematch, own.declined, own.withdrawn) = (Some(id), None, None);
        let mut write = Write::default();
        state.save(&mut write, REMEMBERED_FOR);
        // If both players ask at once, this guard makes one of them retry and see the other's request.
        rival_state.guard(&mut write);
        commit(&self.node, write).await?;
        self.notify(rival.id, &ToPresence::RematchOffered { player: rival.id, id }).await
    }

    /// Turns down the rival's request. If only this player has asked, it takes back theirs.
    pub async fn decline(&self, player: PlayerId, id: MatchId) -> Result<Done, LobbyError> {
        let node = &self.node;
        let (seating, seat, _) = self.find_own_match(player, id).await?;
        let rival = seating.players[seat.rival()].id;
        let (mut state, mut rival_state) = tokio::try_join!(biased; PlayerState::read(node, player), PlayerState::read(node, rival))?;
        if rematch::find(node, id).await?.is_some() {
            return Ok(Done::default());
        }
        let own = &mut state.commitments;
        let withdrawn = [own.rematch, own.withdrawn].contains(&Some(id))
            && rival_state.commitments.rematch != Some(id);
        (own.declined, own.withdrawn) = if withdrawn { (None, Some(id)) } else { (Some(id), None) };
        let mut write = Write::default();
        for state in [&mut state, &mut rival_state] {
            state.commitments.rematch.take_if(|asked| *asked == id);
            state.save(&mut write, REMEMBERED_FOR);
        }
        commit(&self.node, write).await?;
        self.notify(rival, &ToPresence::RematchDeclined { player: rival, id, withdrawn }).await
    }

    /// Whether each player has asked, has declined, or is away or playing. One who has blocked the other
    /// seems to have left.
    pub(super) async fn states(&self, id: MatchId) -> Result<Rematch, LobbyError> {
        let node = &self.node;
        let (seating, outcome) = find_match(&self.node, id).await?;
        outcome.ok_or_else(Failure::match_live)?;
        let state_of = async |seat: Seat| {
            let (player, rival) = (&seating.players[seat], seating.players[seat.rival()].id);
            let has_blocked = revision::read(node, player.id).await?.blocks.contains(&rival);
            let (PlayerState { commitments, .. }, nodes) = tokio::try_join!(biased; PlayerState::current(node, player.id), directory::locate(node, player.id))?;
            Ok::<_, LobbyError>(match () {
                () if player.bot.is_some() => RematchState::Here,
                () if commitments.seat.is_some() => RematchState::Playing,
                () if has_blocked => RematchState::Away,
                () if commitments.declined == Some(id) => RematchState::Declined,
                () if nodes.is_empty() => RematchState::Away,
                () if commitments.rematch == Some(id) => RematchState::Asked,
                () => RematchState::Here,
            })
        };
        let seats = tokio::try_join!(biased; state_of(Seat::Zero), state_of(Seat::One))?.into();
        Ok(Rematch { seats, next: rematch::find(node, id).await? })
    }

    /// The players keep their seats, the other one moves first, and the series counts the last result.
    async fn start(
        &self,
        ended: MatchId,
        before: &Seating,
        outcome: Outcome,
        states: Vec<PlayerState>,
    ) -> Result<MatchId, LobbyError> {
        let mut draft = self.starter.draft(before.players.clone(), before.setup.terms).await?;
        let seating = &mut draft.seating;
        seating.setup.first = before.setup.first.rival();
        (seating.public, seating.series) = (before.public, before.series);
        if let Some(winner) = outcome.winner {
            seating.series.played += 1;
            seating.series.wins[winner as usize] += 1;
        }
        // A rematch against a bot keeps a seek open if the match before it did.
        let kept_seek = |state: &PlayerState| {
            state.last.is_some_and(|last| last.id == ended && last.keeps_seek)
        };
        let keeps_seek = states.iter().any(kept_seek) && self.starter.can_keep_seeks();
        draft.assignments.0.iter_mut().for_each(|seat| seat.keeps_seek = keeps_seek);
        draft.write.changes.push(rematch::link(ended, draft.id));
        self.starter.start(draft, states, "rematch").await
    }

    async fn notify(&self, player: PlayerId, message: &ToPresence) -> Result<Done, LobbyError> {
        directory::send(&self.node, player, message).await?;
        Ok(Done::default())
    }

    /// Refuses unless the match has ended and this player was in it.
    async fn find_own_match(
        &self,
        player: PlayerId,
        id: MatchId,
    ) -> Result<(Seating, Seat, Outcome), LobbyError> {
        let (seating, outcome) = find_match(&self.node, id).await?;
        let seat = seating.seat_of(player).ok_or_else(Failure::not_a_player)?;
        Ok((seating, seat, outcome.ok_or_else(Failure::match_live)?))
    }
}
