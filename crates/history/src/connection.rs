//! Works out from the records when one player was connected to a match, and why they were not at
//! other times.

use std::ops::Range;

use picas_protocol::{Message, PlayerId};

use crate::SocketEvent;
use crate::history::{Observation, Record};
use crate::spans::{ALWAYS, Ms};

/// The history of one player's sockets and absences during one match.
#[derive(Default)]
pub struct Connection {
    /// When the match was first shown to anyone.
    pub began: Ms,
    /// Each socket's node, and its span from `hello` to its end.
    pub sockets: Vec<(usize, Range<Ms>)>,
    /// For each socket that got a view of the match: its node, and the span from that view to the
    /// socket's end.
    pub shown: Vec<(usize, Range<Ms>)>,
    pub absences: Vec<Absence>,
    /// The `seq` of this player's latest `away` event, and when any client first received it.
    pub last_away: Option<(u64, Ms)>,
    /// The highest `seq` that any client has received, and whether that event showed this player as
    /// away.
    known: (u64, bool),
    /// Whether the player left by choice, and no client has yet been told that they are back.
    is_away_by_choice: bool,
    /// When the player last received a `welcome`.
    welcomed: Option<Ms>,
}

/// The time from the end of a player's socket until they get a view of the match on another.
pub struct Absence {
    pub span: Range<Ms>,
    /// The node of the socket that ended.
    pub node: usize,
    pub is_by_choice: bool,
    /// When the player opened the socket that ended this absence.
    pub returned: Ms,
    /// When the player last received a `welcome` during this absence, if one was recorded.
    pub welcomed: Option<Ms>,
    /// Whether an attempt to reconnect may have failed through a fault of the server's.
    pub has_failed_try: bool,
    /// Whether the socket that ended never got a view of the match. The server may then not have
    /// known that the player was back, and may treat this absence as part of the previous one.
    pub may_continue_last: bool,
    /// When the player reconnected after leaving by choice, if no client was told of that return.
    /// If their node died before it told the match, the server rightly treats them as away by
    /// choice throughout.
    pub unheard_return: Option<Ms>,
    /// Whether they kept the old socket open, unread, while they opened the next.
    pub is_overlap: bool,
    /// When any client first received the `away` event for this absence.
    pub announced: Option<Ms>,
}

impl Connection {
    pub fn new(records: &[&Record], player: PlayerId, seat: u8, began: Ms) -> Self {
        let mut this = Self { began, ..Self::default() };
        for record in records {
            let at = record.at;
            if let Some(moment) = record.message().and_then(Message::moment) {
                this.known =
                    this.known.max((moment.seq, moment.grace_left[usize::from(seat)].is_some()));
            }
            match (&record.observation, record.message()) {
                (_, Some(Message::Away { seat: away, at: moment, .. })) if *away == seat => {
                    if this.last_away.is_none_or(|(seq, _)| seq < moment.seq) {
                        this.last_away = Some((moment.seq, at));
                    }
                    this.open_absence()
                        .into_iter()
                        .for_each(|absence| _ = absence.announced.get_or_insert(at));
                }
                _ if record.client != Some(player) => {}
                (Observation::Socket(SocketEvent::Opened(node)), _) => {
                    // A player may open a new socket while the old one is open. We count the old
                    // one as closed by choice.
                    if this.sockets.last().is_some_and(|(_, socket)| socket.end == ALWAYS.end) {
                        this.close(at, true);
                        this.open_absence()
                            .into_iter()
                            .for_each(|absence| absence.is_overlap = true);
                    }
                    this.sockets.push((*node, at..ALWAYS.end));
                }
                (Observation::Welcomed, _) => {
                    this.welcomed = Some(at);
                    this.open_absence().into_iter().for_each(|absence| absence.welcomed = Some(at))
                }
                (Observation::Socket(event), _) => this.close(at, *event == SocketEvent::Left),
                (_, Some(Message::Match { .. })) => this.show(at),
                _ => {}
            }
            this.is_away_by_choice &= this.known.1 || this.open_absence().is_some();
        }
        this
    }

    /// The spans in which the player was connected, each with its node. They include the wait for
    /// the first view on a socket that was open when the match began.
    pub fn times_connected(&self) -> impl Iterator<Item = (usize, Range<Ms>)> {
        let first_shown = self.shown.first().map_or(ALWAYS.end, |(_, span)| span.start);
        let at_start = self.sockets.iter().filter(|(_, socket)| socket.contains(&self.began));
        let waited =
            at_start.map(move |(node, socket)| (*node, self.began..socket.end.min(first_shown)));
        waited.chain(self.shown.iter().cloned())
    }

    fn open_absence(&mut self) -> Option<&mut Absence> {
        self.absences.last_mut().filter(|absence| absence.span.end == ALWAYS.end)
    }

    fn show(&mut self, at: Ms) {
        let Some((node, socket)) = self.sockets.last().cloned() else { return };
        let is_shown = self.shown.last().is_some_and(|(_, span)| span.end == ALWAYS.end);
        if socket.end == ALWAYS.end && !is_shown {
            self.shown.push((node, at..ALWAYS.end));
            if let Some(absence) = self.open_absence() {
                (absence.span.end, absence.returned) = (at, socket.start);
            }
        }
    }

    fn close(&mut self, at: Ms, is_by_choice: bool) {
        let Some((node, socket)) =
            self.sockets.last_mut().filter(|socket| socket.1.end == ALWAYS.end)
        else {
            return;
        };
        let (node, opened) = (*node, socket.start);
        socket.end = at;
        if let Some((_, shown)) = self.shown.last_mut() {
            shown.end = shown.end.min(at);
        }
        // A socket that was welcomed before this match began may have worked normally, so its loss
        // is not a failed attempt to reconnect.
        let is_in_match = opened >= self.began || self.welcomed < Some(opened);
        let was_away = self.known.1;
        let may_continue_last = self.open_absence().is_some();
        let unheard_return = (was_away && self.is_away_by_choice).then_some(opened);
        self.is_away_by_choice |= is_by_choice;
        let has_failed_try = match self.open_absence() {
            Some(absence) if !is_by_choice && (is_in_match || absence.is_by_choice) => {
                return absence.has_failed_try = true;
            }
            Some(absence) => {
                (absence.span.end, absence.returned) = (at, opened);
                // If this socket was open when the match began, the match may have found its node
                // silent and counted the player as dropped.
                absence.has_failed_try || !absence.is_by_choice || !is_in_match && was_away
            }
            // The match may have counted the player as away while their socket was still open.
            None => was_away,
        };
        let (span, returned, is_overlap, announced) = (at..ALWAYS.end, ALWAYS.end, false, None);
        self.absences.push(Absence {
            span,
            node,
            is_by_choice,
            returned,
            welcomed: None,
            has_failed_try,
            may_continue_last,
            unheard_return,
            is_overlap,
            announced,
        });
    }
}
