//! When one player could see a match, and why they could not at other times.

use std::ops::Range;

use picas_protocol::{Message, PlayerId};

use crate::SocketEvent;
use crate::history::{Fact, Record};
use crate::spans::{ALWAYS, Ms};

#[derive(Default)]
pub struct Connection {
    /// When the match was first shown to anyone.
    pub began: Ms,
    /// Each socket's node, and its span from `hello` to its end.
    pub sockets: Vec<(usize, Range<Ms>)>,
    /// Each socket that was shown the match: its node, and its span from then on.
    pub shown: Vec<(usize, Range<Ms>)>,
    pub absences: Vec<Absence>,
    /// When anyone was first told of the latest absence that the match recorded, and that event's `seq`.
    pub last_away: Option<(u64, Ms)>,
    /// The latest `seq` that anyone was told of, and whether the match then took them for away.
    known: (u64, bool),
    /// Whether they left by choice, and nobody has since been told that they are back.
    is_away_by_choice: bool,
    /// When they were last welcomed.
    welcomed: Option<Ms>,
}

/// From the end of a socket until the player is shown the match on another.
pub struct Absence {
    pub span: Range<Ms>,
    /// The node of the socket that ended.
    pub node: usize,
    pub is_by_choice: bool,
    /// When they opened the socket that worked.
    pub returned: Ms,
    /// When they were last welcomed, if that was noted.
    pub welcomed: Option<Ms>,
    /// Whether a socket that they opened meanwhile was lost too.
    pub has_failed_try: bool,
    /// Whether they were never shown the match on the socket that ended. The match may then not
    /// have heard of their return, and take this for the same absence as the last.
    pub may_continue_last: bool,
    /// When they came back from an absence by choice, if nobody had been told of that return. If their
    /// node dies with the news, they have been away by choice all along.
    pub unheard_return: Option<Ms>,
    /// Whether they kept the old socket open, unread, while they opened the next.
    pub is_overlap: bool,
    /// When anyone was first told that they were away.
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
            match (&record.fact, record.message()) {
                (_, Some(Message::Away { seat: away, at: moment, .. })) if *away == seat => {
                    if this.last_away.is_none_or(|(seq, _)| seq < moment.seq) {
                        this.last_away = Some((moment.seq, at));
                    }
                    this.open_absence()
                        .into_iter()
                        .for_each(|it| _ = it.announced.get_or_insert(at));
                }
                _ if record.client != Some(player) => {}
                (Fact::Socket(SocketEvent::Opened(node)), _) => {
                    // They may change sockets with no gap. The old one counts as closed by choice.
                    if this.sockets.last().is_some_and(|(_, socket)| socket.end == ALWAYS.end) {
                        this.close(at, true);
                        this.open_absence()
                            .into_iter()
                            .for_each(|absence| absence.is_overlap = true);
                    }
                    this.sockets.push((*node, at..ALWAYS.end));
                }
                (Fact::Welcomed, _) => {
                    this.welcomed = Some(at);
                    this.open_absence().into_iter().for_each(|it| it.welcomed = Some(at))
                }
                (Fact::Socket(event), _) => this.close(at, *event == SocketEvent::Left),
                (_, Some(Message::Match { .. })) => this.show(at),
                _ => {}
            }
            this.is_away_by_choice &= this.known.1 || this.open_absence().is_some();
        }
        this
    }

    /// The spans in which they were shown the match, or waited to be on the socket that they had as it
    /// began, each with its node.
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
        let Some((node, socket)) = self.sockets.last_mut().filter(|it| it.1.end == ALWAYS.end)
        else {
            return;
        };
        let (node, opened) = (*node, socket.start);
        socket.end = at;
        if let Some((_, shown)) = self.shown.last_mut() {
            shown.end = shown.end.min(at);
        }
        // A socket that was welcomed before the match began may have worked well, for earlier matches.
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
                // If they had this socket as the match began, it may have found their node silent.
                absence.has_failed_try || !absence.is_by_choice || !is_in_match && was_away
            }
            // The match may have let them go while they still had a socket.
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
