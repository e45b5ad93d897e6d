//! The load generator for all three servers. It runs as a separate process, because one process may
//! not be allowed enough open files, and reads its instructions as lines of JSON.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures_util::SinkExt;
use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::task::{spawn_blocking, spawn_local};
use tokio::time::{Instant, sleep_until};

use crate::protocol::{FrameKind, ServerKind, Socket, Target, classify, next, tells_of_move};

const SEATED_AT_ONCE: usize = 32;

#[derive(Serialize, Deserialize)]
pub enum Instruction {
    Seat(Target, u32),
    /// Each match makes one move in each `every`. Without it, matches move as fast as the server
    /// answers.
    Play {
        every: Option<Duration>,
        lasting: Duration,
        /// How many of the matches take part.
        matches: u32,
    },
}

#[derive(Serialize, Deserialize)]
pub struct GeneratorResult {
    pub moves: u64,
    /// A move is timed from when it was due until the rival received its event.
    pub p99_ms: f64,
}

#[derive(Clone)]
struct PlayPeriod {
    every: Option<Duration>,
    began: Instant,
    ends: Instant,
    matches: u32,
    latency: Rc<RefCell<Histogram<u64>>>,
    done: mpsc::UnboundedSender<()>,
}

pub async fn serve() {
    let (periods, (done, mut reports)) = (watch::Sender::new(None), mpsc::unbounded_channel());
    let mut matches = 0;
    while let Some(line) = spawn_blocking(|| std::io::stdin().lines().next()).await.unwrap() {
        let latency = Rc::new(RefCell::new(Histogram::new(3).unwrap()));
        match serde_json::from_str(&line.unwrap()).unwrap() {
            Instruction::Seat(target, count) => {
                let permits = Rc::new(Semaphore::new(SEATED_AT_ONCE));
                for number in 0..count {
                    let (target, permits, done, periods) =
                        (target.clone(), permits.clone(), done.clone(), periods.subscribe());
                    let task = spawn_local(async move {
                        let permit = permits.acquire().await;
                        let (id, sockets) = Box::pin(target.seat()).await;
                        drop((permit, done.send(())));
                        LiveMatch { kind: target.kind, id, sockets, moves: 0 }
                            .run(number, periods)
                            .await;
                    });
                    spawn_local(async { task.await.unwrap_or_else(|_| std::process::exit(1)) });
                }
                matches = count;
            }
            Instruction::Play { every, lasting, matches } => {
                let (began, latency, done) = (Instant::now(), latency.clone(), done.clone());
                periods.send_replace(Some(PlayPeriod {
                    every,
                    began,
                    ends: began + lasting,
                    matches,
                    latency,
                    done,
                }));
            }
        }
        for _ in 0..matches {
            reports.recv().await;
        }
        let latency = latency.borrow();
        let outcome = GeneratorResult {
            moves: latency.len(),
            p99_ms: latency.value_at_quantile(0.99) as f64 / 1000.0,
        };
        println!("{}", serde_json::json!(outcome));
    }
}

struct LiveMatch {
    kind: ServerKind,
    id: String,
    /// The player on turn is first.
    sockets: [Socket; 2],
    moves: u32,
}

impl LiveMatch {
    async fn run(mut self, number: u32, mut periods: watch::Receiver<Option<PlayPeriod>>) {
        while self.read_during(periods.changed()).await.is_ok() {
            let PlayPeriod { every, began, ends, matches, latency, done } =
                periods.borrow().clone().unwrap();
            let mut due = began + every.unwrap_or_default().mul_f64(rand::random());
            // Moves that a slow server has not reached by the end are left out.
            while number < matches && due.max(Instant::now()) < ends {
                if due > Instant::now() {
                    self.read_during(sleep_until(due)).await;
                }
                let delivered = self.guess().await;
                latency.borrow_mut().record((delivered - due).as_micros() as u64).unwrap();
                due = every.map_or_else(Instant::now, |every| due + every);
            }
            done.send(()).unwrap();
        }
    }

    /// Keeps reading both sockets during a wait, so that pings are answered.
    async fn read_during<T>(&mut self, wait: impl Future<Output = T>) -> T {
        let read = async |socket: &mut Socket| loop {
            classify(&next(socket).await);
        };
        let [mover, rival] = &mut self.sockets;
        tokio::select! {
            biased;
            waited = wait => waited,
            never = read(mover) => never,
            never = read(rival) => never,
        }
    }

    /// Makes a move, and returns the time at which the rival received it.
    async fn guess(&mut self) -> Instant {
        let [mover, rival] = &mut self.sockets;
        mover.send(self.kind.guess(&self.id, self.moves / 2)).await.unwrap();
        let answered = async {
            let (mut is_acknowledged, mut is_told) = (false, false);
            while !(is_acknowledged && is_told) {
                let frame = next(mover).await;
                is_acknowledged |= classify(&frame) == FrameKind::Ok;
                is_told |= tells_of_move(&frame, self.moves);
            }
        };
        let delivered = async {
            while !tells_of_move(&next(rival).await, self.moves) {}
            Instant::now()
        };
        let (delivered, ()) = tokio::join!(delivered, answered);
        self.sockets.reverse();
        self.moves += 1;
        delivered
    }
}
