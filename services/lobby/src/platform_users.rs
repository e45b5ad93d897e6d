//! Creates the accounts of a host platform's users, and prepares their deletion. A user who comes back after
//! one is recognised by a keyed hash, and gets their ratings and sanctions again.

use picas_cluster::Node;
use picas_records::{Departure, Identity, Member, Records};
use picas_runtime::token::Tokens;
use picas_schema::penalties;

use crate::error::LobbyError;
use crate::settings::{NameFilter, Settings};

#[derive(Clone)]
pub struct PlatformUsers {
    node: Node,
    tokens: Tokens,
    name_filter: NameFilter,
}

impl PlatformUsers {
    pub fn new(node: &Node, settings: &Settings) -> Self {
        Self {
            node: node.clone(),
            tokens: settings.tokens.clone(),
            name_filter: settings.access.name_filter,
        }
    }

    /// A new user whose name is not allowed gets a numbered one, since they can't choose another.
    pub async fn admit(
        &self,
        records: &Records,
        mut identity: Identity,
    ) -> Result<Member, LobbyError> {
        identity.name = identity.name.and_then(|name| self.name_filter.check(name).ok());
        let hashes =
            self.tokens.sign_with_each_key(&signed_text(&identity.issuer, &identity.subject));
        let (member, penalties) = records.admit(&identity, &hashes).await?;
        if let Some(penalties) = penalties {
            penalties::restore(&self.node, member.player.id, &penalties).await?;
        }
        Ok(member)
    }

    /// `None` for a player who is not a platform's user.
    pub async fn departure(&self, member: &Member) -> Result<Option<Departure>, LobbyError> {
        let Some((issuer, subject)) = member.issuer.as_ref().zip(member.subject.as_ref()) else {
            return Ok(None);
        };
        let penalties = penalties::export(&self.node, member.player.id).await?;
        Ok(Some(Departure { hash: self.tokens.sign(&signed_text(issuer, subject)), penalties }))
    }
}

fn signed_text(issuer: &str, subject: &str) -> String {
    format!("departed.{}.{issuer}{subject}", issuer.len())
}
