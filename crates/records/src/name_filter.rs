//! Recognises the commonest insults and slurs of English and Spanish in a name.
//!
//! Many ordinary names contain a rude word, as Vergara and Putumayo do, or are one in the other language,
//! as Kike is. So most words count only when they stand alone, and those that are also names are not listed.

use picas_protocol::Name;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// These are part of no ordinary word, so they count anywhere in one.
const ANYWHERE: &str = "asshole bitch blowjob bullshit cocksucker dickhead faggot fuck hitler nigga nigger \
    shithead whore chupapolla chupaverga comemierda conchatumadre conchetumadre gilipolla hijaputa hijadeputa \
    hijodeputa hijoputa hijueputa malparid mamaguevo mamahuevo maricon mierda pendej putamadre soplapolla";

/// These count as whole words, and in the plural.
const WHOLE_WORDS: &str = "bastard cock cunt dildo fag nazi penis porn pussy rapist retard shit slut twat wanker \
    cabron cabrona chinga chingada cojones coño culero culo follar joder marica negrata pene pelotudo polla porno \
    puta puto subnormal sudaca verga violador zorra";

pub fn is_offensive(name: &Name) -> bool {
    let words = words(name.as_str());
    let is_whole = |word: &str, rude| {
        ["", "s", "es"]
            .iter()
            .any(|ending| matches_at_start(word, &format!("{rude}{ending}")) == Some(""))
    };
    let is_within = |word: &str, rude| {
        word.char_indices().any(|(at, _)| matches_at_start(&word[at..], rude).is_some())
    };
    words.iter().any(|word| {
        WHOLE_WORDS.split(' ').any(|rude| is_whole(word, rude))
            || ANYWHERE.split(' ').any(|rude| is_within(word, rude))
    })
}

/// If the text begins with the word, returns the rest. Any letter may be drawn out, as in `puuuta`.
fn matches_at_start<'a>(mut text: &'a str, word: &str) -> Option<&'a str> {
    let mut letters = word.chars().peekable();
    while let Some(letter) = letters.next() {
        text = text.strip_prefix(letter)?;
        // A doubled letter may be an ordinary spelling, as in Penne, so it takes three.
        if letters.peek() != Some(&letter) && text.chars().take(2).eq([letter; 2]) {
            text = text.trim_start_matches(letter);
        }
    }
    Some(text)
}

/// The words that a reader might see in a name, in small letters and without accents.
fn words(name: &str) -> Vec<String> {
    let without_accent = |symbol: char| match symbol {
        'ñ' | 'Ñ' => vec![symbol],
        _ => symbol.nfkd().filter(|&part| !is_combining_mark(part)).collect(),
    };
    let as_letter = |symbol| {
        "01345@$7"
            .chars()
            .zip("oieasast".chars())
            .find(|pair| pair.0 == symbol)
            .map_or(symbol, |pair| pair.1)
    };
    let plain: String = name.nfc().flat_map(without_accent).collect();
    // A capital after a small letter may begin a word, as in `ElPuto`.
    let mut after_small = false;
    let spaced = plain.chars().flat_map(|symbol| {
        let begins =
            std::mem::replace(&mut after_small, symbol.is_lowercase()) && symbol.is_uppercase();
        begins.then_some(' ').into_iter().chain([symbol])
    });
    let mut words = Vec::new();
    for reading in [spaced.collect::<String>(), plain.chars().map(as_letter).collect(), plain] {
        let reading = reading.to_lowercase();
        let parts: Vec<_> = reading
            .split(|symbol: char| !symbol.is_alphabetic())
            .filter(|part| !part.is_empty())
            .collect();
        // Letters that stand alone may spell a word, as in `p.u.t.a`.
        let spelled = parts.split(|part| part.chars().count() > 1).map(<[&str]>::concat);
        words.extend(spelled.chain(parts.iter().map(|&part| part.to_owned())));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offensive(names: &str) -> Vec<&str> {
        names.split(", ").filter(|name| is_offensive(&Name::parse(name).unwrap())).collect()
    }

    #[test]
    fn insults_are_found_however_they_are_written() {
        let names = "fuck, xXFuckYouXx, sh1t, B1TCH, Puta, PUTA69, hijo de puta, ElPutoAmo, p.u.t.a, puuuta, pút4, \
            Coño, con\u{303}o, cabrón, Cabrones, gilipollas, m1erd4, ｆｕｃｋ, Pendejo_99, nazis, MARICÓN";
        assert_eq!(offensive(names), names.split(", ").collect::<Vec<_>>());
    }

    #[test]
    fn ordinary_names_pass() {
        let names = "Concha, Conchita, Kike, Penélope, Vergara, Zorrilla, Cabrera, Maricarmen, Maricela, Putumayo, \
            Cono Sur, Ana L., Analía, Negro, Montenegro, Nazario, Ignazio, Fagúndez, Pollard, Apolonia, Disputa, \
            Computadora, Peña, Penne, Cándido, Círculo, Ming, Dick, Hancock, Scunthorpe, Cassandra, Nigeria, Niger, \
            Yoshito, Shitake, Cócó, Pepe 1455, Pola, Zora, Marisa, José Ángel, Mª Jesús, Guest 7175";
        assert_eq!(offensive(names), [""; 0]);
    }
}
