use std::time::Duration;

use picas_protocol::daily::{Daily, DailyGuess};
use picas_protocol::http::{
    Activity, Credentials, LiveMatches, NewGuest, OfferPage, Problem, RowPage, VERSION_HEADER,
};
use picas_protocol::record::{Leaderboard, MatchHistory, MatchRecord, Profile};
use picas_protocol::review::Review;
use picas_protocol::tournament::{PairingPage, Plan, StandingPage, Tournament};
use picas_protocol::{
    Date, Failure, Format, MatchId, Offer, OfferId, PlayerId, TournamentId, View,
};
use reqwest::RequestBuilder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::{Error, tls};

/// This is longer than the server waits for its store, so that we get its `unavailable` answer
/// instead of timing out first.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);

/// A client for the HTTP API. Clones share a connection pool, so one `Api` can serve any number of
/// players.
#[derive(Clone, Debug)]
pub struct Api {
    http: reqwest::Client,
    origin: String,
}

impl Api {
    /// `url` is where the game is served, such as `http://127.0.0.1:8080`.
    pub fn new(url: &str) -> Result<Self, Error> {
        // Ignore proxy settings. The WebSocket never uses a proxy, and HTTP requests should take
        // the same network path.
        let http = reqwest::Client::builder().no_proxy().timeout(REQUEST_TIMEOUT);
        let http = http
            .tls_backend_preconfigured(rustls::ClientConfig::clone(&tls::config(url)))
            .build()?;
        Ok(Self { http, origin: url.trim_end_matches('/').to_owned() })
    }

    /// The WebSocket's URL, assuming that it is served from the same origin as the HTTP API.
    pub fn socket_url(&self) -> String {
        format!("{}/ws/v1", self.origin.replacen("http", "ws", 1))
    }

