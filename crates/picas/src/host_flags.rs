//! The flags that make the page a host platform's own, and send it results.

use actix_web::http::Uri;
use clap::Args;
use picas_lobby::{Accent, HostSite, LinkTemplate};
use picas_protocol::Name;
use picas_records::Webhook;

use crate::environment::{self, Warnings};

pub const WEBHOOK_SECRET: &str = "PICAS_WEBHOOK_SECRET";

#[derive(Args)]
pub struct HostFlags {
    /// The name in the page's header and title; by default Picas
    #[arg(long, env = "PICAS_SITE_NAME", value_name = "TEXT", value_parser = name)]
    site_name: Option<String>,
    /// The picture beside that name, as a URL or a path on the page's own origin
    #[arg(long, env = "PICAS_LOGO", value_name = "URL", value_parser = logo)]
    logo: Option<String>,
    /// The colour of buttons and links, such as c2185b; it is darkened or lightened until it can be read
    #[arg(long, env = "PICAS_ACCENT", value_name = "COLOUR")]
    accent: Option<Accent>,
    /// The host's address for a page of Picas, such as https://example.com/play?page={path}. Shared links use it
    #[arg(long, env = "PICAS_LINK_TEMPLATE", value_name = "URL", value_parser = link_template)]
    link_template: Option<LinkTemplate>,
    /// Where the host's users log in, which may hold {path} too; by default --link-template
    #[arg(long, env = "PICAS_LOGIN_URL", value_name = "URL")]
    login_url: Option<LinkTemplate>,
    /// Where to send each result, signed with PICAS_WEBHOOK_SECRET
    // This is parsed later and not by clap, whose error would quote the URL with its password.
    #[arg(long, env = "PICAS_WEBHOOK_URL", value_name = "URL", hide_env_values = true)]
    webhook_url: Option<String>,
}

impl HostFlags {
    pub fn site(&self) -> HostSite {
        HostSite {
            name: self.site_name.clone(),
            logo: self.logo.clone(),
            accent: self.accent,
            links: self.link_template.clone(),
            login: self.login_url.clone(),
        }
    }

    pub fn webhook(
        &self,
        has_database: bool,
        warnings: &mut Warnings,
    ) -> Result<Option<Webhook>, String> {
        let Some(url) = &self.webhook_url else { return Ok(None) };
        if !has_database {
            return Err("--webhook-url needs --database".into());
        }
        let secret = environment::secret(WEBHOOK_SECRET, warnings)?.unwrap_or_default();
        let keys = secret
            .parse()
            .map_err(|cause| format!("--webhook-url needs {WEBHOOK_SECRET}: {cause}"))?;
        Webhook::new(url, keys)
            .map(Some)
            .map_err(|cause| format!("invalid value for '--webhook-url': {cause}"))
    }
}

fn name(text: &str) -> Result<String, String> {
    Name::parse(text).map(|name| name.as_str().into()).map_err(|cause| cause.to_string())
}

/// The logo's origin is inserted into an HTTP header, so it is checked as any origin is.
fn logo(text: &str) -> Result<String, String> {
    let is_usable = |uri: Uri| match uri.scheme().zip(uri.authority()) {
        Some((scheme, host)) => crate::value::origin(&format!("{scheme}://{host}")).is_ok(),
        None => text.starts_with('/') && !text.starts_with("//"),
    };
    match text.parse().is_ok_and(is_usable) {
        true => Ok(text.into()),
        false => Err("write an https:// URL, or a path that begins with /".into()),
    }
}

fn link_template(text: &str) -> Result<LinkTemplate, &'static str> {
    let template = text.parse()?;
    text.contains(LinkTemplate::PLACEHOLDER)
        .then_some(template)
        .ok_or("it must hold {path}, where the page's path goes")
}
