//! Faults of the first presence node.

use std::rc::Rc;
use std::time::Duration;

use picas_harness::http::get;
use picas_harness::servers::Redis;
use picas_harness::wait::within;
use picas_history::Fault::{Draining, Impaired, Stopped};
use picas_protocol::close;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_tungstenite::tungstenite::Error::Http;

use super::{DOWN_FOR, Injector, drain, reconnections};
use crate::pair::{Behaviour, Pair};
use crate::trial::GRACE;

/// This is twice the pace at which a draining node closes sockets. The pace is checked only if
/// there are enough sockets to measure it.
const MAX_CLOSES_A_SECOND: f64 = 2000.0;
const MIN_PACED: usize = 200;

/// Short faults come this often while a dropped player is waited for. None may start the wait again.
const PAUSE_EVERY: Duration = Duration::from_secs(22);
const SHORT_PAUSE: Duration = Duration::from_millis(1200);
const MAX_PAUSES: u32 = 4;

/// How long a dropped player is waited for, and how late a deadline may be if their node is
/// degraded.
const ALLOWANCE: Duration = Duration::from_secs(60);
const DEGRADED_TOLERANCE: Duration = Duration::from_secs(4);

impl Injector<'_> {
    pub(super) async fn drain_presence(&mut self, began: Instant) {
        drain(self.picas.node_mut("presence", 0)).await;
        self.impact.windows.add(Draining(0), began..Instant::now());
        reconnections(self.workload).await;
        let closes = self.closes_since(began);
        let span = *closes.iter().max().unwrap() - *closes.iter().min().unwrap();
        self.remark = format!("closed with 1012 over {span:.1?}");
        let pace = closes.len() as f64 / span.as_secs_f64();
        assert!(closes.len() < MIN_PACED || pace <= MAX_CLOSES_A_SECOND, "{pace} closes a second");
    }

    pub(super) async fn kill_presence(&mut self, began: Instant) {
        self.picas.node_mut("presence", 0).kill().await;
        reconnections(self.workload).await;
        self.impact.windows.add(Stopped(0), began..Instant::now());
    }

    pub(super) async fn stall_presence(&mut self) {
        let paused = self.pause("presence", sleep(DOWN_FOR)).await;
        self.impact.windows.add(Stopped(0), paused);
        self.impact.servable = Instant::now();
    }

    pub(super) async fn pause_presence(&mut self) {
        let paused = self.pause("presence", reconnections(self.workload)).await;
        self.impact.windows.add(Stopped(0), paused);
    }

    pub(super) async fn cut_off_presence(&mut self, began: Instant) {
        self.picas.proxy("presence").hold();
        reconnections(self.workload).await;
        let last = self.closes_since(began).into_iter().max().unwrap();
        self.remark = format!("sent its clients away after {:.1?}", last - began);
        let node = self.picas.node("presence", 0);
        assert_eq!(get(&node.admin_url("/readyz")).await.status, 503);
        let refusal =
            within("a refusal", tokio_tungstenite::connect_async(node.socket_url())).await;
        assert!(matches!(refusal, Err(Http(answer)) if answer.status() == 503), "it took a socket");
        self.picas.proxy("presence").restore();
        self.picas.node("presence", 0).await_ready().await;
        self.impact.windows.add(Impaired(0), began..Instant::now());
    }

    /// Pauses Redis and the spare node by turns, until the stranded players have lost.
    pub(super) async fn kill_presence_for_good(&mut self, began: Instant) {
        self.kill_presence(began).await;
        let (servers, mut redis_paused) = (self.servers, Duration::ZERO);
        for number in 1..=MAX_PAUSES {
            if timeout_at(began + PAUSE_EVERY * number, self.workload.await_quitters())
                .await
                .is_ok()
            {
                break;
            }
            if number % 2 == 0 {
                self.pause("spare", sleep(SHORT_PAUSE)).await;
                continue;
            }
            let pausing = Instant::now();
            servers.with(Redis::pause_primary).await;
            self.note_outage(sleep(SHORT_PAUSE)).await;
            servers.with(Redis::recover).await;
            self.impact.windows.add_redis_trouble(pausing);
            redis_paused += pausing.elapsed();
        }
        let stranded =
            self.workload.pairs().into_iter().filter(|pair| pair.behaviour == Behaviour::Stranded);
        let ended = |pair: Rc<Pair>| pair.players[1].state.borrow().matches.values().next()?.ended;
        let last = stranded.map(ended).collect::<Option<Vec<_>>>().into_iter().flatten().max();
        let forfeit =
            last.map_or("no forfeit".into(), |at| format!("forfeits after {:.1?}", at - began));
        self.remark = format!("{forfeit}; Redis was paused for {redis_paused:.1?}");
        // The checker allows each pause some seconds to recover in, which would add up here.
        let latest = began + ALLOWANCE + GRACE + redis_paused + DEGRADED_TOLERANCE;
        self.expect_or_report(
            last.is_some_and(|at| at <= latest),
            "the stranded were waited for too long",
        );
    }

    /// Returns the time at which each socket was closed, and asserts that the close code was 1012.
    pub(super) fn closes_since(&self, began: Instant) -> Vec<Instant> {
        let absences = self.workload.absences_since(began);
        let others =
            absences.iter().filter(|absence| absence.close_code != Some(close::RECONNECT)).count();
        assert_eq!(others, 0, "sockets that were lost without 1012, of {}", absences.len());
        absences.iter().map(|absence| absence.from).collect()
    }
}
