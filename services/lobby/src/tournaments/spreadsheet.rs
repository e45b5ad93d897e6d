//! Keeps a name from being read as anything but text by a spreadsheet.

use std::sync::LazyLock;

use picas_protocol::Player;
use regex::Regex;

/// A cell is taken for a formula or a number unless it begins with a letter. Even then it may be taken for a
/// truth value or a date, in English or Spanish.
static NOT_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let months = "jan(uary)?|ene(ro)?|feb(ruary|rero)?|mar(ch|zo)?|a[pb]r(il)?|mayo?|jun(e|io)?|jul(y|io)?|aug(ust)?|\
        ago(sto)?|sep(t|tember|tiembre)?|oct(ober|ubre)?|nov(ember|iembre)?|dec(ember)?|dic(iembre)?";
    Regex::new(&format!(
        r"^(\P{{L}}|(?i-u:true|false|verdadero|falso)$|(?i-u:{months})[ ,./-]*[0-9][ ,./0-9-]*$)"
    ))
    .expect("the pattern is valid")
});

/// A spreadsheet that expects the other separator ignores our quotes, and begins a cell after it.
static INNER_FORMULA: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"([,;][\s"]*)([=+@-])"#).expect("the pattern is valid"));

pub fn name_as_text(player: &Player) -> String {
    let name = INNER_FORMULA.replace_all(player.name.as_str(), "$1'$2");
    if NOT_TEXT.is_match(&name) { format!("'{name}") } else { name.into() }
}

#[cfg(test)]
mod tests {
    use picas_protocol::Name;

    use super::*;

    #[test]
    fn only_a_name_that_would_not_stay_text_is_changed() {
        for (name, expected) in [
            ("Marcos 2", "Marcos 2"),
            ("Julio", "Julio"),
            ("Ana-Paz, jr", "Ana-Paz, jr"),
            ("Julio 2", "'Julio 2"),
            ("FALSO", "'FALSO"),
            ("-1", "'-1"),
            ("a,=1+1,", "a,'=1+1,"),
            ("b; \"@A1", "b; \"'@A1"),
        ] {
            let player = Player::guest("A".repeat(22).parse().unwrap(), Name::from_stored(name));
            assert_eq!(name_as_text(&player), expected);
        }
    }
}
