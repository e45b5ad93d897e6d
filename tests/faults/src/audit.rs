//! Holds what the players heard to the promises. It uses none of the server's reasoning.

use std::time::Duration;

use picas_client::Api;
use picas_protocol::{ErrorCode, MatchId, MatchResult, Reason, View};
use tokio::time::Instant;

use crate::journal::{Account, Journal, is_aborted};
use crate::span::{Span, Stalls};
use crate::table::{Habit, Pairing, STEP_OUT, Table};

/// How much a fault may cost a player.
pub const FAIR_WITHIN: Duration = Duration::from_millis(500);

/// The longest that the client waits between two attempts to connect.
const LONGEST_BACKOFF: Duration = Duration::from_secs(2);

/// How often a question over HTTP may be answered `unavailable`, after four seconds each.
const HTTP_ATTEMPTS: usize = 3;

/// What is known of the fault.
#[derive(Clone, Copy)]
pub struct Blow {
    /// From the fault until it was over, and every player was back.
    pub span: Span,
    /// No move can be expected to get through before this.
    pub servable: Instant,
    /// When the first presence node was paused.
    pub frozen: Option<Span>,
    /// The matches that were live at the fault are to be aborted.
    pub loses_history: bool,
}

#[derive(Default)]
pub struct Findings {
    pub matches: usize,
    pub aborted: usize,
    /// The longest that a move or a pairing waited, once it could have been served.
    pub longest_wait: Duration,
    pub slowest_story: String,
    pub overcharge: Duration,
    /// The longest that an idler or a leaver outlasted their time, the fault's and a retry pause.
    pub reprieve: Duration,
    pub violations: Vec<Violation>,
}

pub struct Violation {
    pub what: String,
    pub id: Option<MatchId>,
    pub story: String,
}

impl From<String> for Violation {
    fn from(what: String) -> Self {
        Self { what, id: None, story: String::new() }
    }
}

pub struct Audit<'a> {
    pub blow: Blow,
    pub stalls: &'a Stalls,
    pub findings: Findings,
    /// Each match's end, as a player saw it.
    pub ends: Vec<View>,
}

/// One player's part in one match.
struct Side<'a> {
    home: usize,
    journal: &'a Journal,
    account: &'a Account,
}

impl<'a> Audit<'a> {
    pub fn new(blow: Blow, stalls: &'a Stalls) -> Self {
        Self { blow, stalls, findings: Findings::default(), ends: Vec::new() }
    }

    pub fn examine(&mut self, table: &Table) {
        let journals = table.players.each_ref().map(|player| player.journal.borrow());
        let pairings = table.matches.borrow();
        let mut complaints = table.refusals.take();
        for id in journals.iter().flat_map(|journal| journal.accounts.keys()) {
            if pairings.iter().all(|pairing| pairing.id != *id) {
                complaints.push(format!("{id} began, but was the answer to no acceptance"));
            }
        }
        for &pairing in pairings.iter() {
            let side = |who: usize| {
                let (home, journal) = (table.players[who].home, &*journals[who]);
                Some(Side { home, journal, account: journal.accounts.get(&pairing.id)? })
            };
            let (Some(first), Some(second)) = (side(0), side(1)) else {
                complaints.push(format!("a player was never shown {}", pairing.id));
                continue;
            };
            let sides = [first, second];
            self.findings.matches += 1;
            if let Err(what) = self.examine_match(table, pairing, &sides) {
                let story = self.story(pairing, &sides);
                let what = format!("{:?} table: {what}", table.habit);
                self.findings.violations.push(Violation { what, id: Some(pairing.id), story });
            }
        }
        self.findings.violations.extend(complaints.into_iter().map(Violation::from));
    }

