//! Terms, secrets and guesses.

use picas_rules::{
    ActionError, Code, Format, InvalidCode, InvalidTerms, Millis, Secret, Terms, UncheckedCode,
};

use crate::script::Player::*;
use crate::script::Step::*;
use crate::script::*;

const REPEATS: ActionError = ActionError::InvalidCode(InvalidCode::Repeats);
const NOT_DIGITS: ActionError = ActionError::InvalidCode(InvalidCode::NotDigits);

#[test]
fn terms_have_four_or_five_digits_and_a_clock_from_5_s_to_1_h() {
    for (length, clock, refusal) in [
        (4, 5_000, None),
        (5, 3_600_000, None),
        (3, 60_000, Some(InvalidTerms::Length)),
        (6, 60_000, Some(InvalidTerms::Length)),
        (260, 60_000, Some(InvalidTerms::Length)),
        (-4, 60_000, Some(InvalidTerms::Length)),
        (4, 4_999, Some(InvalidTerms::Clock)),
        (4, 3_600_001, Some(InvalidTerms::Clock)),
        (4, -60_000, Some(InvalidTerms::Clock)),
    ] {
        let terms = Terms::new(length, true, Format::Totals, Millis(clock));
        assert_eq!(terms.err(), refusal, "{length} digits, {clock} ms");
    }
}

#[test]
fn stored_terms_and_codes_are_checked_as_they_are_read() {
    let terms =
        |length| format!(r#"{{"length":{length},"repeats":true,"format":"totals","clock":5000}}"#);
    assert!(serde_json::from_str::<Terms>(&terms(5)).is_ok());
    assert!(serde_json::from_str::<Terms>(&terms(9)).is_err());
    assert!(serde_json::from_str::<Code>(r#""123456""#).is_err());
}

#[test]
fn rule_1_a_code_may_begin_with_zero() {
    check(&[
        WrongLength(&Ready(A, "4179")),
        Ready(A, "04179"),
        Ready(B, SECRET_B),
        Sees(Some(A), [Some("04179"), None]),
        Guess(A, 0, MISS),
        WrongLength(&Guess(B, 0, "4179")),
        Guess(B, 0, "04179"),
        Wins(B, picas_rules::Reason::Cracked),
    ]);
}

#[test]
fn rule_2_no_secret_is_too_easy() {
    check(&[Ready(A, "12345"), Ready(B, "98765"), Turn(A)]);
    check_where(Terms::repeats, &[Ready(A, "11111"), Ready(B, "00000"), Turn(A)]);
}

#[test]
fn rule_3_with_repeats_any_digits_of_the_right_length_will_do() {
    check_where(
        Terms::repeats,
        &[Ready(A, "00417"), Ready(B, "60677"), Guess(A, 0, "11111"), Rows([1, 0])],
    );
    for terms in all_terms().iter().filter(|terms| terms.repeats()) {
        let width = usize::from(terms.length());
        for number in 0..10u32.pow(terms.length().into()) {
            let text = format!("{number:0width$}");
            assert_eq!(Code::parse(&text, terms).unwrap().to_string(), text);
        }
    }
}

#[test]
fn rule_4_with_all_distinct_neither_secrets_nor_guesses_repeat_a_digit() {
    check_where(
        |terms| !terms.repeats(),
        &[
            Refused(&Ready(A, "60678"), REPEATS),
            Refused(&Ready(A, "11111"), REPEATS),
            BothReady,
            Refused(&Guess(A, 0, "60678"), REPEATS),
            Refused(&Guess(A, 0, "11111"), REPEATS),
        ],
    );
}

#[test]
fn rule_4_leaves_5040_four_digit_codes() {
    for terms in all_terms() {
        let expected = match (terms.length(), terms.repeats()) {
            (4, false) => 5_040,
            (4, true) => 10_000,
            (_, false) => 30_240,
            (_, true) => 100_000,
        };
        let codes: Vec<_> = Code::all(&terms).collect();
        assert_eq!(codes.len(), expected);
        assert!(codes.is_sorted_by(|earlier, later| earlier < later));
    }
}

#[test]
fn rule_5_a_refused_code_changes_nothing() {
    check(&[
        At(1_000),
        Refused(&Ready(A, "12a45"), NOT_DIGITS),
        WrongLength(&Ready(A, "123456")),
        WrongLength(&Ready(A, "")),
        Running([true, true]),
        BothReady,
        Refused(&Guess(A, 0, "-1234"), NOT_DIGITS),
        WrongLength(&Guess(A, 0, "1234567890")),
        Turn(A),
        Rows([0, 0]),
        Clocks([CLOCK - 1_000; 2]),
        Guess(A, 0, MISS),
    ]);
}

#[test]
fn rule_6_guesses_are_unlimited_may_repeat_and_their_count_decides_nothing() {
    let mut steps = vec![BothReady];
    steps.extend((0..500).flat_map(|index| [Guess(A, index, MISS), Guess(B, index, MISS)]));
    steps.extend([Rows([500, 500]), Guess(A, 500, SECRET_B), Rows([501, 500])]);
    steps.push(Wins(A, picas_rules::Reason::Cracked));
    check(&steps);
}

#[test]
fn spaces_are_dropped_and_full_width_digits_are_read_as_ascii() {
    for (typed, read) in [
        (" 01 2 3 ", Ok("0123")),
        ("０１２３９", Ok("01239")),
        ("０1\u{3000}２3", Ok("0123")),
        ("٠١٢٣", Err(InvalidCode::NotDigits)),
        ("12³4", Err(InvalidCode::NotDigits)),
        ("+1234", Err(InvalidCode::NotDigits)),
        ("12.34", Err(InvalidCode::NotDigits)),
        ("1234\0", Err(InvalidCode::NotDigits)),
        ("    ", Err(InvalidCode::NoSuchLength)),
    ] {
        let code = typed.parse::<Code>().map(String::from);
        assert_eq!(code, read.map(String::from), "{typed:?}");
    }
}

#[test]
fn a_secret_prints_as_stars() {
    let secret = Secret::new("04179".parse().unwrap());
    assert_eq!(format!("{secret:?} {:?}", UncheckedCode::from("04179")), "**** ****");
}