    /// Fetches the web page and returns the WebSocket URL that it advertises, or
    /// [`Self::socket_url`] if it advertises none.
    pub async fn find_socket_url(&self) -> Result<String, Error> {
        let page = self.http.get(&self.origin).send().await?.text().await?;
        let tag = page.split_once(r#"name="socket-url" content=""#).map(|(_, rest)| rest);
        let url = tag.and_then(|rest| rest.split('"').next()).filter(|url| !url.is_empty());
        Ok(url.map_or_else(|| self.socket_url(), |url| url.replace("&amp;", "&")))
    }

    /// Asks which release the server runs. The first release does not say.
    pub async fn version(&self) -> Result<Option<String>, Error> {
        let response = self.http.get(format!("{}/healthz", self.origin)).send().await?;
        Ok(response.headers().get(VERSION_HEADER).and_then(|text| Some(text.to_str().ok()?.into())))
    }

    pub async fn guest(&self, name: Option<&str>) -> Result<Credentials, Error> {
        self.post("guests", NewGuest { name: name.map(str::to_owned) }).await
    }

    pub async fn register(&self, name: &str, password: &str) -> Result<Credentials, Error> {
        self.post("accounts", json!({"name": name, "password": password})).await
    }

    pub async fn log_in(&self, name: &str, password: &str) -> Result<Credentials, Error> {
        self.post("tokens", json!({"name": name, "password": password})).await
    }

    /// Logs in with a token that the host platform has signed.
    pub async fn log_in_by_platform(&self, jwt: &str) -> Result<Credentials, Error> {
        self.post("platform-tokens", json!({"jwt": jwt})).await
    }

    pub async fn activity(&self) -> Result<Activity, Error> {
        self.get("lobby").await
    }

    /// Fetches a page of the open offers. Pages are numbered from 1.
    pub async fn offers(&self, page: usize) -> Result<OfferPage, Error> {
        self.get(&format!("offers?page={page}")).await
    }

    pub async fn offer(&self, id: OfferId) -> Result<Offer, Error> {
        self.get(&format!("offers/{id}")).await
    }

    /// Fetches a match as a spectator sees it.
    pub async fn view(&self, id: MatchId) -> Result<View, Error> {
        self.get(&format!("matches/{id}")).await
    }

    pub async fn rows(&self, id: MatchId, seat: u8, from: u64) -> Result<RowPage, Error> {
        self.get(&format!("matches/{id}/rows?seat={seat}&from={from}")).await
    }

    /// Fetches the newest public matches that are being played.
    pub async fn live_matches(&self) -> Result<LiveMatches, Error> {
        self.get("matches").await
    }

    pub async fn review(&self, id: MatchId) -> Result<Review, Error> {
        self.get(&format!("matches/{id}/review")).await
    }

    /// Fetches an ended match as the database has recorded it.
    pub async fn record(&self, id: MatchId) -> Result<MatchRecord, Error> {
        self.get(&format!("matches/{id}/record")).await
    }

    pub async fn profile(&self, player: PlayerId) -> Result<Profile, Error> {
        self.get(&format!("players/{player}")).await
    }

    /// Fetches the first page of a player's recorded matches, which has the newest.
    pub async fn history(&self, player: PlayerId) -> Result<MatchHistory, Error> {
        self.get(&format!("players/{player}/matches")).await
    }

    /// Fetches the first page of the leaderboard.
    pub async fn leaderboard(&self, format: Format) -> Result<Leaderboard, Error> {
        let format = if format == Format::Totals { "totals" } else { "positional" };
        self.get(&format!("leaderboard?format={format}")).await
    }

    pub async fn daily(&self, token: &str, date: Date) -> Result<Daily, Error> {
        answer(self.http.get(format!("{}/api/v1/daily/{date}", self.origin)).bearer_auth(token))
            .await
    }

    pub async fn guess_daily(
        &self,
        token: &str,
        date: Date,
        guess: &DailyGuess,
    ) -> Result<Daily, Error> {
        self.post_as(token, &format!("daily/{date}/guesses"), guess).await
    }

    pub async fn create_tournament(&self, token: &str, plan: &Plan) -> Result<Tournament, Error> {
        self.post_as(token, "tournaments", plan).await
    }

    pub async fn start_tournament(
        &self,
        token: &str,
        id: TournamentId,
    ) -> Result<Tournament, Error> {
        self.post_as(token, &format!("tournaments/{id}/start"), json!({})).await
    }

    pub async fn cancel_tournament(
        &self,
        token: &str,
        id: TournamentId,
    ) -> Result<Tournament, Error> {
        self.post_as(token, &format!("tournaments/{id}/cancel"), json!({})).await
    }

    pub async fn tournament(&self, id: TournamentId) -> Result<Tournament, Error> {
        self.get(&format!("tournaments/{id}")).await
    }

    /// Fetches a page of a tournament's standings. Pages are numbered from 1.
    pub async fn standings(&self, id: TournamentId, page: u32) -> Result<StandingPage, Error> {
        self.get(&format!("tournaments/{id}/standings?page={page}")).await
    }

    pub async fn pairings(&self, id: TournamentId, page: u32) -> Result<PairingPage, Error> {
        self.get(&format!("tournaments/{id}/matches?page={page}")).await
    }

    async fn post_as<T: DeserializeOwned>(
        &self,
        token: &str,
        route: &str,
        body: impl Serialize,
    ) -> Result<T, Error> {
        let request = self.http.post(format!("{}/api/v1/{route}", self.origin));
        answer(request.bearer_auth(token).json(&body)).await
    }

    async fn post<T: DeserializeOwned>(
        &self,
        route: &str,
        body: impl Serialize,
    ) -> Result<T, Error> {
        answer(self.http.post(format!("{}/api/v1/{route}", self.origin)).json(&body)).await
    }

    async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, Error> {
        answer(self.http.get(format!("{}/api/v1/{route}", self.origin))).await
    }
}

async fn answer<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Error> {
    let response = request.send().await?;
    let Some(status) = response.error_for_status_ref().err() else {
        return Ok(response.json().await?);
    };
    match response.json::<Problem>().await {
        Ok(problem) => Err(Failure::new(problem.code, problem.detail).into()),
        Err(_) => Err(status.into()),
    }
}
