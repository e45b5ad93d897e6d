//! The first contact with the server, which finds out whether the scenario can be played there.

use picas_client::{Api, Error, Socket};
use picas_protocol::{ErrorCode, Format};

use crate::figures::counters::Target;
use crate::play::login::Logins;
use crate::play::run::Server;
use crate::scenario::settings::Scenario;
use crate::scenario::weights::{self, Kind};

/// Why the scenario can't be played.
pub enum Obstacle {
    Failed(Error),
    /// The server works, but does not offer what the scenario needs.
    Unsuited(String),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Checks that each kind of player can log in, and finds the sockets' URLs. One working URL is enough,
/// since the players also move on from a node that is down.
pub async fn reach(url: &str, scenario: &Scenario, logins: &Logins) -> Result<Server, Obstacle> {
    let api = Api::new(url)?;
    // A database that is down for the moment still counts.
    let has_records = match api.leaderboard(Format::Totals).await {
        Ok(_) => true,
        Err(Error::Refused(failure)) => failure.code != ErrorCode::NoDatabase,
        Err(error) => return Err(error.into()),
    };
    let is_rated = scenario.mix().has(Kind::Rated);
    if !has_records
        && (is_rated
            || scenario.mix().has(Kind::Daily)
            || scenario.histories > 0.0
            || scenario.leaderboard_readers > 0)
    {
        let why = "the target has no database, which rated matches, the daily code, histories and the leaderboard need";
        return Err(Obstacle::Unsuited(why.into()));
    }
    let mut identities: Vec<_> = scenario.casual_players().kinds().collect();
    identities.extend(
        scenario
            .rated_players()
            .kinds()
            .filter(|kind| is_rated && !identities.contains(kind))
            .collect::<Vec<_>>(),
    );
    let mut token = String::new();
    for identity in identities {
        let unsuited = |why: &str| {
            Obstacle::Unsuited(format!(
                "players of the kind {} can't log in: {why}",
                weights::name(&identity)
            ))
        };
        token = match logins.log_in(&api, identity, 0).await {
            Ok((credentials, _)) => credentials.token,
            Err(Error::Refused(failure)) => {
                return Err(match failure.code {
                    ErrorCode::NameTaken => {
                        unsuited("this --seed's accounts have another --password")
                    }
                    ErrorCode::NoDatabase | ErrorCode::SwitchedOff | ErrorCode::Unauthorized => {
                        unsuited(&failure.message)
                    }
                    _ => Error::Refused(failure).into(),
                });
            }
            Err(error) => return Err(error.into()),
        };
    }
    let socket_urls = match &scenario.socket_url[..] {
        [] => vec![api.find_socket_url().await?],
        urls => urls.to_vec(),
    };
    let mut failure = Error::Url;
    for url in &socket_urls {
        let greet = async {
            Socket::connect(url, scenario.from.first().copied()).await?.hello(&token).await
        };
        match greet.await {
            Ok(_) => return Ok(Server { api, socket_urls, has_records }),
            Err(error) => failure = error,
        }
    }
    Err(failure.into())
}

/// Names the server for a report, without any password that is in its URL.
pub async fn describe(url: &str, api: &Api) -> Option<Target> {
    let (scheme, rest) = url.split_once("://")?;
    let url = format!("{scheme}://{}", rest.rsplit('@').next()?);
    Some(Target { url, version: api.version().await.ok()? })
}
