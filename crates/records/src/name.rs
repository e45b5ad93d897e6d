//! Keeps account names unique, treating names as equal if they differ only in case or in letters
//! that look alike. The `names` table maps each normalised form of a name to its account.

use std::sync::LazyLock;

use picas_protocol::{ErrorCode, Level, Name, Player, PlayerId};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_security::skeleton;

use crate::connection::Connection;
use crate::{Error, Member};

/// A dot above a letter that has one of its own, such as `i`. Lowercasing the Turkish `İ` gives one.
static SECOND_DOT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\p{Soft_Dotted}\p{Nonspacing_Mark}*?)\u{307}").expect("the pattern is valid")
});

/// Characters that only affect how others are laid out.
static FORMATTING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\p{Format}").expect("the pattern is valid"));

/// Normalises a name for logging in. The result does not depend on case, or on which of several
/// look-alike characters was typed.
pub fn login_form(name: &Name) -> String {
    let plain = FORMATTING.replace_all(name.as_str(), "");
    // One pass is not enough, since `ẞ` lowercases to `ß`, which uppercases to `SS`.
    let lowered = plain.nfkd().flat_map(char::to_lowercase);
    let folded = lowered.flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    appearance(&SECOND_DOT.replace_all(&folded.nfkd().collect::<String>(), "$1"))
}

/// The first release's [`login_form`], which told `İ` from `i` and `ẞ` from `ß`. Two accounts from
/// then may have the same login form now, and this one keeps them apart.
fn first_login_form(name: &Name) -> String {
    let folded = name.as_str().nfkc().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    appearance(&folded.collect::<String>())
}

/// Returns the normalised forms of a name. Two names conflict if they share any form.
///
/// One form is not enough: `Ian` must conflict with both `ian` and `lan`, yet those two do not
/// conflict with each other. The exact name is also a form, so that its owner can still log in if
/// an update of the Unicode tables changes the others.
fn forms(name: &Name) -> Vec<String> {
    let as_shown = appearance(&name.as_str().nfkc().collect::<String>());
    let mut forms =
        vec![name.as_str().to_owned(), login_form(name), first_login_form(name), as_shown];
    forms.sort_unstable();
    forms.dedup();
    forms
}

