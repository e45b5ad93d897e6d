//! All open sockets.

use std::collections::HashMap;
use std::net::IpAddr;

use bytestring::ByteString;
use picas_protocol::{Done, Failure, LoginId, MatchId, Message, PlayerId};
use picas_rules::Millis;
use picas_runtime::limit::{self, ClientAddress, Limiter, TokenBucket};
use rustc_hash::FxHashMap;

use super::close_reason::CloseReason;
use super::limits::{
    ADDRESS_FRAMES, CHALLENGES, Cost, FORGIVEN_AFTER, FRAMES, HANDSHAKES, MAX_IF_EXEMPT,
    MAX_REFUSED_FRAMES, MAX_WAITING, MAX_WATCHES, OFFERS, PHRASES, PROMPTLY_REFUSED_FRAMES,
    RESERVE, RETRY_AFTER, SOCKETS_PER_ADDRESS, SOCKETS_PER_PLAYER,
};
use super::liveness::{self, Liveness};
use super::state::{Caller, Socket, SocketId, SocketSink, Stage};
use crate::metrics;

const HELLO_TIMEOUT: Millis = Millis(10_000);

/// The open sockets. Sending to one that has closed does nothing.
pub struct Sockets {
    by_id: FxHashMap<SocketId, Socket>,
    count_by_address: HashMap<IpAddr, usize>,
    handshakes: Limiter<IpAddr>,
    frames: Limiter<IpAddr>,
    offers: Limiter<IpAddr>,
    challenges: Limiter<PlayerId>,
    phrases: Limiter<PlayerId>,
    max: usize,
}

impl Sockets {
    pub fn new(max: usize) -> Self {
        limit::declare(&[
            FRAMES.name,
            "sockets_per_address",
            "sockets_per_player",
            "sockets_per_node",
            "commands_waiting",
            "guess_pace",
            "overload",
        ]);
        Self {
            by_id: FxHashMap::default(),
            count_by_address: HashMap::new(),
            handshakes: Limiter::new(HANDSHAKES),
            frames: Limiter::new(ADDRESS_FRAMES),
            offers: Limiter::new(OFFERS),
            challenges: Limiter::new(CHALLENGES),
            phrases: Limiter::new(PHRASES),
            max,
        }
    }

    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub fn ids(&self) -> impl Iterator<Item = SocketId> {
        self.by_id.keys().copied()
    }

    pub fn get(&self, id: SocketId) -> Option<&Socket> {
        self.by_id.get(&id)
    }

    pub fn get_mut(&mut self, id: SocketId) -> Option<&mut Socket> {
        self.by_id.get_mut(&id)
    }

    pub fn insert(
        &mut self,
        id: SocketId,
        sink: Box<dyn SocketSink>,
        client: ClientAddress,
        now: Millis,
    ) {
        let socket = Socket {
            sink,
            client,
            frame_budget: TokenBucket::default(),
            refused_frames: 0,
            stage: Stage::BeforeHello,
            epoch: 0,
            login: LoginId::default(),
            since: now,
            heard: now,
            pinged: now,
            reserve: Default::default(),
            subscriptions: Vec::new(),
            finished: None,
            rematch_told: None,
            challenges_told: Box::default(),
        };
        *self.count_by_address.entry(client.address).or_default() += 1;
        self.by_id.insert(id, socket);
    }

    pub fn remove(&mut self, id: SocketId) -> Option<Socket> {
        let socket = self.by_id.remove(&id)?;
        if let Some(count @ 2..) = self.count_by_address.remove(&socket.client.address) {
            self.count_by_address.insert(socket.client.address, count - 1);
        }
        Some(socket)
    }

    /// Takes a match off the socket's list of those that it plays or watches.
    pub fn unsubscribe(&mut self, id: SocketId, from: MatchId) {
        if let Some(socket) = self.get_mut(id) {
            socket.subscriptions.retain(|&subscribed| subscribed != from);
        }
    }

    pub fn send_text(&self, id: SocketId, text: &ByteString) {
        if let Some(socket) = self.get(id) {
            socket.sink.send(text.clone());
        }
    }

    /// Sends a frame after those of the players. It is for spectators.
    pub fn send_later(&self, id: SocketId, text: &ByteString) {
        if let Some(socket) = self.get(id) {
            socket.sink.send_later(text.clone());
        }
    }

    pub fn send(&self, id: SocketId, message: &Message) {
        self.send_text(id, &encode(message));
    }

    /// Answers a command. A success is only sent if the client gave the command an id.
    pub fn answer(&self, caller: Caller, answer: Result<Done, Failure>) {
        encode_answer(caller, answer).inspect(|text| self.send_text(caller.socket, text));
    }

    /// Does the same as [`Self::answer`], after the players' frames.
    pub fn answer_later(&self, caller: Caller, answer: Result<Done, Failure>) {
        encode_answer(caller, answer).inspect(|text| self.send_later(caller.socket, text));
    }

