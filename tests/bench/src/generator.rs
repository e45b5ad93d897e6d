//! The one generator for all three servers. It is a process of its own, since one may not have
//! files enough, and takes its orders as lines of JSON.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures_util::SinkExt;
use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::task::{spawn_blocking, spawn_local};
use tokio::time::{Instant, sleep_until};

use crate::protocol::{Heard, Kind, Socket, Target, classify, next};

const SEATED_AT_ONCE: usize = 32;

#[derive(Serialize, Deserialize)]
pub enum Order {
    Seat(Target, u32),
    /// Each match moves once in `every`, or with none as fast as it is answered.
    Play {
        every: Option<Duration>,
        lasting: Duration,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub moves: u64,
    /// From when a move was due until the rival had its event.
    pub p99_ms: f64,
}

#[derive(Clone)]
struct Interval {
    every: Option<Duration>,
    began: Instant,
    ends: Instant,
    latency: Rc<RefCell<Histogram<u64>>>,
    done: mpsc::UnboundedSender<()>,
}

pub async fn serve() {
    let (intervals, (done, mut reports)) = (watch::Sender::new(None), mpsc::unbounded_channel());
    let mut matches = 0;
    while let Some(line) = spawn_blocking(|| std::io::stdin().lines().next()).await.unwrap() {
        let latency = Rc::new(RefCell::new(Histogram::new(3).unwrap()));
        match serde_json::from_str(&line.unwrap()).unwrap() {
            Order::Seat(target, count) => {
                let turns = Rc::new(Semaphore::new(SEATED_AT_ONCE));
                for _ in 0..count {
                    let (target, turns, done, intervals) =
                        (target.clone(), turns.clone(), done.clone(), intervals.subscribe());
                    let task = spawn_local(async move {
                        let turn = turns.acquire().await;
                        let (id, sockets) = Box::pin(target.seat()).await;
                        drop((turn, done.send(())));
                        Duel { kind: target.kind, id, sockets, moves: 0 }.attend(intervals).await;
                    });
                    spawn_local(async { task.await.unwrap_or_else(|_| std::process::exit(1)) });
                }
                matches = count;
            }
            Order::Play { every, lasting } => {
                let (began, latency, done) = (Instant::now(), latency.clone(), done.clone());
                intervals.send_replace(Some(Interval {
                    every,
                    began,
                    ends: began + lasting,
                    latency,
                    done,
                }));
            }
        }
        for _ in 0..matches {
            reports.recv().await;
        }
        let latency = latency.borrow();
        let outcome = Outcome {
            moves: latency.len(),
            p99_ms: latency.value_at_quantile(0.99) as f64 / 1000.0,
        };
        println!("{}", serde_json::json!(outcome));
    }
}

struct Duel {
    kind: Kind,
    id: String,
    /// The player on turn is first.
    sockets: [Socket; 2],
    moves: u32,
}

impl Duel {
    async fn attend(mut self, mut intervals: watch::Receiver<Option<Interval>>) {
        while self.meanwhile(intervals.changed()).await.is_ok() {
            let Interval { every, began, ends, latency, done } =
                intervals.borrow().clone().unwrap();
            let mut due = began + every.unwrap_or_default().mul_f64(rand::random());
            while due < ends {
                if due > Instant::now() {
                    self.meanwhile(sleep_until(due)).await;
                }
                let told = self.guess().await;
                latency.borrow_mut().record((told - due).as_micros() as u64).unwrap();
                due = every.map_or_else(Instant::now, |every| due + every);
            }
            done.send(()).unwrap();
        }
    }

    /// Reads on, so that pings are answered.
    async fn meanwhile<T>(&mut self, wait: impl Future<Output = T>) -> T {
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

    /// Returns when the rival heard of it.
    async fn guess(&mut self) -> Instant {
        let [mover, rival] = &mut self.sockets;
        mover.send(self.kind.guess(&self.id, self.moves / 2)).await.unwrap();
        let answered = async {
            for _ in [Heard::Ok, Heard::Guessed] {
                while classify(&next(mover).await) == Heard::Other {}
            }
        };
        let told = async {
            while classify(&next(rival).await) != Heard::Guessed {}
            Instant::now()
        };
        let (told, ()) = tokio::join!(told, answered);
        self.sockets.reverse();
        self.moves += 1;
        told
    }
}
