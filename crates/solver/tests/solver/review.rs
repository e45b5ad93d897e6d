use std::collections::HashMap;

use picas_rules::{Answer, Code, Row, Terms};
use picas_solver::{Level, review, secret};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::board::{all_terms, answered, classic, code, is_valid, played};

fn fits(secret: Code, row: &Row, terms: &Terms) -> bool {
    Answer::new(secret, row.code, terms.format()) == row.answer
}

fn mean_left(guess: Code, possible: &[Code], terms: &Terms) -> f64 {
    let mut groups = HashMap::<Answer, usize>::new();
    for &secret in possible.iter().filter(|&&secret| secret != guess) {
        *groups.entry(Answer::new(secret, guess, terms.format())).or_default() += 1;
    }
    groups.values().map(|size| size * size).sum::<usize>() as f64 / possible.len() as f64
}

/// Checks each row's review against a naive count. Returns how many guesses contradicted an earlier
/// answer, and how many had a better alternative.
fn check(terms: &Terms, rows: &[Row]) -> (usize, usize) {
    let reviews = review(terms, rows);
    assert_eq!(reviews.len(), rows.len());
    let mut possible: Vec<_> = Code::all(terms).collect();
    for (at, (row, row_review)) in rows.iter().zip(&reviews).enumerate() {
        let place = format!("row {at} of {rows:?} under {terms:?}");
        let ruled_out_by = rows[..at].iter().find(|earlier| !fits(row.code, earlier, terms));
        assert_eq!(row_review.contradicts, ruled_out_by.map(|earlier| earlier.index), "{place}");
        assert_eq!(row_review.possible_before as usize, possible.len(), "{place}");
        assert_eq!(row_review.expected_left, mean_left(row.code, &possible, terms), "{place}");
        if let Some(better) = row_review.better {
            assert!(is_valid(better.code, terms), "{place}");
            assert_eq!(better.expected_left, mean_left(better.code, &possible, terms), "{place}");
            assert!(better.expected_left < row_review.expected_left, "{place}");
        }
        possible.retain(|&secret| fits(secret, row, terms));
        assert_eq!(row_review.possible_after as usize, possible.len(), "{place}");
    }
    (
        reviews.iter().filter(|review| review.contradicts.is_some()).count(),
        reviews.iter().filter(|review| review.better.is_some()).count(),
    )
}

#[test]
fn every_figure_agrees_with_a_naive_count_under_all_terms() {
    let mut rng = StdRng::seed_from_u64(7);
    for terms in all_terms() {
        let target = secret(&terms, &mut rng);
        check(&terms, &played(Level::Easy, &terms, target, &mut rng));

        let random: Vec<_> = (0..5).map(|_| secret(&terms, &mut rng)).collect();
        let with_repeats = [0, 0, 1, 2, 1, 3, 4].map(|at| random[at]).into_iter().chain([target]);
        let (slips, betters) = check(&terms, &answered(&terms, target, with_repeats));
        assert!(slips >= 2 && betters >= 2, "{slips} and {betters} under {terms:?}");
    }
}

#[test]
fn a_worked_board() {
    let rows = answered(&classic(), code("4567"), ["0123", "0189", "4567"].map(code));
    let reviews = review(&classic(), &rows);
    let told = reviews
        .iter()
        .map(|review| (review.possible_after, review.contradicts, review.better.is_some()));
    // The last guess was a lucky one among 24 codes, but a winning guess never gets a better
    // alternative.
    assert_eq!(
        told.collect::<Vec<_>>(),
        [(360, None, false), (24, Some(0), true), (1, None, false)]
    );
    assert_eq!(reviews, review(&classic(), &rows), "every lobby must give the same review");
}

#[test]
fn a_player_who_misses_the_only_code_left_is_shown_it() {
    let guesses = ["0123", "4576", "5467", "4657", "9876"].map(code);
    let last = review(&classic(), &answered(&classic(), code("4567"), guesses)).pop().unwrap();
    assert_eq!(last.possible_before, 1);
    assert_eq!(
        last.better.map(|better| (better.code, better.expected_left)),
        Some((code("4567"), 0.0))
    );
}

#[test]
fn an_empty_board_has_no_review_and_an_impossible_one_leaves_no_code() {
    assert_eq!(review(&classic(), &[]), []);
    let mut rows = answered(&classic(), code("4567"), ["0123", "4589"].map(code));
    rows[0].answer = Answer::Totals { exact: 3, present: 1 };
    let left: Vec<_> =
        review(&classic(), &rows).iter().map(|review| review.possible_after).collect();
    assert_eq!(left, [0, 0]);
}
