use std::cmp::Reverse;

use picas_rules::{BySeat, Millis, Seat};

use crate::{Entrant, Event, Standing, System, Tournament};

/// What pairing needs to know of one free player.
pub struct Candidate {
    pub standing: Standing,
    /// Whom they should not meet: in a Swiss every earlier rival, and in an arena the last one.
    avoids: Vec<Entrant>,
    /// Whom they must not meet, even if nobody else is free.
    pub kept_apart: Vec<Entrant>,
    seats_held: BySeat<u32>,
    last_seat: Option<Seat>,
    pub rested_at: Millis,
}

impl Candidate {
    pub fn new(tournament: &Tournament, entrant: Entrant) -> Self {
        let state = &tournament.entrants[entrant.index()];
        Self {
            standing: tournament.standing(entrant),
            avoids: match tournament.system {
                System::Arena { .. } => state.last_rival.into_iter().collect(),
                System::Swiss { .. } => state.rivals.clone(),
            },
            kept_apart: Vec::new(),
            seats_held: state.seats_held,
            last_seat: state.last_seat,
            rested_at: state.rested_at,
        }
    }

    pub fn is_kept_from(&self, other: &Self) -> bool {
        self.kept_apart.contains(&other.standing.entrant)
            || other.kept_apart.contains(&self.standing.entrant)
    }

    pub fn may_meet(&self, other: &Self) -> bool {
        !self.is_kept_from(other)
            && !self.avoids.contains(&other.standing.entrant)
            && !other.avoids.contains(&self.standing.entrant)
    }

    /// The difference in points, squared, so that two small gaps cost less than one large one.
    pub fn score_gap(&self, other: &Self) -> u64 {
        u64::from(self.standing.score.points.abs_diff(other.standing.score.points)).pow(2)
    }

    /// How many more times they have moved first than second.
    pub fn balance(&self) -> i64 {
        i64::from(self.seats_held[Seat::Zero]) - i64::from(self.seats_held[Seat::One])
    }

    /// Pairs two players. The first move goes to whoever has had it less; then to whoever has moved
    /// second more, or more lately; and then to the lower placed.
    pub fn pair_with(&self, other: &Self) -> Event {
        let mut pair = [self, other];
        pair.sort_by_key(|one| {
            let BySeat([firsts, seconds]) = one.seats_held;
            (firsts, Reverse((seconds, one.last_seat, one.standing.sort_key())))
        });
        Event::Paired(BySeat(pair.map(|one| one.standing.entrant)))
    }
}
