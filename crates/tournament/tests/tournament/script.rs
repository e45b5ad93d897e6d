//! Drives a tournament as its owner does, with results that a test chooses.

use std::collections::BTreeSet;

use picas_rules::{BySeat, Millis, Outcome, Reason, Seat};
use picas_tournament::{Entrant, Event, MatchReport, PairingNumber, REST, System, Tournament};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

pub struct Script {
    pub state: Tournament,
    pub now: Millis,
    pub rng: StdRng,
    pub entrants: u32,
}

impl Script {
    pub fn swiss(players: u32, rounds: i64, legs: i64, seed: u64) -> Self {
        Self::started(System::swiss(rounds, legs, Millis::ZERO).unwrap(), players, seed)
    }

    pub fn arena(players: u32, seed: u64) -> Self {
        Self::started(System::arena(Millis(600_000)).unwrap(), players, seed)
    }

    pub fn started(system: System, players: u32, seed: u64) -> Self {
        let (state, rng) = (Tournament::new(system), StdRng::seed_from_u64(seed));
        let mut script = Self { state, now: Millis::ZERO, rng, entrants: 0 };
        (0..players).for_each(|_| _ = script.join());
        script.apply(Event::Started);
        script
    }

    pub fn apply(&mut self, event: Event) {
        self.state.apply(self.now, &event).unwrap_or_else(|_| panic!("{event:?} is refused"));
    }

    pub fn join(&mut self) -> Entrant {
        let entrant = Entrant(self.entrants);
        self.entrants += 1;
        self.apply(Event::Joined(entrant));
        entrant
    }

    /// Does what is due, and returns the new pairings' players.
    pub fn advance(&mut self) -> Vec<[u32; 2]> {
        let before = self.state.pairings().len();
        self.state.continuations(self.now).into_iter().for_each(|event| self.apply(event));
        if self.state.is_complete(self.now) {
            self.apply(Event::Ended);
        } else if let Some(draw) = self.state.draw(self.now) {
            draw.solve(self.rng.random()).into_iter().for_each(|event| self.apply(event));
        }
        let made = &self.state.pairings()[before..];
        made.iter().map(|pairing| pairing.players.0.map(|entrant| entrant.0)).collect()
    }

    pub fn win(&mut self, winner: u32) {
        let number = self.state.pairing_of(Entrant(winner)).unwrap();
        let seat = self.state.pairings()[number.index()].players.find(|one| one.0 == winner);
        self.finish(number, Outcome::win(seat.unwrap(), Reason::Cracked));
    }

    pub fn finish(&mut self, number: PairingNumber, outcome: Outcome) {
        self.apply(Event::Finished(number, MatchReport::played(outcome)));
    }

    pub fn finish_at_random(&mut self, number: PairingNumber) {
        let withdrawn = self.state.withdrawn(number);
        if withdrawn != BySeat::default() {
            let report = self.state.unplayed(withdrawn, BySeat::default());
            return self.apply(Event::Finished(number, report));
        }
        let winner = if self.rng.random() { Seat::Zero } else { Seat::One };
        self.finish(number, Outcome::win(winner, Reason::Cracked));
    }

    /// Ends every open match, and lets the players rest.
    pub fn finish_all(&mut self) {
        self.state.open().clone().into_iter().for_each(|number| self.finish_at_random(number));
        self.now += REST;
    }

    pub fn play_out(&mut self) {
        while !self.state.is_over() {
            self.advance();
            self.finish_all();
        }
    }

    pub fn points(&self, entrant: u32) -> u32 {
        self.state.standing(Entrant(entrant)).score.points
    }

    pub fn order(&self) -> Vec<u32> {
        self.state.standings().iter().map(|standing| standing.entrant.0).collect()
    }

    /// The different pairs that have been made, each with its lower number first.
    pub fn pairs_met(&self) -> BTreeSet<[u32; 2]> {
        let players = self.state.pairings().iter().map(|pairing| pairing.players.0);
        players.map(|[one, other]| sorted([one.0, other.0])).collect()
    }
}

pub fn sorted([one, other]: [u32; 2]) -> [u32; 2] {
    [one.min(other), one.max(other)]
}
