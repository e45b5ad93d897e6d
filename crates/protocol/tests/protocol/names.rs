//! A name is trimmed and put in NFC, and otherwise kept or refused.

use picas_protocol::InvalidName::{Empty, Hidden, TooLong};
use picas_protocol::{InvalidName, Name};

#[track_caller]
fn check(sent: &str, expected: Result<&str, InvalidName>) {
    let name = Name::parse(sent);
    assert_eq!(name.as_ref().map(Name::as_str).map_err(|why| *why), expected, "{sent:?}");
}

#[test]
fn a_name_is_trimmed_and_composed() {
    check("  Ana\n", Ok("Ana"));
    check("\u{3000}Jose\u{301}", Ok("Jos\u{E9}"));
}

#[test]
fn any_script_and_any_markup_is_kept_as_sent() {
    for name in [
        "Íñigo  M.",
        "李小龍",
        "ليلى",
        "می\u{200C}نا",
        "👩\u{200D}🚀",
        "Ａｎａ",
        "<b>&\"'",
        "0",
        "សុខា",
        "अनु",
        "❤\u{FE0F}",
    ] {
        check(name, Ok(name));
    }
}

#[test]
fn a_name_has_up_to_32_characters_once_composed() {
    check(&"e\u{301}".repeat(32), Ok(&"\u{E9}".repeat(32)));
    check(&"a".repeat(33), Err(TooLong(32)));
}

#[test]
fn a_name_that_shows_nothing_is_refused() {
    for name in
        ["", "   ", "\u{200D}", "\u{FE0F} \u{200C}", "\u{301}", "\u{180B}", "\u{E0100}", "\u{FFF9}"]
    {
        check(name, Err(Empty));
    }
}

#[test]
fn a_name_that_hides_or_steers_text_is_refused() {
    for name in [
        "A\0",
        "A\nB",
        "\u{1B}[31mA",
        "A\u{202E}na",
        "A\u{200B}na",
        "\u{3164}",
        "A\u{2066}",
        "\u{17B4}",
        "\u{1D173}",
    ] {
        check(name, Err(Hidden));
    }
}

#[test]
fn a_name_that_an_earlier_release_took_can_still_log_in() {
    assert_eq!(Name::parse_existing(" \u{17B4} ").unwrap().as_str(), "\u{17B4}");
}
