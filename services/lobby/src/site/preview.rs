//! The Open Graph tags from which a messaging app draws a link's preview. It runs no script, so
//! the server writes them, in the language that the link names.

use std::time::Duration;

use actix_web::HttpRequest;
use picas_cluster::Node;
use picas_rules::{Format, Terms};
use picas_schema::{offer, revision};
use tokio::time::timeout;

use crate::matches::find_match;

/// If the store takes longer than this, the page is sent with the general preview.
const LOOKUP_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
struct Language {
    is_spanish: bool,
}

pub async fn tags(node: &Node, request: &HttpRequest, name: &str, assets: &str) -> String {
    let language =
        Language { is_spanish: request.query_string().split('&').any(|pair| pair == "lang=es") };
    let found =
        timeout(LOOKUP_TIMEOUT, subject(node, request, name, language)).await.ok().flatten();
    let (title, description) = found.unwrap_or_else(|| {
        let tagline =
            language.choose("A code-breaking duel for two.", "Un duelo de códigos para dos.");
        (name.into(), tagline.into())
    });
    let origin = request.connection_info();
    let image = format!("{}://{}{assets}/preview.png", origin.scheme(), origin.host());
    let properties = [
        ("site_name", name),
        ("type", "website"),
        ("title", &title),
        ("description", &description),
        ("image", &image),
    ];
    let tag =
        |(name, value)| format!(r#"<meta property="og:{name}" content="{}" />"#, escape(value));
    properties.map(tag).concat() + r#"<meta name="twitter:card" content="summary_large_image" />"#
}

/// The title and description of the tournament, invite or match that the path names.
async fn subject(
    node: &Node,
    request: &HttpRequest,
    site: &str,
    language: Language,
) -> Option<(String, String)> {
    if request.match_info().get("tournament").is_some() {
        let title =
            language.choose("A {site} tournament", "Un torneo de {site}").replace("{site}", site);
        let text =
            language.choose("Join it, or follow the standings.", "Únete o sigue la clasificación.");
        return Some((title, text.into()));
    }
    if let Some(id) = request.match_info().get("offer") {
        let (offer, _) = offer::find(node, id.parse().ok()?).await.ok()??;
        let challenge = language.choose("challenges you to", "te reta a");
        // This goes in the description and not the title, so that no player's name can imitate it.
        let badge = if offer.player.account {
            language.choose("Registered player · ", "Cuenta registrada · ")
        } else {
            ""
        };
        let title = format!("{} {challenge} {site}", offer.player.name.as_str());
        return Some((title, format!("{badge}{}", language.describe(offer.terms))));
    }
    let (mut seating, _) =
        find_match(node, request.match_info().get("match")?.parse().ok()?).await.ok()?;
    revision::update_names(node, &mut seating.players.0).await.ok()?;
    let [zero, one] = seating.players.0.each_ref().map(|player| player.name.as_str());
    Some((
        format!("{zero} {} {one}", language.choose("vs", "contra")),
        language.describe(seating.setup.terms),
    ))
}

impl Language {
    fn choose(self, english: &'static str, spanish: &'static str) -> &'static str {
        if self.is_spanish { spanish } else { english }
    }

    fn describe(self, terms: Terms) -> String {
        let repeats = match terms.repeats() {
            true => self.choose("Repeats allowed", "Repeticiones permitidas"),
            false => self.choose("All distinct", "Todos distintos"),
        };
        let format = match terms.format() {
            Format::Positional => self.choose("Positional", "Por posición"),
            Format::Totals => self.choose("Totals only", "Solo totales"),
        };
        let seconds = terms.clock().duration().as_secs();
        let clock = if seconds.is_multiple_of(60) {
            format!("{} min", seconds / 60)
        } else {
            format!("{seconds} s")
        };
        format!(
            "{} {} · {repeats} · {format} · {clock}",
            terms.length(),
            self.choose("digits", "dígitos")
        )
    }
}

/// Makes text safe in a quoted attribute, and keeps it from being taken for a placeholder of the page.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace("{{", "&#123;&#123;")
}
