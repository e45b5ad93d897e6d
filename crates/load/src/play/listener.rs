//! Takes all that comes over one player's socket, and passes it to the recorder of their match.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::time::Duration;

use picas_client::{Error, Update};
use picas_history::SocketEvent;
use picas_protocol::{MatchId, Message, Phase, PlayerId};
use tokio::sync::{Notify, mpsc};
use tokio::time::Instant;

use super::recorder::{Recorder, Recorders, SharedRecorder};
use super::run::Run;
use crate::figures::step::Step;

/// A load balancer may stand in front of the presence nodes, so they can't be told apart.
const ANY_NODE: usize = 0;

/// The checker needs to know how a player came by the socket that they begin a match on.
const SOCKET_EVENTS_KEPT: usize = 3;

/// For this long after a drain, an attempt to reconnect may still reach the node that is stopping.
/// Its failure is then a part of the planned reconnection, and no error.
const DRAIN_LASTS: Duration = Duration::from_secs(5);

pub struct Listener {
    player: PlayerId,
    state: RefCell<State>,
    match_started: Notify,
}

#[derive(Default)]
struct State {
    socket_events: VecDeque<(Instant, SocketEvent)>,
    /// The recorder of the match that the player is in or watches, and their seat in it.
    current: (Weak<RefCell<Recorder>>, Option<u8>),
    /// A match that has started, until somebody comes to play it.
    started: Option<SharedRecorder>,
    /// The player's two latest matches. A further view of either starts nothing.
    known: [Option<MatchId>; 2],
    /// When the socket was lost, until the next is welcomed.
    lost: Option<Instant>,
    /// When a draining node closed the socket, until the next is welcomed.
    drained: Option<Instant>,
}

impl Listener {
    pub fn start(
        run: Rc<Run>,
        recorders: Rc<Recorders>,
        player: PlayerId,
        mut updates: mpsc::Receiver<Update>,
    ) -> Rc<Self> {
        let listener =
            Rc::new(Self { player, state: RefCell::default(), match_started: Notify::new() });
        let this = listener.clone();
        tokio::task::spawn_local(async move {
            // A frame is dated when it was read, but a lost connection only when we get here.
            // `latest` keeps a later frame from being recorded before that loss.
            let mut latest = Instant::now();
            while let Some(update) = updates.recv().await {
                match update {
                    Update::Received(message, at, text) => {
                        this.receive(&run, &recorders, &message, at.max(latest), &text);
                    }
                    Update::Lost(error) => {
                        latest = Instant::now();
                        this.lose(&run, &error, latest);
                    }
                }
            }
        });
        listener
    }

    /// Waits until the player is in a new match, and returns its recorder.
    pub async fn next_match(&self) -> SharedRecorder {
        loop {
            if let Some(recorder) = self.state.borrow_mut().started.take() {
                return recorder;
            }
            self.match_started.notified().await;
        }
    }

    /// From now on, all that the player receives goes to this recorder.
    pub fn attach(&self, recorder: &SharedRecorder, seat: Option<u8>) {
        let (mut state, history) = (self.state.borrow_mut(), &mut recorder.borrow_mut().history);
        state.current = (Rc::downgrade(recorder), seat);
        for &(at, event) in &state.socket_events {
            history.socket(self.player, at, event);
            if matches!(event, SocketEvent::Opened(_)) {
                history.welcomed(self.player, at);
            }
        }
    }

    pub fn note_socket(&self, at: Instant, event: SocketEvent) {
        let mut state = self.state.borrow_mut();
        // Only the first loss closes a socket. The others are attempts that failed.
        if state.socket_events.back().is_none_or(|(_, last)| *last != event)
            || event != SocketEvent::Lost
        {
            if state.socket_events.len() == SOCKET_EVENTS_KEPT {
                state.socket_events.pop_front();
            }
            state.socket_events.push_back((at, event));
        }
        if let Some(recorder) = state.current.0.upgrade() {
            recorder.borrow_mut().history.socket(self.player, at, event);
        }
    }

    /// Notes that the player has waited for the server since `start`.
    pub fn note_wait(&self, start: Instant) {
        if let Some(recorder) = self.state.borrow().current.0.upgrade() {
            recorder.borrow_mut().note_wait(start);
        }
    }

    fn lose(&self, run: &Run, error: &Error, at: Instant) {
        self.note_socket(at, SocketEvent::Lost);
        let mut state = self.state.borrow_mut();
        state.lost.get_or_insert(at);
        match state.drained {
            Some(since) if at < since + DRAIN_LASTS => {}
            None if matches!(error, Error::Drained) => {
                state.drained = Some(at);
                run.count_planned_reconnection();
            }
            _ => run.count_error(error),
        }
    }

    fn receive(
        &self,
        run: &Run,
        recorders: &Rc<Recorders>,
        message: &Message,
        at: Instant,
        text: &str,
    ) {
        let about = match message {
            Message::Match { view } => Some((view.id, view.phase)),
            event => event.moment().map(|moment| (moment.r#match, moment.phase)),
        };
        match message {
            Message::Error { failure, .. } => run.count_error(&Error::Refused(failure.clone())),
            Message::Welcome { .. } => self.welcome(run, at),
            Message::Match { view }
                if view.you.is_some() && !self.state.borrow().known.contains(&Some(view.id)) =>
            {
                let recorder = recorders.of(view, at);
                self.attach(&recorder, view.you);
                let mut state = self.state.borrow_mut();
                (state.known, state.started) = ([state.known[1], Some(view.id)], Some(recorder));
                self.match_started.notify_one();
            }
            _ => {}
        }
        let (recorder, seat) = self.state.borrow().current.clone();
        let Some(recorder) = recorder.upgrade() else { return };
        let mut recorder = recorder.borrow_mut();
        if about.is_some_and(|(id, _)| id != recorder.id) {
            return;
        }
        if about.is_some_and(|(_, phase)| phase == Phase::Ended) {
            recorder.ended.get_or_insert(at);
        }
        seat.into_iter().for_each(|seat| recorder.count_credit(seat, message, run));
        recorder.history.heard(Some(self.player), at, message, text);
    }

    fn welcome(&self, run: &Run, at: Instant) {
        self.note_socket(at, SocketEvent::Opened(ANY_NODE));
        let (lost, drained) = {
            let mut state = self.state.borrow_mut();
            (state.lost.take(), state.drained.take())
        };
        // The network may have closed the socket, and then the server owes them nothing.
        lost.into_iter().for_each(|since| self.note_wait(since));
        drained.into_iter().for_each(|since| run.record(Step::Reconnect, since));
    }
}