/// Reduces text to how it looks. Characters are mapped through Unicode's table of confusables and
/// lowercased, and whitespace is collapsed as a browser would collapse it.
fn appearance(text: &str) -> String {
    let lowered: String = skeleton(text).flat_map(char::to_lowercase).collect();
    skeleton(&lowered).collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn are_alike(one: &Name, other: &Name) -> bool {
    let others = forms(other);
    forms(one).iter().any(|form| others.contains(form))
}

/// Returns the account that logs in with this name, preferring the closest match.
pub(crate) async fn holder(db: &mut Connection, name: &Name) -> Result<Option<Member>, Error> {
    let sql = "SELECT player FROM names WHERE form IN ($1, $2, $3) \
        ORDER BY form = $1 DESC, form = $2 DESC LIMIT 1";
    let query = sqlx::query_scalar(sql).bind(name.as_str()).bind(first_login_form(name));
    match query.bind(login_form(name)).fetch_optional(&mut *db).await? {
        Some::<String>(id) => Member::find(db, &id).await,
        None => Ok(None),
    }
}

/// Reserves today's login form of each account's name, where it differs from the first release's
/// and no other account has it.
pub(crate) async fn add_missing_forms(db: &mut Connection) -> Result<(), Error> {
    let mut after = String::new();
    loop {
        let sql = "SELECT id, name FROM players WHERE kind = 'account' AND id > $1 ORDER BY id LIMIT 5000";
        let accounts: Vec<(String, String)> =
            sqlx::query_as(sql).bind(after).fetch_all(&mut *db).await?;
        let Some((last, _)) = accounts.last() else { return Ok(()) };
        after = last.clone();
        for (id, name) in accounts.iter().filter(|(_, name)| !name.is_ascii()) {
            let name = Name::from_stored(name);
            let form = login_form(&name);
            if form != first_login_form(&name) {
                let sql = "INSERT INTO names (form, player) VALUES ($1, $2) ON CONFLICT DO NOTHING";
                sqlx::query(sql).bind(form).bind(id).execute(&mut *db).await?;
            }
        }
    }
}

/// Reserves the name for the player, and releases any name that they had. If the name is taken,
/// nothing changes.
pub(crate) async fn claim(db: &mut Connection, id: PlayerId, name: &Name) -> Result<(), Error> {
    let bots = Level::ALL.map(Player::bot);
    let mut is_taken =
        bots.iter().chain([&Player::deleted(id)]).any(|reserved| are_alike(name, &reserved.name));
    let forms = forms(name);
    for form in &forms {
        let other = sqlx::query("SELECT player FROM names WHERE form = $1 AND player <> $2");
        is_taken |= other.bind(form).bind(id.as_str()).fetch_optional(&mut *db).await?.is_some();
    }
    if is_taken {
        let message = "an account has this name, or one that looks the same";
        return Err(Error::refused(ErrorCode::NameTaken, message));
    }
    sqlx::query("DELETE FROM names WHERE player = $1").bind(id.as_str()).execute(&mut *db).await?;
    for form in forms {
        let insert = sqlx::query("INSERT INTO names (form, player) VALUES ($1, $2)");
        insert.bind(form).bind(id.as_str()).execute(&mut *db).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn alike(one: &str, other: &str) -> bool {
        are_alike(&Name::parse(one).unwrap(), &Name::parse(other).unwrap())
    }

    #[test]
    fn case_and_look_alike_letters_make_no_new_name() {
        for (one, other) in [
            ("ana", "ANA"),
            ("José", "JOSE\u{301}"),
            ("ana", "\u{430}n\u{430}"),
            ("hana", "\u{41D}ana"),
            ("Alice", "AIice"),
            ("ALICE", "AIice"),
            ("Ian", "ian"),
            ("Ian", "lan"),
            ("Bob", "B0b"),
            ("Mia", "rnia"),
            ("ana", "ａｎａ"),
            ("ana", "a\u{200D}na"),
            ("Ana Paz", "Ana \u{A0} Paz"),
            ("Straße", "STRASSE"),
            ("Οδός", "ΟΔΌΣ"),
            ("Иван", "иВАН"),
            ("İpek", "ipek"),
            ("İPEK", "Ipek"),
            ("ipek\u{FFF9}", "ipek"),
            ("Işık", "IŞIK"),
            ("STRAẞE", "Straße"),
            ("Ìla", "i\u{307}\u{300}la"),
            ("ǅura", "džura"),
            ("ნინო", "ᲜᲘᲜᲝ"),
        ] {
            assert!(alike(one, other), "{one} and {other}");
        }
    }

    #[test]
    fn every_character_has_the_form_of_its_upper_and_lower_case() {
        let form = |text: String| login_form(&Name::from_stored(&text));
        let has_case = |symbol: &char| !symbol.to_uppercase().eq(symbol.to_lowercase());
        let cased: Vec<_> = (char::MIN..=char::MAX).filter(has_case).collect();
        assert!(cased.len() > 2_500);
        for symbol in cased {
            for other in [symbol.to_uppercase().to_string(), symbol.to_lowercase().to_string()] {
                assert_eq!(form(symbol.into()), form(other), "{symbol:?}");
            }
        }
    }

    #[test]
    fn accents_and_scripts_do() {
        for (one, other) in [
            ("Peña", "Pena"),
            ("José", "Jose"),
            ("ian", "lan"),
            ("李明", "李朋"),
            ("Ana", "Ana 2"),
            ("Żak", "Zak"),
        ] {
            assert!(!alike(one, other), "{one} and {other}");
        }
    }
}
