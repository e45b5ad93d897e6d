//! Finds players for a moderator.

use picas_protocol::Name;

use crate::account::by_subject;
use crate::member::select_members;
use crate::{Error, Identity, Member, Records};

impl Records {
    /// The accounts whose name begins with this one, and then up to 50 guests who have just this name.
    pub async fn find_players(&self, name: &Name) -> Result<Vec<Member>, Error> {
        // SQLite's `lower` changes only ASCII, so the usual ways to write the other letters are all tried.
        let (text, mut is_start) = (name.as_str(), true);
        let capitalise = |letter: char| match std::mem::replace(&mut is_start, letter == ' ') {
            true => letter.to_uppercase().to_string(),
            false => letter.to_lowercase().to_string(),
        };
        let spellings = [
            text.into(),
            text.to_lowercase(),
            text.to_uppercase(),
            text.chars().map(capitalise).collect(),
        ];
        let query = select_members!(
            "WHERE kind = 'guest' AND lower(name) IN (lower($1), lower($2), lower($3), lower($4)) LIMIT 50"
        );
        let query =
            spellings.into_iter().fold(query, |query, spelling: String| query.bind(spelling));
        let guests: Vec<_> = self
            .read(async |db| query.fetch_all(db).await?.iter().map(Member::from_row).collect())
            .await?;
        Ok(self.find_accounts(name).await?.into_iter().chain(guests).collect())
    }

    pub async fn find_by_subject(&self, identity: &Identity) -> Result<Option<Member>, Error> {
        self.read(async |db| by_subject(db, identity).await).await
    }
}
