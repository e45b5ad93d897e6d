//! Computes Glicko-2 ratings. Each match is one rating period, and the calculation compensates for
//! the advantage of moving first.

use picas_rules::{BySeat, CEILING_OF_CHOSEN, Format, PairedBy, Seat, Setup, Terms};
use skillratings::Outcomes;
use skillratings::glicko2::{Glicko2Config, Glicko2Rating, decay_deviation, glicko2_rating_period};

const CONFIG: Glicko2Config = Glicko2Config { tau: 0.5, convergence_tolerance: 0.000_001 };

const NEWCOMER: Glicko2Rating = Glicko2Rating::new();

/// The cap on volatility. Without it, a player could raise their volatility by losing and winning
/// on purpose, and so gain more from each later win.
const MAX_VOLATILITY: f64 = 0.1;

/// Each period of this length without a match widens a player's deviation, as a rating period with
/// no games does in Glicko-2.
const IDLE_PERIOD_MS: i64 = 7 * 24 * 3600 * 1000;

/// The most idle periods that are applied. After this many, the deviation has grown back to a new
/// player's.
const MAX_IDLE_PERIODS: i64 = 1200;

/// Each recent rated match between two players multiplies the weight of their next by this.
const REPEAT_WEIGHT: f64 = 0.75;

/// One player's rating in one format.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PlayerRating {
    pub glicko: Glicko2Rating,
    pub games: i64,
    /// When their last rated match ended, in milliseconds since 1970.
    pub rated_at: i64,
}

/// The probability that the first mover wins between players of equal strength.
///
/// The figures come from the solver crate's `examples/first_mover.rs`. Each is the mean of the
/// results for the medium and hard bots, on the assumption that people play at a level between the
/// two.
pub fn first_mover_share(terms: &Terms) -> f64 {
    match (terms.format(), terms.length(), terms.repeats()) {
        (Format::Positional, 4, false) => 0.67,
        (Format::Positional, 4, true) => 0.67,
        (Format::Positional, _, false) => 0.67,
        (Format::Positional, _, true) => 0.68,
        (Format::Totals, 4, false) => 0.65,
        (Format::Totals, 4, true) => 0.65,
        (Format::Totals, _, false) => 0.65,
        (Format::Totals, _, true) => 0.65,
    }
}

/// What moving first is worth, in rating points.
pub fn first_mover_advantage(terms: &Terms) -> f64 {
    let share = first_mover_share(terms);
    400.0 * (share / (1.0 - share)).log10()
}

/// Returns both players' new ratings after a match that `winner` won. `at` is when the match ended,
/// in milliseconds since 1970.
pub fn rate(
    before: BySeat<PlayerRating>,
    setup: &Setup,
    winner: Seat,
    at: i64,
) -> BySeat<PlayerRating> {
    let decayed = BySeat::from_fn(|seat| before[seat].as_of(at));
    BySeat::from_fn(|seat| {
        let mut rival = decayed[seat.rival()];
        rival.rating +=
            first_mover_advantage(&setup.terms) * if seat == setup.first { -1.0 } else { 1.0 };
        let outcome = if seat == winner { Outcomes::WIN } else { Outcomes::LOSS };
        PlayerRating {
            glicko: after_period(decayed[seat], &[(rival, outcome)]),
            games: before[seat].games + 1,
            rated_at: at.max(before[seat].rated_at),
        }
    })
}

/// Scales down the changes that [`rate`] gave, if the players have met `repeats` times lately, or chose each other.
pub fn discount(
    before: BySeat<PlayerRating>,
    after: BySeat<PlayerRating>,
    winner: Seat,
    repeats: i64,
    paired_by: PairedBy,
) -> BySeat<PlayerRating> {
    let mut weight = REPEAT_WEIGHT.powi(repeats as i32);
    let (from, to) = (before[winner].glicko.rating, after[winner].glicko.rating);
    if paired_by == PairedBy::Players && to > from {
        weight = weight.min((CEILING_OF_CHOSEN - from).max(0.0) / (to - from));
    }
    BySeat::from_fn(|seat| {
        let (old, new) = (before[seat].as_of(after[seat].rated_at), after[seat].glicko);
        let between = |old: f64, new: f64| old + (new - old) * weight;
        let glicko = (
            between(old.rating, new.rating),
            between(old.deviation, new.deviation),
            between(old.volatility, new.volatility),
        );
        PlayerRating { glicko: glicko.into(), ..after[seat] }
    })
}

fn after_period(own: Glicko2Rating, results: &[(Glicko2Rating, Outcomes)]) -> Glicko2Rating {
    let after = glicko2_rating_period(&own, results, &CONFIG);
    Glicko2Rating {
        rating: after.rating,
        deviation: after.deviation.min(NEWCOMER.deviation),
        volatility: after.volatility.min(MAX_VOLATILITY),
    }
}

