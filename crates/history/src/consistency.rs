//! The checks that don't involve time: all clients see the same events, no acknowledged move is
//! lost, guesses are answered correctly, and no secret leaks.

use std::collections::BTreeMap;

use picas_protocol::{
    Command, ErrorCode, MatchResult, Message, Phase, PlayerId, Reason, Row, Seat, View,
};
use picas_rules::{Answer, Code, Terms};

use crate::history::{Observation, Record, as_move};
use crate::{Assessment, SocketEvent, Violation};

/// What the records have shown so far, as they are checked in order. Arrays are indexed by seat.
struct Checker<'a> {
    first_view: &'a View,
    assessment: &'a mut Assessment,
    /// Each move's digits as they were sent, by move number.
    sent: [BTreeMap<u64, &'a str>; 2],
    /// How many moves are known to be stored.
    stored: [u64; 2],
    /// A person whose client is not in the history may have resigned without our knowing.
    may_have_resigned: [bool; 2],
    rows: [BTreeMap<u64, &'a Row>; 2],
    revealed: [Option<&'a str>; 2],
    events: BTreeMap<u64, &'a Message>,
    /// For each client, the last `seq` received on its current socket, and how many moves of each
    /// seat it had seen by then.
    shown: BTreeMap<PlayerId, (u64, [u64; 2])>,
}

/// Adds any violations in `records` to `assessment`. `is_lost` says that the test made the store
/// lose history. Any move may then be undone, so only leaked secrets are reported.
pub fn check(records: &[&Record], first_view: &View, is_lost: bool, assessment: &mut Assessment) {
    let (sent, stored, rows, revealed, events, shown) = Default::default();
    let may_have_resigned = first_view.seats.each_ref().map(|Seat { player, .. }| {
        player.bot.is_none() && records.iter().all(|record| record.client != Some(player.id))
    });
    let mut checker = Checker {
        first_view,
        assessment,
        sent,
        stored,
        may_have_resigned,
        rows,
        revealed,
        events,
        shown,
    };
    for record in records {
        checker.check_secrecy(record);
        checker.take(record);
    }
    checker.check_rows();
    checker.check_result();
    assessment.findings.retain(|finding| !is_lost || finding.violation == Violation::LeakedSecret);
}

impl<'a> Checker<'a> {
    fn seat_of(&self, client: Option<PlayerId>) -> Option<usize> {
        self.first_view.seats.iter().position(|seat| Some(seat.player.id) == client)
    }

    fn check_secrecy(&mut self, record: &Record) {
        let Observation::Heard { message, quotes } = &record.observation else { return };
        let phase =
            record.view().map(|view| view.phase).or(message.moment().map(|moment| moment.phase));
        if phase.map_or(self.assessment.result.is_some(), |phase| phase == Phase::Ended) {
            return;
        }
        for seat in (0..2).filter(|&seat| Some(seat) != self.seat_of(record.client)) {
            let is_shown = record.view().is_some_and(|view| view.seats[seat].secret.is_some());
            // If a player sent the same digits in another move, they may rightly appear in a frame,
            // so that is not a leak.
            let copies = self.sent.iter().flat_map(BTreeMap::values);
            let copies = copies.filter(|&digits| Some(digits) == self.sent[seat].get(&0));
            let is_quoted =
                quotes.contains(&self.first_view.seats[seat].player.id) && copies.count() == 1;
            if is_shown || is_quoted {
                return self
                    .assessment
                    .add(Violation::LeakedSecret, format!("seat {seat}'s secret"));
            }
        }
    }

    fn take(&mut self, record: &'a Record) {
        match (&record.observation, self.seat_of(record.client)) {
            (Observation::Socket(SocketEvent::Opened(_)), _) => {
                self.shown.retain(|&client, _| Some(client) != record.client);
            }
            (Observation::Sent(Command::Resign { .. }), Some(seat)) => {
                self.may_have_resigned[seat] = true
            }
            (Observation::Sent(command), Some(seat)) => self.sent[seat].extend(as_move(command)),
            (Observation::Answered(command, answer), Some(seat)) => {
                match (as_move(command), answer) {
                    (Some((number, _)), Ok(())) => self.note_stored(seat, number + 1),
                    (None, Ok(())) | (_, Err(ErrorCode::MatchOver)) => {}
                    (_, Err(ErrorCode::NoSuchMatch)) => {
                        self.assessment
                            .add(Violation::LostMatch, "the match was said not to exist");
                    }
                    (_, Err(code)) => self.assessment.add(Violation::WrongRefusal, code.name()),
                }
            }
            (Observation::Final(view), _) => self.take_view(None, view, true),
            (Observation::Heard { message, .. }, _) => match &**message {
                Message::Match { view } => {
                    self.take_view(record.client, view, view.result.is_some())
                }
                event => self.take_event(record.client, event),
            },
            _ => {}
        }
    }

    /// Checks a view against the earlier records. If `is_final`, it must hold every move that was
    /// ever acknowledged or shown.
    fn take_view(&mut self, client: Option<PlayerId>, view: &'a View, is_final: bool) {
        let moves = view.seats.each_ref().map(|seat| u64::from(seat.ready) + seat.row_count);
        let before = client.and_then(|client| self.shown.insert(client, (view.seq, moves)));
        if before.is_some_and(|(seq, _)| view.seq < seq) {
            self.assessment.add(Violation::OutOfOrder, format!("view {} came late", view.seq));
        }
        let setup = |view: &View| {
            (view.first, view.terms, view.seats.each_ref().map(|seat| seat.player.id))
        };
        if setup(view) != setup(self.first_view) {
            self.assessment.add(Violation::TwoHistories, "the players or the terms changed");
        }
        let is_aborted = view.result.is_some_and(|result| result.reason == Reason::Aborted);
        for (seat, made) in moves.into_iter().enumerate() {
            let known =
                if is_final { self.stored[seat] } else { before.map_or(0, |shown| shown.1[seat]) };
            let rows = &view.seats[seat].rows;
            let lacks_rows =
                rows.last().map_or(0, |row| row.index + 1) != view.seats[seat].row_count;
            if (made < known || lacks_rows) && !is_aborted {
                self.assessment
                    .add(Violation::LostGuess, format!("view {} of seat {seat}", view.seq));
            }
            self.note_stored(seat, made);
            rows.iter().for_each(|row| self.note_row(seat, row));
        }
        match view.result {
            Some(result) => self.note_end(result, view.seats.each_ref().map(|seat| &seat.secret)),
            None if is_final && self.assessment.result.is_some() => {
                self.assessment.add(Violation::TwoResults, "the match is live after its end");
            }
            None => {}
        }
    }

    fn take_event(&mut self, client: Option<PlayerId>, event: &'a Message) {
        let Some(seq) = event.moment().map(|moment| moment.seq) else { return };
        let is_abort =
            matches!(event, Message::Ended { result, .. } if result.reason == Reason::Aborted);
        let made = match event {
            Message::Readied { seat, .. } => Some((usize::from(*seat != 0), 1)),
            Message::Guessed { seat, row, .. } => {
                self.note_row(usize::from(*seat != 0), row);
                Some((usize::from(*seat != 0), row.index + 2))
            }
            Message::Ended { result, secrets, .. } => {
                self.note_end(*result, secrets.each_ref());
                None
            }
            _ => None,
        };
        made.into_iter().for_each(|(seat, moves)| self.note_stored(seat, moves));
        if is_abort {
            return;
        }
        if *self.events.entry(seq).or_insert(event) != event {
            self.assessment.add(Violation::TwoHistories, format!("there are two events {seq}"));
        }
        if matches!(self.events.get(&seq.wrapping_sub(1)), Some(Message::Ended { .. })) {
            self.assessment.add(Violation::OutOfOrder, format!("event {seq} came after the end"));
        }
        let Some(client) = client else { return };
        match self.shown.get_mut(&client) {
            Some((last, moves)) if seq == *last + 1 => {
                *last = seq;
                made.into_iter().for_each(|(seat, count)| moves[seat] = count);
            }
            last => {
                let detail = format!("event {seq} came after {:?}", last.map(|last| last.0));
                self.assessment.add(Violation::OutOfOrder, detail);
            }
        }
    }

    fn note_stored(&mut self, seat: usize, moves: u64) {
        self.stored[seat] = self.stored[seat].max(moves);
    }

    fn note_row(&mut self, seat: usize, row: &'a Row) {
        let known = *self.rows[seat].entry(row.index).or_insert(row);
        let detail = || format!("guess {} of seat {seat}", row.index);
        if known.digits != row.digits {
            self.assessment.add(Violation::TwoHistories, detail());
        } else if known != row {
            self.assessment.add(Violation::WrongMarks, detail());
        }
    }

    fn note_end(&mut self, result: MatchResult, secrets: [&'a Option<String>; 2]) {
        if let Some(other) = self.assessment.result.replace(result).filter(|&other| other != result)
        {
            self.assessment.add(Violation::TwoResults, format!("{other:?}, then {result:?}"));
        }
        for (seat, secret) in secrets.into_iter().enumerate() {
            let is_right = match (secret, self.secret(seat)) {
                (Some(secret), known) => known.is_none_or(|known| known == secret),
                (None, _) => self.stored[seat] == 0 || result.reason == Reason::Aborted,
            };
            if !is_right {
                self.assessment.add(Violation::WrongSecret, format!("seat {seat}'s"));
            }
            self.revealed[seat] = self.revealed[seat].or(secret.as_deref());
        }
    }

    /// The seat's secret. For a bot, or a player whose commands were not recorded, we know it only
    /// once the end of the match reveals it.
    fn secret(&self, seat: usize) -> Option<&'a str> {
        self.sent[seat].get(&0).copied().or(self.revealed[seat])
    }

    fn check_rows(&mut self) {
        let Ok(terms) = Terms::try_from(self.first_view.terms) else { return };
        for seat in 0..2 {
            let secret = self.secret(1 - seat).and_then(|digits| Code::parse(digits, &terms).ok());
            for (&index, &row) in &self.rows[seat] {
                let detail = || format!("guess {index} of seat {seat}");
                let sent = self.sent[seat].get(&(index + 1)).copied();
                if !self.sent[seat].is_empty() && sent != Some(&row.digits) {
                    self.assessment
                        .add(Violation::LostGuess, detail() + " is not the one that was sent");
                }
                let Some(secret) = secret else { continue };
                let right = Code::parse(&row.digits, &terms).ok().map(|code| {
                    let answer = Answer::new(secret, code, terms.format());
                    Row::from(&picas_rules::Row { index, code, answer })
                });
                if right.as_ref() != Some(row) {
                    self.assessment.add(Violation::WrongMarks, detail());
                }
            }
        }
    }

    /// Checks that the result agrees with the moves. Whether a timeout or a forfeit came at the
    /// right time is checked in `fair_time`.
    fn check_result(&mut self) {
        let Some(result) = self.assessment.result else { return };
        let cracks = |seat: usize| {
            let known = self.rows[seat].values().map(|row| row.digits.as_str());
            let mut guesses =
                known.chain(self.sent[seat].range(1..self.stored[seat].max(1)).map(|sent| *sent.1));
            guesses.any(|digits| Some(digits) == self.secret(1 - seat))
        };
        let cracker = (0..2).find(|&seat| cracks(seat));
        let winner = result.winner.map(|seat| usize::from(seat != 0));
        let is_right = match (result.reason, winner) {
            (Reason::Aborted, _) => {
                return self.assessment.add(Violation::LostMatch, "it was aborted");
            }
            (Reason::Cracked, Some(_)) => cracker == winner,
            (Reason::Timeout | Reason::Forfeit, Some(_)) if cracker.is_some() => {
                return self
                    .assessment
                    .add(Violation::UnearnedTimeout, "a secret had been cracked");
            }
            _ if cracker.is_some() => false,
            (Reason::Resigned, Some(winner)) => self.may_have_resigned[1 - winner],
            (Reason::Timeout | Reason::Forfeit, Some(_)) => true,
            (Reason::Cancelled, None) => {
                let has_bot = self.first_view.seats.iter().any(|seat| seat.player.bot.is_some());
                has_bot || self.first_view.tournament.is_some()
            }
            (Reason::Void, None) => self.stored == [0, 0],
            _ => false,
        };
        if !is_right {
            self.assessment.add(Violation::WrongResult, format!("{result:?}"));
        }
    }
}
