//! The prefix under which the public port serves everything.

use std::fmt;
use std::str::FromStr;

use actix_web::http::Uri;

const MAX_BYTES: usize = 200;

/// A path such as `/games/picas`, without a final slash. It is empty for the root, which is the
/// default. It holds no character that needs escaping in a page or a header.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BasePath(String);

impl BasePath {
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Removes the prefix from a request's target. Returns `None` if the target is not under it.
    pub(crate) fn strip(&self, target: &Uri) -> Option<Uri> {
        let rest = target.path_and_query()?.as_str().strip_prefix(&self.0)?;
        let rest = Some(rest).filter(|rest| rest.starts_with('/'))?;
        Uri::builder().path_and_query(rest).build().ok()
    }

    /// Whether this path is the site's root or the prefix itself, which both lead to the home page.
    pub(crate) fn leads_home(&self, path: &str) -> bool {
        path == "/" || path == self.0
    }
}

impl FromStr for BasePath {
    type Err = String;

    /// The first and the last slash may be given or left out.
    fn from_str(text: &str) -> Result<Self, String> {
        let is_plain = |symbol: char| symbol.is_ascii_alphanumeric() || "-._~".contains(symbol);
        let is_valid =
            |segment: &str| segment.chars().all(is_plain) && !matches!(segment, "." | "..");
        let segments = text.split('/').filter(|segment| !segment.is_empty());
        if text.len() > MAX_BYTES || !segments.clone().all(is_valid) {
            return Err(format!(
                "write a path such as /games/picas, of up to {MAX_BYTES} letters, digits and -._~/"
            ));
        }
        Ok(Self(segments.flat_map(|segment| ["/", segment]).collect()))
    }
}

impl fmt::Display for BasePath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slashes_at_the_ends_do_not_matter_and_anything_but_a_plain_path_is_refused() {
        for (text, path) in [("/", ""), ("a/b", "/a/b"), ("/a/b/", "/a/b"), ("//a//B", "/a/B")] {
            assert_eq!(text.parse::<BasePath>().unwrap().to_string(), path);
        }
        for text in ["https://example.com/a", "/a/../b", "/a b", "/a?b", "/\"", "/{a}", "/ñ"] {
            assert!(text.parse::<BasePath>().is_err(), "{text}");
        }
    }

    #[test]
    fn only_whole_segments_are_stripped() {
        let base: BasePath = "/play".parse().unwrap();
        let strip = |target: &str| base.strip(&target.parse().unwrap()).map(|uri| uri.to_string());
        assert_eq!(strip("/play/m/1?lang=es").unwrap(), "/m/1?lang=es");
        assert_eq!(strip("/play//m/1").unwrap(), "//m/1");
        assert_eq!(["/play", "/play?a", "/players/", "/m/1"].map(strip), [const { None }; 4]);
    }
}
