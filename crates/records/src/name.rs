//! Keeps account names unique, treating names as equal if they differ only in case or in letters
//! that look alike. The `names` table maps each normalised form of a name to its account.

use picas_protocol::{ErrorCode, Level, Name, Player, PlayerId};
use sqlx::AnyConnection;
use unicode_normalization::UnicodeNormalization;
use unicode_security::skeleton;

use crate::Error;

/// Normalises a name for logging in. The result does not depend on case, or on which of several
/// look-alike characters was typed.
pub fn login_form(name: &Name) -> String {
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
    let mut forms = vec![name.as_str().to_owned(), login_form(name), as_shown];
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

/// Returns the id of the account that logs in with this name, preferring an exact match.
pub(crate) async fn holder(db: &mut AnyConnection, name: &Name) -> Result<Option<String>, Error> {
    let sql = "SELECT player FROM names WHERE form IN ($1, $2) ORDER BY form = $1 DESC LIMIT 1";
    Ok(sqlx::query_scalar(sql)
        .bind(name.as_str())
        .bind(login_form(name))
        .fetch_optional(db)
        .await?)
}

/// Reserves the name for the player, and releases any name that they had. If the name is taken,
/// nothing changes.
pub(crate) async fn claim(db: &mut AnyConnection, id: PlayerId, name: &Name) -> Result<(), Error> {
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
        ] {
            assert!(alike(one, other), "{one} and {other}");
        }
    }

    #[test]
    fn accents_and_scripts_do() {
        for (one, other) in
            [("Peña", "Pena"), ("José", "Jose"), ("ian", "lan"), ("李明", "李朋"), ("Ana", "Ana 2")]
        {
            assert!(!alike(one, other), "{one} and {other}");
        }
    }
}