    /// What both players sent and heard, in seconds since the offer.
    fn story(&self, pairing: Pairing, sides: &[Side; 2]) -> String {
        let Span { from, .. } = pairing.took;
        let at = |instant: Instant| (instant - from).as_secs_f64();
        let mut story = format!("  the fault struck at {:.3}\n", at(self.blow.span.from));
        for side in sides {
            let losses: Vec<_> = side.journal.losses.iter().copied().map(at).collect();
            story += &format!("  began on node {}, and lost sockets at {losses:.3?}\n", side.home);
            story += &side.account.story(from);
        }
        story
    }

    fn examine_match(
        &mut self,
        table: &Table,
        pairing: Pairing,
        sides: &[Side; 2],
    ) -> Result<(), String> {
        let [first, second] = sides.each_ref().map(|side| side.account);
        if let Some(contradiction) =
            first.contradictions.iter().chain(&second.contradictions).next()
        {
            return Err(contradiction.clone());
        }
        let stayed = &sides[usize::from(table.habit == Habit::Leaves)..];
        if stayed.iter().any(|side| side.account.ended.is_none()) {
            return Err("the match is stuck".into());
        }
        let end = &second.view;
        if end.result != Some(self.due_result(table.habit, pairing, sides)) {
            return Err(format!("the match ended {:?}", end.result));
        }
        if stayed.iter().any(|side| !agree(&side.account.view, end)) {
            return Err("the players were told different histories".into());
        }
        self.ends.push(end.clone());
        if table.habit != Habit::StepsOut {
            let before = self.findings.longest_wait;
            self.time_waits(pairing, sides);
            if self.findings.longest_wait > before {
                self.findings.slowest_story = self.story(pairing, sides);
            }
        }
        if is_aborted(end) {
            self.findings.aborted += 1;
            return Ok(());
        }
        for (who, side) in sides.iter().enumerate() {
            let seat = &end.seats[side.account.seat()];
            let stored = seat.secret.iter().chain(seat.rows.iter().map(|row| &row.digits));
            let made = side.account.moves.iter().filter(|made| made.acknowledged.is_some());
            if !stored.eq(made.map(|made| &made.digits)) {
                return Err("the history is not the moves that were acknowledged".into());
            }
            self.check_charges(side, who == 0 && table.habit == Habit::StepsOut)?;
        }
        self.check_quitter(table, sides)
    }

    fn due_result(&self, habit: Habit, pairing: Pairing, sides: &[Side; 2]) -> MatchResult {
        let [first, second] = sides.each_ref().map(|side| side.account);
        let first_cracked = second.moves.first().is_some_and(|secret| {
            first.moves.iter().skip(1).any(|guess| guess.digits == secret.digits)
        });
        let (winner, reason) = match habit {
            _ if self.blow.loses_history && pairing.took.until < self.blow.span.from => {
                (None, Reason::Aborted)
            }
            Habit::Idles => (second.view.you, Reason::Timeout),
            Habit::Leaves => (second.view.you, Reason::Forfeit),
            _ if first_cracked => (first.view.you, Reason::Cracked),
            _ => (second.view.you, Reason::Cracked),
        };
        MatchResult { winner, reason }
    }

    /// Compares what each move took off the clock with how long the player had for it.
    fn check_charges(&mut self, side: &Side, stepped_out: bool) -> Result<(), String> {
        let own_absence = match stepped_out {
            true => STEP_OUT + LONGEST_BACKOFF * side.journal.losses.len() as u32,
            false => Duration::ZERO,
        };
        for pair in side.account.readings.windows(2) {
            let ((from, before), (until, after)) = (pair[0], pair[1]);
            let moves =
                side.account.moves.get(from..until).ok_or("a move that nobody made is stored")?;
            let had: Duration = moves.iter().map(|made| self.usable(side, made.thought)).sum();
            let charged = Duration::from_millis(before.saturating_sub(after));
            let excess = charged.saturating_sub(had + own_absence);
            self.findings.overcharge = self.findings.overcharge.max(excess);
            if excess > FAIR_WITHIN || after > before {
                let seat = side.account.seat();
                return Err(format!(
                    "seat {seat} had {had:?} for move {from}, and went from {before} to {after} ms"
                ));
            }
        }
        Ok(())
    }