impl PlayerRating {
    fn as_of(&self, at: i64) -> Glicko2Rating {
        let idle =
            if self.games == 0 { 0 } else { at.saturating_sub(self.rated_at) / IDLE_PERIOD_MS };
        (0..idle.min(MAX_IDLE_PERIODS)).fold(self.glicko, |rating, _| decay_deviation(&rating))
    }
}

#[cfg(test)]
mod tests {
    use picas_rules::Millis;
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn setup() -> Setup {
        let terms = Terms::new(4, false, Format::Positional, Millis(60_000)).unwrap();
        Setup::new(terms, Millis(1), Seat::Zero)
    }

    fn settled() -> PlayerRating {
        PlayerRating { glicko: (1500.0, 60.0, 0.06).into(), games: 50, rated_at: 0 }
    }

    #[test]
    fn glickmans_worked_example_holds() {
        let results = [
            ((1400.0, 30.0, 0.06).into(), Outcomes::WIN),
            ((1550.0, 100.0, 0.06).into(), Outcomes::LOSS),
            ((1700.0, 300.0, 0.06).into(), Outcomes::LOSS),
        ];
        let after = after_period((1500.0, 200.0, 0.06).into(), &results);
        assert!((after.rating - 1464.06).abs() < 0.02, "{after:?}");
        assert!((after.deviation - 151.52).abs() < 0.01, "{after:?}");
        assert!((after.volatility - 0.05999).abs() < 0.00001, "{after:?}");
    }

    #[test]
    fn between_equals_moving_first_is_expected_to_gain_nothing() {
        let gain = |winner| {
            rate(BySeat([settled(); 2]), &setup(), winner, 0)[Seat::Zero].glicko.rating - 1500.0
        };
        let (won, lost, share) =
            (gain(Seat::Zero), gain(Seat::One), first_mover_share(&setup().terms));
        assert!(0.0 < won && won < -lost, "{won} {lost}");
        assert!((share * won + (1.0 - share) * lost).abs() < 0.1, "{won} {lost}");
    }

    #[test]
    fn always_moving_first_earns_no_rating() {
        let (mut rng, mut both, mut gaps) = (StdRng::seed_from_u64(1), BySeat::default(), 0.0);
        for _ in 0..5000 {
            let first_wins = rng.random_bool(first_mover_share(&setup().terms));
            both = rate(both, &setup(), if first_wins { Seat::Zero } else { Seat::One }, 0);
            gaps += both[Seat::Zero].glicko.rating - both[Seat::One].glicko.rating;
        }
        assert!(
            f64::abs(gaps / 5000.0) < first_mover_advantage(&setup().terms) / 5.0,
            "{}",
            gaps / 5000.0
        );
    }

    fn beat(
        winner: PlayerRating,
        loser: PlayerRating,
        repeats: i64,
        paired_by: PairedBy,
    ) -> BySeat<PlayerRating> {
        let before = BySeat([winner, loser]);
        discount(before, rate(before, &setup(), Seat::Zero, 0), Seat::Zero, repeats, paired_by)
    }

    #[test]
    fn beating_one_rival_for_ever_is_worth_four_wins_and_settles_no_rating() {
        let gain = |repeats| {
            beat(settled(), settled(), repeats, PairedBy::Server)[Seat::Zero].glicko.rating - 1500.0
        };
        assert!((0..100).map(gain).is_sorted_by(|earlier, later| earlier >= later));
        assert!(((0..100).map(gain).sum::<f64>() / gain(0) - 4.0).abs() < 0.001);
        let both = (0..100).fold(BySeat::<PlayerRating>::default(), |both, repeats| {
            beat(both[Seat::Zero], both[Seat::One], repeats, PairedBy::Players)
        });
        assert!(both[Seat::Zero].glicko.deviation > 200.0, "{both:?}");
    }

    #[test]
    fn only_rivals_who_were_not_chosen_lead_past_the_ceiling() {
        let after_500 = |paired_by| {
            let beat_newcomer =
                |own, _| beat(own, PlayerRating::default(), 0, paired_by)[Seat::Zero];
            (0..500).fold(PlayerRating::default(), beat_newcomer).glicko.rating
        };
        assert!((after_500(PairedBy::Players) - CEILING_OF_CHOSEN).abs() < 0.001);
        assert!(after_500(PairedBy::Server) > CEILING_OF_CHOSEN + 100.0);
    }

    #[test]
    fn time_away_widens_the_deviation_up_to_a_newcomers() {
        let deviation = |periods: i64| settled().as_of(periods * IDLE_PERIOD_MS).deviation;
        assert_eq!([deviation(-1), deviation(0), deviation(1_000_000)], [60.0, 60.0, 350.0]);
        assert!((90.0..100.0).contains(&deviation(52)), "{}", deviation(52));
    }
}
