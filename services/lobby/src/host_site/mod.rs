//! How the page looks, and where its links lead, when it is a part of another site.

mod accent;

use std::str::FromStr;

use actix_web::http::Uri;

pub use self::accent::Accent;

/// The settings that make the page the host's own.
#[derive(Clone, Debug, Default)]
pub struct HostSite {
    pub name: Option<String>,
    /// A URL, or a path on the page's own origin.
    pub logo: Option<String>,
    pub accent: Option<Accent>,
    /// The host's address for one of our pages.
    pub links: Option<LinkTemplate>,
    pub login: Option<LinkTemplate>,
}

impl HostSite {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("Picas")
    }
}

/// A URL in which `{path}` stands for the path of one of our pages, without the base path. Such a path has
/// no character that needs escaping anywhere in a URL.
#[derive(Clone, Debug)]
pub struct LinkTemplate(String);

impl LinkTemplate {
    pub const PLACEHOLDER: &str = "{path}";
    const MAX_BYTES: usize = 500;

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn fill(&self, path: &str) -> String {
        self.0.replace(Self::PLACEHOLDER, path)
    }
}

impl FromStr for LinkTemplate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let template = Self(text.trim().into());
        let example = template.fill("/");
        let is_web = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        if example.contains(['{', '}']) {
            Err("the only placeholder is {path}")
        } else if example.len() > Self::MAX_BYTES || !example.parse().is_ok_and(is_web) {
            Err(
                "write an https:// URL of up to 500 bytes, such as https://example.com/play?page={path}",
            )
        } else {
            Ok(template)
        }
    }
}