    /// An idler or a leaver has all their time, and little more.
    fn check_quitter(&mut self, table: &Table, [quitter, rival]: &[Side; 2]) -> Result<(), String> {
        let until = rival.account.ended.unwrap();
        let (from, allowed, had) = match (table.habit, quitter.account.prompt, table.left.get()) {
            (Habit::Idles, Some(prompt), _) => {
                let until = quitter.account.ended.unwrap();
                (
                    prompt.seen,
                    prompt.clock_ms,
                    self.usable(quitter, Span { from: prompt.seen, until }),
                )
            }
            (Habit::Leaves, _, Some(left)) => (left, rival.account.view.grace_ms, until - left),
            _ => return Ok(()),
        };
        let allowed = Duration::from_millis(allowed);
        if had + FAIR_WITHIN < allowed {
            return Err(format!("they lost after {had:?} of their {allowed:?}"));
        }
        // Nobody can tell a leaver from a player whose client is pausing between two attempts.
        let pause = if table.habit == Habit::Leaves { LONGEST_BACKOFF } else { Duration::ZERO };
        let reprieve = until - (from + allowed + self.blow.span.length() + pause);
        self.findings.reprieve = self.findings.reprieve.max(reprieve);
        Ok(())
    }

    /// The part of a span in which the player had a socket to a running node.
    fn usable(&self, side: &Side, span: Span) -> Duration {
        let span = self.stalls.widen(span);
        let absences = side.journal.absences.iter();
        let absences =
            absences.map(|it| Span { from: it.from, until: it.until.unwrap_or(span.until) });
        let frozen = self.blow.frozen.filter(|_| side.home == 0).map(|Span { from, until }| Span {
            from,
            until: side.journal.losses.first().map_or(until, |&lost| lost.min(until)),
        });
        span.length().saturating_sub(absences.chain(frozen).map(|it| it.overlap(span)).sum())
    }

    /// A wait is counted from the last attempt to connect of any player whom it needs.
    fn time_waits(&mut self, pairing: Pairing, sides: &[Side; 2]) {
        let mut note = |from: Instant, until: Instant, needed: &[Side]| {
            let losses = needed.iter().flat_map(|side| &side.journal.losses);
            let from = losses.copied().filter(|&lost| lost < until).fold(from, Instant::max);
            let wait = until - from.max(self.blow.servable);
            self.findings.longest_wait = self.findings.longest_wait.max(wait);
        };
        for (who, Side { account, .. }) in sides.iter().enumerate() {
            note(pairing.took.from, account.began, sides);
            for (number, made) in account.moves.iter().enumerate() {
                let sent = made.thought.until;
                note(sent, made.acknowledged.or(account.ended).unwrap_or(sent), &sides[who..=who]);
                let seen = sides[1 - who].account.sightings.get(number);
                note(sent, seen.copied().unwrap_or(sent), sides);
            }
        }
    }
}

/// Checks that anyone who asks later is told the same end.
pub async fn confirm(api: &Api, end: &View) -> Option<Violation> {
    let mut answer = api.view(end.id).await;
    for _ in 1..HTTP_ATTEMPTS {
        if answer
            .as_ref()
            .is_err_and(|why| why.code().is_none_or(|it| it == ErrorCode::Unavailable))
        {
            answer = api.view(end.id).await;
        }
    }
    let what = match answer {
        Ok(view) if agree(&view, end) => return None,
        Err(why) if is_aborted(end) && why.code() == Some(ErrorCode::NoSuchMatch) => return None,
        Ok(view) => format!("HTTP tells another history: {view:?}, not {end:?}"),
        Err(why) => format!("HTTP does not show the match: {why}"),
    };
    Some(Violation { what, id: Some(end.id), story: String::new() })
}

fn agree(one: &View, other: &View) -> bool {
    let facts = |view: &View| (view.seq, view.first, view.clocks_ms);
    one.result == other.result
        && (is_aborted(one) || facts(one) == facts(other) && one.seats == other.seats)
}
