//! How often a simulated beginner beats the easy bot. `BOARDS` sets the size of the sample.

use picas_rules::{Row, Terms};
use picas_solver::{Level, Recall, guess, guess_from_memory, secret};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::board::{all_terms, played_by};

const RECALL: f64 = 2.0 / 3.0;

/// The number of guesses that a player needs, for each of many secrets.
fn guesses_needed(
    terms: &Terms,
    mut play: impl FnMut(&[Row], &mut StdRng) -> picas_rules::Code,
) -> Vec<usize> {
    let boards = std::env::var("BOARDS").map_or(100, |boards| boards.parse().unwrap());
    let mut rng = StdRng::seed_from_u64(7);
    let board = |_| played_by(terms, secret(terms, &mut rng), |rows| play(rows, &mut rng)).len();
    (0..boards).map(board).collect()
}

/// The two boards of a match are independent. A tie goes to the first mover, who is drawn by lot.
fn share_won(player: &[usize], bot: &[usize]) -> f64 {
    let halves = |ours: &usize| bot.iter().map(|theirs| 1 + theirs.cmp(ours) as i64).sum::<i64>();
    player.iter().map(halves).sum::<i64>() as f64 / (2 * player.len() * bot.len()) as f64
}

#[test]
fn a_player_who_forgets_one_clue_in_three_beats_the_easy_bot_three_times_in_four() {
    let mut shares = Vec::new();
    for terms in all_terms() {
        let bot = guesses_needed(&terms, |rows, rng| guess(Level::Easy, &terms, rows, rng));
        let recall = Recall { last: RECALL, earlier: RECALL };
        let overlooks =
            guesses_needed(&terms, |rows, rng| guess_from_memory(recall, &terms, rows, rng));
        let mut kept = Vec::new();
        let loses = guesses_needed(&terms, |rows, rng| {
            match rows.last() {
                None => kept.clear(),
                Some(row) => kept.extend(rng.random_bool(RECALL).then(|| row.clone())),
            }
            guess_from_memory(Recall::FULL, &terms, &kept, rng)
        });
        let won = [share_won(&overlooks, &bot), share_won(&loses, &bot)];
        let mean = bot.iter().sum::<usize>() as f64 / bot.len() as f64;
        println!("{terms:?}: the bot needs {mean:.1} guesses, and the players win {won:.2?}");
        shares.extend(won);
    }
    // The bot must still win some matches, or beating it would teach nothing.
    assert!(shares.iter().all(|share| (0.75..0.95).contains(share)), "{shares:.2?}");
}
