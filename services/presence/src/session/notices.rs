//! Tells a player's sockets of what other players have sent them: challenges and phrases.

use picas_protocol::{Message, Offer, PlayerId};

use super::table::Sessions;
use crate::context::NodeContext;
use crate::socket::{SocketId, Sockets};

impl Sessions {
    pub fn notify(&self, cx: &mut NodeContext, player: PlayerId, message: &Message) {
        for &id in self.by_player.get(&player).iter().flat_map(|session| &session.sockets) {
            if cx.sockets.get(id).is_some_and(|socket| socket.is_welcomed()) {
                cx.sockets.send(id, message);
            }
        }
    }
}

/// Tells a socket of the challenges that have opened or closed since it was last told.
pub fn show_challenges(sockets: &mut Sockets, id: SocketId, open: &[Offer]) {
    let Some(socket) = sockets.get_mut(id) else { return };
    let told =
        std::mem::replace(&mut socket.challenges_told, open.iter().map(|offer| offer.id).collect());
    for &offer in told.iter().filter(|&&told| open.iter().all(|offer| offer.id != told)) {
        sockets.send(id, &Message::ChallengeClosed { offer, declined: false });
    }
    for offer in open.iter().rev().filter(|offer| !told.contains(&offer.id)) {
        sockets.send(id, &Message::Challenged { offer: offer.clone() });
    }
}
