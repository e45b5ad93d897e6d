//! Recovery codes, with which the owner of an account replaces a forgotten password.

use std::fmt;

use picas_protocol::{Failure, Name};
use rand::RngExt;
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::account::wrong_password;
use crate::connection::Connection;
use crate::revision::{OldTokens, revise};
use crate::{Error, Member, Records, name};

/// Crockford's base 32, which leaves out the letters that are mistaken for digits.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// A code has four groups of five characters. Those 100 bits can't be guessed, so a fast hash
/// protects them, and no limit on tries is needed for an account.
const GROUPS: usize = 4;
const GROUP_LENGTH: usize = 5;

/// A new code, as it is shown to its owner.
pub struct RecoveryCode(String);

impl RecoveryCode {
    fn random() -> Self {
        let symbol = |_| char::from(ALPHABET[rand::rng().random_range(0..ALPHABET.len())]);
        let groups: [String; GROUPS] =
            std::array::from_fn(|_| (0..GROUP_LENGTH).map(symbol).collect());
        Self(groups.join("-"))
    }

    /// Gives the member a new code in place of any old one. It fails if their password has changed
    /// since they were read, as the caller has checked only the old one.
    pub(crate) async fn renew(db: &mut Connection, member: &Member) -> Result<Self, Error> {
        let code = Self::random();
        let sql = "UPDATE players SET recovery_code = $1 WHERE id = $2 AND password = $3";
        let renew = sqlx::query(sql).bind(hash(&code.0)).bind(member.player.id.as_str());
        match renew.bind(member.password.clone()).execute(db).await?.rows_affected() {
            0 => Err(wrong_password()),
            _ => Ok(code),
        }
    }
}

impl fmt::Display for RecoveryCode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// Hashes a code as a person may have copied it: in any case, with any separators, and with a letter
/// in place of a digit that looks like it.
fn hash(code: &str) -> String {
    let symbols = code.nfkc().filter(|symbol| symbol.is_alphanumeric());
    let plain =
        symbols.collect::<String>().to_uppercase().replace('O', "0").replace(['I', 'L'], "1");
    Sha256::digest(plain).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Records {
    pub async fn renew_recovery_code(
        &self,
        member: &Member,
        password: &str,
    ) -> Result<RecoveryCode, Error> {
        self.require_password(member, password).await?;
        self.write(async |db, _| RecoveryCode::renew(db, member).await).await
    }

    /// Sets a new password and a new code, and revokes all of the account's tokens.
    pub async fn recover(
        &self,
        name: &Name,
        code: &str,
        new_password: &str,
    ) -> Result<(Member, RecoveryCode), Error> {
        let password = self.0.hasher.hash(new_password).await?;
        self.write(async |db, counters| {
            let member = name::holder(db, name).await?;
            let member = member.filter(|member| member.recovery_code == Some(hash(code)));
            let id = member.ok_or_else(Failure::wrong_recovery_code)?.player.id;
            let change = sqlx::query("UPDATE players SET password = $1 WHERE id = $2");
            change.bind(password).bind(id.as_str()).execute(&mut *db).await?;
            let member = revise(db, counters, id, OldTokens::AreRevoked).await?;
            let code = RecoveryCode::renew(db, &member).await?;
            Ok((member, code))
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use super::hash;

    #[test]
    fn a_code_is_read_as_people_copy_it() {
        let code = hash("01ABC-DEFGH-JKMNP-QRSTV");
        for typed in
            ["01abcdefghjkmnpqrstv", " O1abc defgh\r\njkmnp–qrstv\n", "0lＡＢＣ.DEFGH.JKMNP.QRSTV"]
        {
            assert_eq!(hash(typed), code, "{typed:?}");
        }
        assert_ne!(hash("01ABC-DEFGH-JKMNP-QRSTW"), code);
    }
}
