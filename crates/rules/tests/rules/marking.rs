//! How a guess is answered.

use picas_rules::Mark::{Absent, Exact, Present};
use picas_rules::{Answer, Code, Format, Mark, Millis, Seat, Terms, marks, totals};

use crate::script::Player::*;
use crate::script::Step::*;
use crate::script::{all_terms, play};

fn code(text: &str) -> Code {
    text.parse().unwrap()
}

fn check(secret: &str, guess: &str, expected: &[Mark], counts: (u8, u8)) {
    let (secret, guess) = (code(secret), code(guess));
    assert_eq!(marks(secret, guess).collect::<Vec<_>>(), expected, "{guess} against {secret}");
    assert_eq!(totals(secret, guess), counts, "{guess} against {secret}");
}

#[test]
fn rule_7_each_position_is_exact_present_or_absent() {
    check("0123", "0123", &[Exact; 4], (4, 0));
    check("0123", "1230", &[Present; 4], (0, 4));
    check("0123", "4567", &[Absent; 4], (0, 0));
    check("01234", "04918", &[Exact, Present, Absent, Present, Absent], (1, 2));
}

#[test]
fn rule_8_exact_marks_come_first_and_the_rest_is_claimed_left_to_right() {
    check("11234", "43211", &[Present, Present, Exact, Present, Present], (1, 4));
    check("11234", "51111", &[Absent, Exact, Present, Absent, Absent], (1, 1));
    check("2341", "1111", &[Absent, Absent, Absent, Exact], (1, 0));
    check("2314", "1151", &[Present, Absent, Absent, Absent], (0, 1));
    check("1111", "1231", &[Exact, Absent, Absent, Exact], (2, 0));
}

#[test]
fn rules_9_and_10_a_row_has_marks_or_totals_and_never_both() {
    for terms in all_terms() {
        let steps = [Ready(A, "56789"), Ready(B, "01234"), Guess(A, 0, "02918")];
        let duel = play(terms, Seat::Zero, &steps);
        let mut marks = vec![Exact, Present, Absent, Present, Absent];
        marks.truncate(terms.length().into());
        let expected = match terms.format() {
            Format::Positional => Answer::Marks(marks),
            Format::Totals => Answer::Totals { exact: 1, present: 2 },
        };
        for viewer in [Some(Seat::Zero), Some(Seat::One), None] {
            assert_eq!(duel.view(viewer, Millis::ZERO).seats[Seat::Zero].rows[0].answer, expected);
        }
    }
}

/// The columns of the published tables: every (exact, present) that four digits can give.
#[rustfmt::skip]
const ANSWERS: [(u8, u8); 14] = [
    (0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (1, 0), (1, 1), (1, 2), (1, 3),
    (2, 0), (2, 1), (2, 2), (3, 0), (4, 0),
];

fn check_partition(secrets: &[Code], guess: &str, published: [usize; 14]) {
    let count =
        |answer| secrets.iter().filter(|&&secret| totals(secret, code(guess)) == answer).count();
    assert_eq!(ANSWERS.map(count), published);
    assert_eq!(published.iter().sum::<usize>(), secrets.len());
}

fn four_digit_codes(repeats: bool) -> impl Iterator<Item = Code> {
    Code::all(&Terms::new(4, repeats, Format::Totals, Millis(5_000)).unwrap())
}

#[test]
fn a_first_guess_splits_the_5040_distinct_codes_as_published() {
    let secrets: Vec<_> = four_digit_codes(false).collect();
    let published = [360, 1440, 1260, 264, 9, 480, 720, 216, 8, 180, 72, 6, 24, 1];
    check_partition(&secrets, "0123", published);
}

#[test]
fn a_first_guess_splits_masterminds_1296_codes_as_published() {
    let has_six_colours = |code: &Code| code.digits().iter().all(|digit| (1..=6).contains(digit));
    let secrets: Vec<_> = four_digit_codes(true).filter(has_six_colours).collect();
    check_partition(&secrets, "1122", [256, 256, 96, 16, 1, 256, 208, 36, 0, 114, 32, 4, 20, 1]);
}
