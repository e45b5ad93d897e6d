//! Splits the text of a setting into its keys.

pub const MIN_KEY_BYTES: usize = 32;

/// The keys in a setting. Commas or line breaks separate them, and lines that start with `#` are
/// comments.
pub struct KeyList {
    /// The keys as the operator meant them. The first one signs.
    pub keys: Vec<String>,
    /// What the first release took for keys, where that differs. It split only at commas.
    pub earlier: Vec<String>,
}

impl KeyList {
    pub fn parse(text: &str) -> Self {
        let is_comment = |line: &&str| line.trim_start().starts_with('#');
        let uncommented: String =
            text.split_inclusive('\n').filter(|line| !is_comment(line)).collect();
        // A key may itself start with #, if it is all that there is.
        let is_only_key = uncommented.trim().is_empty() && !text.trim().contains('\n');
        let keys: Vec<String> = between_commas(if is_only_key { text } else { &uncommented })
            .flat_map(keys_on_lines)
            .map(str::to_owned)
            .collect();
        // A part that is only a piece of a comment can be guessed, so it must never be a key.
        let holds_secret = |part: &&str| {
            let mut lines = keys.iter().flat_map(|key| key.lines());
            lines.any(|line| line.len() >= MIN_KEY_BYTES && part.contains(line))
        };
        let earlier = between_commas(text).filter(|part| keys.iter().all(|key| key != part));
        Self { earlier: earlier.filter(holds_secret).map(str::to_owned).collect(), keys }
    }

    /// Whether several lines were taken for one key, which may not be what the operator meant.
    pub fn has_wrapped_key(&self) -> bool {
        self.keys.iter().any(|key| key.contains('\n'))
    }

    /// Whether the first release, given the same text, knows the key that signs.
    pub fn suits_first_release(&self, text: &str) -> bool {
        between_commas(text).any(|part| self.keys.first().is_some_and(|key| key == part))
    }
}

fn between_commas(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|part| !part.is_empty())
}

/// Returns the key on each line, or the whole text if it is one key that is wrapped over several
/// lines, as PEM and most long base64 are.
fn keys_on_lines(text: &str) -> Vec<&str> {
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let is_key = |line: &&str| line.len() >= MIN_KEY_BYTES && !line.starts_with("-----");
    if lines.iter().all(is_key) { lines } else { vec![text] }
}
