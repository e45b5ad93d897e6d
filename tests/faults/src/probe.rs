//! Measures when a server process did not run.
//!
//! On a busy machine a process can go without a core for a long time. That is a real fault, which
//! gives time back and delays deadlines, so the checker has to be told of it.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use picas_harness::deployment::Deployment;
use picas_history::Stalls;
use tokio::time::Instant;

const ASK_EVERY: Duration = Duration::from_millis(50);

/// A longer gap between two answers is a stall. The server takes a shorter delay for ordinary
/// latency, so every stall that it gives back is seen here.
pub const SLOW_ANSWER: Duration = Duration::from_millis(150);

/// A process that is short of CPU is held up often and briefly. This many answers in a row
/// therefore also count as a stall, if their delays add up to one slow answer.
const ANSWERS_SUMMED: u32 = 10;

/// After this long the stall is recorded and the request is sent again, so that a long stall is
/// known before it ends.
const GIVE_UP_AFTER: Duration = Duration::from_secs(1);

/// The probes of one deployment.
pub struct StallProbes {
    /// Each probe comes with its service, or `redis`, and the number of its process in that.
    pub all: Vec<(&'static str, usize, StallProbe)>,
    /// The services whose first node reaches Redis through a proxy.
    pub proxied: &'static [&'static str],
}

impl StallProbes {
    /// Watches Redis, the match nodes and the presence nodes.
    pub fn start(picas: &Deployment) -> Self {
        let mut probes = Self { all: Vec::new(), proxied: picas.proxied() };
        // A probe cannot speak TLS. With TLS, only the nodes' probes show that the machine is busy.
        if picas.redis().ca_file().is_none() {
            let ports = picas.redis().ports().into_iter().enumerate();
            probes
                .all
                .extend(ports.map(|(number, port)| ("redis", number, StallProbe::of_redis(port))));
        }
        for service in ["match", "presence"] {
            (0..picas.nodes(service).count()).for_each(|number| probes.add(picas, service, number));
        }
        probes
    }

    pub fn add(&mut self, picas: &Deployment, service: &'static str, number: usize) {
        let probe = StallProbe::of_node(picas.node(service, number).admin_address());
        self.all.push((service, number, probe));
    }
}

/// Measures the stalls of one process. It sends requests from a thread of its own, which stops when
/// this is dropped.
pub struct StallProbe {
    pub stalls: Stalls,
    _stop: mpsc::Sender<()>,
}

impl StallProbe {
    /// A node answers this route on the thread that does all its work.
    fn of_node(admin: SocketAddr) -> Self {
        Self::start(admin, "GET /livez HTTP/1.1\r\nhost: localhost\r\n\r\n")
    }

    /// A Redis that wants a password refuses the ping, but a refusal also shows that it runs.
    fn of_redis(port: u16) -> Self {
        Self::start(([127, 0, 0, 1], port).into(), "PING\r\n")
    }

    fn start(address: SocketAddr, question: &'static str) -> Self {
        let (stalls, (stop, stopped)) = (Stalls::default(), mpsc::channel());
        let probe = Self { stalls: stalls.clone(), _stop: stop };
        std::thread::spawn(move || {
            let (mut connection, mut answers) = (None, VecDeque::from([Instant::now()]));
            while stopped.recv_timeout(ASK_EVERY) == Err(RecvTimeoutError::Timeout) {
                // A dead process refuses at once. That is no stall: the trial knows what it killed.
                connection = ask(connection, address, question).ok();
                let (first, count) = (answers[0], answers.len() as u32);
                let last = answers.back().copied().filter(|last| last.elapsed() > SLOW_ANSWER);
                let is_starved = first.elapsed() > ASK_EVERY * count + SLOW_ANSWER;
                if let Some(start) = last.or(is_starved.then_some(first)) {
                    stalls.add(start);
                    answers.clear();
                } else if count == ANSWERS_SUMMED {
                    answers.pop_front();
                }
                answers.push_back(Instant::now());
            }
        });
        probe
    }
}

/// Sends one request and reads the answer. Returns the connection for the next request.
fn ask(open: Option<TcpStream>, address: SocketAddr, question: &str) -> io::Result<TcpStream> {
    let connect = || TcpStream::connect_timeout(&address, GIVE_UP_AFTER);
    let mut connection = open.map_or_else(connect, Ok)?;
    connection.set_read_timeout(Some(GIVE_UP_AFTER))?;
    connection.write_all(question.as_bytes())?;
    match connection.read(&mut [0; 1024])? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(connection),
    }
}
