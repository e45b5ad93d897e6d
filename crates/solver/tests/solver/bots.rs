use std::collections::HashSet;

use picas_rules::{Answer, Code, Format, Mark, Row};
use picas_solver::{Level, guess, secret};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::board::{LEVELS, all_terms, classic, code, is_valid, played};

/// Explores every answer that the hard bot can get, and counts how many secrets it finds with each
/// number of guesses.
fn walk(rows: &mut Vec<Row>, secrets: &[Code], cracked_in: &mut [usize; 9], rng: &mut StdRng) {
    assert!(rows.len() < 8, "{} needs more than eight guesses", secrets[0]);
    let code = guess(Level::Hard, &classic(), rows, rng);
    let mut branches: Vec<(Answer, Vec<Code>)> = Vec::new();
    for &secret in secrets {
        let answer = Answer::new(secret, code, Format::Totals);
        match branches.iter_mut().find(|(known, _)| *known == answer) {
            _ if secret == code => cracked_in[rows.len() + 1] += 1,
            Some((_, alike)) => alike.push(secret),
            None => branches.push((answer, vec![secret])),
        }
    }
    for (answer, alike) in branches {
        rows.push(Row { index: rows.len() as u64, code, answer });
        walk(rows, &alike, cracked_in, rng);
        rows.pop();
    }
}

#[test]
fn the_hard_bot_averages_at_most_5_30_over_every_classic_secret_and_never_needs_nine() {
    let secrets: Vec<_> = Code::all(&classic()).collect();
    let [cracked_in, with_other_luck] = [1, 2].map(|seed| {
        let mut cracked_in = [0; 9];
        walk(&mut Vec::new(), &secrets, &mut cracked_in, &mut StdRng::seed_from_u64(seed));
        cracked_in
    });
    let guesses: usize = cracked_in.iter().enumerate().map(|(depth, count)| depth * count).sum();
    println!("{guesses} guesses for 5040 secrets; cracked in 1 to 8: {:?}", &cracked_in[1..]);

    assert_eq!(cracked_in.iter().sum::<usize>(), 5_040);
    assert!(guesses * 100 <= 530 * 5_040, "a mean of {}", guesses as f64 / 5_040.0);
    assert!(guesses >= 26_274, "this beats the proven optimum, so the bot sees the secret");
    assert_eq!(cracked_in, with_other_luck, "chance should only rename the digits");
}

#[test]
fn each_level_needs_fewer_guesses_than_the_one_below() {
    for terms in all_terms() {
        // The hard bot is slow on five digits, where the levels are further apart.
        let boards = if terms.length() == 4 { 100 } else { 30 };
        let means = LEVELS.map(|level| {
            let mut rng = StdRng::seed_from_u64(3);
            let secrets: Vec<_> = (0..boards).map(|_| secret(&terms, &mut rng)).collect();
            let guesses =
                secrets.iter().map(|&secret| played(level, &terms, secret, &mut rng).len());
            guesses.sum::<usize>() as f64 / f64::from(boards)
        });
        assert!(means[0] > means[1] && means[1] > means[2], "{means:?} under {terms:?}");
    }
}

#[test]
fn secrets_are_valid_and_varied_under_all_terms() {
    let mut rng = StdRng::seed_from_u64(4);
    for terms in all_terms() {
        let secrets: Vec<_> = (0..500).map(|_| secret(&terms, &mut rng)).collect();
        assert!(secrets.iter().all(|&secret| is_valid(secret, &terms)), "{terms:?}");
        for place in 0..terms.length().into() {
            let digits: HashSet<_> = secrets.iter().map(|secret| secret.digits()[place]).collect();
            assert_eq!(digits.len(), 10, "place {place} under {terms:?}");
        }
    }
}

#[test]
fn the_hard_bot_has_no_fixed_opening_to_prepare_for() {
    let mut rng = StdRng::seed_from_u64(5);
    let opening = |_| guess(Level::Hard, &classic(), &[], &mut rng).to_string();
    assert!((0..20).map(opening).collect::<HashSet<_>>().len() > 15);
}

#[test]
fn rows_that_no_secret_explains_still_get_a_valid_guess() {
    let nonsense = [
        ("0123", Answer::Totals { exact: 3, present: 1 }),
        ("01234", Answer::Totals { exact: 255, present: 255 }),
        ("0123", Answer::Marks(vec![Mark::Exact; 4])),
        ("0123", Answer::Marks(vec![Mark::Absent; 4])),
        ("11111", Answer::Marks(vec![Mark::Present; 5])),
        ("56789", Answer::Marks(Vec::new())),
    ];
    let row = |(index, (text, answer))| Row { index, code: code(text), answer };
    let rows: Vec<_> = (0..).zip(nonsense).map(row).collect();
    let mut rng = StdRng::seed_from_u64(6);
    for terms in all_terms() {
        for level in LEVELS {
            assert!(is_valid(guess(level, &terms, &rows, &mut rng), &terms), "{level:?} {terms:?}");
        }
    }
}