    /// Refuses a new socket if the node is full, or its address has too many.
    pub fn admit(&self, client: ClientAddress) -> Result<(), Failure> {
        if self.len() >= self.max {
            limit::count_hit("sockets_per_node");
            return Err(Failure::server_full());
        }
        if !client.is_unlimited
            && self.count_by_address.get(&client.address) >= Some(&SOCKETS_PER_ADDRESS)
        {
            limit::count_hit("sockets_per_address");
            return Err(Failure::rate_limited(
                "too many sockets are open from your address",
                RETRY_AFTER,
            ));
        }
        self.handshakes.admit(client)
    }

    /// The last tenth of the sockets is kept for players who come back to a live match.
    pub fn has_room_for_newcomer(&self) -> bool {
        self.len() <= self.max - self.max / 10
    }

    /// Refuses the `hello` of a player who already has `open` sockets, if those are too many.
    pub fn admit_player(&self, socket: SocketId, open: usize) -> Result<(), Failure> {
        if self.is_exempt(socket) || open < SOCKETS_PER_PLAYER {
            return Ok(());
        }
        limit::count_hit("sockets_per_player");
        Err(Failure::rate_limited(
            format!("you have {SOCKETS_PER_PLAYER} sockets open: close one"),
            RETRY_AFTER,
        ))
    }

    /// Notes that the client is alive, and refuses the frame if its socket or its address has sent
    /// too much.
    pub fn count_frame(&mut self, id: SocketId, cost: Cost, now: Millis) -> Result<(), Failure> {
        let Some(socket) = self.by_id.get_mut(&id) else { return Ok(()) };
        if now - std::mem::replace(&mut socket.heard, now) > FORGIVEN_AFTER {
            socket.refused_frames = 0;
        }
        if socket.client.is_unlimited {
            return Ok(());
        }
        let mut taken = socket.frame_budget.take_many(&FRAMES, cost.tokens());
        if taken.is_ok() && !(cost == Cost::Essential && socket.reserve.try_take(&RESERVE)) {
            taken = self.frames.take_many(socket.client.address, cost.tokens());
        }
        taken.inspect_err(|_| {
            socket.refused_frames += cost.tokens();
            if socket.refused_frames > PROMPTLY_REFUSED_FRAMES {
                socket.sink.read_later();
            }
        })
    }

    pub fn admit_offer(&self, id: SocketId) -> Result<(), Failure> {
        self.get(id).map_or(Ok(()), |socket| self.offers.admit(socket.client))
    }

    pub fn admit_challenge(&self, id: SocketId, player: PlayerId) -> Result<(), Failure> {
        self.admit_offer(id)?;
        let is_exempt = self.get(id).is_some_and(|socket| socket.client.is_unlimited);
        if is_exempt { Ok(()) } else { self.challenges.take(player) }
    }

    pub fn admit_phrase(&self, player: PlayerId) -> Result<(), Failure> {
        self.phrases.take(player)
    }

    /// Whether the socket has used half of the frames that it may send at once.
    pub fn is_hasty(&self, id: SocketId) -> bool {
        self.get(id).is_some_and(|socket| socket.frame_budget.is_half_empty(&FRAMES))
    }

    pub fn is_flooding(&self, id: SocketId) -> bool {
        self.get(id).is_some_and(|socket| socket.refused_frames > MAX_REFUSED_FRAMES)
    }

    /// Pings the idle sockets, and returns those that must be closed because they stay silent.
    pub fn check_liveness(
        &mut self,
        now: Millis,
        is_overloaded: bool,
    ) -> Vec<(SocketId, CloseReason)> {
        let mut overdue = Vec::new();
        for (&id, socket) in &mut self.by_id {
            if matches!(socket.stage, Stage::BeforeHello) && now - socket.since >= HELLO_TIMEOUT {
                overdue.push((id, CloseReason::NoHello));
                continue;
            }
            match liveness::judge(socket.heard, socket.pinged, now, is_overloaded) {
                Liveness::Open => {}
                Liveness::NeedsPing => {
                    socket.pinged = now;
                    socket.sink.ping();
                }
                Liveness::Silent => overdue.push((id, CloseReason::Silent)),
            }
        }
        overdue
    }

    pub fn max_waiting(&self, socket: SocketId) -> usize {
        if self.is_exempt(socket) { MAX_IF_EXEMPT } else { MAX_WAITING }
    }

    pub fn max_watches(&self, socket: SocketId) -> usize {
        if self.is_exempt(socket) { MAX_IF_EXEMPT } else { MAX_WATCHES }
    }

    pub fn is_exempt(&self, socket: SocketId) -> bool {
        self.get(socket).is_some_and(|socket| socket.client.is_unlimited)
    }
}

pub fn encode(message: &Message) -> ByteString {
    serde_json::to_string(message).expect("a message is plain data").into()
}

fn encode_answer(Caller { id, .. }: Caller, answer: Result<Done, Failure>) -> Option<ByteString> {
    metrics::ANSWERED.inc();
    Some(encode(&match answer {
        Ok(done) => Message::Ok { id: id?, done },
        Err(failure) => {
            metrics::REFUSALS.with_label_values(&[failure.code.name()]).inc();
            Message::Error { id, failure }
        }
    }))
}
