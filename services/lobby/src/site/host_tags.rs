//! Writes the host's name, logo, colour and addresses into the page.

use actix_web::http::Uri;

use super::preview::escape;
use crate::host_site::{Accent, HostSite, LinkTemplate};

/// Fills the placeholders of `index.html`. A setting that is not given gets no tag.
pub fn fill(page: &str, host: &HostSite, frame_ancestors: &[String], assets: &str) -> String {
    let text = |template: &LinkTemplate| template.as_str().to_owned();
    let settings = [
        ("logo", host.logo.clone()),
        ("accent", host.accent.map(Accent::declarations)),
        ("link-template", host.links.as_ref().map(text)),
        ("login-url", host.login.as_ref().or(host.links.as_ref()).map(text)),
        ("frame-ancestors", (!frame_ancestors.is_empty()).then(|| frame_ancestors.join(" "))),
    ];
    let tag = |(name, value): (&str, Option<String>)| {
        Some(format!(r#"<meta name="{name}" content="{}" />"#, escape(&value?)))
    };
    let icon = host.logo.clone().unwrap_or_else(|| format!("{assets}/icon.svg"));
    page.replace("{{icon}}", &escape(&icon))
        .replace("{{host}}", &settings.into_iter().filter_map(tag).collect::<String>())
        .replace("{{name}}", &escape(host.name()))
}

/// What the page's policy must add to its sources of images, with a space before it.
pub fn logo_source(host: &HostSite) -> String {
    let origin = || {
        let logo: Uri = host.logo.as_ref()?.parse().ok()?;
        Some(format!(" {}://{}", logo.scheme()?, logo.authority()?))
    };
    origin().unwrap_or_default()
}
