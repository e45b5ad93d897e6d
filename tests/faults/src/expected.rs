//! Checks that each match ended as its pair's behaviour requires. The checker cannot do this,
//! because it does not know the behaviour.

use picas_client::Api;
use picas_harness::player::is_aborted;
use picas_history::TOLERANCE;
use picas_protocol::{ErrorCode, MatchResult, Reason, View};

use crate::check::TrialViolation;
use crate::injection::FaultImpact;
use crate::pair::{Behaviour, PlayedMatch};

/// How often a request is tried while the answer is `unavailable`. Each such answer takes four
/// seconds.
const HTTP_ATTEMPTS: usize = 3;

pub fn check(played: &PlayedMatch, impact: &FaultImpact) -> Result<(), String> {
    let PlayedMatch { pair, start, sides, .. } = played;
    if sides.iter().any(|side| side.has_regressed) {
        return Err("a view undid what the player had been told".into());
    }
    let stayed = &sides[usize::from(pair.behaviour.is_gone_at_the_end())..];
    if stayed.iter().any(|side| side.ended.is_none()) {
        return Err("the match is stuck".into());
    }
    if let Some(span) = pair.resignation.take() {
        let wait = impact.windows.time_without_fault(start.id, span);
        if wait > TOLERANCE {
            return Err(format!("a resignation was answered after {wait:.1?}"));
        }
    }
    let end = &sides[1].view;
    if end.result != Some(due_result(played, impact)) {
        return Err(format!("the match ended {:?}", end.result));
    }
    if stayed.iter().any(|side| !agree(&side.view, end)) {
        return Err("the players were told different ends".into());
    }
    // A pair's move is refused only if the match is over, and a refused move must not be stored.
    for side in sides.iter().filter(|_| !is_aborted(end)) {
        let seat = &end.seats[side.seat()];
        let acknowledged = side.moves.iter().filter(|made| made.acknowledged.is_some()).count();
        if usize::from(seat.ready) + seat.rows.len() != acknowledged {
            return Err("the history is not the moves that were acknowledged".into());
        }
    }
    Ok(())
}

fn due_result(played: &PlayedMatch, impact: &FaultImpact) -> MatchResult {
    let [first, second] = played.sides;
    let first_cracked = second.moves.first().is_some_and(|secret| {
        first.moves.iter().skip(1).any(|guess| guess.digits == secret.digits)
    });
    let was_resigned = second.view.result.is_some_and(|result| result.reason == Reason::Resigned);
    let (winner, reason) = match played.pair.behaviour {
        _ if impact.aborts(played.start) => (None, Reason::Aborted),
        // A real stall can leave them time on the clock. The checker judges whether one did.
        Behaviour::ResignsLate if was_resigned => (second.view.you, Reason::Resigned),
        Behaviour::Idles | Behaviour::ResignsLate => (second.view.you, Reason::Timeout),
        Behaviour::Leaves | Behaviour::Stranded => (second.view.you, Reason::Forfeit),
        Behaviour::Resigns => (second.view.you, Reason::Resigned),
        Behaviour::Steady | Behaviour::StepsOut if first_cracked => {
            (first.view.you, Reason::Cracked)
        }
        Behaviour::Steady | Behaviour::StepsOut => (second.view.you, Reason::Cracked),
    };
    MatchResult { winner, reason }
}

/// Checks that the HTTP API shows the same end as the players saw.
pub async fn confirm(api: &Api, end: &View) -> Option<TrialViolation> {
    let mut answer = api.view(end.id).await;
    for _ in 1..HTTP_ATTEMPTS {
        if answer
            .as_ref()
            .is_err_and(|why| why.code().is_none_or(|code| code == ErrorCode::Unavailable))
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
    Some(TrialViolation { what, id: Some(end.id), story: String::new() })
}

fn agree(one: &View, other: &View) -> bool {
    let facts = |view: &View| (view.seq, view.first, view.clocks_ms);
    one.result == other.result
        && (is_aborted(one) || facts(one) == facts(other) && one.seats == other.seats)
}
