//! Chooses a player's public name from the claims of a host platform's token.

use picas_protocol::Name;
use serde_json::{Map, Value};

/// The claims that are tried unless the operator names one. The first that holds a valid name is
/// used.
const USUAL_CLAIMS: [&str; 3] = ["nickname", "preferred_username", "name"];

/// The shortest telephone numbers in use have this many digits.
const PHONE_DIGITS: usize = 7;

/// Returns the name in `only_claim`, or else in one of the usual claims. Many platforms put an
/// e-mail address or a telephone number in those, and neither is ever used.
pub(crate) fn public_name(claims: &Map<String, Value>, only_claim: Option<&str>) -> Option<Name> {
    let candidates = if only_claim.is_some() { only_claim.as_slice() } else { &USUAL_CLAIMS };
    let texts = candidates.iter().filter_map(|claim| find(claims, claim)?.as_str());
    texts.filter(|text| !is_contact_detail(text)).find_map(|text| Name::parse(text).ok())
}

/// Looks a claim up by its whole name, which may hold dots as a URL does, or else as a path such as
/// `profile.name`.
fn find<'a>(claims: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| {
        let (outer, inner) = name.split_once('.')?;
        find(claims.get(outer)?.as_object()?, inner)
    })
}

fn is_contact_detail(text: &str) -> bool {
    let is_address = |word: &str| {
        word.split_once('@').is_some_and(|(user, domain)| !user.is_empty() && domain.contains('.'))
    };
    let in_number = |symbol: char| symbol.is_numeric() || "+-.() ".contains(symbol);
    let is_number =
        |run: &str| run.chars().filter(|symbol| symbol.is_numeric()).count() >= PHONE_DIGITS;
    text.split_whitespace().any(is_address)
        || text.split(|symbol| !in_number(symbol)).any(is_number)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn name(claims: Value, only_claim: Option<&str>) -> Option<String> {
        public_name(claims.as_object().unwrap(), only_claim).map(|name| name.as_str().to_owned())
    }

    #[test]
    fn contact_details_are_skipped() {
        for detail in
            ["eva@example.com", "Eva <EVA@x.es>", "+34 612 34 56 78", "tel:(555) 123-4567"]
        {
            let claims = json!({"preferred_username": detail, "name": "Eva Luna"});
            assert_eq!(name(claims.clone(), None).unwrap(), "Eva Luna", "{detail}");
            assert_eq!(name(claims, Some("preferred_username")), None, "{detail}");
        }
        for handle in ["@eva.luna", "m@ria", "eva2009", "R2-D2"] {
            assert_eq!(
                name(json!({"nickname": handle, "name": "Eva Luna"}), None).unwrap(),
                handle
            );
        }
    }

    #[test]
    fn a_named_claim_is_the_only_one_that_is_used() {
        let claims =
            json!({"name": "Eva Luna", "https://a.example/tag": "Evita", "game": {"tag": "Lu"}});
        let found = ["https://a.example/tag", "game.tag", "absent"]
            .map(|claim| name(claims.clone(), Some(claim)));
        assert_eq!(found, [Some("Evita".into()), Some("Lu".into()), None]);
    }
}
