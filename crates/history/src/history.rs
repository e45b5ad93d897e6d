//! Records what clients did: when their sockets opened and closed, and all that they sent and
//! received about each match.

use std::collections::BTreeMap;
use std::fmt::Write;

use picas_protocol::{Command, ErrorCode, MatchId, Message, PlayerId, View};
use tokio::time::Instant;

use crate::spans::Ms;
use crate::{Assessment, Conditions, Fault, consistency, fair_time};

/// What happens to the socket that a player plays on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SocketEvent {
    /// The player sent `hello` to the presence node with this number. The test may wait for the
    /// `welcome` before it records this.
    Opened(usize),
    /// The server closed it, or stopped answering.
    Lost,
    /// They closed it by choice.
    Left,
}

/// One thing that a client did or received.
#[derive(Clone, Debug)]
pub(crate) enum Observation {
    Socket(SocketEvent),
    Welcomed,
    /// A frame that the client received. `quotes` lists the players whose secrets appear anywhere
    /// in its text.
    Heard {
        message: Box<Message>,
        quotes: Vec<PlayerId>,
    },
    Sent(Command),
    Answered(Command, Result<(), ErrorCode>),
    /// A view that was asked for once the players had finished.
    Final(Box<View>),
}

/// An [`Observation`], with its time and its client.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    /// The record's position in the history. It orders records that have the same millisecond.
    number: u64,
    pub at: Ms,
    /// `None` if the test got this some other way than through a client's socket.
    pub client: Option<PlayerId>,
    pub observation: Observation,
}

#[derive(Default)]
struct MatchRecords {
    records: Vec<Record>,
    secrets: Vec<(PlayerId, String)>,
}

/// A recording of all that a set of players and spectators sent and received, for
/// [`History::check`] to judge. Each client's actions must be recorded in the order that they
/// happened.
pub struct History {
    origin: Instant,
    count: u64,
    sockets: BTreeMap<PlayerId, Vec<Record>>,
    matches: BTreeMap<MatchId, MatchRecords>,
}

impl History {
    pub fn new(origin: Instant) -> Self {
        Self { origin, count: 0, sockets: BTreeMap::new(), matches: BTreeMap::new() }
    }

    pub fn socket(&mut self, client: PlayerId, at: Instant, event: SocketEvent) {
        let record = self.record(Some(client), at, Observation::Socket(event));
        self.sockets.entry(client).or_default().push(record);
    }

    /// Records a `welcome`. [`Self::heard`] does this too.
    pub fn welcomed(&mut self, client: PlayerId, at: Instant) {
        let record = self.record(Some(client), at, Observation::Welcomed);
        self.sockets.entry(client).or_default().push(record);
    }

