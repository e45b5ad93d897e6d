//! Pairs one round of a Swiss.

use std::cmp::Reverse;

use rand::RngExt;
use rand::rngs::StdRng;

use super::candidate::Candidate;
use super::look_ahead::LookAhead;
use super::matching::{Cost, LARGE_FIELD, Pair, cheapest, weight};
use crate::{Entrant, Event};

/// In the stored rounds, a pair with this number is a bye.
const BYE: Entrant = Entrant(u32::MAX);

/// What a round's pairing depends on, besides its players.
pub struct Round {
    pub legs: u8,
    pub rounds_after: usize,
    /// The `later_rounds` that were stored with the last round.
    pub planned: Vec<Vec<[Entrant; 2]>>,
}

/// The players of a round, best first. If their number is odd, the bye takes the next place, and is
/// paired like one of them.
struct Field<'a> {
    players: Vec<&'a Candidate>,
    fewest_byes: u32,
    legs: u8,
    salt: u64,
}

impl Round {
    pub fn pair(&self, candidates: &[Candidate], rng: &mut StdRng) -> Vec<Event> {
        let byes = candidates.iter().map(|candidate| candidate.standing.score.byes);
        let mut field = Field {
            players: candidates.iter().collect(),
            fewest_byes: byes.min().unwrap_or_default(),
            legs: self.legs,
            salt: rng.random(),
        };
        // The last group of a large field may have nobody who is due a bye, so it is given beforehand.
        let early_bye = (field.size() >= LARGE_FIELD).then(|| field.take_bye()).flatten();
        let best = cheapest(field.size(), |pair| field.cost(pair));
        let (pairs, later) = match LookAhead::new(field.size(), self.rounds_after, |pair| {
            field.cost(pair).is_some()
        }) {
            Some(look_ahead) => self.avoid_dead_end(&field, best, look_ahead, rng),
            None => (best, Vec::new()),
        };

        let (byes, matches): (Vec<Pair>, Vec<Pair>) =
            pairs.into_iter().partition(|&[_, lower]| field.entrant(lower) == BYE);
        if matches.is_empty() {
            return vec![Event::Ended];
        }
        let named = |pair: Pair| pair.map(|place| field.entrant(place));
        let round = Event::Round {
            bye: early_bye.or(byes.first().map(|&[place, _]| field.entrant(place))),
            later_rounds: (later.into_iter())
                .map(|round: Vec<Pair>| round.into_iter().map(named).collect())
                .collect(),
        };
        let paired = |[one, other]: Pair| field.players[one].pair_with(field.players[other]);
        [round].into_iter().chain(matches.into_iter().map(paired)).collect()
    }

    /// The best pairs for this round may leave a later one with no way to avoid a second meeting. This
    /// returns the best pairs that are known not to, and the later rounds that prove it.
    fn avoid_dead_end(
        &self,
        field: &Field,
        best: Vec<Pair>,
        mut look_ahead: LookAhead,
        rng: &mut StdRng,
    ) -> (Vec<Pair>, Vec<Vec<Pair>>) {
        if let Some(later) = look_ahead.rounds_after(&best, rng) {
            return (best, later);
        }
        let without = |&banned: &Pair| {
            cheapest(field.size(), |pair| field.cost(pair).filter(|_| pair != banned))
        };
        let planned = field.usable(&self.planned);
        let mut choices: Vec<_> = best.iter().map(without).chain(planned.clone()).collect();
        choices.retain(|pairs| pairs.len() == best.len());
        choices.sort_by_cached_key(|pairs| Reverse(field.total_weight(pairs)));
        let with_later_rounds = |pairs: Vec<Pair>| {
            let later = match planned.contains(&pairs) {
                true => planned.iter().filter(|&round| *round != pairs).cloned().collect(),
                false => look_ahead.rounds_after(&pairs, rng)?,
            };
            Some((pairs, later))
        };
        choices.into_iter().find_map(with_later_rounds).unwrap_or((best, Vec::new()))
    }
}

impl Field<'_> {
    fn size(&self) -> usize {
        self.players.len().next_multiple_of(2)
    }

    fn entrant(&self, place: usize) -> Entrant {
        self.players.get(place).map_or(BYE, |player| player.standing.entrant)
    }

    fn is_due_a_bye(&self, player: &Candidate) -> bool {
        player.standing.score.byes == self.fewest_byes
    }

    fn take_bye(&mut self) -> Option<Entrant> {
        let place = self.players.iter().rposition(|player| self.is_due_a_bye(player));
        let place = place.filter(|_| self.players.len() < self.size())?;
        Some(self.players.remove(place).standing.entrant)
    }

    fn cost(&self, [upper, lower]: Pair) -> Option<Cost> {
        let one = self.players[upper];
        let Some(other) = self.players.get(lower) else {
            // Even the cheapest bye costs something, so that a match is preferred if only one of the two
            // can be had.
            return self.is_due_a_bye(one).then_some([(lower - upper) as u64, 0, 0, 0]);
        };
        // If both are owed the same seat, one of them gets further out of balance.
        let clash = if self.legs == 1 { (one.balance() * other.balance()).max(0) } else { 0 };
        let mixed = ((upper << 16 | lower) as u64 ^ self.salt).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let cost = [0, one.score_gap(other), clash.unsigned_abs(), mixed >> 56];
        one.may_meet(other).then_some(cost)
    }

    fn total_weight(&self, pairs: &[Pair]) -> i128 {
        pairs.iter().filter_map(|&pair| self.cost(pair)).map(weight).sum()
    }

    /// The planned rounds by place, or none if somebody has joined or left since they were planned.
    fn usable(&self, planned: &[Vec<[Entrant; 2]>]) -> Vec<Vec<Pair>> {
        let place = |entrant| (0..self.size()).find(|&place| self.entrant(place) == entrant);
        let by_place = |&[one, other]: &[Entrant; 2]| {
            let (one, other) = (place(one)?, place(other)?);
            let pair = [one.min(other), one.max(other)];
            (one != other && self.cost(pair).is_some()).then_some(pair)
        };
        let round = |pairs: &Vec<[Entrant; 2]>| {
            let mut pairs: Vec<_> = pairs.iter().map(by_place).collect::<Option<_>>()?;
            pairs.sort_unstable();
            (2 * pairs.len() == self.size()).then_some(pairs)
        };
        planned.iter().map(round).collect::<Option<_>>().unwrap_or_default()
    }
}
