//! Gets players into each kind of match.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::try_join_all;
use picas_client::Error;
use picas_protocol::{Command, ErrorCode, Level, MatchId, PlayerId, Terms};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};

use super::player::Player;
use super::recorder::SharedRecorder;
use super::run::Run;

const OWNER_AWAY_PAUSE: Duration = Duration::from_millis(100);

/// How long two rated seekers may rightly wait for each other, while their windows widen.
const RATED_WAIT: Duration = Duration::from_secs(60);

/// How long a seeker goes on waiting when their time is up, before and after they withdraw. A match
/// that was just being made then still finds them.
const LAST_CALL: Duration = Duration::from_secs(2);

/// A match that has started, and those of its players who are ours.
pub struct Paired {
    pub recorder: SharedRecorder,
    pub players: Vec<Rc<Player>>,
}

/// Why players got no match.
pub enum Unpaired {
    Refused,
    Unanswered,
    /// Nothing is wrong: no rival came, or the account has been paused for leaving its matches.
    Withdrawn,
    /// The rival is ours too, and the task that brought them plays both seats.
    HandedOver,
}

pub async fn by_offer(
    run: &Run,
    mut players: Vec<Rc<Player>>,
    terms: Terms,
    private: bool,
) -> Result<Paired, Unpaired> {
    answered(run, async move {
        let offer = players[0].call(Command::Offer { terms, private }).await?.offer;
        let accept = Command::Accept { offer: offer.map(|id| id.to_string()).unwrap_or_default() };
        while let Err(error) = players[1].call(accept.clone()).await {
            match error.code() {
                // The host is between two sockets.
                Some(ErrorCode::OwnerAway) => sleep(OWNER_AWAY_PAUSE).await,
                // A person has taken the offer first.
                Some(ErrorCode::OfferGone) if !private => {
                    players.pop();
                    break;
                }
                _ => return Err(error),
            }
        }
        Ok(await_views(players).await)
    })
    .await
}

/// The second player accepts only once the challenge has reached them.
pub async fn by_challenge(
    run: &Run,
    players: Vec<Rc<Player>>,
    terms: Terms,
) -> Result<Paired, Unpaired> {
    answered(run, async move {
        let made = players[0]
            .call(Command::Challenge { player: players[1].id.to_string(), terms })
            .await?
            .offer;
        let offer =
            players[1].client.until(|state| state.challenge.filter(|&id| Some(id) == made)).await?;
        while let Err(error) = players[1].call(Command::Accept { offer: offer.to_string() }).await {
            match error.code() {
                Some(ErrorCode::OwnerAway) => sleep(OWNER_AWAY_PAUSE).await,
                _ => return Err(error),
            }
        }
        Ok(await_views(players).await)
    })
    .await
}

pub async fn with_bot(
    run: &Run,
    players: Vec<Rc<Player>>,
    terms: Terms,
    level: Level,
) -> Result<Paired, Unpaired> {
    all_ask(run, players, Command::Practice { terms, level, keep_seek: false }).await
}

pub async fn again(run: &Run, players: Vec<Rc<Player>>, last: MatchId) -> Result<Paired, Unpaired> {
    all_ask(run, players, Command::Rematch { r#match: last.to_string() }).await
}

async fn all_ask(
    run: &Run,
    players: Vec<Rc<Player>>,
    command: Command,
) -> Result<Paired, Unpaired> {
    answered(run, async move {
        try_join_all(players.iter().map(|player| ask(player, command.clone()))).await?;
        Ok(await_views(players).await)
    })
    .await
}

async fn ask(player: &Player, command: Command) -> Result<(), Error> {
    match player.call(command).await {
        // The command was repeated, and its first copy had already seated the player.
        Err(error) if error.code() == Some(ErrorCode::AlreadyPlaying) => Ok(()),
        answer => answer.map(drop),
    }
}

async fn answered<T>(
    run: &Run,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Unpaired> {
    run.with_timeout(Box::pin(work)).await.ok_or(Unpaired::Unanswered)?.map_err(|error| match error
        .code()
    {
        Some(code @ ErrorCode::Paused) if run.expects(code) => Unpaired::Withdrawn,
        _ => Unpaired::Refused,
    })
}

async fn await_views(players: Vec<Rc<Player>>) -> Paired {
    let recorder = players[0].listener.next_match().await;
    for player in &players[1..] {
        player.listener.next_match().await;
    }
    Paired { recorder, players }
}

/// Our players who wait in the pools of quick play, where anyone may become their rival.
///
/// If two of them meet, the task of the one who hears of it first takes the other over.
#[derive(Default)]
pub struct Seekers {
    /// Each seeker whom no task has claimed, with the channel on which they would be handed over.
    unclaimed: RefCell<BTreeMap<PlayerId, oneshot::Receiver<Rc<Player>>>>,
    /// The seekers who have waited too long, and their terms.
    overdue: RefCell<BTreeMap<PlayerId, Terms>>,
}

impl Seekers {
    /// Seeks until a match starts, or until that instant.
    pub async fn seek(
        &self,
        run: &Run,
        player: Rc<Player>,
        terms: Terms,
        until: Instant,
    ) -> Result<Paired, Unpaired> {
        let (hand_over, claim) = oneshot::channel();
        self.unclaimed.borrow_mut().insert(player.id, claim);
        let found = self.await_match(run, &player, terms, until).await;
        self.overdue.borrow_mut().remove(&player.id);
        if self.unclaimed.borrow_mut().remove(&player.id).is_none() {
            // The match has started, whether or not this player has heard so yet.
            if found.is_err() {
                run.with_timeout(player.listener.next_match()).await.ok_or(Unpaired::Unanswered)?;
            }
            return Err(hand_over
                .send(player)
                .map_or(Unpaired::Unanswered, |()| Unpaired::HandedOver));
        }
        let recorder = found?;
        let id = recorder.borrow().id;
        let seats = player
            .client
            .read(|state| Some(state.view(id)?.seats.each_ref().map(|seat| seat.player.id)));
        let rival =
            seats.into_iter().flatten().find_map(|id| self.unclaimed.borrow_mut().remove(&id));
        let mut players = vec![player];
        if let Some(rival) = rival {
            players.extend(run.with_timeout(rival).await.and_then(Result::ok));
        }
        Ok(Paired { recorder, players })
    }

    async fn await_match(
        &self,
        run: &Run,
        player: &Player,
        terms: Terms,
        until: Instant,
    ) -> Result<SharedRecorder, Unpaired> {
        answered(run, ask(player, Command::Seek { terms })).await?;
        // A lone seeker may wait for ever. But two who wait on the same terms must be paired.
        let is_passed_over = async {
            sleep(run.scenario.patience + if terms.rated { RATED_WAIT } else { Duration::ZERO })
                .await;
            let has_company = self.overdue.borrow().values().any(|other| *other == terms);
            self.overdue.borrow_mut().insert(player.id, terms);
            if !has_company {
                std::future::pending::<()>().await;
            }
        };
        let is_too_late = async {
            run.sleep_until(until).await;
            sleep(LAST_CALL).await;
        };
        let failure = tokio::select! {
            biased;
            recorder = player.listener.next_match() => return Ok(recorder),
            () = is_passed_over => {
                run.count_unanswered();
                Unpaired::Unanswered
            }
            () = is_too_late => Unpaired::Withdrawn,
        };
        answered(run, player.call(Command::Unseek)).await?;
        timeout(LAST_CALL, player.listener.next_match()).await.map_err(|_| failure)
    }
}
