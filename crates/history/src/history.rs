//! The recording: each player's sockets, and all that was sent and heard about each match.

use std::collections::BTreeMap;
use std::fmt::Write;

use picas_protocol::{Command, ErrorCode, MatchId, Message, PlayerId, View};
use tokio::time::Instant;

use crate::spans::Ms;
use crate::{Assessment, Conditions, Fault, consistency, fair_time};

/// What happens to the socket that a player plays on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SocketEvent {
    /// They said `hello` to this presence node. It is enough to note this at the `welcome`.
    Opened(usize),
    /// The server closed it, or stopped answering.
    Lost,
    /// They closed it by choice.
    Left,
}

#[derive(Clone, Debug)]
pub(crate) enum Fact {
    Socket(SocketEvent),
    Welcomed,
    /// A view or an event. `quotes` are the players whose secrets were anywhere in its text.
    Heard {
        message: Box<Message>,
        quotes: Vec<PlayerId>,
    },
    Sent(Command),
    Answered(Command, Result<(), ErrorCode>),
    /// A view that was asked for once the players had finished.
    Final(Box<View>),
}

#[derive(Clone, Debug)]
pub(crate) struct Record {
    /// Counts the records of a history, which orders those of one millisecond.
    number: u64,
    pub at: Ms,
    /// `None` for what was read from outside any socket.
    pub client: Option<PlayerId>,
    pub fact: Fact,
}

#[derive(Default)]
struct MatchRecords {
    records: Vec<Record>,
    secrets: Vec<(PlayerId, String)>,
}

/// All that some players and spectators did and were told. Record each client's facts in order.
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
        let record = self.record(Some(client), at, Fact::Socket(event));
        self.sockets.entry(client).or_default().push(record);
    }

    /// A frame reached a client. Without a client, it is an event that was read from the store.
    pub fn heard(&mut self, client: Option<PlayerId>, at: Instant, message: &Message, text: &str) {
        if let (Message::Welcome { .. }, Some(client)) = (message, client) {
            let record = self.record(Some(client), at, Fact::Welcomed);
            self.sockets.entry(client).or_default().push(record);
        }
        let about = match (message, message.moment()) {
            (Message::Match { view }, _) => Some(view.id),
            (_, moment) => moment.map(|moment| moment.r#match),
        };
        // The text is searched, so that a field which the protocol doesn't have is caught too.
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
            self.add(id, client, at, Fact::Heard { message: Box::new(message.clone()), quotes });
        }
    }

    /// A player first sent a command. Only `ready`, `guess` and `resign` are kept.
    pub fn sent(&mut self, client: PlayerId, at: Instant, command: &Command) {
        let Some(id) = match_of(command) else { return };
        self.add(id, Some(client), at, Fact::Sent(command.clone()));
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
            self.add(id, Some(client), at, Fact::Answered(command.clone(), answer));
        }
    }

    /// A spectator's view that was asked for once the players had finished. It must hold everything.
    pub fn final_view(&mut self, at: Instant, view: &View) {
        self.add(view.id, None, at, Fact::Final(Box::new(view.clone())));
    }

    pub fn matches(&self) -> impl Iterator<Item = MatchId> {
        self.matches.keys().copied()
    }

    /// Frees a match that has been checked. Of earlier sockets, only each client's last is kept.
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
        let mut verdict = Assessment::default();
        let Some(first_view) = records.iter().find_map(|record| record.view()) else {
            return verdict;
        };
        let is_lost = conditions.faults.iter().any(|window| window.fault == Fault::HistoryLost);
        consistency::check(&records, first_view, is_lost, &mut verdict);
        if !is_lost {
            let spans = conditions.faults.iter();
            let faults = spans.map(|it| (it.fault, self.ms(it.span.start)..self.ms(it.span.end)));
            let faults = faults.collect();
            fair_time::check(&records, first_view, faults, conditions, self.ms(now), &mut verdict);
        }
        verdict
    }

    /// All that the checker saw of a match, for a person. It shows the secrets.
    pub fn story(&self, id: MatchId) -> String {
        self.records(id).iter().fold(String::new(), |mut story, record| {
            let client = record.client.as_ref().map_or("", |client| &client.as_str()[..4]);
            let fact = match (&record.fact, record.view()) {
                (_, Some(View { seq, turn, clocks_ms, result, you, .. })) => {
                    format!("view {seq} for {you:?}: turn {turn:?}, {clocks_ms:?}, {result:?}")
                }
                (Fact::Heard { message, .. }, _) => serde_json::json!(message).to_string(),
                (fact, _) => format!("{fact:?}"),
            };
            let _ = writeln!(story, "{:>8} {client:4} {fact}", record.at);
            story
        })
    }

    /// A match's records and those of its clients' sockets, in order.
    fn records(&self, id: MatchId) -> Vec<&Record> {
        let mut records: Vec<_> = self.matches.get(&id).iter().flat_map(|it| &it.records).collect();
        let seats = records.iter().find_map(|record| record.view()).map(|view| &view.seats);
        let players = seats.into_iter().flatten().map(|seat| seat.player.id);
        let mut clients: Vec<_> =
            records.iter().filter_map(|it| it.client).chain(players).collect();
        clients.sort_unstable();
        clients.dedup();
        records.extend(clients.iter().filter_map(|client| self.sockets.get(client)).flatten());
        records.sort_by_key(|record| (record.at, record.number));
        records
    }

    fn add(&mut self, id: MatchId, client: Option<PlayerId>, at: Instant, fact: Fact) {
        let record = self.record(client, at, fact);
        self.matches.entry(id).or_default().records.push(record);
    }

    fn record(&mut self, client: Option<PlayerId>, at: Instant, fact: Fact) -> Record {
        self.count += 1;
        Record { number: self.count, at: self.ms(at), client, fact }
    }

    fn ms(&self, at: Instant) -> Ms {
        (at - self.origin).as_millis() as Ms - (self.origin - at).as_millis() as Ms
    }
}

impl Record {
    pub fn message(&self) -> Option<&Message> {
        match &self.fact {
            Fact::Heard { message, .. } => Some(message),
            _ => None,
        }
    }

    pub fn view(&self) -> Option<&View> {
        match (&self.fact, self.message()) {
            (Fact::Final(view), _) | (_, Some(Message::Match { view })) => Some(view),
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
