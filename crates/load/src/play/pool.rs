//! Keeps the players who are between two matches, so that their sockets are used again.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use futures_util::future::join_all;
use tokio::time::Instant;

use super::player::{Arrivals, Player};
use crate::scenario::settings::Scenario;
use crate::scenario::weights::{Identity, RoundRobin};

pub struct Pool {
    arrivals: Arrivals,
    /// By identity. The player who came back last is at the end.
    free: RefCell<[VecDeque<Rc<Player>>; 3]>,
    casual: RefCell<RoundRobin<Identity>>,
    rated: RefCell<RoundRobin<Identity>>,
}

/// Players from the pool.
pub struct Taken {
    pub players: Vec<Rc<Player>>,
    /// Whether any of them had to connect first.
    pub has_newcomer: bool,
}

impl Pool {
    pub fn new(arrivals: Arrivals, scenario: &Scenario) -> Self {
        let [casual, rated] = [scenario.casual_players(), scenario.rated_players()]
            .map(|all| RefCell::new(all.in_turn()));
        Self { arrivals, free: RefCell::default(), casual, rated }
    }

    /// Takes free players, and connects new ones where there are none. `None` if any failed to connect.
    pub async fn take(&self, count: u32, is_rated: bool, due: Instant) -> Option<Taken> {
        let take = async |_| {
            let identity =
                (if is_rated { &self.rated } else { &self.casual }).borrow_mut().next()?;
            let free = self.free.borrow_mut()[identity as usize].pop_back();
            match free {
                Some(player) => Some((player, false)),
                None => Some((Box::pin(self.arrivals.arrive(identity, due)).await?, true)),
            }
        };
        let taken: Vec<_> =
            join_all((0..count).map(take)).await.into_iter().collect::<Option<_>>()?;
        let has_newcomer = taken.iter().any(|(_, is_new)| *is_new);
        Some(Taken { players: taken.into_iter().map(|(player, _)| player).collect(), has_newcomer })
    }

    /// Connects a player who is never to join the pool.
    pub async fn visitor(&self, due: Instant) -> Option<Rc<Player>> {
        let identity = self.casual.borrow_mut().next()?;
        Box::pin(self.arrivals.arrive(identity, due)).await
    }

    pub fn give_back(&self, players: impl IntoIterator<Item = Rc<Player>>) {
        for player in players.into_iter().filter(|player| !player.has_left()) {
            self.free.borrow_mut()[player.identity as usize].push_back(player);
        }
    }

    /// Disconnects up to this many free players, from whichever kind has the most.
    pub fn dismiss(&self, count: usize) {
        let mut free = self.free.borrow_mut();
        for _ in 0..count {
            if free.iter_mut().max_by_key(|kind| kind.len()).and_then(VecDeque::pop_front).is_none()
            {
                return;
            }
        }
    }
}