    /// Records a frame that a client received. With no `client`, it is an event that the test read
    /// from the store.
    pub fn heard(&mut self, client: Option<PlayerId>, at: Instant, message: &Message, text: &str) {
        if let (Message::Welcome { .. }, Some(client)) = (message, client) {
            self.welcomed(client, at);
        }
        let about = match (message, message.moment()) {
            (Message::Match { view }, _) => Some(view.id),
            (_, moment) => moment.map(|moment| moment.r#match),
        };
        // We search the raw text, so that a secret is also found in a field that the protocol types
        // don't have.
        let quotes_of = |id: MatchId| {
            let secrets = self.matches.get(&id).map_or(&[][..], |known| &known.secrets);
            let quotes = secrets.iter().filter(|(_, quoted)| text.contains(quoted));
            (id, quotes.map(|(owner, _)| *owner).collect::<Vec<_>>())
        };
        // Any other frame, such as an `ok`, is kept only if it quotes a secret.
        let kept: Vec<_> = match about {
            Some(id) => vec![quotes_of(id)],
            None => {
                self.matches().map(quotes_of).filter(|(_, quotes)| !quotes.is_empty()).collect()
            }
        };
        for (id, quotes) in kept {
            self.add(
                id,
                client,
                at,
                Observation::Heard { message: Box::new(message.clone()), quotes },
            );
        }
    }

    /// Records the first time that a player sent a command. Only `ready`, `guess` and `resign` are
    /// kept.
    pub fn sent(&mut self, client: PlayerId, at: Instant, command: &Command) {
        let Some(id) = match_of(command) else { return };
        self.add(id, Some(client), at, Observation::Sent(command.clone()));
        if let Command::Ready { secret, .. } = command {
            self.matches.entry(id).or_default().secrets.push((client, format!("\"{}\"", secret.0)));
        }
    }

    /// A command got its final answer.
    pub fn answered(
        &mut self,
        client: PlayerId,
        at: Instant,
        command: &Command,
        answer: Result<(), ErrorCode>,
    ) {
        if let Some(id) = match_of(command) {
            self.add(id, Some(client), at, Observation::Answered(command.clone(), answer));
        }
    }

    /// Records a spectator's view that was fetched after the players had finished. The checker
    /// requires it to hold every acknowledged move.
    pub fn final_view(&mut self, at: Instant, view: &View) {
        self.add(view.id, None, at, Observation::Final(Box::new(view.clone())));
    }

    pub fn matches(&self) -> impl Iterator<Item = MatchId> {
        self.matches.keys().copied()
    }

    /// Frees the records of a match that has been checked. Once no match is left, it also drops the
    /// records of all but each client's latest socket.
    pub fn forget(&mut self, id: MatchId) {
        self.matches.remove(&id);
        if self.matches.is_empty() {
            for records in self.sockets.values_mut() {
                records.drain(..records.len().saturating_sub(3));
            }
        }
    }

    /// Judges one match. If nobody has heard of its end, it counts as live until `now`.
    pub fn check(&self, id: MatchId, now: Instant, conditions: &Conditions) -> Assessment {
        let records = self.records(id);
        let mut assessment = Assessment::default();
        let Some(first_view) = records.iter().find_map(|record| record.view()) else {
            return assessment;
        };
        let is_lost = conditions.faults.iter().any(|window| window.fault == Fault::HistoryLost);
        consistency::check(&records, first_view, is_lost, &mut assessment);
        if !is_lost {
            let spans = conditions.faults.iter();
            let faults = spans
                .map(|window| (window.fault, self.ms(window.span.start)..self.ms(window.span.end)));
            let faults = faults.collect();
            fair_time::check(
                &records,
                first_view,
                faults,
                conditions,
                self.ms(now),
                &mut assessment,
            );
        }
        assessment
    }

    /// Formats all records of a match as text, for debugging. The text includes the secrets.
    pub fn transcript(&self, id: MatchId) -> String {
        self.records(id).iter().fold(String::new(), |mut story, record| {
            let client = record.client.as_ref().map_or("", |client| &client.as_str()[..4]);
            let observation = match (&record.observation, record.view()) {
                (_, Some(View { seq, turn, clocks_ms, result, you, .. })) => {
                    format!("view {seq} for {you:?}: turn {turn:?}, {clocks_ms:?}, {result:?}")
                }
                (Observation::Heard { message, .. }, _) => serde_json::json!(message).to_string(),
                (observation, _) => format!("{observation:?}"),
            };
            let _ = writeln!(story, "{:>8} {client:4} {observation}", record.at);
            story
        })
    }

    /// A match's records and those of its clients' sockets, in order.
    fn records(&self, id: MatchId) -> Vec<&Record> {
        let mut records: Vec<_> =
            self.matches.get(&id).iter().flat_map(|known| &known.records).collect();
        let seats = records.iter().find_map(|record| record.view()).map(|view| &view.seats);
        let players = seats.into_iter().flatten().map(|seat| seat.player.id);
        let mut clients: Vec<_> =
            records.iter().filter_map(|record| record.client).chain(players).collect();
        clients.sort_unstable();
        clients.dedup();
        records.extend(clients.iter().filter_map(|client| self.sockets.get(client)).flatten());
        records.sort_by_key(|record| (record.at, record.number));
        records
    }

    fn add(
        &mut self,
        id: MatchId,
        client: Option<PlayerId>,
        at: Instant,
        observation: Observation,
    ) {
        let record = self.record(client, at, observation);
        self.matches.entry(id).or_default().records.push(record);
    }

    fn record(
        &mut self,
        client: Option<PlayerId>,
        at: Instant,
        observation: Observation,
    ) -> Record {
        self.count += 1;
        Record { number: self.count, at: self.ms(at), client, observation }
    }

    fn ms(&self, at: Instant) -> Ms {
        (at - self.origin).as_millis() as Ms - (self.origin - at).as_millis() as Ms
    }
}

impl Record {
    pub fn message(&self) -> Option<&Message> {
        match &self.observation {
            Observation::Heard { message, .. } => Some(message),
            _ => None,
        }
    }

    pub fn view(&self) -> Option<&View> {
        match (&self.observation, self.message()) {
            (Observation::Final(view), _) | (_, Some(Message::Match { view })) => Some(view),
            _ => None,
        }
    }
}

fn match_of(command: &Command) -> Option<MatchId> {
    match command {
        Command::Ready { r#match, .. }
        | Command::Guess { r#match, .. }
        | Command::Resign { r#match } => r#match.parse().ok(),
        _ => None,
    }
}

/// A move's number among its player's, and its digits. The secret is move 0.
pub(crate) fn as_move(command: &Command) -> Option<(u64, &str)> {
    match command {
        Command::Ready { secret, .. } => Some((0, &secret.0)),
        Command::Guess { index, digits, .. } => Some((index + 1, &digits.0)),
        _ => None,
    }
}
